"""How cells and reasons of rejected rows are shown: in the reject files and by `groups`."""

import harness

FORMULAS = ["+1+1", "-A1", "=1", "@name", "+1-415-555", "- see note", " -2*3"]
NUMBERS = ["-12.50", "+7", "-1,234.50 €", "-"]


class RejectText(harness.Case):
    def test_spreadsheet_formula_cells_are_escaped(self):
        self.write_file("feed.json", harness.BASE_RULES)
        rows = [[index, "x", memo] for index, memo in enumerate(FORMULAS + NUMBERS)]
        self.write_file("in.csv", [["id", "amount", "-memo"], *rows])
        report = self.run_clean()
        memos = [row[-1] for row in self.read_run_rows(report, "quarantined.csv")]
        self.assertEqual(memos, [f"'{memo}" for memo in FORMULAS] + NUMBERS)
        self.assertIn(",'-memo\n", self.read_run_file(report, "quarantined.csv"))
        self.assertEqual(self.read_run_file(report, "clean.csv"), "id,amount,-memo\n")

    def test_only_empty_cell_is_displayed_as_empty(self):
        columns = [{"name": "id", "required": True}, {"name": "amount", "type": "money"}]
        checks = [{"name": "positive", "rule": "amount > 0"}]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns, "checks": checks})
        self.write_file("in.csv", "id,amount\na,-1.00\n,2.00\n")
        self.run_clean()
        self.assertNotIn("(empty)", self.run_rowcall("groups", "--reason", "CHECK_FAILED"))
        self.assertIn("(empty)", self.run_rowcall("groups", "--reason", "MISSING"))
