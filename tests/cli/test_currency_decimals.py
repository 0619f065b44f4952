"""The decimals of money follow its row's currency, and minor units can be mapped."""

import shlex

import harness

CURRENCY = {"name": "currency", "type": "category", "builtin": "currencies"}
AMOUNT = {"name": "amount", "type": "money", "decimal": ".", "currency_column": "currency"}


class CurrencyDecimals(harness.Case):
    def clean_rows(self, rows, **amount_options):
        self.write_file(
            "feed.json", harness.BASE_RULES | {"columns": [AMOUNT | amount_options, CURRENCY]}
        )
        self.write_file("in.csv", [["amount", "currency"], *rows])
        return self.run_clean()

    def get_suggestions(self, reason):
        (group,) = self.run_json("groups", "--price", "--by", "problem", "--reason", reason)
        return group["advice"]

    def apply_suggestion(self, suggestion):
        for command in suggestion["commands"]:
            self.run_rowcall(*shlex.split(command)[1:])
        return self.read_run_rows(self.run_json("replay"), "clean.csv")

    def test_fast_path_applies_per_row_currency(self):
        report = self.clean_rows([["980.50", code] for code in ("USD", "JPY", "KWD")] * 200)
        expected = [["980.50", "USD"], ["980.500", "KWD"]] * 200
        self.assertEqual(self.read_run_rows(report, "clean.csv"), expected)
        self.assertEqual(report["totals"]["amount"]["KWD"]["clean"], "196100.000")

    def test_declared_scale_applies_to_all_currencies(self):
        report = self.clean_rows([["980.50", "JPY"], ["1.255", "KWD"]], scale=2)
        self.assertEqual(self.read_run_rows(report, "clean.csv"), [["980.50", "JPY"]])

    def test_suggested_scale_preserves_clean_row_decimals(self):
        self.clean_rows([["980.50", "JPY"], ["1.255", "KWD"]])
        scale, rounding = self.get_suggestions("TOO_PRECISE")
        self.assertIn('"980.50" would be 981.00', rounding["evidence"])
        self.assertEqual(self.apply_suggestion(scale), [["980.500", "JPY"], ["1.255", "KWD"]])

    def test_ambiguous_thousands_separator_produces_only_guesses(self):
        self.clean_rows([["12.500", "CLP"], ["900", "CLP"]])
        suggestions = self.get_suggestions("TOO_PRECISE")
        self.assertTrue(all(suggestion["guess"] for suggestion in suggestions))
        self.assertEqual(self.apply_suggestion(suggestions[0])[0], ["12500.00", "CLP"])

    def test_thousands_fix_requires_zero_decimal_currency(self):
        self.clean_rows([["12.500", "CLP"], ["-3.000", "JPY"], ["12.500", "KWD"], ["1.50", "USD"]])
        rows = self.apply_suggestion(self.get_suggestions("TOO_PRECISE")[0])
        self.assertEqual([row[0] for row in rows], ["12500.00", "-3000.00", "12.500", "1.50"])

    def test_minor_unit_mapping_preserves_major_unit_amounts(self):
        units = {"GBp": "GBP", "ZAc": "ZAR", "ILA": "ILS"}
        self.clean_rows([["850.00", code] for pair in units.items() for code in pair])
        for group in self.run_json("groups", "--price", "--by", "value"):
            self.run_rowcall(*shlex.split(group["advice"][0]["commands"][0])[1:])
        expected = [[amount, code] for code in units.values() for amount in ("8.50", "850.00")]
        self.assertEqual(self.read_run_rows(self.run_json("replay"), "clean.csv"), expected)
