"""The review starts with the list of feeds when a directory has several workspaces."""

import feeds
import screens


class FeedPicker(feeds.Case, screens.Case):
    def test_enter_opens_feed_and_quit_returns_to_list(self):
        self.create_feed_in_each_state()
        self.start_shell()
        self.run_in_shell(f"{screens.harness.PROGRAM} review feeds; echo exit=$?")
        self.wait_for_text("6 feeds 1 refused 1 held 1 overdue", "refusing.csv", "1,200.50")
        self.press_keys("Down", "Down")
        self.wait_for_text("No new delivery for 27 hours")
        self.press_keys("Enter")
        self.wait_for_text("Overdue", "input.expect_every", "? Help")
        self.press_keys("q")
        self.wait_for_text("6 feeds", "3 of 6")
        self.press_keys("Down", "Down", "Enter")
        self.wait_for_text("=B", "? Help")
        self.press_keys("q")
        self.wait_for_text("6 feeds", "5 of 6")
        self.quit_review()
