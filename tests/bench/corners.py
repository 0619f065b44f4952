"""Benchmarks of commands on their most expensive inputs."""

import csv
import datetime
import os
import random
import time

import review
from make_duplicates import make_rows
from measure import Cost, print_heading, print_row


def measure_prices(bench, feed, *options):
    bench.make_feed(feed, bench.scale_row_count(1_000_000), *options)
    bench.measure_first_clean()
    return bench.measure_median(lambda: bench.measure_rowcall("groups", "--price"))


def measure_statement_prices(bench, extra_rules):
    """Price another scale, which changes every row of a nine-column statement."""
    generator = random.Random(bench.args.seed)
    balance = 0
    with (bench.directory / "input.csv").open("w") as file:
        file.write("date,value_date,account,reference,payee,type,amount,currency,balance\n")
        for n in range(bench.scale_row_count(1_000_000)):
            day = datetime.date(2020, 1, 1) + datetime.timedelta(n // 500)
            cents = generator.randrange(-90_000, 90_000)
            balance += cents
            file.write(f"{day},{day},DE0012345,R{n:09},Payee {generator.randrange(10**9)},CARD,"
                       f"{cents / 100:.2f}{'' if n % 997 else '49'},EUR,{balance / 100:.2f}\n")
    columns = [{"name": name, "type": "date"} for name in ("date", "value_date")]
    columns += [{"name": name, "type": "money"} for name in ("amount", "balance")]
    bench.write_rules({"rowcall": 1, "columns": columns} | extra_rules)
    bench.measure_first_clean()
    return bench.measure_median(lambda: bench.measure_rowcall("groups", "--price"))


def measure_similar_rule_prices(bench, on_match):
    header, rows = make_rows("payments", bench.scale_row_count(200_000), 0.02, bench.args.seed)
    for row in rows[::500]:
        row[-1] = "$" + row[-1]
    with (bench.directory / "input.csv").open("w", newline="") as file:
        csv.writer(file).writerows(row[1:] for row in [header, *rows])
    columns = [{"name": "date", "type": "date"}, {"name": "supplier"}, {"name": "invoice"},
               {"name": "amount", "type": "money", "notation": "plain", "currency": "USD"}]
    similar = {"name": "paid twice", "columns": ["supplier", "invoice"], "exact": ["amount"],
               "within": {"column": "date", "days": 14}, "on_match": on_match}
    bench.write_rules({"rowcall": 1, "columns": columns, "similar": [similar]})
    bench.measure_first_clean()
    return bench.measure_median(lambda: bench.measure_rowcall("groups", "--price"))


def measure_json_groups(bench):
    """List 5,000 groups each of unmapped payees, numbers with a unit, and ids without zeros."""
    generator = random.Random(bench.args.seed)
    names = ["".join(generator.choices("ABCDEFGHIKLMNOPRSTU", k=8)) for _ in range(3000)]
    (bench.directory / "payees.csv").write_text(
        "from,to\n" + "".join(f"{name} {n},c{n % 20}\n" for n, name in enumerate(names[:1000])))
    (bench.directory / "input.csv").write_text("payee,size,sku\n" + "".join(
        f"{generator.choice(names)} {n + 1000},{n} oz,{n}\n"
        for n in range(bench.scale_row_count(5000))))
    columns = [{"name": "payee", "type": "category", "map": "payees.csv"},
               {"name": "size", "type": "decimal"},
               {"name": "sku", "type": "id", "pattern": "[0-9]{8}"}]
    bench.write_rules({"rowcall": 1, "columns": columns, "limits": []})
    bench.measure_first_clean()
    return bench.measure_median(lambda: bench.measure_rowcall("groups", "--json"))


def write_distinct_values(bench, row_count):
    review.write_feed(bench, bench.scale_row_count(row_count), bench.scale_row_count(row_count))


def measure_similar_values(bench):
    write_distinct_values(bench, 1_000_000)
    bench.measure_first_clean()
    return bench.measure_median(lambda: bench.measure_rowcall("values", "supplier", "--similar"))


def measure_similar_emails(bench):
    bench.make_feed("customers", bench.scale_row_count(1_000_000))
    bench.measure_first_clean()
    return bench.measure_median(lambda: bench.measure_rowcall("values", "email", "--similar"))


def write_repeating_names(bench, row_count):
    """Write names that share words: 30% of the rows repeat a name, and 1% repeat it with a typo."""
    generator = random.Random(bench.args.seed)
    syllables = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"]
    words = ["".join(generator.choices(syllables, k=3)).title() for _ in range(20_000)]

    def make_name():
        return f"{generator.choice(words[:500])} {generator.choice(words)}"

    frequent_names = [make_name() for _ in range(row_count // 50 + 1)]
    with (bench.directory / "input.csv").open("w") as file:
        file.write("id,name\n")
        for n in range(row_count):
            name = generator.choice(frequent_names) if n % 100 <= 30 else make_name()
            if n % 100 == 30:
                index = generator.randrange(len(name))
                name = name[:index] + name[index + 1:]
            file.write(f"{n},{name}\n")
    bench.write_rules({"rowcall": 1, "columns": [{"name": "id", "type": "id"}, {"name": "name"}]})


def measure_similar_names(bench):
    write_repeating_names(bench, bench.scale_row_count(1_000_000))
    bench.measure_first_clean()
    return bench.measure_median(lambda: bench.measure_rowcall("values", "name", "--similar"))


def drop_by_command(bench):
    return bench.measure_rowcall("decide", "drop", "--reason", "UNMAPPED", "--note", "x")


def drop_in_review(bench):
    opened = review.Review(bench)
    start = time.perf_counter()
    os.write(opened.terminal, b"*d")
    opened.read_until(b"Why")
    os.write(opened.terminal, b"x\r")
    opened.read_until(b"pending")
    seconds = time.perf_counter() - start
    return Cost(seconds, opened.close())


def measure_drop(bench, drop_rows):
    def measure_once():
        bench.measure_first_clean()
        return drop_rows(bench)

    write_distinct_values(bench, 900_000)
    return bench.measure_median(measure_once)


def measure_long_cells(bench):
    def measure_once():
        (bench.directory / "draft.json").unlink(missing_ok=True)
        return bench.measure_rowcall("init", "input.csv", "-r", "draft.json")

    text = "word " * bench.scale_row_count(200_000)
    rows = "".join(f"{n},{n}.50,{text}{n}\n" for n in range(40))
    (bench.directory / "input.csv").write_text("id,amount,note\n" + rows)
    return bench.measure_median(measure_once)


CASES = {
    "price-payments": (measure_prices, "payments"),
    "price-customers": (measure_prices, "customers"),
    "price-rejects": (measure_prices, "payments", "--dirty", "0.45"),
    "price-scale": (measure_statement_prices, {}),
    "price-scale-balance": (measure_statement_prices, {"balance": {"column": "balance"}}),
    "price-similar-quarantine": (measure_similar_rule_prices, "quarantine"),
    "price-similar-warn": (measure_similar_rule_prices, "warn"),
    "groups-json": (measure_json_groups,),
    "similar-distinct": (measure_similar_values,),
    "similar-emails": (measure_similar_emails,),
    "similar-names": (measure_similar_names,),
    "drop-command": (measure_drop, drop_by_command),
    "drop-review": (measure_drop, drop_in_review),
    "init-long-cells": (measure_long_cells,),
}


def measure_corners(bench):
    """prices and clusters on 1,000,000 rows, a drop of 900,000 values, init on 40 cells of 1 MB"""
    print_heading("Case", "Seconds", "MiB")
    for name, (measure_case, *arguments) in bench.select_items(CASES):
        print_row(name, *measure_case(bench, *arguments).format_cells())
