"""Compare generated multi-block, multi-thread feeds with their expected output."""

import json
import subprocess
import sys

import harness

BENCH = harness.PROJECT_ROOT / "tests/bench"


class Feeds(harness.Case):
    def check_case(self, feed, *options):
        generate = [sys.executable, BENCH / "make_feed.py", feed, "40000", self.directory, *options]
        subprocess.run(generate, check=True)
        expected = json.loads(self.read_file("expected.json"))
        report = self.run_clean("input.csv", rules=BENCH / f"rules/{feed}.json")
        self.assertEqual(
            {fate: report["rows"][fate] for fate in expected["rows"]}, expected["rows"]
        )
        totals = report["totals"][expected["column"]]
        self.assertEqual(
            {unit: totals[unit]["clean"] for unit in expected["totals"]}, expected["totals"]
        )
        is_equal = self.read_run_file(report, "clean.csv") == self.read_file("expected-clean.csv")
        self.assertTrue(is_equal, "clean.csv is not the expected one")

    def test_payments_match_expected_output(self):
        self.check_case("payments", "--seed", "21")

    def test_payments_with_high_reject_rate_match_expected_output(self):
        self.check_case("payments", "--seed", "22", "--dirty", "0.45")

    def test_customers_match_expected_output(self):
        self.check_case("customers", "--seed", "23")
