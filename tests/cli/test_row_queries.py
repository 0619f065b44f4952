"""`rows` and `totals`, compared with the same queries computed in Python."""

import collections
import csv
import io
import os
import random
import signal
from decimal import Decimal

import faults
import harness

COLUMNS = [
    {"name": "date", "type": "date"},
    {"name": "payee"},
    {"name": "currency", "type": "category", "values": ["EUR", "USD"]},
    {"name": "amount", "type": "money", "currency_column": "currency", "max": "100000000000000"},
]
RULES = harness.BASE_RULES | {"columns": COLUMNS}
HEADER = "date,payee,currency,amount\n"
JANUARY = (
    "2025-01-05,Rent,EUR,-700.00\n"
    '2025-01-06,"Café ""Nord"", Ltd",EUR,-0.10\n'
    "2025-01-07,Food,USD,1234.20\n"
    "2025-01-32,Food,EUR,5.00\n"
    "2025-01-08,Food,EUR,1.234\n"
    "2025-01-09,Food,EUR\n"
)


class Case(faults.Case):
    def clean_text(self, text, rules=None, name="in.csv", **kwargs):
        self.write_file("feed.json", rules or RULES)
        self.write_file(name, text)
        return self.run_clean(name, **kwargs)

    def select_cells(self, column, *args):
        return [row[column] for row in self.run_json("rows", *args)]


class Rows(Case):
    def setUp(self):
        super().setUp()
        self.clean_text(HEADER + JANUARY)

    def test_json_has_location_and_cells(self):
        self.assertEqual(
            self.run_json("rows", "--sort", "-amount", "--limit", "1"),
            [{"_file": "in.csv", "_line": 4, "date": "2025-01-07", "payee": "Food",
              "currency": "USD", "amount": "1234.20"}],
        )

    def test_text_output_totals_all_matching_rows(self):
        text = self.run_rowcall("rows", "--limit", "1")
        self.assertIn("3 rows · EUR -700.10, USD 1,234.20\nOnly the first 1", text)

    def test_search_ignores_case_and_matches_displayed_text(self):
        for text, lines in ("CAFÉ", [3]), ('"nord"', [3]), ("1,234.2", [4]), ("rent,eur", []):
            self.assertEqual(self.select_cells("_line", "--search", text), lines, text)

    def test_failed_cells_keep_their_text_and_have_no_value(self):
        arguments = ("--fate", "quarantined")
        self.assertEqual(self.select_cells("amount", *arguments), ["5.00", "1.234", ""])
        self.assertEqual(self.select_cells("date", *arguments)[0], "2025-01-32")
        self.assertEqual(self.select_cells("_record", *arguments)[2], "2025-01-09,Food,EUR")
        self.assertEqual(self.select_cells("_line", *arguments, "--where", "amount > 1"), [5])
        where = ("--where", "contains(_reasons, 'WIDTH')")
        self.assertEqual(self.select_cells("_line", *arguments, *where), [7])
        self.assertEqual(
            self.run_json("totals", *arguments),
            [{"by": [], "rows": 3, "totals": {"amount": {"EUR": "5.00"}},
              "unreadable": {"amount": 2}}],
        )

    def test_invalid_queries_report_cause(self):
        for arguments, message in [
            (("rows", "--where", "amont > 1"), 'Did you mean "amount"?'),
            (("rows", "--where", "amount"), "not a condition"),
            (("rows", "--sort", "-zzz"), "The columns are: _file, _line, date"),
            (("rows", "--limit", "ten"), "--limit needs a number"),
            (("rows", "--fate", "lost"), "--fate is clean"),
            (("rows", "--all", "--run", "1"), "contradict"),
            (("rows", "--where", "round(1 / (_line - 3), 2) > 0"), "in.csv line 3: round("),
            (("totals", "--by", "month(payee)"), "--by month(payee): character 7"),
            (("groups", "--by", "value", "--by", "reason"), "given twice"),
            (("rows", "--save", "in.csv"), "in.csv exists"),
            (("rows", "--save", "feed.rowcall/a.csv"), "within the workspace"),
        ]:
            self.run_rowcall(*arguments, expected_exit_code=64)
            self.assert_stderr_contains(message)

    def test_modified_clean_file_is_an_error(self):
        path = self.directory / "feed.rowcall/latest/clean.csv"
        path.chmod(0o600)
        os.utime(path, (1, 1))
        self.assertEqual(self.run_json("totals")[0]["rows"], 3)
        path.write_text(path.read_text().replace("700", "900"))
        self.assertEqual(self.run_rowcall("totals", expected_exit_code=1), "")

    def test_missing_query_index_is_rebuilt(self):
        (self.directory / "feed.rowcall/latest/index.db").unlink()
        self.assertEqual(self.select_cells("_line"), [2, 3, 4])

    def test_save_is_atomic(self):
        command = ("rows", "--fate", "quarantined", "--save", "out.csv")
        expected = self.run_rowcall("rows", "--fate", "quarantined", "--csv")
        path = self.directory / "out.csv"
        for kind in ("write", "sync", "rename"):
            self.run_rowcall(*command, env=self.build_fault_env(kind, 2**62, "once"))
            call_count = self.get_call_count()
            self.assertGreater(call_count, 0)
            self.assertEqual((path.read_text(), path.stat().st_mode & 0o77), (expected, 0))
            path.unlink()
            for mode, expected_code in ("once", 1), ("kill", -signal.SIGKILL):
                for call_number in range(1, call_count + 1):
                    code = self.run_with_fault(kind, call_number, mode, *command)
                    self.assertIn(code, (0, expected_code), (kind, call_number))
                    if code == 0 or path.exists():
                        self.assertEqual(path.read_text(), expected)
                    temp_files = list(self.directory.glob(".rowcall-*"))
                    self.assertTrue(mode == "kill" or not temp_files)
                    for leftover in [path, *temp_files]:
                        leftover.unlink(missing_ok=True)


