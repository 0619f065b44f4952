"""Benchmarks of reading and writing workbooks, beside Polars."""

import os
import sys

import variants
from measure import BENCH_DIRECTORY, get_median_cost, print_heading, print_row

PEER = [os.environ.get("PEER_PYTHON", sys.executable), BENCH_DIRECTORY / "peers/workbook_polars.py"]


def measure_reading(bench):
    return bench.measure_first_clean("in.xlsx"), bench.measure_command([*PEER, "read", "in.xlsx"])


def measure_writing(bench):
    bench.measure_first_clean()
    return (bench.measure_rowcall("export", "out.xlsx"),
            bench.measure_command([*PEER, "write", "feed.rowcall/latest/clean.csv", "peer.xlsx"]))


def compare_workbook_tools(bench):
    """500,000 payments beside Polars, which only loads with calamine and writes with XlsxWriter"""
    _, rules = bench.make_feed("payments", bench.scale_row_count(500_000))
    text = (bench.directory / "input.csv").read_text()
    workbook = variants.convert_to_workbook(bench, text, rules)
    (bench.directory / "in.xlsx").write_bytes(workbook)
    print_heading("Workbook", "rowcall s", "MiB", "Polars s", "MiB", "x Polars")
    for name, measure in bench.select_items({"read": measure_reading, "write": measure_writing}):
        rounds = [measure(bench) for _ in range(bench.args.rounds)]
        cost, peer_cost = map(get_median_cost, zip(*rounds))
        print_row(name, *cost.format_cells(), *peer_cost.format_cells(),
                  f"{peer_cost.seconds / cost.seconds:.2f}")
