"""HTML tables and SpreadsheetML as input."""

import gzip
import shutil

import harness

HEADER = "<tr><th>id<th>amount<th>note\n"
WORKBOOK = """
<?xml version="1.0"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
 xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Styles><Style ss:ID="d"><NumberFormat ss:Format="Short Date"/></Style>
<Style ss:ID="z"><NumberFormat ss:Format="00000"/></Style><Style ss:ID="c" ss:Parent="z"/></Styles>
{}</Workbook>
"""


def format_cell(value, data_type="String", attributes=""):
    return f'<Cell {attributes}><Data ss:Type="{data_type}">{value}</Data></Cell>'


def format_sheet(name, *rows, options=""):
    header = "".join(map(format_cell, ["id", "amount", "note"]))
    body = "".join(row if row.startswith("<Row") else f"<Row>{row}</Row>\n" for row in rows)
    return (f'<Worksheet ss:Name="{name}"><Table><Row>{header}</Row>\n{body}</Table>'
            f"{options}</Worksheet>\n")


class MarkupCase(harness.Case):
    def clean_text(self, content, input_rules=None, **kwargs):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        self.write_file("feed.json", harness.BASE_RULES | {"input": input_rules or {}})
        self.write_file("in.csv", content)
        return self.run_clean(**kwargs)

    def get_clean_rows(self, content, input_rules=None):
        return self.read_run_rows(self.clean_text(content, input_rules), "clean.csv")

    def get_quarantined_rows(self, report):
        return {line: reasons for line, (fate, reasons) in self.read_rejects(report).items()
                if fate == "quarantined"}

    def assert_refused(self, content, *fragments):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", content)
        for command, rules in [("clean", "feed.json"), ("init", "new.json")]:
            self.run_rowcall(command, "in.csv", "-r", rules, expected_exit_code=2)
            self.assert_stderr_contains(*fragments)


