"""End-to-end runs on sample-data/, with and without a rules file."""

import harness


class SampleCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.copy_samples()


class WithRules(SampleCase):
    def test_two_decisions_release_payments_sample(self):
        first = self.run_clean("sample-data/payments.csv", rules="rules/payments.json")
        self.assertEqual([first["rows"][fate] for fate in harness.FATES], [567, 51, 2])
        self.assertEqual(first["totals"]["amount"]["USD"]["clean"], "36553.00")
        self.run_rowcall("decide", "set", "amount_raw.notation", "any")
        self.run_rowcall("decide", "map", "currency_unit", "USD_CENTS", "USD", "--factor", "0.01")
        second = self.run_json("replay")
        self.assertEqual(len(self.read_run_rows(second, "released.csv")), 15 + 12)
        self.assertEqual(second["totals"]["amount"]["USD"]["clean"], "66396.00")

    def test_customers_sample_contains_all_defect_types(self):
        report = self.run_clean("sample-data/customers.csv", rules="rules/customers.json")
        kinds = """AMBIGUOUS_NUMBER BAD_ENCODING BAD_QUOTE BLANK_ROW DUPLICATE FOOTER FORMULA
            INVALID_DATE INVALID_EMAIL INVALID_PHONE MANGLED_ID MISSING NOT_A_NUMBER OUT_OF_RANGE
            PATTERN PLACEHOLDER_DATE PREAMBLE REPEATED_HEADER SKIPPED TOO_PRECISE UNMAPPED
            WRONG_WIDTH"""
        self.assertEqual({reason["reason"] for reason in report["reasons"]}, set(kinds.split()))


class WithNoCommand(SampleCase):
    def test_statement_sample_produces_rules_and_total(self):
        self.assertIn("4,919.68", self.run_rowcall("sample-data/statement.csv"))
        self.assertEqual(
            len(self.read_file("statement.rowcall/latest/clean.csv").splitlines()), 1 + 19
        )

    def test_second_run_preserves_rules(self):
        self.run_rowcall("sample-data/statement.csv")
        edited = self.read_file("statement.json") + "\n"
        self.write_file("statement.json", edited)
        self.run_rowcall("sample-data/statement.csv")
        self.assert_stderr_contains("statement.json")
        self.assertEqual(self.read_file("statement.json"), edited)

    def test_default_command_returns_clean_exit_code(self):
        arguments = ["sample-data/payments.csv", "-r", "rules/payments.json"]
        self.run_rowcall(*arguments, "--expect", "amount=1", expected_exit_code=2)

    def test_piped_input_requires_rules(self):
        payments = self.read_file("sample-data/payments.csv")
        self.run_rowcall("-", stdin=payments, expected_exit_code=64)
        self.assert_stderr_contains("-r RULES")
        self.assertIn(
            "36,553.00", self.run_rowcall("-", "-r", "rules/payments.json", stdin=payments)
        )

    def test_missing_file_creates_no_output(self):
        self.run_rowcall("absent.csv", expected_exit_code=2)
        self.assert_stderr_contains("absent.csv")
        self.assertEqual(list(self.directory.glob("absent*")), [])
