"""The Rules tab, and the setting on which = opens."""

import screens

COLUMNS = [
    {"name": "payee", "map": "payees.csv"},
    {"name": "amount", "type": "money", "min": "1", "max": "100"},
]
TABLE = "from,to,match\nAmzn,Amazon,\nApple Store,Amazon,\nuber,Taxi,prefix\nGone,Nobody,\n"
ROWS = "payee,amount\nAmzn,1.50\nApple Store,20.00\nApple Store,5.00\nUber 7,8.00\nZ,250.00\n"


class RulesTab(screens.Case):
    def setUp(self):
        super().setUp()
        self.write_file("payees.csv", TABLE)
        self.review_rows({"columns": COLUMNS}, ROWS)

    def test_mapping_is_removed_within_eight_keystrokes(self):
        self.press_keys("8", "Enter", "/")
        self.type_text("apple")
        self.press_keys("Enter", "d")
        self.wait_for_text("● Apple Store → Amazon", "changes 2 clean rows")
        self.press_keys("Enter")
        self.wait_for_text("1 decision pending", "Nothing matches")
        self.assertLessEqual(self.keystroke_count - len("apple"), 8)
        self.assertEqual(self.replay_and_quit().count("Apple Store"), 2)
        self.assertEqual(self.read_file("payees.csv"), TABLE.replace("Apple Store,Amazon,\n", ""))

    def test_entries_show_row_count_and_amount(self):
        self.press_keys("8")
        self.wait_for_text("payee.map 4 entries, 1 unused in payees.csv", "amount.max 100")
        self.press_keys("Enter", "s", "End", "Enter")
        self.wait_for_text(
            "> 2 25.00 Apple Store → Amazon\n1 8.00 prefix: uber → Taxi", "unused Gone → Nobody"
        )
        self.quit_review()

    def test_unused_entries_are_removed_and_restored(self):
        self.press_keys("8", "Enter", "f", "*", "d", "Enter")
        self.wait_for_text('Remove the mapping of "Gone"', "Nothing matches")
        self.press_keys("u")
        self.wait_for_text("unused Gone", without=["Amzn", "pending"])
        self.quit_review()

    def test_pattern_entry_is_changed_in_place(self):
        self.press_keys("8", "Enter", "Down", "Down", "Enter")
        self.type_text("Rides\r")
        self.wait_for_text("> 1 8.00 prefix: uber → Rides")
        self.assertIn("Rides,8.00", self.replay_and_quit())
        self.assertEqual(self.read_file("payees.csv"), TABLE.replace("Taxi", "Rides"))

    def test_setting_is_changed_and_removed(self):
        self.type_text("8/max\r\r\r")
        self.wait_for_text("That is the current value")
        self.type_text("300")
        self.wait_for_text("releases 1 row, 250.00")
        self.press_keys("Enter")
        self.wait_for_text("✓ amount.max 300", "(in this run: 100)")
        self.press_keys("d", "Enter")
        self.wait_for_text("2 decisions pending", "No setting matches")
        self.assertIn("250.00", self.replay_and_quit())
        self.assertNotIn("max", self.read_file("feed.json"))


class RelevantSetting(screens.Case):
    def test_editor_opens_on_the_setting_of_each_problem(self):
        columns = [
            {"name": "id", "type": "id", "pattern": "[0-9]+"},
            {"name": "amount", "type": "money", "min": "10", "max": "100"},
        ]
        checks = [{"name": "not fifty", "rule": "amount != 50"}]
        rows = "id,amount\n1,20.00\n2,250.00\n3,50.00\nx,30.00\n4,5.00\n5\n"
        self.review_rows({"columns": columns, "checks": checks}, rows)
        for key in ("input.short_rows", "amount.max", "checks.1.rule", "id.pattern", "amount.min"):
            self.press_keys("=")
            self.wait_for_text(f"Type or choose:\n> {key}")
            self.press_keys("Escape")
            self.wait_for_text("? Help")
            self.press_keys("Down")
