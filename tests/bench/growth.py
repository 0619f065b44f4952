"""Times commands and review actions on a small input and on one that is ten times as large."""

import contextlib
import datetime
import os
import random
import select
import shlex
import shutil
import signal
import sqlite3
import sys
import time
from typing import NamedTuple

from measure import BENCH_DIRECTORY, print_heading, print_row, require_condition
from review import REDRAW, Review, make_supplier_name

sys.path.append(str(BENCH_DIRECTORY.parent / "cli"))
from exported_workbook import ExportedWorkbook  # noqa: E402

RULES = {
    "rowcall": 1,
    "columns": [
        {"name": "id", "type": "id"},
        {"name": "date", "type": "date"},
        {"name": "supplier", "type": "category", "map": "suppliers.csv"},
        {"name": "amount", "type": "money", "currency": "USD", "max": "5000"},
        {"name": "memo"},
    ],
    "dedupe": {"key": ["id"], "across": 1000},
    "examples": "examples.csv",
    "limits": [],
}
RIGHT = "\x1bOC"
POLICY = "policy --approve-above 1"
DROP = "decide drop --reason OUT_OF_RANGE --note x --run 1"
CLOSE = "close --carry-forward --note x"
# A ratio above this is marked. It leaves room for sorting and for cache misses.
RATIO_LIMIT = 15


class Action(NamedTuple):
    """A review action. The keys are sent in groups, each once the review is idle."""
    preparation_keys: list
    timed_keys: list
    expected_text: str  # on the screen afterwards
    steps: tuple = ()  # run before the review starts


def edit_workbook(bench):
    """Export the run, and save it as back.xlsx with a decision to drop every quarantined row."""
    bench.measure_rowcall("export", "out.xlsx")
    workbook = ExportedWorkbook(bench.directory / "out.xlsx")
    for row in workbook.rows:
        row.update(Decision="drop", Note="x")
    workbook.save(bench.directory / "back.xlsx")


def change_author(bench):
    path = bench.directory / "feed.rowcall/review.db"
    with contextlib.closing(sqlite3.connect(path)) as journal, journal:
        journal.execute("UPDATE decisions SET who = 'author' WHERE kind = 'drop'")


