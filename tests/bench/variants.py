"""The payments feed in other input formats, and with other rules. No variant changes a row's fate.

Each variant function takes `bench`, the plain file's `text`, and `rules`, which it may modify. It
writes the tables that `rules` needs, and returns the input's bytes, or a list of bytes per file.
"""

import csv
import gzip
import io
import re
import zipfile
from xml.sax.saxutils import escape


def parse_records(text):
    return csv.reader(io.StringIO(text))


def quote_all_cells(bench, text, rules):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(parse_records(text))
    return out.getvalue().encode()


def convert_to_crlf(bench, text, rules):
    return text.replace("\n", "\r\n").encode()


def convert_to_windows_1252(bench, text, rules):
    rules["input"] = {"encoding": "windows-1252"}
    return text.replace("cus_", "Müller_").encode("cp1252")


def convert_to_utf_16(bench, text, rules):
    return text.encode("utf-16")


def compress_gzip(bench, text, rules):
    return gzip.compress(text.encode(), compresslevel=6)


def add_non_ascii(bench, text, rules):
    return text.replace("cus_", "Zoë Müller Ольга 東京_").encode()


def add_columns(bench, text, rules):
    """Widen each row of `text` to 300 columns, and declare them in `rules`."""
    kinds = [("text", "Mill Lane"), ("money", "1240.50"), ("date", "2026-03-06"), ("id", "0042")]
    extra_columns = [(f"c{n}", *kinds[n % len(kinds)]) for n in range(300 - len(rules["columns"]))]
    rules["columns"] += [{"name": name, "type": kind} for name, kind, _ in extra_columns]
    header, rows = text.split("\n", 1)
    header += "".join(f",{name}" for name, _, _ in extra_columns)
    cells = "".join(f",{cell}" for _, _, cell in extra_columns)
    return (header + "\n" + rows.replace("\n", cells + "\n")).encode()


def split_into_files(bench, text, rules):
    header, *rows = text.splitlines(keepends=True)
    rows_per_file = -(-len(rows) // bench.scale_row_count(1000))
    return [
        (header + "".join(rows[offset:offset + rows_per_file])).encode()
        for offset in range(0, len(rows), rows_per_file)
    ]


def convert_to_workbook(bench, text, rules):
    """Return `text` as an xlsx workbook with shared strings and numeric cells for plain amounts."""
    strings = {}

    def format_cell(reference, value):
        if re.fullmatch(r"[\d.]+", value):
            return f'<c r="{reference}"><v>{value}</v></c>'
        return f'<c r="{reference}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'

    sheet = "".join(
        f'<row r="{n}">'
        + "".join(format_cell(f"{c}{n}", v) for c, v in zip("ABCDE", row))
        + "</row>"
        for n, row in enumerate(parse_records(text), 1)
    )
    shared = "".join(f"<si><t>{escape(value)}</t></si>" for value in strings)
    formats = "http://schemas.openxmlformats.org"
    main = f'xmlns="{formats}/spreadsheetml/2006/main"'
    kinds = f"{formats}/officeDocument/2006/relationships"

    def build_relationships_xml(*targets):
        elements = (
            f'<Relationship Id="{kind}" Type="{kinds}/{kind}" Target="{target}"/>'
            for kind, target in targets
        )
        space = f'xmlns="{formats}/package/2006/relationships"'
        return f"<Relationships {space}>{''.join(elements)}</Relationships>"

    parts = {
        "[Content_Types].xml": f'<Types xmlns="{formats}/package/2006/content-types"/>',
        "_rels/.rels": build_relationships_xml(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{kinds}"><sheets>'
        '<sheet name="Payments" sheetId="1" r:id="worksheet"/>'
        "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": build_relationships_xml(
            ("worksheet", "worksheets/sheet1.xml"), ("sharedStrings", "sharedStrings.xml")
        ),
        "xl/worksheets/sheet1.xml": f"<worksheet {main}><sheetData>{sheet}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {main}>{shared}</sst>",
    }
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def list_customer_ids(text, count):
    """Return the customer ids in `text`, padded with generated ids up to `count`."""
    existing_ids = sorted(set(re.findall(r"cus_\d+", text)))
    return existing_ids + [f"old_{n:07}" for n in range(count - len(existing_ids))]


def add_lookup(bench, text, rules):
    rows = (
        f"{key},tier {n % 7}\n"
        for n, key in enumerate(list_customer_ids(text, bench.scale_row_count(10**6)))
    )
    (bench.directory / "tiers.csv").write_text("customer,tier\n" + "".join(rows))
    rules["lookups"] = [
        {"column": "customer_id", "table": "tiers.csv", "key": "customer", "add": ["tier"]}
    ]
    return text.encode()


def add_mapping(bench, text, rules):
    rows = (
        f"{key},group {n % 999}\n"
        for n, key in enumerate(list_customer_ids(text, bench.scale_row_count(1e5)))
    )
    (bench.directory / "groups.csv").write_text("from,to\n" + "".join(rows))
    rules["columns"][1] |= {"type": "category", "map": "groups.csv"}
    return text.encode()


def add_patterns(bench, text, rules):
    patterns = [
        r"evt_[0-9a-f]+",
        r"cus_\d{6}",
        r"\d+\.\d\d",
        r"[A-Z]{3}",
        r"\d{4}-\d\d-\d\dT[\d:]+Z",
    ]
    for column, pattern in zip(rules["columns"], patterns):
        column["pattern"] = pattern
    return text.encode()
