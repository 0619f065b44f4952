"""Which rows count towards the `limits` of the rules."""

from harness import BASE_RULES, Case

TWO_AMOUNTS = [{"name": "net", "type": "money"}, {"name": "tax", "type": "money"}]


class Limits(Case):
    def test_row_with_same_reason_in_two_columns_is_counted_once(self):
        self.write_file("in.csv", "net,tax\nx,y\n1,2\n")
        limit = {"reason": "NOT_A_NUMBER", "max_rows": 1}
        self.write_file("feed.json", BASE_RULES | {"columns": TWO_AMOUNTS, "limits": [limit]})
        self.assertEqual(self.run_clean()["status"], "published")
        self.write_file("in.csv", "net,tax\nx,y\n1,z\n")
        self.run_clean(expected_exit_code=2)
        self.assert_stderr_contains("2 of 2 rows")

    def test_ratio_limit_counts_only_data_rows(self):
        self.write_file("feed.json", {"rowcall": 1, "columns": BASE_RULES["columns"]})
        self.write_file("in.csv", "id,amount,unit\n1,20.50,USD\nTotal,20.50,USD\n")
        self.assertEqual(self.run_clean()["rows"]["quarantined"], 1)

    def test_ratio_marginally_over_limit_is_not_printed_as_equal(self):
        self.write_file("feed.json", BASE_RULES | {"limits": [{"max_share": 0.3333}]})
        self.write_file("in.csv", "id,amount\n1,1\n2,2\n3,x\n")
        self.run_clean(expected_exit_code=2)
        self.assert_stderr_contains("1 of 3", "33.34%", "33.33%")
        self.assertIn('"not a number" in amount', " ".join(self.stderr.split()))
