"""decide repair: rows with a lost or extra separator or quote."""

import csv
import json
import random
import shutil
from collections import Counter

import harness

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "date", "type": "date"},
    {"name": "payee"},
    {"name": "amount", "type": "money", "decimal": "."},
]
HEADER = "id,date,payee,amount\n"
PAYEES = ["Cafe", "Books", "Fuel", "Metro Bank", "City Water", '"Acme, Inc."']
ROWS = "".join(
    f"A{100 + i},2025-03-{i % 28 + 1:02},{PAYEES[i % 6]},{i * 37 % 900 + 1}.{i * 7 % 100:02}\n"
    for i in range(120)
)


def damage_line(line, generator):
    """Return `line` with one separator or quote added or removed at random."""
    character = generator.choice(',"')
    offsets = [offset for offset, found in enumerate(line) if found == character]
    if offsets and generator.random() < 0.5:
        offset = generator.choice(offsets)
        return line[:offset] + line[offset + 1:]
    offset = generator.randrange(len(line) + 1)
    return line[:offset] + character + line[offset:]


class RandomDamage(harness.Case):
    def read_clean_rows(self, report, header_line):
        """Return the cells of each clean row of `report` by line number."""
        rejects = self.read_rejects(report)
        rows = self.read_run_rows(report, "clean.csv")
        numbers = (n for n in range(header_line + 1, 10**6) if n not in rejects)
        return dict(zip(numbers, rows))

    def repair_damaged_copies(self, name, header_line, seed_count, damaged_count):
        """Damage `damaged_count` rows of any fate per seed. Return the count of each outcome."""
        self.copy_samples()
        rules = json.loads(self.read_file(f"rules/{name}.json"))
        rules.pop("dedupe", None)
        self.write_file("rules/test.json", rules | {"limits": []})
        sample = self.directory / f"sample-data/{name}.csv"
        lines = sample.read_text("utf-8", errors="replace").splitlines()

        def clean_lines(text_lines, workspace):
            self.write_file("in.csv", "\n".join(text_lines) + "\n")
            arguments = ("in.csv", "-w", workspace)
            return self.run_clean(*arguments, rules="rules/test.json", expected_exit_code=(0, 2))

        expected = self.read_clean_rows(clean_lines(lines, "original"), header_line)
        outcomes = Counter()
        for seed in range(seed_count):
            generator = random.Random(seed)
            damaged = list(lines)
            numbers = generator.sample(range(header_line + 1, len(lines) + 1), damaged_count)
            for number in numbers:
                damaged[number - 1] = damage_line(lines[number - 1], generator)
            rejects = self.read_rejects(clean_lines(damaged, f"w{seed}"))
            # Damage that leaves a valid row, such as a quote inside text, cannot be detected.
            numbers = [n for n in numbers if rejects.get(n, ("",))[0] == "quarantined"]
            arguments = ("-w", f"w{seed}", "--note", "damaged")
            self.run_rowcall("decide", "repair", *numbers, *arguments, expected_exit_code=(0, 64))
            report = self.run_json("replay", "-w", f"w{seed}", expected_exit_code=(0, 2))
            if report["held"]:  # for example, a damaged date contradicts the column's order
                continue
            actual = self.read_clean_rows(report, header_line)
            for number in numbers:
                if number in actual:
                    self.assertEqual(actual[number], expected.get(number), damaged[number - 1])
                if number in expected:
                    outcomes["restored" if number in actual else "left"] += 1
        return outcomes

    def assert_mostly_restored(self, outcomes, min_count):
        self.assertGreater(outcomes.total(), min_count)
        self.assertGreaterEqual(outcomes["restored"], 0.8 * outcomes.total(), outcomes)

    def test_payments_are_restored(self):
        self.assert_mostly_restored(self.repair_damaged_copies("payments", 1, 6, 150), 500)

    def test_customers_are_restored(self):
        self.assert_mostly_restored(self.repair_damaged_copies("customers", 4, 30, 8), 40)


