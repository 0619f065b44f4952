"""rowcall import: the corrections in an exported workbook become pending decisions."""

import hashlib
from datetime import date
from decimal import Decimal

from exported_workbook import ExportedWorkbook
from harness import BASE_RULES, Case, add_test, format_csv

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "customer"},
    {"name": "amount", "type": "money", "max": "5000"},
    {"name": "on", "type": "date", "order": "dmy"},
]
RULES = BASE_RULES | {"columns": COLUMNS, "dedupe": {"key": ["id"]}}
INPUT = """id,customer,amount,on
001,Acme,100.00,01/10/2025
002,Birch,2O.00,02/10/2025
003,Cedar,30.00,31/02/2025
004,Dune,9000.00,04/10/2025
005,Elm, Ltd,50.00,05/10/2025
006,Fir,n/a?,06/10/2025
"""


class ImportCase(Case):
    def export_workbook(self, *options):
        self.run_rowcall("export", "out.xlsx", *options)
        return ExportedWorkbook(self.directory / "out.xlsx")

    def clean_and_export(self, text=INPUT, rules=RULES):
        self.write_file("feed.json", rules)
        self.write_file("in.csv", text)
        self.run_clean()
        return self.export_workbook()

    def import_workbook(self, workbook, *options, **kwargs):
        workbook.save(self.directory / "back.xlsx")
        return self.run_json("import", "back.xlsx", *options, **kwargs)

    def replay_clean_lines(self):
        self.run_rowcall("replay")
        return self.read_file("feed.rowcall/latest/clean.csv").splitlines()[1:]

    def assert_refused(self, result, line, fragment):
        [refusal] = result["refused"]
        self.assertEqual((refusal["file"], refusal["line"]), ("in.csv", line))
        self.assertIn(fragment, refusal["message"])


