"""A row with an empty dedupe key is compared with other files by all its cells."""

import harness

COLUMNS = [{"name": "id", "type": "id"}, {"name": "amount", "type": "money"}]
FEE = ",5,fee\n"


class KeylessRows(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_rules(["id"])
        self.delivery_count = 0

    def write_rules(self, key):
        self.write_file("feed.json", harness.BASE_RULES | {
            "columns": [*COLUMNS, {"name": "memo"}], "dedupe": {"key": key, "across": 1}})

    def clean_delivery(self, rows):
        """Clean `rows`, followed by one row with a new id and the amount 0."""
        self.delivery_count += 1
        self.write_file("in.csv", f"id,amount,memo\n{rows}n{self.delivery_count},0,new\n")
        return self.run_clean()

    def assert_clean_total(self, report, expected):
        self.assertEqual(float(report["totals"]["amount"][""]["clean"]), expected)

    def test_resent_row_is_quarantined_for_as_long_as_it_arrives(self):
        self.assert_clean_total(self.clean_delivery(FEE), 5)
        for _ in range(4):
            report = self.clean_delivery(FEE)
            self.assertEqual(self.read_rejects(report), {2: ("quarantined", {"DUPLICATE"})})
        self.assertIn("the same as in.csv line 2 of delivery 1", self.run_rowcall("explain", 2))

    def test_composite_key_with_one_empty_cell(self):
        self.write_rules(["memo", "id"])
        self.clean_delivery(FEE)
        self.assert_clean_total(self.clean_delivery(FEE + ",6,fee\n"), 6)

    def test_repeats_within_a_file_and_other_rows_are_published(self):
        self.assert_clean_total(self.clean_delivery(FEE * 2), 10)
        self.assert_clean_total(self.clean_delivery(FEE * 3 + ",5,tip\n,7,fee\n"), 17)

    def test_files_of_one_delivery_are_compared(self):
        self.write_file("a.csv", "id,amount,memo\n" + FEE + "a,1,x\n")
        self.write_file("b.csv", "id,amount,memo\n" + FEE + ",2,x\n")
        self.assert_clean_total(self.run_clean("a.csv", "b.csv"), 8)

    def test_preferred_row_is_published_and_the_earlier_row_stays(self):
        self.clean_delivery(FEE)
        self.clean_delivery(FEE)
        self.run_rowcall("decide", "prefer", 2, "--run", 2, "--note", "a second fee")
        self.assert_clean_total(self.run_json("replay"), 5)
        self.run_rowcall("decide", "set", "amount.max", 100)
        self.run_rowcall("replay", "--all")
        for path in self.directory.glob("feed.rowcall/runs/*/withdrawn.csv"):
            self.assertEqual(path.read_text(), "id,amount,memo\n")

    def test_distinct_rows_are_both_published_and_a_third_is_not(self):
        self.clean_delivery(FEE)
        self.clean_delivery(FEE)
        self.run_rowcall("decide", "distinct", 2, "--run", 2)
        self.assert_clean_total(self.run_json("replay"), 5)
        self.assert_clean_total(self.clean_delivery(FEE), 0)

    def test_distinct_rows_of_two_files_are_both_published(self):
        self.write_file("a.csv", "id,amount,memo\n" + FEE + "a,1,x\n")
        self.write_file("b.csv", "id,amount,memo\n" + FEE)
        self.run_clean("a.csv", "b.csv")
        self.run_rowcall("decide", "distinct", "b.csv:2")
        self.assert_clean_total(self.run_json("replay"), 11)

    def test_rows_are_compared_under_the_current_rules(self):
        self.clean_delivery(FEE)
        self.run_rowcall("decide", "set", "amount.scale", 3)
        self.assert_clean_total(self.clean_delivery(FEE * 2), 5)

    def test_row_that_a_reviewer_dropped_or_fixed_is_not_published_again(self):
        self.clean_delivery(FEE + ",7,tip\n")
        self.run_rowcall("decide", "drop", 2, "--note", "waived")
        self.run_rowcall("decide", "fix", 3, "id", "t1", "--note", "from the receipt")
        self.assert_clean_total(self.run_json("replay"), 7)
        self.assert_clean_total(self.clean_delivery(FEE + ",7,tip\n"), 0)
