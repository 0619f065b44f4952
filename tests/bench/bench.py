"""Time a built rowcall as whole processes, and print a table for each group of items.

Each value is the median of its rounds, and each run's result is checked. Name groups, or single
items as GROUP:ITEM; the default is every group but scale, which needs about 12 GB of files.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import corners
import expressions
import duplicates
import growth
import history
import json_lines
import nightly
import queries
import replays
import review
import throughput
import workbooks
import workloads
from measure import Bench

GROUPS = {
    "race": throughput.compare_tools,
    "scale": throughput.measure_scaling,
    "small": throughput.measure_small_input,
    "text": workloads.measure_input_formats,
    "rules": workloads.measure_rules,
    "expressions": expressions.compare_with_duckdb,
    "patterns": expressions.measure_pattern_scaling,
    "keepers": workloads.measure_keepers,
    "duplicates": duplicates.measure_duplicates,
    "balance": workloads.measure_balance_check,
    "commands": workloads.measure_commands,
    "corners": corners.measure_corners,
    "growth": growth.measure_growth,
    "review": review.measure_review,
    "queries": queries.measure_queries,
    "nights": history.measure_long_history,
    "across": history.measure_across,
    "replay": replays.measure_replay_all,
    "storage": replays.measure_storage,
    "pending": replays.measure_pending_mappings,
    "workbook": workbooks.compare_workbook_tools,
    "json": json_lines.compare_with_duckdb,
    "load": nightly.measure_load,
    "overview": nightly.measure_overview,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rowcall", type=os.path.abspath)
    parser.add_argument("names", nargs="*", metavar="GROUP[:ITEM]", help=", ".join(GROUPS))
    parser.add_argument("--size", type=float, default=1, help="multiplies every size; try 0.01")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--directory", default="/dev/shm", help="working directory; default: tmpfs"
    )
    args = parser.parse_intermixed_args()
    selected = {}
    for name in args.names or [group for group in GROUPS if group != "scale"]:
        group, _, item = name.partition(":")
        if group not in GROUPS:
            parser.error(f"no group {group}; there are {', '.join(GROUPS)}")
        selected.setdefault(group, set()).update([item] if item else [])
    sys.stdout.reconfigure(line_buffering=True)
    for group, items in selected.items():
        print(f"\n{group}: {GROUPS[group].__doc__}\n")
        with tempfile.TemporaryDirectory(prefix="rowcall-bench-", dir=args.directory) as directory:
            GROUPS[group](Bench(args, Path(directory).resolve(), items))


if __name__ == "__main__":
    main()
