"""Input reading: compression, pipes, encodings, multiple files and resource limits."""

import gzip
import io
import resource
import shutil
import subprocess
import zipfile
from pathlib import Path

from harness import BASE_RULES, PROGRAM, Case

TEXT = 'id,amount,payee\n007,"1,200.50",Müller\n008,x,Zoë\n'
CLEAN = "id,amount,payee\n007,1200.50,Müller\n"
MEMORY_BYTES = 1 << 30
CPU_SECONDS = 20
# A sanitizer reserves terabytes of address space.
SANITIZED = any(symbol in Path(PROGRAM).read_bytes() for symbol in (b"__asan_init", b"__tsan_init"))


def build_row_xml(*cells):
    """Return the XML of a worksheet row; floats in `cells` become numeric cells."""
    templates = {float: "<c><v>{}</v></c>", str: '<c t="inlineStr"><is><t>{}</t></is></c>'}
    return "<row>" + "".join(templates[type(cell)].format(cell) for cell in cells) + "</row>"


def build_workbook(rows, texts=""):
    def build_relationships_xml(**targets):
        link = '<Relationship Id="{0}" Type="/{0}" Target="{1}"/>'
        return "<r>" + "".join(link.format(*pair) for pair in targets.items()) + "</r>"

    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", build_relationships_xml(officeDocument="book"))
        archive.writestr(
            "_rels/book.rels", build_relationships_xml(worksheet="sheet", sharedStrings="texts")
        )
        archive.writestr("book", '<w><sheet name="Data" r:id="worksheet"/></w>')
        archive.writestr("texts", f"<sst>{texts}</sst>")
        archive.writestr("sheet", f"<w><sheetData>{rows}</sheetData></w>")
    return out.getvalue()


WORKBOOK = build_workbook(
    build_row_xml("id", "amount", "payee")
    + build_row_xml("007", 1200.5, "Müller")
    + build_row_xml("008", "x")
)
INPUT_FORMATS = {
    "utf-8 with a mark": TEXT.encode("utf-8-sig"),
    "utf-16le": ("\ufeff" + TEXT).encode("utf-16le"),
    "utf-16be": ("\ufeff" + TEXT).encode("utf-16be"),
    "windows-1252": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "workbook": WORKBOOK,
}


class InputFormats(Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", BASE_RULES | {"input": {"encoding": "windows-1252"}})

    def assert_output(self, report):
        self.assertEqual(self.read_run_file(report, "clean.csv"), CLEAN)
        self.assertEqual(self.read_rejects(report), {3: ("quarantined", {"NOT_A_NUMBER:amount"})})

    def test_formats_accept_plain_compressed_and_piped_input(self):
        for name, data in INPUT_FORMATS.items():
            with self.subTest(name):
                self.write_file("in.csv", data)
                self.assert_output(self.run_clean())
                self.assert_output(self.run_clean("-", "-w", "piped", stdin=gzip.compress(data)))
            shutil.rmtree(self.directory / "feed.rowcall")
            shutil.rmtree(self.directory / "piped")

    def test_explain_succeeds_after_input_and_cache_deletion(self):
        for name, data in INPUT_FORMATS.items():
            with self.subTest(name):
                path = self.write_file("in.csv", gzip.compress(data))
                self.run_clean()
                path.unlink()
                shutil.rmtree(self.directory / "feed.rowcall/cache")
                self.assertIn("Müller", self.run_rowcall("explain", "2"))
            shutil.rmtree(self.directory / "feed.rowcall")

    def test_mixed_format_directory_produces_single_table(self):
        self.write_file("day/b.xlsx", WORKBOOK)
        self.write_file("day/a.csv.gz", gzip.compress("AMOUNT;Id\n5,50;1\n".encode("utf-16")))
        self.write_file("day/c.txt", "payee|id|amount\rCafé|2|3\r".encode("cp1252"))
        report = self.run_clean("day")
        self.assertEqual(
            self.read_run_rows(report, "clean.csv"),
            [["1", "5.50", ""], ["007", "1200.50", "Müller"], ["2", "3.00", "Café"]],
        )
        encodings = [entry["encoding"] for entry in report["inputs"]]
        self.assertEqual(encodings, ["utf-16le", "xlsx", "windows-1252"])

    def test_workbook_numeric_cell_is_unambiguous(self):
        money = {"name": "amount", "type": "decimal", "decimal": ","}
        self.write_file("feed.json", BASE_RULES | {"columns": [money]})
        self.write_file(
            "in.csv",
            build_workbook(build_row_xml("amount") + build_row_xml(1.234) + build_row_xml("1,234")),
        )
        self.assertEqual(self.read_run_rows(self.run_clean(), "clean.csv"), [["1.234"], ["1.234"]])

    def test_single_invalid_file_fails_delivery(self):
        self.write_file("a.csv", TEXT)
        for data, fragments in (
            (gzip.compress(TEXT.encode())[:-6], "cut short"),
            (WORKBOOK[:-30], "damaged workbook"),
            (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .xlsx"),
            (b"id,sum\n1,2\n", 'missing the column "amount"'),
        ):
            self.write_file("b.csv", data)
            self.run_rowcall("clean", "a.csv", "b.csv", "-r", "feed.json", expected_exit_code=2)
            self.assert_stderr_contains("b.csv", fragments)
        self.assertEqual(list(self.directory.rglob("clean.csv")), [])


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS * (6 if SANITIZED else 1),) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES,) * 2)


