"""Prices, which share a baseline and read only affected rows, against replays on seeded feeds."""

import random
import shlex
import shutil
from collections import Counter
from decimal import Decimal

import harness

COLUMNS = [
    {"name": "id", "type": "id", "required": True},
    {"name": "amount", "type": "money", "notation": "plain", "currency": "USD", "max": "900"},
    {"name": "status", "type": "category", "values": ["active", "closed"]},
    {"name": "day", "type": "date"},
    {"name": "note", "type": "text"},
]
FIGURES = ("title", "released", "withdrawn", "dropped", "changed", "still_held", "run_held")


def make_rows(rng, count):
    """Return a header and `count` rows, of which some are invalid and some repeat a key."""
    rows = []
    for number in range(count):
        row = [f"k{number}", f"{rng.randrange(1, 800)}.{rng.randrange(100):02}",
               rng.choice(["active", "closed"]), f"2026-03-{rng.randrange(13, 29)}",
               rng.choice(["", "paid", "a, b", 'a "b"', "=1+1"])]
        if rng.random() < 0.15:
            index, cell = rng.choice([(1, "$12.50"), (1, "950.00"), (1, "1.2345"), (2, "actve"),
                                      (2, "closd"), (3, "20.03.2026")])
            row[index] = cell
        if rows and rng.random() < 0.1:
            earlier = rng.choice(rows)
            row = earlier if rng.random() < 0.3 else [earlier[0], *row[1:]]
        rows.append(row)
    return [[column["name"] for column in COLUMNS], *rows]


