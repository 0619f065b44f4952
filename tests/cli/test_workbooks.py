"""Workbooks: formulas, number formats, hidden rows, merged cells, packages and several sheets."""

import io
import sqlite3
import zipfile
from contextlib import closing
from xml.sax.saxutils import escape, quoteattr

from harness import Case

ID = {"name": "id", "type": "id"}
AMOUNT = {"name": "amount", "type": "money"}
HEADER = ["id", "amount"]
DOLLARS = '"$"#,##0.00'
EUROS = "#,##0.00\\ [$€-407]"


class Xml(str):
    """The XML of a cell or row, written without escaping."""


def make_formula(text, result="0", attributes=""):
    return Xml(f"<c><f {attributes}>{escape(text)}</f><v>{result}</v></c>")


def make_cell(value, formats):
    """Return cell XML for `value`: a string, a number, or (either, format code or built-in id).

    Appends the format to `formats`.
    """
    if isinstance(value, Xml):
        return value
    style = 0
    if isinstance(value, tuple):
        value, code = value
        formats.append(code)
        style = len(formats)
    if isinstance(value, str):
        return f'<c s="{style}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return f'<c s="{style}"><v>{value}</v></c>'


def make_row(cells, formats=None, attributes=""):
    if isinstance(cells, Xml):
        return cells
    return Xml(f"<row {attributes}>{''.join(make_cell(cell, formats) for cell in cells)}</row>")


def make_styles(formats):
    custom = styles = ""
    for number, code in enumerate(formats, 164):
        if isinstance(code, str):
            custom += f'<numFmt numFmtId="{number}" formatCode={quoteattr(code)}/>'
        styles += f'<xf numFmtId="{code if isinstance(code, int) else number}"/>'
    return f"<s><numFmts>{custom}</numFmts><cellXfs><xf/>{styles}</cellXfs></s>"


def make_relationship_xml(name, kind, target):
    return f'<Relationship Id="{name}" Type="/{kind}" Target="{target}"/>'


def make_parts(sheets, properties="", merged=(), hidden=()):
    """Return XML by part name. `sheets` maps names to rows; `merged` applies to every sheet."""
    parts, formats = {}, []
    entries, links = "", make_relationship_xml("styles", "styles", "styles.xml")
    merges = "".join(f'<mergeCell ref="{reference}"/>' for reference in merged)
    for number, (name, rows) in enumerate(sheets.items()):
        data = "".join(make_row(cells, formats) for cells in rows)
        parts[f"xl/s{number}.xml"] = f"<w><sheetData>{data}</sheetData><m>{merges}</m></w>"
        state = "hidden" if name in hidden else "visible"
        entries += f'<sheet name="{name}" state="{state}" r:id="{number}"/>'
        links += make_relationship_xml(number, "worksheet", f"s{number}.xml")
    return parts | {
        "_rels/.rels": f"<r>{make_relationship_xml('book', 'officeDocument', 'xl/book.xml')}</r>",
        "xl/_rels/book.xml.rels": f"<r>{links}</r>",
        "xl/book.xml": f"<w>{properties}{entries}</w>",
        "xl/styles.xml": make_styles(formats),
    }


