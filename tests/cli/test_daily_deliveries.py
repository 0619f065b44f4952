"""Simulate a month of daily deliveries with injected faults, and check the loaded rows."""

import csv
import json
import random
import time
from collections import Counter
from decimal import Decimal

import databases
import faults

RULES = {
    "rowcall": 1,
    "columns": [
        {"name": "id", "type": "id", "required": True},
        {"name": "sku", "type": "id"},
        {"name": "amount", "type": "money", "currency": "EUR"},
        {"name": "country", "type": "category", "values": ["DE", "FR"], "map": "country.csv"},
        {"name": "note", "missing": ["N/A"]},
    ],
    "dedupe": {"key": ["id"], "across": 7},
}
TYPO, RESEND, RETRY, SPELLING, MAPPED, LOST_ZEROS, LATE_FIX = 4, 8, 11, 15, 18, 22, 27
SERVER_RESTART = 13


class MonthOfDeliveries(faults.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.write_file("country.csv", "from,to\nGermany,DE\nFrance,FR\n")
        self.rng = random.Random(30)
        self.expected_rows = []
        self.loaded_rows = Counter()
        self.loaded = set()
        self.drift = {}
        self.postgres = databases.PostgresTarget()
        self.targets = [databases.SqliteTarget(self.directory), self.postgres]
        self.fault_rng = random.Random(31)
        self.load_seconds = {}

    def generate_sales(self):
        """Return one day's sales as the expected rows of clean.csv."""
        first = 8000 + len(self.expected_rows)
        rows = [[f"s-{first + n}", f"{self.rng.randrange(10000, 99999):07}",
                 f"{self.rng.randrange(100, 20000) / 100:.2f}", self.rng.choice(["DE", "FR"]),
                 self.rng.choice(["", "gift", "gift, wrapped"])]
                for n in range(self.rng.randrange(160, 260))]
        self.expected_rows += map(tuple, rows)
        return rows

    def format_export(self, rows):
        """Return `rows` with the formatting variations of the source system."""
        names = {"DE": "Germany", "FR": "France"}
        return [[sale, sku, " " * (self.rng.random() < 0.03) + amount, names[country],
                 note or "N/A"]
                for sale, sku, amount, country, note in rows]

    def clean_delivery(self, delivery_index, rows):
        self.write_file("in.csv", [["id", "sku", "amount", "country", "note"], *rows])
        report = self.run_clean()
        if delivery_index == SERVER_RESTART:
            self.restart_server_during_load()
        if report["drift"]:
            self.drift.setdefault(delivery_index, []).extend(report["drift"])
        self.load_run()
        return report

    def read_rows(self, path):
        with path.open(newline="") as file:
            return Counter(map(tuple, list(csv.reader(file))[1:]))

    def load_run(self):
        """Load clean.csv of a new delivery, or released.csv and withdrawn.csv of a rerun."""
        for run in sorted(set((self.directory / "feed.rowcall/runs").iterdir()) - self.loaded):
            self.loaded.add(run)
            report = json.loads((run / "report.json").read_text())
            if report["status"] == "held":
                continue
            if report["supersedes"]:
                self.loaded_rows.subtract(self.read_rows(run / "withdrawn.csv"))
            added = "released.csv" if report["supersedes"] else "clean.csv"
            self.loaded_rows.update(self.read_rows(run / added))
            self.assertEqual(set(self.loaded_rows.values()) - {0, 1}, set(), run.name)
        for target in self.targets:
            self.load_target_with_kill(target)

    def start_loader(self, target):
        return self.start_process("load", target.location, "--table", "sales", "--rejects", "open")

    def load_target_with_kill(self, target):
        """Kill one loader of `target` at a seeded point, and usually let another one finish."""
        loader = self.start_loader(target)
        time.sleep(self.fault_rng.random() * self.load_seconds.get(target, 0))
        loader.kill()
        self.wait_for_exit(loader)
        if self.fault_rng.random() < 0.7:
            start = time.monotonic()
            self.assertEqual(self.wait_for_exit(self.start_loader(target)), 0, self.stderr)
            self.load_seconds[target] = time.monotonic() - start

    def restart_server_during_load(self):
        loader = self.start_loader(self.postgres)
        time.sleep(self.fault_rng.random() * self.load_seconds.get(self.postgres, 0))
        self.postgres.server.abort_server()
        self.assertIn(self.wait_for_exit(loader), (0, 1), self.stderr)
        self.postgres.server.start_server()

    def assert_targets_have_expected_rows(self):
        expected_total = sum(Decimal(row[2]) for row in self.expected_rows)
        for target in self.targets:
            self.assertEqual(self.wait_for_exit(self.start_loader(target)), 0, self.stderr)
            rows = target.run_sql("SELECT id, sku, amount, country, coalesce(note, '') FROM sales")
            self.assertEqual(Counter(rows), Counter(self.expected_rows))
            self.assertEqual(target.run_sql("SELECT count(*) FROM open"), [("0",)])
        self.assertEqual(self.postgres.run_sql("SELECT sum(amount) FROM sales"),
                         [(str(expected_total),)])

    def run_decide(self, *arguments):
        self.run_rowcall("decide", *arguments, "--note", "checked with the shop")

    def run_replay(self, *flags):
        self.run_rowcall("replay", *flags)
        self.load_run()

    def test_loaded_rows_match_model_and_only_injected_faults_report_drift(self):
        yesterday = []
        for delivery_index in range(1, 31):
            sales = self.generate_sales()
            rows = self.format_export(sales)
            if delivery_index == TYPO:
                rows[0][2], rows[1][2] = "1O.00", "9999.00"
            if delivery_index == RETRY:
                rows = yesterday[-25:] + rows
            if SPELLING <= delivery_index < MAPPED - 1:
                rows = [[cell.replace("Germany", "Deutschland") if n < 60 else cell for cell in row]
                        for n, row in enumerate(rows)]
            if delivery_index == LOST_ZEROS:
                self.clean_delivery(
                    delivery_index, [[row[0], row[1].lstrip("0"), *row[2:]] for row in rows]
                )
                self.run_decide("drop", *range(2, len(rows) + 2), "--run", len(self.loaded))
                self.run_replay()
            report = self.clean_delivery(delivery_index, rows)
            if delivery_index == TYPO:
                late_fix = report["run"], sales[0][2], sales[1][2]
            if delivery_index == RESEND:
                self.assertEqual(self.clean_delivery(delivery_index, rows)["run"], report["run"])
            if delivery_index == MAPPED:
                self.run_decide("map", "country", "Deutschland", "DE")
                self.run_replay("--all")
            if delivery_index == LATE_FIX:
                self.run_decide("fix", 2, "amount", late_fix[1], "--run", late_fix[0])
                self.run_decide("fix", 3, "amount", late_fix[2], "--run", late_fix[0])
                self.run_replay()
            yesterday = rows

        self.assertEqual(+self.loaded_rows, Counter(self.expected_rows))
        self.assert_targets_have_expected_rows()
        total = f"{sum(Decimal(row[2]) for row in self.expected_rows):,}"
        self.assertIn(total, self.run_rowcall("status"))
        self.assertEqual(sorted(self.drift), [RETRY, SPELLING, SPELLING + 1, LOST_ZEROS])
        self.assertEqual(self.drift[RETRY][0]["what"], "ALREADY_DELIVERED")
        self.assertEqual([self.drift[SPELLING][0][key] for key in ("column", "example")],
                         ["country", "Deutschland"])
        (zeros_drift,) = self.drift[LOST_ZEROS]
        self.assertIn("sku was always 7 characters and is now 5", zeros_drift["message"])
        self.run_rowcall("verify", "--rerun")
        self.run_rowcall("prune", "--keep", 8)
        self.run_rowcall("verify")
        self.assertIn(total, self.run_rowcall("status"))
