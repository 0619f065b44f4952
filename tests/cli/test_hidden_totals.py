"""Detection of total rows among the data, second tables, and duplicate keys in another format."""

import shutil

from harness import BASE_RULES, Case

ID, MONEY = BASE_RULES["columns"]
ROWS = "id,amount\na,5\nb,6\nc,7\n"


class HiddenTotals(Case):
    def clean_text(self, text, expected_exit_code=0, **rules):
        self.write_file("feed.json", BASE_RULES | rules)
        self.write_file("in.csv", text)
        return self.run_clean(expected_exit_code=expected_exit_code)

    def test_total_label_variants_are_classified_as_footers(self):
        for label in ("Sub-total", "Sub total", "Total EUR", "TOTAL (USD):", "Zwischensumme"):
            with self.subTest(label):
                shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
                report = self.clean_text(f"{ROWS}{label},18\n")
                self.assertEqual(self.read_rejects(report), {5: ("dropped", {"FOOTER"})})

    def test_row_matching_sum_of_preceding_rows_holds_run(self):
        for label in ("", "Total for March"):
            with self.subTest(label):
                self.clean_text(f"{ROWS}{label},18\n", expected_exit_code=2)
                self.assert_stderr_contains("line 5", "twice")
        self.run_rowcall("decide", "drop", "5", "--run", "2", "--note", "a total")
        self.assertEqual(self.run_json("replay")["totals"]["amount"][""]["clean"], "18.00")

    def test_last_row_with_any_label_and_the_sum_holds_run(self):
        [hold] = self.clean_text(f"{ROWS}Итого,18\n\n", expected_exit_code=2)["held"]
        self.assertEqual((hold["kind"], hold["line"]), ("total", 5))
        self.run_rowcall("decide", "drop", "5", "--note", "a total")
        self.assertEqual(self.run_json("replay")["totals"]["amount"][""]["clean"], "18.00")
        for remainder in ("d,18\ne,0\n", "A4,18\n"):
            self.assertEqual(self.clean_text(ROWS + remainder)["held"], [])

    def test_last_row_with_empty_cells_needs_only_two_rows_above(self):
        self.clean_text("id,team,amount\na,x,5\nb,y,6\nRazem 2025,,11\n", expected_exit_code=2)
        self.assert_stderr_contains("line 4", "twice")

    def test_false_total_candidate_is_classified_as_data(self):
        for text in (f"{ROWS}Total Energies,19\n,20\n", "id,amount\na,1\nb,2\n,3\n"):
            self.assertEqual(self.read_rejects(self.clean_text(text)), {})

    def test_second_table_holds_run(self):
        for remainder in ("id;amount\nd;7,50\n", "\nid,fee\nd,7\n"):
            with self.subTest(remainder):
                self.clean_text(ROWS + remainder, expected_exit_code=2)
                self.assert_stderr_contains("second header")

    def test_cell_matching_column_name_is_not_classified_as_header(self):
        report = self.clean_text(f"{ROWS}Amount,waived\n")
        self.assertEqual(self.read_rejects(report), {5: ("quarantined", {"NOT_A_NUMBER:amount"})})

    def test_hidden_total_produces_drop_suggestion(self):
        self.clean_text(f"{ROWS},18\n", expected_exit_code=2)
        output = self.run_rowcall("groups", "--price")
        self.assertIn("Drop line 5, which is a total", output)
        self.assertIn("rowcall decide drop 5", output)

    def test_decimal_keys_are_compared_by_value(self):
        rules = {
            "columns": [ID, {"name": "hours", "type": "decimal"}],
            "dedupe": {"key": ["id", "hours"], "keep": "first", "across": 1},
        }
        report = self.clean_text("id,hours\na,1.50\na,1.5\na,10.0\na,1\na,10\n", **rules)
        self.assertEqual(
            self.read_rejects(report), dict.fromkeys((3, 6), ("dropped", {"DUPLICATE"}))
        )
        report = self.clean_text("id,hours\na,1.5\na,100\n", **rules)
        self.assertEqual(self.read_run_rows(report, "clean.csv"), [["a", "100"]])

    def test_repeated_header_accepts_renamed_undeclared_column(self):
        report = self.clean_text("id,amount,memo\na,5,x\nid,amount,note\nb,6,y\n")
        self.assertEqual(self.read_rejects(report), {3: ("dropped", {"REPEATED_HEADER"})})

    def test_epoch_with_timezone_offset_is_rejected_as_date(self):
        text = "id,on\na,1969-12-31T19:00:00-05:00\nb,1970-01-01T05:30+05:30\nc,1969-12-31\n"
        report = self.clean_text(text, columns=[ID, {"name": "on", "type": "date"}])
        self.assertEqual(self.read_run_rows(report, "clean.csv"), [["c", "1969-12-31"]])

    def test_padding_does_not_mask_split_number(self):
        report = self.clean_text(
            "id,amount,memo,more\n1,1,200.00\n2,5,123\n", input={"short_rows": "pad"}
        )
        self.assertEqual(self.read_rejects(report), {2: ("quarantined", {"WRONG_WIDTH"})})

    def test_check_does_not_compare_different_currencies(self):
        columns = [{"name": n, "type": "money", "currency_as": f"{n}_unit"} for n in "ab"]
        checks = [{"name": "same", "rule": "a = b"}]
        report = self.clean_text("a,b\n$5,EUR 5\n$5,$5\n", columns=columns, checks=checks)
        self.assertEqual(self.read_rejects(report), {2: ("quarantined", {"CHECK_FAILED:same"})})
        self.assertIn("different currencies", self.read_run_file(report, "quarantined.csv"))

    def test_new_mapping_does_not_republish_key(self):
        self.clean_text("id,amount\nab,5\n", dedupe={"key": ["id"], "keep": "first", "across": 3})
        self.write_file("in.csv", "id,amount\nab,5\ncd,6\n")
        self.run_clean()
        self.run_rowcall("decide", "map", "id", "ab", "AB")
        self.assertEqual(self.read_run_rows(self.run_json("replay"), "clean.csv"), [["cd", "6.00"]])