class Limits(Case):
    def run_with_resource_limits(self, data, expected_exit_code, *fragments):
        self.write_file("feed.json", BASE_RULES)
        self.write_file("in.csv", data)
        command = [PROGRAM, "clean", "in.csv", "-r", "feed.json"]
        result = subprocess.run(
            command, cwd=self.directory, capture_output=True, preexec_fn=set_resource_limits
        )
        self.stderr = (result.stdout + result.stderr).decode()
        self.assertEqual(result.returncode, expected_exit_code, self.stderr)
        self.assert_stderr_contains(*fragments)

    def test_oversized_row_fails(self):
        self.run_with_resource_limits("id,amount\n1,2\n" + "x" * (17 << 20), 2, "line 3", "16 MiB")

    def test_oversized_file_without_newline_fails(self):
        self.run_with_resource_limits("x" * (17 << 20), 2, "line 1", "16 MiB")

    def test_row_over_line_limit_fails(self):
        self.run_with_resource_limits(
            'id,amount\n"' + "x\n" * 10000 + '",1\n', 2, "line 2", "10,000 lines"
        )

    def test_row_over_column_limit_fails(self):
        self.run_with_resource_limits(
            "id,amount\n" + "," * (15 << 20), 2, "line 2", "16,384 columns"
        )

    def test_header_at_column_limit_is_accepted(self):
        self.run_with_resource_limits(
            "id,amount" + ",x" * 16382 + "\n1,2" + ",y" * 16382, 0, "published"
        )

    def test_gzip_over_expansion_limit_fails(self):
        self.run_with_resource_limits(gzip.compress(bytes(1 << 20)) * 2000, 2, "500 times")

    def test_workbook_over_expansion_limit_fails(self):
        rows = build_row_xml("id", "amount") + '<row><c t="s"><v>0</v></c></row>' * 9000
        self.run_with_resource_limits(
            build_workbook(rows, f"<si><t>{'x' * 30000}</t></si>"), 2, "500 times"
        )

    def test_oversized_workbook_cell_fails(self):
        self.run_with_resource_limits(build_workbook(build_row_xml("x" * (17 << 20))), 2, "16 MiB")

    def test_xml_over_depth_limit_fails(self):
        self.run_with_resource_limits(build_workbook("<a>" * 100000), 2, "nested too deeply")

    def test_million_unmatched_quotes_do_not_exceed_resource_limits(self):
        self.run_with_resource_limits(
            "id,amount,x\n" + '1,2,"y\n' * 500000 + 'x","y\n' * 500000, 0, "1,000,000"
        )

    def test_unclosed_quote_does_not_trigger_row_size_limit(self):
        rows = f"1,2,{'x' * 995}\n" * 20000
        self.run_with_resource_limits('id,amount,x\n1,2,"y\n' + rows, 0, "20,000", "40,000.00")
