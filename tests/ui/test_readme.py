"""The README's screenshot of the review matches the program's output."""

import re

import harness
import screens


class Readme(screens.Case):
    def test_screenshot_matches_initial_sample_screen(self):
        readme = (harness.PROJECT_ROOT / "README.md").read_text("utf-8")
        screenshot = re.search(r"^```text\n(.*?)^```", readme, re.M | re.S)[1]
        self.review_sample("payments", height=len(screenshot.splitlines()))
        self.wait_for_screen(lambda screen: screen == screenshot, f"the text\n{screenshot}")
