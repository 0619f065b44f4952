"""Benchmarks of replay --all, the size of a workspace, and many pending mappings."""

import contextlib
import csv
import datetime
import sqlite3

from history import clean_delivery
from measure import print_heading, print_row, require_condition


def get_workspace_bytes(bench):
    """Return the allocated size of the workspace, counting hard-linked files once."""
    infos = [path.lstat() for path in (bench.directory / "feed.rowcall").rglob("*")]
    return sum({info.st_ino: info.st_blocks * 512 for info in infos}.values())


def count_runs(bench):
    return len(list((bench.directory / "feed.rowcall/runs").iterdir()))


def drop_open_row(bench, run):
    """Save a decision that drops a quarantined row of `run` that is not a duplicate."""
    [path] = (bench.directory / "feed.rowcall/runs").glob(f"{run:04}-*/quarantined.csv")
    with path.open(newline="") as file:
        line = next(row["_line"] for row in csv.DictReader(file)
                    if "DUPLICATE" not in row["_reasons"] and "USD_" not in row["currency_unit"])
    bench.measure_rowcall("decide", "drop", line, "--run", str(run), "--note", "bench")


def map_currency(bench, value):
    return bench.measure_rowcall("decide", "map", "currency_unit", value, "USD", "--factor", "1")


def write_overlapping_statement(bench, index):
    """Write statement `index`, with 200 rows on each of two days, and two unmapped kinds."""
    with (bench.directory / "delivery.csv").open("w") as file:
        file.write("created_at,amount,balance,currency_unit\n")
        for number in range(index * 200, index * 200 + 400):
            day = datetime.date(2020, 1, 1) + datetime.timedelta(number // 200)
            kind = {50: "$$", 100: "??"}.get(number % 200, "USD")
            file.write(f"{day},{number}.00,{number * (number + 1) // 2}.00,{kind}\n")


STATEMENT_RULES = {
    "rowcall": 1,
    "columns": [
        {"name": "created_at", "type": "date"},
        {"name": "amount", "type": "money", "currency_column": "currency_unit"},
        {"name": "balance", "type": "money", "currency_column": "currency_unit"},
        {"name": "currency_unit", "type": "category", "values": ["USD"]},
    ],
    "balance": {"column": "balance"},
}
COMPUTED_KEY = {"derived": [{"name": "key", "formula": "upper(event_id)"}]}
# The overrides of the dedupe rule, and the additional rules.
HISTORIES = {
    "across": ({}, {}),
    "policy": ({}, {}),
    "merge": ({"merge": True}, {}),
    "computed-key": ({"merge": True, "key": ["key"]}, COMPUTED_KEY),
    "balance": (None, STATEMENT_RULES),
}


def build_history(bench, name, delivery_count):
    """Replace the workspace with `delivery_count` deliveries under the rules HISTORIES[name]."""
    dedupe, extra_rules = HISTORIES[name]
    _, rules = bench.make_feed("payments", 1000)
    rows = (bench.directory / "input.csv").read_bytes()
    bench.remove_workspace()
    if dedupe is None:
        bench.write_rules(extra_rules)
    else:
        dedupe = rules["dedupe"] | {"across": 365} | dedupe
        bench.write_rules(rules | extra_rules | {"dedupe": dedupe})
    for delivery_index in range(delivery_count):
        if dedupe is None:
            write_overlapping_statement(bench, delivery_index)
            bench.measure_clean("delivery.csv")
        else:
            clean_delivery(bench, rows, delivery_index)
    if name == "policy":
        bench.measure_rowcall("policy", "--approve-above", "1000000000000")


def measure_replay_all(bench):
    """replay --all of small deliveries with open rows, each compared with all others"""
    changes = {
        "drop": lambda: drop_open_row(bench, 1),
        "mapping": lambda: map_currency(bench, "$$"),
    }
    print_heading("Rules and change", "Deliveries", "Seconds", "CPU seconds", "MiB", "New runs")
    for history, _ in bench.select_items(HISTORIES):
        for delivery_count in map(bench.scale_row_count, (30, 300)):
            build_history(bench, history, delivery_count)
            for change, save_decision in changes.items():
                save_decision()
                run_count = count_runs(bench)
                cost = bench.measure_rowcall("replay", "--all")
                seconds, mib = cost.format_cells()
                print_row(f"{history}, {change}", delivery_count, seconds,
                          f"{cost.cpu_seconds:.2f}", mib, count_runs(bench) - run_count)


def measure_storage(bench):
    """the disk space of a year of deliveries of 10,000 payments, and of a replay"""
    bench.make_feed("payments", 10_000)
    rows = (bench.directory / "input.csv").read_bytes()
    print_heading("Step", "MiB added", "x input")

    @contextlib.contextmanager
    def print_growth(name, delivery_count=1):
        previous_bytes = get_workspace_bytes(bench)
        yield
        added_bytes = get_workspace_bytes(bench) - previous_bytes
        input_bytes = (bench.directory / "delivery.csv").stat().st_size * delivery_count
        print_row(name, f"{added_bytes / 2**20:.2f}", f"{added_bytes / input_bytes:.2f}")

    delivery_count = bench.scale_row_count(365)
    with print_growth(f"{delivery_count} deliveries", delivery_count):
        for delivery_index in range(delivery_count):
            clean_delivery(bench, rows, delivery_index)
    with print_growth("replay, same clean rows"):
        drop_open_row(bench, delivery_count)
        bench.measure_rowcall("replay")
    with print_growth("replay, other clean rows"):
        bench.measure_rowcall("decide", "set", "amount_raw.max", "100")
        bench.measure_rowcall("replay")


def copy_last_decision(bench, count, get_overrides):
    """Append `count` copies of the newest decision; get_overrides(index) gives their columns."""
    path = bench.directory / "feed.rowcall/review.db"
    with contextlib.closing(sqlite3.connect(path)) as journal, journal:
        journal.row_factory = sqlite3.Row
        template = dict(journal.execute("SELECT * FROM decisions ORDER BY id DESC").fetchone())
        journal.executemany(
            f"INSERT INTO decisions VALUES ({', '.join(':' + name for name in template)})",
            (template | {"id": template["id"] + 1 + index} | get_overrides(index)
             for index in range(count)))


def add_pending_mappings(bench, count):
    map_currency(bench, "pending")
    copy_last_decision(bench, count - 1, lambda index: {"items": f'["pending {index}"]'})


def add_pending_removals(bench, count):
    bench.measure_rowcall("decide", "unmap", "currency_unit", "unit 0")
    copy_last_decision(bench, count - 1, lambda index: {"items": f'["unit {index * 3 + 3}"]'})


def add_pending_undos(bench, count):
    add_pending_removals(bench, count)
    bench.measure_rowcall("replay")
    bench.measure_rowcall("undo", "1")
    copy_last_decision(bench, count - 1, lambda index: {"target": index + 2})


# The function that adds the pending decisions, and the rows that each adds to the table.
PENDING_KINDS = {
    "map": (add_pending_mappings, 1),
    "unmap": (add_pending_removals, -1),
    "undo": (add_pending_undos, 0),
}


def measure_pending_mappings(bench):
    """decide map and replay with pending edits of a table of 20,000 rows"""
    _, rules = bench.make_feed("payments", 1000)
    rules["columns"][3]["map"] = "tables/units.csv"
    bench.write_rules(rules)
    table = bench.directory / "tables/units.csv"
    values = (f"value {index}" for index in range(10**9))
    print_heading("Kind", "Pending", "decide map", "replay", "MiB")
    for kind, (add_decisions, added_row_count) in bench.select_items(PENDING_KINDS):
        for count in map(bench.scale_row_count, (1, 500, 5000)):
            table.write_text(
                "from,to,factor\n" + "".join(f"unit {index},USD,1\n" for index in range(20_000)))
            bench.measure_first_clean()
            add_decisions(bench, count)
            cost = bench.measure_median(lambda: map_currency(bench, next(values)))
            print_row(kind, count, f"{cost.seconds:.3f}",
                      *bench.measure_rowcall("replay").format_cells())
            expected_count = 20_001 + bench.args.rounds + added_row_count * count
            require_condition(table.read_text().count("\n") == expected_count, "edits are lost")
