"""Row lists: sorting, filters, totals, profiles, saving, copying and the column layout."""

import base64
import re
import shlex

import harness
import screens

RULES = {
    "columns": [
        {"name": "Entity"},
        {"name": "Expense type"},
        {"name": "Supplier"},
        {"name": "Date", "type": "date"},
        {"name": "Amount", "type": "money", "currency": "GBP"},
    ]
}
SUPPLIERS = ["Acme Ltd", "Bolt and Nut Manufacturing Company of Leeds", "Crane plc"]
# Payment n is n * 100.00, and the payments are shuffled.
ROWS = [
    ["Health", f"Type {n % 2}", SUPPLIERS[n % 3], f"2025-0{1 + n % 4}-{1 + n % 28:02}", f"{n}00.00"]
    for n in (1 + index * 7 % 60 for index in range(60))
]
HEADER = [column["name"] for column in RULES["columns"]]


class Case(screens.Case):
    def review_payments(self, extra_rows=(), **size):
        self.review_rows(RULES, [HEADER, *ROWS, *extra_rows], **size)

    def wait_for_first_amounts(self, expected):
        def is_expected(screen):
            amounts = re.findall(r"^ [> ] +\d+ +([\d,]+\.\d\d)  ", screen, re.M)
            return amounts[: len(expected)] == expected

        self.wait_for_screen(is_expected, f"a list that starts with {expected}")


class Questions(Case):
    def test_sort_lists_largest_payments_first(self):
        self.review_payments()
        self.press_keys("3", "s")
        self.wait_for_text("▼Amount", "60 rows · GBP 183,000.00")
        self.wait_for_first_amounts([f"{n * 100:,}.00" for n in range(60, 50, -1)])
        self.assertLessEqual(self.keystroke_count, 8)
        self.press_keys("s")
        self.wait_for_first_amounts(["100.00", "200.00"])
        self.press_keys("Escape")
        self.wait_for_text("60 rows", without=["▲"])
        self.quit_review()

    def test_supplier_filter_shows_matching_rows_and_sum(self):
        self.review_payments()
        self.press_keys("3", "Right", "Right", "Down", "+")
        self.wait_for_text("20 rows · GBP 61,000.00 · Supplier = Crane plc", without=["Acme"])
        self.assertLessEqual(self.keystroke_count, 8)
        self.press_keys("Escape")
        self.wait_for_text("60 rows")
        self.press_keys("-")
        self.wait_for_text("40 rows · GBP 124,000.00 · Supplier ≠ Bolt")
        self.type_text("/ACME\r")
        self.wait_for_text("20 rows · GBP 63,000.00", "search “ACME”")
        self.quit_review()

    def test_totals_are_grouped_by_month(self):
        self.review_payments()
        self.press_keys("3", "t", "Enter")
        self.wait_for_text("2025-01 15 48,000.00 GBP ■", "2025-04 15 46,500.00 GBP ■")
        self.assertLessEqual(self.keystroke_count, 8)
        # The bar of January is longer than the bar of February.
        self.wait_for_text(re.compile(r"2025-01 .* GBP (■+)■+\n2025-02 .* GBP \1\n"))
        self.type_text("tsupp\r")
        self.wait_for_text("by month(Date) and Supplier", "2025-01 Acme Ltd 5 18,000.00")
        self.press_keys("Enter")
        self.wait_for_text("5 rows · GBP 18,000.00 · month(Date) = 2025-01 · Supplier = Acme Ltd")
        self.press_keys("Escape")
        self.wait_for_text("Totals of the clean rows")
        self.type_text("S\r")
        self.wait_for_text("Saved 12 totals to totals.csv")
        self.assertIn("2025-01,Acme Ltd,5,18000.00\n", self.read_file("totals.csv"))
        self.quit_review()

    def test_search_filters_group_totals_and_overall_sum(self):
        self.review_payments()
        self.type_text("3tsupp\r")
        self.wait_for_text("by Supplier", "1 of 3")
        self.type_text("/no such\r")
        self.wait_for_text("No total matches", "0 rows")
        self.type_text("/ACME\r")
        self.wait_for_text("20 rows · GBP 63,000.00", "1 of 1")
        self.type_text("S\r")
        self.wait_for_text("Saved 1 total to totals.csv")
        self.assertEqual(self.read_file("totals.csv").splitlines()[1:], ["Acme Ltd,20,63000.00"])
        self.press_keys("Escape")
        self.wait_for_text("60 rows", "1 of 3")
        self.quit_review()

    def test_filter_completes_names_and_reports_errors(self):
        self.review_payments()
        self.type_text("3fexp\t = 'Type 1' and amo\t > 'x'\r")
        self.wait_for_text("Filter: [Expense type] = 'Type 1' and Amount > 'x'", "is text, but")
        self.press_keys("C-w")
        self.type_text("5600\r")
        self.wait_for_text("2 rows · GBP 11,600.00")
        self.type_text("f\x15round(1 / (_line - 5), 0) = 1\r")
        self.wait_for_text("in.csv line 5:", "divides by zero")
        self.press_keys("Escape")
        self.wait_for_text("60 rows")
        self.quit_review()

    def test_profile_has_counts_range_and_histogram(self):
        self.review_payments([["Health", "Type 0", "", "2025-01-01", "100.00"]])
        self.press_keys("3", "i")
        self.wait_for_text(
            "61 rows · 60 distinct · 0 empty",
            "From 100.00 to 6,000.00 · median 3,000.00",
            "> 100.00 2 │ 0 10 ■",
            "│ 6,000 1 ■",
        )
        self.press_keys("Escape")
        self.wait_for_text("The rows of clean.csv")
        self.press_keys("Right", "i")
        self.wait_for_text("Profile of Date", "│ 2025-01-01 16 ■", "│ 2025-04-01 15 ■")
        self.press_keys("Escape")
        self.wait_for_text("The rows of clean.csv")
        self.press_keys("Right", "i")
        self.wait_for_text("3 distinct · 1 empty", "> Acme Ltd 20 ■")
        self.press_keys("Enter")
        self.wait_for_text("20 rows · GBP 63,000.00")
        self.quit_review()

    def test_histogram_of_skewed_amounts_uses_powers_of_ten(self):
        self.review_payments([["Health", "Type 0", "Crane plc", "2025-01-01", "9000000.00"]])
        self.press_keys("3", "i")
        self.wait_for_text("│ 100 9 ■", "│ 1,000 51 ■", "│ 10,000 0\n", "│ 1,000,000 1 ")
        self.quit_review()