AWAIT_APPROVAL = (POLICY, DROP, change_author)
# The last step of each case is timed. A step is a command, or a function of the bench.
ROW_COMMANDS = {
    "rows": ["rows --sort -amount --csv"],
    "rows --search": ["rows --fate quarantined --search ba"],
    "totals": ["totals --by supplier --where 'amount > 5'"],
    "mappings": ["mappings supplier"],
    "duplicates": ["duplicates"],
    "groups --price": ["groups --price"],
    "test": ["test -r feed.json"],
    "clean --dry-run": ["clean 0.csv -r feed.json --dry-run"],
    "decide map --match": ["decide map supplier Z Acme --match prefix"],
    "decide map --source": ["decide map kind --source memo --match contains a Acme"],
    "decide unmap": ["decide unmap supplier Babababa"],
    "decide example": ["decide example amount 1.5"],
    "decide repair": ["decide repair --reason WRONG_WIDTH --note x"],
    "decide same": ["decide same --reason DUPLICATE_CONFLICT"],
    "decide distinct": ["decide distinct --reason DUPLICATE_CONFLICT"],
    "replay of answers": ["decide distinct --reason DUPLICATE_CONFLICT", "replay"],
    "import": [edit_workbook, "import back.xlsx"],
    "export pack": ["export audit.zip"],
    "verify pack": ["export audit.zip", "verify audit.zip"],
    "load": ["load out.db --table t --rejects r"],
    "approve, list": [*AWAIT_APPROVAL, "approve"],
    "approve": [*AWAIT_APPROVAL, "approve 1"],
    "reject": [*AWAIT_APPROVAL, "reject 1 --note x"],
    "replay under a policy": ["policy --approve-above 1000000000000", DROP, "replay"],
}
DELIVERY_COMMANDS = {
    "rows --all": ["rows --all --csv"],
    "rows --all, rejects": ["rows --all --fate quarantined --csv"],
    "totals --all": ["totals --all --by supplier"],
    "duplicates --all": ["duplicates --all"],
    "export --all": ["export all.xlsx --all"],
    "export --all, pack": ["export all.zip --all"],
    "verify pack --all": ["export all.zip --all", "verify all.zip"],
    "load all": ["load out.db --table t --rejects r"],
    "status DIRECTORY": ["status ."],
    "policy": [POLICY],
    "close": [CLOSE],
    "reopen": [CLOSE, "reopen --note x"],
    "recover": [lambda bench: (bench.directory / "feed.rowcall/review.db").unlink(), "recover"],
    "attest --from": ["attest copy out.csv --from 1 -- cat"],
}
ROW_ACTIONS = {
    "L list rows": Action([], ["L"], "rows"),
    "/ search": Action(["3"], ["/ba\r"], "rows ·"),
    "f filter": Action(["3"], ["famount > 5\r"], "rows ·"),
    "+ same value": Action(["3"], ["+"], "row"),
    "- other values": Action(["3"], ["-"], "rows ·"),
    "s sort": Action(["3"], ["s"], "rows ·"),
    "t totals": Action(["3"], ["t\r"], "Totals of"),
    "i profile": Action(["3"], ["i"], "distinct"),
    "S save": Action(["3"], ["S", "\r"], ".csv"),
    "n new category": Action(["3", RIGHT * 4], ["n", "\r"], "without a category"),
    "E example": Action(["3", "\r"], ["E", "\r"], "Saved"),
    "~ near duplicates": Action(["5"], ["~"], "Near duplicates"),
    "$ double payments": Action(["5"], ["$", "\r"], "Double payments"),
    "Y same": Action(["5", "$", "\r"], ["Y"], "Saved"),
    "N distinct": Action(["5", "$", "\r"], ["N"], "Saved"),
    "8 rules": Action([], ["8"], "supplier"),
    "d remove mappings": Action(["8", "/suppliers\r", "\r"], ["*d", "\r"], "Saved"),
    "a repair": Action(["/cells\r"], ["a", "\r", "x\r"], "Saved"),
    "W export": Action([], ["W", "\r", "\r"], ".xlsx"),
    "I import": Action([], ["I", "back.xlsx\r", "\r"], "pending", (edit_workbook,)),
    "a approve": Action([], ["9", "a", "\r"], "approved", AWAIT_APPROVAL),
    "X reject": Action([], ["9", "X", "x\r"], "Reject decision", AWAIT_APPROVAL),
    "; palette": Action([], [";", "sort"], "sort"),
}
DELIVERY_ACTIONS = {
    "A all deliveries": Action(["3"], ["A"], "rows ·"),
    "% policy": Action(["7"], ["%", "100\r"], "Approvals"),
    "K close": Action(["7"], ["K", "\r", "x\r"], "Close deliveries"),
    "O reopen": Action(["7"], ["O", "x\r"], "Reopen", (CLOSE,)),
}


def write_delivery(bench, index, row_count, supplier_count):
    """Write and clean a delivery in which a tenth of the rows have one of four problems."""
    generator = random.Random(bench.args.seed + index)
    with (bench.directory / f"{index}.csv").open("w") as file:
        file.write("id,date,supplier,amount,memo\n")
        for number in range(index * row_count, (index + 1) * row_count):
            problem = number % 40
            if problem != 9 or number % 400 > 40:  # otherwise the previous row is paid again
                supplier = generator.randrange(supplier_count) + supplier_count * (problem == 1)
                day = datetime.date(2025, 1, 1) + datetime.timedelta(generator.randrange(365))
                amount = generator.randrange(100, 400_000) / 100 + 5000 * (problem == 2)
                cells = (f"{day},{make_supplier_name(supplier)},{',' * (problem == 6)}"
                         f"{amount:.2f},{make_supplier_name(number)} order")
            file.write(f"P{number - (problem == 5)},{cells}\n")
    bench.measure_clean(f"{index}.csv")


