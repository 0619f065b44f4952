"""JSON Lines and JSON arrays as input."""

import csv
import gzip
import io
import json
import random
import shutil

import harness

BAD_JSON = ("quarantined", {"BAD_JSON"})
OBJECTS = [
    {"id": "0042", "amount": 1.25, "payer": {"name": 'Ana "A"', "city": "Köln"}, "tags": []},
    {"amount": -3, "id": "0043", "payer": None, "tags": ["a b", {"k": 1}], "paid": True},
]
EXPECTED_CLEAN = (
    "id,amount,payer.name,payer.city,tags,paid\n"
    '0042,1.25,"Ana ""A""",Köln,[],\n'
    '0043,-3.00,,,"[""a b"",{""k"":1}]",true\n'
)


def format_lines(objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


class JsonCase(harness.Case):
    def clean_text(self, content, rules=None, **kwargs):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        self.write_file("feed.json", harness.BASE_RULES | (rules or {}))
        self.write_file("in.csv", content)
        return self.run_clean(**kwargs)

    def assert_refused(self, content, *fragments):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", content)
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains(*fragments)


class Layouts(JsonCase):
    def test_all_layouts_produce_identical_rows(self):
        lines = format_lines(OBJECTS)
        for content in [
            lines,
            lines.rstrip(),
            lines.replace("\n", "\r\n"),
            lines.replace("\n", "\r"),
            lines.encode("utf-8-sig"),
            gzip.compress(lines.encode("utf-16")),
            json.dumps(OBJECTS, ensure_ascii=False),
            json.dumps(OBJECTS, indent=2).encode("utf-8-sig"),
            "".join(json.dumps(item, indent=2) + "\n" for item in OBJECTS),
            format_lines([item] for item in OBJECTS),
        ]:
            with self.subTest(content=content[:30]):
                report = self.clean_text(content)
                self.assertEqual(self.read_run_file(report, "clean.csv"), EXPECTED_CLEAN)
                self.assertEqual(report["rows"]["in"], 2)

    def test_number_preserves_digits_and_is_unambiguous(self):
        rules = {"columns": [{"name": "id", "type": "id"}, {"name": "amount", "type": "decimal"}]}
        report = self.clean_text(
            '{"id": 12345678901234567890123, "amount": 1.234}\n'
            '{"id": 2, "amount": 90071992547409931.01}\n{"id": 3, "amount": 15e2}\n', rules)
        self.assertEqual(
            self.read_run_rows(report, "clean.csv"),
            [["12345678901234567890123", "1.234"], ["2", "90071992547409931.01"], ["3", "1500"]])

    def test_rows_preserve_source_line_numbers_and_text(self):
        text = json.dumps([{"id": "A", "amount": 1}, {"id": "B", "amount": "x"}], indent=1)
        report = self.clean_text(text)
        self.assertEqual(self.read_rejects(report), {6: ("quarantined", {"NOT_A_NUMBER:amount"})})
        expected = "\n".join(text.split("\n")[5:])
        self.assertEqual(self.run_json("explain", "8")[0]["raw"], expected)

    def test_rows_of_a_one_line_array_are_numbered_consecutively(self):
        report = self.clean_text('[{"id":"A","amount":1},{"id":"B","amount":"x"},7,{"id":"C"}]')
        self.assertEqual(
            self.read_rejects(report), {2: ("quarantined", {"NOT_A_NUMBER:amount"}), 3: BAD_JSON})
        self.assertEqual(self.run_json("explain", "2")[0]["raw"], '{"id":"B","amount":"x"},')

    def test_empty_array_has_no_rows(self):
        report = self.clean_text("[]\n", expected_exit_code=(0, 2))
        self.assertEqual(report["rows"]["in"], 0)

    def test_member_of_an_always_null_object_is_empty(self):
        rules = {"columns": [{"name": "id"}, {"name": "payer.name"}]}
        report = self.clean_text('{"payer": null, "id": "A"}\n', rules)
        self.assertEqual(self.read_run_file(report, "clean.csv"), "id,payer.name\nA,\n")

    def test_keys_in_later_blocks_add_columns_in_order(self):
        generator = random.Random(5)
        objects = [
            {"id": f"A{index}", "amount": index,
             f"key{generator.randrange(index // 500 + 1)}": "v" * generator.randrange(1, 90)}
            for index in range(12000)
        ]
        expected = io.StringIO()
        names = list(dict.fromkeys(key for item in objects for key in item))
        writer = csv.DictWriter(expected, names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(item | {"amount": f"{item['amount']}.00"} for item in objects)
        for content in [format_lines(objects), json.dumps(objects), json.dumps(objects, indent=1)]:
            actual = self.read_run_file(self.clean_text(content), "clean.csv")
            self.assertTrue(actual == expected.getvalue(), content[:40])

    def test_single_line_and_multiline_rows_produce_identical_output(self):
        """Only single-line rows take the fast path."""
        generator = random.Random(9)
        amounts = [1.25, 1.234, 12, -0.5, 1e22, "1.234", "2.50", "1,5", None, "x", [1]]
        objects = [
            {"id": f"A{generator.randrange(2500)}", "payer": generator.choice([None, {"a": "é"}]),
             "amount": generator.choice(amounts + [3.75] * 30),
             "note": generator.choice(["a b", "c,d", "", "=1", "e\tf"] + ["g"] * 30)}
            for _ in range(3000)
        ]
        for options in [{}, {"decimal": ","}, {"decimal": "."}]:
            columns = [{"name": "id", "type": "id"},
                       {"name": "amount", "type": "decimal", **options}]
            rules = {"columns": columns, "dedupe": {"key": ["id"]}}
            results = []
            for content in [format_lines(objects), json.dumps(objects, indent=1)]:
                report = self.clean_text(content, rules, expected_exit_code=(0, 2, 3))
                results.append([report[key] for key in ["status", "rows", "totals"]])
            self.assertEqual(*results)


class InvalidJson(JsonCase):
    def test_invalid_line_quarantines_one_row_and_adds_no_column(self):
        for line in [
            '{"id": "B", "extra": 1', '{"id": "B', '"B", "amount": 2}', "[1]", '{"amount": NaN}',
            "Export started at 02:00",
            '{"id": "B"} 12', '{"id": "B"}{"id": "C"}', '{"amount": 1, "amount": 2}',
            '{"a.b": 1, "a": {"b": 2}}', r'{"id": "\ud83dx"}', '{"a":' * 65 + "1" + "}" * 65,
        ]:
            valid = '{"id": "A", "amount": 1, "amount": 1}\n'
            for number, content in [(2, f"{valid}{line}\n{valid}"), (1, f"{line}\n{valid * 2}")]:
                with self.subTest(line=line[:40], number=number):
                    report = self.clean_text(content)
                    self.assertEqual(self.read_rejects(report), {number: BAD_JSON})
                    self.assertEqual(
                        self.read_run_file(report, "clean.csv"), "id,amount\nA,1.00\nA,1.00\n")

    def test_invalid_line_is_corrected_with_an_object(self):
        report = self.clean_text('{"id": "A", "amount": 1}\n{"id": "B", "id": "C"}\n')
        self.assertIn("two different values", self.read_run_file(report, "quarantined.csv"))
        command = ["decide", "fix", "--note", "retyped", "2", "_row"]
        self.run_rowcall(*command, '{"total": 2}', expected_exit_code=64)
        self.run_rowcall(*command, '{"amount": 2.5, "id": "B\\"2"}')
        report = self.run_json("replay")
        self.assertEqual(self.read_run_rows(report, "clean.csv"), [["A", "1.00"], ['B"2', "2.50"]])

    def test_invalid_utf8_quarantines_one_row(self):
        report = self.clean_text(b'{"id": "A", "amount": 1}\n{"id": "B\xff", "amount": 2}\n')
        self.assertEqual(self.read_rejects(report), {2: ("quarantined", {"BAD_ENCODING"})})

    def test_array_truncated_at_any_offset_is_rejected(self):
        text = '[{"id": "A", "amount": 1},\n {"id": "]", "amount": [2]}\n]'
        for length in range(len('[{"id":'), len(text), 3):
            with self.subTest(length=length):
                self.assert_refused(text[:length], "cut short")

    def test_missing_key_and_wrapper_object_are_rejected(self):
        self.assert_refused('{"id": "A", "sum": 1}\n', 'missing the column "amount"', '"sum"')
        self.assert_refused(json.dumps({"data": OBJECTS}), "single object")

    def test_key_count_above_limit_is_rejected(self):
        self.assert_refused(json.dumps({f"k{index}": 1 for index in range(17000)}), "16383")


class Drafts(harness.Case):
    def test_digit_string_is_inferred_as_id(self):
        objects = [
            {"till": str(17 * index), "pieces": 17 * index, "amount": f"{index}.50"}
            for index in range(1, 30)
        ]
        self.write_file("in.json", json.dumps(objects, indent=2))
        self.run_rowcall("init", "in.json", "-r", "feed.json")
        types = [column["type"] for column in json.loads(self.read_file("feed.json"))["columns"]]
        self.assertEqual(types, ["id", "integer", "money"])
        self.assertEqual(self.run_clean("in.json")["rows"]["clean"], 29)