class Html(MarkupCase):
    def test_cell_value_equals_rendered_text(self):
        rows = self.get_clean_rows(
            f"<TABLE>{HEADER}<TR><TD><b>A<i>1</i><td>&nbsp;1,<!-- <td> -->200.50"
            "<span style='display: none'>9<b>9</b></span><script>a='<td>'</script>"
            "<td>Rent &amp;\n  rates &#x20AC;&#128;&#150; a < b\n"
            "<tr><td>A2<td><table><tr><td>-<td>5</table><td>&nbsp;</TABLE>")
        self.assertEqual(rows, [["A1", "1200.50", "Rent & rates €€– a < b"], ["A2", "-5.00", ""]])

    def test_declared_charset_and_byte_order_mark_are_used(self):
        table = f"<table>{HEADER}<tr><td>A<td>1<td>Müller €</table>"
        for content in [
            ('<meta http-equiv=Content-Type content="text/html; charset=ISO-8859-1">' + table)
            .encode("cp1252"),
            ('<meta charset="iso-8859-15">' + table).encode("iso-8859-15"),
            ('<meta charset="windows-1252">' + table).encode(),
            gzip.compress(table.encode("utf-16")),
            table.encode("utf-8-sig"),
        ]:
            with self.subTest(content=content[:40]):
                self.assertEqual(self.get_clean_rows(content), [["A", "1.00", "Müller €"]])

    def test_invalid_byte_quarantines_one_row(self):
        content = f"<table>{HEADER}<tr><td>A<td>1<td>@\n<tr><td>B<td>2<td>€</table>".encode()
        report = self.clean_text(content.replace(b"@", b"\xe9\0"))
        self.assertEqual(self.get_quarantined_rows(report), {2: {"BAD_ENCODING"}})
        self.assertEqual(self.read_run_rows(report, "clean.csv"), [["B", "2.00", "€"]])

    def test_merged_cell_value_is_not_repeated(self):
        rows = self.get_clean_rows(
            f"<table>{HEADER}<tr><td>A<td rowspan=2>5<td>x<tr><td>B<td>y"
            "<tr><td colspan=2>C<td>z<tr><td>D<td>7<td>w</table>")
        self.assertEqual(
            rows, [["A", "5.00", "x"], ["B", "", "y"], ["C", "", "z"], ["D", "7.00", "w"]])

    def test_hidden_rows_are_quarantined_with_source_line_numbers(self):
        content = (
            "<html><style>p {color: red} @import 'a.css'; tr.gone, .x {display:none}"
            " @media print {.a{display:none}}"
            f"</style>\n<body>\n<table>\n{HEADER}<tr hidden><td>A<td>1\n<tr class='b gone'>\n"
            "<td>B\n<td>2\n<tr class=a><td>C<td>3\n<tbody style='DISPLAY:none'><tr><td>D<td>4"
            "</table></html>")
        report = self.clean_text(content)
        self.assertEqual(
            self.get_quarantined_rows(report), dict.fromkeys([5, 6, 10], {"HIDDEN_ROW"}))
        self.assertEqual(
            self.run_json("explain", "7")[0]["raw"], "<tr class='b gone'>\n<td>B\n<td>2")
        self.assertEqual(len(self.get_clean_rows(content, {"hidden_rows": "read"})), 4)

    def test_table_in_a_hidden_element_is_not_the_first_choice(self):
        hidden = f"<table>{HEADER}<tr><td>A<td>1</table>"
        for markup in [
            f"<div hidden>{hidden}</div>",
            f"<div style='display: none'><table><tr><td>x</table><p>Old</p>{hidden}</div>",
            f"<style>#old {{display:none}}</style><div id=old><div>{hidden}</div></div>",
            f"<table hidden><tr><td>{hidden}</table>",
            f"<table><tr hidden><td>{hidden}</table>",
            f"<table><tr><td hidden>{hidden}</table>",
            f"<template>{hidden}</template>",
        ]:
            with self.subTest(markup):
                content = f"<html><body>{markup}<table>{HEADER}<tr><td>B<td>2</table></html>"
                report = self.clean_text(content, expected_exit_code=2)
                self.assertEqual([hold["kind"] for hold in report["held"]], ["unread_table"])
                self.assertEqual(report["totals"]["amount"][""]["clean"], "2.00")

    def test_latin_1_entities_need_no_semicolon(self):
        rows = self.get_clean_rows(
            f"<table>{HEADER}<tr><td>A<td>1&nbsp200.50<td>&nbsp<tr><td>B<td>2<td>"
            "caf&eacute &amp;nbsp &ampx R&D &#38 a & b &notit &euro</table>")
        self.assertEqual(rows, [["A", "1200.50", ""],
                                ["B", "2.00", "café &nbsp &x R&D & a & b ¬it &euro"]])

    def test_long_table_with_unclosed_elements_preserves_line_numbers(self):
        rows = "".join(f"<tr><td><div><b>Ä{index}<td><u>1<td><em>é\n" for index in range(9000))
        report = self.clean_text(f"<table>{HEADER}{rows}<tr><td>B<td>x</body>")
        self.assertEqual(report["rows"]["clean"], 9000)
        self.assertEqual(self.get_quarantined_rows(report), {9002: {"NOT_A_NUMBER:amount"}})

    def test_table_nested_in_layout_table_is_detected(self):
        self.write_file("in.csv", (
            "<html><table><tr><td>Home<td>Help<tr><td><table>"
            f"{HEADER}<tr><td>A1<td>1.50<td>x<tr><td>A2<td>2.00<td>y</table></table></html>"))
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.assertEqual(self.run_clean()["totals"]["amount"][""]["clean"], "3.50")

    def test_unread_table_with_matching_header_holds_run(self):
        content = (f"<table>{HEADER}<tr><td>A<td>1</table>\n<table><tr><td>amount<td>id\n"
                   "<tr><td>2<td>B\n<tr><td>x<td>C</table>")
        report = self.clean_text(content, expected_exit_code=2)
        self.assertEqual([hold["kind"] for hold in report["held"]], ["unread_table"])
        report = self.clean_text(content, {"sheet": "*"})
        self.assertEqual(self.get_quarantined_rows(report), {5: {"NOT_A_NUMBER:amount"}})
        self.assertEqual(report["totals"]["amount"][""]["clean"], "3.00")
        self.run_rowcall("explain", "Table 2!2", expected_exit_code=64)

    def test_login_and_error_pages_are_rejected_with_page_type(self):
        self.assert_refused(
            "<html><table><tr><td>User<td><input><tr><td>Password<td><input type=password>"
            "</table></html>", "login page")
        self.assert_refused(
            "<!doctype html>\n<title>502 Bad Gateway</title>\n", "error", '"502 Bad Gateway"')
        self.assert_refused("<html><p>Hello</html>", "HTML document with no table")

    def test_document_truncated_in_table_is_rejected(self):
        for ending in ["12", "12</td></tr>\n", "1</td></t", "<table><tr><td>1</table>"]:
            with self.subTest(ending=ending):
                self.assert_refused(f"<html><table>{HEADER}<tr><td>A<td>{ending}", "cut short")

    def test_markup_exceeding_limits_is_rejected(self):
        self.assert_refused("<html>" + "<table><tr><td>" * 40, "32 nested tables")
        self.assert_refused("<html>" + "<div>" * 2000, "1024 open elements")
        self.assert_refused("<table><tr>" + "<td colspan=1000>a" * 17 + "</table>", "columns")


