"""The near-duplicate search: its time, memory and accuracy at two sizes."""

import csv
import json
import subprocess

from make_duplicates import compute_f1, make_rows
from measure import print_heading, print_row, require_condition

MEMORY_MIB_MAX = 512
TIME_RATIO_MAX = 15
F1_MIN = 0.95


def fill_half_of_column(rows, index, value):
    for row in rows:
        if int(row[0]) % 2:
            row[index] = value


# The kind of file, and the column index and value that fill half of a column.
WORKLOADS = {
    "people": ("people", None),
    "people-skewed": ("people", (2, "Smith")),
    "businesses": ("businesses", None),
    "payments": ("payments", None),
    "payments-skewed": ("payments", (5, "100.00")),
}


def measure_search(bench, kind, skew, row_count):
    """Return the Cost and F1 of `rowcall duplicates` on `row_count` generated rows."""
    header, rows = make_rows(kind, row_count, 0.1, bench.args.seed)
    if skew:
        fill_half_of_column(rows, *skew)
    with open(bench.directory / "input.csv", "w", newline="") as file:
        csv.writer(file).writerows(row[1:] for row in [header, *rows])
    bench.write_rules({"rowcall": 1, "columns": [{"name": name} for name in header[1:]]})
    bench.measure_first_clean()
    cost = bench.measure_median(lambda: bench.measure_rowcall("duplicates", "--json"))
    output = subprocess.check_output(
        [bench.args.rowcall, "duplicates", "--json"], cwd=bench.directory, env=bench.env
    )
    return cost, compute_f1(json.loads(output), [row[0] for row in rows])


def measure_duplicates(bench):
    """rowcall duplicates without options, on 100,000 and 1,000,000 rows."""
    print_heading("", "small, s", "large, s", "ratio", "large, MiB", "large, F1")
    for name, (kind, skew) in bench.select_items(WORKLOADS):
        small, _ = measure_search(bench, kind, skew, bench.scale_row_count(10**5))
        large, f1 = measure_search(bench, kind, skew, bench.scale_row_count(10**6))
        ratio = large.seconds / small.seconds
        cells = (f"{small.seconds:.2f}", f"{large.seconds:.2f}", f"{ratio:.1f}", f"{large.mib:.0f}")
        print_row(name, *cells, f"{f1:.3f}")
        require_condition(large.mib <= MEMORY_MIB_MAX, f"{name} exceeds {MEMORY_MIB_MAX} MiB")
        require_condition(ratio <= TIME_RATIO_MAX, f"{name} exceeds a ratio of {TIME_RATIO_MAX}")
        require_condition(skew or f1 >= F1_MIN, f"{name} has an F1 below {F1_MIN}")
