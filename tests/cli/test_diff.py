"""rowcall diff: the rows and amounts released or withdrawn between two runs."""

import harness

HEADER = "id,amount\n"


class Diff(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", HEADER + "1,10.00\n2,x\n3,30.00\n")
        self.first_report = self.run_clean()

    def fix_amount_and_replay(self, line, amount):
        self.run_rowcall("decide", "fix", line, "amount", amount, "--note", "from the invoice")
        return self.run_json("replay")

    def test_diff_defaults_to_last_rerun(self):
        report = self.fix_amount_and_replay(2, "11.00")
        moved = self.run_json("diff", "--out", "out/")
        self.assertEqual((moved["from"], moved["to"]), (1, 2))
        for name, amount in (("released", "11.00"), ("withdrawn", "10.00")):
            self.assertEqual(moved[name], report["moved"][name])
            self.assertEqual(moved[name]["totals"], {"amount": {"": amount}})
            self.assertEqual(
                self.read_file(f"out/{name}.csv"), self.read_run_file(report, f"{name}.csv")
            )

    def test_two_run_diff_reports_net_change(self):
        self.fix_amount_and_replay(3, "2.00")
        self.fix_amount_and_replay(3, "20.00")
        self.run_rowcall("diff", "--out", "out")
        self.assertIn("1 row, 20.00", self.run_rowcall("diff", 1, 3, "--out", "out"))
        self.assertEqual(self.read_file("out/released.csv"), HEADER + "2,20.00\n")
        self.assertEqual(self.read_file("out/withdrawn.csv"), HEADER)
        self.assertEqual(len(list((self.directory / "out").iterdir())), 2)
        self.assertEqual(self.run_json("diff", 3, 1)["withdrawn"]["rows"], 1)
        self.assertEqual(
            self.run_json("diff", "--run", 2)["released"]["totals"]["amount"][""], "2.00"
        )

    def test_first_run_diff_reports_all_rows_as_released(self):
        moved = self.run_json("diff")
        self.assertEqual((moved["from"], moved["released"]["rows"]), (None, 2))

    def test_cross_delivery_diff_prints_warning(self):
        self.write_file("in.csv", HEADER + "1,10.00\n")
        self.run_clean()
        self.assertIn("another delivery", self.run_rowcall("diff", 1, 2))

    def test_held_run_releases_no_rows(self):
        self.run_clean("in.csv", "--expect", "amount=1.00", expected_exit_code=2)
        self.run_rowcall("diff", 1, 2, "--out", "out", expected_exit_code=2)
        self.assertFalse((self.directory / "out").exists())
        self.assertEqual(self.run_json("diff", 2, 1)["released"]["rows"], 0)

    def test_diff_fails_on_modified_base_run(self):
        path = self.directory / self.first_report["folder"] / "clean.csv"
        path.chmod(0o600)
        path.write_text(HEADER)
        self.run_rowcall("diff", expected_exit_code=1)
        self.run_rowcall("decide", "fix", 3, "amount", "2.00", "--note", "from the invoice")
        self.run_rowcall("replay", expected_exit_code=1)
        self.assert_stderr_contains("clean.csv has been changed")

    def test_invalid_arguments_return_exit_code_64(self):
        for arguments in (
            [1],
            [1, 9],
            ["one", "two"],
            [1, 1, "--run", 1],
            ["--out", "feed.rowcall/latest"],
        ):
            with self.subTest(arguments):
                self.run_rowcall("diff", *arguments, expected_exit_code=64)
