"""close and reopen: a closed delivery does not change."""

import contextlib
import sqlite3

import harness

RULES = harness.BASE_RULES | {"dedupe": {"key": ["id"], "across": 5}}
NOTE = ("--note", "October")
REFUSED = {"expected_exit_code": 64}


class Closing(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.clean_delivery("a.csv", "A1,1200.00\nA2,30.00\n")

    def clean_delivery(self, name, rows, **kwargs):
        self.write_file(name, "id,amount\n" + rows)
        return self.run_clean(name, **kwargs)

    def list_closed_flags(self):
        status = self.run_json("status", expected_exit_code=(0, 3))
        return [delivery["closed"] for delivery in status["deliveries"]]

    def test_receipt_has_totals_of_its_period(self):
        self.run_rowcall("close", *NOTE)
        self.clean_delivery("b.csv", "B1,5.00\n")
        self.clean_delivery("c.csv", "C1,7.00\nC2,x\n")
        self.clean_delivery("d.csv", "D1,100.00\n")
        self.run_rowcall("close", "--through", "c.csv", *NOTE, **REFUSED)
        self.assert_stderr_contains("c.csv", "--carry-forward")
        [receipt] = self.run_json("close", "--through", "c.csv", "--carry-forward", *NOTE)
        self.assertEqual(receipt["totals"], {"": {"clean": "12.00", "open": "0.00"}})
        self.assertEqual(receipt["rows"], {"clean": 2, "open": 1})
        self.assertEqual([entry["run"] for entry in receipt["deliveries"]], [2, 3])
        self.assertEqual(self.list_closed_flags(), [True, True, True, False])
        self.assertIn("carried", self.run_rowcall("status", expected_exit_code=3))
        self.assertEqual(self.run_json("verify")["closed_through"], 3)

    def test_invalid_arguments_leave_workspace_unchanged(self):
        self.clean_delivery("a.csv", "B1,5.00\n")
        for arguments in (
            ["close"],
            ["reopen", *NOTE],
            ["close", "--through", "3", *NOTE],
            ["close", "--through", "a.csv", *NOTE],
        ):
            self.run_rowcall(*arguments, **REFUSED)
        self.run_rowcall("close", "--through", "1", *NOTE)
        self.run_rowcall("close", "--through", "1", *NOTE, **REFUSED)
        self.assertEqual(self.list_closed_flags(), [True, False])

    def test_closed_delivery_accepts_no_decision_undo_or_rerun(self):
        self.run_rowcall("decide", "drop", "3", *NOTE)
        self.run_rowcall("decide", "set", "amount.min", "0")
        self.run_rowcall("decide", "drop", "2", *NOTE)
        self.run_rowcall("undo")
        self.run_rowcall("close", *NOTE, **REFUSED)
        self.assert_stderr_contains("Decision 1", "pending")
        self.run_rowcall("replay")
        self.run_rowcall("close", *NOTE)
        self.run_rowcall("clean", "a.csv", "-r", "feed.json")
        self.run_rowcall("replay")
        self.write_file("feed.json", self.read_file("feed.json").replace('"0"', '"5000"'))
        for command in (
            ["decide", "fix", "2", "amount", "1.00", *NOTE],
            ["decide", "set", "amount.max", "9000"],
            ["undo", "1"],
            ["undo", "2"],
            ["undo", "--redo"],
            ["replay"],
            ["clean", "a.csv", "-r", "feed.json"],
        ):
            with self.subTest(command):
                self.run_rowcall(*command, **REFUSED)
                self.assert_stderr_contains("is closed", "rowcall reopen")
        self.run_rowcall("replay", "--all")
        self.assertEqual(len(self.run_json("log")["runs"]), 2)

    def test_rule_change_applies_only_to_deliveries_that_are_not_closed(self):
        self.clean_delivery("b.csv", "B1,void\n")
        self.run_rowcall("close", "--carry-forward", *NOTE)
        self.clean_delivery("c.csv", "C1,void\n")
        self.clean_delivery("d.csv", "D1,void\nD2,9.00\n")
        self.run_rowcall("decide", "set", "amount.drop_values", "void")
        self.run_rowcall("replay", "--all")
        self.assert_stderr_contains("Skipped 1 closed delivery")
        status = self.run_json("status", expected_exit_code=3)
        self.assertEqual([entry["rows"]["open"] for entry in status["deliveries"]], [0, 1, 0, 0])
        self.run_rowcall("reopen", *NOTE)
        self.run_rowcall("replay", "--all")
        self.assertEqual(self.run_json("status")["totals"][""]["clean"], "1239.00")

    def test_later_delivery_cannot_withdraw_closed_row(self):
        self.write_file("feed.json", RULES)
        self.run_rowcall("replay")
        self.run_rowcall("close", *NOTE)
        run = self.clean_delivery("b.csv", "A1,1.00\nB1,2.00\n")["run"]
        self.run_rowcall("decide", "prefer", "2", "--run", run)
        self.run_rowcall("replay", **REFUSED)
        self.assert_stderr_contains("a.csv) is closed", "rowcall undo")
        self.run_rowcall("undo")
        self.run_rowcall("decide", "distinct", "2", "--run", run)
        self.assertEqual(self.run_json("replay")["rows"]["clean"], 2)
        self.run_rowcall("verify")

    def test_reopen_reverses_one_period_at_a_time(self):
        self.clean_delivery("b.csv", "B1,5.00\n")
        self.clean_delivery("c.csv", "C1,7.00\n")
        for command, expected in [
            (["close", "--through", "2"], [True, True, False]),
            (["reopen"], [False, False, False]),
            (["close", "--through", "1"], [True, False, False]),
            (["close"], [True, True, True]),
            (["reopen"], [True, False, False]),
        ]:
            self.run_rowcall(*command, *NOTE)
            self.assertEqual(self.list_closed_flags(), expected)
        self.assertEqual(self.run_json("verify")["reopenings"], 2)
        self.assertIn("Reopen deliveries 2 to 3", self.run_rowcall("log"))

    def test_prune_retains_closed_deliveries_by_default(self):
        self.run_rowcall("close", *NOTE)
        self.clean_delivery("b.csv", "B1,5.00\n")
        self.clean_delivery("c.csv", "C1,7.00\n")
        result = self.run_json("prune", "--keep", "1")
        self.assertEqual((result["deliveries"], result["kept_closed"]), ([2], 1))
        self.assertEqual(self.run_json("prune", "--keep", "1", "--closed")["deliveries"], [1])
        self.run_rowcall("verify")

    def test_verify_detects_change_of_closed_period(self):
        self.run_rowcall("close", *NOTE)
        with contextlib.closing(sqlite3.connect(self.directory / "feed.rowcall/review.db")) as db:
            with db:
                [closing] = db.execute("DELETE FROM controls RETURNING *").fetchall()
            self.run_rowcall("decide", "drop", "2", *NOTE)
            self.run_rowcall("replay")
            self.run_rowcall("verify", expected_exit_code=1)
            with db:
                db.execute("INSERT INTO controls VALUES (?, ?, ?, ?, ?, ?)", closing)
        self.run_rowcall("verify", expected_exit_code=1)
        self.assert_stderr_contains("A closed period has changed", "run 2")

    def test_recover_restores_closed_period(self):
        older = (self.directory / "feed.rowcall/review.db").read_bytes()
        self.run_rowcall("close", *NOTE)
        self.write_file("feed.rowcall/review.db", older)
        self.run_rowcall("decide", "drop", "2", *NOTE, expected_exit_code=1)
        self.run_rowcall("recover")
        self.run_rowcall("decide", "drop", "2", *NOTE, **REFUSED)
