"""attest --from, and running a step again."""

import harness

TOP = ("attest", "top", "top.csv", "--", "head", "-n", "3")
LAST = ("attest", "last", "last.csv", "--", "tail", "-n", "1")


class AttestSources(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.clean_delivery("a,1.00\nb,2.00\nc,3.00\n")

    def clean_delivery(self, rows, *args, **kwargs):
        self.write_file("in.csv", "id,amount\n" + rows)
        self.run_clean("in.csv", *args, **kwargs)

    def test_from_selects_run_or_step(self):
        self.run_rowcall(*TOP)
        self.clean_delivery("d,4.00\n")
        for source, expected in [("1", "c,3.00\n"), ("top", "b,2.00\n"), ("2", "d,4.00\n")]:
            self.run_rowcall(LAST[0], "--from", source, *LAST[1:])
            self.assertEqual(self.read_file("last.csv"), expected)
        self.run_rowcall("verify", "--data", "feed.rowcall/latest/clean.csv", "--run", "2")

    def test_source_without_output_fails(self):
        self.clean_delivery("d,4.00\n")
        self.run_rowcall("prune", "--keep", "1")
        self.clean_delivery("e,5.00\n", "--expect", "amount=1", expected_exit_code=2)
        for source, code, cause in [
            ("1", 64, "pruned"), ("3", 2, "held"), ("9", 64, "no run 9"), ("top", 64, "no step")
        ]:
            self.run_rowcall(LAST[0], "--from", source, *LAST[1:], expected_exit_code=code)
            self.assert_stderr_contains(cause)

    def test_repeated_step_replaces_changed_output(self):
        self.run_rowcall(*TOP)
        self.run_rowcall(*LAST)
        self.write_file("top.csv", "id,amount\nz,9.00\n")
        self.run_rowcall(*LAST, expected_exit_code=2)
        self.assert_stderr_contains('Run the step "top" again')
        self.assertIn("had been changed", " ".join(self.run_rowcall(*TOP).split()))
        receipt = self.run_json(*LAST)
        self.assertEqual((receipt["input"]["receipt"], receipt["replaces"]["changed"]), (4, False))
        self.assertEqual(self.read_file("last.csv"), "b,2.00\n")

    def test_repeated_step_reads_newer_run(self):
        self.run_rowcall(*TOP)
        self.run_rowcall(*LAST)
        self.clean_delivery("d,4.00\n")
        self.run_rowcall(*TOP)
        self.run_rowcall(*LAST)
        self.assertEqual(self.read_file("last.csv"), "d,4.00\n")
