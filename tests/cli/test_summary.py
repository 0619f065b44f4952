"""The report and the printed summary of a run."""

import harness

RULES = harness.BASE_RULES | {"columns": [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money", "currency_column": "unit", "round": True},
    {"name": "unit", "type": "category", "builtin": "currencies"},
]}


class Summary(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)

    def get_normalized_output(self, *args, **kwargs):
        """Return stdout with whitespace collapsed, after checking that it fits the terminal."""
        text = self.run_rowcall(*args, **kwargs)
        self.assertEqual([line for line in text.splitlines() if len(line) > 80], [])
        return " ".join((text + self.stderr).split())

    def get_summary(self, rows, *flags, **kwargs):
        self.write_file("in.csv", "id,amount,unit\n" + rows)
        return self.get_normalized_output(
            "clean", "in.csv", "-r", "feed.json", *flags, **kwargs
        )

    def test_summary_lists_rows_totals_problems_and_next_step(self):
        output = self.get_summary("1,1200.004,USD\n2,5.00,EUR\n3,x,USD\n4,7.00,cents\n")
        for part in ("Rows EUR USD cents", "In 4 5.00 1,200.00 7.00",
                     "Quarantined 2 0.00 0.00 7.00",
                     "1 amount could not be read", "Rounding changed the total by USD -0.004",
                     "1 not in the table unit", "Next rowcall review"):
            self.assertIn(part, output)

    def test_multiple_currencies_and_large_sums_are_not_truncated(self):
        codes = "AUD BRL CAD CHF CZK DKK EUR GBP HKD INR MXN NOK PLN SEK USD".split()
        output = self.get_summary("".join(f"1,999999999999.00,{code}\n" for code in codes))
        self.assertEqual(output.count("999,999,999,999.00"), 24)
        self.assertIn("3 more units are in report.json", output)
        self.assertNotIn("Next", output)

    def test_hold_reports_expected_and_actual_values(self):
        output = self.get_summary("1,5.00,USD\n", "--expect", "amount=6.50", expected_exit_code=2)
        for part in ("is held, and nothing was published", "5.00", "6.50", "Next rowcall review"):
            self.assertIn(part, output)

    def test_rerun_reports_changed_rows(self):
        self.get_summary("1,5.00,USD\n2,x,EUR\n")
        self.run_rowcall("decide", "fix", 3, "amount", "20.00", "--note", "from the invoice")
        for flags in (["--dry-run"], []):
            output = self.get_normalized_output("replay", *flags)
            for part in ("Adjusted 20.00 0.00", "Released 1 row, EUR 20.00", "from 1 to 0 rows"):
                self.assertIn(part, output)

    def test_open_question_prints_command_per_answer(self):
        self.write_file("in.csv", "paid on,amount\n03/04/2025,5.00\n")
        self.run_rowcall("init", "in.csv", "-r", "draft.json")
        output = self.get_normalized_output(
            "clean", "in.csv", "-r", "draft.json", expected_exit_code=(0, 2)
        )
        for order in ("dmy", "mdy"):
            self.assertIn(f"rowcall decide set 'paid on.order' {order}", output)

    def test_control_characters_are_displayed(self):
        output = self.get_summary("1,5.00,\x1b[2J\n")
        self.assertNotIn("\x1b", output)
        self.assertIn("␛[2J", output)

    def test_drift_is_reported_and_strict_returns_exit_code_3(self):
        self.get_summary("".join(f"{41200 + n:07},1.00,USD\n" for n in range(30)), "--strict")
        rows = "".join(f"{41229 + n},1.00,USD\n" for n in range(30))
        output = self.get_summary(rows, "--strict", expected_exit_code=3)
        self.assertIn(
            "id was always 7 characters and is now 5 (41229): leading zeros lost?", output
        )

    def test_steps_reconcile_input_and_clean_totals(self):
        self.copy_samples()
        for name in ("payments", "customers"):
            report = self.run_clean(f"sample-data/{name}.csv", rules=f"rules/{name}.json")
            self.assertEqual(report["steps"][0]["rows_in"], report["rows"]["in"])
            self.assertEqual(report["steps"][-1]["rows_out"], report["rows"]["clean"])
            self.assertEqual(report["steps"][-1]["totals"], {
                column: {currency: total["clean"] for currency, total in totals.items()}
                for column, totals in report["totals"].items()})

    def test_changed_amounts_use_same_currencies_as_totals(self):
        self.write_file("feed.json", harness.BASE_RULES | {
            "columns": [{"name": "net", "type": "money", "currency_as": "unit"},
                        {"name": "fee", "type": "money", "currency": "GBP"},
                        {"name": "count", "type": "integer"}],
            "derived": [{"name": "gross", "formula": "count + net"}],
        })
        self.write_file("in.csv", "net,fee,count\n$5.00,1.00,x\nEUR 7.00,2.00,x\n")
        self.run_clean()
        self.run_rowcall("decide", "fix", 2, 3, "count", "1", "--note", "one each")
        report = self.run_json("replay")
        self.assertEqual(report["moved"]["released"]["totals"], {
            column: {currency: total["clean"] for currency, total in totals.items()}
            for column, totals in report["totals"].items()})
