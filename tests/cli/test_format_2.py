"""Compatibility with a format-2 workspace that two other accounts created at another path."""

import contextlib
import os
import sqlite3
import subprocess

import accounts
import harness

AUTHOR = 4242  # the author in make-format-2


class FixtureCase(harness.Case):
    def extract_fixture(self, name):
        archive = harness.PROJECT_ROOT / f"tests/fixtures/{name}.tar.gz"
        options = ["--no-same-owner", "--strip-components=1"]
        subprocess.run(["tar", "-C", self.directory, *options, "-xzf", archive], check=True)


class Format2(accounts.SharedWorkspace, FixtureCase):
    def setUp(self):
        super().setUp()
        self.extract_fixture("format-2")

    def test_fixture_opens_and_passes_verification(self):
        status = self.run_json("status", expected_exit_code=3)
        self.assertEqual(status["totals"]["USD"]["clean"], "5039.00")
        self.assertEqual([delivery["closed"] for delivery in status["deliveries"]], [True, False])
        self.assertEqual([item["state"] for item in status["approvals"]], ["approved", "waiting"])
        self.assertEqual([target["unloaded_deliveries"] for target in status["targets"]], [1])
        self.assertEqual(len(self.run_json("log")["refusals"]), 1)
        result = self.run_json("verify", "--rerun", "--pub", "4242.pub", "--pub", "4243.pub")
        self.assertEqual((result["approvals"], result["reopenings"]), (3, 1))

    def test_stored_policy_and_closing_are_enforced(self):
        note = ("--note", "n")
        self.run_rowcall("decide", "drop", "3", "--run", "3", *note, expected_exit_code=64)
        self.run_rowcall("decide", "drop", "2", "--run", "4", *note)
        self.run_rowcall("replay", expected_exit_code=3)
        self.run_rowcall("approve", "9")
        self.run_rowcall("replay")

    @accounts.requires_root
    def test_stored_approval_is_still_valid(self):
        self.share_directory()
        report = self.run_json_as_user(AUTHOR, "replay", "--no-sign")
        self.assertEqual(report["totals"]["amount"]["USD"]["clean"], "2007.00")


@accounts.requires_root
class ReadOnlyFormat1(accounts.SharedWorkspace, FixtureCase):
    def test_reader_opens_unmigrated_workspace(self):
        self.extract_fixture("format-1")
        self.share_directory()
        os.chmod(self.directory, 0o755)
        for command in (["log"], ["policy"], ["approve"], ["verify"], ["replay", "--dry-run"]):
            self.run_as_user(accounts.READER, *command)
        self.run_as_user(accounts.READER, "status", expected_exit_code=3)
        self.run_as_user(accounts.READER, "policy", "--approve-above", 1, expected_exit_code=1)
        with contextlib.closing(sqlite3.connect(self.directory / "feed.rowcall/review.db")) as db:
            self.assertEqual(db.execute("PRAGMA user_version").fetchall(), [(1,)])
