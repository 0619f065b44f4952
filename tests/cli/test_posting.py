"""dedupe.across over time, holds that prevent double posting, and their prediction."""

import gzip
import json
import shutil

import harness

HEADER = "id,amount,state\n"
COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money"},
    {"name": "state", "type": "category", "values": ["ok"]},
]


class PostingCase(harness.Case):
    def write_rules(self, across=None, columns=None):
        dedupe = {"dedupe": {"key": ["id"], "across": across}} if across else {}
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns or COLUMNS} | dedupe)

    def clean_delivery(self, rows, *flags, header=HEADER, **options):
        self.write_file("in.csv", header + rows)
        return self.run_clean("in.csv", *flags, **options)

    def run_decide(self, *arguments):
        self.run_rowcall("decide", *arguments, "--note", "checked")

    def get_clean_ids(self, report):
        return [row[0] for row in self.read_run_rows(report, "clean.csv")]

    def get_hold_kinds(self, report):
        return [hold["kind"] for hold in report["held"]]

    def get_dropped_row_details(self, report):
        return [row[3] for row in self.read_run_rows(report, "dropped.csv")]


class KeyLifetime(PostingCase):
    def test_recurring_key_is_published_once_despite_prunes(self):
        self.write_rules(across=1)
        self.clean_delivery("a,5,ok\n")
        for delivery_index in range(5):
            report = self.clean_delivery(f"a,5,ok\nn{delivery_index},1,ok\n")
            self.assertEqual(self.get_clean_ids(report), [f"n{delivery_index}"])
            self.run_rowcall("prune", "--keep", 1)
        self.assertIn("in.csv line 2 of delivery 1", self.get_dropped_row_details(report)[0])
        self.assertEqual(report["dedupe"]["matched_deliveries"], [1])
        self.assertEqual(len(list(self.directory.glob("feed.rowcall/runs/*"))), 3)

    def test_key_expires_when_absent_from_deliveries(self):
        self.write_rules(across=1)
        for rows in ("a,5,ok\n", "a,5,ok\nb,1,ok\n", "c,1,ok\n"):
            self.clean_delivery(rows)
        self.assertEqual(self.get_clean_ids(self.clean_delivery("a,6,ok\n")), ["a"])

    def test_key_in_dismissed_delivery_does_not_expire(self):
        self.write_rules(across=2)
        self.clean_delivery("a,5,ok\n")
        self.clean_delivery("b,1,ok\n")
        self.clean_delivery("a,5,ok\nc,1,ok\n", "--expect", "amount=0", expected_exit_code=2)
        self.run_decide("dismiss", "--run", 3)
        self.run_rowcall("replay")
        self.clean_delivery("d,1,ok\n")
        self.run_rowcall("prune", "--keep", 1)
        self.assertEqual(self.get_clean_ids(self.clean_delivery("a,5,ok\ne,1,ok\n")), ["e"])

    def test_deferred_release_outside_window_is_deduplicated(self):
        self.write_rules(across=1)
        for delivery_index in range(3):
            self.clean_delivery(f"a,x,ok\nn{delivery_index},1,ok\n")
        for run in (1, 3):
            self.run_decide("fix", 2, "amount", 5, "--run", run)
            report = self.run_json("replay")
        self.assertEqual(self.get_clean_ids(report), ["n2"])

    def test_report_without_matches_lists_all_compared_deliveries(self):
        self.write_rules(across=1)
        self.clean_delivery("a,5,ok\n")
        path = self.directory / self.clean_delivery("a,5,ok\nb,1,ok\n")["folder"] / "report.json"
        report = json.loads(path.read_text())
        del report["dedupe"]["matched_deliveries"]
        path.write_text(json.dumps(report))
        self.assertEqual(self.get_clean_ids(self.clean_delivery("a,5,ok\nc,1,ok\n")), ["c"])


