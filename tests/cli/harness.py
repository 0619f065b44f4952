"""Base class of the command-line tests: each test runs rowcall in its own temporary directory.

ROWCALL is the path of the program under test; the default is the one that ./bootstrap builds.
"""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("ROWCALL", PROJECT_ROOT / "rowcall"))
FATES = ("clean", "quarantined", "dropped")
BASE_RULES = {
    "rowcall": 1,
    "columns": [{"name": "id", "type": "id"}, {"name": "amount", "type": "money"}],
    "limits": [],
}


def format_csv(rows):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def add_test(case_class, name, *args):
    """Add a test named after `name` to `case_class`; the test calls check_case(*args)."""
    name = f"test {name}"
    while hasattr(case_class, name):
        name += " again"
    setattr(case_class, name, lambda self: self.check_case(*args))


class Case(unittest.TestCase):
    """`directory` is the temporary working directory; `stderr` is that of the last command."""

    maxDiff = None

    def setUp(self):
        temp_directory = tempfile.TemporaryDirectory(prefix="rowcall-test-")
        self.addCleanup(temp_directory.cleanup)
        self.directory = Path(temp_directory.name)
        self.env = os.environ | {"XDG_CONFIG_HOME": str(self.directory / "config")}
        self.stderr = ""

    def write_file(self, name, content):
        """Write `content` (text, bytes, dict as JSON, rows as CSV) to `name`; return the path."""
        if isinstance(content, dict):
            content = json.dumps(content)
        elif isinstance(content, list):
            content = format_csv(content)
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read_file(self, name):
        return (self.directory / name).read_bytes().decode()

    def copy_samples(self):
        """Copy sample-data/ and rules/ into the working directory, with write permission."""
        for name in ("sample-data", "rules"):
            for path in (PROJECT_ROOT / name).rglob("*"):
                if path.is_file() and path.parent.name != "builtin":
                    self.write_file(path.relative_to(PROJECT_ROOT), path.read_bytes())

    def run_rowcall(self, *args, expected_exit_code=0, stdin=b"", env=None):
        """Run rowcall with `args`, check `expected_exit_code` (int or tuple); return stdout."""
        result = subprocess.run(
            [PROGRAM, *map(str, args)],
            cwd=self.directory,
            env=self.env | (env or {}),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=300,
            check=False,
        )
        self.stderr = result.stderr.decode(errors="replace")
        allowed_codes = (
            expected_exit_code if isinstance(expected_exit_code, tuple) else (expected_exit_code,)
        )
        self.assertIn(result.returncode, allowed_codes, f"rowcall {args}: {self.stderr[-3000:]}")
        # A sanitizer exits with 1, which may equal expected_exit_code.
        self.assertNotRegex(self.stderr, "Sanitizer|runtime error:")
        return result.stdout.decode()

    def run_json(self, command, *args, **kwargs):
        """Run `command` with --json, and return the parsed output."""
        return json.loads(self.run_rowcall(command, "--json", *args, **kwargs))

    def assert_stderr_contains(self, *fragments):
        """Assert that the last command's stderr contains each of `fragments`."""
        for fragment in fragments:
            self.assertIn(fragment, self.stderr)

    def run_clean(self, *args, rules="feed.json", **kwargs):
        """Clean `args` (default: in.csv), assert that the totals balance, and return the report."""
        report = self.run_json("clean", *(args or ["in.csv"]), "-r", rules, **kwargs)
        totals = [
            total for by_currency in report["totals"].values() for total in by_currency.values()
        ]
        for total in [report["rows"], *totals]:
            self.assertEqual(
                Decimal(total["in"]) + Decimal(total.get("adjusted", 0)),
                sum(Decimal(total[fate]) for fate in FATES),
            )
        return report

    def read_run_file(self, report, name):
        """Return the text of the file `name` in the run directory of `report`."""
        return self.read_file(Path(report["folder"]) / name)

    def read_run_rows(self, report, name):
        """Return the rows of the CSV file `name` in the run of `report`, without the header."""
        return list(csv.reader(io.StringIO(self.read_run_file(report, name), newline="")))[1:]

    def read_rejects(self, report):
        """Return (fate, set of reasons) by line number for each rejected row of `report`."""
        return {
            int(row[1]): (fate, set(row[2].split(";")))
            for fate in FATES[1:]
            for row in self.read_run_rows(report, f"{fate}.csv")
        }
