"""A lost index.db is rebuilt from the stored input."""

import shutil
import subprocess

import harness
from test_format import FIXTURE


class IndexRebuild(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES | {"dedupe": {"key": ["id"], "across": 7}})
        self.first_index = self.clean_rows("a,x\nb,1.00\n") / "index.db"
        self.second_index = self.clean_rows("b,1.00\nc,1.00\n") / "index.db"

    def clean_rows(self, rows):
        self.write_file("in.csv", "id,amount\n" + rows)
        return self.directory / self.run_clean()["folder"]

    def test_rebuilt_index_matches_receipt(self):
        original = self.first_index.read_bytes(), self.second_index.read_bytes()
        self.first_index.unlink()
        self.second_index.unlink()
        self.run_rowcall("verify", expected_exit_code=1)
        self.assert_stderr_contains("index.db is missing", "groups --run 1")
        self.assertIn("line 3 of delivery 1", self.run_rowcall("explain", "2"))
        self.assertEqual((self.first_index.read_bytes(), self.second_index.read_bytes()), original)
        self.assertEqual(self.run_json("verify", "--rerun")["rebuilt_indexes"], 0)

    def test_replay_and_clean_succeed_without_index(self):
        self.first_index.unlink()
        self.run_rowcall("decide", "set", "amount.missing", "x")
        self.first_index.unlink(missing_ok=True)
        [rerun] = self.run_json("replay", "--all")["also"]
        self.assertEqual(self.read_run_rows(rerun, "released.csv"), [["a", ""]])
        (self.directory / rerun["folder"] / "index.db").unlink()
        dropped = (self.clean_rows("b,1.00\nd,1.00\n") / "dropped.csv").read_text()
        self.assertIn("ALREADY_DELIVERED", dropped)
        self.run_rowcall("verify")

    def test_corrupt_index_error_includes_recovery_command(self):
        self.first_index.write_text("x" * 9000)
        self.run_rowcall("groups", "--run", "1", expected_exit_code=1)
        self.assert_stderr_contains("Delete it")

    def test_modified_input_is_not_indexed(self):
        self.first_index.unlink()
        for path in self.directory.glob("feed.rowcall/inputs/*"):
            path.write_text(path.read_text().replace("a,x", "a,y"))
        self.run_rowcall("groups", "--run", "1", expected_exit_code=1)
        self.assert_stderr_contains("cannot be rebuilt", "has been changed")
        self.assertFalse(self.first_index.exists())

    def test_outdated_index_version_triggers_rebuild(self):
        shutil.rmtree(self.directory / "feed.rowcall")
        subprocess.run(
            ["tar", "-C", self.directory, "--no-same-owner", "-xzf", FIXTURE], check=True
        )
        self.directory /= "feed"
        groups = self.run_json("groups")
        (self.directory / "feed.rowcall/latest/index.db").unlink()
        self.assertEqual(self.run_json("groups"), groups)
        self.run_rowcall("verify", "--pub", "signer.pub")
