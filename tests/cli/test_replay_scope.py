"""A replay reruns only what can change, shares unchanged files, and batches pending mappings."""

import datetime
import json
import os
import random
import shutil

import harness

STATE = {"name": "state", "type": "category", "values": ["ok", "paid"]}
RULES = harness.BASE_RULES | {"columns": [*harness.BASE_RULES["columns"], STATE]}
HEADER = "id,amount,state\n"


class ReplayCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES | {"dedupe": {"key": ["id"], "across": 50}})

    def clean_delivery(self, rows, *args, **kwargs):
        self.write_file("in.csv", HEADER + rows)
        return self.run_clean("in.csv", *args, **kwargs)

    def run_decide(self, *arguments):
        return self.run_json("decide", *arguments, "--note", "checked")

    def replay_all(self):
        """Run replay --all, and return the reports of the new runs by delivery."""
        old_runs = set(self.directory.glob("feed.rowcall/runs/*"))
        report = self.run_json("replay", "--all")
        return {each["delivery"]: each for each in [report, *report["also"]]
                if self.directory / each["folder"] not in old_runs}


class RerunSelection(ReplayCase):
    def clean_overlapping_deliveries(self):
        """Clean 8 deliveries with an open row, each of which repeats a row of the previous one."""
        for number in range(1, 9):
            self.clean_delivery(f"a{number},1,ok\nb{number},x,ok\nc{number},2,new{number}\n"
                                f"a{number - 1},1,ok\n")

    def test_drop_reruns_only_its_delivery(self):
        self.clean_overlapping_deliveries()
        self.run_decide("drop", 3, "--run", 2)
        self.assertEqual(list(self.replay_all()), [2])
        self.assertEqual(self.replay_all(), {})
        self.run_rowcall("verify", "--rerun", expected_exit_code=(0, 3))

    def test_drop_of_published_row_reruns_delivery_with_duplicate(self):
        self.clean_overlapping_deliveries()
        self.run_decide("drop", 2, "--run", 2)
        reruns = self.replay_all()
        self.assertEqual(sorted(reruns), [2, 3])
        self.assertEqual(self.read_rejects(reruns[3])[5][1], {"DUPLICATE"})

    def test_released_key_reruns_delivery_without_earlier_match(self):
        self.clean_delivery("a,x,ok\nb,1,ok\n")
        self.clean_delivery("c,x,ok\nd,1,ok\n")
        self.clean_delivery("a,y,ok\ne,1,ok\n")
        self.clean_delivery("f,x,ok\ng,1,ok\n")
        self.run_decide("fix", 2, "amount", "5", "--run", 1)
        reruns = self.replay_all()
        self.assertEqual(sorted(reruns), [1, 3])
        self.assertIn("DUPLICATE", self.read_rejects(reruns[3])[2][1])

    def test_filtered_replay_skips_only_deliveries_without_a_match(self):
        for number in range(1, 25):
            key = {10: "b1", 15: "a20"}.get(number, f"b{number}")
            self.clean_delivery(f"a{number},1,ok\n{key},x,ok\n")
        self.run_decide("fix", 3, "amount", "5", "--run", 1)
        self.assertEqual(sorted(self.replay_all()), [1, 10, 15])
        self.assertEqual(self.replay_all(), {})

    def test_drop_in_a_statement_reruns_only_the_statement_that_repeats_the_row(self):
        self.write_file("feed.json", RULES | {"balance": {"column": "balance"}, "columns": [
            {"name": "day", "type": "date"}, STATE,
            *({"name": name, "type": "money"} for name in ("amount", "balance"))]})
        for start in range(1, 25):
            self.write_file("in.csv", "day,state,amount,balance\n" + "".join(
                f"2025-01-{day:02},ok,2,{day * 3 - 1}\n2025-01-{day:02},new,1,{day * 3}\n"
                for day in (start, start + 1)))
            self.run_clean("in.csv")
        self.run_decide("drop", 4, "--run", 5)
        self.assertEqual(sorted(self.replay_all()), [5, 6])
        self.assertEqual(self.replay_all(), {})

    def test_many_reruns_are_listed_in_a_table(self):
        self.clean_overlapping_deliveries()
        self.run_decide("map", "state", "new3", "ok")
        table = self.run_rowcall("replay", "--all").split("\n\n")[0].splitlines()
        self.assertEqual([line.split() for line in table[1:3]], [
            ["Delivery", "Run", "Status", "Released", "Withdrawn", "Quarantined"],
            ["3", "11", "published", "1", "0", "1"]])
        self.assertIn("6 reruns have the same clean rows", table[3])


