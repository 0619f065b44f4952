"""Benchmarks of other input formats, other rules and the other commands."""

import copy
import datetime
import random
import shutil

import variants
from make_feed import format_cents
from measure import get_median_cost, print_heading, print_row, require_condition

PLAIN_ROWS = 500_000
# By item name: (variant function, input file name, row count).
TEXT = {
    "quoted": (variants.quote_all_cells, "in.csv", PLAIN_ROWS),
    "crlf": (variants.convert_to_crlf, "in.csv", PLAIN_ROWS),
    "windows-1252": (variants.convert_to_windows_1252, "in.csv", PLAIN_ROWS),
    "utf-16": (variants.convert_to_utf_16, "in.csv", PLAIN_ROWS),
    "gzip": (variants.compress_gzip, "in.csv.gz", PLAIN_ROWS),
    "non-ascii": (variants.add_non_ascii, "in.csv", PLAIN_ROWS),
    "300-columns": (variants.add_columns, "in.csv", 12_000),
    "1000-files": (variants.split_into_files, "in", PLAIN_ROWS),
    "xlsx": (variants.convert_to_workbook, "in.xlsx", PLAIN_ROWS),
}
RULES = {
    "lookup-1000000": (variants.add_lookup, "in.csv", PLAIN_ROWS),
    "mapping-100000": (variants.add_mapping, "in.csv", PLAIN_ROWS),
    "patterns": (variants.add_patterns, "in.csv", PLAIN_ROWS),
}
KEEPERS = {
    "first": {"keep": "first"},
    "last": {"keep": "last"},
    "most-complete": {"keep": "most-complete"},
    "highest": {"keep": "highest", "by": "signup_date"},
    "lowest": {"keep": "lowest", "by": "signup_date"},
    "unstated": {},
}
COMMANDS = {
    "init": "init input.csv -r draft.json",
    "groups": "groups",
    "values": "values customer_id",
    "similar": "values customer_id --similar",
    "explain": "explain --sample 1",
    "keepers": "keepers",
    "dry-run": "replay --dry-run",
    "replay": "replay",
    "diff": "diff 1 2",
    "diff-out": "diff 1 2 --out moved",
    "verify": "verify",
    "rerun": "verify --rerun",
    "html": "export out.html",
    "xlsx": "export out.xlsx",
}


def write_input(path, content):
    """Write `content` to `path` as one file or a directory of files; return the byte count."""
    if isinstance(content, bytes):
        return path.write_bytes(content)
    path.mkdir()
    return sum((path / f"{n:04}.csv").write_bytes(part) for n, part in enumerate(content))


def compare_with_plain(bench, table):
    """Time each variant in `table` alternately with the plain file, to cancel speed variation."""
    print_heading("Variant", "MB", "Seconds", "MiB", "Plain's s", "x plain")
    feeds = {}
    for default_row_count in {PLAIN_ROWS, *(rows for _, (_, _, rows) in bench.select_items(table))}:
        expected_result = bench.make_feed("payments", bench.scale_row_count(default_row_count))
        feeds[default_row_count] = *expected_result, (bench.directory / "input.csv").read_text()
    _, plain_rules, plain_text = feeds[PLAIN_ROWS]
    plain_size = write_input(bench.directory / "input.csv", plain_text.encode())

    def measure_clean(path, rules):
        bench.write_rules(rules)
        return bench.measure_first_clean(path)

    for name, (variant, path, default_row_count) in bench.select_items(table):
        expected, rules, source = copy.deepcopy(feeds[default_row_count])
        size = write_input(bench.directory / path, variant(bench, source, rules))
        size = size if path in ("in", "in.csv") else len(source)
        cost_pairs = [
            (measure_clean("input.csv", plain_rules), measure_clean(path, rules))
            for _ in range(bench.args.rounds)
        ]
        bench.check_rows(expected["rows"])
        plain_cost, cost = map(get_median_cost, zip(*cost_pairs))
        print_row(name, f"{size / 1e6:.1f}", *cost.format_cells(), f"{plain_cost.seconds:.3f}",
                  f"{cost.seconds / size / (plain_cost.seconds / plain_size):.2f}")


