"""Deliveries in a workspace: retries, holds, reruns, status and prune."""

import contextlib
import gzip
import os
import shutil
import sqlite3

import harness

STATE = {"name": "state", "type": "category", "values": ["ok"]}
RULES = harness.BASE_RULES | {"columns": [*harness.BASE_RULES["columns"], STATE]}
HEADER = "id,amount,state\n"
NOTE = ("--note", "checked")


class Deliveries(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.workspace = self.directory / "feed.rowcall"

    def clean_delivery(self, rows, *args, **kwargs):
        self.write_file("in.csv", HEADER + rows)
        return self.run_clean("in.csv", *args, **kwargs)

    def configure_dedupe(self, **overrides):
        self.write_file(
            "feed.json", RULES | {"dedupe": {"key": ["id"], "keep": "first"} | overrides}
        )

    def get_delivery_states(self, expected_exit_code):
        return [
            entry["status"]
            for entry in self.run_json("status", expected_exit_code=expected_exit_code)[
                "deliveries"
            ]
        ]

    def get_holds(self, report):
        return [hold["kind"] for hold in report["held"]]

    def test_retry_creates_no_run_and_returns_same_exit_code(self):
        self.clean_delivery("1,x,ok\n", "--strict", expected_exit_code=3)
        os.rename(self.directory / "in.csv", self.directory / "again.csv")
        self.assertEqual(self.run_clean("again.csv", "--strict", expected_exit_code=3)["run"], 1)
        self.assert_stderr_contains("no new run")
        for _ in range(2):
            self.assertEqual(
                self.clean_delivery("1,5,ok\n", "--expect", "amount=6", expected_exit_code=2)[
                    "run"
                ],
                2,
            )
        self.assertEqual(len(list(self.workspace.glob("receipts/*"))), 2)

    def test_rules_change_creates_rerun(self):
        self.clean_delivery("1,5,okay\n2,6,ok\n")
        self.write_file("feed.json", harness.BASE_RULES)
        report = self.run_clean()
        self.assertEqual((report["run"], report["supersedes"], report["delivery"]), (2, 1, 1))
        self.assertEqual(self.read_run_rows(report, "released.csv"), [["1", "5.00", "okay"]])

    def test_directories_and_stdin_are_accepted_as_input(self):
        for name in ("b.csv", "B.csv", "a.csv", ".hidden", "~$a.xlsx", "sub/a.csv"):
            self.write_file(f"inbox/{name}", f"{HEADER}{name},1,ok\n")
        report = self.run_clean("inbox/sub", "inbox", "-", stdin=HEADER + "piped,1,ok\n")
        self.assertEqual(
            [entry["name"] for entry in report["inputs"]],
            ["B.csv", "b.csv", "inbox/a.csv", "inbox/sub/a.csv", "stdin"],
        )
        self.run_rowcall("decide", "drop", "2", *NOTE, expected_exit_code=64)
        self.run_rowcall("decide", "drop", "inbox/b.csv:2", *NOTE)
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "withdrawn.csv")[0][0], "b.csv"
        )

    def test_failed_first_clean_stores_no_run_or_input(self):
        (self.directory / "empty").mkdir()
        self.write_file("other.csv", "a,b\n1,2\n")
        for name in ("missing.csv", "empty", "other.csv"):
            self.run_rowcall("clean", name, "-r", "feed.json", expected_exit_code=2)
            self.assert_stderr_contains(name)
            self.assertEqual(list(self.workspace.glob("*/*")), [])

    def test_directory_with_conflicting_entries_is_not_modified(self):
        self.write_file("mine/staging/1", "precious")
        self.write_file("in.csv", HEADER)
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", "-w", "mine", expected_exit_code=64)
        self.assertEqual(self.read_file("mine/staging/1"), "precious")

    def test_workspace_has_owner_only_permissions(self):
        self.clean_delivery("1,5,ok\n")
        for path in [self.workspace, *self.workspace.rglob("*")]:
            self.assertEqual(path.stat().st_mode & 0o077, 0, path)

    def test_ambiguous_workspace_requires_explicit_path(self):
        self.clean_delivery("1,5,ok\n")
        self.run_clean("in.csv", "-w", "other.rowcall")
        self.run_rowcall("log", expected_exit_code=64)
        self.assert_stderr_contains("feed.rowcall, other.rowcall", "as in -w other.rowcall")
        self.run_rowcall("status", "-w", "feed", expected_exit_code=64)
        self.assert_stderr_contains("Did you mean -w feed.rowcall?")

    def test_newer_workspace_format_version_fails(self):
        self.clean_delivery("1,5,ok\n")
        with contextlib.closing(sqlite3.connect(self.workspace / "review.db")) as db:
            db.execute("PRAGMA user_version = 99")
        for command in (["status"], ["replay"], ["clean", "in.csv", "-r", "feed.json"]):
            self.run_rowcall(*command, expected_exit_code=2)
            self.assert_stderr_contains("review.db", "format 99", "newer")

    def test_held_run_produces_no_loadable_output(self):
        self.clean_delivery("1,5,ok\n")
        held = self.clean_delivery("2,5,ok\n", "--expect", "amount=6", expected_exit_code=2)
        self.assertEqual(
            sorted(os.listdir(self.directory / held["folder"])),
            ["dropped.csv", "index.db", "quarantined.csv", "report.json", "rules"],
        )
        self.assertFalse(os.path.lexists(self.workspace / "latest"))
        status = self.run_json("status", expected_exit_code=3)
        self.assertEqual(status["totals"], {"": {"clean": "5.00", "open": "5.00"}})
        self.run_rowcall("decide", "publish", *NOTE, "--run", "2")
        report = self.run_json("replay")
        self.assertEqual(self.read_run_rows(report, "released.csv"), [["2", "5.00", "ok"]])
        self.assertEqual(self.get_delivery_states(0), ["done", "done"])

    def test_publish_applies_only_to_displayed_holds(self):
        self.clean_delivery("1,5,ok\n2,5,bad\n", "--expect", "amount=6", expected_exit_code=2)
        self.run_rowcall("decide", "publish", *NOTE)
        self.write_file("feed.json", RULES | {"limits": [{"max_rows": 0}]})
        self.assertEqual(self.get_holds(self.run_json("replay", expected_exit_code=2)), ["limit"])

    def test_resent_published_file_holds_delivery(self):
        self.write_file("inbox/a.csv", HEADER + "1,5,ok\n")
        self.run_clean("inbox")
        self.write_file("inbox/b.csv", HEADER + "2,6,ok\n")
        self.assertEqual(self.get_holds(self.run_clean("inbox", expected_exit_code=2)), ["resent"])
        self.assert_stderr_contains("a.csv was already published")
        self.assertEqual(self.get_delivery_states(3), ["done", "held"])
        self.run_clean("inbox/b.csv")
        self.assertEqual(self.get_delivery_states(0), ["done", "set aside", "done"])

    def test_replay_does_not_publish_file_in_two_deliveries(self):
        self.write_file("feed.json", RULES | {"limits": [{"max_rows": 0}]})
        self.write_file("more.csv", HEADER + "2,6,ok\n")
        self.clean_delivery("1,5,okay\n", expected_exit_code=2)
        self.run_clean("in.csv", "more.csv", expected_exit_code=2)
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.assertEqual(
            self.get_holds(self.run_json("replay", "--all", expected_exit_code=2)), ["resent"]
        )

    def test_held_delivery_accepts_dismissal(self):
        self.clean_delivery("1,5,ok\n", "--expect", "amount=11", expected_exit_code=2)
        self.clean_delivery("1,5,ok\n2,6,ok\n", "--expect", "amount=11")
        self.run_rowcall("decide", "dismiss", "--run", "1", "--note", "cut short, and sent again")
        self.run_rowcall("replay")
        self.assertEqual(self.get_delivery_states(0), ["set aside", "done"])
        self.run_rowcall("undo")
        self.run_rowcall("replay")
        self.assertEqual(self.get_delivery_states(3), ["held", "done"])

    def test_rerun_modifying_published_rows_is_held(self):
        self.clean_delivery("1,500,ok\n2,6,okay\n")
        self.clean_delivery("3,7,ok\n")
        self.run_rowcall("decide", "set", "amount.max", "100")
        held = self.run_json("replay", "--all", expected_exit_code=2)["also"][0]
        self.assertEqual((self.get_holds(held), held["held"][0]["line"]), (["withdrawal"], 2))
        self.assertEqual(self.get_delivery_states(3), ["rerun held", "done"])
        self.assertEqual(
            self.run_json("status", expected_exit_code=3)["totals"][""]["clean"], "507.00"
        )
        self.run_rowcall("decide", "publish", "--run", "1", *NOTE)
        rerun = self.run_json("replay")["also"][0]
        self.assertEqual(rerun["supersedes"], 1)
        self.assertEqual(self.read_run_rows(rerun, "withdrawn.csv"), [["1", "500.00", "ok"]])

    def test_row_decisions_allow_withdrawal_from_previous_delivery(self):
        self.configure_dedupe()
        self.clean_delivery("1,5,ok\n1,6,ok\n2,7,ok\n3,x,ok\n3,9,ok\n")
        self.clean_delivery("4,7,ok\n")
        for args in (["prefer", 3], ["drop", 4], ["fix", 5, "amount", 8]):
            self.run_rowcall("decide", *args, *NOTE, "--run", "1")
        self.assertEqual(
            len(self.read_run_rows(self.run_json("replay")["also"][0], "withdrawn.csv")), 3
        )
        for _ in range(3):
            self.run_rowcall("undo")
        self.assertEqual(
            len(self.read_run_rows(self.run_json("replay")["also"][0], "withdrawn.csv")), 2
        )
        self.assertEqual(self.read_file("feed.rowcall/latest/clean.csv"), HEADER + "4,7.00,ok\n")

    def test_replay_releases_key_only_once(self):
        self.configure_dedupe(across=3)
        self.clean_delivery("1,5,okay\n")
        self.clean_delivery("1,5,okay\n2,6,ok\n")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        report = self.run_json("replay", "--all")
        self.assertIn("in.csv line 2 of delivery 1", self.read_run_file(report, "dropped.csv"))
        self.assertEqual(self.run_json("status")["totals"][""]["clean"], "11.00")
        self.run_rowcall("verify", "--rerun")

    def test_dropping_previous_row_resolves_conflict(self):
        self.configure_dedupe(across=3)
        self.clean_delivery("1,5,ok\n")
        self.clean_delivery("1,50,ok\n")
        self.run_rowcall("decide", "drop", "2", "--run", "1", *NOTE)
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "released.csv"), [["1", "50.00", "ok"]]
        )

    def test_replay_fails_on_modified_input_copy(self):
        self.clean_delivery("1,5,okay\n")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        next(self.workspace.glob("inputs/*")).write_text(HEADER + "1,9,okay\n")
        self.run_rowcall("replay", expected_exit_code=1)
        self.assert_stderr_contains("checksum")
        self.assertEqual(self.run_clean()["run"], 1)
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv"), [["1", "5.00", "ok"]]
        )

    def test_replay_fails_on_modified_clean_csv(self):
        self.clean_delivery("1,5,ok\n2,6,okay\n")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.write_file("feed.rowcall/latest/clean.csv", HEADER)
        self.run_rowcall("replay", expected_exit_code=1)
        self.assert_stderr_contains("clean.csv")

    def test_modified_clean_csv_holds_dependent_runs(self):
        self.configure_dedupe(across=1)
        path = self.directory / self.clean_delivery("1,5,ok\n")["folder"] / "clean.csv"
        published = path.read_text()
        path.write_text(HEADER)
        self.assertEqual(
            self.get_holds(self.clean_delivery("1,5,ok\n2,6,ok\n", expected_exit_code=2)),
            ["altered"],
        )
        path.write_text(published)
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv"), [["2", "6.00", "ok"]]
        )

    def test_results_are_independent_of_cache(self):
        self.write_file("in.gz", gzip.compress(f"{HEADER}1,5,okay\n".encode()))
        self.run_clean("in.gz")
        next(self.workspace.glob("cache/*")).write_text(HEADER + "1,9,okay\n")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv"), [["1", "5.00", "ok"]]
        )
        shutil.rmtree(self.workspace / "cache")
        self.assertIn("okay", self.run_rowcall("explain", "2"))

    def test_prune_retains_open_deliveries_and_records_pruned_deliveries(self):
        for rows in ("1,1,ok\n", "2,2,okay\n", "3,3,ok\n", "4,4,ok\n", "5,5,ok\n"):
            self.clean_delivery(rows)
        self.run_rowcall("decide", "drop", "2", "--run", "3", *NOTE)
        self.assertEqual(self.run_json("prune", "--keep", "1", "--dry-run")["deliveries"], [1, 4])
        self.assertEqual(self.run_json("prune", "--keep", "1")["deliveries"], [1, 4])
        self.assertEqual(self.get_delivery_states(3), ["pruned", "open", "done", "pruned", "done"])
        self.assertEqual(len(list(self.workspace.glob("inputs/*"))), 3)
        self.run_rowcall("verify", "--rerun")
        self.run_rowcall("groups", "--run", "1", expected_exit_code=64)
        self.assert_stderr_contains("pruned")
        self.assertEqual(
            self.get_holds(self.clean_delivery("1,1,ok\n", expected_exit_code=2)), ["resent"]
        )
        self.run_rowcall("prune", "--keep", "0", expected_exit_code=64)

    def test_prune_retains_deliveries_in_across_window(self):
        self.configure_dedupe(across=1)
        for delivery_index in range(4):
            self.clean_delivery(
                f"{delivery_index},1,ok\n{delivery_index + 1},1,ok\n"
                if delivery_index < 2
                else f"{delivery_index}0,1,ok\n"
            )
        self.assertEqual(self.run_json("prune", "--keep", "1")["deliveries"], [1, 2])

    def test_rerun_requiring_pruned_delivery_is_held(self):
        self.configure_dedupe(across=1)
        for rows in ("1,1,ok\n", "4,1,ok\n2,1,ok\n", "3,1,ok\n"):
            self.clean_delivery(rows)
        self.run_rowcall("prune", "--keep", "1")
        self.run_rowcall("decide", "fix", "3", "amount", "2", "--run", "2", *NOTE)
        self.assertEqual(
            self.get_holds(self.run_json("replay", expected_exit_code=2)["also"][0]), ["pruned"]
        )
