"""Column transforms, pattern rows in mapping tables, and typed and dated lookups."""

import random
import re

import harness

ACCOUNT_COLUMNS = [
    {"name": "payee"},
    {"name": "account", "source": "payee", "type": "category", "map": "accounts.csv"},
]


class RulesCase(harness.Case):
    def clean_text(self, text, columns, **rules):
        self.write_file("in.csv", text)
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": columns} | rules)
        return self.run_clean()

    def assert_rules_error(self, *fragments):
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=64)
        self.assert_stderr_contains(*fragments)


class Transforms(RulesCase):
    def test_column_keys_transform_cells(self):
        columns = [
            {"name": "sku", "type": "id", "pad": 4, "case": "upper"},
            {"name": "size", "type": "decimal", "default": "1",
             "replace": [{"pattern": "(?i)oz\\.?$", "with": ""}]},
            {"name": "town", "source": "address", "case": "title",
             "replace": [{"pattern": "^(.*) ..$", "with": "$1"}]},
            {"name": "fee", "type": "money", "optional": True},
            {"name": "file", "source": "_file"},
            {"name": "line", "source": "_line", "type": "integer"},
        ]
        text = "sku,size,address\n7,12.5 OZ.,SAN JOSÉ CA\nab1,N/A,o'hare IL\n"
        self.assertEqual(
            self.read_run_rows(self.clean_text(text, columns), "clean.csv"),
            [
                ["0007", "12.5", "San José", "", "in.csv", "2", "SAN JOSÉ CA"],
                ["AB1", "1", "O'hare", "", "in.csv", "3", "o'hare IL"],
            ],
        )
        self.assertIn("replaced (?i)oz", self.run_rowcall("explain", "2"))

    def test_lower_case_uses_final_sigma(self):
        result = self.clean_text("street\nΟΔΟΣ ΣΤΑΔΙΟΥ\n", [{"name": "street", "case": "lower"}])
        self.assertEqual(self.read_run_rows(result, "clean.csv"), [["οδος σταδιου"]])

    def test_invalid_default_is_rejected(self):
        self.write_file("in.csv", "n\n1\n")
        columns = [{"name": "n", "type": "integer", "default": "one"}]
        self.write_file("feed.json", {"rowcall": 1, "columns": columns})
        self.assert_rules_error("n.default", "NOT_A_NUMBER")

    def test_iban_length_and_check_digits_are_validated(self):
        text = "iban\nde89 3704 0044 0532 0130 00\nDE89370400440532013001\nDE8937040044053201300\n"
        report = self.clean_text(text, [{"name": "iban", "type": "iban"}])
        self.assertEqual(self.read_run_rows(report, "clean.csv"), [["DE89370400440532013000"]])
        self.assertEqual(
            self.read_rejects(report), dict.fromkeys([3, 4], ("quarantined", {"INVALID_IBAN:iban"}))
        )


class PatternRows(RulesCase):
    def test_random_tables_equal_a_linear_search(self):
        generator = random.Random(14)
        templates = {"prefix": "^{}", "contains": "{}", "regex": "{}", "exact": "^{}$"}
        patterns = list(dict.fromkeys(
            ("".join(generator.choices("abé", k=generator.randint(3, 6))),
             generator.choice(list(templates)))
            for _ in range(120)
        ))
        table = [[text, f"t{i}", kind] for i, (text, kind) in enumerate(patterns)]
        self.write_file("accounts.csv", [["from", "to", "match"], *table])
        payees = ["".join(generator.choices("abéAÉ", k=generator.randint(1, 9)))
                  for _ in range(2000)]
        table.sort(key=lambda row: row[2] != "exact")
        expected = []
        for payee in payees:
            expected += [
                [payee, target] for text, target, kind in table
                if re.search(templates[kind].format(text), payee.lower())
            ][:1]
        report = self.clean_text([["payee"], *([payee] for payee in payees)], ACCOUNT_COLUMNS)
        self.assertEqual(self.read_run_rows(report, "clean.csv"), expected)

    def test_map_decision_adds_and_undo_removes_a_pattern_row(self):
        self.write_file("accounts.csv", "from,to\nshop,Rent\n")
        self.clean_text("payee\nShop\nShop 17\nother\n", ACCOUNT_COLUMNS)
        self.run_rowcall("decide", "map", "account", "shop", "Food", "--match", "prefix")
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv"),
            [["Shop", "Rent"], ["Shop 17", "Food"]],
        )
        self.assertIn('line 3 (prefix "shop")', self.run_rowcall("explain", "3"))
        self.run_rowcall("undo", "1")
        self.run_rowcall("decide", "fix", "4", "payee", "SHOP")
        self.assertEqual(self.run_json("replay")["rows"]["clean"], 2)
        self.assertEqual(self.read_file("accounts.csv"), "from,to,match\nshop,Rent,\n")
        self.run_rowcall("verify", "--rerun")

    def test_unknown_match_kind_is_an_error_only_beside_valid_kinds(self):
        self.write_file("accounts.csv", "from,to,match\nshop,Rent,yes\n")
        self.assertEqual(self.clean_text("payee\nshop\n", ACCOUNT_COLUMNS)["rows"]["clean"], 1)
        self.write_file("accounts.csv", "from,to,match\na,A,prefix\nb,B,prefx\n")
        self.assert_rules_error("accounts.csv, line 3", '"match" must be')


class Lookups(RulesCase):
    def test_difference_from_looked_up_amount_has_the_file_currency(self):
        self.write_file("orders.csv", "id,total\n1,10\n")
        columns = [{"name": "id"}, {"name": "paid", "type": "money", "currency": "USD"}]
        lookup = {"column": "id", "key": "id", "table": "orders.csv",
                  "add": [{"name": "total", "type": "money"}]}
        report = self.clean_text("id,paid\n1,4\n", columns, lookups=[lookup],
                                 derived=[{"name": "due", "formula": "total - paid"}])
        self.assertEqual(report["totals"]["due"]["USD"]["clean"], "6.00")
        self.assertEqual(report["outputs"][-1]["currency"], "USD")

    def test_dated_lookup_selects_the_latest_earlier_row(self):
        self.write_file(
            "rates.csv",
            "a,b,from,rate\nx,y,2025-02-01,3\nx,y,2025-01-01,0.5\nx,z,2024-01-01,7\n",
        )
        columns = [{"name": "a"}, {"name": "b"}, {"name": "day", "type": "date"},
                   {"name": "amount", "type": "money", "currency": "USD"}]
        lookup = {"column": ["a", "b"], "key": ["a", "b"], "table": "rates.csv",
                  "as_of": {"column": "day", "key": "from"},
                  "add": [{"name": "rate", "as": "fx", "type": "decimal"}]}
        derived = {"name": "eur", "formula": "round(amount * fx, 2)", "currency": "EUR"}
        report = self.clean_text(
            "a,b,day,amount\nx,y,2025-01-31,1.01\nx,y,2025-02-01,10\nx,z,2025-02-01,100\n"
            "x,y,2024-12-31,1\nx,y,,1\n",
            columns, lookups=[lookup], derived=[derived],
        )
        self.assertEqual(report["totals"]["eur"]["EUR"]["clean"], "730.51")
        self.assertEqual(
            self.read_rejects(report), dict.fromkeys([5, 6], ("quarantined", {"LOOKUP_MISSING:a"}))
        )
        self.write_file("rates.csv", "a,b,from,rate\nx,y,2025-02-01,three\n")
        self.assert_rules_error("rates.csv, line 2", "rate:")
