"""A zip archive is a delivery of the files in it."""

import gzip
import io
import warnings
import zipfile

import harness
import openpyxl

ROWS = "id,amount\nA1,1.00\n"


def build_archive(entries):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # for a repeated entry name
        for name, content in entries:
            writer.writestr(name, content)
    return archive.getvalue()


class ZipArchives(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.temporary_directory = self.directory / "temporary"
        self.temporary_directory.mkdir()
        self.env = self.env | {"TMPDIR": str(self.temporary_directory)}

    def assert_refused(self, content, *fragments):
        self.write_file("in.zip", content)
        self.run_rowcall("clean", "in.zip", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains(*fragments)
        self.assertEqual(list(self.temporary_directory.iterdir()), [])

    def test_nested_and_mixed_format_entries_form_one_delivery(self):
        workbook = openpyxl.Workbook()
        workbook.active.append(["id", "amount"])
        workbook.active.append(["B1", 2])
        workbook_bytes = io.BytesIO()
        workbook.save(workbook_bytes)
        self.write_file("in.zip", build_archive([
            ("march/", ""), ("march/a.csv", ROWS), ("april\\a.csv", "id;amount\nA2;8,00\n"),
            ("b.xlsx", workbook_bytes.getvalue()), ("__MACOSX/._b.xlsx", "\0"), (".DS_Store", "\0"),
            ("../c.gz", gzip.compress(b'{"id": "C1", "amount": 4}\n')),
        ]))
        report = self.run_clean("in.zip")
        self.assertEqual(report["totals"]["amount"][""]["clean"], "15.00")
        self.assertEqual([entry["name"] for entry in report["inputs"]],
                         ["b.xlsx", "c.gz", "in.zip/april/a.csv", "in.zip/march/a.csv"])
        self.assertEqual(list(self.temporary_directory.iterdir()), [])
        (self.directory / "in.zip").unlink()
        self.run_rowcall("verify", "--rerun")

    def test_init_infers_rules_from_archive(self):
        self.write_file("in.zip", build_archive([("a", ROWS), ("b.csv", "id,amount\nB,2.50\n")]))
        self.run_rowcall("init", "in.zip")
        report = self.run_clean("in.zip", rules="in.json")
        self.assertEqual(report["totals"]["amount"][""]["clean"], "3.50")

    def test_unreadable_archives_are_rejected_with_cause(self):
        archive = build_archive([("a.csv", ROWS)])
        self.assert_refused(archive[:-30], "zip archive is cut short")
        directory_offset = archive.index(b"PK\1\2")
        for field_offset, fragment in [(8, "in.zip/a.csv is encrypted"), (16, "CRC")]:
            changed = bytearray(archive)
            changed[directory_offset + field_offset] ^= 1
            self.assert_refused(bytes(changed), fragment)
        self.assert_refused(build_archive([("empty/", "")]), "no files")
        self.assert_refused(build_archive([("a.csv", ROWS)] * 2), "two entries")
        self.assert_refused(build_archive([("inner.zip", archive)]), "inner.zip is a zip file")
        self.assert_refused(build_archive([("pack.json", "{}"), ("SHA256SUMS", "")]), "audit pack")

    def test_expansion_limit_applies_to_total_entry_size(self):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_BZIP2) as writer:
            for name in "abc":
                writer.writestr(name, bytes(24 << 20))
        self.assert_refused(archive.getvalue(), "more than 500 times")
