"""rowcall export: the xlsx and HTML outputs, parsed with the standard library."""

import os
import re
import resource
import subprocess
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

from exported_workbook import ExportedWorkbook
from harness import BASE_RULES, PROGRAM, Case

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
RULES = BASE_RULES | {
    "columns": [
        {"name": "id", "type": "id"},
        {"name": "amount", "type": "money", "currency": "USD"},
        {"name": "on", "type": "date"},
        {"name": "memo", "trim": False},
    ],
    "dedupe": {"key": ["id"], "keep": "first"},
}
HEADER = ["id", "amount", "on", "memo"]
ROWS = [
    ["05401", "1,200.50", "2025-03-06", "<script>alert(1)</script>"],
    ["2", "12345678901234567.89", "1815-06-18", " _x0041_ \x01 \uffff\r\n<r>é</r>"],
    ["3", "7.00", "2025-03-07", "=1+1"],
    ["4", "<img src=x>", "2025-03-08", "'=kept"],
    ["05401", "5.00", "2025-03-09", ""],
]


def parse_cell_value(cell):
    """Return the value of `cell`: a float if it is numeric, otherwise a string."""
    if cell.get("t") != "inlineStr":
        return float(cell.findtext(f"{MAIN}v")) if len(cell) else ""
    return re.sub("_x([0-9A-F]{4})_", lambda m: chr(int(m[1], 16)), "".join(cell.itertext()))


class PageParser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text_chunks = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags |= {tag, *(name for name, _ in attrs)}

    def handle_data(self, data):
        self.text_chunks.append(data)


