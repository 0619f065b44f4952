"""Each kind of suggestion: when it is made, and that its commands have the predicted impact."""

import shlex
import shutil
from decimal import Decimal

import harness

MONEY = {"name": "amount", "type": "money"}
STATUS = {"name": "v", "type": "category", "values": ["active", "closed"]}
UNIT = {"name": "v", "type": "category", "values": ["USD"]}
IN_UNITS = MONEY | {"currency_column": "v"}


def get_clean_totals(report):
    by_currency = report["totals"].get("amount", {})
    return {code: Decimal(total["clean"]) for code, total in by_currency.items()}


class Suggestions(harness.Case):
    def clean_cells(self, column, cells, amount=MONEY, **rules):
        """Clean a file with a column v. Each of `cells` is a text (amount 10.00) or (text, amount).
        """
        pairs = [cell if isinstance(cell, tuple) else (cell, "10.00") for cell in cells]
        columns = [{"name": "id", "type": "id"}, {"name": "v"} | column, amount]
        self.write_file(
            "in.csv", [["id", "v", "amount"], *([n, *p] for n, p in enumerate(pairs, 2))]
        )
        self.clean_with_rules({"columns": columns} | rules)

    def clean_amounts(self, cells, **options):
        self.clean_cells({}, [("x", cell) for cell in cells], MONEY | options)

    def clean_with_rules(self, rules):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.report = self.run_clean()

    def get_suggestions(self, reason, by="problem"):
        (group,) = self.run_json("groups", "--price", "--by", by, "--reason", reason)
        return group["advice"]

    def get_only_suggestion(self, reason, guess):
        (entry,) = self.get_suggestions(reason)
        self.assertEqual(entry["guess"], guess, entry)
        return entry

    def apply_suggestion(self, suggestion):
        """Run the commands of `suggestion`, replay, check the impact and return the released rows.
        """
        for command in suggestion["commands"]:
            self.run_rowcall(*shlex.split(command)[1:])
        report = self.run_json("replay")
        released, withdrawn = (
            self.read_run_rows(report, f"{n}.csv") for n in ("released", "withdrawn")
        )
        changed = suggestion["changed"]["rows"]
        self.assertEqual(len(released), suggestion["released"]["rows"] + changed)
        self.assertEqual(len(withdrawn), suggestion["withdrawn"]["rows"] + changed)
        expected = get_clean_totals(self.report)
        for part, sign in (("released", 1), ("changed", 1), ("withdrawn", -1)):
            for code, amount in suggestion[part]["amounts"].items():
                expected[code] = expected.get(code, 0) + sign * Decimal(amount)
        totals = get_clean_totals(report)
        for code in {*expected, *totals}:
            self.assertEqual(totals.get(code, 0), expected.get(code, 0), code)
        self.report = report
        return released

    def get_command_arguments(self, suggestion, index=1):
        return [row[index] for row in self.apply_suggestion(suggestion)]

    def test_mapping_does_not_release_row_with_second_failure(self):
        self.clean_cells(STATUS, ["active", "actve", ("actve", "2.50"), ("actve", "x")])
        best = self.get_only_suggestion("UNMAPPED", guess=False)
        self.assertEqual(best["released"], {"rows": 2, "amounts": {"": "12.50"}})
        self.assertEqual(best["still_held"], 1)
        text = self.run_rowcall("groups", "--price")
        self.assertIn("releases 2 rows, 12.50; 1 stays quarantined (not a number)", text)
        self.assertEqual(self.get_command_arguments(best), ["active", "active"])

    def test_unrecognized_value_produces_no_suggestion(self):
        self.clean_cells(STATUS, ["active", "zebra crossing"])
        self.assertEqual(self.get_suggestions("UNMAPPED"), [])

    def test_spelling_variants_produce_mapping_suggestion(self):
        self.clean_cells(STATUS, ["actve", "closd", "Active.", "zebra"])
        best = self.get_only_suggestion("UNMAPPED", guess=False)
        self.assertIn("3 of 4 values", best["title"])
        self.assertEqual(self.get_command_arguments(best), ["active", "closed", "active"])

    def test_suggestions_include_builtin_table(self):
        self.clean_cells({"type": "category", "builtin": "countries"}, ["Germny"])
        self.assertEqual(self.get_command_arguments(self.get_suggestions("UNMAPPED")[0]), ["DE"])

    def test_ambiguous_country_name_produces_guess(self):
        self.clean_cells({"type": "category", "builtin": "countries"}, ["Korea"])
        found = self.get_suggestions("UNMAPPED")
        self.assertEqual({entry["title"][-2:] for entry in found[:2]}, {"KR", "KP"})
        self.assertTrue(all(entry["guess"] for entry in found))

    def test_commands_quote_shell_metacharacters(self):
        self.clean_cells(STATUS, ["-active's"])
        self.assertEqual(
            self.get_command_arguments(self.get_suggestions("UNMAPPED")[0]), ["active"]
        )

    def test_suggestions_include_missing_token(self):
        self.clean_cells({"type": "date"}, ["2025-01-02", "unknown", "n.a."])
        self.assertEqual(
            self.get_command_arguments(self.get_only_suggestion("INVALID_DATE", guess=False)),
            ["", ""],
        )

    def test_money_missing_token_produces_guess_unless_column_is_required(self):
        self.clean_amounts(["5", "tbd"])
        self.get_only_suggestion("NOT_A_NUMBER", guess=True)
        self.clean_amounts(["5", "tbd"], required=True)
        self.assertEqual(self.get_suggestions("NOT_A_NUMBER"), [])

    def test_suggestions_include_notation(self):
        self.clean_amounts(["5.00", "1,200.00"], notation="plain")
        self.assertEqual(
            self.get_command_arguments(self.get_only_suggestion("NOT_PLAIN", guess=False), 2),
            ["1200.00"],
        )

    def test_suggestions_include_inferred_decimal_separator(self):
        self.clean_amounts(["7,50", "1.234"])
        best = self.get_only_suggestion("AMBIGUOUS_NUMBER", guess=False)
        self.assertIn('"1.234" is 1.234 with a decimal point, or 1234 with', best["evidence"])
        self.assertIn('"7,50"', best["evidence"])
        self.assertEqual(self.get_command_arguments(best, 2), ["1234.00"])

    def test_unsupported_or_conflicting_interpretations_produce_guesses(self):
        for others in ([], ["15/03/2025", "03/15/2025"]):
            self.clean_cells({"type": "date"}, ["03/04/2025", *others])
            found = self.get_suggestions("AMBIGUOUS_DATE")
            self.assertEqual([entry["guess"] for entry in found], [True, True])
            self.assertRegex(found[0]["evidence"], "3 April 2025.*4 March 2025")
            self.assertEqual(found[0]["run_held"], bool(others))

    def test_suggestions_include_inferred_date_order(self):
        self.clean_cells({"type": "date"}, ["03/04/2025", "03/15/2025"])
        self.assertEqual(
            self.get_command_arguments(self.get_only_suggestion("AMBIGUOUS_DATE", guess=False)),
            ["2025-03-04"],
        )

    def test_ambiguous_day_does_not_disambiguate_two_digit_years(self):
        self.clean_cells({"type": "date"}, ["25/03/24", "03/04/24"])
        self.assertTrue(all(entry["guess"] for entry in self.get_suggestions("AMBIGUOUS_DATE")))

    def test_suggestions_include_date_format(self):
        for cell in ("45722", "1741219200", "2025年03月06日"):
            self.clean_cells({"type": "date"}, ["2025-03-01", cell])
            self.assertEqual(
                self.get_command_arguments(self.get_only_suggestion("INVALID_DATE", guess=False)),
                ["2025-03-06"],
            )

    def test_suggestions_include_date_format_without_supporting_values(self):
        self.clean_cells({"type": "date"}, ["45722"])
        self.get_only_suggestion("INVALID_DATE", guess=True)
        self.clean_cells({"type": "date"}, ["2025-02-31"])
        self.assertEqual(self.get_suggestions("INVALID_DATE"), [])

    def test_placeholder_date_produces_blank_and_allow_suggestions(self):
        self.clean_cells({"type": "date"}, ["1900-01-01"])
        empty, allow = self.get_suggestions("PLACEHOLDER_DATE")
        self.assertTrue(allow["guess"])
        self.assertEqual(self.get_command_arguments(empty), [""])

    def test_cr_and_dr_produce_only_guesses(self):
        self.clean_amounts(["5.00 CR", "2.00 DR"])
        debit, credit = self.get_suggestions("AMBIGUOUS_SIGN")
        self.assertTrue(debit["guess"] and credit["guess"])
        self.assertEqual(self.get_command_arguments(debit, 2), ["5.00", "-2.00"])

    def test_suggestions_include_scale_and_rounding(self):
        self.clean_amounts(["5.00", "0.12345"])
        scale, rounding = self.get_suggestions("TOO_PRECISE")
        self.assertEqual(rounding["released"]["amounts"], {"": "0.12"})
        self.assertEqual(scale["changed"]["rows"], 1)
        self.assertEqual(self.get_command_arguments(scale, 2), ["5.00000", "0.12345"])

    def test_suggestions_include_cell_currency(self):
        self.clean_amounts(["€5.00", "GBP 2.00"])
        best = self.get_only_suggestion("WRONG_CURRENCY", guess=False)
        self.assertEqual(self.get_command_arguments(best, 3), ["EUR", "GBP"])

    def test_ambiguous_currency_symbol_produces_only_guesses(self):
        self.clean_amounts(["5,00 kr"], currency_as="currency")
        (group,) = self.run_json("groups", "--price")
        self.assertGreater(len(group["advice"]), 1)
        self.assertTrue(all(entry["guess"] for entry in group["advice"]))
        self.assertEqual(self.get_command_arguments(group["advice"][0], 2), ["5.00"])

    def clean_units(self, name, amounts):
        clean = [("USD", amount) for amount in ("19.00", "49.00", "99.00")]
        self.clean_cells(UNIT, clean + [(name, amount) for amount in amounts], IN_UNITS)

    def test_suggestions_include_factor_for_cents(self):
        self.clean_units("USD_CENTS", ["1900", "4900", "9900"])
        best = self.get_only_suggestion("UNMAPPED", guess=False)
        self.assertEqual(best["title"], "USD_CENTS → USD × 0.01")
        self.assertIn("about 100 times the clean ones (median 4,900", best["evidence"])
        self.assertEqual(self.get_command_arguments(best, 2), ["19.00", "49.00", "99.00"])

    def test_factor_produces_guess_unless_name_and_magnitudes_match(self):
        for name, amounts, title in [
            ("USD_CENTS", ["19", "49", "99"], "USD_CENTS → USD × 0.01"),
            ("USD_LEGACY", ["1900", "4900", "9900"], "USD_LEGACY → USD × 0.01"),
            ("USD_LEGACY", ["19", "49", "99"], "USD_LEGACY → USD × 1"),
        ]:
            self.clean_units(name, amounts)
            self.assertEqual(self.get_only_suggestion("UNMAPPED", guess=True)["title"], title)

    def test_foreign_currency_is_not_mapped_to_declared_currency(self):
        self.clean_units("JPY", ["1900", "4900", "9900"])
        best = self.get_only_suggestion("UNMAPPED", guess=False)
        self.assertEqual(best["released"]["amounts"], {"JPY": "16700.00"})
        self.apply_suggestion(best)

    def test_sign_column_produces_guesses_for_both_signs(self):
        self.write_file("signs.csv", "from,to,factor\nAf,debit,-1\nBij,credit,1\n")
        column = {"type": "category", "map": "signs.csv"}
        self.clean_cells(column, ["Af", "Storno"], MONEY | {"sign_column": "v"})
        adds, subtracts = self.get_suggestions("UNMAPPED")
        self.assertTrue(adds["guess"] and subtracts["guess"])
        self.assertEqual(self.get_command_arguments(subtracts, 2), ["-10.00"])

    def test_suggestions_include_encoding(self):
        self.write_file("in.csv", "id,amount,who\n1,5,Müller Café\n2,6,Smith\n".encode("cp1252"))
        self.clean_with_rules({})
        best = self.get_suggestions("BAD_ENCODING")[-1]
        self.assertIn("Müller Café", best["evidence"])
        self.assertEqual(self.get_command_arguments(best, 2), ["Müller Café"])

    def test_suggestions_include_row_padding_and_joining(self):
        self.write_file("in.csv", "id,amount,note\n1,5\n2,6,a,b\n")
        self.clean_with_rules({})
        pad, join = self.get_suggestions("WRONG_WIDTH")
        self.assertEqual(pad["still_held"], 1)
        self.assertEqual(self.get_command_arguments(join, 2), ["a b"])

    def test_split_number_produces_no_join_suggestion(self):
        self.write_file("in.csv", "id,amount,note\n1,1,200.00,rent\n")
        self.clean_with_rules({})
        self.assertEqual(self.get_suggestions("WRONG_WIDTH"), [])

    def test_suspected_footer_produces_drop_suggestion(self):
        self.write_file("in.csv", "id,amount,note\n1,5,a\nTotal,5,checked\n")
        self.clean_with_rules({})
        drop = self.get_only_suggestion("SUSPECT_FOOTER", guess=True)
        self.assertEqual(drop["dropped"]["rows"], 1)
        self.assertEqual(self.apply_suggestion(drop), [])

    def clean_with_lookup(self, table, cells):
        self.write_file("skus.csv", "sku,title\n" + table)
        lookup = {"column": "v", "table": "skus.csv", "key": "sku", "add": ["title"]}
        self.clean_cells({"type": "id"}, cells, lookups=[lookup])

    def test_keys_without_leading_zeros_produce_lookup_suggestions(self):
        self.clean_with_lookup("0042,nut\n0107,bolt\n05,pin\n005,peg\n", ["42", "107", "5", "9"])
        self.assertEqual(
            self.get_command_arguments(self.get_only_suggestion("LOOKUP_MISSING", guess=False), 3),
            ["nut", "bolt"],
        )

    def test_suggestions_include_all_conflicting_lookup_rows(self):
        self.clean_with_lookup("a,nut\na,bolt\n", ["a"])
        self.assertEqual(
            self.get_command_arguments(self.get_suggestions("LOOKUP_AMBIGUOUS")[1], 3), ["bolt"]
        )

    def test_suggestions_include_leading_zeros_required_by_pattern(self):
        self.clean_cells({"type": "id", "pattern": r"\d{5}"}, ["5401"])
        zeros, removal = self.get_suggestions("PATTERN")
        self.assertEqual(removal["commands"], ["rowcall decide unset v.pattern"])
        self.assertEqual(self.get_command_arguments(zeros), ["05401"])

    def test_out_of_range_values_produce_bounds_guesses(self):
        self.clean_amounts(["5", "90", "1,200.50", "-3"], min="0", max="50")
        higher, lower = self.get_suggestions("OUT_OF_RANGE")
        self.assertTrue(higher["guess"] and lower["guess"])
        self.assertEqual(lower["commands"], ["rowcall decide set amount.min -3.00"])
        self.assertEqual(self.get_command_arguments(higher, 2), ["90.00", "1200.50"])

    def clean_duplicates(self, text, **dedupe):
        self.write_file("in.csv", "id,amount\n" + text)
        self.clean_with_rules({"dedupe": {"key": ["id"]} | dedupe})

    def test_identical_retries_produce_drop_suggestion(self):
        self.clean_duplicates("1,5\n1,5\n2,6\n2,6.00\n", keep="first", losers="quarantine")
        best = self.get_only_suggestion("DUPLICATE", guess=False)
        self.assertEqual(best["dropped"], {"rows": 2, "amounts": {"": "11.00"}})
        self.apply_suggestion(best)
        self.assertEqual(self.report["rows"]["quarantined"], 0)

    def test_unsampled_conflict_is_not_dropped_as_retry(self):
        rows = "".join(f"{n},{n}\n{n},{n}\n" for n in range(1, 500) if n != 251) + "x,3\nx,250.5\n"
        self.clean_duplicates(rows, keep="first", losers="quarantine")
        best = self.get_only_suggestion("DUPLICATE", guess=False)
        self.assertEqual(best["withdrawn"], {"rows": 1, "amounts": {"": "3.00"}})
        self.apply_suggestion(best)
        self.assertEqual(self.report["rows"]["quarantined"], 2)

    def test_conflicting_duplicates_produce_drop_guess(self):
        self.clean_duplicates("1,5\n1,50\n", keep="first", losers="quarantine")
        self.get_only_suggestion("DUPLICATE", guess=True)

    def test_suggestions_include_keeper_rule(self):
        self.clean_duplicates("1,5\n1,50\n")
        found = self.get_suggestions("DUPLICATE_CONFLICT")
        self.assertTrue(all(entry["guess"] for entry in found))
        self.assertEqual(self.apply_suggestion(found[1]), [["1", "50.00"]])

    def test_suggestion_reports_keeper_withdrawn_by_released_row(self):
        self.write_file("in.csv", "id,v,amount\n1,actve,7\n1,active,5\n")
        columns = [{"name": "id"}, STATUS, MONEY]
        self.clean_with_rules({"columns": columns, "dedupe": {"key": ["id"], "keep": "first"}})
        best = self.get_only_suggestion("UNMAPPED", guess=False)
        self.assertEqual(best["withdrawn"], {"rows": 1, "amounts": {"": "5.00"}})
        self.apply_suggestion(best)

    def test_impact_is_relative_to_pending_decisions(self):
        self.clean_cells(STATUS, ["closd", ("actve", "x")])
        self.run_rowcall("decide", "map", "v", "closd", "closed")
        self.run_rowcall("decide", "fix", 3, "amount", "4", "--note", "asked")
        (group,) = self.run_json("groups", "--price", "--search", "actve")
        self.assertEqual(group["advice"][0]["released"], {"rows": 1, "amounts": {"": "4.00"}})


