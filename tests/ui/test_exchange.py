"""Exporting from the review, and importing a returned workbook."""

from exported_workbook import ExportedWorkbook
from screens import Case


class Exchange(Case):
    def setUp(self):
        super().setUp()
        self.review_rows({}, "id,amount\nA1,10.00\nA2,2O.00\nA3,x\nA4,y\n")

    def test_workbook_round_trip_is_one_undo_step(self):
        self.press_keys("W", "Enter", "Enter")
        self.wait_for_text("Exported to in-review.xlsx")
        path = self.directory / "in-review.xlsx"
        workbook = ExportedWorkbook(path)
        workbook.edit_line(3, amount=20)
        workbook.edit_line(4, Decision="drop")
        workbook.edit_line(5, amount="z")
        workbook.save(path)
        self.press_keys("I", "Enter")
        self.wait_for_text("releases 1 row, 20.00", '"2O.00" → "20"', "Refused", "in.csv line 5")
        self.press_keys("Enter")
        self.wait_for_text("Imported 2 decisions")
        self.press_keys("u")
        self.wait_for_text("Undone", "and 1 more")
        self.press_keys("U")
        self.replay_and_quit()
        self.assertIn("A2,20.00", self.read_file("feed.rowcall/latest/clean.csv"))

    def test_refused_path_can_be_corrected(self):
        self.press_keys("W", "Down", "Down", "Enter")
        self.type_text("in.csv")
        self.press_keys("Enter")
        self.wait_for_text("end the name in .xlsx")
        self.type_text("pack.zip")
        self.press_keys("Enter")
        self.wait_for_text("Exported to pack.zip")
        self.run_rowcall("verify", "pack.zip")
