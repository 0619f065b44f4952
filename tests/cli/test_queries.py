"""`groups`, `explain` and `values`."""

import shlex
import subprocess

import harness

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money", "currency_column": "unit", "max": "1000"},
    {"name": "unit", "type": "category", "values": ["USD"], "map": "units.csv"},
    {"name": "day", "type": "date", "order": "dmy", "on_error": "blank"},
]
INPUT = """Report for March
id,amount,unit,day,vendor
1, 5.00 ,usd,03/04/2025,Acme Ltd
2,4900,cents,N/A,"ACME
Ltd"
3,2000,USD,soon,Acme Ltd
4,3000,USD,,ACME LTD.
5,7,EURO,,Zenith
1,6,USD,,Zenith
6,abc,USD,,\x1b[31m
"""


class QueryCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("units.csv", "from,to,factor\ncents,USD,0.01\n")
        self.write_file("vendors.csv", "key,city\n1,Oslo\n2,Rome\n3,Bern\n4,Riga\n5,Linz\n6,Lyon\n")
        rules = {
            "columns": COLUMNS,
            "lookups": [{"column": "id", "table": "vendors.csv", "key": "key", "add": ["city"]}],
            "derived": [{"name": "gross", "formula": "amount + 1"}],
            "dedupe": {"key": ["id"], "keep": "first"},
        }
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("in.csv", INPUT)
        self.run_clean()


class Groups(QueryCase):
    def test_json_lists_values_with_unknown_amounts_first(self):
        groups = self.run_json("groups")
        values = [group["value"] for group in groups if group["fate"] == "quarantined"]
        self.assertEqual(values, ["EURO", "abc", "3000", "2000"])
        self.assertEqual(
            next(group for group in groups if group["value"] == "3000"),
            {
                "fate": "quarantined",
                "reason": "OUT_OF_RANGE",
                "column": "amount",
                "value": "3000",
                "rows": 1,
                "first_line": 7,
                "amounts": {"USD": "3000.00"},
                "suggestions": [],
            },
        )
        self.assertEqual({group["fate"] for group in groups}, {"quarantined", "dropped", "blanked"})

    def test_text_output_groups_values_by_pattern(self):
        self.assertRegex(self.run_rowcall("groups"), r"2 +USD 5,000\.00 +amount +2 like 9+")

    def test_groups_are_filtered_and_sorted(self):
        def get_values(*args):
            return [group["value"] for group in self.run_json("groups", *args)]

        self.assertEqual(get_values("--reason", "out_of_range", "--sort", "line"), ["2000", "3000"])
        self.assertEqual(get_values("--column", "DAY"), ["soon"])
        self.assertEqual(get_values("--search", "euro"), ["EURO"])
        self.assertEqual(get_values("--search", "%"), [])
        self.assertIn("No group matches", self.run_rowcall("groups", "--search", "%"))

    def test_rows_are_grouped_by_column(self):
        groups = self.run_json("groups", "--by", "column", "--column", "amount")
        self.assertEqual([group["rows"] for group in groups], [3])

    def test_invalid_choice_error_lists_valid_choices(self):
        for option, expected_message in [
            ("--by", "shape"),
            ("--sort", "rows"),
            ("--column", "vendor"),
        ]:
            self.run_rowcall("groups", option, "nope", expected_exit_code=64)
            self.assert_stderr_contains(expected_message)

    def test_groups_indicate_pending_decisions(self):
        self.run_rowcall("decide", "waive", 6, "--note", "a real invoice")
        self.run_rowcall("decide", "map", "unit", "EURO", "EUR", "--factor", 1)
        text = self.run_rowcall("groups")
        self.assertRegex(text, r"✓ .*EURO")
        self.assertRegex(text, r"~ .*out of range")
        self.assertRegex(text, r"\n {4}.*abc")