def zip_parts(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return out.getvalue()


class WorkbookCase(Case):
    def write_rules(self, *columns, **input_rules):
        columns = list(columns or (ID, AMOUNT))
        rules = {"rowcall": 1, "input": input_rules, "columns": columns, "limits": []}
        self.write_file("feed.json", rules)

    def clean_sheets(self, sheets, expected_exit_code=0, **options):
        self.write_file("in.xlsx", zip_parts(make_parts(sheets, **options)))
        return self.run_clean("in.xlsx", expected_exit_code=expected_exit_code)

    def clean_rows(self, *rows, **options):
        return self.clean_sheets({"Data": [HEADER, *rows]}, **options)

    def replay_with_decision(self, *decision):
        self.run_rowcall("decide", *decision, "--note", "checked")
        self.run_rowcall("replay")
        return self.run_clean("in.xlsx")

    def assert_clean(self, report, *lines):
        self.assertEqual(self.read_run_file(report, "clean.csv").splitlines()[1:], list(lines))

    def assert_quarantined(self, report, reason, *lines):
        self.assertEqual(
            self.read_rejects(report), {line: ("quarantined", {reason}) for line in lines}
        )

    def setUp(self):
        super().setUp()
        self.write_rules()


class Formulas(WorkbookCase):
    RECALCULATE = '<calcPr fullCalcOnLoad="1"/>'

    def test_formula_placeholders_are_quarantined_and_results_are_parsed(self):
        report = self.clean_rows(
            ["a", make_formula("2*3")],
            ["b", make_formula("2*3", "")],
            ["c", make_formula("2*3", "6")],
            ["d", make_formula("-12.5")],
            [make_formula('"007"'), 0],
            properties=self.RECALCULATE,
        )
        self.assert_quarantined(report, "UNCALCULATED_FORMULA:amount", 2, 3)
        self.assert_clean(report, "c,6.00", "d,-12.50", "007,0.00")

    def test_calculated_zero_is_parsed_as_zero(self):
        self.assert_clean(self.clean_rows(["a", make_formula("1-1")]), "a,0.00")

    def test_array_formula_cells_are_classified_as_placeholders(self):
        first = make_formula("X1:X2", attributes='t="array" ref="B2:B3"')
        report = self.clean_rows(["a", first], ["b", 0], ["c", 0], properties=self.RECALCULATE)
        self.assert_quarantined(report, "UNCALCULATED_FORMULA:amount", 2, 3)

    def test_uncalculated_total_is_classified_as_unchecked_footer(self):
        total = ["Total", make_formula("SUM(B2:B2)")]
        report = self.clean_rows(["a", 5], total, properties=self.RECALCULATE)
        self.assertEqual(self.read_rejects(report), {3: ("dropped", {"FOOTER"})})

    def test_fix_replaces_formula(self):
        self.clean_rows(["a", make_formula("2*3", "")])
        self.assert_clean(self.replay_with_decision("fix", "2", "amount", "6"), "a,6.00")


class NumberFormats(WorkbookCase):
    def test_single_currency_or_unit_requires_no_declaration(self):
        for index, code in enumerate((DOLLARS, EUROS, '0.00" kg"', '"Rs."0.00', 44)):
            with self.subTest(code):
                report = self.clean_rows([f"a{index}", (-1.5, code)], ["b", 2])
                self.assertEqual(report["totals"]["amount"][""]["clean"], "0.50")

    def test_different_currencies_are_not_summed(self):
        report = self.clean_rows(["a", (1, DOLLARS)], ["b", (2, EUROS)], ["c", 3])
        self.assert_quarantined(report, "WRONG_CURRENCY:amount", 2, 3)
        report = self.replay_with_decision("set", "amount.currency_as", "currency")
        self.assertEqual(self.read_run_rows(report, "clean.csv")[1], ["b", "2.00", "EUR"])

    def test_builtin_currency_format_differs_from_explicit_format(self):
        report = self.clean_rows(["a", (1, 44)], ["b", (2, EUROS)])
        self.assert_quarantined(report, "WRONG_CURRENCY:amount", 3)

    def test_files_with_different_currencies_are_not_summed(self):
        for name, code in (("a.xlsx", DOLLARS), ("b.xlsx", EUROS)):
            self.write_file(name, zip_parts(make_parts({"Data": [HEADER, [name, (1, code)]]})))
        self.assertEqual(self.run_clean("a.xlsx", "b.xlsx")["rows"]["quarantined"], 2)

    def test_format_text_supports_disabling(self):
        self.write_rules(ID, AMOUNT | {"currency": "USD"})
        report = self.clean_rows(["a", (1.234e3, DOLLARS)], ["b", (2, EUROS)])
        self.assert_quarantined(report, "WRONG_CURRENCY:amount", 3)
        report = self.replay_with_decision("set", "input.format_text", "false")
        self.assert_clean(report, "a,1234.00", "b,2.00")

    def test_dr_and_cr_in_currency_format_determine_sign(self):
        self.write_rules(ID, AMOUNT | {"negative": "DR"})
        code = '"Rs."0.00" Dr";"Rs."0.00" Cr"'
        report = self.clean_rows(["a", (5, code)], ["b", (-2, code)])
        self.assert_clean(report, "a,-5.00", "b,2.00")

    def test_id_includes_number_format_literals(self):
        report = self.clean_rows([(1234, "000\\-000"), 1], [("7a", '"INV-"@'), 2])
        self.assert_clean(report, "001-234,1.00", "INV-7a,2.00")

    def test_long_id_is_exact_or_quarantined(self):
        stored = ("4111111111111111", "4111111111111110", "1.2345678901234568E+17")
        report = self.clean_rows(*([Xml(f"<c><v>{text}</v></c>"), 1] for text in stored))
        self.assert_clean(report, "4111111111111111,1.00")
        self.assert_quarantined(report, "MANGLED_ID:id", 3, 4)

    def test_excel_serial_uses_date_system_and_preserves_day(self):
        self.write_rules({"name": "day", "type": "date", "formats": ["excel-serial"]})
        sheets = {"Data": [["day"], [44260], [44260.99999997]]}
        report = self.clean_sheets(sheets, properties='<workbookPr date1904="1"/>')
        self.assert_clean(report, "2025-03-06", "2025-03-06")

    def test_iso_time_rounding_matches_excel_serial(self):
        self.write_rules({"name": "time"})
        stored = ("2025-03-06T11:29:59.9999998", "08:59:59.9999998", "2025-03-06T00:00:00")
        rows = [[Xml(f'<c t="d"><v>{text}</v></c>')] for text in stored]
        report = self.clean_sheets({"Data": [["time"], *rows]})
        self.assert_clean(report, "2025-03-06T11:30:00", "09:00:00", "2025-03-06")


class HiddenAndMergedCells(WorkbookCase):
    def clean_hidden_rows(self):
        hidden = [make_row([name, 10], attributes='hidden="1"') for name in "bc"]
        return self.clean_rows(["a", 1], *hidden)

    def test_hidden_row_is_quarantined_with_amount_and_accepts_waiver(self):
        report = self.clean_hidden_rows()
        self.assert_quarantined(report, "HIDDEN_ROW", 3, 4)
        self.assertEqual(report["totals"]["amount"][""]["quarantined"], "20.00")
        self.assert_clean(self.replay_with_decision("waive", "4"), "a,1.00", "c,10.00")

    def test_hidden_rows_support_dropping(self):
        self.clean_hidden_rows()
        report = self.replay_with_decision("set", "input.hidden_rows", "drop")
        self.assertEqual(self.read_rejects(report)[3], ("dropped", {"HIDDEN_ROW"}))

    def test_merged_range_retains_only_first_cell(self):
        rows = [[f"r{line}", 1, "x"] for line in range(2, 30000)]
        sheets = {"Data": [[*HEADER, "note"], *rows]}
        table = self.read_run_rows(
            self.clean_sheets(sheets, merged=["B20000:C20001", "B2:B3"]), "clean.csv"
        )
        self.assertEqual(
            [row for row in table if row[1:] != ["1.00", "x"]],
            [["r3", "", "x"], ["r20000", "1.00", ""], ["r20001", "", ""]],
        )
        self.assertEqual(len(table), len(rows))


class Packages(WorkbookCase):
    def test_part_name_variants_are_resolved(self):
        targets = ("/xl/s0.xml", "../xl/./S0.xml", "%730.xml", "\\xl\\s0.xml")
        for number, target in enumerate(targets):
            with self.subTest(target):
                parts = make_parts({"Data": [HEADER, ["a", number]]})
                links = parts["xl/_rels/book.xml.rels"]
                parts["xl/_rels/book.xml.rels"] = links.replace("s0.xml", target)
                del parts["xl/styles.xml"]
                renamed = {"/" + name.replace("/", "\\"): text for name, text in parts.items()}
                self.write_file("in.xlsx", zip_parts(renamed))
                self.assert_clean(self.run_clean("in.xlsx"), f"a,{number}.00")

    def test_alternate_content_uses_only_fallback(self):
        rows = [f"<mc:{tag}>{make_row([tag, 1])}</mc:{tag}>" for tag in ("Choice", "Fallback")]
        report = self.clean_rows(Xml(f"<mc:AlternateContent>{''.join(rows)}</mc:AlternateContent>"))
        self.assert_clean(report, "Fallback,1.00")

    def test_rows_in_long_comment_and_skipped_element_are_not_read(self):
        rows = [[f"a{number}", 1] for number in range(3000)]
        unread_xml = "".join(map(make_row, [["unread", 5]] * 3000))
        report = self.clean_rows(*rows[:1000], Xml(f"<!--{unread_xml}-->"), *rows[1000:2000],
                                 Xml(f"<?pi {unread_xml}?><extLst>{unread_xml}</extLst>"),
                                 *rows[2000:])
        self.assert_clean(report, *(f"{name},1.00" for name, _ in rows))

    def test_declared_encoding_applies_to_all_rows_of_large_sheet(self):
        parts = make_parts({"Data": [HEADER, *[["Ã©", 1]] * 5000]})
        declaration = '<?xml version="1.0" encoding="ISO-8859-1"?>'
        parts["xl/s0.xml"] = (declaration + parts["xl/s0.xml"]).encode("latin-1")
        self.write_file("in.xlsx", zip_parts(parts))
        self.assert_clean(self.run_clean("in.xlsx"), *["Ã©,1.00"] * 5000)

    def test_malformed_row_in_large_sheet_is_refused(self):
        rows = [[f"a{number}", 1] for number in range(2000)]
        sheets = {"Data": [HEADER, *rows, Xml("<row><c></row>"), *rows]}
        self.write_file("in.xlsx", zip_parts(make_parts(sheets)))
        self.run_rowcall("clean", "in.xlsx", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains("damaged workbook")

    def test_damaged_deflate_stream_is_refused(self):
        parts = make_parts({"Data": [HEADER, *([f"a{number}", number] for number in range(5000))]})
        sheet = parts.pop("xl/s0.xml")
        archive_bytes = io.BytesIO()
        with zipfile.ZipFile(archive_bytes, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in (parts | {"xl/s0.xml": sheet}).items():
                archive.writestr(name, text)
            entry = archive.getinfo("xl/s0.xml")
        original = archive_bytes.getvalue()
        data_offset = entry.header_offset + 30 + len(entry.filename)
        directory_entry = original.rindex(b"PK\1\2")
        # The stream is changed, the recorded CRC is changed, or the recorded size is too small.
        for offset, replacement in [
            (data_offset + entry.compress_size // 2, b"\xff\x00"),
            (directory_entry + 16, (entry.CRC ^ 1).to_bytes(4, "little")),
            (directory_entry + 20, (entry.compress_size - 9).to_bytes(4, "little")),
        ]:
            with self.subTest(offset=offset):
                self.write_file("in.xlsx", original[:offset] + replacement
                                + original[offset + len(replacement):])
                self.run_rowcall("clean", "in.xlsx", "-r", "feed.json", expected_exit_code=2)
                self.assert_stderr_contains("damaged workbook")
        self.write_file("in.xlsx", original)
        self.assertEqual(self.run_clean("in.xlsx")["rows"]["clean"], 5000)

    def test_stale_decoded_text_offsets_are_ignored(self):
        report = self.clean_rows(["a", 1], ["b", "x"])
        index = self.directory / report["folder"] / "index.db"
        index.chmod(0o600)
        with closing(sqlite3.connect(index)) as database, database:
            self.assertGreater(database.execute("UPDATE marks SET offset = 12").rowcount, 0)
        self.assertEqual(self.run_json("explain", "3")[0]["raw"], "b,x")


class Sheets(WorkbookCase):
    MONTHS = {
        "Notes": [["Prepared by finance"]],
        "Jan": [HEADER, ["a", 1], ["b", 2], ["Total", 3]],
        "Template": [HEADER],
        "Feb": [["February"], ["memo", "Amount", "ID"], ["m", 4, "c"], ["n", "x", "d"]],
    }

    def test_second_table_holds_run_until_included(self):
        report = self.clean_sheets(self.MONTHS, expected_exit_code=2)
        self.assertEqual([hold["kind"] for hold in report["held"]], ["unread_table"])
        self.assertIn('the sheet "Feb" was not read', report["held"][0]["message"])
        report = self.replay_with_decision("set", "input.sheet", "*")
        self.assertEqual(
            self.read_run_file(report, "clean.csv"), "id,amount,memo\na,1.00,\nb,2.00,\nc,4.00,m\n"
        )
        self.assertEqual(
            self.read_rejects(report),
            {
                4: ("dropped", {"FOOTER"}),
                5: ("dropped", {"REPEATED_HEADER"}),
                6: ("dropped", {"PREAMBLE"}),
                7: ("dropped", {"REPEATED_HEADER"}),
                9: ("quarantined", {"NOT_A_NUMBER:amount"}),
            },
        )

    def test_table_at_high_row_index_in_unread_sheet_holds_run(self):
        for filler in ([], ["Notes"]):
            for table in ([["b", 2]], [[None, "amount", "id"], [None, 2, "b"]]):
                with self.subTest(filler=filler, table=table):
                    sheets = {"A": [HEADER, ["a", 1]], "B": [filler] * 1000 + table}
                    report = self.clean_sheets(sheets, expected_exit_code=2)
                    self.assertEqual([hold["kind"] for hold in report["held"]], ["unread_table"])
        self.clean_sheets({"A": [HEADER, ["a", 1]], "B": [[]] * 999 + [HEADER, ["b", 2]]},
                          expected_exit_code=2)
        report = self.replay_with_decision("set", "input.sheet", '["A","B"]')
        self.assert_clean(report, "a,1.00", "b,2.00")

    def test_ignored_sheet_does_not_hold_run(self):
        self.clean_sheets(self.MONTHS, expected_exit_code=2)
        report = self.replay_with_decision("set", "input.ignore_sheets", "feb")
        self.assert_clean(report, "a,1.00", "b,2.00")

    def test_row_reference_accepts_line_number_or_sheet_address(self):
        self.write_rules(sheet=["Jan", "Feb"])
        report = self.clean_sheets(self.MONTHS)
        self.assertEqual(report["inputs"][0]["sheets"][1], {"name": "Feb", "first_line": 5})
        self.assertIn("in.xlsx line 8 (Feb!4): quarantined", self.run_rowcall("explain", "8"))
        self.run_rowcall("explain", "Jan!5", expected_exit_code=64)
        self.assert_stderr_contains("its last is row 4")
        report = self.replay_with_decision("fix", "Feb!4", "amount", "8")
        self.assertEqual(report["totals"]["amount"][""]["clean"], "15.00")

    def test_suggested_sheet_list_includes_hidden_and_headerless_sheets(self):
        sheets = {"A": [HEADER, ["a", 1]], "B": [["b", 2]], "C": [HEADER, ["c", 3]]}
        report = self.clean_sheets(sheets, expected_exit_code=2, hidden=["C"])
        self.assertIn('set input.sheet to ["A","B","C"]', report["held"][0]["advice"])
        report = self.replay_with_decision("set", "input.sheet", '["A","B","C"]')
        self.assert_clean(report, "a,1.00", "b,2.00", "c,3.00")

    def test_listed_sheet_with_partial_header_fails(self):
        self.write_rules(ID, AMOUNT, {"name": "memo"}, sheet=["A", "B"])
        self.write_file(
            "in.xlsx", zip_parts(make_parts({"A": [[*HEADER, "memo"]], "B": [HEADER]}))
        )
        self.run_rowcall("clean", "in.xlsx", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains('(sheet "B") is missing the column "memo"')

    def test_init_raises_one_question_for_sheets_with_identical_headers(self):
        sheets = {name: [HEADER, [f"{name}1", 1.25], [f"{name}2", 2.5]] for name in ("A", "B")}
        self.write_file("in.xlsx", zip_parts(make_parts(sheets | {"Notes": [["Draft"]]})))
        for answer, row_count in (("[]", 4), ('["B"]', 2)):
            rules = f"{row_count}.json"
            self.run_rowcall("init", "in.xlsx", "-r", rules)
            self.run_clean("in.xlsx", rules=rules, expected_exit_code=2)
            workspace = ("-w", f"{row_count}.rowcall")
            self.run_rowcall("decide", "set", "input.ignore_sheets", answer, *workspace)
            self.run_rowcall("replay", *workspace)
            self.assertEqual(self.run_clean("in.xlsx", rules=rules)["rows"]["clean"], row_count)

    def test_init_raises_no_question_for_notes_sheet(self):
        sheets = {"Notes": [["Draft"], ["By finance"]], "Data": [HEADER, ["a", 1.25], ["b", 2.5]]}
        self.write_file("in.xlsx", zip_parts(make_parts(sheets)))
        self.run_rowcall("init", "in.xlsx", "-r", "drafted.json")
        self.assertNotIn("questions", self.read_file("drafted.json"))
        self.assertEqual(self.run_clean("in.xlsx", rules="drafted.json")["rows"]["clean"], 2)