class SpreadsheetMl(MarkupCase):
    def test_cells_are_read_by_type_style_and_index(self):
        rows = self.get_clean_rows(WORKBOOK.format(format_sheet(
            "S",
            format_cell(42, "Number", 'ss:StyleID="c"')
            + format_cell("1.1000000000000001", "Number")
            + format_cell("2025-03-06T00:00:00.000", "DateTime", 'ss:StyleID="d"'),
            format_cell("B") + format_cell(1, "Boolean", 'ss:Index="3"'),
            format_cell("C") + format_cell(5, "Number", 'ss:MergeDown="1"')
            + "<Cell><Comment><Data>comment</Data></Comment></Cell>",
            format_cell("D") + format_cell("<B>bo</B>ld", attributes='ss:Index="3"'),
            format_cell("E", attributes='ss:MergeAcross="1"')
            + format_cell("1899-12-31T11:30:00.000", "DateTime"),
        )))
        self.assertEqual(rows, [["00042", "1.10", "2025-03-06"], ["B", "", "TRUE"],
                                ["C", "5.00", ""], ["D", "", "bold"], ["E", "", "11:30:00"]])

    def test_hidden_row_and_formula_without_result_are_quarantined(self):
        report = self.clean_text(WORKBOOK.format(format_sheet(
            "S", f'<Row ss:Hidden="1" ss:Index="40">{format_cell("A")}</Row>\n',
            format_cell("B") + '<Cell ss:Formula="=R[-1]C*2"/>', format_cell("C"))))
        self.assertEqual(
            self.get_quarantined_rows(report),
            {8: {"HIDDEN_ROW"}, 9: {"UNCALCULATED_FORMULA:amount"}})

    def test_sheets_are_selected_as_in_a_workbook(self):
        hidden = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>"
        content = WORKBOOK.format(
            format_sheet("Old", format_cell("A"), options=hidden)
            + format_sheet("March", format_cell("B")) + format_sheet("April", format_cell("C")))
        self.clean_text(content, expected_exit_code=2)
        rows = self.get_clean_rows(content, {"sheet": "*", "ignore_sheets": ["Old"]})
        self.assertEqual([row[0] for row in rows], ["B", "C"])

    def test_truncated_file_and_doctype_are_rejected(self):
        content = WORKBOOK.format(format_sheet("S", format_cell("A")))
        self.assert_refused(content[:-40], "line 8", "cut short")
        self.assert_refused(content.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'), "DOCTYPE")
