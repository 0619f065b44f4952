"""Every state of the review shows the user a next step."""

import screens


class NextSteps(screens.Case):
    def test_empty_queue_displays_clean_output_path(self):
        self.review_rows({}, "id,amount\n1,5.00\n\n2,6.00\n")
        self.wait_for_text("2 See the rows that were dropped", "3 See the clean rows", "/clean.csv")
        self.quit_review()

    def test_unparsable_line_accepts_replacement(self):
        self.review_rows({}, "id,amount\n1,5.00\n2,1,200.00\n3,1.00\n")
        self.press_keys("e")
        self.wait_for_text("Edit all of line 3", "New text: 2,1,200.00", "✗ the row has 3 cells")
        self.press_keys("Enter")
        self.wait_for_text("one cell for each column")
        self.press_keys(*["Left"] * 6, "BSpace")
        self.wait_for_text("✓ The row will be clean")
        self.press_keys("Enter")
        self.type_text("a stray comma\r")
        self.assertEqual(self.replay_and_quit(), "id,amount\n1,5.00\n2,1200.00\n3,1.00\n")
        self.wait_for_text(
            "Run 2: 1,206.00 clean, with nothing left to review.", "Clean rows: feed.rowcall/"
        )

    def test_quit_prints_replay_command_for_current_workspace(self):
        self.write_file("other.rowcall/review.db", "")
        self.copy_samples()
        self.run_clean("sample-data/payments.csv", rules="rules/payments.json")
        self.open_review("-w", "payments.rowcall")
        self.press_keys("a")
        self.wait_for_text("1 decision pending")
        self.quit_review()
        self.wait_for_text("not yet applied", "Next: rowcall replay -w payments.rowcall")

    def test_clean_view_displays_amounts_first(self):
        self.review_sample("customers")
        self.press_keys("3")
        self.wait_for_text("Line balance currency")
        self.quit_review()

    def test_setting_search_matches_partial_name(self):
        self.review_rows({}, "id,amount\n1,5.00\n2,tbc\n")
        self.wait_for_text("To change the rules instead, press =.")
        self.press_keys("=")
        self.wait_for_text("Change a setting", "> amount.")
        self.type_text("miss\r")
        self.wait_for_text("amount.missing", "It takes:")
        self.type_text("tbc\r")
        self.assertEqual(self.replay_and_quit(), "id,amount\n1,5.00\n2,\n")
        self.open_review()
        self.type_text("=amount.missing\r")
        self.wait_for_text('It is now: ["tbc"]')

    def test_single_value_problem_displays_value(self):
        self.review_rows({}, "id,amount\n1,5.00\n2,6x\n")
        self.press_keys("b", "Down", "Enter")
        self.wait_for_text("amount 6x not a number", without=["Group by ─", "1 value"])
        self.quit_review()

    def test_queue_supports_all_sort_orders(self):
        self.review_rows({}, "id,amount\n1,b\n2,Cc\n3,Cc\n4,A?\n")
        orders = [("Cc", "b", "A?"), ("A?", "b", "Cc"), ("b", "Cc", "A?")]
        for down_count, values in enumerate(orders, 1):
            self.press_keys("s", "Home", *["Down"] * down_count, "Enter", "End")
            self.wait_for_text("3 of 3", f"── {values[-1]}", without=["Sort by"])
            self.wait_for_text_order(*(f"amount {value} not a number" for value in values))
        self.quit_review()

    def test_hidden_total_alert_supports_drop(self):
        rows = "id,amount\na,5.00\nb,6.00\nc,7.00\n"
        self.review_rows({}, rows + "Total for March,18.00\n", expected_exit_code=2)
        self.wait_for_text("Held at line 5", "this row", "Drop line 5", "> 5 Total for March,18.00")
        self.press_keys("Enter")
        self.type_text("a total\r")
        self.wait_for_text("✓ Held")
        self.assertEqual(self.replay_and_quit(), rows)

    def test_saved_replacement_message_shows_suggestion_title(self):
        columns = [{"name": "size", "type": "decimal"}, {"name": "amount", "type": "money"}]
        self.review_rows({"columns": columns}, "size,amount\n12 oz,1.00\n16 oz,2.00\n8 oz,3.00\n")
        self.wait_for_text("Suggested: Remove the unit")
        self.press_keys("a")
        self.wait_for_text('Saved: Remove the unit "oz" from size')
        self.quit_review()

    def test_long_names_do_not_truncate_run_number(self):
        name = "statements_of_the_savings_bank_2025"
        self.write_file(f"{name}.csv", "id,amount\n1,5.00\n2,6.50\n")
        self.run_rowcall(f"{name}.csv")
        self.open_review()
        self.wait_for_text(f"{name}.csv · run 1")
        self.quit_review()
