"""Concurrent commands, multiple users, signals and a full disk."""

import os
import shutil
import signal
import subprocess
import unittest

import faults
import harness

STATE = {"name": "state", "type": "category", "values": ["ok"], "map": "states.csv"}
RULES = harness.BASE_RULES | {
    "columns": [*harness.BASE_RULES["columns"], STATE],
    "dedupe": {"key": ["id"], "keep": "first"},
}
HEADER = "id,amount,state\n"
FIRST = HEADER + "1,5.00,okay\n2,x,ok\n3,7.00,fine\n4,1.00,ok\n4,2.00,ok\n"
LARGE = HEADER + "".join(f"{n:030},1.00,ok\n" for n in range(100_000))
CLEAN = ("clean", "in.csv", "-r", "feed.json")
NOTE = ("--note", "checked")
TEAM, ANN, BOB, SERVICE_USER = 61000, 61001, 61002, 61003


class FeedCase(faults.Case):
    def setUp(self):
        super().setUp()
        self.workspace = self.directory / "feed.rowcall"
        self.write_file("feed.json", RULES)
        self.write_file("states.csv", "from,to\n")
        self.write_file("in.csv", FIRST)

    def get_decision_states(self):
        return [decision["state"] for decision in self.run_json("log")["decisions"]]

    def assert_workspace_valid(self, runs):
        self.run_rowcall("verify")
        self.assertEqual(len(os.listdir(self.workspace / "runs")), runs)
        self.assertEqual(os.listdir(self.workspace / "staging"), [])


class Interruptions(FeedCase):
    def setUp(self):
        super().setUp()
        self.run_clean()

    def test_input_modified_during_read_fails(self):
        for mode in ("ab", "r+b"):
            os.utime(self.write_file("in.csv", LARGE), (0, 0))
            process = self.stop_at_call("write", "input-", *CLEAN)
            with open(self.directory / "in.csv", mode) as file:
                file.write(HEADER.encode())
            self.assertEqual(self.wait_for_exit(process), 2)
            self.assert_stderr_contains("in.csv changed")
            self.assert_workspace_valid(runs=1)

    def test_sigint_persists_no_partial_state(self):
        self.write_file("in.csv", LARGE)
        for path in ("input-", "clean.csv", "index.db"):
            process = self.stop_at_call("write", path, *CLEAN)
            process.send_signal(signal.SIGINT)
            self.assertEqual(self.wait_for_exit(process), -signal.SIGINT)
            self.assertEqual(os.listdir(self.workspace / "staging"), [])
        self.assert_workspace_valid(runs=1)

    def test_terminal_hangup_persists_no_partial_state(self):
        self.write_file("in.csv", LARGE)
        process = self.stop_at_call("write", "clean.csv", *CLEAN)
        process.send_signal(signal.SIGHUP)
        self.assertEqual(self.wait_for_exit(process), -signal.SIGHUP)
        self.assert_workspace_valid(runs=1)

    def test_closed_pipe_causes_no_data_loss(self):
        self.write_file("in.csv", HEADER + "9,1.00,okay\n")
        read_fd, write_fd = os.pipe()
        os.close(read_fd)
        for command in (CLEAN, ("decide", "map", "state", "okay", "ok"), ("replay",), ("log",)):
            self.assertEqual(
                self.start_process(*command, stdout=write_fd, stderr=write_fd).wait(), 0
            )
        os.close(write_fd)
        self.assert_workspace_valid(runs=3)

    def test_clean_does_not_block_readers_or_decisions(self):
        self.write_file("in.csv", HEADER + "9,1.00,ok\n")
        process = self.stop_at_call("write", "clean.csv", *CLEAN)
        self.run_rowcall("decide", "fix", "3", "amount", "6", *NOTE)
        self.assertEqual(self.run_json("replay", "--dry-run")["rows"]["clean"], 2)
        self.assertEqual(len(self.run_json("status", expected_exit_code=3)["deliveries"]), 1)
        self.assertEqual(self.wait_for_exit(process), 0)
        self.assertEqual(self.run_json("replay")["also"][0]["rows"]["clean"], 2)
        self.assert_workspace_valid(runs=3)

    def test_concurrent_clean_does_not_affect_dry_run(self):
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        process = self.stop_at_call("write", "clean.csv", "replay", "--dry-run")
        self.write_file("in.csv", HEADER + "9,1.00,ok\n")
        self.run_clean()
        self.assertEqual(self.wait_for_exit(process), 0)
        self.assert_workspace_valid(runs=2)

    def test_concurrent_cleans_create_one_run(self):
        shutil.rmtree(self.workspace)
        processes = [self.start_process(*CLEAN) for _ in range(6)]
        self.assertEqual([self.wait_for_exit(process) for process in processes], [0] * 6)
        self.assert_workspace_valid(runs=1)

    def test_concurrent_undo_has_precedence_over_replay(self):
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        process = self.stop_at_call("write", "clean.csv", "replay")
        self.run_rowcall("undo")
        self.assertEqual(self.wait_for_exit(process), 1)
        self.assertEqual(self.read_file("states.csv"), "from,to\n")
        self.assert_workspace_valid(runs=1)

    def edit_and_replay(self):
        self.assertEqual(self.get_decision_states(), ["pending"])
        self.assertEqual(self.read_file("states.csv"), "from,to\nfine,ok\n")
        self.assertEqual(self.run_json("replay")["rows"]["clean"], 3)
        self.assertEqual(self.get_decision_states(), ["applied"])

    def test_table_edited_during_replay_is_not_overwritten(self):
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        process = self.stop_at_call("write", "clean.csv", "replay")
        self.write_file("states.csv", "from,to\nfine,ok\n")
        self.assertEqual(self.wait_for_exit(process), 1)
        self.edit_and_replay()
        self.assert_workspace_valid(runs=2)

    def test_table_edited_after_crash_is_not_overwritten(self):
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.kill_at_call("sync", ".states.csv", "replay")
        self.write_file("states.csv", "from,to\nfine,ok\n")
        self.edit_and_replay()
        self.assert_workspace_valid(runs=3)
        self.assertEqual(list(self.directory.glob(".states*")), [])

    def test_clean_after_replay_crash_uses_committed_rules(self):
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.kill_at_call("sync", ".states.csv", "replay")
        self.assertEqual(self.run_clean()["run"], 2)


