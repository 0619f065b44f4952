"""The preview that `keepers` prints for each rule equals the result of replaying it."""

import json
import random
import shutil
from collections import Counter
from decimal import Decimal

import harness

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money", "currency_as": "currency"},
    {"name": "day", "type": "date"},
    {"name": "seats", "type": "integer", "on_error": "blank"},
    {"name": "source", "optional": True},
]


def make_random_rows(seed):
    choose = random.Random(seed).choice
    amounts = ["$5", "$5", "$7.50", "€5", "€-2", "3", "", "x"]
    rows = [
        [choose(["", *range(25)]), choose(amounts), choose(["2025-01-01", "2025-02-01", ""])]
        + [choose(["1", "2", "", "many"]), choose(["", "note"]), choose(["crm", "web", ""])]
        for _ in range(70)
    ]
    return [["id", "amount", "day", "seats", "note", "source"], *rows, *rows[:10]]


def omit_zero_amounts(amounts):
    return {code: Decimal(amount) for code, amount in amounts.items() if Decimal(amount)}


def count_cells(rows):
    return sum(bool(cell) for row in rows.values() for cell in row)


class Keepers(harness.Case):
    def clean_rows(self, rows, **dedupe):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        rules = {"columns": COLUMNS, "dedupe": {"key": ["id"]} | dedupe}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("in.csv", rows)
        return self.run_clean()

    def get_kept_rows(self, report):
        return {row[0]: row for row in self.read_run_rows(report, "clean.csv") if row[0]}

    def check_keeper_previews(self, report):
        before = self.get_kept_rows(report)
        current, *others = self.run_json("keepers")["rules"]
        self.assertEqual((current["current"], current["rows"]), (True, 0))
        self.assertGreaterEqual(len(others), 8)
        for rule in others:
            if rule["by"]:
                self.run_rowcall("decide", "set", "dedupe.by", rule["by"])
            verb, *value = ("set", rule["keep"]) if rule["keep"] else ("unset",)
            self.run_rowcall("decide", verb, "dedupe.keep", *value)
            for key in ("priority", "merge"):
                self.run_rowcall("decide", "set", f"dedupe.{key}", json.dumps(rule[key]))
            after = self.get_kept_rows(self.run_json("replay", "--run", report["run"]))
            changed = [key for key in before | after if after.get(key) != before.get(key)]
            net, gross = Counter(), Counter()
            for key in changed:
                change = Counter()
                for row, sign in ((after.get(key), 1), (before.get(key), -1)):
                    if row and row[1]:
                        change[row[2]] += sign * Decimal(row[1])
                for code, amount in change.items():
                    net[code] += amount
                    gross[code] += abs(amount)
            self.assertEqual(
                (rule["rows"], omit_zero_amounts(rule["net"]), omit_zero_amounts(rule["gross"])),
                (len(changed), omit_zero_amounts(net), omit_zero_amounts(gross)),
                rule,
            )
            self.assertEqual(rule["cells"], count_cells(after) - count_cells(before), rule)

    def test_blanked_amount_is_not_part_of_the_change(self):
        amount = {"name": "amount", "type": "money", "max": "100", "on_error": "blank"}
        rules = {"columns": [{"name": "id"}, amount], "dedupe": {"key": ["id"], "keep": "first"}}
        self.write_file("feed.json", harness.BASE_RULES | rules | {"limits": []})
        self.write_file("in.csv", "id,amount\na,5000.00\na,1.00\nb,2.00\nb,7000.00\n")
        self.run_clean()
        [last] = [rule for rule in self.run_json("keepers")["rules"] if rule["keep"] == "last"]
        self.assertEqual((last["net"], last["gross"]), ({"": "-1.00"}, {"": "3.00"}))

    def test_amounts_in_different_currencies_are_not_ranked(self):
        amounts = [("a", "USD 100"), ("a", "JPY 5000"), ("a", "USD 7"), ("b", "$1"), ("b", "$2")]
        rows = [["id", "amount", "day", "seats"], *([*pair, "", ""] for pair in amounts)]
        report = self.clean_rows(rows, keep="highest", by="amount")
        conflicts = dict.fromkeys((2, 3, 4), ("quarantined", {"DUPLICATE_CONFLICT"}))
        self.assertEqual(self.read_rejects(report), conflicts | {5: ("dropped", {"DUPLICATE"})})
        self.run_rowcall("decide", "prefer", 2, "--note", "the invoice is in dollars")
        self.assertEqual(self.get_kept_rows(self.run_json("replay"))["a"][1:3], ["100.00", "USD"])

    def test_keeper_rule_preview_matches_replay(self):
        starts = [{}, {"keep": "first", "losers": "quarantine"}, {"keep": "highest", "by": "day"}]
        for seed, dedupe in enumerate(starts):
            with self.subTest(dedupe):
                self.check_keeper_previews(self.clean_rows(make_random_rows(seed), **dedupe))

    def test_preview_matches_replay_with_priorities_and_merge(self):
        priority = [{"column": "source", "prefer": ["web"]}, {"column": "day", "prefer": "lowest"}]
        report = self.clean_rows(make_random_rows(3), keep="last", priority=priority, merge=True)
        rules = self.run_json("keepers")["rules"]
        self.assertIn(["crm", "web"], [r["priority"][0]["prefer"] for r in rules if r["priority"]])
        self.check_keeper_previews(report)

    def test_preview_includes_preferred_and_dropped_rows(self):
        losers = [
            line
            for line, (_, reasons) in self.read_rejects(
                self.clean_rows(make_random_rows(7), keep="first")
            ).items()
            if reasons == {"DUPLICATE"}
        ]
        self.run_rowcall("decide", "prefer", losers[0])
        self.run_rowcall("decide", "drop", 2, 3, 4, losers[5], "--note", "tests")
        self.check_keeper_previews(self.run_json("replay"))

    def test_preview_includes_previously_published_keys(self):
        self.clean_rows(make_random_rows(8)[:15], keep="first", across=1)
        self.write_file("in.csv", make_random_rows(8))
        self.check_keeper_previews(self.run_clean())

    def test_retries_are_counted_separately_from_conflicts(self):
        rows = [[1, 5, "", 1], [1, "5.00", "", 1], [2, 6, "", 1], [2, 60, "", 1], [2, "x", "", 1]]
        self.clean_rows([["id", "amount", "day", "seats"], *rows], keep="first")
        found = self.run_json("keepers")
        counts = [found[name] for name in ("rows", "identical_keys", "differing_keys")]
        self.assertEqual(counts, [4, 1, 1])
        text = self.run_rowcall("keepers")
        self.assertRegex(text, r"last in the file +1 +\+54\.00 +54\.00")
        self.assertRegex(text, r"Line +4 \(kept\) +5\n +amount +6\.00 +60\.00\n\n")

    def test_keepers_requires_dedupe_key(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount\n1,5\n")
        self.run_clean()
        self.run_rowcall("keepers", expected_exit_code=64)
        self.assert_stderr_contains("dedupe.key")
