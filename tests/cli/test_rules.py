"""Rules files: error messages, edits by command, and the generated key reference."""

import json
import sys
import unittest

import jsonschema
from harness import BASE_RULES, PROGRAM, PROJECT_ROOT, Case

sys.path.insert(0, str(PROJECT_ROOT / "man"))
from rules_reference import render_files  # noqa: E402

RULES = """{
    "rowcall" : 1,
    "columns" : [
        {"name": "id", "type": "id"},
        {"type": "money", "name": "Amt. due"},
        {"name": "status", "type": "category", "map": "status.csv"}
    ],
    "limits" : []
}
"""


class Messages(Case):
    def assert_rules_refused(self, rules, *fragments):
        self.write_file("feed.json", rules)
        self.write_file("in.csv", "id,amount\n1,5.00\n")
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=64)
        self.assert_stderr_contains(*fragments)
        self.assertEqual(list(self.directory.rglob("clean.csv")), [])

    def test_syntax_error_reports_line_and_column(self):
        self.assert_rules_refused(
            '{"rowcall": 1,\n "columns": [],}', "feed.json, line 2, column 16", "comma"
        )

    def test_newer_rules_format_version_fails(self):
        self.assert_rules_refused({"rowcall": 2, "novelty": True}, "format 2", "newer")

    def test_misspelled_keyword_error_suggests_closest_match(self):
        rules = BASE_RULES | {"dedupe": {"key": ["id"], "keep": "frist"}}
        self.assert_rules_refused(rules, "dedupe.keep", 'Did you mean "first"?')

    def test_key_is_displayed_without_control_characters(self):
        self.assert_rules_refused(BASE_RULES | {"\x1b[2J": 1}, "is not a key")
        self.assertNotIn("\x1b", self.stderr)

    def test_invalid_table_row_error_includes_line_number(self):
        self.write_file("t.csv", "Title\nfrom,to\na,b\nc\n")
        self.assert_rules_refused(
            BASE_RULES | {"columns": [{"name": "id", "map": "t.csv"}]}, "t.csv, line 4"
        )

    def test_missing_table_is_reported(self):
        self.assert_rules_refused(
            BASE_RULES | {"columns": [{"name": "id", "map": "t.csv"}]}, "feed.json", "t.csv"
        )


class Edits(Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.write_file("status.csv", "\ufeffto;from\r\nopen;offen\r\n")
        self.write_file("in.csv", 'id,Amt. due,status\n1,"1,200",open\n2,5.00,=zu\n')
        self.run_clean()

    def test_set_modifies_one_line_and_undo_restores_original(self):
        self.run_rowcall("decide", "set", "amt. due.decimal", ".")
        self.assertEqual(self.run_json("replay")["rows"]["clean"], 1)
        self.assertEqual(
            self.read_file("feed.json"), RULES.replace('due"}', 'due", "decimal": "."}')
        )
        self.run_rowcall("undo")
        self.run_rowcall("replay")
        self.assertEqual(self.read_file("feed.json"), RULES)

    def test_invalid_setting_fails_validation(self):
        self.run_rowcall("decide", "set", "status.requierd", "true", expected_exit_code=64)
        self.assert_stderr_contains('Did you mean "required"?')
        self.run_rowcall("decide", "set", "status.order", "dmy", expected_exit_code=64)
        self.assert_stderr_contains("date or datetime")

    def test_mapping_is_appended_to_externally_saved_table(self):
        self.run_rowcall("decide", "map", "status", "=zu", "closed")
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv"), [["2", "5.00", "closed"]]
        )
        self.assertEqual(
            self.read_file("status.csv"), "\ufeffto;from\r\nopen;offen\r\nclosed;'=zu\r\n"
        )


class Reference(Case):
    def test_generated_pages_match_program_output(self):
        for path, text in render_files(PROGRAM).items():
            self.assertEqual(path.read_text("utf-8"), text, "run man/rules_reference.py ./rowcall")

    def test_schema_accepts_only_valid_rules(self):
        schema = json.loads(self.run_rowcall("schema"))
        jsonschema.Draft7Validator.check_schema(schema)
        validator = jsonschema.Draft7Validator(schema)
        for name in ("payments", "customers"):
            validator.validate(json.loads((PROJECT_ROOT / f"rules/{name}.json").read_text("utf-8")))
        for column in ({"requierd": True}, {"order": "dmy"}, {"type": "id", "scale": 2}):
            self.assertFalse(validator.is_valid(BASE_RULES | {"columns": [{"name": "a"} | column]}))


if __name__ == "__main__":
    unittest.main()
