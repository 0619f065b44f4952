"""rowcall mappings and decide unmap."""

import harness

COLUMNS = [
    {"name": "payee", "map": "payees.csv"},
    {"name": "amount", "type": "money", "currency_as": "currency"},
]
TABLE = (
    "from,to,match,owner\n"
    "Amzn,Amazon,,ann\n"
    "uber eats,Food,prefix,bob\n"
    "uber,Taxi,prefix,cy\n"
    "Gone,Nobody,,dee\n"
)
ROWS = "payee,amount\nAMZN,$1.50\namzn ,€2.00\nUber Eats 1,$4.00\nUber 7,$8.00\nAmzn,$x\nZ,$9\n"


class Mappings(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES | {"columns": COLUMNS})
        self.write_file("payees.csv", TABLE)
        self.write_file("in.csv", ROWS)
        self.run_clean()

    def list_usage(self):
        return {e["from"]: (e["rows"], e["amounts"]) for e in self.run_json("mappings")}

    def replay_payees(self):
        return [row[0] for row in self.read_run_rows(self.run_json("replay"), "clean.csv")]

    def test_each_entry_reports_row_count_and_amount(self):
        expected = {
            "Amzn": (3, {"EUR": "2.00", "USD": "1.50"}),
            "uber eats": (1, {"USD": "4.00"}),
            "uber": (1, {"USD": "8.00"}),
            "Gone": (0, {}),
        }
        self.assertEqual(self.list_usage(), expected)
        text = self.run_rowcall("mappings", "payee")
        self.assertIn("payee: payees.csv, 4 entries, 1 unused", text)
        self.assertRegex(text, r"0 +unused +exact +Gone +Nobody")
        self.run_rowcall("mappings", "amount", expected_exit_code=64)

    def test_usage_includes_pending_decisions(self):
        self.run_rowcall("decide", "unmap", "payee", "uber eats", "--match", "prefix")
        usage = self.list_usage()
        self.assertEqual(usage["uber"], (2, {"USD": "12.00"}))
        self.assertNotIn("uber eats", usage)
        self.assertEqual(self.read_file("payees.csv"), TABLE)

    def test_entries_are_removed(self):
        self.run_rowcall("decide", "unmap", "payee", "amzn", "Gone")
        self.assertEqual(self.replay_payees(), ["AMZN", "amzn", "Food", "Taxi", "Z"])
        lines = TABLE.splitlines(keepends=True)
        self.assertEqual(self.read_file("payees.csv"), lines[0] + lines[2] + lines[3])
        self.assertIn('Remove the mappings of "amzn" and "Gone"', self.run_rowcall("log"))
        self.assertEqual(self.run_json("log")["decisions"][0]["values"], ["amzn", "Gone"])

    def test_undo_restores_the_position_and_all_cells(self):
        self.run_rowcall("decide", "unmap", "payee", "uber eats", "--match", "prefix")
        self.assertEqual(self.replay_payees()[2], "Taxi")
        self.run_rowcall("undo")
        self.assertEqual(self.replay_payees()[2], "Food")
        self.run_rowcall("decide", "unmap", "payee", "Gone", "Amzn")
        self.run_rowcall("replay")
        self.run_rowcall("undo")
        self.run_rowcall("replay")
        self.assertEqual(self.read_file("payees.csv"), TABLE)

    def test_absent_entry_is_refused(self):
        for arguments in (["payee", "uber"], ["payee", "Amzn", "Other"], ["amount", "1"]):
            self.run_rowcall("decide", "unmap", *arguments, expected_exit_code=64)
            self.assert_stderr_contains("has no exact mapping of", "rowcall mappings")

    def test_pending_removal_tolerates_a_manual_removal(self):
        self.run_rowcall("decide", "unmap", "payee", "Gone")
        self.write_file("payees.csv", TABLE.replace("Gone,Nobody,,dee\n", ""))
        self.assertEqual(self.replay_payees()[0], "Amazon")
