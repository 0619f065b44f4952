"""Shared benchmark code: working directory, generated feeds, timed runs and table output."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

BENCH_DIRECTORY = Path(__file__).resolve().parent


class Cost(NamedTuple):
    seconds: float
    mib: float
    cpu_seconds: float = 0

    def format_cells(self):
        return f"{self.seconds:.3f}", f"{self.mib:.0f}"


def get_median_cost(costs):
    return Cost(*map(statistics.median, zip(*costs)))


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def require_condition(condition, failure_message):
    if not condition:
        sys.exit(f"bench: {failure_message}")


def print_row(name, *cells):
    print(f"| {name:26} |" + "".join(f" {cell:>11} |" for cell in cells))


def print_heading(name, *cells):
    print_row(name, *cells)
    print_row("-" * 26, *["-" * 10 + ":"] * len(cells))


class Bench:
    """Runs commands in `directory`, with the rules feed.json and the workspace feed.rowcall."""

    def __init__(self, args, directory, items):
        self.args, self.directory, self.items = args, directory, items
        self.env = os.environ | {"XDG_CONFIG_HOME": str(directory / "config")}

    def scale_row_count(self, default_row_count):
        return max(2, round(default_row_count * self.args.size))

    def select_items(self, table):
        """Return the items of `table` that the command line selects."""
        require_condition(self.items <= set(table), f"valid items are {', '.join(table)}")
        return [(name, item) for name, item in table.items() if name in (self.items or table)]

    def make_feed(self, feed, rows, *options):
        """Generate `rows` rows of `feed` as input.csv; return the expected result and the rules."""
        make_command = [
            sys.executable,
            BENCH_DIRECTORY / "make_feed.py",
            feed,
            str(rows),
            self.directory,
        ]
        subprocess.run([*make_command, "--seed", str(self.args.seed), *options], check=True)
        rules = json.loads((BENCH_DIRECTORY / f"rules/{feed}.json").read_text())
        self.write_rules(rules)
        return json.loads((self.directory / "expected.json").read_text()), rules

    def write_rules(self, rules):
        (self.directory / "feed.json").write_text(json.dumps(rules))
        shutil.copytree(
            BENCH_DIRECTORY / "rules/tables",
            self.directory / "tables",
            dirs_exist_ok=True,
            copy_function=shutil.copyfile,
        )

    def time_command(self, command, expected_exit_codes=(0,)):
        start = time.perf_counter()
        result = subprocess.run(
            command,
            cwd=self.directory,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        seconds = time.perf_counter() - start
        require_condition(
            result.returncode in expected_exit_codes,
            f"{command} failed: {result.stderr.decode()[-500:]}",
        )
        return seconds

    def measure_command(self, command, expected_exit_codes=(0,)):
        """Return the Cost of `command`. Uses GNU time: a child's ru_maxrss includes its parent's.
        """
        previous_cpu_seconds = get_child_cpu_seconds()
        seconds = self.time_command(
            ["time", "-q", "-f", "%M", "-o", "peak", *command], expected_exit_codes
        )
        mib = int((self.directory / "peak").read_text()) / 1024
        return Cost(seconds, mib, get_child_cpu_seconds() - previous_cpu_seconds)

    def measure_rowcall(self, *arguments, expected_exit_codes=(0,)):
        return self.measure_command([self.args.rowcall, *arguments], expected_exit_codes)

    def remove_workspace(self):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)

    def measure_clean(self, path="input.csv"):
        return self.measure_rowcall("clean", path, "-r", "feed.json")

    def measure_first_clean(self, path="input.csv"):
        self.remove_workspace()
        return self.measure_clean(path)

    def read_report(self):
        return json.loads((self.directory / "feed.rowcall/latest/report.json").read_text())

    def check_rows(self, expected):
        actual = self.read_report()["rows"]
        require_condition(
            all(actual[fate] == rows for fate, rows in expected.items()),
            f"rows are {actual}, not {expected}",
        )

    def measure_median(self, measure_once):
        return get_median_cost([measure_once() for _ in range(self.args.rounds)])