class Scopes(Case):
    def test_csv_is_safe_for_spreadsheets(self):
        self.clean_text(HEADER + "2025-01-05,=1+2,EUR,-5.00\n")
        self.assertEqual(
            self.run_rowcall("rows", "--fate", "quarantined", "--csv").splitlines()[1],
            "in.csv,2,FORMULA:payee,,2025-01-05,'=1+2,EUR,-5.00",
        )
        self.assertEqual(
            self.run_rowcall("totals", "--fate", "quarantined", "--by", "payee", "--csv"),
            "payee,rows,amount EUR\n'=1+2,1,-5.00\n",
        )

    def test_all_covers_published_deliveries_with_different_columns(self):
        self.clean_text(HEADER + JANUARY, name="1.csv")
        self.clean_text("memo," + HEADER + "hi,2025-02-01,Rent,EUR,-700.00\n", name="2.csv")
        self.write_file("3.csv", HEADER + "2025-03-01,Rent,EUR,-700.00\n")
        self.run_clean("3.csv", "--expect", "amount=1", expected_exit_code=2)
        self.assertEqual(self.select_cells("memo", "--all"), ["", "", "", "hi"])
        self.assert_stderr_contains("leaves out 1 held delivery")
        totals = self.run_json("totals", "--all", "--by", "month(date)", "--by", "_delivery")
        self.assertEqual(
            [(group["by"], group["totals"]["amount"]) for group in totals],
            [(["2025-01", "1"], {"EUR": "-700.10", "USD": "1234.20"}),
             (["2025-02", "2"], {"EUR": "-700.00"})],
        )
        self.assertEqual(self.run_json("totals", expected_exit_code=2)[0]["rows"], 1)
        self.assert_stderr_contains("Run 3 is held")

    def test_derived_amount_has_the_currency_of_its_row(self):
        rules = harness.BASE_RULES | {
            "columns": [
                {"name": "eur", "type": "money", "currency": "EUR"},
                {"name": "usd", "type": "money", "currency": "USD"},
            ],
            "derived": [{"name": "paid", "formula": "coalesce(eur, usd)"}],
        }
        self.clean_text("eur,usd\n1.00,\n,2.00\n", rules)
        totals = self.run_json("totals")[0]["totals"]
        self.assertEqual(totals["paid"], {"EUR": "1.00", "USD": "2.00"})

    def test_every_fate_matches_the_report(self):
        self.copy_samples()
        for name in ("payments", "customers"):
            report = self.run_clean(f"sample-data/{name}.csv", rules=f"rules/{name}.json")
            for fate in harness.FATES:
                [group] = self.run_json("totals", "--fate", fate, "-w", f"{name}.rowcall")
                self.assertEqual(group["rows"], report["rows"][fate])
                for column, currencies in report["totals"].items():
                    for currency, total in currencies.items():
                        actual = group["totals"][column].get(currency, "0")
                        self.assertEqual(Decimal(actual), Decimal(total[fate]))

    def test_warned_and_blanked_rows_are_listed(self):
        rules = RULES | {
            "columns": [COLUMNS[0] | {"on_error": "blank"}, *COLUMNS[1:]],
            "checks": [{"name": "small", "rule": "amount < 1000", "on_error": "warn"}],
        }
        self.clean_text(HEADER + JANUARY, rules)
        self.assertEqual(self.select_cells("_line", "--fate", "warned"), [4])
        self.assertEqual(self.select_cells("date", "--fate", "blanked"), ["2025-01-32"])


