"""The review shows refusals, a held rerun and a missing signing key."""

import harness
import screens


class Alerts(screens.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES | {"limits": [{"max_share": 0.5}]})
        self.write_file("in.csv", "id,amount\nA1,10.00\nA2,60.00\nA3,70.00\n")

    def test_input_error_alert_accepts_dismissal(self):
        self.run_clean()
        self.write_file("wrong.csv", "item,cost\nA,2.00\n")
        self.run_rowcall("clean", "wrong.csv", "-r", "feed.json", expected_exit_code=2)
        self.open_review()
        self.wait_for_text("Refused", "wrong.csv arrived", "press Enter to dismiss")
        self.press_keys("Enter")
        self.wait_for_text("no longer reports it")
        self.type_text("sent by mistake\r")
        self.wait_for_text("1 decision pending", "Decided")
        self.quit_review()
        self.run_rowcall("status")

    def test_dismissal_omits_refusal_that_was_not_displayed(self):
        for name in ("wrong", "unseen"):
            self.write_file(f"{name}.csv", f"{name},cost\nA,2.00\n")
        self.run_rowcall("clean", "wrong.csv", "-r", "feed.json", expected_exit_code=2)
        self.start_shell()
        self.run_in_shell(f"{harness.PROGRAM} review")
        self.wait_for_text("Enter Dismiss")
        self.run_rowcall("clean", "unseen.csv", "-r", "feed.json", expected_exit_code=2)
        self.type_text("sent by mistake\r")
        self.wait_for_text("The refusal is dismissed")
        status = self.run_json("status", expected_exit_code=3)
        self.assertEqual([refusal["name"] for refusal in status["refusals"]], ["unseen.csv"])

    def test_refusal_before_first_run_accepts_dismissal(self):
        self.write_file("wrong.csv", "item,cost\nA,2.00\n")
        self.run_rowcall("clean", "wrong.csv", "-r", "feed.json", expected_exit_code=2)
        self.start_shell()
        self.run_in_shell(f"{harness.PROGRAM} review .")
        self.wait_for_text("feed", "refused", "Enter Review")
        self.press_keys("Enter")
        self.wait_for_text("no run to review", "wrong.csv is missing", "Enter Dismiss")
        self.press_keys("Escape")
        self.wait_for_text("refused", "Enter Review")
        self.run_rowcall("status", expected_exit_code=3)
        self.press_keys("Enter")
        self.wait_for_text("Enter Dismiss")
        self.type_text("sent by mistake\r")
        self.wait_for_text("Enter Review", without=["refused"])
        self.run_rowcall("status")
        self.assertIn("sent by mistake", self.run_rowcall("log"))

    def test_footer_hold_shows_grouped_amounts_once_with_input_lines(self):
        self.write_file("in.csv", "id,amount\nA1,1000.00\nA2,6000.00\nTotal,400074.19\n")
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=2)
        self.open_review()
        self.wait_for_text("add up to 7,000.00", "3 A2,6000.00", "> 4 Total,400074.19")
        self.wait_for_text_count("the footer gives 400,074.19", 1)
        self.quit_review()

    def test_short_question_in_a_list_is_shown_once(self):
        self.write_file("new.csv", "date,amount\n03/05/2023,1.00\n04/05/2023,2.00\n")
        self.run_rowcall("init", "new.csv")
        self.run_rowcall("clean", "new.csv", "-r", "new.json", expected_exit_code=2)
        self.open_review()
        self.wait_for_text("1 of 2", "day first")
        self.wait_for_text_count("Which day is", 1)
        self.quit_review()

    def test_all_tabs_display_held_rerun(self):
        self.run_clean()
        self.run_rowcall("decide", "set", "amount.max", "50")
        self.run_rowcall("replay", expected_exit_code=2)
        self.open_review()
        for key in "1234567":
            self.press_keys(key)
            self.wait_for_text("newer run 2 is HELD")
        self.quit_review()

    def test_replay_requires_previous_signing_key(self):
        self.run_rowcall("keygen", "--key", "key")
        self.run_clean("in.csv", "--key", "key")
        self.run_rowcall("decide", "set", "amount.min", "0")
        self.open_review()
        self.press_keys("r")
        self.wait_for_text("What a replay would do")
        self.press_keys("Enter")
        self.wait_for_text("Nothing was replayed", "--no-sign")
        self.press_keys("Escape")
        self.wait_for_text(without=["Nothing was replayed"])
        self.quit_review()
        self.open_review("--no-sign")
        self.assertIn("A1,10.00", self.replay_and_quit())
