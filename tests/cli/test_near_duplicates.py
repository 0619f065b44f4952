"""rowcall duplicates and the "similar" rule."""

import importlib.util
import math
import shlex
from collections import Counter

import harness

HEADER = "date,supplier,invoice,amount"
COLUMNS = [
    {"name": "date", "type": "date"},
    {"name": "supplier"},
    {"name": "invoice", "type": "id"},
    {"name": "amount", "type": "money"},
]
PAYMENTS = [
    "2025-03-03,Northgate Cleaning Ltd,INV-20417,1840.00",
    "2025-03-05,Harbour Print,7781,96.00",
    "2025-03-07,NORTHGATE CLEANING LIMITED,INV20417,1840.00",
    "2025-03-09,Harbuor Print,7781,96.00",
    "2025-04-03,Northgate Cleaning Ltd,INV-20988,1840.00",
]
SEARCH = ["--columns", "supplier,invoice", "--exact", "amount", "--within", "date=14"]
RULE = {
    "name": "paid twice",
    "columns": ["supplier", "invoice"],
    "exact": ["amount"],
    "within": {"column": "date", "days": 14},
}


def load_generator():
    path = harness.PROJECT_ROOT / "tests/bench/make_duplicates.py"
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


GENERATOR = load_generator()


class SearchCase(harness.Case):
    def deliver(self, rows, name="in.csv", header=HEADER, **rules):
        self.write_file("feed.json", {"rowcall": 1, "columns": COLUMNS} | rules)
        self.write_file(name, "".join(f"{row}\n" for row in [header, *rows]))
        return self.run_clean(name)

    def find_lines(self, *args):
        groups = self.run_json("duplicates", *args)
        return [[row["line"] for row in group["rows"]] for group in groups]

    def run_printed_command(self, output, kind):
        """Run the first `rowcall decide KIND` command in `output`, and replay."""
        line = next(line for line in output.splitlines() if f"$ rowcall decide {kind}" in line)
        self.run_rowcall(*shlex.split(line)[2:])
        self.run_rowcall("replay")

    def get_total(self):
        return self.run_json("totals", "--all")[0]["totals"]["amount"][""]


