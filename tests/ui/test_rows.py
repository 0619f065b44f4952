"""Row views: a group's rows, a row's explanation, the raw file and the clean rows."""

import re

import harness
import screens

TYPO = "id,amount\n1,10.00\n2,2O.00\n3,30.00\n"


class RowExplanation(screens.Case):
    def test_edit_is_validated_immediately(self):
        self.review_rows({}, TYPO)
        self.press_keys("Enter", "Enter")
        self.wait_for_text("Line 3 is quarantined", "✗ amount 2O.00 not a number")
        self.press_keys("e")
        self.type_text("20,0,0")
        self.wait_for_text("✗", "Enter Save anyway")
        self.press_keys("C-u")
        self.type_text("20")
        self.wait_for_text("Passes, as 20.00", "The row will be clean")
        self.press_keys("Enter")
        self.wait_for_text("Why:")
        self.type_text("typo\r")
        self.wait_for_text("After the replay: clean", "typo")
        self.press_keys("Escape")
        self.wait_for_text("✓ 3 2O.00 2")
        self.assertIn("2,20.00", self.replay_and_quit())

    def test_selected_rows_are_dropped_in_batch(self):
        self.review_rows({}, "id,amount\n1,x\n2,x\n3,x\n4,4.00\n")
        self.press_keys("Enter", "Space", "Down", "Space", "d")
        self.wait_for_text("Drop 2 marked rows")
        self.type_text("void\r")
        self.replay_and_quit()
        dropped = self.read_file("feed.rowcall/latest/dropped.csv")
        self.assertEqual(re.findall(r"^in.csv,(\d)", dropped, re.M), ["2", "4"])

    def test_waiver_applies_to_single_row(self):
        rules = {"columns": [{"name": "id"}, {"name": "amount", "type": "money", "max": "100"}]}
        self.review_rows(rules, "id,amount\n1,250.00\n2,250.00\n")
        self.press_keys("Enter", "Down", "w")
        self.wait_for_text("Let line 3 pass", "Always: ")
        self.type_text("approved\r")
        self.assertEqual(self.replay_and_quit(), "id,amount\n2,250.00\n")


class Raw(screens.Case):
    def wait_for_underlined_text(self, text):
        pattern = r"\x1b\[(?:\d;)*4(?:;\d)*m(?:\x1b\[[\d;]*m)*([^\x1b]+)"
        self.wait_for_screen(
            lambda screen: re.findall(pattern, screen) == [text], f"only {text} underlined", "-e"
        )

    def test_context_lines_display_fates_and_highlight_cell(self):
        self.review_rows({}, 'Report\nid,amount\n"a ""1"",x","1,2,3"\n"two\nlines",1\u00a0000.00\n')
        self.press_keys("v")
        self.wait_for_text("1 dropped Report", "2 header id,amount", "> 3 quarantined")
        self.wait_for_text('4 clean "two', '5 goes on lines",1<U+00A0>000.00')
        self.wait_for_underlined_text('"1,2,3"')
        self.quit_review()

    def test_line_number_opens_line_in_any_file(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("a.csv", "id,amount\n" + "".join(f"a{n},1.00\n" for n in range(3000)))
        self.write_file("b.csv", "id,amount\nb,2.00\n")
        self.run_clean("a.csv", "b.csv")
        self.open_review()
        self.type_text(":2,500\r")
        self.wait_for_text("> 2,500 clean a2498,1.00")
        self.type_text(":9999\r")
        self.wait_for_text("Line: 9999", "3,001")
        self.press_keys("C-u")
        self.type_text("b.csv:2\r")
        self.wait_for_text("> 2 clean b,2.00")
        self.press_keys("f", "Up", "Enter", "End")
        self.wait_for_text("> 3,001 clean a2999")
        self.quit_review()

    def test_offscreen_invalid_cell_is_scrolled_into_view(self):
        self.review_rows({}, f"id,amount\n{'x' * 200},oops\n")
        self.press_keys("v")
        self.wait_for_text("xxx,oops", "from character")
        self.press_keys(*["Left"] * 10)
        self.wait_for_text("1 header id,amount", without=["from character"])
        self.quit_review()


class Clean(screens.Case):
    def test_clean_rows_are_paged_scrolled_and_sampled(self):
        self.review_sample("customers", height=16)
        self.press_keys("3")
        self.wait_for_text("[Clean]", "first_name", "1 of ")
        self.press_keys(*["Right"] * 8)
        self.wait_for_text("[Clean]", "‹", without=["first_name"])
        self.press_keys("End")
        self.wait_for_text(re.compile(r"\b(\d+) of \1\b"), without=["1 of "])
        self.press_keys("x")
        self.wait_for_text("Spot check: Line", "is clean", "In the file", "x Another")
        self.quit_review()