class ComparisonFilter(ReplayCase):
    """Compares replay --all, which filters comparison runs, with a replay of each delivery."""

    DELIVERY_COUNT = 20
    KEYS = [{"key": ["id"]}, {"key": ["id", "amount"]},
            {"key": ["id"], "keep": "last", "merge": True},
            {"key": ["label"], "keep": "last", "merge": True}]

    def make_line(self, generator, rows):
        """Return a new row, or a repetition of one of `rows` that may be damaged."""
        if not rows or generator.random() < 0.6:
            rows.append((f"{len(rows):04}", f"{len(rows)}.5", generator.choice(["ok", "fine"])))
            return ",".join(rows[-1]) + "\n"
        key, amount, state = generator.choice(rows)
        return generator.choice([
            f"{key},{amount},{state}", f"{key},{amount},ok", f"{key},9,ok", f"{key},x,ok",
            f",{amount},ok", f"{key},{amount},ok,extra", f"0{key},{amount},ok",
            f"{key},{amount},"]) + "\n"

    def build_history(self, seed):
        generator = random.Random(seed)
        columns = [RULES["columns"][0] | {"required": True}, *RULES["columns"][1:]]
        self.write_file("feed.json", RULES | {
            "columns": columns, "derived": [{"name": "label", "formula": "concat(id, state)"}],
            "dedupe": self.KEYS[seed % 4] | {"across": 50}})
        rows = []
        for number in range(1, self.DELIVERY_COUNT + 1):
            lines = [self.make_line(generator, rows) for _ in range(4)]
            report = self.clean_delivery(
                "".join(lines) + f"{9000 + number},x,ok\n{8000 + number},{number},ok\n")
            if generator.random() < 0.3:
                decision = generator.choice([["drop", 2], ["fix", 2, "id", 7000 + number]])
                self.run_rowcall("decide", *decision, "--run", report["run"], "--note", "checked",
                                 expected_exit_code=(0, 64))
                self.run_rowcall("replay")
        self.run_decide("map", "state", "fine", "ok")
        if seed % 2:
            self.run_decide("set", "id.type", "integer")
        self.run_rowcall("replay", expected_exit_code=(0, 2))
        self.write_file("feed.json", self.read_file("feed.json") + "\n")

    def read_runs(self, workspace):
        results = []
        for run in sorted((self.directory / workspace / "runs").iterdir()):
            report = json.loads((run / "report.json").read_text())
            results.append((run.name, report.get("dedupe"), report["held"], report.get("balances"),
                            {path.name: path.read_text() for path in run.glob("*.csv")}))
        return results

    def check_case(self, seed):
        self.build_history(seed)
        shutil.copytree(self.directory / "feed.rowcall", self.directory / "each", symlinks=True)
        self.run_rowcall("replay", "--all", "-w", "feed.rowcall", expected_exit_code=(0, 2))
        first_runs = {path.name.split("-")[1]: int(path.name.split("-")[0])
                      for path in sorted(self.directory.glob("each/runs/*"), reverse=True)}
        for run in sorted(first_runs.values()):
            self.run_rowcall("replay", "--run", run, "-w", "each", expected_exit_code=(0, 2))
        self.assertEqual(self.read_runs("feed.rowcall"), self.read_runs("each"))
        self.run_rowcall("verify", "--rerun", "-w", "feed.rowcall", expected_exit_code=(0, 3))