class Payments(SearchCase):
    def test_groups_are_sorted_by_amount_with_match_details(self):
        self.deliver(PAYMENTS)
        first, second = self.run_json("duplicates", *SEARCH)
        self.assertEqual([(row["file"], row["line"]) for row in first["rows"]],
                         [("in.csv", 2), ("in.csv", 4)])
        self.assertEqual((first["amounts"], second["amounts"]), ({"": "1840.00"}, {"": "96.00"}))
        self.assertTrue(first["confident"])
        self.assertIn("same supplier and invoice, written differently", first["evidence"])
        self.assertIn("a typo in supplier; date 4 days apart", second["evidence"])

    def test_columns_are_chosen_without_options(self):
        self.deliver(PAYMENTS)
        self.assertEqual(self.find_lines(), [[2, 4], [3, 5]])

    def test_search_changes_no_file(self):
        def read_files():
            paths = self.directory.glob("feed.rowcall/**/*")
            return {path: path.read_bytes() for path in paths if path.is_file()}

        self.deliver(PAYMENTS)
        self.run_rowcall("status")
        files = read_files()
        self.find_lines(*SEARCH)
        self.assertEqual(read_files(), files)

    def test_window_includes_its_last_day(self):
        self.deliver(PAYMENTS)
        self.assertEqual(self.find_lines("--exact", "amount", "--within", "date=3"), [])
        self.assertEqual(len(self.find_lines("--exact", "amount", "--within", "date=4")), 2)

    def test_window_counts_the_days_of_datetimes(self):
        times = ["2025-03-03T23:10:00Z", "2025-03-04T08:00:00Z", "2025-03-09T08:00:00Z", ""]
        columns = [{"name": "date", "type": "datetime"}, *COLUMNS[1:]]
        self.deliver([f"{time},Harbour Print,7781,96.00" for time in times], columns=columns)
        self.assertEqual(self.find_lines("--exact", "amount", "--within", "date=1"), [[2, 3]])

    def test_misspelled_legal_form_is_similar(self):
        self.deliver([f"2025-03-03,{name},7781,96.00" for name in ("GW Price Ltd", "GW Pric eLtd")])
        self.assertEqual(self.find_lines(*SEARCH), [[2, 3]])

    def test_reversal_and_other_currency_do_not_match(self):
        currency = {"name": "currency", "type": "category", "values": ["EUR", "USD"]}
        columns = [*COLUMNS[:3], COLUMNS[3] | {"currency_column": "currency"}, currency]
        rows = [f"2025-03-03,Harbour Print,7781,{x}" for x in ("9.00,EUR", "-9.00,EUR", "9.00,USD")]
        self.deliver(rows, header=f"{HEADER},currency", columns=columns)
        self.assertEqual(self.find_lines(*SEARCH), [])

    def test_instalments_are_not_listed(self):
        monthly = ["2025-01-31", "2025-02-28", "2025-03-31", "2025-05-02"]
        weekly = ["2025-01-06", "2025-01-13", "2025-01-20", "2025-01-27"]
        for name, dates in {"monthly": monthly, "two": monthly[:2], "weekly": weekly}.items():
            for invoice in ("", "RENT-100{}", *(["LEASE-4471"] if len(dates) > 2 else [])):
                with self.subTest(name=name, invoice=invoice):
                    rows = [f"{x},Oak Ltd,{invoice.format(n)},950.00" for n, x in enumerate(dates)]
                    self.deliver(rows)
                    self.assertEqual(self.find_lines("--exact=amount", "--within=date=95"), [])
                    self.assertEqual(self.find_lines(), [])

    def test_instalment_paid_twice_is_listed(self):
        dates = ["2025-01-01", "2025-02-01", "2025-02-11", "2025-03-01", "2025-04-01"]
        self.deliver([f"{date},Oak Estates,LEASE-4471,950.00" for date in dates])
        self.assertEqual(self.find_lines("--exact", "amount", "--within", "date=45"), [[3, 4]])

    def test_invoice_paid_again_after_a_month_is_listed(self):
        self.deliver([PAYMENTS[0], PAYMENTS[0].replace("03-03", "04-03")])
        self.assertEqual(self.find_lines("--exact", "amount", "--within", "date=45"), [[2, 3]])

    def test_cross_delivery_pair_is_detected_and_resolved(self):
        self.deliver(PAYMENTS[:2], "a.csv")
        self.deliver(PAYMENTS[2:], "b.csv")
        self.assertEqual(self.find_lines(*SEARCH), [])
        rows = self.run_json("duplicates", *SEARCH, "--all")[0]["rows"]
        self.assertEqual([(row["file"], row["delivery"]) for row in rows],
                         [("a.csv", 1), ("b.csv", 2)])
        self.run_printed_command(self.run_rowcall("duplicates", *SEARCH, "--all"), "same")
        self.run_printed_command(self.run_rowcall("duplicates", *SEARCH, "--all"), "distinct")
        self.assertEqual(self.find_lines(*SEARCH, "--all"), [])
        self.assertEqual(self.get_total(), "3872.00")

    def test_decision_persists_while_pending_and_in_later_deliveries(self):
        self.deliver(PAYMENTS)
        self.run_rowcall("decide", "distinct", 2, 4, "--note", "two sites")
        self.assertEqual(self.find_lines(*SEARCH), [[3, 5]])
        self.run_rowcall("replay")
        self.deliver(["2025-03-01,Elm Dairy,55,7.00", *PAYMENTS], "next.csv")
        self.assertEqual(self.find_lines(*SEARCH), [[4, 6]])

    def test_third_row_does_not_join_distinct_rows(self):
        self.deliver([f"2025-03-0{day},Harbour Print,7781,96.00" for day in (1, 2, 9)])
        self.run_rowcall("decide", "distinct", 2, 3, "--note", "two orders")
        (lines,) = self.find_lines(*SEARCH)
        self.assertIn(lines, ([2, 4], [3, 4]))

    def test_invalid_options_report_usage_errors(self):
        self.deliver(PAYMENTS)
        for arguments, message in {
            "--columns suplier": "Did you mean supplier?",
            "--exact amount,": 'There is no column ""',
            "--within date": "such as date=14",
            "--within date=-1": "such as date=14",
            "--within supplier=3": "needs a date column",
            "--all --run 1": "takes no --run",
        }.items():
            with self.subTest(arguments):
                self.run_rowcall("duplicates", *arguments.split(), expected_exit_code=64)
                self.assert_stderr_contains(message)

    def test_file_with_fewer_than_two_rows_has_no_group(self):
        self.deliver(PAYMENTS[:1])
        self.assertIn("No group", self.run_rowcall("duplicates"))


