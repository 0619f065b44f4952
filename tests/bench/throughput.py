"""Benchmarks of the cleaning pass: against DuckDB and Polars, and on large and small inputs."""

import filecmp
import os
import statistics
import sys

from measure import BENCH_DIRECTORY, get_median_cost, require_condition, print_heading, print_row

COMPARISONS = {
    "payments": ("payments", 500_000),
    "payments-large": ("payments", 5_000_000),
    "payments-dirty": ("payments", 500_000, "--dirty", "0.45"),
    "customers": ("customers", 200_000),
    "customers-large": ("customers", 2_000_000),
}


def check_clean(bench, name):
    filecmp.clear_cache()
    is_equal = filecmp.cmp(
        bench.directory / name, bench.directory / "expected-clean.csv", shallow=False
    )
    require_condition(is_equal, f"{name} is not the expected file")


def run_rowcall(bench):
    cost = bench.measure_clean()
    check_clean(bench, "feed.rowcall/latest/clean.csv")
    bench.remove_workspace()
    return cost


def run_peer(bench, command):
    cost = bench.measure_command(command)
    check_clean(bench, "peer-clean.csv")
    for stale_file in bench.directory.glob("peer-*"):
        stale_file.unlink()
    return cost


def compare_tools(bench):
    """alternating with DuckDB ($DUCKDB) and Polars ($PEER_PYTHON), which write only the CSVs"""
    print_heading("Feed and rows", "rowcall s", "MiB", "DuckDB s", "MiB", "Polars s", "MiB",
                  "x fastest", "of leanest")
    for name, (feed, default_row_count, *options) in bench.select_items(COMPARISONS):
        bench.make_feed(feed, bench.scale_row_count(default_row_count), *options)
        peers = [
            [os.environ.get("DUCKDB", "duckdb"), "-f", BENCH_DIRECTORY / f"peers/{feed}.sql"],
            [
                os.environ.get("PEER_PYTHON", sys.executable),
                BENCH_DIRECTORY / f"peers/{feed}_polars.py",
            ],
        ]
        rounds = [[run_rowcall(bench), *(run_peer(bench, peer) for peer in peers)]
                  for _ in range(bench.args.rounds)]
        rowcall_cost, *peer_costs = map(get_median_cost, zip(*rounds))
        print_row(f"{name} {bench.scale_row_count(default_row_count):,}",
                  *(cell for cost in (rowcall_cost, *peer_costs) for cell in cost.format_cells()),
                  f"{min(cost.seconds for cost in peer_costs) / rowcall_cost.seconds:.2f}",
                  f"{rowcall_cost.mib / min(cost.mib for cost in peer_costs):.2f}")


def rewrite_keys(rows, number):
    """Return `rows` with keys that are unique to `number`; fates are unchanged."""
    return rows.replace(b"evt_", b"ev%d_" % number)


def measure_scaling(bench):
    """payments with dedupe, and then ten times as many"""
    expected, _ = bench.make_feed("payments", bench.scale_row_count(5_000_000))
    (bench.directory / "expected-clean.csv").unlink()
    header, rows = (bench.directory / "input.csv").read_bytes().split(b"\n", 1)
    print_heading("Rows", "Seconds", "MiB", "ns a row", "x first")
    first = None
    for copies in (1, 10):
        with (bench.directory / "input.csv").open("wb") as file:
            file.write(header + b"\n")
            file.writelines(rewrite_keys(rows, number) for number in range(copies))
        cost = bench.measure_median(bench.measure_first_clean)
        bench.check_rows({fate: count * copies for fate, count in expected["rows"].items()})
        count = expected["rows"]["in"] * copies
        seconds_per_row = cost.seconds / count
        first = first or seconds_per_row
        print_row(
            f"{count:,}",
            *cost.format_cells(),
            f"{seconds_per_row * 1e9:.0f}",
            f"{seconds_per_row / first:.2f}",
        )


def measure_small_input(bench):
    """100 rows into a new workspace, ten times for each round"""
    def measure_milliseconds():
        bench.remove_workspace()
        return 1000 * bench.time_command(
            [bench.args.rowcall, "clean", "input.csv", "-r", "feed.json"]
        )

    print_heading("Feed", "Median ms", "Least ms")
    for feed, _ in bench.select_items(dict.fromkeys(["payments", "customers"])):
        bench.make_feed(feed, 100)
        times = [measure_milliseconds() for _ in range(10 * bench.args.rounds)]
        check_clean(bench, "feed.rowcall/latest/clean.csv")
        print_row(feed, f"{statistics.median(times):.1f}", f"{min(times):.1f}")
