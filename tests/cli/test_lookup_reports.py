"""Unmatched table rows, the keys of added columns, and the report's counts for each rule."""

import harness

ORDER_COLUMNS = [
    {"name": "order", "type": "id"},
    {"name": "gross", "type": "money"},
    {"name": "status", "drop_values": ["declined"]},
]
ORDER_LOOKUP = {"column": "order", "table": "orders.csv", "key": "id", "report_unmatched": True}


class RulesCase(harness.Case):
    def clean_text(self, text, columns, expected_exit_code=0, **rules):
        self.write_file("in.csv", text)
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": columns} | rules)
        if expected_exit_code:
            arguments = ["clean", "in.csv", "-r", "feed.json"]
            return self.run_rowcall(*arguments, expected_exit_code=expected_exit_code)
        return self.run_clean()


class UnmatchedRows(RulesCase):
    def test_quarantined_row_matches_and_dropped_row_does_not(self):
        self.write_file("orders.csv", "id,note\nO1,a\nO2,b\nO3,=1+1\n,no id\nO1,a\nO4,d\n")
        text = "order,gross,status\nO1,1.00,paid\nO2,x,paid\nO3,3.00,declined\nO9,1.00,paid\n"
        report = self.clean_text(text, ORDER_COLUMNS, lookups=[ORDER_LOOKUP])
        self.assertEqual(report["unmatched"], [{"table": "orders.csv", "rows": 3}])
        self.assertEqual(
            self.read_run_file(report, "unmatched.csv"),
            "_table,_line,id,note\norders.csv,4,O3,'=1+1\norders.csv,5,,no id\norders.csv,7,O4,d\n",
        )
        self.assertIn("3  orders.csv", self.run_rowcall("clean", "in.csv", "-r", "feed.json"))
        self.run_rowcall("verify", "--rerun")

    def test_several_tables_share_one_file(self):
        self.write_file("orders.csv", "id\nO1\n")
        self.write_file("states.csv", "state,id\npaid,1\nopen,2\n")
        states = ORDER_LOOKUP | {"column": "status", "table": "states.csv", "key": "state"}
        report = self.clean_text(
            "order,gross,status\nO1,1.00,paid\n", ORDER_COLUMNS, lookups=[ORDER_LOOKUP, states]
        )
        self.assertEqual([table["rows"] for table in report["unmatched"]], [0, 1])
        self.assertEqual(
            self.read_run_file(report, "unmatched.csv"),
            "_table,_line,id,state\nstates.csv,3,2,open\n",
        )


class AddedColumns(RulesCase):
    def test_column_keys_apply_to_table_cells(self):
        self.write_file("regions.csv", "from,to\nN,North\n")
        self.write_file("orders.csv", "id,Weight,sku,region,sum,unit\nO1,2 kg,7,n,\"1,200\",jpy\n")
        added = [
            {"name": "kg", "aliases": ["weight"], "type": "integer",
             "replace": [{"pattern": "kg$", "with": ""}]},
            {"name": "sku", "type": "id", "pad": 3},
            {"name": "region", "type": "category", "map": "regions.csv"},
            {"name": "fee", "type": "money", "optional": True, "default": "0"},
            {"name": "sum", "type": "money", "decimal": ".", "currency_column": "unit"},
            {"name": "unit", "type": "category", "builtin": "currencies"},
        ]
        report = self.clean_text(
            "order\nO1\n", ORDER_COLUMNS[:1], lookups=[ORDER_LOOKUP | {"add": added}]
        )
        self.assertEqual(
            self.read_run_rows(report, "clean.csv"),
            [["O1", "2", "007", "North", "0.00", "1200.00", "JPY"]],
        )
        self.assertEqual(report["totals"]["sum"]["JPY"]["clean"], "1200.00")
        self.assertIn("orders.csv line 2", self.run_rowcall("explain", "2"))
        self.run_rowcall("verify", "--rerun")

    def test_key_for_data_rows_is_refused(self):
        self.write_file("orders.csv", "id,total\nO1,1\n")
        lookup = ORDER_LOOKUP | {"add": [{"name": "total", "on_error": "drop"}]}
        self.clean_text("order\nO1\n", ORDER_COLUMNS[:1], 64, lookups=[lookup])
        self.assert_stderr_contains('"on_error" applies only to a column of the file')


class RuleCounts(RulesCase):
    def test_each_rule_has_a_count(self):
        self.write_file("orders.csv", "id\n0007\n")
        replacements = [{"pattern": unit, "with": ""} for unit in ("oz", "ounce", "ml")]
        columns = [
            {"name": "sku", "type": "id", "pad": 4, "case": "upper"},
            {"name": "size", "type": "decimal", "default": "1", "replace": replacements},
        ]
        report = self.clean_text(
            "sku,size\n7,2 oz\nab,3 oz\n0007,4 ounce\n8,\n",
            columns,
            lookups=[{"column": "sku", "table": "orders.csv", "key": "id"}],
            derived=[{"name": "double", "formula": "size * 2"}],
            checks=[{"name": "small", "rule": "size < 3"}],
        )
        self.assertEqual(
            {item["rule"]: item["rows"] for item in report["rule_counts"]},
            {"sku.pad": 2, "sku.case": 1, "size.replace.1": 2, "size.replace.2": 1,
             "size.replace.3": 0, "size.default": 1, "lookups.1": 2, "derived.1": 4,
             "checks.1": 2},
        )
        summary = self.run_rowcall("clean", "in.csv", "-r", "feed.json")
        self.assertRegex(summary, r"2 +replaced +size.replace.1")


class Explanations(RulesCase):
    def test_division_by_zero_has_advice_for_a_formula(self):
        columns = [{"name": name, "type": "integer"} for name in "ab"]
        self.clean_text("a,b\n1,0\n", columns, derived=[{"name": "c", "formula": "round(a/b, 2)"}])
        for arguments in (["explain", "2"], ["groups"]):
            output = self.run_rowcall(*arguments)
            self.assertIn("The formula divides by zero", output)
            self.assertNotIn("missing list", output)

    def test_pattern_row_is_linked_to_its_decision(self):
        columns = [{"name": "payee"}, {"name": "account", "source": "payee", "type": "category"}]
        self.clean_text("payee\nUBER EATS 1\nUBER TRIP 2\n", columns)
        self.run_rowcall("decide", "map", "account", "uber eats", "Food", "--match", "prefix")
        self.run_rowcall("decide", "map", "account", "ub.r", "Travel", "--match", "regex")
        self.run_rowcall("replay")
        rows = self.run_json("explain", "2", "3")
        self.assertEqual([[item["id"] for item in row["decisions"]] for row in rows], [[1], [2]])

    def test_iban_length_is_validated_per_country(self):
        text = "iban\nLY83002048000020100120361\nLY4100204800002010012036\n"
        report = self.clean_text(text, [{"name": "iban", "type": "iban"}])
        self.assertEqual(list(self.read_rejects(report)), [3])
