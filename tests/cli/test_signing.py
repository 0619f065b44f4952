"""A signed chain continues unsigned only on request, and may have several signers."""

import harness

CLEAN = ("clean", "in.csv", "-r", "feed.json")


class Signing(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.run_rowcall("keygen", "--key", "first")
        self.write_file("in.csv", "id,amount\na,1.00\n")
        self.run_rowcall(*CLEAN, "--key", "first")
        self.write_file("in.csv", "id,amount\nb,2.00\n")

    def test_write_commands_require_key_or_no_sign_option(self):
        for command, *arguments in (
            CLEAN,
            ["replay"],
            ["attest", "copy", "out.csv", "--", "cat"],
            ["prune", "--keep", "1"],
        ):
            self.run_rowcall(command, *arguments, expected_exit_code=64)
            self.assert_stderr_contains("signed receipt 1", "--no-sign")
            self.run_rowcall(command, "--no-sign", *arguments)
        self.run_rowcall("replay", "--dry-run")
        self.run_rowcall("replay", "--no-sign", "--key", "first", expected_exit_code=64)

    def test_no_sign_option_ignores_default_key(self):
        self.run_rowcall("keygen")
        self.run_rowcall(*CLEAN, "--no-sign")
        self.assertEqual(self.run_json("verify")["signed"], 1)

    def test_pub_option_is_repeatable(self):
        self.run_rowcall("keygen", "--key", "second")
        self.run_rowcall(*CLEAN, "--key", "second")
        self.run_rowcall("verify", "--pub", "first.pub", expected_exit_code=1)
        output = self.run_rowcall("verify", "--pub", "first.pub", "--pub", "second.pub")
        self.assertIn("first.pub or second.pub", output)
