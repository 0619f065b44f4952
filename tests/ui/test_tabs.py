"""Values, Duplicates, Runs and Alerts."""

import harness
import screens

SUPPLIERS = {"columns": [{"name": "supplier"}, {"name": "amount", "type": "money"}]}
SPELLINGS = ["Northfield Mills"] * 3 + [
    "NORTHFIELD MILLS", "Northfield Mills, Inc.", "Northfeld Mills", "Valley Power"
]
KEYED = {
    "columns": [*harness.BASE_RULES["columns"], {"name": "paid", "type": "date"}],
    "dedupe": {"key": ["id"], "keep": "first"},
}
REPEATS = "id,amount,paid\n1,10.00,2025-01-01\n1,15.00,2025-02-01\n" + "2,7.00,2025-01-01\n" * 2


class Values(screens.Case):
    def setUp(self):
        super().setUp()
        # The amount is the evidence that Northfeld Mills is a typo.
        rows = [[name, "2.00" if name == "Valley Power" else "1.00"] for name in SPELLINGS]
        self.review_rows(SUPPLIERS, [["supplier", "amount"], *rows])
        self.press_keys("4", "Enter")

    def open_supplier_values(self):
        return {
            line.rpartition(",")[0].strip('"') for line in self.replay_and_quit().splitlines()[1:]
        }

    def test_cluster_merge_displays_member_list_first(self):
        self.wait_for_text("6 6.00 Northfield Mills 4 spellings", "● Northfeld Mills")
        self.press_keys("a")
        self.wait_for_text("Merge into Northfield Mills", "● NORTHFIELD MILLS", without=["pending"])
        self.press_keys("Enter")
        self.assertEqual(self.open_supplier_values(), {"Northfield Mills", "Valley Power"})

    def test_cluster_merge_supports_excluding_value(self):
        self.type_text("\r/inc\r ")
        self.wait_for_text("○ 1 1.00 Northfield Mills, Inc.")
        self.press_keys("a", "Enter")
        remaining_values = {"Northfield Mills", "Northfield Mills, Inc.", "Valley Power"}
        self.assertEqual(self.open_supplier_values(), remaining_values)

    def test_all_search_results_are_mapped(self):
        self.type_text("b/north\r*m")
        self.wait_for_text("Map 4 values of supplier", "> Northfield Mills")
        self.type_text("NM Group")
        self.wait_for_text("New: supplier has never had")
        self.press_keys("Enter")
        self.wait_for_text("→ NM Group")
        self.assertEqual(self.open_supplier_values(), {"NM Group", "Valley Power"})


class ShortForms(screens.Case):
    def test_abbreviations_are_merged_and_compound_values_excluded(self):
        equivalent_values = ["Net Thirty Days"] * 3 + [
            "net thirty days",
            "NTD",
            "Net Thirty",
            "NT",
            "thirty",
        ]
        distinct_values = ["NTD/COD", "Net Thirty Days or Cash", "Net Sixty"]
        rows = [[name, "1.00"] for name in equivalent_values + distinct_values]
        self.review_rows(SUPPLIERS, [["supplier", "amount"], *rows])
        self.press_keys("4", "Enter", "o")
        self.wait_for_text("Merge into Net Thirty Days", "● 1 1.00 NT a short form", "6 marked")
        self.press_keys("a", "Enter")
        kept_values = {line.rpartition(",")[0] for line in self.replay_and_quit().splitlines()[1:]}
        self.assertEqual(kept_values, {"Net Thirty Days", *distinct_values})
        self.assertLess(self.keystroke_count, 10)


class Duplicates(screens.Case):
    def test_keeper_rule_selection_is_applied(self):
        self.review_rows(KEYED, REPEATS)
        self.press_keys("5", "o")
        self.wait_for_text("4 rows in 2 keys", "1 key with identical rows", "1 whose rows differ")
        self.wait_for_text("(now)", "1 – +5.00")
        self.press_keys("Down")
        self.wait_for_text("Net: +5.00", "Gross: 5.00")
        self.press_keys("a", "Enter")
        self.wait_for_text("✓ last", "releases 1 row, 15.00; withdraws 1 row, 10.00")
        self.assertIn("1,15.00", self.replay_and_quit())

    def test_prefer_selects_keeper_row(self):
        self.review_rows(KEYED, REPEATS)
        self.press_keys("5", "o", "Enter")
        self.wait_for_text("1 2 differ line 2", "2 2 identical", "≠ amount 10.00 15.00")
        self.press_keys("f", "End", "Enter")
        self.wait_for_text("1 of 1", without=["differ"])
        self.press_keys("f", "Home", "Enter", "Enter")
        self.wait_for_text("line 2, kept [line 3]")
        self.press_keys("p")
        self.wait_for_text("[line 3 ✓]")
        self.assertIn("1,15.00", self.replay_and_quit())

    def test_dropped_duplicate_is_compared_with_keeper_row(self):
        self.review_rows(KEYED, REPEATS)
        self.press_keys("2", "Enter", "c")
        self.wait_for_text("≠ paid 2025-01-01 2025-02-01")
        self.quit_review()

    def test_composite_key_is_displayed_comma_separated(self):
        self.review_rows(KEYED | {"dedupe": {"key": ["id", "paid"]}}, REPEATS)
        self.press_keys("2", "Enter")
        self.wait_for_text("2, 2025-01-01", without=["␟"])
        self.press_keys("c")
        self.wait_for_text("Rows with the key 2, 2025-01-01", without=["␟"])
        self.quit_review()


