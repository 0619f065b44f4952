"""decide distinct, same and prefer, within one delivery and across deliveries."""

from collections import Counter

import harness


class DuplicateCase(harness.Case):
    def write_rules(self, **dedupe):
        rules = {"dedupe": {"key": ["id"]} | dedupe} if dedupe else {}
        self.write_file("feed.json", harness.BASE_RULES | rules)

    def deliver(self, name, *rows):
        self.write_file(name, "id,amount\n" + "".join(f"{row}\n" for row in rows))
        return self.run_clean(name)

    def decide(self, *args, **kwargs):
        return self.run_rowcall("decide", *args, **kwargs)

    def assert_posted(self, *expected_rows):
        """Replay, and compare the rows that a loader has posted with `expected_rows`."""
        self.run_rowcall("replay")
        posted = Counter()
        for run in sorted(self.directory.glob("feed.rowcall/runs/*")):
            names = {"clean.csv": 1}
            if (run / "released.csv").exists():
                names = {"released.csv": 1, "withdrawn.csv": -1}
            for name, sign in names.items():
                lines = (run / name).read_text().splitlines() if (run / name).exists() else []
                for line in lines[1:]:
                    posted[line] += sign
        self.assertEqual(posted, Counter(expected_rows))
        self.run_rowcall("verify", "--rerun")


