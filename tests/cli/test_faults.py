"""Commands are atomic: after a failed call or SIGKILL, the workspace is in the old or new state.

A seeded sample of calls is tested. ROWCALL_FAULTS=all tests every call, and 500 kills.
"""

import contextlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys

import faults
import harness
from exported_workbook import ExportedWorkbook
from test_format import FIXTURE

EXHAUSTIVE = os.environ.get("ROWCALL_FAULTS") == "all"
SAMPLE = 5
KILLS = 100 if EXHAUSTIVE else 10  # for each command
# getpwuid_r in glibc 2.36 crashes if one of two of its own allocations fails.
LIBC_CRASHES = 2

RULES = harness.BASE_RULES | {
    "columns": [
        *harness.BASE_RULES["columns"],
        {"name": "state", "type": "category", "values": ["ok"], "map": "states.csv"},
        {"name": "unit", "type": "category", "values": ["kg"]},
    ],
    "dedupe": {"key": ["id"], "keep": "first", "across": 1},
}
HEADER = "id,amount,state,unit\n"
CLEAN = ("clean", "in.csv", "-r", "feed.json")


def sample_call_numbers(count, seed):
    if EXHAUSTIVE or count <= SAMPLE:
        return range(1, count + 1)
    return random.Random(seed).sample(range(1, count + 1), SAMPLE)