def build_workspace(bench, delivery_count, row_count):
    shutil.rmtree(bench.directory, ignore_errors=True)
    bench.directory.mkdir()
    bench.write_rules(RULES)
    names = [make_supplier_name(number) for number in range(row_count // 10 + 1)]
    (bench.directory / "suppliers.csv").write_text(
        "from,to\n" + "".join(f"{name},{name}\n" for name in names))
    (bench.directory / "examples.csv").write_text(
        "column,input,expected\n" + "".join(f"supplier,{name},{name}\n" for name in names[1:]))
    for index in range(delivery_count):
        write_delivery(bench, index, row_count, len(names))


def run_step(bench, step):
    if callable(step):
        return step(bench)
    return bench.measure_rowcall(*shlex.split(step), expected_exit_codes=(0, 3))


def measure_steps(bench, steps):
    return [run_step(bench, step) for step in steps][-1].cpu_seconds


def send_keys(review, key_groups):
    """Send each group of keys once the review is idle, and return its CPU seconds so far."""
    clock_id = ~review.pid << 3 | 2  # what clock_getcpuclockid returns on Linux
    for keys in key_groups:
        os.write(review.terminal, keys.encode())
        previous_seconds = -1
        while (seconds := time.clock_gettime(clock_id)) - previous_seconds > 0.002:
            previous_seconds = seconds
            deadline = time.monotonic() + 0.25
            while select.select([review.terminal], [], [], max(0, deadline - time.monotonic()))[0]:
                review.screen += os.read(review.terminal, 65536)
    return seconds


def measure_action(bench, action):
    for step in action.steps:
        run_step(bench, step)
    review = Review(bench)
    start = send_keys(review, action.preparation_keys or [""])
    seconds = send_keys(review, action.timed_keys) - start
    review.screen = b""
    send_keys(review, [REDRAW])
    os.kill(review.pid, signal.SIGKILL)
    os.waitpid(review.pid, 0)
    os.close(review.terminal)
    require_condition(action.expected_text.encode() in review.screen,
                      f"{action.timed_keys} had no effect")
    return seconds


@contextlib.contextmanager
def use_directory(bench, directory):
    original, bench.directory = bench.directory, directory
    yield
    bench.directory = original


def compare_sizes(bench, heading, sizes, cases):
    """Print the CPU time of each of `cases` for both `sizes`, each on a copy of its workspace."""
    if not cases:
        return
    templates = [bench.directory / "small", bench.directory / "large"]
    for template, size in zip(templates, sizes):
        with use_directory(bench, template):
            build_workspace(bench, *size)

    def measure_copy(template, case):
        with use_directory(bench, bench.directory / "copy"):
            shutil.rmtree(bench.directory, ignore_errors=True)
            shutil.copytree(template, bench.directory, symlinks=True)
            return (measure_action if isinstance(case, Action) else measure_steps)(bench, case)

    print_heading(heading, "CPU ms", "at 10x", "Ratio")
    for name, case in cases.items():
        small, large = (min(measure_copy(template, case) for _ in range(bench.args.rounds))
                        for template in templates)
        print_row(name, f"{small * 1000:.0f}", f"{large * 1000:.0f}",
                  f"{large / small:.1f}" + " !" * (large / small > RATIO_LIMIT))
    print()


def measure_growth(bench):
    """the least CPU time at 1x and 10x the rows or deliveries; ! marks a ratio above 15"""
    row_cases, delivery_cases = ROW_COMMANDS | ROW_ACTIONS, DELIVERY_COMMANDS | DELIVERY_ACTIONS
    selected = dict(bench.select_items(row_cases | delivery_cases))
    row_count, delivery_count = bench.scale_row_count(10_000), bench.scale_row_count(15)
    compare_sizes(bench, f"{row_count:,} rows", [(1, row_count), (1, row_count * 10)],
                  {name: case for name, case in row_cases.items() if name in selected})
    compare_sizes(bench, f"{delivery_count} deliveries",
                  [(delivery_count, 200), (delivery_count * 10, 200)],
                  {name: case for name, case in delivery_cases.items() if name in selected})