class StatementFilter(ComparisonFilter):
    """The same comparison for statements of two accounts that overlap, adjoin or leave gaps."""

    def build_history(self, seed):
        generator = random.Random(seed)
        columns = [{"name": "account"}, {"name": "day", "type": "date"}, STATE,
                   *({"name": name, "type": "money"} for name in ("amount", "balance"))]
        self.write_file("feed.json", RULES | {
            "columns": columns, "balance": {"column": "balance", "account": ["account"]}})
        starts = list(range(0, 4 * self.DELIVERY_COUNT, 4))
        starts.insert(generator.randrange(len(starts)), starts.pop(generator.randrange(5, 15)))
        for start in starts:
            account = "B" if start % 28 == 24 else "A"
            omits_balances = generator.random() < 0.1
            self.write_file("in.csv", [["account", "day", "state", "amount", "balance"]] + [
                [account, datetime.date(2025, 1, 1) + datetime.timedelta(number // 3),
                 ["ok", "fine", "other", "ok"][number % 4], number,
                 "" if omits_balances and number % 3 < 2 else number * (number + 1) // 2]
                for number in range(start, start + generator.choice([4, 8, 8, 9, 14]))])
            report = self.run_clean("in.csv", expected_exit_code=(0, 2))
            decision = ["publish"] if report["held"] else ["drop", 2]
            if generator.random() < (0.6 if report["held"] else 0.2):
                self.run_rowcall("decide", *decision, "--note", "checked",
                                 expected_exit_code=(0, 64))
                self.run_rowcall("replay", expected_exit_code=(0, 2))
        self.run_decide("map", "state", "fine", "ok")
        self.run_rowcall("replay", expected_exit_code=(0, 2))
        self.write_file("feed.json", self.read_file("feed.json") + "\n")


for each_seed in range(*map(int, os.environ.get("ROWCALL_SEEDS", "0:4").split(":"))):
    harness.add_test(ComparisonFilter, f"seed {each_seed}", each_seed)


class SharedFiles(ReplayCase):
    def get_path(self, report, name):
        return self.directory / report["folder"] / name

    def is_shared(self, first, second, name):
        return self.get_path(first, name).samefile(self.get_path(second, name))

    def drop_open_row(self):
        first = self.clean_delivery("a,1,ok\nb,x,ok\n")
        self.run_decide("drop", 3)
        return first, self.run_json("replay")

    def test_only_identical_files_are_shared(self):
        first, second = self.drop_open_row()
        self.assertTrue(self.is_shared(first, second, "clean.csv"))
        self.assertTrue(self.is_shared(first, second, "rules/rules.json"))
        self.assertFalse(self.is_shared(first, second, "dropped.csv"))
        self.assertEqual(self.clean_delivery("a,1,ok\nc,1,ok\n")["rows"]["clean"], 1)
        self.run_rowcall("verify", "--rerun", expected_exit_code=(0, 3))

    def test_change_to_shared_file_is_detected(self):
        first, _ = self.drop_open_row()
        self.get_path(first, "clean.csv").write_text(HEADER + "z,1.00,ok\n")
        report = self.clean_delivery("c,1,ok\n", expected_exit_code=2)
        self.assertEqual([hold["kind"] for hold in report["held"]], ["altered"])
        self.run_rowcall("verify", expected_exit_code=1)
        self.assert_stderr_contains("clean.csv has been changed")

    def test_corrupt_file_is_not_shared(self):
        first = self.clean_delivery("a,1,ok\nb,x,ok\n")
        path = self.get_path(first, "quarantined.csv")
        original = path.read_bytes()
        path.write_bytes(original.replace(b",b,", b",c,"))
        self.run_decide("drop", 2)
        self.assertEqual(
            self.get_path(self.run_json("replay"), "quarantined.csv").read_bytes(), original)

    def test_released_rows_of_held_delivery_share_clean_csv(self):
        self.clean_delivery("a,1,ok\n", "--expect", "amount=2", expected_exit_code=2)
        self.run_decide("publish")
        report = self.run_json("replay")
        self.assertTrue(
            self.get_path(report, "released.csv").samefile(self.get_path(report, "clean.csv")))


class PendingMappings(ReplayCase):
    """Compares one replay of many pending mappings with a replay after each of them."""

    def make_decisions(self, generator):
        """Return distinct mappings, because one that is already pending is not saved."""
        decisions = []
        while len(decisions) < 14:
            column = generator.choice(["state", "state", "kind", "phase"])
            value = generator.choice(["v1", "V1", "v2", "v3", "v4", "v5"])
            options = generator.choice([[], [], ["--match", "prefix"]])
            decision = ["map", column, value, generator.choice(["ok", "paid"]), *options]
            if decision not in decisions:
                decisions.append(decision)
        return decisions

    def collect_states(self, decisions, replays_each):
        """Return the rules files after all `decisions`, and after each undo, newest first."""
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        shutil.rmtree(self.directory / "tables", ignore_errors=True)
        self.write_file("tables/shared.csv", "from,to,extra\r\nv2,ok,kept\r\nv3,paid,\r\n")
        self.write_file("feed.json", RULES | {"columns": [
            *RULES["columns"],
            *(STATE | {"name": name, "map": "tables/shared.csv"} for name in ("kind", "phase"))]})
        self.write_file("in.csv", "id,amount,state,kind,phase\na,1,v1,v1,v4\n")
        self.run_clean()
        ids = []
        for decision in decisions:
            ids.append(self.run_decide(*decision)["id"])
            if replays_each:
                self.run_rowcall("replay")
        states = []
        for decision_id in [None, *reversed(ids)]:
            if decision_id:
                self.run_rowcall("undo", decision_id)
            self.run_rowcall("replay")
            states.append([self.read_file(path) for path in
                           ["feed.json", *sorted(self.directory.glob("tables/*"))]])
        return states

    def test_batched_mappings_match_sequential_replays(self):
        for seed in range(2):
            decisions = self.make_decisions(random.Random(seed))
            with self.subTest(seed=seed):
                self.assertEqual(self.collect_states(decisions, replays_each=False),
                                 self.collect_states(decisions, replays_each=True))


class PendingRemovals(ReplayCase):
    """Compares batches of removals, mappings and undos with a replay after each decision."""

    def collect_tables(self, seed, replays_each):
        """Return the table after each of several rounds of random decisions."""
        generator = random.Random(seed)
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        present = [f"v{number}" for number in range(24)]
        self.write_file("table.csv", [["from", "to", "extra"]]
                        + [[value, "ok", value.upper()] for value in present])
        self.write_file("feed.json", RULES | {
            "columns": [*harness.BASE_RULES["columns"], STATE | {"map": "table.csv"}]})
        self.clean_delivery("a,1,ok\n")
        tables, ids = [], []

        def run_round(commands):
            for command in commands:
                if command[0] == "undo":
                    self.run_rowcall(*command, expected_exit_code=(0, 64))
                else:
                    ids.append(self.run_decide(*command)["id"])
                if replays_each:
                    self.run_rowcall("replay")
            self.run_rowcall("replay")
            tables.append(self.read_file("table.csv"))

        def make_decisions(count):
            for _ in range(count):
                if generator.random() < 0.6:
                    yield ["unmap", "state", *(present.pop(generator.randrange(len(present)))
                                               for _ in range(generator.randint(1, 2)))]
                else:
                    value = f"v{generator.randrange(30)}"
                    present.extend({value} - set(present))
                    yield ["map", "state", value, "paid"]

        run_round(list(make_decisions(12)))
        undone = [["undo", number] for number in reversed(ids)]
        run_round(undone[:3] + sorted(undone[3:], key=lambda _: generator.random()))
        return tables

    def test_batches_match_sequential_replays(self):
        for seed in range(*map(int, os.environ.get("ROWCALL_SEEDS", "0:3").split(":"))):
            with self.subTest(seed=seed):
                self.assertEqual(self.collect_tables(seed, replays_each=False),
                                 self.collect_tables(seed, replays_each=True))
