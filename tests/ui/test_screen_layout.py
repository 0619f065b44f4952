"""Side panels on a wide screen, wrapped raw lines, and the column order of compared rows."""

import re

import screens

LONG_TEXT = "a long description of the goods " * 5
RULES = {"columns": [{"name": "amount", "type": "money"}, {"name": "note", "type": "text"}]}


class ScreenLayout(screens.Case):
    def test_wide_screen_displays_details_beside_list(self):
        self.review_sample("payments", width=160, height=48)
        self.wait_for_text("│ Suggested: USD_CENTS → USD × 0.01", "evt_leg_04645")
        self.press_keys("2")
        self.wait_for_text("[Dropped]", "│")
        self.press_keys("5", "o")
        self.wait_for_text("│ This rule is in force.")
        self.press_keys("8")
        self.wait_for_text("│ Value:")
        self.run_tmux("resize-window", "-x", 80, "-y", 24)
        self.wait_for_text("Value: id", without=["│"])
        self.quit_review()

    def test_long_raw_line_is_wrapped(self):
        self.review_rows(RULES, f"amount,note\n1.00,a\n2.00,b,c,{LONG_TEXT}SUFFIX\n3.00,c\n")
        self.wait_for_text("As in the file", "SUFFIX")
        self.press_keys("v")
        self.wait_for_text("Fate", "Line: 2.00,b,c,a long", "SUFFIX")
        self.press_keys("Down")
        self.wait_for_text("4 of 4", without=["Line:", "SUFFIX"])
        self.quit_review()

    def test_every_raw_line_is_wrapped_and_can_be_selected(self):
        rows = "".join(f"{n}.00,{'x' * 70} end{n}.\n" for n in range(2, 41))
        self.review_rows(RULES, "amount,note\n" + rows)
        self.press_keys("3", "v")
        self.wait_for_text("Fate", "end2.", "end3.", "end6.")
        self.press_keys("End")
        self.wait_for_text("40 of 40", "end40.", "end36.")
        self.click_text("end37.")
        self.wait_for_text("37 of 40", "end40.")
        self.press_keys("Home", "NPage")
        self.wait_for_text("> 8 clean", without=["end7."])
        self.quit_review()

    def test_raw_lines_are_not_wrapped_inside_amounts(self):
        cases = [(",", '"1,234,567.50"'), (";", "1 234 567,50"), (",", "12345.50")]
        for delimiter, amount in cases:
            names = ["note", *(f"n{i}" for i in range(8))]
            rows = [names, *(["x" * length, *[amount] * 8] for length in (1, 4, 9))]
            self.write_file("feed.json", {"rowcall": 1, "columns": [{"name": "note"}]})
            self.write_file("in.csv", "".join(delimiter.join(row) + "\n" for row in rows))
            workspace = f"feed{len(amount)}"
            self.run_clean("in.csv", "-w", workspace)
            self.open_review("-w", workspace)
            self.press_keys("3", "v")
            self.wait_for_text("Fate", "2 of 4", "? Help")
            self.wait_for_text_count(amount, 3 * 8)
            self.quit_review()

    def test_tab_names_continue_on_a_second_line(self):
        columns = [{"name": "n", "type": "integer"}, {"name": "d", "type": "date"}]
        columns[1]["on_error"] = "blank"
        checks = [{"name": "large", "rule": "n < 5", "on_error": "warn"}]
        rules = {"columns": columns, "checks": checks, "limits": [{"max_rows": 0}]}
        self.review_rows(rules, "n,d\n1,soon\n70,2026-03-13\nx,2026-03-13\n", 2)
        self.wait_for_text(
            "Quarantined Dropped Clean Values Duplicates Decisions Runs Rules\n"
            "Blanked Warned [Alerts] Tab ›"
        )
        self.click_text("Warned")
        self.wait_for_text("Blanked [Warned] Alerts", "check failed")
        self.run_tmux("resize-window", "-x", 160, "-y", 48)
        self.wait_for_text("Runs Rules Blanked [Warned] Alerts")
        self.quit_review()

    def test_selected_tab_is_separated_from_narrow_gaps(self):
        self.review_sample("customers")
        self.press_keys("8")
        self.wait_for_text("Decisions Runs [Rules] Blanked\n")
        self.quit_review()

    def test_unsplit_rows_are_listed_without_empty_columns(self):
        self.review_rows(RULES, f"amount,note\n1.00,a\n2.00,b,c,{'x' * 40}SUFFIX\n3.00,c\n")
        self.press_keys("L")
        self.wait_for_text("Line Reasons As in the file", "xSUFFIX", without=["file  "])
        self.quit_review()

    def test_range_suggestion_groups_amounts(self):
        columns = [{"name": "amount", "type": "money", "max": "250000.00"}, RULES["columns"][1]]
        self.review_rows({"columns": columns}, "amount,note\n1.00,a\n1300000.00,b\n")
        self.wait_for_text("The max is 250,000.00 now", "Move the max of amount to 1,300,000.00")
        self.press_keys("v")
        self.wait_for_text("is above the maximum of 250,000.00")
        self.quit_review()

    def test_double_payment_lists_constant_columns_last(self):
        types = {"entity": "text", "number": "id", "date": "date", "supplier": "text"}
        columns = [{"name": name, "type": kind} for name, kind in types.items()]
        rows = [
            f"Ministry,T{500000 - i * 731},2025-03-{i + 1:02},Vendor {chr(65 + i) * 4},{i + 1}7.13"
            for i in range(20)
        ]
        rows += [f"Ministry,T90025{i},2025-03-25,Spire Ltd,4465.56" for i in (4, 5)]
        self.review_rows(
            {"columns": [*columns, RULES["columns"][0]]},
            "\n".join([",".join([*types, "amount"]), *rows, ""]),
        )
        self.press_keys("5", "$", "Enter")
        self.wait_for_text_order("supplier Spire", "entity Ministry Ministry")
        self.wait_for_text(re.compile(r"nearby\snumbers\sin\snumber"), without=["typo"])
        self.quit_review()
