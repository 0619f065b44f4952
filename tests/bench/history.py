"""Benchmarks of a workspace with many deliveries."""

import os
import shutil

from measure import Cost, print_heading, print_row
from throughput import rewrite_keys
from review import Review


def clean_delivery(bench, rows, delivery_index):
    (bench.directory / "delivery.csv").write_bytes(rewrite_keys(rows, delivery_index))
    return bench.measure_clean("delivery.csv")


def open_review(bench):
    review = Review(bench)
    return Cost(review.startup_seconds, review.close())


def measure_long_history(bench):
    """a year of deliveries of 1,000 payments, each with open rows"""
    bench.make_feed("payments", 1000)
    rows = (bench.directory / "input.csv").read_bytes()
    for delivery_index in range(bench.scale_row_count(365)):
        clean_delivery(bench, rows, delivery_index)
    later_indexes = iter(range(bench.scale_row_count(365), 10**9))
    items = {
        "status": lambda: bench.measure_rowcall("status", expected_exit_codes=(3,)),
        "log": lambda: bench.measure_rowcall("log"),
        "review": lambda: open_review(bench),
        "verify": lambda: bench.measure_rowcall("verify", expected_exit_codes=(0, 3)),
        "clean": lambda: clean_delivery(bench, rows, next(later_indexes)),
    }
    print_heading(f"After {bench.scale_row_count(365)} deliveries", "ms")
    for name, measure_once in bench.select_items(items):
        print_row(name, f"{bench.measure_median(measure_once).seconds * 1000:.1f}")


def measure_across(bench):
    """payments after seven deliveries of their size, without and with dedupe.across"""
    expected, rules = bench.make_feed("payments", bench.scale_row_count(500_000))
    rows = (bench.directory / "input.csv").read_bytes()
    workspace, saved = bench.directory / "feed.rowcall", bench.directory / "saved"

    def measure_eighth_delivery():
        bench.remove_workspace()
        shutil.copytree(saved, workspace, symlinks=True)
        os.sync()
        return clean_delivery(bench, rows, 7)

    print_heading("Rules", "Seconds", "MiB", "x without")
    first = None
    for name, overrides in {"without": {}, "across: 7": {"across": 7}}.items():
        bench.write_rules(rules | {"dedupe": rules["dedupe"] | overrides})
        for delivery_index in range(7):
            clean_delivery(bench, rows, delivery_index)
        workspace.rename(saved)
        cost = bench.measure_median(measure_eighth_delivery)
        bench.check_rows(expected["rows"])
        first = first or cost
        print_row(name, *cost.format_cells(), f"{cost.seconds / first.seconds:.2f}")
        bench.remove_workspace()
        shutil.rmtree(saved)
