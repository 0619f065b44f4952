"""Repairs of damaged lines in the review."""

import screens
from test_repair import COLUMNS, HEADER, ROWS

DAMAGED = "A9002025-03-01,Cafe,4.00\nA901,2025-03-02,Fu,el,60.00\nA902,Cafe,5.00\n"


class Repairs(screens.Case):
    def test_group_is_repaired_except_for_an_excluded_row(self):
        self.review_rows({"columns": COLUMNS}, HEADER + DAMAGED + ROWS)
        self.wait_for_text(
            "- A9002025-03-01,Cafe,4.00", "+ A900,2025-03-01,Cafe,4.00", "releases 2 rows, 64.00"
        )
        self.press_keys("a")
        self.wait_for_text("Repair 2 rows", "● line 3 remove a separator from payee")
        self.press_keys("Space", "Down")
        self.wait_for_text("+ A901,2025-03-02,Fuel,60.00", "releases 1 row, 60.00")
        self.press_keys("Enter")
        self.wait_for_text("Type why")
        self.type_text("damaged in transfer\r")
        self.wait_for_text("1 decision pending")
        clean_text = self.replay_and_quit()
        self.assertIn("A901,2025-03-02,Fuel,60.00\n", clean_text)
        self.assertNotIn("A900", clean_text)

    def test_single_row_is_repaired_from_the_row_list(self):
        self.review_rows({"columns": COLUMNS}, HEADER + DAMAGED + ROWS)
        self.press_keys("Enter", "End", "a")
        self.wait_for_text("There is no repair for this row")
        self.press_keys("Home")
        self.wait_for_text("+ A900,2025-03-01,Cafe,4.00", "releases 1 row, 4.00", "a Repair")
        self.type_text("adamaged\r")
        self.wait_for_text("1 decision pending", "+ A901,2025-03-02,Fuel,60.00")
        self.assertEqual(self.replay_and_quit().count("A90"), 1)

    def test_ambiguous_row_requires_a_choice(self):
        damaged = "A900,2025-03-01,Metro, Water,12.50\n"
        self.review_rows({"columns": COLUMNS}, HEADER + damaged + ROWS)
        self.wait_for_text("is a guess", '+ A900,2025-03-01,"Metro, Water",12.50', "o Options")
        self.press_keys("a")
        self.wait_for_text("none is advised", without=["pending"])
        self.type_text("oasked the sender\r")
        self.wait_for_text("1 decision pending")
        self.assertIn('A900,2025-03-01,"Metro, Water",12.50\n', self.replay_and_quit())
