"""Random statements: the total is the true one, and a damaged row is found at its line."""

import datetime
import random
from decimal import Decimal

import harness

RULES = harness.BASE_RULES | {
    "columns": [
        {"name": "date", "type": "date"},
        {"name": "payee"},
        {"name": "amount", "type": "money"},
        {"name": "balance", "type": "money"},
    ],
    "balance": {"column": "balance"},
}
HEADER = ["date", "payee", "amount", "balance"]
SEED_COUNT = 30
ZERO_SUM_SEEDS = [49, 52, 65, 194]  # a file, or its first day, sums to zero


def generate_days(rng):
    """Return a list of days, each a list of rows, with repeats and pay-refund-pay sequences."""
    balance = Decimal(rng.randrange(-50000, 500000)) / 100
    days = []
    for offset in range(rng.randrange(6, 14)):
        date = datetime.date(2025, 2, 20) + datetime.timedelta(offset * 2)
        rows = []
        for _ in range(rng.randrange(1, 4)):
            amount = Decimal(rng.choice([-290, -290, rng.randrange(-90000, 90000) or 1])) / 100
            for factor in rng.choice([[1], [1], [1, 1], [1, -1], [1, -1, 1]]):
                balance += amount * factor
                rows.append([str(date), "Shop", f"{amount * factor:.2f}", f"{balance:.2f}"])
        days.append(rows)
    return days


def arrange_rows(rng, days, is_shuffled):
    """Return the rows of `days`, oldest or newest first."""
    rows = [row for day in days for row in (rng.sample(day, len(day)) if is_shuffled else day)]
    return rows[::-1] if rng.random() < 0.5 else rows


def split_days(rng, days):
    """Return 2 to 4 ranges of `days` that cover them all, and may overlap or contain another."""
    cuts = [0, *sorted(rng.sample(range(2, len(days) - 1), rng.randrange(1, 4))), len(days)]
    return [
        days[max(0, start - rng.randrange(4)):end + rng.randrange(2)]
        for start, end in zip(cuts, cuts[1:])
    ]


def sum_amounts(rows):
    return sum(Decimal(row[2]) for row in rows)


def is_valid_chain(rows):
    """Return whether some order within each day makes `rows` a chain, by exhaustive search."""
    def find_closings(balance, edges):
        if not edges:
            return {balance}
        return {
            closing
            for index, (before, after) in enumerate(edges) if before == balance
            for closing in find_closings(after, edges[:index] + edges[index + 1:])
        }

    balances = {Decimal(row[3]) - Decimal(row[2]) for row in rows}
    for date in sorted({row[0] for row in rows}):
        edges = [(Decimal(row[3]) - Decimal(row[2]), Decimal(row[3]))
                 for row in rows if row[0] == date]
        balances = {closing for balance in balances for closing in find_closings(balance, edges)}
    return bool(balances)


class RandomStatements(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)

    def check_case(self, check, seed):
        getattr(self, f"check_{check}")(seed)

    def write_parts(self, rng, days):
        names = []
        for index, part in enumerate(split_days(rng, days)):
            names.append(f"{index}.csv")
            rows = arrange_rows(rng, part, rng.random() < 0.5)
            # The payee differs, so that no two files are identical.
            self.write_file(names[-1], [HEADER] + [[row[0], index, *row[2:]] for row in rows])
        return names

    def assert_same_bookings(self, published, days):
        expected = sorted((row[0], *row[2:]) for day in days for row in day)
        self.assertEqual(sorted((row[0], *row[2:]) for row in published), expected)

    def check_one_delivery(self, seed):
        rng = random.Random(seed)
        days = generate_days(rng)
        names = self.write_parts(rng, days)
        report = self.run_clean(*rng.sample(names, len(names)))
        self.assert_same_bookings(self.read_run_rows(report, "clean.csv"), days)
        (balance,) = report["balances"]
        self.assertEqual(balance["result"], "matched")
        self.assertEqual(balance["closing"], days[-1][-1][3])
        self.assertEqual(Decimal(balance["movement"]), sum(map(sum_amounts, days)))

    def check_several_deliveries(self, seed):
        rng = random.Random(seed)
        days = generate_days(rng)
        names = self.write_parts(rng, days)
        published = []
        for name in names if rng.random() < 0.7 else names[::-1]:
            published += self.read_run_rows(self.run_clean(name), "clean.csv")
        self.assert_same_bookings(published, days)

    def check_concatenation(self, seed):
        rng = random.Random(seed)
        days = generate_days(rng)
        parts = [self.read_file(name) for name in self.write_parts(rng, days)]
        self.write_file("in.csv", "".join(rng.sample(parts, len(parts))))
        self.assert_same_bookings(self.read_run_rows(self.run_clean("in.csv"), "clean.csv"), days)

    def check_damaged_row(self, seed):
        rng = random.Random(seed)
        days = generate_days(rng)
        is_shuffled = seed % 2
        rows = arrange_rows(rng, days, is_shuffled)
        edge_dates = {rows[0][0], rows[-1][0]}
        index = rng.choice([i for i in range(1, len(rows) - 1) if rows[i][0] not in edge_dates])
        date, payee, amount, balance = row = rows[index]
        changed = [date, payee, f"{Decimal(amount) + Decimal('7.77'):.2f}", balance]
        # A payment and its refund fit in several positions of a day, so only the days are known.
        amounts = [Decimal(other[2]) for other in rows if other[0] == date]
        has_refund = any(-other in amounts for other in amounts)
        for workspace, replacement in enumerate(([], [row, row], [changed])):
            damaged = rows[:index] + replacement + rows[index + 1:]
            self.write_file("in.csv", [HEADER] + damaged)
            if is_valid_chain(damaged):
                # The file equals a complete statement that has another opening balance.
                self.run_clean("in.csv", "-w", workspace)
                continue
            report = self.run_clean("in.csv", "-w", workspace, expected_exit_code=2)
            hold = report["held"][0]
            self.assertEqual(hold["kind"], "balance")
            if is_shuffled or has_refund:
                found = datetime.date.fromisoformat(damaged[hold["line"] - 2][0])
                self.assertLessEqual(abs(found - datetime.date.fromisoformat(date)).days, 4)
            else:
                self.assertLessEqual(abs(hold["line"] - 2 - index), 1, hold["message"])
                difference = "7.77" if replacement == [changed] else amount.lstrip("-")
                self.assertRegex(hold["message"], f"difference of -?{difference}")


for number in [*range(SEED_COUNT), *ZERO_SUM_SEEDS]:
    for check in ("one_delivery", "several_deliveries", "concatenation", "damaged_row"):
        harness.add_test(RandomStatements, f"{check} {number}", check, number)