class Faults(faults.Case):
    def setUp(self):
        super().setUp()
        self.snapshot_directory = self.directory / "saved"
        self.directory = self.directory / "work"
        self.workspace = self.directory / "feed.rowcall"
        self.write_file("feed.json", RULES)
        self.write_file("states.csv", "from,to\nfine,ok\n")
        self.checked_signatures = set()
        self.crashes = []

    def clean_delivery(self, rows):
        self.write_file("in.csv", HEADER + rows)
        self.run_clean()

    def restore_snapshot(self):
        shutil.rmtree(self.directory)
        shutil.copytree(self.snapshot_directory, self.directory, symlinks=True)

    def read_files(self):
        for directory, directories, names in os.walk(self.directory):
            for name in directories + names:
                if name not in ("calls", "cache", "review.db-journal"):
                    yield os.path.relpath(os.path.join(directory, name), self.directory)

    def read_journal(self):
        """Return the contents of review.db, excluding timestamps."""
        queries = (
            "SELECT number, delivery, who, held, clean_sha256, decisions FROM runs",
            "SELECT number, pruned FROM deliveries",
            "SELECT id, who, words, pending, applied_run, undone_by FROM decisions",
            "SELECT * FROM decision_rows",
            "SELECT number FROM receipts",
        )
        with contextlib.closing(sqlite3.connect(self.workspace / "review.db")) as db:
            [(version,)] = db.execute("PRAGMA user_version")
            if version >= 2:
                queries += ("SELECT receipt, kind, body ->> 'summary' FROM controls",)
            return [version, *(db.execute(query).fetchall() for query in queries)]

    def get_visible_state(self):
        """Return the user-visible state, or None if the workspace is absent or has no run."""
        self.run_rowcall("status", expected_exit_code=(0, 3, 64))
        if not list(self.workspace.glob("runs/*")):
            self.assertEqual(list(self.workspace.glob("staging/*")), [])
            self.assertFalse(os.path.lexists(self.workspace / "latest"))
            return None
        self.run_rowcall("verify")
        names = sorted(self.read_files())
        compared_names = [
            name for name in names if name.endswith((".csv", "feed.json", "rules.json"))
        ]
        latest = os.readlink(self.workspace / "latest")
        return (
            names,
            {name: self.read_file(name) for name in compared_names},
            latest,
            self.read_journal(),
        )

    def get_outcome_signature(self, code):
        """Return a key of exit `code` and workspace state, equal for equivalent outcomes."""
        db = self.workspace / "review.db"
        sizes = [
            (name, os.lstat(self.directory / name).st_size) for name in sorted(self.read_files())
        ]
        hot_journal = db.with_name("review.db-journal")
        content = db.read_bytes() if db.exists() else b""
        changes = (
            content[24:28],
            content.count(b"uid "),
        )  # SQLite's change counter, and users without a name
        return code, tuple(sizes), changes, hot_journal.exists() and hot_journal.stat().st_size

    def check_outcome(self, command, code, before, after):
        signature = self.get_outcome_signature(code)
        if signature in self.checked_signatures:
            return
        self.checked_signatures.add(signature)
        found = self.get_visible_state()
        # A pending decision publishes nothing, and may be saved although its last sync failed.
        if code == 1 and command[0] not in ("decide", "import", "undo"):
            self.assertEqual(found, before, "exit 1 must leave the workspace unchanged")
        if code not in (0, 3) and found == before:
            self.run_rowcall(*command)
            found = self.get_visible_state()
        self.assertEqual(found, after)

    def inject_fault(self, command, kind, call_number, mode, states):
        with self.subTest(kind=kind, call_number=call_number, mode=mode):
            self.restore_snapshot()
            code = self.run_with_fault(kind, call_number, mode, *command)
            if kind == "alloc" and code in (-signal.SIGSEGV, -signal.SIGABRT):
                self.crashes.append(call_number)
            else:
                failures = (-signal.SIGKILL,) if mode == "kill" else (1, 3)
                self.assertIn(code, (0, *failures), self.stderr)
            if code in (1, 3):
                self.assertIn("rowcall: ", self.stderr)
            self.check_outcome(command, code, *states)

    def assert_atomic_under_faults(self, *command):
        shutil.copytree(self.directory, self.snapshot_directory, symlinks=True)
        before = self.get_visible_state()
        counts = {}
        for kind in faults.KINDS:
            self.restore_snapshot()
            self.run_rowcall(*command, env=self.build_fault_env(kind, 2**62, "once"))
            counts[kind] = self.get_call_count()
        states = before, self.get_visible_state()
        self.assertNotEqual(*states)
        for kind, count in counts.items():
            for mode in ("once",) if kind == "alloc" else ("once", "always"):
                for call_number in sample_call_numbers(count, mode):
                    self.inject_fault(command, kind, call_number, mode, states)
        rng = random.Random(self.id())
        for _ in range(KILLS):
            kind = rng.choice([kind for kind in counts if counts[kind]])
            self.inject_fault(command, kind, rng.randint(1, counts[kind]), "kill", states)
        self.assertLessEqual(len(self.crashes), LIBC_CRASHES, self.crashes)
        if EXHAUSTIVE:
            print(
                f"# {command}: {counts}, {len(self.checked_signatures)} distinct outcomes",
                file=sys.stderr,
            )

    def test_first_clean_is_atomic(self):
        self.write_file("in.csv", HEADER + "1,5.00,fine,kg\n2,x,ok,kg\n")
        self.assert_atomic_under_faults(*CLEAN)

    def test_subsequent_clean_is_atomic(self):
        self.clean_delivery("1,5.00,ok,kg\n")
        self.write_file("in.csv", HEADER + "1,5.00,ok,kg\n2,x,ok,kg\n3,7.00,fine,kg\n")
        self.assert_atomic_under_faults(*CLEAN)

    def test_decide_is_atomic(self):
        self.clean_delivery("1,5.00,okay,kg\n2,x,ok,kg\n3,y,ok,kg\n")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.assert_atomic_under_faults(
            "decide", "fix", "3", "4", "amount", "6.00", "--note", "asked"
        )

    def test_import_is_atomic(self):
        self.clean_delivery("1,x,ok,kg\n2,y,ok,kg\n")
        self.clean_delivery("3,z,ok,kg\n")
        self.run_rowcall("export", "out.xlsx", "--all")
        workbook = ExportedWorkbook(self.directory / "out.xlsx")
        for row, values in zip(workbook.rows, ({"amount": 5}, {"Decision": "drop"}, {"amount": 7})):
            row.update(values)
        workbook.save(self.directory / "out.xlsx")
        self.assert_atomic_under_faults("import", "out.xlsx")

    def test_pack_is_complete_or_absent(self):
        self.clean_delivery("1,5.00,ok,kg\n2,x,ok,kg\n")
        self.env["TMPDIR"] = str(self.directory.parent)
        pack = self.directory / "pack.zip"
        for kind in faults.KINDS:
            self.run_rowcall("export", pack, env=self.build_fault_env(kind, 2**62, "once"))
            for call_number in sample_call_numbers(self.get_call_count(), kind):
                for mode in ("once", "kill"):
                    pack.unlink(missing_ok=True)
                    code = self.run_with_fault(kind, call_number, mode, "export", str(pack))
                    self.assertIn(code, (0, 1, -signal.SIGKILL), self.stderr)
                    if code == 0 or pack.exists():
                        self.run_rowcall("verify", pack)

    def test_totals_report_write_errors_of_temporary_file(self):
        rows = (f"{number:01000},5.00,ok,kg\n" for number in range(36_000))
        self.clean_delivery("".join(rows))
        self.env["TMPDIR"] = str(self.directory)
        arguments = ("totals", "--by", "id", "--csv")
        self.run_rowcall(*arguments, env=self.build_fault_env("write", 2**62, "once"))
        self.assertGreater(self.get_call_count(), 2)
        for call_number in sample_call_numbers(self.get_call_count(), "write"):
            self.assertEqual(self.run_with_fault("write", call_number, "once", *arguments), 1)

    def test_replay_is_atomic(self):
        self.clean_delivery("1,x,ok,kg\n2,6.00,ok,kg\n")
        self.clean_delivery("3,7.00,okay,kg\n4,8.00,ok,kilo\n")
        self.run_rowcall("decide", "fix", "2", "amount", "5.00", "--note", "asked", "--run", "1")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.run_rowcall("decide", "map", "unit", "kilo", "kg")
        self.assert_atomic_under_faults("replay")

    def test_replay_with_shared_files_is_atomic(self):
        self.clean_delivery("1,x,ok,kg\n2,6.00,ok,kg\n")
        self.run_rowcall("decide", "drop", "2", "--note", "asked")
        self.assert_atomic_under_faults("replay")

    def test_replay_with_examples_and_unmatched_rows_is_atomic(self):
        lookup = {"column": "id", "table": "ids.csv", "key": "id", "report_unmatched": True}
        self.write_file("ids.csv", "id\n1\n2\n")
        self.write_file("feed.json", RULES | {"lookups": [lookup]})
        self.clean_delivery("1,5.00,ok,kg\n")
        self.run_rowcall("decide", "example", "amount", "5")
        self.assert_atomic_under_faults("replay")

    def test_prune_is_atomic(self):
        for delivery_index in range(4):
            self.clean_delivery(f"{delivery_index},5.00,ok,kg\n")
        self.assert_atomic_under_faults("prune", "--keep", "1")

    def test_approve_is_atomic(self):
        self.clean_delivery("1,5.00,ok,kg\n")
        self.run_rowcall("close", "--note", "January")
        self.clean_delivery("2,500.00,ok,kg\n")
        self.run_rowcall("policy", "--approve-above", "100")
        self.run_rowcall("decide", "drop", "2", "--note", "insolvent", "--run", "2")
        self.run_rowcall("reopen", "--note", "audit", expected_exit_code=3)
        with contextlib.closing(sqlite3.connect(self.workspace / "review.db")) as db:
            db.executescript("UPDATE decisions SET who = 'colleague'")
        self.assert_atomic_under_faults("approve", "1", "2")

    def test_close_is_atomic(self):
        self.clean_delivery("1,5.00,ok,kg\n2,x,ok,kg\n")
        self.assert_atomic_under_faults("close", "--carry-forward", "--note", "January")

    def test_migration_is_atomic(self):
        options = ["--no-same-owner", "--strip-components=1"]
        subprocess.run(["tar", "-C", self.directory, *options, "-xzf", FIXTURE], check=True)
        self.assertEqual(self.read_journal()[0], 1)
        self.assert_atomic_under_faults("policy", "--approve-above", "100")