class Import(ImportCase):
    def test_edits_and_decisions_are_applied(self):
        workbook = self.clean_and_export()
        workbook.rows.reverse()
        workbook.edit_line(3, amount="20.00", Note="letter O")
        workbook.edit_line(4, on=date(2025, 2, 28))
        workbook.edit_line(5, Decision="Waive ")
        workbook.edit_line(6, customer="Elm, Ltd", amount=50, on="05/10/2025")
        workbook.edit_line(6, **{"Extra cell 1": ""})
        workbook.edit_line(7, Decision="drop", Note="a test booking")
        result = self.import_workbook(workbook)
        self.assertEqual(result["effects"][0]["released"], {"rows": 4, "amounts": {"": "9100.00"}})
        self.assertEqual(result["effects"][0]["dropped"]["rows"], 1)
        checksum = hashlib.sha256((self.directory / "back.xlsx").read_bytes()).hexdigest()
        self.assertEqual(
            result["decisions"][0]["note"],
            f"letter O [imported from back.xlsx, last saved by Colleague, SHA-256 {checksum}]",
        )
        self.assertEqual(
            self.replay_clean_lines()[1:],
            [
                "002,Birch,20.00,2025-10-02",
                "003,Cedar,30.00,2025-02-28",
                "004,Dune,9000.00,2025-10-04",
                '005,"Elm, Ltd",50.00,2025-10-05',
            ],
        )
        self.run_rowcall("verify", "--rerun")

    def test_dry_run_and_repeated_import_add_no_decisions(self):
        workbook = self.clean_and_export()
        workbook.edit_line(3, amount=20)
        workbook.edit_line(5, Decision="waive")
        workbook.edit_line(7, Decision="drop")
        self.assertEqual(self.import_workbook(workbook, "--dry-run")["decisions"], [])
        self.assertIn("releases 2 rows, 9,020.00", self.run_rowcall("import", "back.xlsx"))
        for _ in range(2):
            result = self.import_workbook(workbook)
            self.assertEqual((result["decisions"], result["repeated"]), ([], 3))
            self.run_rowcall("replay")
        workbook.edit_line(4, on="28/02/2025")
        self.assertEqual([d["id"] for d in self.import_workbook(workbook)["decisions"]], [4])

    def test_changed_rows_are_refused_and_others_imported(self):
        workbook = self.clean_and_export()
        workbook.edit_line(3, amount="20.00")
        workbook.edit_line(7, Decision="drop")
        self.run_rowcall("decide", "fix", "3", "amount", "21.00", "--note", "asked")
        for _ in range(2):
            result = self.import_workbook(workbook, expected_exit_code=3)
            self.assert_refused(result, 3, "changed since the export, by decision 1")
            self.assertIn("002,Birch,21.00,2025-10-02", self.replay_clean_lines())

    def test_row_changed_by_rules_is_refused(self):
        workbook = self.clean_and_export()
        self.run_rowcall("decide", "set", "amount.max", "25")
        self.run_rowcall("replay")
        workbook.edit_line(4, Decision="drop")
        self.assert_refused(self.import_workbook(workbook, expected_exit_code=2), 4, "run 2")
        self.run_rowcall("decide", "unset", "amount.max")
        self.run_rowcall("replay")
        workbook.edit_line(5, Decision="drop")
        self.assert_refused(self.import_workbook(workbook, expected_exit_code=3), 5, "is clean")

    def test_invalid_decisions_are_rejected_with_cause(self):
        self.clean_and_export()
        for line, values, fragment in (
            (3, {"amount": "2O.0"}, "cannot be read"),
            (3, {"Decision": "delete"}, "is no decision"),
            (3, {"Decision": "waive"}, "cannot be waived"),
            (3, {"Decision": "distinct"}, "no duplicate"),
            (3, {"At stake": 20}, "only for information"),
            (3, {"amount": "20.00", "id": 2}, "leading zeros"),
            (3, {"Decision": "drop", "Problem": "another row's"}, "sorted"),
            (6, {"customer": "Elm Ltd"}, "extra cells"),
        ):
            with self.subTest(values=values):
                workbook = ExportedWorkbook(self.directory / "out.xlsx")
                workbook.edit_line(line, **values)
                result = self.import_workbook(workbook, expected_exit_code=2)
                self.assert_refused(result, line, fragment)
                self.assertEqual(result["decisions"], [])

    def test_added_and_copied_rows_are_refused(self):
        workbook = self.clean_and_export()
        workbook.rows += [{"id": "9", "amount": 5}, workbook.rows[0] | {"amount": "20.00"}]
        workbook.rows += [workbook.rows[0] | {"Line": 2, "Decision": "drop"}]
        result = self.import_workbook(workbook, expected_exit_code=2)
        self.assertEqual(
            [refusal["label"] for refusal in result["refused"]],
            ["Quarantined row 7", "in.csv line 3 (Quarantined row 8)", "Quarantined row 9"],
        )

    def test_columns_may_be_moved_or_deleted_but_not_renamed(self):
        workbook = self.clean_and_export()
        workbook.edit_line(3, amount="20.00")
        workbook.edit_line(4, Note="asked the bank")
        workbook.headings = [name for name in reversed(workbook.headings) if name != "customer"]
        result = self.import_workbook(workbook, "--dry-run")
        self.assertEqual([row["line"] for row in result["accepted"] + result["ignored"]], [3, 4])
        workbook.headings.append("client")
        workbook.save(self.directory / "back.xlsx")
        self.run_rowcall("import", "back.xlsx", expected_exit_code=2)
        self.assert_stderr_contains('"client"', '"customer"')

    def test_input_column_named_note_is_separate(self):
        workbook = self.clean_and_export("id,amount,Note\n1,x,old\n", BASE_RULES)
        workbook.edit_line(2, amount=1, Note="why", **{"Note (input)": "new"})
        self.import_workbook(workbook)
        self.assertEqual(self.replay_clean_lines(), ["1,1.00,new"])

    def test_distinct_retains_every_selected_row(self):
        text = "id,customer,amount,on\n" + "".join(f"1,A,{n}.00,01/10/2025\n" for n in (1, 2, 3))
        workbook = self.clean_and_export(text)
        for row, note in zip(workbook.rows, ("not paid", "paid", "paid")):
            row.update(Decision="distinct", Note=note)
        [decision] = self.import_workbook(workbook)["decisions"]
        self.assertRegex(decision["note"], r"^not paid; paid \[imported")
        self.assertEqual(self.import_workbook(workbook)["decisions"], [])
        self.assertEqual(len(self.replay_clean_lines()), 3)

    def test_second_export_shows_applied_fix(self):
        workbook = self.clean_and_export("id,customer,amount,on\n1,A,x,y\n")
        workbook.edit_line(2, amount="5.00")
        self.import_workbook(workbook)
        self.run_rowcall("replay")
        workbook = self.export_workbook()
        self.assertEqual(workbook.rows[0]["amount"], "5.00")
        workbook.edit_line(2, amount="6.00", on="01/02/2025")
        self.import_workbook(workbook)
        self.assertEqual(self.replay_clean_lines(), ["1,A,6.00,2025-02-01"])

    def test_ledger_is_imported_into_each_delivery_or_none(self):
        self.clean_and_export("id,amount\n1,1O\n", BASE_RULES)
        self.write_file("in.csv", "id,amount\n2,2O\n")
        self.run_clean()
        workbook = self.export_workbook("--all")
        for row, amount in zip(workbook.rows, (10, 20)):
            row["amount"] = amount
        self.run_rowcall("close", "--through", "1", "--carry-forward", "--note", "October")
        workbook.save(self.directory / "back.xlsx")
        self.run_rowcall("import", "back.xlsx", expected_exit_code=64)
        self.assert_stderr_contains("closed")
        self.run_rowcall("reopen", "--note", "corrections")
        self.assertEqual(len(self.import_workbook(workbook)["decisions"]), 2)
        self.run_rowcall("replay")
        self.assertEqual(self.run_json("status")["totals"][""]["clean"], "30.00")

    def test_unrelated_files_are_rejected(self):
        workbook = self.clean_and_export()
        workbook.save(self.directory / "back.xlsx")
        self.run_rowcall("import", "in.csv", expected_exit_code=2)
        self.assert_stderr_contains("not an .xlsx workbook")
        self.write_file("other.csv", INPUT + "007,G,1.00,01/10/2025\n")
        self.run_clean("other.csv", "-w", "other")
        self.run_rowcall("import", "back.xlsx", "-w", "other", expected_exit_code=2)
        self.assert_stderr_contains("was not exported from other")

    def test_clean_rejects_workspace_export_in_each_format(self):
        workbook = self.clean_and_export()
        workbook.save(self.directory / "saved.xlsx")
        workbook.save(self.directory / "stripped.xlsx", keeps_properties=False)
        self.write_file("saved.csv", [workbook.headings, *(r.values() for r in workbook.rows)])
        for name in ("out.xlsx", "saved.xlsx", "stripped.xlsx", "saved.csv"):
            self.run_rowcall("clean", name, "-r", "feed.json", expected_exit_code=2)
            self.assert_stderr_contains(f"{name} is an export of this workspace", "rowcall import")
        self.assertEqual(len(list(self.directory.glob("feed.rowcall/runs/*"))), 1)
        self.write_file("next.json", BASE_RULES | {"input": {"sheet": "Clean"}})
        report = self.run_clean("out.xlsx", rules="next.json", expected_exit_code=(0, 2))
        self.assertEqual(report["rows"]["clean"], 1)


