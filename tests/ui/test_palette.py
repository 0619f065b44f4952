"""The command palette."""

import re

import harness
import screens


class Palette(screens.Case):
    def setUp(self):
        super().setUp()
        self.review_sample("payments")

    def find_command(self, text):
        self.press_keys("C-p")
        self.type_text(text)

    def test_command_runs_by_name(self):
        self.find_command("accept\r")
        self.wait_for_text("1 decision pending")
        self.find_command("UNDO\r")
        self.wait_for_text("Undone", without=["pending"])
        self.quit_review()

    def test_command_is_found_by_description_tokens_in_any_order(self):
        self.find_command("file original")
        self.wait_for_text("> v Raw", without=["Accept the"])

    def test_tab_is_selected_by_name(self):
        self.find_command("decisions\r")
        self.wait_for_text("[Decisions]")

    def test_disabled_command_shows_its_reason_and_does_not_run(self):
        self.find_command("waive\r")
        self.wait_for_text("Only a range, a pattern", "Choose another command")
        self.press_keys("C-u")
        self.type_text("zzz")
        self.wait_for_text("choose: zzz", "No command has that name", without=["Choose another"])
        # A failed validation discards the keys that follow it, so wait for its message.
        self.press_keys("Enter")
        self.wait_for_text("Choose another command")
        self.press_keys("Escape")
        self.wait_for_text("? Help", without=["pending"])
        self.quit_review()

    def test_every_key_of_the_manual_is_listed(self):
        manual = (harness.PROJECT_ROOT / "docs/review.md").read_text("utf-8")
        table = manual.partition("| Keys | What they do |")[2].partition("\n\n")[0]
        bindings = re.findall(r"^\| `(\S+).*` \| (.*) \|$", table, re.MULTILINE)
        self.assertGreater(len(bindings), 30)
        self.press_keys("C-p")
        for key, description in bindings:
            if key != "Ctrl-P":
                self.press_keys("C-u")
                self.type_text(description.replace(";", ""))
                self.wait_for_text("choose: " + description.replace(";", ""))
                entry = re.compile(rf"\n [> ]  {re.escape(key)}  ")
                self.wait_for_screen(entry.search, f"an entry for {key}")
