"""The review's prices, which share a baseline until the workspace changes."""

import harness
import screens

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money", "currency": "USD"},
    {"name": "status", "type": "category", "values": ["active", "closed"]},
    {"name": "region", "type": "category", "values": ["north", "south"]},
    {"name": "supplier"},
]
ROWS = """id,amount,status,region,supplier
1,1.00,active,north,Acme Trading
2,2.00,active,north,Acme Trading
3,4.00,active,north,ACME TRADING
4,800.00,actve,north,Zed
5,16.00,actve,soutth,Zed
6,32.00,active,soutth,Zed
"""


class SharedBaseline(screens.Case):
    def setUp(self):
        super().setUp()
        self.review_rows({"columns": COLUMNS, "limits": []}, ROWS)
        self.wait_for_text("actve → active", "releases 1 row, USD 800.00")

    def test_price_follows_decision_and_undo(self):
        self.press_keys("a")
        self.wait_for_text("soutth → south", "releases 2 rows, USD 48.00")
        self.press_keys("u", "End")
        self.wait_for_text("soutth → south", "releases 1 row, USD 32.00")
        self.quit_review()

    def test_price_follows_decision_of_another_process(self):
        self.run_rowcall("decide", "drop", "7", "--note", "test")
        self.press_keys("Down")
        self.wait_for_text("soutth → south", "moves no rows")
        self.quit_review()

    def test_price_follows_edited_rules_file(self):
        columns = [*COLUMNS[:2], {"name": "status"}, *COLUMNS[3:]]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns, "limits": []})
        self.press_keys("Down")
        self.wait_for_text("soutth → south", "releases 2 rows, USD 48.00")
        self.quit_review()

    def test_price_of_column_without_rejects(self):
        self.press_keys("4", "End", "Enter", "a")
        self.wait_for_text("changes 1 clean row")
        self.press_keys("Escape")
        self.wait_for_text(without=["changes 1 clean row"])
        self.quit_review()