class FullDisk(FeedCase):
    def test_disk_exhaustion_preserves_workspace_validity(self):
        self.workspace.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=1m,mode=700", "tmpfs", self.workspace]
        if subprocess.run(mount, capture_output=True, check=False).returncode:
            self.skipTest("cannot mount a small file system")
        self.addCleanup(subprocess.run, ["umount", self.workspace], check=True)
        decide = ("decide", "fix", "3", "amount", "6", *NOTE)
        for command, runs in ((CLEAN, 0), (decide, 1), (("replay",), 1)):
            for free_bytes in range(0, 1 << 20, 4096):
                available_bytes = shutil.disk_usage(self.workspace).free
                filler = self.write_file("feed.rowcall/filler", bytes(available_bytes - free_bytes))
                code = self.wait_for_exit(self.start_process(*command))
                filler.unlink()
                if code == 0:
                    break
                self.assertEqual(code, 1)
                self.assert_stderr_contains("Free some space")
                self.assertEqual(len(list(self.workspace.glob("runs/*"))), runs)
            self.assertGreater(free_bytes, 0)
        self.assertEqual(self.get_decision_states(), ["applied"])
        self.assert_workspace_valid(runs=2)


@unittest.skipUnless(os.geteuid() == 0, "only root can act as other accounts")
class Team(FeedCase):
    """The directories belong to the team's group, but have no set-group-ID bit."""

    def setUp(self):
        super().setUp()
        self.workspace.mkdir()
        for path in [self.directory, *self.directory.iterdir()]:
            os.chown(path, ANN, TEAM)
            path.chmod(0o770 if path.is_dir() else 0o660)
        self.program = shutil.copy(harness.PROGRAM, self.directory)
        self.run_as_user(SERVICE_USER, *CLEAN)

    def start_as_user(self, user, *args, groups=(TEAM,), **kwargs):
        account = {"user": user, "group": user, "extra_groups": groups, "umask": 0o077}
        return self.start_process(*args, executable=self.program, **account, **kwargs)

    def run_as_user(self, user, *args, expected_exit_code=0, **kwargs):
        self.assertEqual(
            self.wait_for_exit(self.start_as_user(user, *args, **kwargs)),
            expected_exit_code,
            self.stderr,
        )

    def test_replay_applies_only_current_user_decisions(self):
        self.run_as_user(ANN, "decide", "map", "state", "okay", "ok")
        self.run_as_user(BOB, "decide", "map", "state", "fine", "ok")
        self.run_as_user(BOB, "replay")
        self.assert_stderr_contains("1 pending decision by others")
        self.assertNotIn("okay", self.read_file("states.csv"))
        self.run_as_user(ANN, "replay")
        self.run_as_user(SERVICE_USER, "verify")
        self.assertEqual(self.get_decision_states(), ["applied", "applied"])
        for path in [*self.workspace.rglob("*"), self.directory / "states.csv"]:
            self.assertEqual((path.stat().st_gid, path.stat().st_mode & 0o067), (TEAM, 0o060), path)

    def test_conflicting_decision_fails_with_user_name(self):
        for ann_decision, bob_decision in [
            (["map", "state", "okay", "ok"], ["map", "state", "OKAY", ""]),
            (["map", "state", "okay", "ok"], ["drop", "2", "--always"]),
            (["set", "dedupe.keep", "last"], ["unset", "dedupe"]),
            (["fix", "3", "amount", "6"], ["fix", "3", "amount", "7"]),
            (["fix", "3", "amount", "6"], ["drop", "--reason", "NOT_A_NUMBER"]),
            (["prefer", "5"], ["prefer", "6"]),
        ]:
            with self.subTest(bob_decision):
                self.run_as_user(ANN, "decide", *ann_decision, *NOTE)
                number = len(self.get_decision_states())
                self.run_as_user(BOB, "decide", *bob_decision, *NOTE, expected_exit_code=64)
                self.assertRegex(self.stderr, rf"decision {number}\b.* {ANN}")
                self.run_as_user(BOB, "decide", *ann_decision, *NOTE)
                self.run_as_user(BOB, "undo")
                self.run_as_user(ANN, "undo")

    def test_second_user_completes_interrupted_commit(self):
        library = shutil.copy(faults.build_fault_library(), self.directory)
        for step, (kind, path) in enumerate([("sync", "review.db"), ("rename", "runs/")], 2):
            self.run_as_user(ANN, "decide", "map", "state", f"typo{step}", "ok")
            env = self.build_fault_env(kind, 3 if kind == "sync" else 1, "kill", path)
            (self.directory / "calls").chmod(0o666)
            self.run_as_user(
                ANN, "replay", env=env | {"LD_PRELOAD": library}, expected_exit_code=-signal.SIGKILL
            )
            self.run_as_user(BOB, "status", expected_exit_code=3)
            self.assertEqual(os.listdir(self.workspace / "staging"), [])
            self.run_as_user(ANN, "replay")
            self.assert_workspace_valid(runs=step)

    def test_two_reviewers_and_clean_run_concurrently(self):
        for delivery_index in range(4):
            self.write_file("in.csv", f"{HEADER}n{delivery_index},1.00,ok\n").chmod(0o644)
            for args in (["decide", "map", "state", "{}", "ok"], ["replay"]):
                processes = [self.start_as_user(SERVICE_USER, *CLEAN)] + [
                    self.start_as_user(
                        user, *(arg.format(f"{user}-{delivery_index}") for arg in args)
                    )
                    for user in (ANN, BOB)
                ]
                for process in processes:
                    self.assertEqual(self.wait_for_exit(process), 0, self.stderr)
        self.assertEqual(self.get_decision_states(), ["applied"] * 8)
        self.assertEqual(len(self.read_file("states.csv").splitlines()), 9)
        self.run_rowcall("verify", "--rerun")

    def test_audit_succeeds_with_read_only_access(self):
        for path in [self.directory, *self.directory.rglob("*")]:
            path.chmod(0o775 if path.is_dir() or path.name == "rowcall" else 0o664)
        for command in (["log"], ["groups"], ["explain", "2"], ["verify", "--rerun"]):
            self.run_as_user(BOB, *command, groups=())
        self.run_as_user(BOB, "decide", "prefer", "6", groups=(), expected_exit_code=1)
        self.assert_stderr_contains("permissions")
