"""Output for scripts: valid UTF-8, reason codes, and warnings on stderr."""

import os

import harness


class Messages(harness.Case):
    def test_non_utf8_file_name_produces_valid_outputs(self):
        name = os.fsdecode(b"caf\xe9.csv")
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file(name, "id,amount\n1,x\n")
        self.assertEqual(
            self.read_run_rows(self.run_clean(name), "quarantined.csv")[0][0], "caf\ufffd.csv"
        )

    def test_explain_prints_reason_codes(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "March\nid,amount\n1,x\n")
        self.run_clean()
        self.assertIn("[PREAMBLE]", self.run_rowcall("explain", "1"))
        self.assertIn("[NOT_A_NUMBER]", self.run_rowcall("explain", "3"))

    def test_open_questions_are_printed_to_stderr(self):
        self.write_file("in.csv", "Date,Amount\n03/04/2025,5.00\n05/06/2025,6.00\n")
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.run_clean(expected_exit_code=2)
        self.assert_stderr_contains("Open question", "03/04/2025")

    def test_drift_is_reported_on_stderr(self):
        self.write_file("feed.json", harness.BASE_RULES)
        for text, status in (("id,amount\n1,5\n", 0), ("id;amount\n2;5\n", 3)):
            self.write_file("in.csv", text)
            self.run_clean("in.csv", "--strict", expected_exit_code=status)
        self.assert_stderr_contains("Run 2 shows drift", "delimiter")
