"""Category columns, wider mappings, examples and unmatched table rows in the review."""

import csv
import io
import random

import screens

# By account: the forms of a merchant's payee, in which {} is a reference.
MERCHANTS = {
    "Shopping": ["AMZN Mktp US*{}", "AMZN Digital*{}"],
    "Food": ["CARD PAYMENT TO TESCO STORES {}", "TESCO EXPRESS {}"],
    "Coffee": ["SQ *BLUE BOTTLE {}"],
    "Music": ["PAYPAL *SPOTIFY {}"],
    "Games": ["PAYPAL *STEAMGAMES {}"],
    "Fuel": ["POS {} SHELL OIL"],
    "Taxi": ["UBER *TRIP {}", "Uber BV {}"],
    "Car": ["BP {} LONDON"],
}
STATEMENT_RULES = {
    "columns": [{"name": "payee"}, {"name": "amount", "type": "money", "currency": "USD"}]
}


def make_statement(seed):
    """Return the text of a statement with 5 variants of each merchant, and each one's account."""
    rng = random.Random(seed)
    accounts = {
        forms[index % len(forms)].format(rng.randrange(1000, 10**6)): account
        for account, forms in MERCHANTS.items()
        for index in range(5)
    }
    rows = "".join(f"{payee},{rng.randrange(1, 99)}.50\n" for payee in accounts)
    return "payee,amount\n" + rows, accounts


def read_accounts(clean_text):
    return {row["payee"]: row["account"] for row in csv.DictReader(io.StringIO(clean_text))}


class Categories(screens.Case):
    def test_pattern_mappings_cover_variants_and_next_delivery(self):
        text, accounts = make_statement(1)
        self.review_rows(STATEMENT_RULES, text)
        self.press_keys("4", "n")
        self.wait_for_text("Sort payee into categories")
        self.type_text("account")
        self.press_keys("Enter")
        # The cursor moves to the first unmapped value in this order.
        order = dict.fromkeys(accounts[payee] for payee in sorted(accounts))
        for index, account in enumerate(order):
            self.wait_for_text(f"{40 - 5 * index} values without a category")
            self.press_keys("Enter")
            self.type_text(account)
            self.press_keys("Enter")
            variants = [payee for payee in accounts if accounts[payee] == account]
            self.wait_for_text(f"Which values are {account}?", "5 values", "USD", *variants)
            self.press_keys("Enter")
        self.wait_for_text("0 values without a category. Press r")
        self.assertEqual(read_accounts(self.replay_and_quit()), accounts)
        self.assertEqual(self.run_rowcall("log").count("Map values that"), 8)
        self.assertEqual(self.keystroke_count, 38 + sum(map(len, MERCHANTS)))

        text, accounts = make_statement(2)
        self.write_file("next.csv", text)
        report = self.run_clean("next.csv")
        self.assertEqual(read_accounts(self.read_run_file(report, "clean.csv")), accounts)

    def test_queue_shows_values_matched_by_earlier_mapping_row(self):
        self.write_file("accounts.csv", "from,to,match\nuber eats,Food,prefix\n")
        account = {"name": "account", "source": "payee", "type": "category", "map": "accounts.csv"}
        self.review_rows(
            {"columns": [*STATEMENT_RULES["columns"], account], "limits": []},
            "payee,amount\nUBER TRIP 1,9.00\nUBER BV 2,5.00\nUBER EATS 3,7.00\n",
        )
        self.press_keys("m")
        self.type_text("Taxi")
        self.press_keys("Enter")
        self.wait_for_text("Which values are Taxi?", "an earlier row takes 1 more")
        self.press_keys("Up", "Up")
        self.wait_for_text("UBER EATS 3 1 row USD 7.00 stays Food (line 2)", "releases 2 rows")
        self.press_keys("Enter")
        self.assertEqual(len(read_accounts(self.replay_and_quit())), 3)


class ExamplesAndUnmatchedRows(screens.Case):
    def test_example_is_recorded_from_a_cell(self):
        columns = [{"name": "day", "type": "date", "order": "dmy"}]
        self.review_rows({"columns": columns}, "day\n03/04/2025\n")
        self.press_keys("3", "Enter", "E")
        self.wait_for_text("Record an example", "Expected: 2025-04-03")
        self.press_keys("Enter")
        self.wait_for_text('Saved: Expect "03/04/2025" in day')
        self.replay_and_quit()
        self.assertIn("1 of 1 example", self.run_rowcall("test"))

    def test_unmatched_tab_lists_and_searches_table_rows(self):
        self.write_file("orders.csv", "id,total\nO1,1.00\nO2,2.00\nO3,3.00\n")
        lookup = {"column": "order", "table": "orders.csv", "key": "id", "report_unmatched": True}
        self.review_rows({"columns": [{"name": "order"}], "lookups": [lookup]}, "order\nO1\n")
        self.press_keys("BTab")
        self.wait_for_text("[Unmatched]", "orders.csv 3 O2 2.00", "O3", without=["O1"])
        self.press_keys("/", "o", "3", "Enter")
        self.wait_for_text("O3", without=["O2"])
        self.quit_review()