def make_random_row(rng):
    prefix = rng.choice(["", "Acme ", "acme ", 'A "long", long\nname of a payee ', "Éclair "])
    digits = rng.choice([1, 3, 6, 16])
    date = f"{rng.randint(2023, 2025)}-{rng.randint(1, 12):02}-{rng.randint(10, 28)}"
    return [
        rng.choice(["", date]),
        prefix + "p" + str(rng.randrange(300)) if rng.random() < 0.9 else "",
        rng.choice(["EUR", "USD"]),
        f"{Decimal(rng.randrange(-10**digits, 10**digits)).scaleb(-2):.2f}" * (rng.random() < 0.9),
    ]


class RandomRows(Case):
    def assert_sorted_like_python(self, rows, column, key, *args):
        for sign in ("", "-"):
            filled = [row for row in rows if row[column]]
            expected = sorted(filled, key=lambda row: key(row[column]), reverse=bool(sign))
            expected += [row for row in rows if not row[column]]
            order = sign + COLUMNS[column]["name"]
            text = self.run_rowcall("rows", "--csv", "--sort", order, *args)
            actual = [row[2:] for row in csv.reader(io.StringIO(text))][1:]
            self.assertTrue(actual == expected, f"--sort {sign}{column}")

    def test_sorts_and_totals_match_python(self):
        rng = random.Random(16)
        rows = [make_random_row(rng) for _ in range(5000)]
        self.clean_text(HEADER + harness.format_csv(rows))
        for column, key in (0, str), (1, lambda text: text.casefold().encode()), (3, Decimal):
            self.assert_sorted_like_python(rows, column, key)
        euro_rows = [row for row in rows if row[2] == "EUR"]
        self.assert_sorted_like_python(euro_rows, 3, Decimal, "--where", "currency = 'EUR'")
        expected = collections.defaultdict(Decimal)
        for date, payee, currency, amount in rows:
            if amount and date >= "2024-06-15":
                expected[date[:7], payee, currency] += Decimal(amount)
        groups = self.run_json(
            "totals", "--by", "month(date)", "--by", "payee", "--where", "date >= '2024-06-15'"
        )
        actual = {
            (*group["by"], currency): Decimal(total)
            for group in groups
            for currency, total in group["totals"]["amount"].items()
        }
        self.assertEqual(actual, expected)
        months = [group["by"][0] for group in groups]
        self.assertEqual(months, sorted(months))

    def test_text_exceeding_dictionary_limit_is_sorted_in_chunks(self):
        rng = random.Random(17)
        payees = [f"same prefix {rng.randrange(10**9)} ".ljust(250, "x") for _ in range(54_000)]
        payees += [payee[:length] for payee in sorted(payees)[-20:] for length in (21, 28, 30)]
        self.clean_text(HEADER + "".join(f",{payee.strip()},EUR,1.00\n" for payee in payees))
        expected = sorted((payee.strip() for payee in payees), reverse=True)[:500]
        self.assertTrue(self.select_cells("payee", "--sort", "-payee", "--limit", 500) == expected)

    def test_long_texts_are_sorted_by_all_their_bytes(self):
        rng = random.Random(20)
        suffixes = ["", *(f"{letter}{n}" for letter in "aB" for n in range(300))]
        # 60 rows exceed the byte limit of the dictionary, and the size of a sorted run.
        payees = [f"{n:02}".rjust(250_000, "x") for n in range(60)]
        payees += [rng.choice("xy") * 300 + rng.choice(suffixes) for _ in range(2000)] + ["x", ""]
        rng.shuffle(payees)
        rows = [["", payee, "EUR", f"{n}.00"] for n, payee in enumerate(payees)]
        self.clean_text(HEADER + harness.format_csv(rows))
        csv.field_size_limit(1 << 20)
        self.assert_sorted_like_python(rows, 1, str.casefold)

    def test_totals_exceeding_memory_limit_are_merged_from_temporary_file(self):
        rng = random.Random(21)
        payees = [f"{n:06}".rjust(1000, "x") for n in range(36_000)]
        payees += rng.choices(payees, k=4000)
        expected = collections.defaultdict(lambda: collections.defaultdict(int))
        lines = []
        for number, payee in enumerate(payees):
            currency = rng.choice(["EUR", "USD"])
            expected[payee][currency] -= number
            lines.append(f",{payee},{currency},{-number}.00\n")
        self.clean_text(HEADER + "".join(lines))
        actual = [
            (group["by"][0], {code: Decimal(s) for code, s in group["totals"]["amount"].items()})
            for group in self.run_json("totals", "--by", "payee")
        ]
        self.assertTrue(actual == sorted(expected.items()))
        self.env["TMPDIR"] = str(self.directory / "missing")
        self.run_rowcall("totals", "--by", "payee", expected_exit_code=1)
        self.assert_stderr_contains("missing")

    def test_text_totals_are_aligned_across_all_groups(self):
        rows = "".join(f",p{n:04},EUR,{n}.00\n" for n in range(3000))
        self.clean_text(HEADER + rows + ",the longest name,EUR,1.00\n")
        lines = self.run_rowcall("totals", "--by", "payee").splitlines()
        self.assertEqual((len(lines), len(set(map(len, lines)))), (3003, 1))

    def test_chunk_encoding_preserves_order_of_all_character_classes(self):
        rng = random.Random(19)
        alphabet = " !/0019:@AZ_`az{~é"
        payees = [
            f"{number % 10}" + "".join(rng.choices(alphabet, k=rng.randrange(12))) + "7"
            for number in range(4000)
        ]
        # The long payees exceed the byte limit of the dictionary, before and after the others.
        fillers = [f"9{number:06}".ljust(250, "x") for number in range(54_000)]
        payees = payees[:2000] + fillers + payees[2000:]
        payees = [" ".join(payee.split()) for payee in payees]
        self.clean_text(HEADER + "".join(f",{payee},EUR,1.00\n" for payee in payees))
        expected = sorted(payees, key=lambda text: text.casefold().encode())[:3600]
        self.assertTrue(self.select_cells("payee", "--sort", "payee", "--limit", 3600) == expected)

    def test_large_range_is_partitioned(self):
        rng = random.Random(18)
        cents = [rng.randrange(-(10 ** rng.randint(1, 7)), 10**7) for _ in range(135_000)]
        amounts = [f"{Decimal(value).scaleb(-2):.2f}" for value in cents]
        text = "id,amount\n" + "".join(f"a,{amount}\n" for amount in ["", *amounts])
        self.clean_text(text, harness.BASE_RULES)
        lines = self.run_rowcall("rows", "--csv", "--sort", "amount").splitlines()[1:]
        actual = [line.rpartition(",")[2] for line in lines]
        self.assertTrue(actual == [*sorted(amounts, key=Decimal), ""])
