"""Edit the Quarantined sheet of an exported workbook, as a spreadsheet program would."""

import datetime
import re
import zipfile
from decimal import Decimal
from xml.etree import ElementTree
from xml.sax.saxutils import escape

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
SERIAL_EPOCH = datetime.date(1899, 12, 30)


def get_column_index(reference):
    index = 0
    for letter in reference.rstrip("0123456789"):
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


def parse_row(row):
    """Return the values of `row` by column index; a numeric cell is a Decimal."""
    return {
        get_column_index(cell.get("r")): (
            "".join(cell.itertext())
            if cell.get("t") == "inlineStr" or not len(cell)
            else Decimal(cell.findtext(f"{MAIN}v"))
        )
        for cell in row
    }


class ExportedWorkbook:
    """`rows` are the rows of the sheet `sheet_name`, each a dict from heading to value."""

    def __init__(self, path, sheet_name="Quarantined"):
        with zipfile.ZipFile(path) as archive:
            self.parts = {name: archive.read(name).decode() for name in archive.namelist()}
        sheets = ElementTree.fromstring(self.parts["xl/workbook.xml"]).iter(f"{MAIN}sheet")
        number = [sheet.get("name") for sheet in sheets].index(sheet_name) + 1
        self.part_name = f"xl/worksheets/sheet{number}.xml"
        sheet = ElementTree.fromstring(self.parts[self.part_name])
        header, *rows = map(parse_row, sheet.iter(f"{MAIN}row"))
        self.headings = list(header.values())
        self.rows = [{name: row.get(i, "") for i, name in header.items()} for row in rows]
        styles = self.parts["xl/styles.xml"]
        self.date_style = int(re.search(r'<cellXfs count="(\d+)"', styles)[1])
        self.parts["xl/styles.xml"] = styles.replace("</cellXfs>", '<xf numFmtId="14"/></cellXfs>')

    def edit_line(self, line, **values):
        """Set `values` in the first row whose Line is `line`."""
        next(row for row in self.rows if row["Line"] == line).update(values)

    def format_cell(self, value):
        if isinstance(value, datetime.date):
            return f'<c s="{self.date_style}"><v>{(value - SERIAL_EPOCH).days}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def save(self, path, editor="Colleague", keeps_properties=True):
        table = [self.headings] + [[row.get(h, "") for h in self.headings] for row in self.rows]
        data = "".join(f"<row>{''.join(map(self.format_cell, row))}</row>" for row in table)
        parts = dict(self.parts)
        before, after = re.split("<sheetData>.*</sheetData>", parts[self.part_name], flags=re.S)
        parts[self.part_name] = f"{before}<sheetData>{data}</sheetData>{after}"
        parts["docProps/core.xml"] = parts["docProps/core.xml"].replace(
            "lastModifiedBy>rowcall<", f"lastModifiedBy>{editor}<"
        )
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in parts.items():
                if keeps_properties or not name.startswith("docProps/"):
                    archive.writestr(name, text)
