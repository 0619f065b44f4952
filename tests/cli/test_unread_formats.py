"""Unsupported formats are refused with the format's name; similar delimited text is accepted."""

import bz2
import gzip
import io
import json
import tarfile

import harness

TEXT_FORMATS = [
    ("XML", "<rows>\n\t<row id='1' amount='5'/>\n</rows>\n"),
    ("XML", '<?xml version="1.0"?>\n<rows>\n'),
    ("QIF", "!Type:Bank\nD03/01/2025\nT-1,200.00\n^\n"),
    ("QIF", "!Account\nNChecking\n^\n"),
    ("BAI2", "01,1,2,250301,0200,1,,,2/\n02,2,1,1,250301,,USD,2/\n"),
    ("JSON document", json.dumps([["A1", 5.5, None]], indent=2)),
    ("JSON Lines", '["id", "amount"]\n["A2", 6]\n'),
    ("SQL dump", "-- dump\n\nCREATE TABLE t (id, amount);\nINSERT INTO t VALUES (1,5);\n"),
    ("vCard", "BEGIN:VCARD\nN:Doe;Jane\n"),
]
FIRST_CELLS = [
    "<DATE>", "<b>Name</b>", "<5", "<none> given", "<br/>", "[id]", "[0-10)", "[1]", "[", "{",
    "{3f2504e0-4f89}", "{}", '{"a":1}', "!Account", "ustar", "<html>",
]  # fmt: skip


class UnreadFormats(harness.Case):
    def assert_refused(self, content, format_name):
        self.write_file("in.csv", content)
        self.run_rowcall("init", "in.csv", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains(format_name, "does not read")

    def test_unsupported_text_formats_fail_including_gzip_and_utf16(self):
        for format_name, text in TEXT_FORMATS:
            with self.subTest(text=text[:40]):
                self.assert_refused(text, format_name)
                self.assert_refused(gzip.compress(text.encode("utf-16")), format_name)

    def test_unsupported_binary_formats_fail(self):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as writer:
            writer.add(self.write_file("rows.csv", "id,amount\nA1,5\n"), "rows.csv")
        self.assert_refused(archive.getvalue(), "tar archive")
        self.assert_refused(bz2.compress(b"id,amount\n", 1), "bzip2")
        self.assert_refused(b"{\\rtf1\\ansi id,amount}", "RTF")

    def test_unsupported_format_fails_clean_with_permissive_rules(self):
        rules = {"input": {"header": False}, "columns": [{"name": "column_1"}]}
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("in.csv", "!Type:Bank\nD03/01/2025\nT-1,200.00\n^\n")
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains("QIF")

    def test_first_cell_with_markup_or_json_prefix_is_accepted(self):
        self.write_file("feed.json", harness.BASE_RULES)
        for index, cell in enumerate(FIRST_CELLS):
            for delimiter in ",\t":
                with self.subTest(cell=cell, delimiter=delimiter):
                    text = f"{cell},id,amount\n<table><tr></tr>,A{index}{ord(delimiter)},5\n"
                    self.write_file("in.csv", text.replace(",", delimiter))
                    self.assertEqual(self.run_clean()["rows"]["clean"], 1)