class Cells(ImportCase):
    """`expected` is the clean value after an edit, UNCHANGED, or a Damage."""

    def check_case(self, column, exported, returned, expected):
        columns = [{"name": "amount", "type": "money"}, {"name": "cell"} | column]
        text = format_csv([["amount", "cell"], ["x", exported]])
        workbook = self.clean_and_export(text, BASE_RULES | {"columns": columns})
        workbook.edit_line(2, amount="1.00", cell=returned)
        is_damage = isinstance(expected, Damage)
        result = self.import_workbook(workbook, expected_exit_code=2 if is_damage else 0)
        if is_damage:
            self.assert_refused(result, 2, expected)
        elif expected is UNCHANGED:
            self.assertEqual(len(result["decisions"]), 1)
        else:
            self.assertEqual(self.replay_clean_lines(), [f"1.00,{expected}"])


class Damage(str):
    """A fragment of the expected refusal."""


UNCHANGED = object()
ID, TEXT, MONEY = {"type": "id"}, {}, {"type": "money"}
COMMA, DATE = MONEY | {"decimal": ","}, {"type": "date", "order": "dmy"}
for case in (
    (MONEY, "1,200.50", 1200.5, UNCHANGED),
    (MONEY | {"currency": "USD"}, "$20.00", 20, UNCHANGED),
    (MONEY, "20.00", " 20.0", UNCHANGED),
    (MONEY, "20.00", -20, "-20.00"),
    (MONEY, "125000", 1250, "1250.00"),
    (MONEY, "", 7.5, "7.50"),
    (MONEY, "1234567890123456.78", Decimal("1234567890123460"), Damage("rounded")),
    (MONEY, "20.00", "#REF!", Damage("no result")),
    (COMMA, "1.200,50", 1200.5, UNCHANGED),
    (COMMA, "2O,50", 20.5, "20.50"),
    (COMMA, "1.200", 1.2, Damage("misread")),
    ({"type": "decimal"}, "x", 1.234, "1.2340"),
    ({"type": "decimal"}, "1.50", 1.5, UNCHANGED),
    (ID, "5401", 5401, UNCHANGED),
    (ID, "5401", 5402, "5402"),
    (ID, "05401", 5401, Damage("leading zeros")),
    (ID, "05401", "5401", Damage("leading zeros")),
    (ID, "05401", 5402, Damage("leading zeros")),
    (ID, "05401", "05402", "05402"),
    (ID, "12E3", 12000, Damage("made it a number")),
    (ID, "1234567890123456789", Decimal("1.23456789012346E+18"), Damage("rounded")),
    (ID, "3-4", date(2025, 3, 4), Damage("made it a date")),
    (TEXT, "1.50", 1.5, UNCHANGED),
    (TEXT, "true", "TRUE", UNCHANGED),
    (TEXT, "a\r\nb", "a\nb", UNCHANGED),
    (TEXT, "06/03/2025", date(2025, 3, 6), UNCHANGED),
    (TEXT, "06/03/2025", "2025-03-06", "2025-03-06"),
    (TEXT, "old", "", ""),
    (TEXT, "150", 15, "15"),
    (DATE, "06/03/2025", date(2025, 3, 6), UNCHANGED),
    (DATE, "06/03/2025", 45722, UNCHANGED),
    (DATE, "06/03/2025", date(2025, 6, 3), Damage("day and month")),
    (DATE, "06/03/2025", date(2025, 3, 7), "2025-03-07"),
    (DATE, "31/02/2025", 45722, "2025-03-06"),
    (DATE, "31/02/2025", 7, Damage("not a date")),
):
    add_test(Cells, f"{case[0]} {case[1]!r} returned as {case[2]!r}".replace(".", "_"), *case)