class Distinct(DuplicateCase):
    def test_distinct_retains_conflicting_rows_and_drops_retry(self):
        self.write_rules(losers="drop")
        self.deliver("a.csv", "A,1.00", "A,1.00", "A,2.00")
        self.decide("distinct", 3, 4)
        self.assert_posted("A,1.00", "A,2.00")

    def test_unselected_conflicting_row_remains_quarantined(self):
        self.write_rules(losers="drop")
        self.deliver("a.csv", "A,1.00", "A,2.00", "A,3.00")
        self.decide("distinct", 2, 3)
        self.assert_posted("A,1.00", "A,2.00")

    def test_single_line_includes_its_keeper(self):
        self.write_rules(keep="last")
        self.deliver("a.csv", "A,1.00", "A,1.00", "B,5.00")
        self.assertIn("line 2 and line 3", self.decide("distinct", 2))
        self.assert_posted("A,1.00", "A,1.00", "B,5.00")
        self.decide("distinct", 4, expected_exit_code=64)
        self.assert_stderr_contains("at least two lines")

    def test_reason_selects_every_key(self):
        self.write_rules(keep="first")
        self.deliver("a.csv", "A,1.00", "B,2.00", "A,1.00", "B,3.00")
        self.assertIn("4 rows in 2 groups", self.decide("distinct", "--reason", "DUPLICATE"))
        self.assert_posted("A,1.00", "A,1.00", "B,2.00", "B,3.00")

    def test_decision_applies_to_identical_rows_in_later_delivery(self):
        self.write_rules(losers="drop")
        self.deliver("a.csv", "A,1.00", "A,1.00")
        self.decide("distinct", 2, 3)
        self.run_rowcall("replay")
        report = self.deliver("b.csv", "B,1.00", "A,1.00", "A,1.00", "A,1.00", "B,1.00")
        self.assertEqual(sorted(self.read_rejects(report)), [5, 6])
        self.run_rowcall("verify", "--rerun")

    def test_resent_distinct_rows_are_not_published_again(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00", "A,2.00")
        self.decide("distinct", 2, 3)
        self.run_rowcall("replay")
        self.deliver("b.csv", "A,2.00", "A,1.00", "B,3.00")
        self.assert_posted("A,1.00", "A,2.00", "B,3.00")

    def test_distinct_from_published_row_is_retained_until_undo(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00")
        self.deliver("b.csv", "A,2.00", "B,3.00")
        self.decide("distinct", 2, "--run", 2)
        self.assert_posted("A,1.00", "A,2.00", "B,3.00")
        self.decide("set", "amount.max", 100)
        self.run_rowcall("replay", "--run", 1)
        self.assert_posted("A,1.00", "A,2.00", "B,3.00")
        self.run_rowcall("undo", 1)
        self.assert_posted("A,1.00", "B,3.00")


class Same(DuplicateCase):
    def test_same_retains_first_row_without_dedupe_rule(self):
        self.write_rules()
        self.deliver("a.csv", "A,1.00", "B,5.00", "a,2.00")
        self.decide("same", 4, 2)
        self.assert_posted("A,1.00", "B,5.00")
        self.assertIn("the same as line 2, by a reviewer", self.run_rowcall("explain", 4))
        self.assertIn("by decision", self.run_rowcall("groups", "--reason", "DUPLICATE"))

    def test_keeper_rule_chooses_among_overlapping_groups(self):
        self.write_rules(keep="highest", by="amount", losers="quarantine")
        self.deliver("a.csv", "A,1.00", "B,3.00", "C,2.00", "D,9.00")
        self.decide("same", 2, 3)
        self.decide("same", 4, 2)
        self.assert_posted("B,3.00", "D,9.00")
        self.run_rowcall("status")

    def test_retry_of_dropped_duplicate_is_not_released(self):
        self.write_rules(losers="drop")
        self.deliver("a.csv", "A,1.00", "B,1.00", "B,1.00")
        self.decide("same", 2, 3)
        self.assert_posted("A,1.00")

    def test_same_decision_resolves_duplicate_conflict(self):
        self.write_rules(losers="drop")
        self.deliver("a.csv", "A,1.00", "A,2.00")
        self.decide("same", "--reason", "DUPLICATE_CONFLICT")
        self.assert_posted("A,1.00")

    def test_later_distinct_decision_overrides_same_decision(self):
        self.write_rules()
        self.deliver("a.csv", "A,1.00", "B,1.00")
        self.decide("same", 2, 3)
        self.assert_posted("A,1.00")
        self.decide("distinct", 2, 3)
        self.assert_posted("A,1.00", "B,1.00")

    def test_decision_applies_only_if_both_rows_recur(self):
        self.write_rules()
        self.deliver("a.csv", "A,1.00", "B,1.00")
        self.decide("same", 2, 3)
        self.run_rowcall("replay")
        report = self.deliver("b.csv", "C,2.00", "A,1.00", "B,1.00")
        self.assertEqual(self.read_rejects(report), {4: ("dropped", {"DUPLICATE"})})
        self.assertEqual(self.read_rejects(self.deliver("c.csv", "B,1.00", "D,1.00")), {})

    def test_resent_dropped_duplicate_is_not_published(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00", "B,1.00")
        self.decide("same", 2, 3)
        self.run_rowcall("replay")
        self.deliver("b.csv", "B,1.00", "C,2.00")
        self.assert_posted("A,1.00", "C,2.00")

    def test_keeper_counts_as_one_occurrence_between_files(self):
        self.write_rules(across=7, scope="between-files")
        self.deliver("a.csv", "A,1.00", "B,1.00")
        self.decide("same", 2, 3)
        self.run_rowcall("replay")
        self.deliver("b.csv", "A,1.00", "A,1.00", "C,2.00")
        self.assert_posted("A,1.00", "A,1.00", "C,2.00")

    def test_first_published_row_is_retained_across_deliveries(self):
        self.write_rules()
        self.deliver("a.csv", "A,1.00")
        self.deliver("b.csv", "C,2.00", "B,1.00")
        for line in ("2@1", "a.csv:2"):
            self.decide("same", 3, line, "--run", 2)
            self.assert_posted("A,1.00", "C,2.00")
            self.assertIn("a.csv line 2 of delivery 1", self.run_rowcall("explain", 3))
            self.run_rowcall("undo")
            self.assert_posted("A,1.00", "B,1.00", "C,2.00")
        self.decide("same", 3, "2@9", "--run", 2, expected_exit_code=64)
        self.assert_stderr_contains("no delivery 9")


class Prefer(DuplicateCase):
    def test_second_preference_for_key_is_rejected(self):
        self.write_rules(losers="drop")
        self.deliver("a.csv", "A,1.00", "A,2.00")
        self.decide("prefer", 2)
        for _ in ("pending", "applied"):
            self.decide("prefer", 3, expected_exit_code=64)
            self.assert_stderr_contains("decide distinct", "rowcall undo 1")
            self.assert_posted("A,1.00")
        self.run_rowcall("undo", 1)
        self.decide("prefer", 3)
        self.assert_posted("A,2.00")

    def test_correction_replaces_the_published_row_until_undone(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00", "A,1.00", "B,10.00")
        self.deliver("b.csv", "A,2.00", "C,100.00")
        self.assertIn("withdraw a.csv line 2", self.decide("prefer", 2, "--run", 2))
        self.assert_posted("A,2.00", "B,10.00", "C,100.00")
        self.run_rowcall("undo")
        self.assert_posted("A,1.00", "B,10.00", "C,100.00")

    def test_rejected_row_versions_remain_rejected(self):
        self.write_rules(across=7, keep="first")
        self.deliver("a.csv", "A,1.00", "A,1.50")
        self.deliver("b.csv", "A,1.75", "B,10.00")
        self.deliver("c.csv", "A,2.00", "A,2.50")
        self.decide("prefer", 3, "--run", 3)
        self.run_rowcall("replay", "--all")
        self.assert_posted("A,2.50", "B,10.00")
        report = self.deliver("d.csv", "A,1.00", "A,2.50", "C,5.00")
        self.assertEqual(report["rows"]["dropped"], 2)

    def test_second_correction_replaces_first_correction(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00")
        self.deliver("b.csv", "A,2.00")
        self.decide("prefer", 2, "--run", 2)
        self.assert_posted("A,2.00")
        run = self.deliver("c.csv", "A,3.00")["run"]
        self.decide("prefer", 2, "--run", run)
        self.assert_posted("A,3.00")

    def test_invalid_correction_must_be_fixed_first(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00")
        self.deliver("b.csv", "A,2x")
        self.decide("prefer", 2, "--run", 2, expected_exit_code=64)
        self.assert_stderr_contains("Fix it")
        self.decide("fix", 2, "amount", "2.00", "--run", 2, "--note", "typo")
        self.decide("prefer", 2, "--run", 2)
        self.assert_posted("A,2.00")

    def test_preference_without_released_rows_is_rejected(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00")
        self.deliver("b.csv", "A,2.00")
        self.deliver("c.csv", "A,3.00")
        self.decide("prefer", 2, "--run", 3)
        self.decide("prefer", 2, "--run", 2, expected_exit_code=64)
        self.assert_stderr_contains("decision 1")
        self.assert_posted("A,3.00")
        self.decide("prefer", 2, "--run", 2, expected_exit_code=64)
        self.assert_stderr_contains("rowcall replay --run 2")
        self.decide("prefer", 2, "--run", self.run_json("replay", "--run", 2)["run"])
        self.assert_posted("A,2.00")
        run = self.deliver("d.csv", "A,1.00", "B,9.00")["run"]
        self.decide("prefer", 2, "--run", run, expected_exit_code=64)
        self.assert_stderr_contains("undo the decision")

    def test_replay_fails_if_withdrawing_rerun_is_held(self):
        self.write_rules(across=7)
        self.deliver("a.csv", "A,1.00", "B,10.00")
        self.deliver("b.csv", "A,2.00")
        self.decide("prefer", 2, "--run", 2)
        self.decide("set", "amount.max", 5)
        self.run_rowcall("replay", expected_exit_code=2)
        self.assert_stderr_contains("Nothing was replayed", "rowcall undo 1")
        self.run_rowcall("undo", 2)
        self.assert_posted("A,2.00", "B,10.00")
