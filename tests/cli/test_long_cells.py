"""Cells of up to 1 MB in init, text output and the HTML page."""

import harness


class LongCells(harness.Case):
    def test_log_and_html_export_truncate_long_value(self):
        status = {"name": "status", "type": "category", "values": ["active"]}
        rules = harness.BASE_RULES | {"columns": [*harness.BASE_RULES["columns"], status]}
        self.write_file("feed.json", rules)
        value = "é" * 100_001
        self.write_file("in.csv", f"id,amount,status\n1,1.00,active\n2,2.00,{value}\n"
                                  f"3,3.00,x{value}\n")
        self.run_clean()
        self.run_rowcall("decide", "drop", "3", "--always", "--note", "test data")
        self.run_rowcall("replay")
        self.run_rowcall("export", "out.html")
        for text in (self.run_rowcall("log"), self.read_file("out.html")):
            self.assertRegex(text, r"Always drop rows with \S+é…\[199,6\d\d bytes omitted\]…é\S+ "
                                   r"in status")
            self.assertLess(len(text), 20_000)
        self.assertIn(value, self.run_rowcall("log", "--json"))

    def assert_output_is_truncated(self, *args):
        text = self.run_rowcall(*args)
        self.assertRegex(text, r"v…\[[\d,]+\s+bytes\s+omitted\]…v")
        self.assertLess(len(text), 10_000)

    def test_commands_truncate_long_line_and_decision(self):
        self.write_file("feed.json", harness.BASE_RULES)
        value = "v" * 200_000
        self.write_file("in.csv", f"id,amount\n1,1.00\n2,{value}\n")
        self.run_clean()
        self.assertIn(f"\n  2,{'v' * 198}…[199,602 bytes omitted]…{'v' * 200}\n",
                      self.run_rowcall("explain", "3"))
        self.assert_output_is_truncated("decide", "drop", "3", "--always", "--note", "test data")
        self.assert_output_is_truncated("explain", "3")
        self.assert_output_is_truncated("undo")
        self.assertEqual(self.run_json("explain", "3")[0]["raw"], f"2,{value}")

    def test_keepers_truncates_long_key(self):
        self.write_file("feed.json", harness.BASE_RULES | {"dedupe": {"key": ["id"]}})
        value = "v" * 200_000
        self.write_file("in.csv", f"id,amount,note\n{value},1.00,a\n{value},2.00,{value}\n")
        self.run_clean()
        self.assert_output_is_truncated("keepers")

    def test_suggested_command_is_printed_whole_only_if_executable(self):
        self.write_file("feed.json", harness.BASE_RULES)
        for length, is_executable in ((100_000, True), (200_000, False)):
            value = "word " * (length // 5) + "end"
            self.write_file("in.csv", "id,amount,status,note\n"
                            + "".join(f"{length + n},1.50,active,text\n" for n in range(30))
                            + f"30,1.50,active,text,{value}\n")
            self.run_clean()
            text = self.run_rowcall("groups")
            self.assertEqual(value in text, is_executable)
            self.assertEqual("$ rowcall review  # the value is too long" in text, not is_executable)
            self.assertIn(value, self.run_rowcall("groups", "--price", "--json"))

    def test_init_detects_layout_of_long_rows(self):
        rows = "".join(f"k{n};{n + 1}.50;{'word ' * 100_000}{n}\n" for n in range(12))
        self.write_file("in.csv", "id;amount;note\n" + rows)
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        report = self.run_clean()
        self.assertEqual(report["rows"]["clean"], 12)
        self.assertEqual(report["totals"]["amount"][""]["clean"], "84.00")

    def write_multiline_cells(self, row_count, cell):
        rows = "".join(f'{n};"{cell}";{n},50\n' for n in range(row_count))
        self.write_file("in.csv", "id;note;amount\n" + rows)

    def test_init_detects_delimiter_of_long_multiline_cells(self):
        self.write_multiline_cells(6, f"{'word ' * 40}, and more\n" * 5000)
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.assertEqual(self.run_clean()["rows"]["clean"], 6)

    def test_init_refuses_cell_past_line_limit(self):
        self.write_multiline_cells(2, "word\n" * 10_001)
        self.run_rowcall("init", "in.csv", "-r", "other.json", expected_exit_code=2)
        self.assertIn("limit of 10,000 lines", self.stderr)
