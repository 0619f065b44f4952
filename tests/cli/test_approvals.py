"""The approval policy: what waits, who can approve it, and when an approval lapses."""

import contextlib
import json
import sqlite3

import accounts
import harness
from accounts import APPROVER, AUTHOR, READER

RULES = harness.BASE_RULES | {
    "columns": [
        {"name": "id", "type": "id"},
        {"name": "amount", "type": "money", "currency_column": "unit"},
        {"name": "unit", "type": "category", "values": ["USD", "EUR"]},
        {"name": "payee", "type": "text"},
    ]
}
HEADER = "id,amount,unit,payee\n"
ROWS = [
    "A2,250000.00,USD,Acme",
    "A3,6000.00,USD,Bolt",
    "A4,6000.00,USD,Cole",
    "A5,-6000.00,USD,Dune",
    "A6,6000.00,EUR,Eden",
    "A7,5.00,USD,Fern",
    "A8,2O.00,USD,Gale",
    "A9,lots,USD,Hart",
]
INPUT = HEADER + "\n".join(ROWS) + "\n"
CLEAN = ("clean", "in.csv", "-r", "feed.json")
NOTE = ("--note", "write-off")
WAITS = {"expected_exit_code": 3}


def set_maximum(maximum):
    columns = [dict(column) for column in RULES["columns"]]
    columns[1]["max"] = maximum
    return RULES | {"columns": columns}