def measure_input_formats(bench):
    """payments in other input formats; gzip and xlsx count the bytes of the plain file"""
    compare_with_plain(bench, TEXT)


def measure_rules(bench):
    """payments with more expensive rules"""
    compare_with_plain(bench, RULES)


def measure_keepers(bench):
    """the customers under each keeper rule"""
    expected, feed = bench.make_feed("customers", bench.scale_row_count(200_000))
    print_heading("Keeper rule", "Seconds", "MiB")
    for name, rule in bench.select_items(KEEPERS):
        bench.write_rules(feed | {"dedupe": {"key": ["email"]} | rule})
        cost = bench.measure_median(bench.measure_first_clean)
        bench.check_rows(
            {"clean": expected["rows"]["clean"]} if rule else {"in": expected["rows"]["in"]}
        )
        print_row(name, *cost.format_cells())


def write_statement(path, row_count):
    """Write a statement of 2,000 rows a day, whose balance stays positive."""
    rng = random.Random(1)
    balance = 10**10
    with path.open("w") as file:
        file.write("date,payee,amount,balance\n")
        for index in range(row_count):
            date = datetime.date(2015, 1, 1) + datetime.timedelta(index // 2000)
            cents = rng.randrange(-50_000, 50_000)
            balance += cents
            amount = "-" * (cents < 0) + format_cents(abs(cents))
            file.write(f"{date},Payee {index % 997},{amount},{format_cents(balance)}\n")


def measure_balance_check(bench):
    """a statement with and without the balance check"""
    write_statement(bench.directory / "input.csv", bench.scale_row_count(5_000_000))
    types = {"date": "date", "payee": "text", "amount": "money", "balance": "money"}
    rules = {"rowcall": 1, "columns": [{"name": name, "type": types[name]} for name in types]}

    def measure_clean(extra_rules):
        bench.write_rules(rules | extra_rules)
        return bench.measure_first_clean()

    cost_pairs = [
        (measure_clean({}), measure_clean({"balance": {"column": "balance"}}))
        for _ in range(bench.args.rounds)
    ]
    result = bench.read_report()["balances"][0]["result"]
    require_condition(result == "matched", "the balance differs")
    plain_cost, cost = map(get_median_cost, zip(*cost_pairs))
    print_heading("Balance check", "Seconds", "MiB", "x without")
    print_row("without", *plain_cost.format_cells(), "1.00")
    print_row("with", *cost.format_cells(), f"{cost.seconds / plain_cost.seconds:.2f}")


def measure_commands(bench):
    """each command on the payments, after a clean and two decisions"""
    _, feed = bench.make_feed("payments", bench.scale_row_count(500_000))

    def measure_once(arguments):
        for stale_file in [*bench.directory.glob("out.*"), *bench.directory.glob("draft.json")]:
            stale_file.unlink()
        shutil.rmtree(bench.directory / "moved", ignore_errors=True)
        shutil.rmtree(bench.directory / "tables")
        bench.write_rules(feed)
        bench.measure_first_clean()
        bench.measure_rowcall("decide", "set", "amount_raw.notation", "any")
        bench.measure_rowcall(
            "decide", "map", "currency_unit", "USD_CENTS", "USD", "--factor", "0.01"
        )
        if arguments[0] == "diff":
            bench.measure_rowcall("replay")
        return bench.measure_rowcall(*arguments, expected_exit_codes=(0, 3))

    print_heading("Command", "Seconds", "MiB", "x clean")
    clean_cost = bench.measure_median(bench.measure_first_clean)
    print_row("clean", *clean_cost.format_cells(), "1.00")
    for name, line in bench.select_items(COMMANDS):
        cost = bench.measure_median(lambda: measure_once(line.split()))
        print_row(name, *cost.format_cells(), f"{cost.seconds / clean_cost.seconds:.2f}")