class Repairs(harness.Case):
    def clean_text(self, text, **rules):
        self.write_file("feed.json", harness.BASE_RULES | {"columns": COLUMNS} | rules)
        self.write_file("in.csv", text)
        return self.run_clean()

    def repair_rows(self, *rows, **kwargs):
        return self.run_rowcall("decide", "repair", *rows, "--note", "damaged", **kwargs)

    def replay(self):
        report = self.run_json("replay")
        return report, self.read_run_rows(report, "clean.csv")

    def assert_not_repaired(self, lines):
        self.clean_text(HEADER + lines + ROWS)
        self.repair_rows(2, expected_exit_code=64)
        self.assert_stderr_contains("No repair: line 2", "rowcall decide fix")

    def test_each_kind_of_edit_is_repaired(self):
        expected = ["A900", "2025-03-01", "Acme, Inc.", "12.50"]
        lines = [
            'A9002025-03-01,"Acme, Inc.",12.50',
            'A900,2025-0,3-01,"Acme, Inc.",12.50',
            'A900,2025-03-01,,"Acme, Inc.",12.50',
            'A900,2025-03-01,Acme, Inc.",12.50',
            'A900,2025-03-01,"Acme, Inc.,12.50',
            'A900,"2025-03-01,"Acme, Inc.",12.50',
            'A900,2025-03-01"Acme, Inc.",12.50',
            'A900,2025-03-01,"Acme, Inc.",1"2.50',
            "A900,2025-03-01,Acme, Inc.,12.50",
        ]
        before = self.clean_text(HEADER + "\n".join(lines) + "\n" + ROWS)
        self.assertIn("Repair 9 rows", self.repair_rows(*range(2, 11)) + self.stderr)
        report, rows = self.replay()
        self.assertEqual(rows[:9], [expected] * 9)
        totals = report["totals"]["amount"][""]
        self.assertEqual(totals["in"], before["totals"]["amount"][""]["in"])
        self.assertEqual(totals["adjusted"], "112.50")
        self.run_rowcall("verify", "--rerun")

    def test_repair_is_undone_and_redone(self):
        self.clean_text(HEADER + "A9002025-03-01,Cafe,4.00\nA901,2025-03-01Fuel,5.00\n" + ROWS)
        self.run_rowcall("decide", "repair", 2, expected_exit_code=64)
        self.assert_stderr_contains("needs a note")
        self.repair_rows("--reason", "WRONG_WIDTH")
        repaired = self.replay()[1]
        self.assertEqual([row[2] for row in repaired[:2]], ["Cafe", "Fuel"])
        self.run_rowcall("undo")
        self.assertEqual(self.replay()[1], repaired[2:])
        self.run_rowcall("undo", "--redo")
        self.assertEqual(self.replay()[1], repaired)

    def test_rows_without_unique_repair_remain_quarantined(self):
        self.clean_text(HEADER + "A9002025-03-01,Cafe,4.00\nA901,Cafe,5.00\n" + ROWS)
        self.assertIn("1 more left unchanged", self.repair_rows(2, 3) + self.stderr)
        self.assertEqual(list(self.read_rejects(self.replay()[0])), [3])

    def test_pending_fix_is_not_overridden(self):
        self.clean_text(HEADER + "A9002025-03-01,Cafe,4.00\nA901,2025-03-01Fuel,5.00\n" + ROWS)
        self.run_rowcall("decide", "fix", 2, "_row", "A900,2025-03-01,Cafe,9.00", "--note", "x")
        self.repair_rows("--reason", "WRONG_WIDTH")
        self.assertEqual([row[3] for row in self.replay()[1][:2]], ["9.00", "5.00"])

    def test_unquoted_decimal_comma_is_not_removed(self):
        self.assert_not_repaired("A900,2025-03-01,Cafe,12,50\n")

    def test_unquoted_punctuation_is_not_removed(self):
        self.assert_not_repaired("A900,2025-03-01,Smith, John,12.50\n")

    def test_missing_cell_is_not_split_from_adjacent_cell(self):
        self.assert_not_repaired("A900,2025-03-01,612.50\n")

    def test_inserted_cell_is_not_joined_to_adjacent_cell(self):
        self.assert_not_repaired("A900,x,2025-03-01,Cafe,12.50\n")

    def test_invalid_amount_is_not_shortened(self):
        self.assert_not_repaired('A900,2025-03-01,Shop 7"$2,499.00"\n')

    def test_ambiguous_debit_or_credit_is_not_repaired(self):
        columns = [{"name": "id"}] + [{"name": n, "type": "money"} for n in ("debit", "credit")]
        rows = "".join(f"A{i},{i}.00,\n" if i % 9 else f"A{i},,{i}.00\n" for i in range(10, 99))
        self.clean_text("id,debit,credit\nA50,75.00\n" + rows, columns=columns)
        self.repair_rows(2, expected_exit_code=64)
        self.assert_stderr_contains("more than one reading", "[A50,75.00,]", "[A50,,75.00]")
        output = self.run_rowcall("groups")
        self.assertEqual(output.count("Only if you know it: Repair line 2"), 2)
        self.assertIn("decide fix 2 _row A50,,75.00", output)

    def test_column_that_is_empty_in_a_small_sample_is_an_alternative(self):
        for column_type, value in ("money", "75.00"), ("text", "Rent"):
            columns = [{"name": "id"}] + [{"name": n, "type": column_type} for n in ("out", "in")]
            text = f"id,out,in\nA1,{value}\n" + f"A2,{value},\n" * 3
            shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
            self.clean_text(text, columns=columns)
            self.repair_rows(2, expected_exit_code=64)

    def test_split_cell_before_an_empty_last_column_is_quarantined(self):
        columns = COLUMNS + [{"name": "reference"}]
        rows = ("A900,2025-03-01,Cafe,4.0,5\n" + ROWS).replace("\n", ",\n")
        report = self.clean_text(HEADER.replace("\n", ",reference\n") + rows, columns=columns)
        self.assertEqual(self.read_rejects(report), {2: ("quarantined", {"WRONG_WIDTH"})})
        self.run_rowcall("decide", "fix", 2, "_row", "A900,2025-03-01,Cafe,4.05,", "--note", "x")
        self.assertEqual(self.replay()[1][0], ["A900", "2025-03-01", "Cafe", "4.05", ""])

    def test_lost_separator_in_rows_with_a_trailing_separator_is_repaired(self):
        rows = ("A900,2025-03-01,Cafe4.00\n" + ROWS).replace("\n", ",\n")
        for header in HEADER, HEADER.replace("\n", ",\n"):
            shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
            report = self.clean_text(header + rows)
            self.assertEqual(self.read_rejects(report), {2: ("quarantined", {"WRONG_WIDTH"})})
            self.repair_rows(2)
            self.assertEqual(self.replay()[1][0], ["A900", "2025-03-01", "Cafe", "4.00"])

    def test_adjacent_quoted_cells_are_not_read_as_an_escaped_quote(self):
        columns = [{"name": name} for name in ("id", "payee", "memo")]
        rows = "".join(f'"A{i}","","Paul{tail}"\n' for i, tail in enumerate(['""', *"abc"] * 3))
        self.clean_text('id,payee,memo\n"A1",,"Paul",""\n"A2","Paul"""\n' + rows, columns=columns)
        self.repair_rows(2, 3, expected_exit_code=64)

    def test_cell_with_an_escaped_quote_is_not_shifted(self):
        columns = [{"name": name} for name in ("id", "payee", "memo")]
        rows = "".join(f'"A{i}","","Paul Payee{tail}"\n' for i, tail in enumerate(['""', "s"] * 9))
        self.clean_text('id,payee,memo\n"A1","Paul Payee"""\n' + rows, columns=columns)
        self.repair_rows(2, expected_exit_code=64)

    def test_word_is_not_split_beside_a_column_with_empty_cells(self):
        streets = ["north", "south", "rowell", "mill", "bank", "park", "hills", "rowells", "oak"]
        rows = "".join(f"A{i},{streets[i % 7]}{streets[i % 9]},place\n" for i in range(10, 73))
        text = "id,street,kind\nA50,bankplace\nA51,parkoak,\n" + rows
        self.clean_text(text, columns=[{"name": name} for name in ("id", "street", "kind")])
        self.repair_rows(2, expected_exit_code=64)

    def test_frequency_does_not_disambiguate_text_columns(self):
        rows = "".join(f"A{i},James,Schofield\n" for i in range(10, 99))
        text = "id,first,last\nA50,Schofield\nA51,,Smith\nA52,Christine,\n" + rows
        self.clean_text(text, columns=[{"name": n} for n in ("id", "first", "last")])
        self.repair_rows(2, expected_exit_code=64)
        self.assert_stderr_contains("more than one reading")

    def test_first_line_of_a_multiline_cell_is_not_published(self):
        columns = [{"name": "id"}, {"name": "amount", "type": "money"}, {"name": "memo"}]
        rows = "".join(f'A{i},{i}.00,"rent"\n' for i in range(10, 99))
        self.clean_text('id,amount,memo\n' + rows + 'A99,5.00,"rent\nfor March\n', columns=columns)
        self.repair_rows(91, expected_exit_code=64)

    def test_multiline_record_is_repaired(self):
        rows = ROWS.replace("City Water", '"City\nWater"')
        self.clean_text(HEADER + 'A9002025-03-01,"City\nWater",4.00\n' + rows)
        self.repair_rows(2)
        self.assertEqual(self.replay()[1][0], ["A900", "2025-03-01", "City\nWater", "4.00"])

    def test_shifted_cells_of_an_accepted_width_are_repaired(self):
        text = (HEADER + "A900,2025-03-01,Ca,fe,4.00\n" + ROWS).replace("\n", ",\n")
        self.clean_text(text.replace("amount,", "amount,note"))
        self.repair_rows(2)
        self.assertEqual(self.replay()[1][0], ["A900", "2025-03-01", "Cafe", "4.00", ""])

    def test_files_keep_their_own_delimiter_and_column_order(self):
        self.write_file("feed.json", harness.BASE_RULES | {"columns": COLUMNS})
        self.write_file("b.csv", "amount;payee;date;id\n4.00Café;2025-03-01;A900\n")
        self.write_file("a.csv", HEADER + ROWS.replace("Cafe", "Café"))
        self.run_clean("a.csv", "b.csv")
        self.repair_rows("b.csv:2")
        self.assertEqual(self.replay()[1][-1], ["A900", "2025-03-01", "Café", "4.00"])

    def test_long_cell_does_not_prevent_repair_of_other_cell(self):
        payee = "word " * 20000 + "end"
        rows = ROWS.replace("Fuel", "word " * 70 + "end")
        self.clean_text(f"{HEADER}A9002025-03-01,{payee},4.00\n{rows}")
        self.repair_rows(2)
        csv.field_size_limit(1 << 20)
        self.assertEqual(self.replay()[1][0], ["A900", "2025-03-01", payee, "4.00"])

    def test_groups_prints_diff_impact_and_command(self):
        self.clean_text(HEADER + "A9002025-03-01,Cafe,4.00\n" + ROWS)
        self.assertIn(
            "  Suggested: Repair line 2: add a separator after id\n"
            "    - A9002025-03-01,Cafe,4.00\n"
            "    + A900,2025-03-01,Cafe,4.00\n"
            "          ^\n"
            "    This releases 1 row, 4.00\n"
            "    $ rowcall decide repair 2 --note WHY\n",
            self.run_rowcall("groups", "--price"),
        )

    def test_large_group_is_selected_by_reason(self):
        self.clean_text(HEADER + "A9002025-03-01,Cafe,4.00\n" * 30 + ROWS)
        advice = self.run_json("groups", "--price")[0]["advice"][0]
        command = "rowcall decide repair --reason WRONG_WIDTH --note WHY"
        self.assertEqual(advice["commands"], [command])
        self.assertEqual(advice["released"], {"rows": 30, "amounts": {"": "120.00"}})
        self.assertEqual(advice["diff"]["after"], "A900,2025-03-01,Cafe,4.00")
