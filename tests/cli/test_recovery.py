"""An outdated, damaged or missing review.db stops writers, and `recover` rebuilds it."""

import contextlib
import shutil
import sqlite3

import faults
import harness

RULES = harness.BASE_RULES | {"dedupe": {"key": ["id"], "across": 7}}
WRITERS = (
    ["clean", "in.csv", "-r", "feed.json"],
    ["replay"],
    ["decide", "set", "amount.min", "0"],
    ["undo"],
    ["prune", "--keep", "1"],
    ["attest", "copy", "out.csv", "--", "cat"],
)


class Recovery(faults.Case):
    def setUp(self):
        super().setUp()
        self.workspace = self.directory / "feed.rowcall"
        self.journal = self.workspace / "review.db"
        self.write_file("feed.json", RULES)
        self.clean_rows("a,1.00\n")
        shutil.copytree(self.workspace, self.directory / "backup", symlinks=True)

    def clean_rows(self, rows):
        self.write_file("in.csv", "id,amount\n" + rows)
        return self.run_clean()

    def restore_old_journal(self):
        shutil.copy(self.directory / "backup/review.db", self.journal)

    def read_receipts(self):
        return {path.name: path.read_bytes() for path in self.workspace.glob("receipts/*")}

    def test_outdated_journal_fails_all_write_commands(self):
        self.clean_rows("b,5.00\n")
        receipts = self.read_receipts()
        self.restore_old_journal()
        self.write_file("in.csv", "id,amount\nb,5.00\nc,1.00\n")
        for command in (*WRITERS, ["verify"]):
            self.run_rowcall(*command, expected_exit_code=1)
            self.assert_stderr_contains("older copy", "runs/0002-", "rowcall recover")
        self.assertEqual(self.read_receipts(), receipts)
        self.assertEqual(self.run_json("recover")["runs"], 2)
        self.assertEqual(self.read_run_rows(self.run_clean(), "clean.csv"), [["c", "1.00"]])
        self.run_rowcall("verify", "--rerun")

    def test_receipt_without_run_is_not_overwritten(self):
        self.run_rowcall(*WRITERS[-1])
        self.restore_old_journal()
        self.write_file("in.csv", "id,amount\nb,5.00\n")
        self.run_rowcall(*WRITERS[0], expected_exit_code=1)
        self.assert_stderr_contains("receipts/0002.json")

    def test_backup_restore_preserves_applied_decisions(self):
        self.clean_rows("b,5.00\nc,1.O0\n")
        self.run_rowcall("decide", "drop", "2", "--run", "2", "--note", "test charge")
        self.run_rowcall("replay")
        for name in ("review.db", "checkpoint-1"):
            shutil.copy(self.directory / "backup" / name, self.workspace)
        self.assertIn("review.db.replaced-1", self.run_rowcall("recover"))
        self.run_rowcall("decide", "fix", "3", "amount", "1.00", "--run", "3", "--note", "typo")
        self.assertEqual(self.read_run_rows(self.run_json("replay"), "clean.csv"), [["c", "1.00"]])
        self.run_rowcall("verify")

    def test_missing_or_corrupt_journal_is_rebuilt(self):
        for damage_journal in (self.journal.unlink, lambda: self.journal.write_text("x" * 9000)):
            damage_journal()
            self.run_rowcall("status", expected_exit_code=(1, 64))
            self.assert_stderr_contains("rowcall recover")
            self.assertTrue(self.run_json("recover")["recovered"])
            self.run_rowcall("verify")
            with contextlib.closing(sqlite3.connect(self.journal)) as db:
                self.assertEqual(db.execute("PRAGMA integrity_check").fetchall(), [("ok",)])

    def test_corrupt_table_without_receipt_is_rebuilt(self):
        with contextlib.closing(sqlite3.connect(self.journal)) as db:
            [[offset]] = db.execute("SELECT (rootpage - 1) * page_size FROM sqlite_master,"
                                    " pragma_page_size WHERE name = 'refusals'")
        with open(self.journal, "r+b") as file:
            file.seek(offset)
            file.write(b"\xff" * 16)
        self.run_rowcall("log", expected_exit_code=1)
        self.assertTrue(self.run_json("recover")["recovered"])
        self.run_rowcall("log")

    def test_interrupted_commit_completes_after_recovery(self):
        self.write_file("in.csv", "id,amount\nb,5.00\n")
        self.kill_at_call("rename", "receipts/0002", *WRITERS[0])
        self.restore_old_journal()
        self.run_rowcall("log")
        self.run_rowcall("recover")
        self.assertEqual(self.run_json("verify")["runs"], 2)

    def test_current_journal_retains_pending_decisions(self):
        self.run_rowcall("decide", "set", "amount.min", "0")
        self.assertFalse(self.run_json("recover")["recovered"])
        self.assertEqual(len(self.run_json("log")["decisions"]), 1)

    def test_outdated_checkpoint_is_not_installed(self):
        self.clean_rows("b,5.00\n")
        self.restore_old_journal()
        (self.workspace / "checkpoint-2").unlink()
        self.run_rowcall("recover", expected_exit_code=1)
        self.assert_stderr_contains("no checkpoint", "start a new one")
        shutil.copy(self.directory / "backup/checkpoint-1", self.workspace)
        self.run_rowcall("recover", expected_exit_code=1)
        self.assertEqual(list(self.workspace.glob("review.db.*")), [])