class Rule(SearchCase):
    def test_later_rows_are_quarantined_with_match_details(self):
        report = self.deliver(PAYMENTS, similar=[RULE])
        expected = ("quarantined", {"POSSIBLE_DUPLICATE:paid twice"})
        self.assertEqual(self.read_rejects(report), {4: expected, 5: expected})
        message = "it may repeat line 3 (same invoice and amount; a typo in supplier"
        self.assertIn(message, self.read_run_file(report, "quarantined.csv"))
        self.assertIn(message, " ".join(self.run_rowcall("explain", 5).split()))
        self.assertEqual(self.find_lines(*SEARCH), [[2, 4], [3, 5]])
        self.run_rowcall("verify", "--rerun")

    def test_suggested_decisions_resolve_rows(self):
        self.deliver(PAYMENTS, similar=[RULE])
        for kind in ("same", "distinct"):
            self.run_printed_command(self.run_rowcall("groups", "--column", "paid twice"), kind)
        self.assertEqual(self.get_total(), "3872.00")
        report = self.deliver(["2025-03-01,Elm Dairy,55,7.00", *PAYMENTS], "b.csv", similar=[RULE])
        self.assertEqual(self.read_rejects(report), {5: ("dropped", {"DUPLICATE"})})

    def test_reason_selector_resolves_all_rows(self):
        self.deliver(PAYMENTS, similar=[RULE])
        self.run_rowcall("decide", "distinct", "--reason", "POSSIBLE_DUPLICATE", "--note", "real")
        self.run_rowcall("replay")
        self.assertEqual(self.get_total(), "5712.00")

    def test_warned_rows_stay_clean(self):
        report = self.deliver(PAYMENTS, similar=[RULE | {"on_match": "warn"}])
        self.assertEqual(report["rows"]["clean"], len(PAYMENTS))
        rows = self.run_json("rows", "--fate", "warned")
        self.assertEqual([int(row["_line"]) for row in rows], [4, 5])
        self.assertIn("may repeat line 2", self.run_rowcall("explain", 4))

    def test_quarantining_rule_overrides_warning_rule(self):
        rules = [RULE | {"on_match": "warn"}, {"name": "same", "exact": ["invoice", "amount"]}]
        report = self.deliver(PAYMENTS, similar=rules)
        self.assertEqual(list(self.read_rejects(report)), [5])

    def test_rejected_rows_are_not_compared(self):
        rows = [PAYMENTS[1], PAYMENTS[1], PAYMENTS[0].replace("03-03", "13-33"), PAYMENTS[2]]
        report = self.deliver(rows, similar=[RULE], dedupe={"key": ["invoice"]})
        self.assertEqual(
            self.read_rejects(report),
            {3: ("dropped", {"DUPLICATE"}), 4: ("quarantined", {"INVALID_DATE:date"})},
        )

    def test_invalid_rules_are_refused(self):
        self.write_file("in.csv", f"{HEADER}\n")
        for rules, message in (
            ([RULE | {"exact": ["amout"]}], "amount"),
            ([RULE | {"within": {"column": "amount", "days": 1}}], "Name a date"),
            ([RULE | {"within": {"column": "date"}}], "days"),
            ([RULE, RULE], "Rename one"),
        ):
            with self.subTest(message):
                self.write_file("feed.json", {"rowcall": 1, "columns": COLUMNS, "similar": rules})
                self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=64)
                self.assert_stderr_contains(message)


class LabelledFiles(harness.Case):
    """Generated files of untyped columns, searched without options."""

    def search(self, header, rows):
        self.write_file("in.csv", [row[1:] for row in [header, *rows]])
        columns = [{"name": name, "formulas": True} for name in header[1:]]
        self.write_file("feed.json", {"rowcall": 1, "columns": columns})
        self.run_clean()
        return self.run_json("duplicates")

    def assert_accurate(self, header, rows, min_f1=0.93):
        groups = self.search(header, rows)
        self.assertGreater(GENERATOR.compute_f1(groups, [row[0] for row in rows]), min_f1)
        self.assertEqual(self.run_json("duplicates"), groups)
        lines = Counter(row["line"] for x in groups if x["confident"] for row in x["rows"])
        self.assertEqual(max(lines.values()), 1)

    def check_case(self, kind, duplicate_ratio):
        header, rows = GENERATOR.make_rows(kind, 1500, duplicate_ratio, seed=11)
        if duplicate_ratio:
            self.assert_accurate(header, rows)
        else:
            self.assertLessEqual(len(self.search(header, rows)), 2)

    def test_household_members_differ_only_in_first_name(self):
        header, rows = GENERATOR.make_rows("people", 1500, 0, seed=12)
        header, *rows = [[row[i] for i in (0, 1, 2, 4, 5, 6)] for row in [header, *rows]]
        repeated_count = len(rows) - len({tuple(row[1:]) for row in rows})
        self.assertLessEqual(len(self.search(header, rows)), repeated_count + 3)

    def test_record_ids_and_constant_columns_do_not_affect_matches(self):
        header, rows = GENERATOR.make_rows("businesses", 1500, 0.1, seed=13)
        rows = [
            [row[0], str(n), f"k{n * 7919 % 10007}", *row[1:], "" if n % 2 else "GB", ""]
            for n, row in enumerate(rows)
        ]
        self.assert_accurate([header[0], "row", "key", *header[1:], "country", "note"], rows)

    def test_long_and_non_latin_cells_are_compared(self):
        rows = [["1", "株式会社山田製作所", "Москва", "x y " * 200], ["2", "Elm", "Köln", "z" * 300]]
        rows += [["1", "株式会社山田制作所", "МОСКВА", "x y " * 200], ["3", "Oak", "?", "-"]]
        (group,) = self.search(["entity", "name", "city", "note"], rows)
        self.assertEqual([row["line"] for row in group["rows"]], [2, 4])

    def test_identical_rows_form_one_group(self):
        (group,) = self.search(["entity", "name", "city"], [["1", "Ann Lee", "York"]] * 300)
        self.assertEqual(len(group["rows"]), 300)
        self.assertFalse(math.isnan(group["score"]))


for case in ((kind, ratio) for kind in GENERATOR.KINDS for ratio in (0, 0.1)):
    harness.add_test(LabelledFiles, "{} with duplicate ratio {}".format(*case), *case)
