"""dedupe.priority and dedupe.merge."""

import harness

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "source"},
    {"name": "day", "type": "date", "order": "dmy"},
    {"name": "phone"},
    {"name": "unit", "type": "category", "values": ["USD", "EUR"]},
    {"name": "amount", "type": "money", "currency_column": "unit"},
]
BY_SOURCE = [{"column": "source", "prefer": ["crm", "web"]}]


class Priorities(harness.Case):
    def clean_rows(self, *rows, name="in.csv", rules=None, expected_exit_code=0, **dedupe):
        dedupe = {"columns": COLUMNS, "dedupe": {"key": ["id"]} | dedupe}
        self.write_file("feed.json", harness.BASE_RULES | dedupe | (rules or {}))
        self.write_file(name, "\n".join(["id,source,day,phone,unit,amount", *rows, ""]))
        if expected_exit_code:
            return self.run_rowcall(
                "clean", name, "-r", "feed.json", expected_exit_code=expected_exit_code
            )
        return self.run_clean(name)

    def read_clean_lines(self, report):
        return self.read_run_file(report, "clean.csv").splitlines()[1:]

    def test_priorities_apply_in_order_and_unlisted_values_rank_last(self):
        priority = [*BY_SOURCE, {"column": "phone", "prefer": "filled"}]
        rows = ["A,fax,,1,,", "A,web,,2,,", "B,CRM,,,,", "B,web,,4,,", "C,,,,,", "C,fax,,6,,"]
        report = self.clean_rows(*rows, priority=priority)
        self.assertEqual(self.read_clean_lines(report), [rows[1], rows[2], rows[5]])

    def test_tie_without_keep_is_a_conflict(self):
        report = self.clean_rows("A,crm,,1,,", "A,crm,,2,,", priority=BY_SOURCE)
        self.assertEqual(report["rows"]["quarantined"], 2)

    def test_amounts_in_different_currencies_conflict(self):
        priority = [{"column": "amount", "prefer": "lowest"}]
        rows = ["A,,,,USD,1.00", "A,,,,EUR,2.00", "B,,,,USD,4.00", "B,,,,USD,3.00", "B,,,,,"]
        report = self.clean_rows(*rows, priority=priority, keep="first")
        self.assertEqual(self.read_clean_lines(report), [rows[3]])
        self.assertEqual(report["rows"]["quarantined"], 2)

    def test_invalid_priority_is_reported(self):
        for prefer, message in (("crm", 'list: ["crm"]'), ("highest", "no highest or lowest")):
            priority = [{"column": "source", "prefer": prefer}]
            self.clean_rows("A,,,,,", priority=priority, expected_exit_code=64)
            self.assert_stderr_contains(message)

    def test_merge_uses_top_ranked_duplicate_and_explain_reports_source(self):
        rows = ["A,fax,01/02/2025,1,USD,5.00", "A,web,,2,USD,6.00", "A,crm,,,,", "A,web,x,3,,"]
        report = self.clean_rows(*rows, priority=BY_SOURCE, keep="first", merge=True)
        self.assertEqual(self.read_clean_lines(report), ["A,crm,2025-02-01,2,,"])
        self.assertEqual(
            report["dedupe"]["keep"],
            "the best row by source, or else the first row, with its empty cells filled from the "
            "others",
        )
        explanation = self.run_rowcall("explain", 4)
        self.assertRegex(explanation, r"day .*merged from line 2")
        self.assertRegex(explanation, r"phone .*merged from line 3")
        self.run_rowcall("verify", "--rerun")

    def test_derived_columns_use_merged_cells(self):
        rules = {"derived": [{"name": "label", "formula": "upper(source)"}]}
        report = self.clean_rows("A,,,1,,", "A,web,,,,", keep="first", merge=True, rules=rules)
        self.assertEqual(self.read_clean_lines(report), ["A,web,,1,,,WEB"])

    def test_same_group_is_merged(self):
        self.clean_rows("A,web,,1,,", "B,crm,,,,", priority=BY_SOURCE, merge=True)
        self.run_rowcall("decide", "same", 2, 3)
        self.assertEqual(self.read_clean_lines(self.run_json("replay")), ["B,crm,,1,,"])

    def test_resent_rows_do_not_conflict_with_their_merged_row(self):
        rows = ["A,crm,,,,", "A,web,,2,,"]
        dedupe = {"keep": "first", "merge": True, "across": 3}
        self.clean_rows(*rows, **dedupe)
        report = self.clean_rows(rows[0], "B,,,,,", name="next.csv", **dedupe)
        self.assertEqual(self.read_rejects(report), {2: ("dropped", {"ALREADY_DELIVERED"})})