class Deliveries(screens.Case):
    def clean_delivery(self, name, text):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file(name, text)
        self.run_clean(name)

    def test_deliveries_tab_lists_previous_delivery(self):
        self.clean_delivery("monday.csv", "id,amount\n1,5.00\n2,6x\n")
        self.clean_delivery("tuesday.csv", "id,amount\n3,7.00\n4,1.00\n")
        self.open_review()
        self.press_keys("7")
        self.wait_for_text("Clean in all: 3 rows, 13.00")
        self.wait_for_text("1 monday.csv today open 1 1", "2 tuesday.csv today done")
        self.press_keys("Down", "Enter", "Enter", "e")
        self.type_text("6\rstray letter\r")
        self.wait_for_text("monday.csv · run 1", "1 decision pending")
        self.press_keys("r", "Enter", "Enter", "7")
        self.wait_for_text("Clean in all: 4 rows, 19.00")
        self.quit_review()

    def test_drift_is_displayed(self):
        for delivery_index, width in enumerate([7, 7, 5]):
            rows = [[f"{41200 + n:0{width}}", n % 9 + delivery_index] for n in range(50)]
            self.clean_delivery(f"{delivery_index}.csv", [["id", "amount"], *rows])
        self.open_review()
        self.wait_for_text("[Alerts]", "Drift", "7 characters")
        self.press_keys("7")
        self.wait_for_text("Drift: id", "7 characters")
        self.quit_review()

    def test_held_run_initially_displays_hold(self):
        self.review_rows({}, "id,amount\n1,5.00\nTotal,6.00\n", expected_exit_code=2)
        self.wait_for_text(
            "HELD", "[Alerts]", "Why nothing was published", "6.00", "5.00", "P Publish"
        )
        self.press_keys("v")
        self.wait_for_text("> 3 dropped Total,6.00")
        self.press_keys("Escape", "P")
        self.type_text("the footer is stale\r")
        self.wait_for_text("✓ Held")
        self.assertEqual(self.replay_and_quit(), "id,amount\n1,5.00\n")

    def test_reject_limit_hold_references_queue(self):
        self.review_rows(
            {"limits": [{"max_rows": 0}]}, "id,amount\n1,5x\n2,6.00\n", expected_exit_code=2
        )
        self.wait_for_text("[Alerts]", "Press 1 to see the quarantined rows")
        self.quit_review()

    def test_held_delivery_accepts_dismissal(self):
        self.review_rows({}, "id,amount\n1,5.00\nTotal,6.00\n", expected_exit_code=2)
        self.type_text("dresent\r")
        self.press_keys("r", "Enter", "Enter", "7")
        self.wait_for_text("set aside")
        self.quit_review()

    def test_question_answer_releases_hold(self):
        self.write_file(
            "in.csv", "Date,Status,Amount\n2025-03-14,Paid,4.00\n2025-03-15,Declined,9.00\n"
        )
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.run_clean(expected_exit_code=2)
        self.open_review()
        self.wait_for_text("[Alerts]", "1 of 1", "The run is held until this is answered.")
        self.press_keys("Enter")
        self.wait_for_text("Choose", "lets the run publish")
        self.press_keys("Enter")
        self.wait_for_text("✓ Question")
        self.assertEqual(self.replay_and_quit().count("2025-"), 1)

    def test_open_questions_are_listed_first(self):
        self.write_file("in.csv", "paid,amount\n03/04/2025,5.00\n05/06/2025,6.50\n")
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.run_clean(expected_exit_code=(0, 2))
        self.open_review()
        self.wait_for_text("[Alerts]", "Question", "03/04/2025")
        self.press_keys("Enter")
        self.wait_for_text("April", "March", "releases 2 rows")
        self.press_keys("Enter")
        self.wait_for_text("✓ Question")
        self.assertEqual(self.replay_and_quit().count("2025-"), 2)
