"""Random deliveries, decisions, undos, rule changes, prunes and restores, with a short `across`.

After each command a loader posts the new runs as docs/nightly.md says. No key may then be posted
twice, and no row that a reviewer dropped may have been posted anew. ROWCALL_SEEDS=FIRST:END selects
other seeds.
"""

import csv
import json
import os
import random
from collections import Counter
from decimal import Decimal

import harness

STEP_COUNT = 30
SEEDS = range(*map(int, os.environ.get("ROWCALL_SEEDS", "0:4").split(":")))
COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money"},
    {"name": "state", "type": "category", "values": ["ok", "paid"]},
]
RULE_CHANGES = [
    *(["set", "id.type", name] for name in ("integer", "id", "decimal")),
    *(["set", "amount.scale", scale] for scale in (2, 3)),
    *(["set", "amount.max", maximum] for maximum in (1, 100)),
    *(["set", "dedupe.keep", rule] for rule in ("first", "last")),
    *(["map", "state", text, value] for text in ("fine", "good") for value in ("ok", "paid")),
]
# Publishing despite any other hold is a reviewer's statement that nothing would be posted twice.
SAFE_HOLD_KINDS = {"expect", "withdrawal"}


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


class RandomHistory(harness.Case):
    def start_workspace(self, seed):
        self.random = random.Random(seed)
        self.across = self.random.choice([1, 1, 2])
        self.write_file("feed.json", harness.BASE_RULES | {
            "columns": COLUMNS, "dedupe": {"key": ["id"], "across": self.across}})
        self.workspace = self.directory / "feed.rowcall"
        self.deliveries = []  # each delivery's rows, as (id, amount, state)
        self.ledger = Counter()
        self.runs = {}  # parsed report.json by run directory
        self.current_runs = {}  # run directory by delivery: last published, else first
        self.drops = {}  # by decision id: (key, amount)
        self.backups = []
        self.next_key = 1

    def post_rows(self, path, sign):
        for row in read_rows(path):
            self.ledger[int(Decimal(row["id"])), Decimal(row["amount"])] += sign

    def post_new_runs(self):
        for run in sorted(set(self.workspace.glob("runs/*")) - set(self.runs)):
            self.runs[run] = json.loads((run / "report.json").read_text())
            previous_rows = set(+self.ledger)
            if (run / "released.csv").exists():
                self.post_rows(run / "withdrawn.csv", -1)
                self.post_rows(run / "released.csv", 1)
            elif (run / "clean.csv").exists():
                self.post_rows(run / "clean.csv", 1)
            else:
                self.current_runs.setdefault(self.runs[run]["delivery"], run)
                continue
            self.current_runs[self.runs[run]["delivery"]] = run
            keys = [key for key, _ in self.ledger.elements()]
            self.assertEqual(-self.ledger, Counter(), f"{run.name} withdrew an unposted row")
            self.assertEqual(len(keys), len(set(keys)), f"{run.name} posted a key twice")
            self.assertFalse((set(+self.ledger) - previous_rows) & set(self.drops.values()),
                             f"{run.name} posted a dropped row")

    def run_replay(self, *flags):
        self.run_rowcall("replay", *flags, expected_exit_code=(0, 2))
        self.post_new_runs()

    def clean_delivery(self):
        """Clean new rows and resends from the last `across` deliveries, so that no key expires."""
        recent_rows = sorted({row for rows in self.deliveries[-self.across:] for row in rows})
        rows = [row for row in recent_rows if self.random.random() < 0.65]
        if rows and self.random.random() < 0.3:
            rows[0] = (rows[0][0], "9", rows[0][2])
        for _ in range(2):
            rows.append((f"{self.next_key:03}", self.random.choice(["1", "1", "2", "x"]),
                         self.random.choice(["ok", "ok", "ok", "fine", "good"])))
            self.next_key += 1
        self.random.shuffle(rows)
        self.deliveries.append(rows)
        self.write_file("in.csv", [["id", "amount", "state"], *rows])
        flags = ["--expect", "amount=-1"] if self.random.random() < 0.15 else []
        self.run_clean("in.csv", *flags, expected_exit_code=(0, 2))
        self.post_new_runs()

    def choose_row(self):
        """Return a random (run directory, line number, cells), or Nones if no run exists."""
        runs = [run for run in self.current_runs.values() if run.exists()]
        if not runs:
            return None, None, None
        run = self.random.choice(runs)
        index, row = self.random.choice(
            list(enumerate(self.deliveries[self.runs[run]["delivery"] - 1])))
        return run, index + 2, row

    def run_decide(self, *arguments):
        output = self.run_rowcall(
            "decide", "--json", *arguments, "--note", "checked", expected_exit_code=(0, 64)
        )
        return json.loads(output)["id"] if output else None

    def drop_row(self):
        run, line, row = self.choose_row()
        if not run:
            return
        report = self.runs[run] | {"folder": run}
        _, reasons = self.read_rejects(report).get(line, (None, set()))
        decision = self.run_decide("drop", line, "--run", report["run"])
        # Dropping a duplicate does not exclude the kept row.
        if decision and row[1] != "x" and "DUPLICATE" not in reasons:
            self.drops[decision] = int(row[0]), Decimal(row[1])
        self.run_replay()

    def fix_amount(self):
        run, line, _ = self.choose_row()
        if run:
            self.run_decide("fix", line, "amount", "0.5", "--run", self.runs[run]["run"])

    def change_rules(self):
        self.run_decide(*self.random.choice(RULE_CHANGES))

    def publish_held_run(self):
        last_runs = {report["delivery"]: report for report in self.runs.values()}
        for report in last_runs.values():
            kinds = {hold["kind"] for hold in report["held"]}
            if kinds and kinds <= SAFE_HOLD_KINDS:
                self.run_decide(
                    self.random.choice(["publish", "publish", "dismiss"]), "--run", report["run"]
                )
        self.run_replay()

    def undo_decision(self):
        decision = self.random.choice([*self.drops, self.random.randint(1, 12)])
        if self.run_rowcall("undo", decision, expected_exit_code=(0, 64)):
            self.drops.pop(decision, None)
            self.run_replay()

    def run_random_replay(self):
        run, _, _ = self.choose_row()
        self.run_replay(
            *self.random.choice([[], ["--all"], ["--run", self.runs[run]["run"]]]) if run else []
        )

    def run_prune(self):
        self.run_rowcall("prune", "--keep", 1)

    def restore_journal(self):
        """Restore a review.db that lacks a run: writers must fail until it is recovered."""
        older_journals = [data for count, data in self.backups if count < len(self.runs)]
        if not older_journals:
            return
        self.run_replay()
        (self.workspace / "review.db").write_bytes(self.random.choice(older_journals))
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=1)
        self.run_rowcall("recover")

    def check_case(self, seed):
        self.start_workspace(seed)
        actions = [self.clean_delivery] * 6 + [self.change_rules] * 3
        actions += [self.run_random_replay] * 3 + [
            self.drop_row, self.drop_row, self.fix_amount, self.publish_held_run,
            self.undo_decision, self.run_prune, self.run_prune, self.restore_journal]
        self.clean_delivery()
        for _ in range(STEP_COUNT):
            self.backups.append((len(self.runs), (self.workspace / "review.db").read_bytes()))
            self.random.choice(actions)()
        self.run_rowcall("verify", "--rerun", expected_exit_code=(0, 3))


for each_seed in SEEDS:
    harness.add_test(RandomHistory, f"seed {each_seed}", each_seed)