class Threshold(harness.Case):
    """These tests need only one account."""

    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.write_file("in.csv", INPUT)
        self.run_clean()
        self.run_rowcall("policy", "--approve-above", "10000")

    def replay_decision(self, *decision, expected_exit_code=0):
        self.run_rowcall("decide", *decision, *NOTE)
        self.run_rowcall("replay", expected_exit_code=expected_exit_code)

    def assert_waits_because(self, cause, *decision):
        runs = self.run_json("log")["runs"]
        self.replay_decision(*decision, **WAITS)
        self.assert_stderr_contains("needs approval", cause)
        self.assertEqual(self.run_json("log")["runs"], runs)
        self.run_rowcall("undo")

    def test_changes_above_threshold_require_approval(self):
        for cause, decision in [
            ("USD 250,000.00", ["drop", "2"]),
            ("USD 249,999.00", ["fix", "2", "amount", "1.00"]),
            ("USD 250,000.00", ["fix", "2", "payee", "Other"]),
            ("EUR 250,000.00", ["fix", "2", "unit", "EUR"]),
            ("USD 49,995.00", ["fix", "7", "amount", "50000.00"]),
            ("USD 250,000.00", ["set", "amount.max", "7000"]),
            ("USD 250,000.00", ["set", "id.drop_values", "A2"]),
            ("USD 12,000.00", ["drop", "4", "5"]),
        ]:
            with self.subTest(decision):
                self.assert_waits_because(cause, *decision)
        self.assertEqual(json.loads(self.read_file("feed.json")), RULES)

    def test_blanked_amount_counts_as_moved(self):
        self.write_file("feed.json", RULES | {"limits": [], "columns": [
            column | {"on_error": "blank"} if column["name"] == "amount" else column
            for column in RULES["columns"]]})
        self.write_file("blank.csv", HEADER + "B2,250000.00,USD,Acme\nB3,1.00,USD,Bolt\n")
        workspace = ("-w", "blank.rowcall")
        self.run_rowcall("clean", "blank.csv", "-r", "feed.json", *workspace)
        self.run_rowcall("policy", "--approve-above", "10000", *workspace)
        self.run_rowcall("decide", "set", "amount.max", "100", *NOTE, *workspace)
        self.run_rowcall("replay", *workspace, **WAITS)
        self.assert_stderr_contains("needs approval", "250,000.00")

    def test_unknown_amount_requires_approval(self):
        for decision in (
            ["drop", "8"],
            ["fix", "9", "amount", "1.00"],
            ["fix", "8", "amount", "2.00"],
            ["fix", "7", "amount", "unreadable"],
        ):
            with self.subTest(decision):
                self.assert_waits_because("unknown amount", *decision)

    def test_changes_below_threshold_accumulate_per_currency(self):
        self.replay_decision("fix", "8", "amount", "20.00")
        self.replay_decision("fix", "2", "amount", "250100.00")
        self.replay_decision("drop", "3", "6")
        effects = [event["amounts"] for event in self.run_json("log")["controls"][1:]]
        self.assertEqual(
            effects, [{"USD": "20.00"}, {"USD": "100.00"}, {"USD": "6000.00", "EUR": "6000.00"}]
        )
        self.run_rowcall("verify", "--rerun")

    def test_mapped_unit_counts_with_its_new_amount(self):
        self.write_file("in.csv", HEADER + "B1,490000,cents,Ivy\n")
        self.run_clean()
        mapping = ("map", "unit", "cents", "USD", "--factor")
        self.assert_waits_because("unknown amount", "drop", "2", "--run", "2")
        self.assert_waits_because("unknown amount", *mapping, "0.0001")
        self.assert_waits_because("USD 490,000.00", *mapping, "1")
        self.replay_decision(*mapping, "0.01")

    def test_repair_and_unmap_are_measured_and_described(self):
        rows = [f"B{number},{number}.00,USD,Ivy Inc" for number in range(8)]
        rows += ["B8,20000.00,USD,Ivy, Inc", "B9,9000.00,dollar,Jay"]
        self.write_file("in.csv", HEADER + "\n".join(rows) + "\n")
        self.run_clean()
        self.run_rowcall("decide", "repair", "10", "--run", "2", *NOTE)
        self.assertIn('Ivy, Inc" → "B8', " ".join(self.run_rowcall("approve").split()))
        self.run_rowcall("undo")
        self.replay_decision("map", "unit", "dollar", "USD", "--factor", "1")
        self.run_rowcall("decide", "unmap", "unit", "dollar")
        self.assertIn("(not mapped)", " ".join(self.run_rowcall("approve").split()))
        self.run_rowcall("replay", **WAITS)

    def test_amount_equal_to_threshold_needs_no_approval(self):
        self.replay_decision("fix", "2", "amount", "240000.00")
        self.assert_waits_because("after USD 10,000.00", "drop", "7")

    def test_undo_counts_as_movement(self):
        self.replay_decision("drop", "3")
        self.run_rowcall("undo")
        self.run_rowcall("replay", **WAITS)

    def test_rule_change_is_measured_on_rerun_of_earlier_delivery(self):
        self.write_file("in.csv", HEADER + "B1,1.00,USD,Ivy\n")
        self.run_clean()
        self.replay_decision("set", "id.drop_values", "A2")
        self.run_rowcall("replay", "--all", **WAITS)
        [item] = self.run_json("approve")
        self.assertEqual(item["amounts"], {"USD": "250000.00"})

    def test_publish_and_dismiss_of_held_delivery_require_approval(self):
        self.write_file("in.csv", HEADER + "B1,50000.00,USD,Ivy\n")
        self.run_clean("in.csv", "--expect", "amount=1", expected_exit_code=2)
        self.assert_waits_because("publish", "publish", "--run", "2")
        self.assert_waits_because("USD 50,000.00", "dismiss", "--run", "2")
        self.run_rowcall(*CLEAN, expected_exit_code=64)
        self.assertFalse((self.directory / "feed.rowcall/latest").exists())

    def test_new_delivery_is_cleaned_under_edited_rules(self):
        self.write_file("feed.json", set_maximum("900000"))
        self.write_file("in.csv", HEADER + "B1,50000.00,USD,Ivy\nB2,1.00,USD,Ivy\n")
        self.run_clean()
        self.replay_decision("drop", "3", "--run", "2")
        self.run_rowcall("replay", "--run", "1", **WAITS)
        self.assert_stderr_contains("edited by hand")

    def test_rule_decisions_are_not_treated_as_manual_edits(self):
        self.write_file("in.csv", HEADER + "B1,1.00,dollar,Ivy\n")
        self.run_clean()
        self.replay_decision("map", "unit", "dollar", "USD", "--factor", "1")
        self.run_rowcall("replay", "--all")

    def test_dry_run_and_status_report_required_approval(self):
        self.run_rowcall("decide", "drop", "2", *NOTE)
        self.run_rowcall("replay", "--dry-run")
        self.assert_stderr_contains("would wait for approval")
        self.assertIn("drops 1 row, USD 250,000.00", self.run_rowcall("status", **WAITS))
        listing = self.run_rowcall("approve")
        for text in ("write-off", '"clean" → "dropped"', "A2,250000.00,USD,Acme"):
            self.assertIn(text, listing)

    def test_only_relaxed_policy_requires_approval(self):
        self.run_rowcall("policy", "--approve-above", "500")
        for threshold in ("501", "none"):
            self.run_rowcall("policy", "--approve-above", threshold, **WAITS)
        self.run_rowcall("replay")
        self.assertEqual(self.run_json("policy"), {"approve_above": "500"})
        [item] = self.run_json("approve")
        self.assertEqual(item["what"], "Require no approvals")
        for threshold in ("-1", "10,000", ""):
            self.run_rowcall("policy", "--approve-above", threshold, expected_exit_code=64)

    def test_verify_detects_policy_bypass(self):
        with contextlib.closing(sqlite3.connect(self.directory / "feed.rowcall/review.db")) as db:
            with db:
                [policy] = db.execute("DELETE FROM controls RETURNING *").fetchall()
            self.run_rowcall("verify", expected_exit_code=1)
            self.assert_stderr_contains("review.db has been changed")
            self.replay_decision("drop", "2")
            with db:
                db.execute("INSERT INTO controls VALUES (?, ?, ?, ?, ?, ?)", policy)
        self.run_rowcall("verify", expected_exit_code=1)
        self.assert_stderr_contains("run 2 without the check of the approval policy")


