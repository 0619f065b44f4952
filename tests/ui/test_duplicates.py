"""The Duplicates tab: exact matches, near duplicates, double payments and ranked sources."""

import harness
import screens

PAYMENTS = {
    "columns": [
        {"name": "date", "type": "date"},
        {"name": "supplier"},
        {"name": "invoice", "type": "id"},
        {"name": "amount", "type": "money"},
    ]
}
HEADER = "date,supplier,invoice,amount\n"
ROWS = [
    "2025-03-03,Northgate Cleaning Ltd,INV-20417,1840.00\n",
    "2025-03-04,Harbour Print,HP-7781,96.00\n",
    "2025-03-04,Fenwick Couriers,FC-5520,310.00\n",
    "2025-03-07,NORTHGATE CLEANING LIMITED,INV20417,1840.00\n",
    "2025-03-08,Harbour Prnt,HP-7781,96.00\n",
    "2025-03-09,Fenwick Couriers,FC-5520,310.00\n",
    "2025-04-03,Northgate Cleaning Ltd,INV-20988,1840.00\n",
]
CONTACTS = {
    "columns": [{"name": "id", "type": "id"}, {"name": "source"}, {"name": "phone"}],
    "dedupe": {"key": ["id"], "keep": "first"},
}
CONTACT_ROWS = "id,source,phone\n1,fax,111\n1,web,\n2,web,222\n2,crm,\n"


def format_rows(*indexes):
    return HEADER + "".join(ROWS[index] for index in indexes)


class ExactMatches(screens.Case):
    def test_search_saves_no_decisions(self):
        self.review_rows(PAYMENTS, format_rows(*range(7)))
        self.press_keys("5", "Down", "Space", "Down", "Space")
        self.wait_for_text("2 groups, with 2 repeated rows worth 2,150.00", "2 with differences")
        self.press_keys("Enter")
        self.wait_for_text("1,840.00 2 differ", "≠ invoice INV-20417 INV-20988")
        self.quit_review()
        self.assertEqual(self.run_json("log")["decisions"], [])

    def test_groups_are_searched_sorted_and_filtered(self):
        rows = "zinc,900.00\n" * 2 + "apple,5.00\n" * 3 + "mint,1200.00\nmint,1300.00\n"
        self.review_rows({}, "id,amount\n" + rows)
        self.press_keys("5", "Enter")
        self.wait_for_text("3 groups, with 4 repeated rows worth 2,210.00", "> 1,300.00")
        self.press_keys("/", *"1,200", "Enter")
        self.wait_for_text("1 group, with 1 repeated row worth 1,300.00, of 3", without=["zinc"])
        self.press_keys("Escape")
        self.wait_for_text("zinc")
        self.press_keys("s", "Down", "Enter")
        self.wait_for_text("> 10.00 3 identical apple")
        self.press_keys("Y")
        self.wait_for_text("Treat line 4, line 5 and line 6 as the same")
        self.press_keys("f", "Down", "Enter")
        self.wait_for_text("2 groups, with 2 repeated rows worth 2,200.00", without=["apple"])
        self.press_keys("s", "Down", "Down", "Enter")
        self.wait_for_text("> 1,300.00 2 differ mint\n900.00 2 identical zinc")
        self.quit_review()

    def test_selected_columns_set_key_without_dropping_differing_rows(self):
        rules = {"dedupe": {"key": ["id"], "keep": "last"}}
        self.review_rows(rules, "id,amount,note\n1,5.00,a\n2,6.00,a\n3,7.00,b\n")
        self.press_keys("5", "End", "Space", "a")
        self.wait_for_text("Make these columns the key", "withdraws 2 rows, 11.00")
        self.press_keys("Enter")
        self.assertEqual(self.replay_and_quit(), "id,amount,note\n3,7.00,b\n")
        self.assertEqual(self.run_json("groups")[0]["reason"], "DUPLICATE_CONFLICT")

    def test_differing_row_of_a_large_group_is_shown(self):
        self.review_rows({}, "id,amount\n" + "1,5.00\n" * 4 + "1,6.00\n")
        self.press_keys("5", "Enter")
        self.wait_for_text("line 2 line 6", "≠ amount 5.00 6.00")
        self.quit_review()

    def test_decision_applies_only_to_selected_rows(self):
        self.review_rows({}, "id,amount\n1,5.00\n1,6.00\n1,7.00\n")
        self.press_keys("5", "Enter", "Enter", "Right", "Space", "Right", "Space", "Y")
        self.wait_for_text("Treat line 3 and line 4 as the same")
        self.assertEqual(self.replay_and_quit(), "id,amount\n1,5.00\n1,6.00\n")

    def test_answer_for_first_and_last_rows_does_not_resolve_group(self):
        self.review_rows({}, "id,amount\n1,5.00\n1,6.00\n1,7.00\n")
        self.press_keys("5", "Enter", "Enter", "Space", "Right", "Right", "Space", "Y")
        self.wait_for_text("Treat line 2 and line 4 as the same")
        self.press_keys("5", "Enter")
        self.wait_for_text("3 differ", without=["✓"])
        self.quit_review()


