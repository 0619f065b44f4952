"""Benchmark of cleaning JSON Lines, beside DuckDB."""

import csv
import json
import os
import re

from measure import BENCH_DIRECTORY, get_median_cost, print_heading, print_row
from throughput import check_clean, run_peer

JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")


def convert_feed(directory):
    """Write input.csv of `directory` as input.jsonl. A valid amount becomes a JSON number."""
    with open(directory / "input.csv", newline="") as source:
        with open(directory / "input.jsonl", "w") as output:
            for row in csv.DictReader(source):
                members = (
                    f'"{key}": {value if JSON_NUMBER.fullmatch(value) else json.dumps(value)}'
                    for key, value in row.items()
                )
                output.write("{" + ", ".join(members) + "}\n")


def write_peer_script(directory):
    """Write the DuckDB job of the payments feed, reading input.jsonl; return the script's path."""
    script = (BENCH_DIRECTORY / "peers/payments.sql").read_text()
    script = script.replace("read_csv('input.csv', header = true, auto_detect = false,",
                            "read_json('input.jsonl', format = 'newline_delimited',")
    path = directory / "json-lines.sql"
    path.write_text(script.replace("rowid + 2", "rowid + 1"))
    return path


def run_rowcall(bench):
    cost = bench.measure_first_clean("input.jsonl")
    check_clean(bench, "feed.rowcall/latest/clean.csv")
    return cost


def compare_with_duckdb(bench):
    """1,000,000 payments as JSON Lines, alternating with DuckDB ($DUCKDB)"""
    row_count = bench.scale_row_count(1_000_000)
    bench.make_feed("payments", row_count)
    convert_feed(bench.directory)
    peer = [os.environ.get("DUCKDB", "duckdb"), "-f", write_peer_script(bench.directory)]
    print_heading("Rows", "rowcall s", "MiB", "DuckDB s", "MiB", "x DuckDB")
    rounds = [(run_rowcall(bench), run_peer(bench, peer)) for _ in range(bench.args.rounds)]
    cost, peer_cost = map(get_median_cost, zip(*rounds))
    print_row(f"{row_count:,}", *cost.format_cells(), *peer_cost.format_cells(),
              f"{peer_cost.seconds / cost.seconds:.2f}")
