"""The next-step hints and the commands that are printed for pasting."""

import shlex

import harness

DATED = "paid on,amount\n03/04/2025,5.00\n05/06/2025,6.50\n"


class NextSteps(harness.Case):
    def run_printed_command(self, text, start, **kwargs):
        line = next(line for line in text.splitlines() if start in line)
        return self.run_rowcall(*shlex.split(line[line.index(start):])[1:], **kwargs)

    def test_init_output_ends_with_next_command(self):
        self.write_file("my bank.csv", "id,amount\n1,5.00\n2,6.50\n")
        output = self.run_rowcall("init", "my bank.csv", "-r", "bank.json")
        self.assertIn("Run 1 published", self.run_printed_command(output, "rowcall clean"))

    def test_default_command_prints_totals_once(self):
        self.write_file("in.csv", "id,amount\n1,5.00\n2,6.50\n")
        output = self.run_rowcall("in.csv")
        self.assertIn("Wrote in.json", output)
        self.assertNotRegex(output, "With these rules|rowcall clean")

    def test_answer_command_succeeds_with_two_workspaces(self):
        self.write_file("other.rowcall/review.db", "")
        self.write_file("a statement from the savings bank.csv", DATED)
        output = self.run_rowcall("a statement from the savings bank.csv", expected_exit_code=2)
        self.assertIn("paid on.order", self.run_printed_command(output, "rowcall decide set"))

    def test_hidden_total_prints_drop_command(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount\na,5\nb,6\nc,7\nTotal for March,18\n")
        self.run_clean(expected_exit_code=2)
        self.run_printed_command(self.run_rowcall("groups"), "rowcall decide drop 5")
        self.assertEqual(self.run_json("replay")["rows"]["clean"], 3)

    def test_summary_lists_seventh_reason_without_overflow_count(self):
        self.copy_samples()
        output = self.run_rowcall("clean", "sample-data/payments.csv", "-r", "rules/payments.json")
        self.assertIn("not a date", output)
        self.assertNotIn("more", output)

    def test_duplicates_are_grouped_by_key(self):
        self.write_file("feed.json", harness.BASE_RULES | {"dedupe": {"key": ["id", "amount"]}})
        self.write_file("in.csv", "id,amount\n1,5.00\n1,5.00\n")
        self.run_clean()
        self.assertRegex(self.run_rowcall("groups"), r"id \+ amount .* duplicate")

    def test_abbreviations_produce_merge_command(self):
        terms = ["Net Thirty Days"] * 2 + ["NTD", "Net Thirty", "thirty day"]
        terms += ["NTD/COD", "Net Sixty"]
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file(
            "in.csv", [["id", "amount", "terms"], *[[1, "1.00", term] for term in terms]]
        )
        self.run_clean()
        self.run_printed_command(
            self.run_rowcall("values", "terms", "Net Thirty Days"), "rowcall decide map"
        )
        self.run_rowcall("replay")
        remaining_values = {value["cleaned"] for value in self.run_json("values", "terms")}
        self.assertEqual(remaining_values, {"Net Thirty Days", "NTD/COD", "Net Sixty"})
        self.run_rowcall("values", "terms", "Net Ten", expected_exit_code=64)
        self.assert_stderr_contains("Net Ten", "--search")