class Explain(QueryCase):
    def explain_line(self, line):
        (explanation,) = self.run_json("explain", line)
        return explanation

    def get_steps(self, line):
        return {
            cell["column"]: [(change["step"], change["result"]) for change in cell["changes"]]
            for cell in self.explain_line(line)["cells"]
        }

    def test_explain_lists_all_changes(self):
        first, second = self.get_steps(3), self.get_steps(4)
        self.assertEqual(first["amount"], [("trim", "5.00")])
        self.assertEqual(first["day"], [("parse", "2025-04-03")])
        self.assertEqual(first["city"], [("lookup", "Oslo")])
        self.assertEqual(first["gross"], [("derived", "6.00")])
        self.assertEqual(second["unit"], [("map", "USD")])
        self.assertEqual(second["amount"], [("parse", "4900"), ("factor", "49.00")])
        self.assertEqual(second["day"], [("missing", "")])

    def test_explain_accepts_any_line(self):
        self.assertEqual(
            [self.explain_line(n)["fate"] for n in (1, 2, 3)], ["dropped", "header", "clean"]
        )
        self.assertEqual(self.explain_line(5), self.explain_line(4))
        self.assertIn("in.csv lines 4 to 5: clean", self.run_rowcall("explain", "in.csv:5"))
        self.run_rowcall("explain", 11, expected_exit_code=64)

    def test_duplicate_references_keeper_line(self):
        (reason,) = self.explain_line(9)["reasons"]
        self.assertEqual((reason["reason"], reason["other_line"]), ("DUPLICATE", 3))

    def test_explain_lists_decisions_affecting_row(self):
        self.run_rowcall("decide", "fix", 10, "amount", "8", "--note", "from the invoice")
        self.run_rowcall("decide", "map", "unit", "euro", "EUR", "--factor", 1)
        self.assertEqual([d["pending"] for d in self.explain_line(10)["decisions"]], [True])
        self.run_rowcall("replay")
        self.assertEqual(self.get_steps(10)["amount"], [("fix", "8"), ("parse", "8.00")])
        self.assertIn("from the invoice", self.run_rowcall("explain", 10))
        touching = [[d["id"] for d in self.explain_line(n)["decisions"]] for n in (10, 8, 3)]
        self.assertEqual(touching, [[1], [2], []])

    def test_explain_supports_continuation_rows(self):
        columns = [{"name": "id"}, {"name": "amount", "type": "money"}, {"name": "memo"}]
        self.write_file(
            "b.json", harness.BASE_RULES | {"columns": columns, "input": {"continuation": "id"}}
        )
        self.write_file("b.csv", "id,amount,memo\n1,5.00,rent\n,,for May\n")
        self.run_clean("b.csv", rules="b.json")
        (explanation,) = self.run_json("explain", 2, "-w", "b.rowcall")
        self.assertEqual(explanation["cells"][2]["changes"][0]["step"], "continuation")
        self.assertEqual(explanation["cells"][2]["cleaned"], "rent for May")

    def test_sample_returns_distinct_clean_rows(self):
        self.assertEqual(
            [explanation["line"] for explanation in self.run_json("explain", "--sample", 9)], [3, 4]
        )
        self.assertIn(self.run_json("explain", "--sample", 1)[0]["line"], (3, 4))
        for args in ([], ["--sample", 0], [3, "--sample", 1]):
            self.run_rowcall("explain", *args, expected_exit_code=64)

    def test_control_characters_are_displayed(self):
        for args in (["explain", 10], ["values", "vendor"]):
            text = self.run_rowcall(*args)
            self.assertIn("␛[31m", text)
            self.assertNotIn("\x1b", text)


class Values(QueryCase):
    def test_values_lists_raw_and_cleaned_values(self):
        found = {v["value"]: v for v in self.run_json("values", "unit")}
        self.assertEqual(list(found), ["USD", "EURO", "cents", "usd"])
        self.assertEqual([found["USD"][n] for n in ("rows", "clean_rows")], [4, 0])
        self.assertEqual(found["cents"]["cleaned"], "USD")
        self.assertEqual(found["cents"]["amounts"], {"USD": "49.00"})
        self.assertEqual(found["EURO"]["reason"], "UNMAPPED")

    def test_values_lists_undeclared_and_lookup_columns(self):
        (zenith,) = self.run_json("values", "Vendor", "--search", "zen")
        self.assertEqual(zenith["amounts"], {"EURO": "7.00", "USD": "6.00"})
        self.assertEqual(self.run_json("values", "city")[0]["value"], "Oslo")
        self.run_rowcall("values", "nope", expected_exit_code=64)

    def test_cluster_merge_requires_decision(self):
        (cluster,) = self.run_json("values", "vendor", "--similar")
        self.assertEqual(cluster["target"], "Acme Ltd")
        self.assertEqual({v["value"] for v in cluster["values"][1:]}, {"ACME\nLtd", "ACME LTD."})
        command = self.run_rowcall("values", "vendor", "--similar").split("$ rowcall", 1)[1]
        self.assertEqual(self.run_json("values", "vendor", "--similar"), [cluster])
        shell_command = ["bash", "-c", shlex.quote(harness.PROGRAM) + command]
        subprocess.run(
            shell_command, cwd=self.directory, env=self.env, capture_output=True, check=True
        )
        self.run_rowcall("replay")
        self.assertEqual(self.run_json("values", "vendor", "--similar"), [])
