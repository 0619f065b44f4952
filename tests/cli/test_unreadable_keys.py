"""dedupe.across with keys that are unreadable or fixed, and with an altered clean.csv."""

import shutil

import harness

COLUMNS = [
    {"name": "state", "type": "category", "values": ["ok"]},
    {"name": "id", "type": "id", "required": True},
    {"name": "amount", "type": "money"},
]


class AcrossCase(harness.Case):
    def setUp(self):
        super().setUp()
        dedupe = {"key": ["id"], "across": 1}
        self.write_file("feed.json", harness.BASE_RULES | {"columns": COLUMNS, "dedupe": dedupe})

    def clean_delivery(self, rows, **options):
        self.write_file("in.csv", "state,id,amount\n" + rows)
        return self.run_clean(**options)

    def get_clean_ids(self, report):
        return [row[1] for row in self.read_run_rows(report, "clean.csv")]


class UnreadableKeys(AcrossCase):
    def test_row_with_unreadable_key_extends_key_lifetime(self):
        for row in ["ok,#N/A,5", "ok,,5", "ok,x,a,5", 'ok,"a,5']:
            with self.subTest(row):
                shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
                self.clean_delivery("ok,a,5\n")
                for index in range(3):
                    self.clean_delivery(f"ok,n{index},1\n{row}\n")
                report = self.clean_delivery("ok,a,5\nok,b,2\n")
                self.assertEqual(self.get_clean_ids(report), ["b"])

    def test_unrelated_row_with_unreadable_key_extends_no_lifetime(self):
        self.clean_delivery("ok,a,5\n")
        report = self.clean_delivery("ok,#N/A,6\nok,x,y,5\nok,b,1\n")
        self.assertEqual(report["dedupe"]["matched_deliveries"], [])


class FixedKeys(AcrossCase):
    def fix_key(self, line, key):
        self.run_rowcall("decide", "fix", line, "id", key, "--note", "checked")
        self.run_rowcall("replay")

    def test_unfixed_retry_is_already_delivered(self):
        self.clean_delivery("ok,z,1\nok,typo,5\n")
        self.fix_key(3, "a")
        for index in range(3):
            report = self.clean_delivery(f"ok,typo,5\nok,n{index},1\n")
            self.assertEqual(self.read_rejects(report), {2: ("dropped", {"ALREADY_DELIVERED"})})
        self.assertIn("line 3 of delivery 1", self.read_run_rows(report, "dropped.csv")[0][3])
        self.run_rowcall("verify", "--rerun")

    def test_other_row_with_the_incorrect_key_is_published(self):
        self.clean_delivery("ok,b,5\n")
        self.fix_key(2, "a")
        self.assertEqual(self.get_clean_ids(self.clean_delivery("ok,b,6\n")), ["b"])

    def test_retry_of_rows_that_shared_a_key_is_already_delivered(self):
        self.clean_delivery("ok,a,5\nok,a,6\n")
        self.fix_key(3, "b")
        report = self.clean_delivery("ok,a,5\nok,a,6\nok,c,7\n")
        self.assertEqual((self.get_clean_ids(report), report["rows"]["dropped"]), (["c"], 2))


class AlteredRuns(AcrossCase):
    def is_hold_predicted(self):
        return self.run_json("groups", "--price")[0]["advice"][0]["run_held"]

    def test_impact_uses_current_clean_csv_state(self):
        path = self.directory / self.clean_delivery("ok,a,5\n")["folder"] / "clean.csv"
        original = path.read_bytes()
        self.clean_delivery("ok,b,1\nokk,c,2\n")
        self.assertFalse(self.is_hold_predicted())
        path.unlink()
        self.assertTrue(self.is_hold_predicted())
        path.write_bytes(original + b"ok,c,2.00\n")
        self.assertTrue(self.is_hold_predicted())

    def test_impact_predicts_release_after_restore(self):
        path = self.directory / self.clean_delivery("ok,a,5\n")["folder"] / "clean.csv"
        original = path.read_bytes()
        path.unlink()
        self.clean_delivery("ok,b,1\nokk,c,2\n", expected_exit_code=2)
        self.assertTrue(self.is_hold_predicted())
        path.write_bytes(original)
        self.assertFalse(self.is_hold_predicted())
