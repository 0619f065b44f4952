"""Benchmarks of rules with expressions, a dated lookup and a table of patterns."""

import datetime
import filecmp
import json
import os
import random
import string

from make_feed import format_cents
from measure import BENCH_DIRECTORY, get_median_cost, print_heading, print_row, require_condition

CURRENCIES = ["EUR", "USD", "CHF", "SEK", "DKK"]
FIRST_DAY = datetime.date(2025, 1, 1)
DAY_COUNT = 365
# By item name: the lengths of the patterns. DuckDB's join does one search for each length.
PATTERN_LENGTHS = {"mixed-lengths": range(6, 15), "one-length": [9]}


def make_merchants(rng, count, lengths):
    """Return `count` distinct random names, each with one of `lengths`."""
    names = (rng.choices(string.ascii_uppercase, k=rng.choice(lengths)) for _ in range(count * 2))
    return list(dict.fromkeys(map("".join, names)))[:count]


def write_tables(directory, rng, merchants):
    """Write accounts.csv, with alternating prefix and contains rows, and rates.csv."""
    with (directory / "accounts.csv").open("w") as file:
        file.write("from,to,match\n")
        for index, name in enumerate(merchants):
            file.write(f"{name},Account {index % 50},{'contains' if index % 2 else 'prefix'}\n")
    with (directory / "rates.csv").open("w") as file:
        file.write("currency,from,rate\n")
        for currency in CURRENCIES:
            for day in range(0, DAY_COUNT, 7):
                date = FIRST_DAY + datetime.timedelta(day)
                file.write(f"{currency},{date},0.{rng.randrange(100_000, 999_999)}\n")


def write_purchases(directory, rng, merchants, row_count):
    """Write input.csv, in which most payees are distinct and 1% of the rows fail a rule."""
    with (directory / "input.csv").open("w") as file:
        file.write("id,date,payee,currency,weight,qty,price,net,tax,gross\n")
        for index in range(row_count):
            merchant = rng.randrange(len(merchants))
            fault = rng.randrange(300)
            name = "UNKNOWN" if fault == 0 else merchants[merchant]
            payee = f"{'CARD ' * (merchant % 2)}{name} {rng.randrange(10**6)}"
            count, price = rng.randrange(1, 10), rng.randrange(100, 20_000)
            net = count * price + (fault == 1)
            cents = [price, net, net // 5, net + net // 5 + (fault == 2)]
            date = FIRST_DAY + datetime.timedelta(index * DAY_COUNT // row_count)
            file.write(
                f"p{index},{date},{payee},{rng.choice(CURRENCIES)},{rng.randrange(1, 900)} kg,"
                f"{count},{','.join(map(format_cents, cents))}\n"
            )


def write_feed(bench, row_count, pattern_count, lengths):
    rng = random.Random(bench.args.seed)
    merchants = make_merchants(rng, pattern_count, lengths)
    write_tables(bench.directory, rng, merchants)
    write_purchases(bench.directory, rng, merchants, row_count)
    bench.write_rules(json.loads((BENCH_DIRECTORY / "rules/purchases.json").read_text()))


def compare_with_duckdb(bench):
    """3 checks, 2 derived columns, a replacement, a dated lookup and 2,000 patterns ($DUCKDB)"""
    command = [os.environ.get("DUCKDB", "duckdb"), "-f", BENCH_DIRECTORY / "peers/purchases.sql"]
    clean_paths = ("feed.rowcall/latest/clean.csv", "peer-clean.csv")
    print_heading("Patterns", "rowcall s", "MiB", "DuckDB s", "MiB", "x faster")
    for name, lengths in bench.select_items(PATTERN_LENGTHS):
        write_feed(bench, bench.scale_row_count(1_000_000), 2000, lengths)
        rounds = [
            (bench.measure_first_clean(), bench.measure_command(command))
            for _ in range(bench.args.rounds)
        ]
        filecmp.clear_cache()
        require_condition(
            filecmp.cmp(*(bench.directory / path for path in clean_paths), shallow=False),
            "the two tools wrote different clean rows",
        )
        cost, peer_cost = map(get_median_cost, zip(*rounds))
        print_row(name, *cost.format_cells(), *peer_cost.format_cells(),
                  f"{peer_cost.seconds / cost.seconds:.2f}")


def measure_pattern_scaling(bench):
    """the same kind of rows under more and more prefix and contains rows"""
    row_count = bench.scale_row_count(1_000_000)
    print_heading("Patterns", "Seconds", "MiB", "x first")
    first_seconds = None
    for pattern_count in (20, 200, 2000, 20_000):
        write_feed(bench, row_count, pattern_count, PATTERN_LENGTHS["mixed-lengths"])
        cost = bench.measure_median(bench.measure_first_clean)
        bench.check_rows({"in": row_count, "dropped": 0})
        first_seconds = first_seconds or cost.seconds
        print_row(f"{pattern_count:,}", *cost.format_cells(), f"{cost.seconds / first_seconds:.2f}")