@accounts.requires_root
class TwoAccounts(accounts.SharedWorkspace, harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.write_file("in.csv", INPUT)
        self.share_directory()
        self.run_as_user(AUTHOR, *CLEAN)
        self.run_as_user(APPROVER, "policy", "--approve-above", "10000")

    def save_decision(self, *decision, user=AUTHOR):
        return self.run_json_as_user(user, "decide", *decision, *NOTE)["id"]

    def read_clean_ids(self):
        lines = self.read_file("feed.rowcall/latest/clean.csv").splitlines()[1:]
        return [line.split(",")[0] for line in lines]

    def read_queue(self):
        return self.run_json_as_user(READER, "status", **WAITS)["approvals"]

    def test_author_cannot_approve_or_reject(self):
        self.save_decision("drop", "2")
        for command in ("approve", "reject"):
            self.run_as_user(AUTHOR, command, 1, *NOTE, expected_exit_code=64)
            self.assert_stderr_contains("your own")
        self.run_as_user(AUTHOR, "replay", **WAITS)
        self.assertIn("A2", self.read_clean_ids())
        self.run_as_user(APPROVER, "approve", 1)
        self.assertEqual([item["state"] for item in self.read_queue()], ["approved"])
        self.run_as_user(AUTHOR, "replay")
        self.assertNotIn("A2", self.read_clean_ids())
        self.assertEqual(self.read_queue(), [])
        self.assertEqual(self.run_json_as_user(READER, "verify", "--rerun")["approvals"], 1)

    def test_split_decisions_each_require_approval(self):
        self.save_decision("drop", "3")
        self.save_decision("drop", "4")
        self.run_as_user(AUTHOR, "replay", **WAITS)
        self.assertIn("also approve or reject: 2", self.run_as_user(APPROVER, "approve", 1))
        self.run_as_user(AUTHOR, "replay", **WAITS)
        self.run_as_user(APPROVER, "approve", 2)
        self.run_as_user(AUTHOR, "replay")
        self.assertEqual(self.read_clean_ids(), ["A2", "A5", "A6", "A7"])

    def test_threshold_accumulates_across_replays_and_deliveries(self):
        self.save_decision("drop", "3")
        self.run_as_user(AUTHOR, "replay")
        self.run_as_user(AUTHOR, "close", "--carry-forward", *NOTE)
        self.write_shared_file("in.csv", HEADER + "B1,6000.00,USD,Ivy\nB2,6000.00,USD,Ivy\n")
        self.run_as_user(AUTHOR, *CLEAN)
        self.save_decision("drop", "2", "--run", "3")
        self.run_as_user(AUTHOR, "replay", **WAITS)
        self.assert_stderr_contains("USD 6,000.00 after USD 6,000.00 without approval")
        self.run_as_user(APPROVER, "approve", 2)
        self.run_as_user(AUTHOR, "replay")
        # The approver saw the earlier amount, so the sum starts again.
        self.save_decision("fix", "3", "amount", "1.00", "--run", "4")
        self.run_as_user(AUTHOR, "replay")

    def test_approval_lapses_when_author_adds_decision(self):
        self.save_decision("drop", "2")
        self.run_as_user(APPROVER, "approve", 1)
        self.save_decision("drop", "7")
        self.run_as_user(AUTHOR, "replay", **WAITS)
        self.assert_stderr_contains("lapsed", "approve 1 2")
        self.run_as_user(AUTHOR, "undo")
        self.run_as_user(AUTHOR, "replay")

    def test_approval_lapses_only_when_another_replay_changes_its_rows(self):
        self.save_decision("set", "id.drop_values", "A2")
        self.run_as_user(APPROVER, "approve", 1)
        self.save_decision("drop", "7", user=APPROVER)
        self.run_as_user(APPROVER, "replay")
        self.assertEqual([item["state"] for item in self.read_queue()], ["approved"])
        self.save_decision("fix", "2", "amount", "250001.00", user=APPROVER)
        self.run_as_user(APPROVER, "replay")
        self.assertEqual([item["state"] for item in self.read_queue()], ["lapsed"])
        self.run_as_user(AUTHOR, "replay", **WAITS)
        self.assertIn("USD 250,001.00", self.run_as_user(APPROVER, "approve", 1))
        self.run_as_user(AUTHOR, "replay")

    def test_effect_code_rejects_change_after_listing(self):
        self.save_decision("drop", "2")
        [item] = self.read_queue()
        self.save_decision("drop", "3")
        self.run_as_user(APPROVER, "approve", 1, "--effect", item["effect_sha256"][:12], **WAITS)
        self.assertEqual(self.read_queue()[0]["waiting"], [1, 2])

    def test_rerun_with_edited_rules_requires_approval_of_rules(self):
        cases = [(1, "900000", ["replay"], 3), (2, "7000", CLEAN, 64)]
        for request, maximum, command, code in cases:
            self.write_shared_file("feed.json", set_maximum(maximum))
            self.run_as_user(AUTHOR, *command, expected_exit_code=code)
            self.assert_stderr_contains("edited by hand", f"approve {request}")
            self.assertIn(maximum, self.run_as_user(APPROVER, "approve", request))
            self.write_shared_file("feed.json", set_maximum("800000"))
            self.run_as_user(AUTHOR, *command, expected_exit_code=code)
            self.assert_stderr_contains("lapsed")
            self.write_shared_file("feed.json", set_maximum(maximum))
            self.run_as_user(AUTHOR, *command)
        self.assertNotIn("A2", self.read_clean_ids())
        self.run_as_user(READER, "verify")

    def test_replay_of_all_deliveries_is_approved_as_requested(self):
        self.write_shared_file("in.csv", HEADER + "B1,1.00,USD,Ivy\nB2,2.00,USD,Ivy\n")
        self.run_as_user(AUTHOR, *CLEAN)
        self.save_decision("set", "id.drop_values", "A2,B1")
        self.assertEqual(self.read_queue(), [])
        self.run_as_user(AUTHOR, "replay", "--all", **WAITS)
        self.assertIn("USD 250,001.00", self.run_as_user(APPROVER, "approve", 1))
        self.run_as_user(AUTHOR, "replay", "--all", expected_exit_code=2)  # a withdrawal is held
        publish = self.save_decision("publish", "--run", "3")
        self.run_as_user(AUTHOR, "replay", **WAITS)
        self.run_as_user(APPROVER, "approve", publish)
        self.run_as_user(AUTHOR, "replay")
        totals = self.run_json_as_user(READER, "status", **WAITS)["totals"]
        self.assertEqual(totals["USD"]["clean"], "6007.00")

    def test_clean_with_other_expectation_is_approved_as_requested(self):
        self.write_shared_file("in.csv", HEADER + "B1,50000.00,USD,Ivy\n")
        self.run_as_user(AUTHOR, *CLEAN, "--expect", "amount=1", expected_exit_code=2)
        self.run_as_user(AUTHOR, *CLEAN, "--expect", "amount=50000", expected_exit_code=64)
        self.assertIn("publishes 1 row", self.run_as_user(APPROVER, "approve", 1))
        self.run_as_user(AUTHOR, *CLEAN, "--expect", "amount=50000")
        self.assertEqual(self.read_clean_ids(), ["B1"])

    def test_reject_cancels_decision_with_receipt(self):
        self.save_decision("drop", "2")
        self.run_as_user(APPROVER, "reject", 1, expected_exit_code=64)
        self.run_as_user(APPROVER, "reject", 1, "--note", "they have paid")
        self.run_as_user(AUTHOR, "replay")
        self.assertIn("A2", self.read_clean_ids())
        self.assertIn("they have paid", self.read_file("feed.rowcall/receipts/0003.json"))
        self.run_as_user(APPROVER, "approve", 1, expected_exit_code=64)
        self.run_as_user(READER, "verify")

    def test_relaxed_policy_and_reopen_apply_on_approval(self):
        self.run_as_user(AUTHOR, "close", "--carry-forward", *NOTE)
        self.run_as_user(AUTHOR, "reopen", *NOTE, **WAITS)
        self.run_as_user(AUTHOR, "policy", "--approve-above", "none", **WAITS)
        self.run_as_user(AUTHOR, "decide", "drop", "2", *NOTE, expected_exit_code=64)
        self.run_as_user(AUTHOR, "approve", 1, expected_exit_code=64)
        self.run_as_user(APPROVER, "approve", 1, 2)
        self.run_as_user(AUTHOR, "undo", 2, expected_exit_code=64)
        self.save_decision("drop", "2")
        self.run_as_user(AUTHOR, "replay")
        self.run_as_user(READER, "verify")

    def test_approval_is_signed_with_key_of_approver(self):
        self.run_as_user(APPROVER, "keygen")
        self.save_decision("drop", "2")
        [receipt] = self.run_json_as_user(APPROVER, "approve", 1, "--note", "seen")
        self.assertIn(receipt["signer"], self.read_file(f"config-{APPROVER}/rowcall/key.pub"))
        self.assertEqual(
            (receipt["user"], receipt["author"], receipt["note"], receipt["amounts"]),
            (f"uid {APPROVER}", f"uid {AUTHOR}", "seen", {"USD": "250000.00"}),
        )
        self.assertEqual(self.run_json_as_user(READER, "verify")["signed"], 1)
        with contextlib.closing(sqlite3.connect(self.directory / "feed.rowcall/review.db")) as db:
            db.executescript("UPDATE decisions SET note = 'another reason'")
        self.run_as_user(READER, "verify", expected_exit_code=1)
