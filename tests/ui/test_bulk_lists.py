"""Excluding entries from a bulk decision."""

import screens

STATUS = {"name": "status", "type": "category", "values": ["active", "closed"]}
RULES = {"columns": [{"name": "id", "type": "id"}, STATUS]}
ROWS = "id,status\n1,active\n2,actve\n3,clsed\n"


class BulkLists(screens.Case):
    def setUp(self):
        super().setUp()
        self.review_rows(RULES, ROWS)
        self.press_keys("b", "Down", "Enter", "a")
        self.wait_for_text("● actve → active", "● clsed → closed", "2 of 2", "releases 2 rows")

    def test_excluded_entry_is_not_saved(self):
        self.press_keys("Space")
        self.wait_for_text("○ actve", "1 of 2", "releases 1 row", "Space Include")
        self.press_keys("Enter")
        self.wait_for_text("1 decision pending")
        self.assertEqual(self.replay_and_quit(), "id,status\n1,active\n3,closed\n")

    def test_space_is_inserted_into_nonempty_note(self):
        self.type_text("two words")
        self.press_keys("Down", "Tab")
        self.wait_for_text("two words", "● actve", "○ clsed", "Tab Include")
        self.press_keys("Enter")
        self.assertEqual(self.replay_and_quit(), "id,status\n1,active\n2,active\n")
        self.assertIn("two words", self.read_file("tables/status.csv"))

    def test_empty_selection_is_rejected(self):
        self.press_keys("Space", "Down", "Space", "Enter")
        self.wait_for_text("Every entry is left out", without=["pending"])
        self.press_keys("Space", "Enter")
        self.wait_for_text("1 decision pending")
        self.quit_review()

    def test_selected_value_can_be_excluded_from_manual_mapping(self):
        self.press_keys("Escape")
        self.wait_for_text("? Help")
        self.press_keys("Space", "m", "Space")
        self.wait_for_text("Values to map")
        self.press_keys("Space", "Down", "Space", "Enter")
        self.wait_for_text("○ actve", "● clsed", "Type or choose")
        self.type_text("closed")
        self.wait_for_text("releases 1 row")
        self.press_keys("Enter")
        self.assertEqual(self.replay_and_quit(), "id,status\n1,active\n3,closed\n")


class PendingMappings(screens.Case):
    def setUp(self):
        super().setUp()
        self.review_rows(RULES, ROWS + "4,acive\n")

    def test_suggestion_omits_value_that_was_mapped_in_review(self):
        self.press_keys("b", "Down", "Enter", "a")
        self.wait_for_text("3 of 3")
        self.press_keys("Space", "Down", "Space", "Enter")
        self.wait_for_text("1 decision pending", "Map 2 of 3 values")
        self.press_keys("a")
        self.wait_for_text("2 of 2", "releases 2 rows")
        self.press_keys("Enter")
        self.wait_for_text("Saved", "releases 2 rows")
        self.quit_review()
        log = self.run_rowcall("log")
        for value in ("actve", "acive", "clsed"):
            self.assertEqual(log.count(f'"{value}"'), 1, log)

    def test_repeated_mapping_adds_no_decision_or_undo_step(self):
        self.press_keys("b", "Enter", "a")
        self.wait_for_text("1 decision pending")
        self.press_keys("Home", "m")
        self.type_text("active\r")
        self.wait_for_text("Already pending", "1 decision pending")
        self.press_keys("u")
        self.wait_for_text("Undone", without=["decision pending"])
        self.quit_review()
