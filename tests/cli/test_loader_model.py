"""Each row is posted exactly once, for any order of deliveries and decisions."""

import csv
import json
import random
from collections import Counter
from decimal import Decimal

import harness

RULES = harness.BASE_RULES | {
    "columns": [
        *harness.BASE_RULES["columns"],
        {"name": "state", "type": "category", "values": ["ok"]},
    ],
    "dedupe": {"key": ["id"], "keep": "first", "across": 99},
}
OPERATIONS = ["new", "new", "again", "decide", "decide", "undo", "replay"]
STEP_COUNT = 25


class LoaderModelCase(harness.Case):
    """Models the loader of docs/nightly.md, and checks the posted rows after each run."""

    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.posted_rows = Counter()
        self.posted = set()
        self.current = {}

    def read_rows(self, path):
        with path.open(newline="") as file:
            return Counter(tuple(sorted(row.items())) for row in csv.DictReader(file))

    def post_new_runs(self):
        for run in sorted(set(self.directory.glob("feed.rowcall/runs/*")) - self.posted):
            self.posted.add(run)
            if not (run / "clean.csv").exists():
                continue
            rerun = (run / "released.csv").exists()
            if rerun:
                self.posted_rows.subtract(self.read_rows(run / "withdrawn.csv"))
            self.posted_rows.update(
                self.read_rows(run / ("released.csv" if rerun else "clean.csv"))
            )
            delivery = json.loads((run / "report.json").read_text())["delivery"]
            self.current[delivery] = self.read_rows(run / "clean.csv")
        self.assertEqual(-self.posted_rows, Counter())
        self.assertEqual(+self.posted_rows, sum(self.current.values(), Counter()))

    def get_posted_entries(self):
        self.post_new_runs()
        return sorted(
            f"{row['id']}:{row['amount']}" for row in map(dict, self.posted_rows.elements())
        )

    def clean_delivery(self, rows, *flags, name="in.csv", **kwargs):
        self.write_file(name, "id,amount,state\n" + rows)
        return self.run_clean(name, *flags, **kwargs)

    def run_decide(self, *arguments, **kwargs):
        self.run_rowcall("decide", *arguments, "--note", "checked", **kwargs)


class FailureScenarios(LoaderModelCase):
    def set_across_window(self, count):
        self.write_file("feed.json", RULES | {"dedupe": RULES["dedupe"] | {"across": count}})

    def test_retry_quarantined_in_both_deliveries_is_released_once(self):
        self.clean_delivery("1,5.00,fine\n")
        self.clean_delivery("1,5.00,fine\n2,6.00,ok\n")
        self.run_decide("map", "state", "fine", "ok")
        self.run_rowcall("replay", "--all")
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "2:6.00"])
        self.run_rowcall("status")

    def test_retry_is_released_once_in_reverse_replay_order(self):
        self.clean_delivery("1,5.00,fine\n")
        self.clean_delivery("1,5.00,fine\n2,6.00,ok\n")
        self.run_decide("map", "state", "fine", "ok")
        self.run_rowcall("replay")
        self.run_rowcall("replay", "--all")
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "2:6.00"])

    def test_held_delivery_published_after_resend_is_posted_once(self):
        self.clean_delivery("1,5.00,ok\n", "--expect", "amount=11.00", expected_exit_code=2)
        self.clean_delivery("1,5.00,ok\n2,6.00,ok\n")
        self.run_decide("publish", "--run", 1)
        self.run_rowcall("replay", expected_exit_code=(0, 2))
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "2:6.00"])

    def test_resent_pruned_file_is_not_posted_twice(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.clean_delivery("1,5.00,ok\n")
        self.clean_delivery("2,6.00,ok\n")
        self.post_new_runs()
        self.run_rowcall("prune", "--keep", 1)
        self.clean_delivery("1,5.00,ok\n", expected_exit_code=(0, 2))
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "2:6.00"])

    def test_retry_in_across_window_is_posted_once_after_prune(self):
        self.set_across_window(3)
        self.clean_delivery("1,5.00,ok\n")
        self.clean_delivery("2,6.00,ok\n")
        self.post_new_runs()
        self.run_rowcall("prune", "--keep", 1, expected_exit_code=(0, 64))
        self.clean_delivery("1,5.00,ok\n3,7.00,ok\n", expected_exit_code=(0, 2))
        self.assertEqual(self.get_posted_entries().count("1:5.00"), 1)

    def test_deferred_release_does_not_repost_pruned_row(self):
        self.set_across_window(1)
        self.clean_delivery("1,5.00,fine\n")
        for rows in ("1,5.00,ok\n", "2,6.00,ok\n", "3,7.00,ok\n"):
            self.clean_delivery(rows)
        self.post_new_runs()
        self.run_rowcall("prune", "--keep", 1)
        self.run_decide("map", "state", "fine", "ok")
        self.run_rowcall("replay", "--all", expected_exit_code=(0, 2))
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "2:6.00", "3:7.00"])

    def test_retry_is_posted_once_after_column_addition(self):
        self.clean_delivery("1,5.00,ok\n")
        derived = [{"name": "twice", "formula": "amount + amount"}]
        self.write_file("feed.json", RULES | {"derived": derived})
        self.clean_delivery("1,5.00,ok\n2,6.00,ok\n")
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "2:6.00"])

    def test_retry_is_posted_once_after_key_rename(self):
        self.clean_delivery("1,5.00,ok\n")
        columns = [RULES["columns"][0] | {"as": "sale"}, *RULES["columns"][1:]]
        dedupe = {"key": ["sale"], "across": 7}
        self.write_file("feed.json", RULES | {"columns": columns, "dedupe": dedupe})
        self.write_file("in.csv", "id,amount,state\n1,5.00,ok\n2,6.00,ok\n")
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=(0, 2))
        self.post_new_runs()
        self.assertEqual(
            [dict(row)["amount"] for row in self.posted_rows.elements()].count("5.00"), 1
        )

    def test_corrected_resend_replaces_dropped_original(self):
        self.clean_delivery("1,5.00,ok\n")
        self.clean_delivery("1,50.00,ok\n")
        self.run_decide("drop", 2, "--run", 1)
        self.run_rowcall("replay")
        self.run_rowcall("replay", "--all")
        self.assertEqual(self.get_posted_entries(), ["1:50.00"])

    def test_deferred_drop_applies_to_one_of_two_identical_rows(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.clean_delivery("1,5.00,ok\n1,5.00,ok\n1,5.00,ok\n")
        self.clean_delivery("2,6.00,ok\n")
        self.run_decide("fix", 2, "amount", "4.00", "--run", 1)
        self.run_rowcall("replay")
        self.run_decide("drop", 3, "--run", 1)
        self.run_rowcall("replay")
        self.assertEqual(self.get_posted_entries(), ["1:4.00", "1:5.00", "2:6.00"])

    def test_published_file_resent_in_directory_is_not_posted_twice(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.clean_delivery("1,5.00,ok\n", name="in/a.csv")
        self.write_file("in/b.csv", "id,amount,state\n2,6.00,ok\n")
        self.run_clean("in", expected_exit_code=2)
        self.run_clean("in/b.csv")
        self.run_rowcall("replay", "--all", expected_exit_code=(0, 2))
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "2:6.00"])
        self.run_rowcall("status")

    def test_new_rule_preserves_previously_posted_delivery(self):
        self.clean_delivery("1,5.00,ok\n2,x,ok\n")
        self.clean_delivery("3,1.00,ok\n")
        self.run_decide("set", "amount.max", "2")
        self.run_rowcall("replay", "--all", expected_exit_code=2)
        self.clean_delivery("1,5.00,ok\n2,x,ok\n", expected_exit_code=2)
        self.assertEqual(self.get_posted_entries(), ["1:5.00", "3:1.00"])