class DoublePayments(screens.Case):
    def open_queue(self):
        self.review_rows(PAYMENTS, format_rows(*range(7)))
        self.press_keys("5", "$", "Enter")
        self.wait_for_text("Double payments: 3 groups", "worth 2,246.00", "≠ supplier Northgate")

    def test_same_distinct_and_skip_actions_update_queue(self):
        self.open_queue()
        self.press_keys("Y", "N", ".")
        self.wait_for_text("✓ 1,840.00 2 same", "✓ 310.00 2 distinct", "○ 96.00")
        self.assertEqual(self.replay_and_quit(), format_rows(0, 1, 2, 4, 5, 6))
        self.open_review()
        self.press_keys("5", "$", "Enter")
        self.wait_for_text("Double payments: 1 group", "96.00")
        self.quit_review()

    def test_undo_reopens_the_group(self):
        self.open_queue()
        self.press_keys("Y")
        self.wait_for_text("✓ 1,840.00")
        self.press_keys("u")
        self.wait_for_text("Undone", without=["✓"])
        self.quit_review()

    def test_bulk_accept_omits_excluded_group(self):
        self.open_queue()
        self.press_keys("*")
        self.wait_for_text("3 of 3", "withdraws 3 rows, 2,246.00")
        self.press_keys("Down", "Space")
        self.wait_for_text("withdraws 2 rows, 1,936.00")
        self.press_keys("Enter")
        self.assertEqual(self.replay_and_quit(), format_rows(0, 1, 2, 5, 6))

    def test_search_is_saved_as_rule(self):
        self.open_queue()
        self.press_keys("a")
        self.wait_for_text("Quarantine the later rows", "withdraws 3 rows, 2,246.00")
        self.press_keys("Enter")
        self.assertEqual(self.replay_and_quit(), format_rows(0, 1, 2, 6))

    def test_double_payment_is_found_in_earlier_delivery(self):
        self.write_file("feed.json", harness.BASE_RULES | PAYMENTS)
        self.write_file("first.csv", format_rows(0, 1))
        self.run_clean("first.csv")
        self.review_rows(PAYMENTS, format_rows(2, 3))
        self.press_keys("5", "$", "Enter")
        self.wait_for_text("1 group", "delivery 1, line 2 line 3")
        self.press_keys("A")
        self.wait_for_text("none among 2 rows")
        self.press_keys("A", "Y")
        self.assertEqual(self.replay_and_quit(), format_rows(2))


class Keepers(screens.Case):
    def test_sources_are_ranked(self):
        self.review_rows(CONTACTS, CONTACT_ROWS)
        self.press_keys("5", "o")
        self.wait_for_text('source "web" first 1 -1')
        self.press_keys("e", "End", "Enter", "End", "Enter")
        self.wait_for_text("crm, then web, then fax")
        self.press_keys("Enter")
        self.assertEqual(self.replay_and_quit(), "id,source,phone\n1,web,\n2,crm,\n")

    def test_merge_rule_shows_filled_cell_count(self):
        self.review_rows(CONTACTS | {"dedupe": {"key": ["id"], "keep": "last"}}, CONTACT_ROWS)
        self.press_keys("5", "o", "End")
        self.wait_for_text("as now, merged 2 +2")
        self.press_keys("a", "Enter")
        self.assertEqual(self.replay_and_quit(), "id,source,phone\n1,web,111\n2,crm,222\n")

    def test_correction_is_compared_with_the_published_row_and_preferred(self):
        rules = {"dedupe": {"key": ["id"], "across": 7}}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("first.csv", "id,amount\n1,5.00\n")
        self.run_clean("first.csv")
        self.review_rows(rules, "id,amount\n1,6.00\n2,7.00\n")
        self.wait_for_text("Replace the earlier", "releases 1 row, 6.00;", "withdraws 1 row, 5.00")
        self.press_keys("Enter", "c")
        self.wait_for_text("≠ amount 5.00 6.00")
        self.press_keys("p")
        self.assertEqual(self.replay_and_quit(), "id,amount\n1,6.00\n2,7.00\n")
        self.assertIn("13.00", self.run_rowcall("status"))