class Export(Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.write_file("in.csv", [HEADER, *ROWS])

    def export_sheet_xml(self, *args):
        """Export a workbook with the options `args`; return each sheet's XML by name."""
        self.run_rowcall("export", "out.xlsx", *args)
        with zipfile.ZipFile(self.directory / "out.xlsx") as workbook:
            names = ElementTree.fromstring(workbook.read("xl/workbook.xml")).iter(f"{MAIN}sheet")
            self.styles = ElementTree.fromstring(workbook.read("xl/styles.xml"))
            return {
                sheet.get("name"): workbook.read(f"xl/worksheets/sheet{number}.xml")
                for number, sheet in enumerate(names, 1)
            }

    def export_sheet_rows(self, *args):
        """Export a workbook with the options `args`; return each sheet's rows by name."""
        return {
            name: [
                list(map(parse_cell_value, row))
                for row in ElementTree.fromstring(xml).iter(f"{MAIN}row")
            ]
            for name, xml in self.export_sheet_xml(*args).items()
        }

    def get_number_format(self, xml, reference):
        cell = ElementTree.fromstring(xml).find(f".//{MAIN}c[@r='{reference}']")
        number = self.styles.find(f"{MAIN}cellXfs")[int(cell.get("s"))].get("numFmtId")
        return self.styles.find(f".//{MAIN}numFmt[@numFmtId='{number}']").get("formatCode")

    def export_page(self, *args):
        self.run_rowcall("export", "out.html", *args)
        return PageParser(self.read_file("out.html"))

    def assert_no_temporary_files(self):
        self.assertEqual(list(self.directory.glob(".*")), [])

    def test_export_preserves_cell_types(self):
        self.run_clean()
        sheets = self.export_sheet_rows()
        self.assertEqual(list(sheets), ["Summary", "Clean", "Quarantined", "Dropped"])
        self.assertEqual(sheets["Clean"], [HEADER, ["05401", 1200.5, 45722, ROWS[0][3]], ROWS[1]])
        formula, markup = sheets["Quarantined"][1:]
        self.assertEqual(formula[:2] + formula[3:-1], ["in.csv", 5, 7, "USD", "", "", *ROWS[2]])
        self.assertEqual(markup[-5:-1], ROWS[3])
        self.assertIn(["Rows", 5, 2, 2, 1], sheets["Summary"])

    def test_export_highlights_invalid_cells_and_writes_no_formulas(self):
        self.run_clean()
        parts = self.export_sheet_xml()
        self.assertIn("not a number", self.get_number_format(parts["Quarantined"], "I3"))
        self.assertIn("yyyy", self.get_number_format(parts["Clean"], "C2"))
        for name, xml in parts.items():
            self.assertNotRegex(xml, b"<f[ >]")
            self.assertEqual(b'state="frozen"' in xml, name != "Summary")

    def test_text_over_cell_limit_is_not_truncated(self):
        memo = "é" * 30000 + "x" * 9000
        self.write_file("in.csv", [HEADER, ["1", "1.00", "2025-03-06", memo]])
        self.run_clean()
        sheets = self.export_sheet_rows()
        self.assertIn("Long texts", sheets["Clean"][1][3])
        self.assertEqual("".join(row[1] for row in sheets["Long texts"]), memo)

    def test_rows_over_sheet_limit_overflow_to_next_sheet(self):
        self.write_file("feed.json", BASE_RULES | {"columns": [{"name": "id", "type": "id"}]})
        self.write_file("in.csv", "id\n" + "a\n" * 1048575 + "last\n")
        self.run_clean()
        parts = self.export_sheet_xml()
        self.assertEqual(parts["Clean"].count(b"<row "), 1048576)
        self.assertEqual(re.findall(b"<t>(.*?)</t>", parts["Clean 2"]), [b"id", b"last"])

    def test_held_run_exports_no_clean_rows(self):
        self.run_clean("in.csv", "--expect", "amount=1", expected_exit_code=2)
        sheets = self.export_sheet_rows()
        self.assertEqual(list(sheets), ["Summary", "Quarantined", "Dropped"])
        for text in (str(sheets["Summary"]), " ".join(self.export_page().text_chunks)):
            self.assertIn("This run is held", text)
            self.assertIn("Unpublished", text)

    def test_html_export_has_no_external_resources_or_scripts(self):
        self.write_file("<b>.csv", [HEADER, *ROWS[2:]])
        self.run_clean("<b>.csv")
        page = self.export_page()
        self.assertEqual(page.tags & {"script", "img", "link", "src", "href"}, set())
        for text in ("<b>.csv", "<img src=x>", "=1+1", "7.00", "amount: not a number"):
            self.assertIn(text, page.text_chunks)

    def test_decisions_and_deliveries_are_exported(self):
        self.run_clean()
        self.run_rowcall("decide", "drop", "5", "--note", "a <test> booking")
        self.assertIn("Not yet applied", self.export_page().text_chunks)
        self.run_rowcall("replay")
        for text in (self.export_page().text_chunks, sum(self.export_sheet_rows()["Summary"], [])):
            self.assertIn("a <test> booking", text)
            self.assertIn("Applied", text)
        earlier = " ".join(self.export_page("--run", "1").text_chunks)
        self.assertIn("Run 2 has replaced this run", earlier)
        self.assertNotIn("booking", earlier)
        self.write_file("next.csv", [HEADER, ["9", "33.00", "2025-03-10", ""]])
        self.run_clean("next.csv")
        page_text = self.export_page().text_chunks
        self.assertLess(page_text.index("2: next.csv"), page_text.index("1: in.csv"))
        self.assertNotIn("a <test> booking", page_text)

    def test_workbook_has_instructions_and_decision_dropdown(self):
        self.run_clean()
        parts = self.export_sheet_xml()
        self.assertIn(b"rowcall import", parts["Summary"])
        validation = ElementTree.fromstring(parts["Quarantined"]).find(f".//{MAIN}dataValidation")
        self.assertEqual((validation.get("type"), validation.get("sqref")), ("list", "F2:F3"))
        self.assertEqual(validation.findtext(f"{MAIN}formula1"), '"drop,waive,distinct"')

    def test_export_includes_drop_note_and_decision_customer(self):
        self.write_file("feed.json", BASE_RULES)
        self.write_file("in.csv", "id,memo,Customer,amount\nA1,m,Acme,250000\nA2,m,Fir,TEST\n")
        self.run_clean()
        self.run_rowcall("decide", "drop", "2", "--note", "insolvent")
        self.run_rowcall("decide", "drop", "3", "--always", "--note", "a test")
        self.run_rowcall("replay")
        self.assertIn("Drop line 2 · A1, Acme · 250,000.00", self.export_page().text_chunks)
        self.run_rowcall("export", "out.xlsx")
        rows = ExportedWorkbook(self.directory / "out.xlsx", "Dropped").rows
        self.assertEqual([row["Note"] for row in rows], ["insolvent", "a test"])

    def test_tables_of_zeros_are_omitted(self):
        self.write_file("feed.json", BASE_RULES)
        for cell, is_listed in (("1.00", False), (" 2.00", True)):
            self.write_file("in.csv", f"id,amount\nA{cell[-4]},{cell}\n")
            self.run_clean()
            for title in ("Changes by column", "Each step"):
                self.assertEqual(title in self.export_page().text_chunks, is_listed)

    def test_ledger_has_current_run_of_each_published_delivery(self):
        self.write_file("feed.json", BASE_RULES)
        self.write_file("in.csv", "id,amount\n1,10.00\n2,2O\n")
        self.run_clean()
        self.run_rowcall("decide", "fix", "3", "amount", "20", "--note", "letter O")
        self.run_rowcall("replay")
        self.write_file("held.csv", "id,amount\n3,500.00\n")
        self.run_clean("held.csv", "--expect", "amount=1", expected_exit_code=2)
        self.write_file("in.csv", "memo,id,amount\nm,4,3.00\nn,5,x\n")
        self.run_clean()
        sheets = self.export_sheet_rows("--all")
        self.assert_stderr_contains("Delivery 2 (held.csv) is held")
        self.assertEqual(
            sheets["Clean"],
            [["Delivery", "id", "amount", "memo"], [1, "1", 10], [1, "2", 20], [3, "4", 3, "m"]],
        )
        self.assertEqual([row[:3] for row in sheets["Quarantined"][1:]], [[3, "in.csv", 3]])
        self.assertIn(["amount", 13, 20, 33, 0, 0], sheets["Summary"])
        self.assertIn("letter O", self.export_page("--all").text_chunks)
        for name in ("out.xlsx", "out.html"):
            self.run_rowcall("verify", "--data", name)
        self.run_rowcall("export", "out.xlsx", "--all", "--run", "1", expected_exit_code=64)

    def test_verify_recognises_unchanged_exports(self):
        self.run_clean()
        self.run_rowcall("decide", "drop", "5", "--note", "a test")
        self.export_page()
        self.run_rowcall("export", "out.xlsx")
        self.run_rowcall("decide", "drop", "4", "--note", "later")
        for name in ("out.xlsx", "out.html"):
            self.assertIn("unchanged export of run 1", self.run_rowcall("verify", "--data", name))
        self.run_rowcall("replay")
        for name in ("out.xlsx", "out.html"):
            self.run_rowcall("verify", "--data", name, "--run", "1")
            self.run_rowcall("verify", "--data", name, expected_exit_code=1)
            self.assert_stderr_contains("run 2 has replaced run 1")

    def test_verify_reports_modified_export_cell(self):
        self.run_clean()
        self.export_page()
        self.write_file("out.html", self.read_file("out.html").replace("7.00", "8.00"))
        self.run_rowcall("verify", "--data", "out.html", expected_exit_code=1)
        self.assert_stderr_contains("is a changed export of run 1")
        self.run_rowcall("export", "out.xlsx")
        workbook = ExportedWorkbook(self.directory / "out.xlsx")
        workbook.edit_line(5, amount="8.00")
        workbook.save(self.directory / "out.xlsx")
        self.run_rowcall("verify", "--data", "out.xlsx", expected_exit_code=1)
        self.assert_stderr_contains('row 2 of the sheet Quarantined has "8.00" instead of "7.00"')

    def test_export_has_owner_only_permissions_in_shared_directory(self):
        self.run_clean()
        (self.directory / "team").mkdir()
        (self.directory / "team").chmod(0o775)
        for name in ("team/out.xlsx", "team/out.html", "team/out.zip"):
            self.assertEqual(self.run_json("export", name)["file"], name)
            self.assertEqual((self.directory / name).stat().st_mode & 0o777, 0o600)

    def test_export_overwrites_only_existing_export(self):
        self.run_clean()
        self.write_file("notes.html", "mine")
        os.symlink("in.csv", self.directory / "link.xlsx")
        os.symlink("feed.rowcall/runs", self.directory / "runs")
        for name in ("notes.html", "link.xlsx", "runs/out.html", "out.csv", "in.csv"):
            self.run_rowcall("export", name, expected_exit_code=64)
            self.assert_stderr_contains(name)
        self.assertEqual(self.read_file("notes.html"), "mine")
        self.assertEqual(self.export_sheet_rows(), self.export_sheet_rows())
        self.write_file("next.json", RULES | {"input": {"sheet": "Clean"}})
        self.run_clean("out.xlsx", rules="next.json", expected_exit_code=2)  # unread sheets
        self.run_rowcall("export", "out.xlsx", "-w", "next.rowcall", expected_exit_code=64)
        self.assert_stderr_contains("is an input")
        self.assert_no_temporary_files()

    def test_export_preserves_externally_saved_workbook(self):
        self.run_clean()
        self.run_rowcall("export", "out.xlsx")
        with zipfile.ZipFile(self.directory / "out.xlsx") as workbook:
            with zipfile.ZipFile(self.directory / "saved.xlsx", "w") as saved:
                for name in workbook.namelist():
                    saved.writestr(name, workbook.read(name).replace(b">12.0000<", b">15.0000<"))
        self.run_rowcall("export", "saved.xlsx", expected_exit_code=64)
        self.assert_stderr_contains("not an untouched export")

    def test_write_failure_preserves_existing_export(self):
        self.write_file("in.csv", [HEADER, *([n, "1.00", "2025-03-06", "x"] for n in range(2000))])
        self.run_clean()
        # The limits stop the final archive, a sheet's rows, and the first file that is written.
        for name, ratio in (("out.xlsx", 0.98), ("out.xlsx", 0.5), ("out.xlsx", 0.02),
                            ("out.html", 0.2), ("out.zip", 0.9)):
            self.run_rowcall("export", name)
            before = (self.directory / name).read_bytes()
            limit = int(len(before) * ratio)
            result = subprocess.run(
                [PROGRAM, "export", name],
                cwd=self.directory,
                capture_output=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
            )
            self.assertEqual(result.returncode, 1, result.stderr)
            self.assertRegex(result.stderr.decode(), f"cannot write ({name}|.*/review.db)")
            self.assertNotIn(b"Sanitizer", result.stderr)
            self.assertEqual((self.directory / name).read_bytes(), before)
        self.assert_no_temporary_files()
