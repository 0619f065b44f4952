"""Benchmark of queries on clean rows: `totals` beside DuckDB, and the row lists of the review."""

import json
import os
import shutil
import statistics
import subprocess
import time
from decimal import Decimal

from measure import print_heading, print_row, require_condition
from review import DOWN, END, ESCAPE, HOME, PAGE_DOWN, Review, make_supplier_name

RIGHT, LEFT = "\x1bOC", "\x1bOD"
SUPPLIER_COUNT = 20_000
RULES = {
    "rowcall": 1,
    "columns": [
        {"name": "id", "type": "id"},
        {"name": "date", "type": "date"},
        {"name": "supplier"},
        {"name": "account"},
        {"name": "currency", "type": "category", "values": ["EUR", "USD"]},
        {"name": "amount", "type": "money", "currency_column": "currency"},
    ],
    "limits": [],
}
# For each case: the --by and --where of rowcall, and the keys and condition of the same SQL query.
TOTALS = {
    "month": (["month(date)"], None, "strftime(date, '%Y-%m')", "true"),
    "supplier": (["supplier"], None, "supplier", "true"),
    "id, filtered": (["id"], "amount >= 10000", "id", "amount >= 10000"),
    "id": (["id"], None, "id", "true"),
    "filtered": (["account", "year(date)"], "amount > 500", "account, year(date)", "amount > 500"),
}
SQL = """SELECT {keys}, currency, count(*) AS rows, sum(amount)::VARCHAR AS total
FROM read_csv('feed.rowcall/latest/clean.csv', auto_detect = false, header = true, columns = {{
    id: 'VARCHAR', date: 'DATE', supplier: 'VARCHAR', account: 'VARCHAR', currency: 'VARCHAR',
    amount: 'DECIMAL(18, 2)'}})
WHERE {condition} GROUP BY ALL ORDER BY ALL"""


def write_feed(bench, row_count):
    suppliers = [
        ("{} Trading Ltd" if n % 10 else '"{}, Inc."').format(make_supplier_name(n))
        for n in range(SUPPLIER_COUNT)
    ]
    dates = [f"{2023 + n % 3}-{1 + n // 3 % 12:02}-{1 + n // 36:02}" for n in range(1008)]
    with (bench.directory / "input.csv").open("w") as file:
        file.write("id,date,supplier,account,currency,amount\n")
        for n in range(row_count):
            mixed = n * 2654435761 % 4294967291
            file.write(
                f"T{mixed:010},{dates[mixed % 1008]},{suppliers[mixed % SUPPLIER_COUNT]},"
                f"Account {mixed % 41},{'EUR' if mixed % 7 else 'USD'},"
                f"{mixed // 100 % 10 ** (2 + mixed % 5)}.{mixed % 97:02}\n"
            )
    bench.write_rules(RULES)


def read_json(bench, command):
    return json.loads(subprocess.check_output(command, cwd=bench.directory, env=bench.env))


def compare_totals(bench, duckdb):
    print_heading("totals by", "seconds", "MiB", "DuckDB s", "DuckDB MiB", "speed-up")
    for name, (keys, where, sql_keys, condition) in TOTALS.items():
        command = [bench.args.rowcall, "totals", "--json", *(f"--by={key}" for key in keys)]
        command += ["--where", where] if where else []
        cost = bench.measure_median(lambda: bench.measure_command(command))
        if not duckdb:
            print_row(name, *cost.format_cells())
            continue
        peer = [duckdb, "-json", "-c", SQL.format(keys=sql_keys, condition=condition)]
        peer_cost = bench.measure_median(lambda: bench.measure_command(peer))
        actual = [
            Decimal(total)
            for group in read_json(bench, command)
            for total in group["totals"]["amount"].values()
        ]
        expected = [Decimal(row["total"]) for row in read_json(bench, peer)]
        require_condition(sorted(actual) == sorted(expected), f"totals by {name} differ")
        speed_up = f"{peer_cost.seconds / cost.seconds:.1f}"
        print_row(name, *cost.format_cells(), *peer_cost.format_cells(), speed_up)
    cost = bench.measure_median(lambda: bench.measure_rowcall("totals", "--by=id"))
    print_row("id, as text", *cost.format_cells())


def time_until(review, keys, pattern):
    """Return the seconds from `keys` until a full redraw contains `pattern`."""
    start = time.perf_counter()
    review.time_keys(keys)
    while pattern.encode() not in review.screen:
        require_condition(time.perf_counter() - start < 60, f"no screen with {pattern}")
        time.sleep(0.01)
        review.time_keys("")
    return time.perf_counter() - start


def run_ui_script(review, row_count, times):
    def record_timing(name, keys, pattern=""):
        times.setdefault(name, []).append(time_until(review, keys, pattern))

    all_rows = f"{row_count:,} rows ·"
    record_timing("first page", "3", "1 of ")
    record_timing("count and sum", "", all_rows)
    record_timing("filter: first page", "famount > 5000\r", "1 of ")
    record_timing("filter: all rows", "", " rows · EUR")
    time_until(review, ESCAPE, all_rows)
    record_timing("search: all rows", f"/{make_supplier_name(7)} T\r", " rows · EUR")
    time_until(review, ESCAPE, all_rows)
    for name, keys in ("amount", ""), ("date", RIGHT * 2), ("supplier", RIGHT), ("id", RIGHT):
        record_timing(f"sort by {name}", keys + "s", all_rows)
        for key in [DOWN] * 5 + [PAGE_DOWN] * 5 + [END, HOME]:
            record_timing("move", key)
    review.time_keys("s")
    record_timing("cancel a sort", ESCAPE, "1 of ")
    time_until(review, LEFT, all_rows)
    for name, keys in ("supplier", "t\r"), ("month", "tmonth\r"), ("id", "tid\r"):
        record_timing(f"totals by {name}", keys, "Totals of the")
        time_until(review, ESCAPE, "clean.csv")
    record_timing("profile", "i", "distinct")


def measure_queries(bench):
    """5,000,000 clean rows; set DUCKDB to compare. The review is at 80x24, in milliseconds."""
    row_count = bench.scale_row_count(5_000_000)
    write_feed(bench, row_count)
    bench.measure_clean()
    bench.check_rows({"clean": row_count})
    compare_totals(bench, shutil.which(os.environ.get("DUCKDB", "duckdb")))
    times, peaks = {}, []
    for _ in range(bench.args.rounds):
        review = Review(bench)
        run_ui_script(review, row_count, times)
        peaks.append(review.close())
    print()
    print_heading("review", "median", "slowest")
    for name, seconds in times.items():
        print_row(name, f"{statistics.median(seconds) * 1000:.1f}", f"{max(seconds) * 1000:.1f}")
    print_row("peak MiB", f"{statistics.median(peaks):.0f}", f"{max(peaks):.0f}")
