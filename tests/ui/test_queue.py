"""The queue, the decisions made from it, and the replay."""

import csv
import fcntl
import io
from decimal import Decimal

import harness
import screens

STATUS = {"name": "status", "type": "category", "values": ["active", "closed"]}
STATUSES = {"columns": [*harness.BASE_RULES["columns"], STATUS]}
MISSPELT = "id,amount,status\n1,10.00,active\n2,200.00,actve\n3,30.00,clsed\n"
MISSPELT += "4,4.00,shut\n5,5.00,shut\n"


class Triage(screens.Case):
    def test_billing_triage_requires_at_most_ten_keystrokes(self):
        self.review_sample("payments")
        before = self.run_json("replay", "--dry-run")
        self.wait_for_text(
            "about 100 times", "Suggested: USD_CENTS → USD × 0.01", "releases 12 rows"
        )
        self.press_keys("a")
        self.wait_for_text("1 decision pending", "not a plain number", "releases 15 rows")
        self.press_keys("a", "r")
        self.wait_for_text("What a replay would do", "+27")
        self.assertEqual(len(list(self.directory.glob("*.rowcall/runs/*"))), 1)
        self.press_keys("Enter")
        self.wait_for_text("Replayed: this is run 2")
        rows = list(
            csv.DictReader(io.StringIO(self.read_file("payments.rowcall/latest/clean.csv")))
        )
        total = sum(Decimal(row["amount"]) for row in rows)
        remaining_count = before["rows"]["quarantined"] - 27
        self.assertEqual(len(rows), before["rows"]["clean"] + 27)
        self.wait_for_text(f"USD {total:,} clean, with {remaining_count} rows left")
        self.assertLessEqual(self.keystroke_count, 10)
        self.press_keys("Enter")
        self.wait_for_text("run 2", without=["USD_CENTS", "pending"])
        self.quit_review()

    def test_new_file_opens_review(self):
        self.copy_samples()
        self.start_shell()
        self.run_in_shell(f"{harness.PROGRAM} sample-data/statement.csv; echo exit=$?")
        self.wait_for_text("USD 4,919.68 clean", "Nothing is quarantined", "? Help")
        self.quit_review()

    def test_typeahead_produces_identical_result(self):
        self.review_sample("payments")
        self.press_keys("a", "a", "r", "Enter", "Enter", "q")
        self.wait_for_text("exit=0")
        self.assertEqual(self.read_file("payments.rowcall/latest/released.csv").count("\n"), 1 + 27)

    def test_declined_replay_has_no_side_effects(self):
        self.review_sample("payments")
        self.press_keys("r")
        self.wait_for_text("Nothing to replay")
        self.press_keys("a", "r")
        self.wait_for_text("What a replay would do")
        self.press_keys("Escape")
        self.wait_for_text("run 1", "1 decision pending", without=["What a replay"])
        self.quit_review()
        self.wait_for_text("1 decision is saved", "rowcall replay")

    def test_replay_blocked_by_writer_supports_cancellation(self):
        self.review_sample("payments")
        self.press_keys("a", "r")
        self.wait_for_text("What a replay would do")
        with (self.directory / "payments.rowcall/lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.press_keys("Enter")
            self.wait_for_text("Replaying", "Esc Cancel")
            self.press_keys("Escape")
            self.wait_for_text("Cancelled. Nothing was changed.", "run 1", "1 decision pending")
        self.assertIn("evt_", self.replay_and_quit())


class Lists(screens.Case):
    def test_value_groups_collapse_and_expand(self):
        self.review_sample("payments")
        self.press_keys("Down")
        self.wait_for_text("like $9,999.99")
        self.press_keys("Enter")
        self.wait_for_text("Esc Back", "$1,299.00", without=["not in the table"])
        self.press_keys("Enter")
        self.wait_for_text("Enter Details", "event_id")
        self.press_keys("Escape", "Escape")
        self.wait_for_text("not in the table")
        self.quit_review()

    def test_groups_are_searched_filtered_sorted_and_regrouped(self):
        self.review_rows(STATUSES, MISSPELT + "6,x,active\n")
        self.press_keys("b", "Home", "Enter")
        self.wait_for_text("1 of 4")
        self.wait_for_text_order("actve", "clsed", "shut")
        self.type_text("/SHU")
        self.wait_for_text("Search: SHU", "1 of 1", without=["actve"])
        self.press_keys("Enter", "Escape", "f", "End", "Enter")
        self.wait_for_text("Only status", "1 of 3", without=["not a number"])
        self.press_keys("s", "Down", "Enter")
        self.wait_for_text("> 2 9.00 status shut")
        self.press_keys("Escape", "b", "End", "Enter")
        self.wait_for_text("1 of 2", "3 values")
        self.quit_review()

    def test_dropped_and_blanked_rows_have_separate_tabs(self):
        self.review_sample("customers")
        self.press_keys("Tab")
        self.wait_for_text("[Dropped]", "duplicate")
        self.press_keys("9")
        self.wait_for_text("[Blanked]", "555-0155")
        self.quit_review()

    def test_warned_rows_have_a_tab(self):
        checks = [{"name": "large", "rule": "n < 5", "on_error": "warn"}]
        self.write_file("in.csv", "id,n\na,1\nb,70\n")
        columns = [{"name": "id"}, {"name": "n", "type": "integer"}]
        self.write_file("feed.json", {"rowcall": 1, "columns": columns, "checks": checks})
        self.run_clean()
        self.open_review()
        self.press_keys("9")
        self.wait_for_text("[Warned]", "large", "check failed")
        self.quit_review()

    def test_help_lists_key_bindings_of_current_view(self):
        self.review_sample("payments", height=60)
        self.press_keys("?")
        self.wait_for_text("a Accept the suggestion", "Ctrl-Y", "PgDn Move down a page")
        self.press_keys("?", "z")
        self.wait_for_text("That key does nothing here")
        self.quit_review()


class Decisions(screens.Case):
    def test_selected_values_are_mapped_in_single_decision(self):
        self.review_rows(STATUSES, MISSPELT)
        self.press_keys("b", "Home", "Enter", "Down", "Space", "Space", "m")
        self.wait_for_text("Map 2 values of status", "● clsed", "● shut")
        self.type_text("cl")
        self.wait_for_text("> closed", "releases 3 rows")
        self.press_keys("Enter")
        self.wait_for_text("1 decision pending", "✓ 2 9.00")
        self.assertEqual(self.replay_and_quit().count("closed"), 3)

    def test_unambiguous_suggestions_are_listed_then_applied_as_one_step(self):
        self.review_rows(STATUSES, MISSPELT)
        self.press_keys("b", "Down", "Enter", "a")
        self.wait_for_text(
            "● actve → active", "● clsed → closed", "releases 2 rows", without=["pending"]
        )
        self.press_keys("Enter")
        self.wait_for_text("2 decisions pending")
        self.press_keys("u")
        self.wait_for_text("Undone", without=["pending"])
        self.press_keys("U")
        self.assertEqual(self.replay_and_quit().count("\n"), 4)

    def test_typeahead_is_discarded_after_failed_step(self):
        self.review_rows(STATUSES, MISSPELT)
        self.press_keys("/", "s", "h", "Enter", "a", "d")
        self.wait_for_text("There is no suggestion")
        self.press_keys("?")
        self.wait_for_text("In this view", without=["Drop 2 rows"])
        self.press_keys("Enter")
        self.quit_review()

    def test_new_mapping_target_displays_warning(self):
        self.review_rows(STATUSES, MISSPELT)
        self.press_keys("/", "s", "h", "Enter", "m")
        self.type_text("archived")
        self.wait_for_text("New: status has never had the value “archived”")
        self.type_text("\r/clsed\rmarc")
        self.wait_for_text("● clsed", "> archived", "releases 1 row", without=["New:"])
        self.press_keys("Enter", "Escape")
        self.assertEqual(self.replay_and_quit().count("archived"), 3)

    def test_amount_is_not_autocompleted_or_preselected(self):
        self.review_rows({}, "id,amount\n1,200.00\n2,twenty\n")
        self.press_keys("m", "Enter")
        self.wait_for_text("Type what it should be", without=["pending"])
        self.type_text("20\r")
        self.assertIn("2,20.00", self.replay_and_quit())

    def test_unit_mapping_requires_factor(self):
        self.review_sample("payments")
        self.press_keys("m", "U", "Tab")
        self.wait_for_text("choose: USD")
        self.press_keys("Enter", "Enter")
        self.wait_for_text("Multiply by", "Type a number")
        self.type_text("0.01")
        self.wait_for_text("releases 12 rows")
        self.press_keys("Enter")
        self.replay_and_quit()
        self.assertIn("USD_CENTS,USD,0.01", self.read_file("rules/tables/currency_unit.csv"))

    def test_drop_requires_note_and_supports_permanent_scope(self):
        self.review_rows(STATUSES, MISSPELT)
        self.press_keys("/", "s", "h", "Enter", "d", "Enter")
        self.wait_for_text("Drop 2 rows", "Type why")
        self.type_text("test accounts")
        self.press_keys("Down", "Enter")
        self.replay_and_quit()
        self.assertIn("shut", self.read_file("feed.json"))
        self.assertIn("test accounts", self.run_rowcall("log"))

    def test_waiver_supports_delivery_and_permanent_scope(self):
        rules = {"columns": [{"name": "id"}, {"name": "amount", "type": "money", "max": "100"}]}
        self.review_rows(rules, "id,amount\n1,5.00\n2,250.00\n")
        self.press_keys("w")
        self.wait_for_text("Let 1 row pass", "In this delivery", "Always: ", "releases 1 row")
        self.type_text("checked")
        self.press_keys("Enter")
        self.assertIn("2,250.00", self.replay_and_quit())
        self.assertIn('"100"', self.read_file("feed.json"))

    def test_ambiguous_value_prompts_without_default(self):
        rules = {"columns": [{"name": "id"}, {"name": "paid", "type": "date"}]}
        self.review_rows(rules, "id,paid\n1,03/04/2025\n")
        self.press_keys("a")
        self.wait_for_text("none is advised", "o Options", without=["pending"])
        self.press_keys("o")
        self.wait_for_text("── Choose", "April", "March")
        self.press_keys("Enter")
        self.assertRegex(self.replay_and_quit(), "2025-0[34]-0[34]")

    def test_rule_editor_modifies_arbitrary_rule(self):
        self.review_rows({}, "id,amount\n1,5.00\n2,250.00\n")
        self.type_text("=amount.mxa\r100\r")
        self.wait_for_text("Not saved", "max")
        self.type_text("\r=amount.max\r100\r")
        self.assertNotIn("250.00", self.replay_and_quit())

    def test_decisions_are_undone_and_redone(self):
        self.review_sample("payments")
        self.press_keys("a", "a", "u")
        self.wait_for_text("Undone", "1 decision pending")
        self.press_keys("u")
        self.wait_for_text("Undone", "USD_CENTS", without=["pending", "✓"])
        self.press_keys("U", "U", "6")
        self.wait_for_text("2 decisions pending", "undone")
        self.press_keys("Down", "u")
        self.wait_for_text("1 decision pending")
        self.replay_and_quit()
        self.assertIn("USD_CENTS", self.read_file("payments.rowcall/latest/quarantined.csv"))
