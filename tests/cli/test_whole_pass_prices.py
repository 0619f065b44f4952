"""Prices that read every row, compared part by part with the rows that a replay changes."""

import random
import shlex
import shutil
from collections import Counter
from decimal import Decimal

import harness

COLUMNS = [
    {"name": "serial", "type": "id"},
    {"name": "key", "type": "id"},
    {"name": "day", "type": "date"},
    {"name": "payee"},
    {"name": "status", "type": "category", "values": ["active", "closed"]},
    {"name": "amount", "type": "money", "currency_column": "unit"},
    {"name": "unit", "type": "category", "values": ["USD", "EUR"]},
    {"name": "balance", "type": "money", "currency_column": "unit"},
]
HEADER = [column["name"] for column in COLUMNS]
SIMILAR = {"name": "twice", "columns": ["payee"], "exact": ["amount"]}
PARTS = ("released", "withdrawn", "changed")


def make_rows(seed):
    """Return a header and rows with a running balance, of which some repeat an earlier row."""
    rng = random.Random(seed)
    rows = []
    balances = Counter()
    for number in range(200):
        key, payee = f"k{number}", "".join(rng.choices("abcdefghiklmn", k=12))
        amount, unit = Decimal(rng.randrange(-9000, 9000)) / 100, rng.choice(["USD", "EUR"])
        if rows and number % 25 == 0:
            _, key, _, payee, _, amount, unit, _ = rng.choice(rows[-3:])
        balances[unit] += amount
        rows.append([f"s{number}", key, f"2026-03-{13 + number // 15}", payee,
                     "actve" if number % 25 == 23 else "active", amount, unit, balances[unit]])
    for row in rows:
        row[5] = f"{row[5]:.2f}" + ("01" if int(row[0][1:]) % 25 == 24 else "")
    return [HEADER, *rows]


def summarize_amounts(signed_amounts):
    sums = Counter()
    for unit, amount in signed_amounts:
        sums[unit] += Decimal(amount)
    return {unit: total for unit, total in sums.items() if total}