class Prices(harness.Case):
    def clean_feed(self, rows, **extra_rules):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        self.write_file("feed.json", harness.BASE_RULES | {"columns": COLUMNS} | extra_rules)
        self.write_file("a.csv", rows[:200])
        self.write_file("b.csv", [row[::-1] for row in rows[:1] + rows[200:]])
        return self.run_clean("a.csv", "b.csv")

    def list_advice(self):
        groups = self.run_json("groups", "--price", "--by", "problem")
        return [advice for group in groups for advice in group["advice"]]

    def assert_price_matches_replay(self, advice, before):
        for command in advice["commands"]:
            self.run_rowcall(*shlex.split(command)[1:])
        after = self.run_json("replay")
        for part in ("released", "withdrawn"):
            self.assertEqual(len(self.read_run_rows(after, f"{part}.csv")),
                             advice[part]["rows"] + advice["changed"]["rows"], advice)
        expected = Decimal(before["totals"]["amount"]["USD"]["clean"])
        for part, sign in (("released", 1), ("changed", 1), ("withdrawn", -1)):
            expected += sign * Decimal(advice[part]["amounts"].get("USD", 0))
        self.assertEqual(Decimal(after["totals"]["amount"]["USD"]["clean"]), expected, advice)

    def test_cached_impacts_match_full_passes(self):
        part_counts = Counter()
        for seed, keep in enumerate(["first", "last"]):
            rows = make_rows(random.Random(seed), 400)
            dedupe = {"key": ["id"], "keep": keep, "losers": "quarantine"}
            # A check disables the fast path.
            self.clean_feed(rows, dedupe=dedupe, checks=[{"name": "any", "rule": "id = id"}])
            expected = [[advice[key] for key in FIGURES] for advice in self.list_advice()]
            self.clean_feed(rows, dedupe=dedupe)
            actual = self.list_advice()
            self.assertEqual([[advice[key] for key in FIGURES] for advice in actual], expected)
            for advice in actual:
                self.assert_price_matches_replay(advice, self.clean_feed(rows, dedupe=dedupe))
                part_counts.update(part for part in FIGURES[1:5] if advice[part]["rows"])
        self.assertLessEqual({"released", "withdrawn", "changed"}, set(part_counts))

    def test_groups_with_one_suggestion_count_their_own_held_rows(self):
        rows = [[column["name"] for column in COLUMNS]]
        for amount, days in (("$1.50", ["x", "x", "2026-03-14"]), ("$2.50", ["2026-03-14"] * 2),
                             ("$3.50", ["y"])):
            rows += [[f"k{amount[1]}{i}", amount, "active", day, ""] for i, day in enumerate(days)]
        rows += [[f"c{number}", "5.00", "active", "2026-03-14", ""] for number in range(300)]
        self.clean_feed(rows, limits=[])
        groups = self.run_json("groups", "--price", "--column", "amount")
        advice = {group["value"]: group["advice"][0] for group in groups}
        self.assertEqual(len({tuple(item["commands"]) for item in advice.values()}), 1)
        self.assertEqual({value: item["still_held"] for value, item in advice.items()},
                         {"$1.50": 2, "$2.50": 0, "$3.50": 1})
        for item in advice.values():
            self.assertEqual(item["released"], {"rows": 3, "amounts": {"USD": "6.50"}})

    def test_evidence_is_read_from_transcoded_rows_in_any_order(self):
        columns = [{"name": "amount", "type": "money", "currency": "USD"},
                   {"name": "fee", "type": "money", "currency": "USD"}]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns, "limits": []})
        amounts = random.Random(1).sample(range(1, 5000), 2000)
        fees = [f"{amount}.1234" if amount % 100 == 0 else "1.00" for amount in amounts]
        self.write_file("in.jsonl", "".join(f'{{"amount": "{amount}.00", "fee": "{fee}"}}\n'
                                            for amount, fee in zip(amounts, fees)))
        self.run_clean("in.jsonl")
        groups = self.run_json("groups", "--price")
        self.assertEqual(len(groups), 2000 - fees.count("1.00"))
        for group in groups:
            self.assertIn(f'"{group["value"]}"', group["advice"][0]["evidence"])

    def clean_random_deliveries(self, seed):
        """Clean two deliveries under random rules, and return the options that select one run."""
        rng = random.Random(seed)
        columns = [column | {"on_error": rng.choice(["quarantine", "quarantine", "blank"])}
                   if column["name"] == "day" else column for column in COLUMNS]
        dedupe = {"key": rng.choice([["id"], ["id", "status"]]),
                  "losers": rng.choice(["drop", "quarantine"]), "merge": rng.random() < 0.3}
        dedupe |= rng.choice([{}, {"keep": "last"}, {"keep": "highest", "by": "day"}])
        dedupe |= rng.choice([{}, {"across": 2}])
        rules = harness.BASE_RULES | {"columns": columns, "dedupe": dedupe, "limits": []}
        self.write_file("feed.json", rules)
        rows = make_rows(rng, 1500)
        for row in rng.sample(rows[1:], 20):
            index, cell = rng.choice([(1, "N.A."), (3, "TBD"), (4, "two\nlines")])
            row[index] = cell
        for name, part in (("a.csv", rows[1:1200]), ("b.csv", rows[1100:])):
            footer = [[], ["Total", "1.00", "", "", ""]] if seed % 4 == 3 else []
            self.write_file(name, [rows[0], *part, *footer])
            self.run_clean(name, expected_exit_code=(0, 2))
        options = ["--run", str(rng.choice([1, 2]))]
        self.run_rowcall("decide", "drop", "7", "--note", "test", *options)
        report = self.run_json("replay", "--dry-run", *options, expected_exit_code=(0, 2))
        # The suggestions release different numbers of rows, so only some of them meet this limit.
        limit = report["rows"]["quarantined"] * 9 // 10
        self.run_rowcall("decide", "set", "limits", f'[{{"max_rows": {limit}}}]')
        return options

    def test_prices_of_affected_rows_match_replays(self):
        outcomes = Counter()
        for seed in range(8):
            shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
            options = self.clean_random_deliveries(seed)

            def simulate_replay():
                return self.run_json("replay", "--dry-run", *options, expected_exit_code=(0, 2))

            before = simulate_replay()
            groups = self.run_json("groups", "--price", "--by", "problem", *options)
            for advice in (advice for group in groups for advice in group["advice"]):
                for command in advice["commands"]:
                    self.run_rowcall(*shlex.split(command)[1:])
                with self.subTest(seed=seed, title=advice["title"]):
                    self.assert_price_matches_reports(advice, before, simulate_replay())
                for _ in advice["commands"]:
                    self.run_rowcall("undo")
                outcomes[advice["run_held"], bool(advice["withdrawn"]["rows"])] += 1
        self.assertEqual(len(outcomes), 4, outcomes)

    def test_price_includes_identical_rows_without_key(self):
        columns = [COLUMNS[0] | {"required": False}, *COLUMNS[1:]]
        rules = {"columns": columns, "dedupe": {"key": ["id"]}, "limits": []}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        header = "id,amount,status,day,note\n"
        self.write_file("a.csv", header + "k1,1.00,closed,2026-03-13,\n,5.00,active,2026-03-14,\n")
        self.write_file("b.csv", header + "k2,2.00,closed,2026-03-13,\n,5.00,actve,2026-03-14,\n")
        self.run_clean("a.csv", "b.csv")
        before = self.run_json("replay", "--dry-run")
        advice = self.run_json("groups", "--price")[0]["advice"][0]
        self.run_rowcall(*shlex.split(advice["commands"][0])[1:])
        self.assertEqual(advice["released"]["rows"], 0)
        self.assert_price_matches_reports(advice, before, self.run_json("replay", "--dry-run"))

    def test_prices_with_several_blocks_of_other_deliveries_match_replays(self):
        rules = {"columns": COLUMNS, "dedupe": {"key": ["id"], "across": 2}, "limits": []}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        header = [column["name"] for column in COLUMNS]

        def make_row(number, status="active", amount="1.00"):
            return [f"k{number}", amount, status, "2026-03-13", "a\nb" if number % 7 else "x" * 900]

        for name, numbers in (("a.csv", range(3000)), ("b.csv", range(3000, 6000))):
            self.write_file(name, [header, *map(make_row, numbers)])
            self.run_clean(name)
        rows = [make_row(number, "actve") for number in (1, 2900, 4500, 7000)]
        rows += [make_row(number, "closd") for number in (1500, 5999, 7001, 7002)]
        rows += [make_row(number, amount="$1.00") for number in (3000, 5000, 7003, 7004, 7005)]
        self.write_file("c.csv", [header, *rows, *map(make_row, range(8000, 8100))])
        self.run_clean("c.csv")
        self.assertEqual(sorted(self.assert_all_prices_match_replays().values()), [3, 3])

    def test_price_includes_published_rows_that_become_identical(self):
        columns = [{"name": "id"}, COLUMNS[1], COLUMNS[3] | {"on_error": "blank"}]
        dedupe = {"key": ["id"], "across": 2}
        rules = harness.BASE_RULES | {"columns": columns, "dedupe": dedupe, "limits": []}
        self.write_file("feed.json", rules)
        self.write_file("a.csv", "id,amount,day\nk1,1.00,\n,5.00,20.03.26\n")
        self.write_file("b.csv", "id,amount,day\nk2,2.00,20.03.26\n,5.00,2026-03-20\n")
        self.run_clean("a.csv")
        self.run_clean("b.csv")
        self.assertEqual(self.list_advice()[0]["withdrawn"]["rows"], 1)
        self.assert_all_prices_match_replays()

    def assert_all_prices_match_replays(self):
        """Compare each price with a dry run, and return the number of released rows by title."""
        before = self.run_json("replay", "--dry-run")
        released_counts = {}
        for advice in self.list_advice():
            for command in advice["commands"]:
                self.run_rowcall(*shlex.split(command)[1:])
            after = self.run_json("replay", "--dry-run", expected_exit_code=(0, 2))
            self.assert_price_matches_reports(advice, before, after)
            for _ in advice["commands"]:
                self.run_rowcall("undo")
            released_counts[advice["title"]] = advice["released"]["rows"]
        return released_counts

    def test_prices_of_column_with_many_distinct_cells_match_replays(self):
        # The cells exceed a chunk of the cell index, and the part of it that stays in memory.
        columns = [{"name": "amount", "type": "money", "currency": "USD", "max": "90000"}]
        rules = {"columns": columns, "dedupe": {"key": ["amount"]}, "limits": []}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        cells = [f"{' ' * 400}{number}.25" for number in range(12_000)]
        cells[::1000] = [f"{90_001 + number % 5}.00" for number in range(12)]
        self.write_file("in.csv", "\n".join(["amount", *cells, ""]))
        self.run_clean()
        self.assertIn(5, self.assert_all_prices_match_replays().values())

    def test_prices_with_currency_and_unnamed_columns_match_replays(self):
        columns = [{"name": "amount", "type": "money", "currency_column": "unit", "max": "900"},
                   {"name": "unit", "type": "category", "values": ["USD"]}]
        rules = {"columns": columns, "dedupe": {"key": ["amount"]}, "limits": []}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        rows = [f"{number}.00,USD,," for number in range(1, 40)]
        rows += ["500.00,USD,kept,", "950.00,USD,,", "95000,USD_CENTS,,", "7000,USD_CENTS,,",
                 "2000,USD_CENTS,,"]
        self.write_file("in.csv", "\n".join(["amount,unit,,", *rows, ""]))
        self.run_clean()
        self.assertGreaterEqual(len(self.assert_all_prices_match_replays()), 2)

    def test_prices_with_balance_rule_match_replays(self):
        columns = [*COLUMNS[1:4], {"name": "balance", "type": "money", "currency": "USD"}]
        rules = {"columns": columns, "balance": {"column": "balance"}, "limits": []}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        header = "amount,status,day,balance\n"

        def make_statement(days, amount_cell="2.00"):
            return header + "".join(
                f"{amount_cell if day == 18 else '2.00'},{'actve' if day % 5 == 0 else 'active'},"
                f"2026-03-{day},{2 * day}.00\n" for day in days)

        days = range(13, 24)
        cases = {"valid amount": [[make_statement(days, "2.00 kr")]],
                 "balance break": [[make_statement(days, "3.00 kr")]],
                 "overlapping files": [[make_statement(days), make_statement(range(19, 28))]],
                 "concatenation": [[make_statement(days) + make_statement(range(19, 28))]],
                 "new overlap": [[make_statement(range(13, 19))],
                                 [make_statement(range(18, 28), "2.00 kr")]]}
        for name, deliveries in cases.items():
            shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
            for number, texts in enumerate(deliveries):
                paths = [f"in{number}-{index}.csv" for index in range(len(texts))]
                for path, text in zip(paths, texts):
                    self.write_file(path, text)
                self.run_clean(*paths, expected_exit_code=(0, 2))
            with self.subTest(name):
                self.assertTrue(self.assert_all_prices_match_replays())
                self.assertEqual(any(advice["run_held"] for advice in self.list_advice()),
                                 name == "balance break")

    def test_price_includes_withdrawn_near_duplicate(self):
        similar = [{"name": "twice", "exact": ["amount", "status"], "columns": ["note"]}]
        rules = {"columns": COLUMNS, "similar": similar, "limits": []}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("in.csv", "id,amount,status,day,note\n"
                                  "k1,5.00,actve,2026-03-13,Acme Trading\n"
                                  "k2,5.00,active,2026-03-13,Acme Trading\n"
                                  "k3,7.00,closed,2026-03-14,Zenith Motors\n")
        self.run_clean()
        self.assertEqual(self.list_advice()[0]["withdrawn"],
                         {"rows": 1, "amounts": {"USD": "5.00"}})
        self.assert_all_prices_match_replays()

    def assert_price_matches_reports(self, advice, before, after):
        self.assertEqual(after["status"] == "held", advice["run_held"])
        self.assertEqual(after["rows"]["clean"] - before["rows"]["clean"],
                         advice["released"]["rows"] - advice["withdrawn"]["rows"])
        self.assertEqual(
            Decimal(after["totals"]["amount"]["USD"]["clean"])
            - Decimal(before["totals"]["amount"]["USD"]["clean"]),
            sum(sign * Decimal(advice[part]["amounts"].get("USD", 0))
                for part, sign in (("released", 1), ("changed", 1), ("withdrawn", -1))))
