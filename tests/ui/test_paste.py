"""Pasted and non-ASCII input in the review."""

import screens

RULES = {"columns": [{"name": "id", "type": "id"}, {"name": "payee", "required": True}]}
ROWS = "id,payee\n1,Cafe\n2,\n"


class Paste(screens.Case):
    def paste_text(self, text):
        self.run_tmux("set-buffer", "--", text, ";", "paste-buffer", "-p")

    def assert_no_decisions(self):
        self.quit_review()
        self.assertEqual(len(list(self.directory.glob("*.rowcall/runs/*"))), 1)
        self.assertNotIn("pending", self.run_rowcall("status", expected_exit_code=3))

    def test_paste_outside_field_is_ignored(self):
        self.review_sample("payments")
        self.wait_for_text("releases")
        self.paste_text("arthur\n")
        self.wait_for_text("Pasted text was ignored", without=["pending"])
        self.assert_no_decisions()

    def test_paste_does_not_confirm_dialog(self):
        self.review_sample("payments")
        self.press_keys("?")
        self.wait_for_text("In this view")
        self.paste_text("\nar\n")
        self.press_keys("Escape")
        self.wait_for_text("? Help", without=["In this view", "pending"])
        self.assert_no_decisions()

    def test_delayed_paste_is_parsed_as_text(self):
        self.review_sample("payments")
        self.type_text("\x1b[200~x")
        self.run_tmux("run-shell", "sleep 0.7")
        self.type_text("ar\r\x1b[201~")
        self.wait_for_text("Pasted text was ignored", without=["pending"])
        self.assert_no_decisions()

    def test_paste_mode_is_restored_after_suspend(self):
        self.review_sample("payments")
        self.press_keys("C-z")
        self.wait_for_text("Stopped")
        self.run_in_shell("fg; echo exit=$?")
        self.wait_for_text("? Help", without=["Stopped"])
        self.paste_text("arthur\n")
        self.wait_for_text("Pasted text was ignored", without=["pending"])

    def test_field_inserts_pasted_text_without_submitting(self):
        self.review_rows(RULES, ROWS)
        self.press_keys("Enter", "e")
        self.paste_text("Zoë & Arthur\n")
        self.wait_for_text("Zoë & Arthur", without=["pending"])
        self.press_keys("Enter", "Enter")
        self.wait_for_text("1 decision pending")
        self.assertIn("2,Zoë & Arthur\n", self.replay_and_quit())

    def test_search_accepts_pasted_text(self):
        self.review_sample("payments")
        self.press_keys("/")
        self.paste_text("USD_CENTS\n")
        self.wait_for_text("not in the table", without=["not a plain number"])

    def test_typed_text_is_decoded_as_utf8_in_c_locale(self):
        self.review_rows(RULES, ROWS, env="LC_ALL=C")
        self.press_keys("Enter", "e")
        self.type_text("José")
        self.press_keys("Enter", "Enter")
        self.wait_for_text("1 decision pending")
        self.assertIn("2,José\n", self.replay_and_quit())