class Scopes(Case):
    def test_quarantined_rows_are_listed_saved_and_selected(self):
        self.review_payments(
            [["Health", "a", "=1+2", "2025-01-01", "5.00"], ["Health", "b", "B", "2025-01-02", "x"]]
        )
        self.press_keys("L")
        self.wait_for_text("The quarantined rows", "2 rows · GBP 5.00 · 1 unreadable amount")
        self.type_text("Sin.csv\r")
        self.wait_for_text("in.csv exists")
        self.type_text("\x15out.csv\r")
        self.wait_for_text("Saved 2 rows to out.csv")
        self.assertIn(",'=1+2,", self.read_file("out.csv"))
        self.type_text("f_line = 63\r*d")
        self.wait_for_text("Drop 1 marked row")
        self.type_text("void\r")
        self.replay_and_quit()
        self.assertIn("in.csv,63,", self.read_file("feed.rowcall/latest/dropped.csv"))

    def test_all_deliveries_scope_preserves_filter_and_opens_source_run(self):
        self.write_file("feed.json", harness.BASE_RULES | RULES)
        self.write_file("old.csv", [HEADER, ["Health", "a", "Acme Ltd", "2024-12-01", "9000.00"]])
        self.run_clean("old.csv")
        self.review_payments()
        self.type_text("3fSupplier = 'Acme Ltd'\rAs")
        self.wait_for_text("clean rows of 2 deliveries", "21 rows · GBP 72,000.00", "> 2 9,000.00")
        self.press_keys("Enter")
        self.wait_for_text("old.csv · run 1", "Line 2 is clean")
        self.quit_review()

    def test_cell_is_sent_to_the_clipboard(self):
        self.review_payments()
        log = self.directory / "terminal.log"
        self.run_tmux("pipe-pane", f"cat > {shlex.quote(str(log))}")
        self.press_keys("3", "s", "y")
        sequence = b"\x1b]52;c;" + base64.b64encode(b"6000.00") + b"\a"
        self.wait_until(lambda: log.exists() and sequence in log.read_bytes(), "no OSC 52 sequence")
        self.quit_review()


class Layout(Case):
    def test_stake_date_and_name_precede_constant_columns(self):
        self.review_payments(width=160, height=48)
        self.press_keys("3")
        self.wait_for_text(
            "Line Amount Date Supplier Expense type Entity │", f"│ Supplier {SUPPLIERS[1][:20]}"
        )
        self.quit_review()

    def test_layout_persists_until_reset(self):
        self.review_payments()
        self.press_keys("3", "Right", "H", "!", ">", ">", ">")
        self.wait_for_text("Line Supplier Amount", SUPPLIERS[1], without=["Date"])
        self.quit_review()
        self.open_review()
        self.press_keys("3")
        self.wait_for_text("Line Supplier Amount", SUPPLIERS[1], without=["Date"])
        self.type_text("Cdate\r")
        self.wait_for_text("Line Supplier", "Date", without=["Go to"])
        self.type_text("Creset\r")
        self.wait_for_text("Line Amount Date Supplier")
        self.quit_review()

    def test_short_list_shows_clipped_cells_below_it(self):
        self.review_rows(RULES, [HEADER, ROWS[0], ROWS[1]])
        self.press_keys("3")
        self.wait_for_text(f"Supplier {SUPPLIERS[1]}\n", "Entity Health")
        self.quit_review()

    def test_truncated_file_names_preserve_suffix(self):
        self.write_file("feed.json", harness.BASE_RULES | RULES)
        names = ["payments-2025-01.csv", "payments-2025-02.csv"]
        for name, row in zip(names, ROWS):
            self.write_file(name, [HEADER, row])
        self.run_clean(*names)
        self.open_review()
        self.press_keys("3")
        self.wait_for_text("…-2025-01.csv 2 100.00", "…-2025-02.csv 2 800.00")
        self.quit_review()