class RuleChanges(PostingCase):
    def assert_retry_is_recognized(self, old_column, new_column, row):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        for index, column in enumerate((old_column, new_column)):
            self.write_rules(3, [column if column["name"] == c["name"] else c for c in COLUMNS])
            self.write_file("in.gz", gzip.compress(f"{HEADER}{row}\n9{index},1,ok\n".encode()))
            report = self.run_clean("in.gz")
        self.assertEqual(self.read_rejects(report), {2: ("dropped", {"ALREADY_DELIVERED"})})
        self.assertIn("in.gz line 2 of delivery 1", self.run_rowcall("explain", 2))
        self.run_rowcall("verify", "--rerun")

    def test_retry_comparison_uses_current_rules(self):
        self.write_file("old.csv", "from,to\nk,A\n")
        self.write_file("new.csv", "from,to\nk,B\n")
        key, amount = COLUMNS[:2]
        state = {"name": "state"}
        for old_column, new_column, row in [
            (key, key | {"type": "integer"}, "007,5,ok"),
            (key | {"type": "integer"}, key, "007,5,ok"),
            (key | {"type": "money"}, key | {"type": "money", "scale": 3}, "7,5,ok"),
            (key | {"map": "old.csv"}, key | {"map": "new.csv"}, "k,5,ok"),
            (amount, amount | {"scale": 3}, "k,5,ok"),
            (state | {"map": "old.csv"}, state | {"map": "new.csv"}, "1,5,k"),
        ]:
            with self.subTest(new_column):
                self.assert_retry_is_recognized(old_column, new_column, row)

    def test_comparison_includes_renamed_column(self):
        self.write_rules(across=3)
        self.clean_delivery("a,5,ok\nb,5,ok\nc,5,ok\nd,5,ok\n")
        self.run_decide("drop", 4, 5)
        self.run_rowcall("replay")
        self.write_rules(3, [COLUMNS[0], COLUMNS[1] | {"as": "total"}, COLUMNS[2]])
        self.assertEqual(
            self.read_rejects(self.clean_delivery("a,5,ok\nb,6,ok\nc,5,ok\nd,6,ok\n")),
            {
                2: ("dropped", {"ALREADY_DELIVERED"}),
                3: ("quarantined", {"DUPLICATE_CONFLICT"}),
                4: ("dropped", {"DUPLICATE"}),
            },
        )

    def test_conflict_persists_after_key_change(self):
        self.write_rules(across=3)
        self.clean_delivery("007,5,ok\n")
        self.write_rules(3, [{"name": "id", "type": "integer"}, *COLUMNS[1:]])
        self.assertEqual(self.read_rejects(self.clean_delivery("7,6,ok\n")),
                         {2: ("quarantined", {"DUPLICATE_CONFLICT"})})

    def test_key_change_with_unreadable_previous_input_holds_run(self):
        self.write_rules(across=3)
        self.clean_delivery("007,5,ok\n")
        self.write_rules(3, [{"name": "id", "type": "integer"}, *COLUMNS[1:], {"name": "extra"}])
        report = self.clean_delivery(
            "007,5,ok,x\n", header="id,amount,state,extra\n", expected_exit_code=2
        )
        self.assertEqual(self.get_hold_kinds(report), ["across"])


class DroppedRows(PostingCase):
    def setUp(self):
        super().setUp()
        self.write_rules(across=1)

    def drop_line(self, line, run):
        self.run_decide("drop", line, "--run", run)
        return self.run_json("replay")

    def test_duplicates_are_excluded_until_drop_is_undone(self):
        self.clean_delivery("a,5,ok\n")
        self.drop_line(2, run=1)
        for delivery_index in range(3):
            report = self.clean_delivery(f"a,5,ok\nn{delivery_index},1,ok\n")
        self.assertEqual(self.get_dropped_row_details(report),
                         ["same id as in.csv line 2 of delivery 1, which a reviewer dropped"])
        self.assertIn("which a reviewer dropped", self.run_rowcall("explain", 2))
        self.run_rowcall("undo", 1)
        self.run_rowcall("replay")
        self.assertEqual(self.run_json("status")["totals"][""]["clean"], "8.00")
        self.run_rowcall("verify", "--rerun")

    def test_drop_in_held_delivery_excludes_subsequent_duplicate(self):
        self.clean_delivery("a,5,ok\nb,1,ok\n", "--expect", "amount=0", expected_exit_code=2)
        self.run_decide("drop", 2)
        self.run_rowcall("replay", expected_exit_code=2)
        self.assertEqual(
            self.get_clean_ids(self.clean_delivery("a,5,ok\nb,1,ok\nc,1,ok\n")), ["b", "c"]
        )
        self.run_rowcall("verify", "--rerun")

    def test_prefer_publishes_selected_duplicate(self):
        self.clean_delivery("a,5,ok\n")
        self.drop_line(2, run=1)
        self.clean_delivery("a,5,ok\nb,1,ok\n")
        self.run_decide("prefer", 2, "--run", 3)
        self.assertEqual(self.get_clean_ids(self.run_json("replay")), ["a", "b"])

    def test_fixed_then_dropped_row_remains_excluded(self):
        self.clean_delivery("a,5,ok\n")
        self.run_decide("fix", 2, "amount", 4)
        self.run_rowcall("replay")
        self.drop_line(2, run=2)
        self.assertEqual(self.get_clean_ids(self.clean_delivery("a,5,ok\nb,1,ok\n")), ["b"])

    def test_duplicate_remains_excluded_after_column_addition(self):
        self.clean_delivery("a,5,ok\n")
        self.drop_line(2, run=1)
        self.write_rules(1, [*COLUMNS, {"name": "extra"}])
        report = self.clean_delivery("a,5,ok,x\nb,1,ok,x\n", header="id,amount,state,extra\n")
        self.assertEqual(self.get_clean_ids(report), ["b"])

    def test_dropped_conflict_is_not_requarantined(self):
        self.clean_delivery("a,5,ok\n")
        self.clean_delivery("a,50,ok\n")
        self.drop_line(2, run=2)
        self.assertEqual(self.read_rejects(self.clean_delivery("a,50,ok\nb,1,ok\n")),
                         {2: ("dropped", {"DUPLICATE"})})

    def test_dropping_quarantined_duplicate_preserves_published_row(self):
        self.clean_delivery("a,5,fine\n")
        self.clean_delivery("a,5,ok\n")
        self.run_decide("map", "state", "fine", "ok")
        self.assertEqual(self.get_clean_ids(self.drop_line(2, run=1)), ["a"])
        self.run_rowcall("verify", "--rerun")


