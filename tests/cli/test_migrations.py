"""Each migration of review.db, applied to the format-1 fixture."""

import contextlib
import hashlib
import json
import sqlite3
import subprocess

import faults
import harness
from test_format import FIXTURE

DECIDE = ("decide", "set", "amount.max", "1000")


class Migrations(faults.Case):
    def setUp(self):
        super().setUp()
        subprocess.run(
            ["tar", "-C", self.directory, "--no-same-owner", "-xzf", FIXTURE], check=True
        )
        self.directory /= "feed"
        self.workspace = self.directory / "feed.rowcall"

    def run_query(self, sql):
        with contextlib.closing(sqlite3.connect(self.workspace / "review.db")) as db, db:
            return db.execute(sql).fetchall()

    def get_format(self):
        return self.run_query("PRAGMA user_version")[0][0]

    def test_read_access_does_not_trigger_migration(self):
        original = (self.workspace / "review.db").read_bytes()
        for command in ("status", "log", "groups", "verify", "recover"):
            self.run_rowcall(command, expected_exit_code=(0, 3))
        self.assertEqual((self.workspace / "review.db").read_bytes(), original)

    def test_migrated_journal_matches_current_schema_and_passes_verification(self):
        runs = self.run_json("log")["runs"]
        self.run_rowcall(*DECIDE)
        self.assertEqual(self.run_json("log")["runs"], runs)
        self.run_rowcall("verify", "--pub", "signer.pub")
        migrated = self.get_format(), self.run_query("SELECT sql FROM sqlite_master ORDER BY name")
        self.write_file("in.csv", "id,amount,unit\n")
        self.run_clean("in.csv", "-w", "new")
        self.workspace = self.directory / "new"
        self.assertEqual(
            migrated,
            (self.get_format(), self.run_query("SELECT sql FROM sqlite_master ORDER BY name")),
        )

    def test_format_2_stores_failed_deliveries(self):
        self.write_file("wrong.csv", "item,cost\nA,2.00\n")
        self.run_rowcall("clean", "wrong.csv", "-r", "feed.json", expected_exit_code=2)
        self.assertEqual(self.run_query("SELECT name, after_run FROM refusals"), [("wrong.csv", 6)])

    def test_write_failure_preserves_format_1(self):
        self.run_rowcall("undo", "999", expected_exit_code=64)
        self.assertEqual(self.get_format(), 1)
        self.kill_at_call("sync", "review.db", *DECIDE)
        self.run_rowcall("verify")
        self.assertEqual(self.get_format(), 1)
        self.assertEqual(self.run_query("SELECT * FROM sqlite_master WHERE name = 'refusals'"), [])


class OlderResults(faults.Case):
    def verify_modified_run(self, version, expected_exit_code):
        """Run verify --rerun on a run whose modified dropped.csv is attributed to `version`."""
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount\na,1.00\n")
        dropped = self.write_file(self.run_clean()["folder"] + "/dropped.csv", "other\n")
        receipt = json.loads(self.read_file("feed.rowcall/receipts/0001.json"))
        receipt["version"] = version or receipt["version"]
        receipt["files"]["dropped.csv"] = hashlib.sha256(dropped.read_bytes()).hexdigest()
        path = self.write_file("feed.rowcall/receipts/0001.json", receipt)
        with (
            contextlib.closing(sqlite3.connect(self.directory / "feed.rowcall/review.db")) as db,
            db,
        ):
            db.execute("UPDATE receipts SET sha256 = ?",
                       [hashlib.sha256(path.read_bytes()).hexdigest()])
        return self.run_json("verify", "--rerun", expected_exit_code=expected_exit_code)

    def test_result_mismatch_from_other_version_reports_caveat(self):
        [caveat] = self.verify_modified_run("0.1.0", expected_exit_code=3)["caveats"]
        self.assertIn("rowcall 0.1.0", caveat["message"])
        self.assertIn(self.run_rowcall("--version").strip(), caveat["message"])

    def test_result_mismatch_from_current_version_fails_verification(self):
        self.assertIn(
            "cannot be reproduced", self.verify_modified_run(None, expected_exit_code=1)["broken"]
        )