class RandomOperations(LoaderModelCase):
    def run_random_operation(self, rng, files):
        run = ["--run", rng.randint(1, max(1, len(self.posted)))]
        line = rng.randint(2, 5)
        rows = "".join(f"{rng.randrange(12)},{rng.choice(['1.00', '1.00', '2.00', 'x'])},"
                       f"{rng.choice(['ok', 'ok', 'fine', 'good'])}\n" for _ in range(4))
        operation = rng.choice(OPERATIONS) if files else "new"
        if operation in ("new", "again"):
            files.append(rows if operation == "new" else rng.choice(files))
            flags = rng.choice([[], [], ["--expect", "amount=0"]])
            self.clean_delivery(files[-1], *flags, expected_exit_code=(0, 2))
        elif operation == "decide":
            self.run_decide(*rng.choice([
                ["map", "state", rng.choice(["fine", "good"]), "ok"],
                ["set", "dedupe.keep", rng.choice(["first", "last"])],
                ["fix", line, "amount", "3.00", *run],
                ["fix", line, "id", rng.randrange(12), *run],
                ["drop", line, *run],
                ["prefer", line, *run],
                ["publish", *run],
            ]), expected_exit_code=(0, 64))
        elif operation == "undo":
            self.run_rowcall("undo", expected_exit_code=(0, 64))
        if operation == "replay" or rng.random() < 0.4:
            self.run_rowcall(
                "replay", *rng.choice([[], ["--all"], run]), expected_exit_code=(0, 2)
            )

    def check_case(self, seed):
        rng = random.Random(seed)
        files = []
        for _ in range(STEP_COUNT):
            self.run_random_operation(rng, files)
            posted_entries = [entry.split(":") for entry in self.get_posted_entries()]
            self.assertEqual(
                len(posted_entries),
                len(dict(posted_entries)),
                f"a key is posted twice: {posted_entries}",
            )
        total = sum(Decimal(amount) for _, amount in posted_entries)
        if posted_entries:
            self.assertIn(f"{total:,}", self.run_rowcall("status", expected_exit_code=(0, 3)))
        self.run_rowcall("verify", "--rerun")


for case_seed in range(6):
    harness.add_test(RandomOperations, f"seed {case_seed}", case_seed)