class WholePassPrices(harness.Case):
    def clean_feed(self, rows, **extra_rules):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        rules = {"columns": COLUMNS, "stake": "amount", "limits": []} | extra_rules
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("in.csv", rows)
        return self.run_clean(expected_exit_code=(0, 2))

    def read_clean_rows(self, report):
        """Return the clean rows of `report` by serial number. A held run is published first."""
        if report["status"] == "held":
            self.run_rowcall("decide", "publish", "--note", "test")
            report = self.run_json("replay")
        rows = {}
        for row in self.read_run_rows(report, "clean.csv"):
            rows[row[0] + " again" * (row[0] in rows)] = dict(zip(HEADER, row))
        return rows

    def assert_prices_match_replays(self, rows, **extra_rules):
        """Replay each suggestion, compare it with its price, and return the prices."""
        self.clean_feed(rows, **extra_rules)
        groups = self.run_json("groups", "--price", "--by", "shape")
        prices = {tuple(item["commands"]): item for group in groups for item in group["advice"]}
        for commands, price in prices.items():
            old = self.read_clean_rows(self.clean_feed(rows, **extra_rules))
            for command in commands:
                self.run_rowcall(*shlex.split(command)[1:])
            report = self.run_json("replay", expected_exit_code=(0, 2))
            with self.subTest(price["title"]):
                self.assertEqual(price["run_held"], report["status"] == "held")
                self.assert_parts_match_rows(price, old, self.read_clean_rows(report))
        return list(prices.values())

    def assert_parts_match_rows(self, price, old, new):
        changed = [serial for serial in old if serial in new and old[serial] != new[serial]]
        expected = {"released": [(new[serial], 1) for serial in new if serial not in old],
                    "withdrawn": [(old[serial], 1) for serial in old if serial not in new],
                    "changed": [(new[serial], 1) for serial in changed]}
        for part in PARTS:
            self.assertEqual(price[part]["rows"], len(expected[part]), part)
        expected["changed"] += [(old[serial], -1) for serial in changed]
        for part in PARTS:
            self.assertEqual(summarize_amounts(price[part]["amounts"].items()),
                             summarize_amounts((row["unit"], sign * Decimal(row["amount"]))
                                               for row, sign in expected[part]), part)

    def test_scale_that_releases_withdraws_and_changes_rows(self):
        for seed in range(2):
            prices = self.assert_prices_match_replays(make_rows(seed),
                                                      dedupe={"key": ["key"], "keep": "first"})
            self.assertTrue(any(all(price[part]["rows"] for part in PARTS) for price in prices))

    def test_net_change_of_rows_that_stay_clean(self):
        rows = make_rows(2)[:20]
        columns = [column | {"on_error": "blank"} if column["name"] == "amount" else column
                   for column in COLUMNS]
        rows[5][5], rows[6][5] = "7.2501", "-1.0002"
        rows[5][6], rows[6][6] = "USD", "EUR"
        self.clean_feed(rows, columns=columns)
        price = self.run_json("groups", "--price", "--reason", "TOO_PRECISE")[0]["advice"][0]
        self.assertEqual(price["changed"]["amounts"], {"EUR": "-1.0002", "USD": "7.2501"})

    def test_released_row_with_blanked_stake_has_no_amount(self):
        rows = make_rows(2)[:20]
        settings = {"amount": {"max": "100", "on_error": "blank"}}
        rows[5][5], rows[5][7] = "5000.00", "1.2501"
        self.clean_feed(rows, columns=[column | settings.get(column["name"], {})
                                       for column in COLUMNS])
        price = self.run_json("groups", "--price", "--reason", "TOO_PRECISE")[0]["advice"][0]
        self.assertEqual((price["released"]["rows"], price["changed"]["rows"]), (1, 18))
        for part in PARTS:
            self.assertEqual(summarize_amounts(price[part]["amounts"].items()), {}, part)

    def test_balance_rule_with_and_without_concatenation(self):
        rows = make_rows(3)
        for repeated_rows in ([], rows[:1] + rows[151:]):
            prices = self.assert_prices_match_replays(rows + repeated_rows,
                                                      balance={"column": "balance"})
            self.assertEqual({price["run_held"] for price in prices}, {False, True})

    def test_similar_rule_that_quarantines(self):
        prices = self.assert_prices_match_replays(make_rows(4), similar=[SIMILAR])
        self.assertTrue(any(price["withdrawn"]["rows"] for price in prices))
        self.assertTrue(any(price["title"].startswith("Distinct") and price["released"]["rows"]
                            for price in prices))

    def test_similar_rule_that_warns_matters_only_to_a_limit(self):
        rows, similar = make_rows(4), [SIMILAR | {"on_match": "warn"}]
        prices = self.assert_prices_match_replays(rows, similar=similar)
        self.assertFalse(any(price["run_held"] for price in prices))
        groups = self.run_json("groups", "--run", "1", "--reason", "POSSIBLE_DUPLICATE")
        limits = [{"reason": "POSSIBLE_DUPLICATE", "max_rows": len(groups)}]
        prices = self.assert_prices_match_replays(rows, similar=similar, limits=limits)
        self.assertEqual({price["run_held"] for price in prices}, {False, True})

    def test_near_duplicate_in_earlier_delivery_is_held(self):
        rows = [HEADER, ["s1", "k1", "2026-03-13", "Acme", "active", "5.00", "USD", ""],
                ["s2", "k2", "2026-03-13", "Acme", "active", "5.00", "USD", ""],
                ["s3", "k3", "2026-03-13", "Zenith", "active", "7.00", "USD", ""]]
        rows[1][2] = "unknown"
        rows[3][4] = "actve"
        self.clean_feed(rows, similar=[SIMILAR])
        self.write_file("next.csv", [HEADER, ["s4", *rows[2][1:]]])
        self.run_clean("next.csv")
        self.run_rowcall("decide", "fix", "2", "day", "2026-03-13", "--note", "x", "--run", "1")
        price = self.run_json("groups", "--price", "--column", "status", "--run", "1")[0]["advice"]
        self.run_rowcall(*shlex.split(price[0]["commands"][0])[1:])
        report = self.run_json("replay", "--run", "1", expected_exit_code=(0, 2))
        self.assertEqual((price[0]["run_held"], report["status"]), (True, "held"))
