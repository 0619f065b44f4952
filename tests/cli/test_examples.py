"""Examples: rowcall test, decide example, replay's refusal, and clean --dry-run."""

import harness

COLUMNS = [{"name": "day", "type": "date", "order": "dmy"}, {"name": "sku", "type": "id", "pad": 4}]


class ExamplesCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("in.csv", "day,sku\n2025-01-31,7\n")
        self.write_file("feed.json", {"rowcall": 1, "columns": COLUMNS})

    def write_examples(self, text):
        self.write_file("examples.csv", text)
        self.write_file("feed.json", {"rowcall": 1, "examples": "examples.csv", "columns": COLUMNS})

    def read_tree(self):
        paths = self.directory.rglob("*")
        return {path: path.is_file() and path.read_bytes() for path in paths}


class TestCommand(ExamplesCase):
    def test_each_failing_example_is_reported(self):
        self.write_examples(
            "column,input,expected\nday,03/04/2025,2025-04-03\nday,31/02/2025,!INVALID_DATE\n"
            "day,N/A,\nsku,7,7\nsize,1,1\n"
        )
        output = self.run_rowcall("test", "-r", "feed.json", expected_exit_code=1)
        self.assertIn('examples.csv, line 5: sku: "7" gives "0007", not "7"', output)
        self.assertIn("3 of 5 examples passed", output)
        result = self.run_json("test", "-r", "feed.json", expected_exit_code=1)
        self.assertEqual([item["actual"] for item in result["failures"]], ["0007", None])

    def test_missing_example_columns_cause_rules_error(self):
        self.write_examples("column,input\nday,x\n")
        self.run_rowcall("test", "-r", "feed.json", expected_exit_code=64)
        self.assert_stderr_contains("examples.csv", "expected")


class ExampleDecisions(ExamplesCase):
    def test_replay_fails_until_changed_example_is_updated(self):
        self.run_clean()
        self.run_rowcall("decide", "example", "day", "03/04/2025")
        self.run_rowcall("decide", "example", "sku", "7")
        self.run_rowcall("replay")
        self.assertIn("2 of 2", self.run_rowcall("test"))
        self.run_rowcall("decide", "set", "day.order", "mdy")
        self.run_rowcall("replay", expected_exit_code=64)
        self.assert_stderr_contains("would break 1 example", "decide example day 03/04/2025")
        self.assertIn("dmy", self.read_file("feed.json"))
        self.run_rowcall("decide", "example", "day", "03/04/2025")
        self.run_rowcall("replay")
        self.assertEqual(
            self.read_file("tables/examples.csv"),
            "column,input,expected\nsku,7,'0007\nday,'03/04/2025,'2025-03-04\n",
        )
        self.run_rowcall("verify", "--rerun")

    def test_undo_restores_the_file_and_the_rules(self):
        self.run_clean()
        rules = self.read_file("feed.json")
        self.run_rowcall("decide", "example", "day", "x")
        self.run_rowcall("replay")
        self.assertIn("day,x,!INVALID_DATE\n", self.read_file("tables/examples.csv"))
        self.run_rowcall("undo")
        self.run_rowcall("replay")
        self.assertEqual(self.read_file("feed.json"), rules)

    def test_failing_example_allows_replay_and_layout_is_preserved(self):
        self.write_examples("note;input;column;expected\r\nold;7;sku;7\r\n;1;sku;1")
        self.run_clean()
        self.run_rowcall("decide", "example", "sku", "7")
        self.run_rowcall("replay")
        self.assertEqual(
            self.read_file("examples.csv"),
            "note;input;column;expected\r\n;1;sku;1\r\n;7;sku;'0007\r\n",
        )

    def test_example_for_undeclared_column_is_rejected(self):
        self.run_clean()
        self.run_rowcall("decide", "example", "size", "1", expected_exit_code=64)
        self.assert_stderr_contains('do not declare a column "size"')


class CleanDryRun(ExamplesCase):
    def test_dry_run_writes_no_files_with_or_without_workspace(self):
        self.write_file("next.csv", "day,sku\n2025-02-28,8\nx,9\n2025-02-27,9\n")
        self.write_file("other.csv", "a,b\n1,2\n")
        for _ in range(2):
            tree = self.read_tree()
            report = self.run_clean("next.csv", "--dry-run")
            self.assertEqual((report["dry_run"], report["rows"]["quarantined"]), (True, 1))
            self.assertTrue(report["folder"].startswith("feed.rowcall/"))
            arguments = ["-r", "feed.json", "--dry-run"]
            self.assertIn("Nothing was saved", self.run_rowcall("clean", "next.csv", *arguments))
            self.run_rowcall("clean", "next.csv", "--strict", *arguments, expected_exit_code=3)
            self.run_rowcall("clean", "other.csv", *arguments, expected_exit_code=2)
            self.assertEqual(self.read_tree(), tree)
            self.run_clean()
