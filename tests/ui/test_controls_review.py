"""The Approvals tab, and the policy, close and reopen keys of the Runs tab."""

import contextlib
import sqlite3

import harness
import screens

NOTE = ("--note", "the customer is insolvent")


class Controls(screens.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount\nA1,250000.00\nA2,5.00\nA3,lots\n")
        self.run_clean()

    def save_decision_as_colleague(self, *decision):
        number = self.run_json("decide", *decision, *NOTE)["id"]
        with contextlib.closing(sqlite3.connect(self.directory / "feed.rowcall/review.db")) as db:
            db.executescript(f"UPDATE decisions SET who = 'colleague' WHERE id = {number}")

    def open_approvals(self):
        self.open_review()
        self.press_keys("BTab")
        self.wait_for_text("[Approvals]", "Effect:")

    def submit_text(self, text):
        self.type_text(text)
        self.press_keys("Enter")

    def test_queue_shows_change_and_approves_only_displayed_effect(self):
        self.run_rowcall("policy", "--approve-above", "10000")
        self.save_decision_as_colleague("fix", "2", "amount", "1.00")
        self.open_approvals()
        self.wait_for_text("changes 1 row, 249,999.00", NOTE[1], '"250000.00" → "1.00"')
        self.save_decision_as_colleague("drop", "3")
        self.press_keys("a", "Enter")
        self.wait_for_text("Nothing was approved")
        self.press_keys("Enter")
        self.wait_for_text("Drop line 3", "drops 1 row, 5.00")
        self.press_keys("a", "Enter")
        self.wait_for_text("Approve decisions 1 and 2", "approved colleague")
        self.quit_review()
        self.assertEqual([item["state"] for item in self.run_json("approve")], ["approved"])

    def test_reject_requires_note(self):
        self.run_rowcall("policy", "--approve-above", "10000")
        self.save_decision_as_colleague("drop", "2")
        self.open_approvals()
        self.press_keys("X", "Enter")
        self.wait_for_text("Type something")
        self.submit_text("they have paid")
        self.wait_for_text("Reject decision 1", "Nothing waits for approval")
        self.quit_review()
        self.assertIn("they have paid", self.run_rowcall("log"))

    def test_author_sets_policy_and_cannot_approve(self):
        self.run_rowcall("decide", "drop", "2", *NOTE)
        self.open_review()
        self.press_keys("7", "%")
        self.submit_text("10000")
        self.wait_for_text("Require approval above 10,000.00")
        self.press_keys("r")
        self.wait_for_text("Another account must approve this")
        self.press_keys("Enter")
        self.wait_for_text("needs approval")
        self.press_keys("Enter", "1", "BTab", "a")
        self.wait_for_text("This is your own")
        self.quit_review()
        self.assertIn("A1", self.read_file("feed.rowcall/latest/clean.csv"))

    def test_period_is_closed_and_reopened(self):
        self.open_review()
        self.press_keys("7", "K")
        self.wait_for_text("2 rows, 250,005.00", "Close and carry forward")
        self.submit_text("October")
        self.wait_for_text("Receipt 2: Close delivery 1", "carried", "closed")
        self.run_rowcall("decide", "drop", "2", *NOTE, expected_exit_code=64)
        self.press_keys("O")
        self.submit_text("audit adjustment")
        self.wait_for_text("Receipt 3: Reopen delivery 1", without=["carried"])
        self.quit_review()
        self.run_rowcall("decide", "drop", "2", *NOTE)