class WorkspaceHolds(PostingCase):
    def setUp(self):
        super().setUp()
        self.write_rules()

    def get_impact(self, *flags):
        """Return the impact of the first suggestion for the first group, under `flags`."""
        return self.run_json("groups", "--price", *flags)[0]["advice"][0]

    def test_reexported_identical_rows_are_held_until_published(self):
        self.clean_delivery("a,5,ok\nb,1,okk\n")
        report = self.clean_delivery("a,5.0,ok\r\nb,1,okk\r\n", expected_exit_code=2)
        self.assertEqual(self.get_hold_kinds(report), ["resent"])
        self.assertTrue(self.get_impact()["run_held"])
        self.run_decide("map", "state", "okk", "ok")
        self.assertEqual(
            self.get_hold_kinds(self.run_json("replay", expected_exit_code=2)), ["resent"]
        )
        self.run_decide("publish", "--run", len(list(self.directory.glob("feed.rowcall/runs/*"))))
        self.assertEqual(self.get_clean_ids(self.run_json("replay")), ["a", "b"])

    def test_rows_in_another_order_are_held(self):
        self.clean_delivery("a,5,ok\nb,1,ok\n")
        report = self.clean_delivery("b,1,ok\na,5,ok\n", expected_exit_code=2)
        self.assertEqual(self.get_hold_kinds(report), ["resent"])
        self.assertEqual(self.clean_delivery("b,5,ok\na,1,ok\n")["status"], "published")

    def test_reordered_rows_are_held_after_many_deliveries_with_same_total(self):
        for number in range(10):
            self.clean_delivery(f"a{number},5,ok\nb{number},1,ok\n")
        report = self.clean_delivery("b0,1,ok\na0,5,ok\n", expected_exit_code=2)
        self.assertEqual(self.get_hold_kinds(report), ["resent"])

    def test_resend_detection_ignores_deliveries_without_clean_rows(self):
        self.clean_delivery("a,x,ok\n")
        self.assertEqual(self.clean_delivery("b,x,ok\n")["status"], "published")

    def test_missing_final_newline_holds_run(self):
        self.clean_delivery("a,5,ok\n")
        report = self.clean_delivery("b,1,okk\nc,5,ok", expected_exit_code=2)
        self.assertEqual([(hold["kind"], hold["line"]) for hold in report["held"]],
                         [("truncated", 3)])
        self.assertTrue(self.get_impact()["run_held"])
        self.run_decide("publish", "--run", len(list(self.directory.glob("feed.rowcall/runs/*"))))
        self.assertFalse(self.get_impact()["run_held"])
        self.assertEqual(self.get_clean_ids(self.run_json("replay")), ["c"])

    def test_consistently_missing_final_newline_does_not_hold_run(self):
        self.clean_delivery("a,5,ok")
        self.assertEqual(self.get_clean_ids(self.clean_delivery("b,5,ok")), ["b"])

    def test_matching_total_requires_no_final_newline(self):
        self.clean_delivery("a,5,ok\n")
        self.assertEqual(
            self.get_clean_ids(self.clean_delivery("b,5,ok\nc,1,ok\nTotal,6,")), ["b", "c"]
        )

    def test_held_dry_run_references_only_existing_runs(self):
        self.clean_delivery("a,5,ok\n")
        self.run_decide("set", "limits", '[{"max_rows": 0}]')
        self.run_decide("set", "amount.max", 2)
        self.assertIn(
            "rowcall replay --run 1\n",
            self.run_rowcall("replay", "--dry-run", expected_exit_code=2),
        )
        self.assert_stderr_contains("The dry run is held")

    def test_impact_predicts_withdrawal(self):
        self.clean_delivery("a,5,ok\nb,1,okk\n")
        self.clean_delivery("c,1,ok\n")
        self.assertFalse(self.get_impact("--run", 1)["run_held"])
        self.run_decide("set", "amount.max", 2)
        self.assertTrue(self.get_impact("--run", 1)["run_held"])
        self.run_decide("drop", 2, "--run", 1)
        self.assertFalse(self.get_impact("--run", 1)["run_held"])
        self.run_rowcall("replay")

    def test_impact_predicts_release_requiring_pruned_delivery(self):
        self.write_rules(across=1)
        for rows in ("a,1,ok\n", "b,1,ok\n", "c,1,ok\n", "d,1,okk\n"):
            self.clean_delivery(rows)
        self.run_rowcall("prune", "--keep", 1)
        self.assertFalse(self.get_impact()["run_held"])
        self.run_decide("set", "dedupe.across", 3)
        self.assertTrue(self.get_impact()["run_held"])
