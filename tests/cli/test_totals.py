"""Regression tests for inputs and decisions that risk a wrong total with exit code 0."""

from decimal import Decimal

import harness

ID, MONEY = harness.BASE_RULES["columns"]
HEADER = "id,amount\n"
UNIT = {"name": "unit", "type": "category", "values": ["USD", "EUR"], "map": "units.csv"}
IN_UNITS = [ID, MONEY | {"currency_column": "unit"}, UNIT]
FIRST = {"key": ["id"], "keep": "first"}


class Totals(harness.Case):
    def clean_text(self, text, expected_exit_code=0, **rules):
        self.write_file("units.csv", "from,to,factor\ncents,USD,0.01\n")
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("in.csv", text)
        return self.run_clean(expected_exit_code=expected_exit_code)

    def run_replay(self, *decisions):
        for decision in decisions:
            self.run_rowcall("decide", *decision.split(), "--note", "checked")
        return self.run_json("replay")

    def assert_outcome(self, report, clean, reasons):
        """Assert the `clean` total over all currencies, and the `reasons` of each rejected line."""
        totals = report["totals"].get("amount", {}).values()
        self.assertEqual(sum(Decimal(total["clean"]) for total in totals), Decimal(clean))
        found = {
            line: ";".join(sorted(reason_text))
            for line, (_, reason_text) in self.read_rejects(report).items()
        }
        self.assertEqual(found, reasons)

    def test_footer_check_is_independent_of_column_rules(self):
        for options, footer in [({"notation": "plain"}, '"1,235.00"'), ({"max": "10"}, "13")]:
            with self.subTest(options):
                text = f"{HEADER}1,6\n2,6\nTotal,{footer}\n"
                report = self.clean_text(text, expected_exit_code=2, columns=[ID, MONEY | options])
                self.assertEqual(report["footers"][0]["result"], "differs")

    def test_footer_is_compared_with_raw_amounts(self):
        text = "id,amount,unit\n1,500,cents\n2,1,USD\n2,1,USD\nTotal,502,\n"
        report = self.clean_text(text, columns=IN_UNITS, dedupe=FIRST)
        self.assertEqual(report["footers"][0]["result"], "matched")
        report = self.run_replay("fix 3 amount 4", "drop 2")
        self.assertEqual(report["footers"][0]["result"], "matched")

    def test_footer_with_mismatched_column_count_is_not_posted(self):
        report = self.clean_text(HEADER + "1,1200\nTotal,1,200.00\n")
        self.assert_outcome(report, 1200, {3: "SUSPECT_FOOTER"})

    def test_numbers_split_by_unquoted_comma_are_rejected(self):
        rows = ["1,-$1,200.00,", "2,(1,200.00),", "3,1,200.00 USD,", "4,12,50,", "5,1,200.00,rent"]
        columns = [ID, MONEY | {"currency": "USD"}, {"name": "memo"}]
        text = "\n".join(["id,amount,memo", *rows, ""])
        report = self.clean_text(text, columns=columns, input={"long_rows": "join"})
        self.assert_outcome(report, 0, dict.fromkeys(range(2, 7), "WRONG_WIDTH"))

    def test_split_number_does_not_set_headerless_column_count(self):
        columns = [{"name": "column_1"}, {"name": "column_2", "as": "amount", "type": "money"}]
        report = self.clean_text("1,1,200.00\n2,6\n3,7\n", columns=columns, input={"header": False})
        self.assert_outcome(report, 13, {1: "WRONG_WIDTH"})

    def test_clean_amount_requires_unit(self):
        unit = UNIT | {"on_error": "blank", "missing": ["-"]}
        text = "id,amount,unit\n1,500,pence\n2,500,-\n3,€5,USD\n4,0,\n"
        report = self.clean_text(text, columns=[*IN_UNITS[:2], unit])
        self.assert_outcome(
            report, 0, {2: "UNMAPPED:unit", 3: "MISSING:unit", 4: "WRONG_CURRENCY:amount"}
        )

    def test_blanked_operand_is_not_evaluated_as_zero(self):
        columns = [MONEY | {"name": "credit"}, MONEY | {"name": "debit", "on_error": "blank"}]
        derived = [{"name": "amount", "formula": "credit - debit"}]
        report = self.clean_text("credit,debit\n5,x\n", columns=columns, derived=derived)
        self.assertEqual(self.read_run_rows(report, "clean.csv"), [["5.00", "", ""]])
        self.assertEqual(report["unreadable"]["amount"], 1)

    def test_convention_change_is_detected_in_rejected_value(self):
        columns = [ID, MONEY | {"decimal": ".", "max": "10"}]
        report = self.clean_text(
            HEADER + '1,1.000\n2,"9.000,50"\n', expected_exit_code=2, columns=columns
        )
        self.assertEqual([hold["kind"] for hold in report["held"]], ["convention"])

    def test_keys_containing_separator_do_not_collide(self):
        columns = [{"name": "a"}, {"name": "b"}, MONEY]
        dedupe = FIRST | {"key": ["a", "b"]}
        report = self.clean_text(
            "a,b,amount\nx\x1fy,z,1\nx,y\x1fz,2\n", columns=columns, dedupe=dedupe
        )
        self.assert_outcome(report, 3, {})

    def test_equal_amount_in_different_currency_is_not_classified_as_retry(self):
        columns = [ID, MONEY | {"currency_as": "currency"}]
        report = self.clean_text(HEADER + "1,$5\n1,€5\n", columns=columns, dedupe={"key": ["id"]})
        self.assert_outcome(report, 0, dict.fromkeys([2, 3], "DUPLICATE_CONFLICT"))

    def test_dropping_retries_preserves_first_row(self):
        self.clean_text(HEADER + "1,5\n1,5\n1,5\n", dedupe=FIRST | {"losers": "quarantine"})
        report = self.run_replay("drop --reason DUPLICATE")
        self.assert_outcome(report, 5, dict.fromkeys([3, 4], "REVIEWER_DROPPED"))

    def test_unit_fix_transfers_amount_between_currency_totals(self):
        self.clean_text("id,amount,unit\n1,5,USX\n", columns=IN_UNITS)
        totals = self.run_replay("fix 2 unit USD")["totals"]["amount"]
        self.assertEqual([totals[c]["adjusted"] for c in ("USD", "USX")], ["5.00", "-5.00"])

    def test_deferred_fix_does_not_post_resent_row(self):
        self.clean_text(HEADER + "1,x\n", dedupe=FIRST | {"across": 1})
        self.clean_text(HEADER + "1,5\n", dedupe=FIRST | {"across": 1})
        self.run_replay("fix 2 amount 5 --run 1")
        self.assertRegex(self.run_rowcall("status"), r"All +1 +5\.00")