class HoldsAndQuestions(harness.Case):
    def get_suggested_commands(self, text, rules, *args, expected_exit_code=2):
        self.write_file("in.csv", text)
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.run_clean("in.csv", *args, expected_exit_code=expected_exit_code)
        self.shown = self.run_rowcall("groups", "--price")
        lines = [line.strip() for line in self.shown.splitlines()]
        return [shlex.split(line)[2:] for line in lines if line.startswith("$ ")]

    def assert_command_publishes(self, command):
        self.run_rowcall(*command)
        self.assertEqual(self.run_json("replay")["status"], "published")

    def test_footer_hold_produces_command_suggestions(self):
        publish, dismiss = self.get_suggested_commands("id,amount\n1,5\nTotal,6\n", {})
        self.assertEqual(dismiss[:2], ["decide", "dismiss"])
        self.assertNotIn("Suggested", self.shown)
        self.assertIn("lets the run publish", self.shown)
        self.assert_command_publishes(publish)

    def test_expected_total_hold_produces_command_suggestions(self):
        self.assert_command_publishes(
            self.get_suggested_commands("id,amount\n1,5\n", {}, "--expect", "amount=6")[0]
        )

    def test_limit_hold_suggestions_reduce_reject_count(self):
        rules = {"columns": [STATUS], "limits": [{"column": "v", "max_rows": 0}]}
        first = self.get_suggested_commands("v\nactve\n", rules)[0]
        self.assertEqual(first, ["decide", "map", "v", "actve", "active"])
        self.assert_command_publishes(first)

    def test_convention_hold_produces_command_suggestions(self):
        rules = {"columns": [{"name": "day", "type": "date", "order": "dmy"}]}
        other, mixed, *_ = self.get_suggested_commands("day\n03/04/2025\n03/15/2025\n", rules)
        self.assertEqual(mixed[2:], ["day.mixed", "true"])
        self.assertEqual(other[2:], ["day.order", "mdy"])
        self.assert_command_publishes(other)

    def test_suggestions_include_all_open_question_answers(self):
        answers = [{"value": ".", "means": "1.5"}, {"value": ",", "means": "1,5"}]
        question = {"key": "amount.decimal", "text": "Which mark?", "answers": answers}
        found = self.get_suggested_commands(
            "id,amount\n1,5\n", {"questions": [question]}, expected_exit_code=0
        )
        self.assertEqual([command[2:] for command in found], [["amount.decimal", a] for a in ".,"])
        self.assert_command_publishes(found[1])
        self.assertNotIn("Which mark?", self.run_rowcall("groups"))


class CombinedSuggestions(harness.Case):
    def test_multiple_pending_formats_are_applied(self):
        columns = [{"name": "id"}, {"name": "day", "type": "date"}]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns})
        self.write_file("in.csv", "id,day\n1,2024-03-30\n2,45382\n3,1711900000\n")
        self.run_clean()
        for group in self.run_json("groups", "--price", "--by", "value"):
            for command in group["advice"][0]["commands"]:
                self.run_rowcall(*shlex.split(command)[1:])
        self.assertEqual(self.run_json("replay")["rows"]["clean"], 3)
