"""Run the inputs in cases/ against their expected results. Each file documents its syntax."""

import csv
import io
import json
import tomllib
from decimal import Decimal

import harness

CASES = harness.PROJECT_ROOT / "tests/cli/cases"


def load_cases(name):
    return tomllib.loads((CASES / name).read_text("utf-8"))


class Values(harness.Case):
    def check_case(self, block):
        columns = [{"name": "n"}, {"name": "v"} | block["rule"]]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns})
        text = io.StringIO()
        cells = [cell for cell, _ in block["cases"]]
        csv.writer(text).writerows([["n", "v"], *([f"r{n}", c] for n, c in enumerate(cells))])
        self.write_file("in.csv", text.getvalue())
        report = self.run_clean()
        actual = {row[0]: "|".join(row[1:]) for row in self.read_run_rows(report, "clean.csv")}
        for row in self.read_run_rows(report, "quarantined.csv"):
            actual[row[4]] = "!" + row[2].removesuffix(":v")
        self.assertEqual([[c, actual.get(f"r{n}")] for n, c in enumerate(cells)], block["cases"])


class Files(harness.Case):
    def check_case(self, case):
        self.write_file("feed.json", harness.BASE_RULES | case.get("rules", {}))
        self.write_file("in.csv", case["input"].encode(case.get("encoding", "utf-8")))
        for name, text in case.get("beside", {}).items():
            self.write_file(name, text)
        if "exit" in case:
            self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=case["exit"])
            self.assert_stderr_contains(*case["says"])
            self.assertEqual(list(self.directory.rglob("clean.csv")), [])
        else:
            self.check_run(case, self.run_clean())

    def check_run(self, case, report):
        if "clean" in case:
            self.assertEqual(self.read_run_file(report, "clean.csv"), case["clean"])
        rejects = {int(line): text.split(" ", 1) for line, text in case.get("rejects", {}).items()}
        self.assertEqual(
            self.read_rejects(report),
            {
                line: (fate, set(reason_text.split(";")))
                for line, (fate, reason_text) in rejects.items()
            },
        )
        for key, expected in case.get("totals", {}).items():
            column, currency = key.split(" ")
            total = report["totals"][column][currency]
            actual = [Decimal(total[fate]) for fate in ("in", *harness.FATES)]
            self.assertEqual(actual, [Decimal(amount) for amount in expected], key)


for block in load_cases("values.toml")["values"]:
    harness.add_test(Values, json.dumps(block["rule"]), block)
for topic, cases in load_cases("files.toml").items():
    for case in cases:
        harness.add_test(Files, f"{topic}: {case['name']}", case)
