"""Compatibility with a format-1 workspace that another user created at another path."""

import contextlib
import sqlite3
import subprocess

import harness

FIXTURE = harness.PROJECT_ROOT / "tests/fixtures/format-1.tar.gz"


class Format1(harness.Case):
    def setUp(self):
        super().setUp()
        subprocess.run(
            ["tar", "-C", self.directory, "--no-same-owner", "-xzf", FIXTURE], check=True
        )
        self.directory /= "feed"

    def get_clean_totals(self, expected_exit_code):
        return self.run_json("status", expected_exit_code=expected_exit_code)["totals"]["USD"][
            "clean"
        ]

    def test_fixture_opens_and_passes_verification(self):
        self.assertEqual(self.get_clean_totals(expected_exit_code=3), "928.00")
        self.assertIn("annual plan", self.run_rowcall("log"))
        self.assertEqual([group["value"] for group in self.run_json("groups")], ["CENTS", "003"])
        self.assertIn("1O.00", self.run_rowcall("explain", "2", "--run", "4"))
        self.run_rowcall("verify", "--pub", "signer.pub")
        self.assertIn("pruned", self.run_rowcall("verify", "--rerun", expected_exit_code=3))

    def test_index_lists_reference_correct_lines(self):
        clean = self.run_json("explain", "--sample", "9", "--run", "4")
        self.assertEqual(sorted(row["line"] for row in clean), [2, 3, 5])
        self.assertIn("same id as the kept line 5", self.run_rowcall("explain", "4", "--run", "4"))
        output = self.run_rowcall(
            "decide", "drop", "--reason", "DUPLICATE", "--note", "n", "--run", "4"
        )
        self.assertIn("line 4", output)

    def test_replay_applies_stored_decisions(self):
        self.run_rowcall(
            "decide", "map", "unit", "CENTS", "USD", "--factor", "1", expected_exit_code=64
        )
        self.run_rowcall("decide", "map", "unit", "CENTS", "USD", "--factor", "0.01")
        self.run_rowcall("undo", "5")
        report = self.run_json("replay", "--all", expected_exit_code=2)
        self.assertEqual(
            self.read_run_rows(report["also"][0], "released.csv"), [["007", "49.00", "USD"]]
        )
        self.run_rowcall("decide", "publish", "--note", "still wrong", "--run", report["run"])
        self.run_rowcall("replay")
        self.assertEqual(self.get_clean_totals(expected_exit_code=0), "985.00")
        self.assertNotIn('"min"', self.read_file("feed.json"))
        self.run_rowcall("verify", "--rerun", expected_exit_code=3)  # run 4 depends on a pruned run

    def test_replay_reruns_delivery_once_after_version_change(self):
        self.assertEqual(self.run_json("replay", "--run", "2")["run"], 7)
        self.assertEqual(self.run_json("replay", "--run", "7")["run"], 7)
        self.assertEqual(self.get_clean_totals(expected_exit_code=3), "928.00")

    def test_manual_documents_all_tables_and_columns(self):
        manual = (harness.PROJECT_ROOT / "docs/formats.md").read_text()
        self.write_file("in.csv", "id,amount,unit\n")
        self.run_clean("in.csv", "-w", "new")
        for name in ("new/review.db", "new/latest/index.db"):
            with contextlib.closing(sqlite3.connect(self.directory / name)) as db:
                for table, column in db.execute(
                    "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c"
                ):
                    self.assertRegex(manual, rf"(?m)^\| `{table}` \|.*`{column}`")
