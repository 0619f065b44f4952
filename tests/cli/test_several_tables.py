"""A table above the header holds the run; a title, key/value pairs or a summary does not."""

import shutil

import harness

TABLE = "id,amount,date,memo\nA1,5.00,2025-03-14,Shop\nA2,6.00,2025-03-15,Cafe\n"
MEETINGS = "Host,Guest,Purpose\nAna,Bell Trust,Schools\nBen,Dune Aid,Roads\n"


class SeveralTables(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)

    def get_hold_kinds(self, preamble):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        self.write_file("in.csv", preamble + TABLE)
        return [hold["kind"] for hold in self.run_clean(expected_exit_code=(0, 2))["held"]]

    def test_table_above_header_holds_run(self):
        for preamble in [
            "Meetings\n" + MEETINGS + "\nTravel\n",
            "Account,Main\n" + MEETINGS,
            "date,payee,cost\n2025-03-01,Fee,99.00\n\n",
            "Date,Fee\n\n14 Mar 2025,1.00\n15 Mar 2025,2.00\n",
            "Item,Count,Price\nCable,2,4.00\nPlug,1,2.00\nLamp,3,9.00\n",
            "14.03.25,Shop,5.00\n15.03.25,Cafe,6.00\n16.03.25,Bar,7.00\n",
            "Host,Guest\n" + "Ana,Bell Trust\n" * 40,
        ]:
            with self.subTest(preamble=preamble):
                self.assertEqual(self.get_hold_kinds(preamble), ["unread_table"])

    def test_summary_above_header_does_not_hold_run(self):
        for preamble in [
            "Name,Ana\nAccount,123\nFrom,2025-03-01\nTo,2025-03-31\nCurrency,EUR\n",
            "From:,2025-03-01,Branch:,12\nTo:,2025-03-31,Code:,7\nAt:,2025-04-01,Page:,1\n",
            "Account,Date,Available\n123,2025-03-31,11.00\n\n",
            "Currency,Opening,Closing\nEUR,1.00,2.00\nUSD,3.00,4.00\nGBP,5.00,6.00\n",
            "Item,Date,Value\nOpening balance,2025-03-01,1.00\nClosing balance,2025-03-31,9.00\n",
        ]:
            with self.subTest(preamble=preamble):
                self.assertEqual(self.get_hold_kinds(preamble), [])

    def test_init_does_not_merge_text_table_with_next_table(self):
        meetings = MEETINGS + "Cy,Elm Society,Clinics\n" * 45
        self.write_file(
            "in.csv", meetings + "\nTrip,Day,Fare\nA,2025-03-14,5.00\nB,2025-03-15,6.00\n"
        )
        (self.directory / "feed.json").unlink()
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.assertEqual(
            [hold["kind"] for hold in self.run_clean(expected_exit_code=2)["held"]],
            ["unread_table"],
        )

    def test_init_does_not_infer_header_from_text_row_with_keywords(self):
        for row in [
            "Amount due,North,Date missing\nBen,North,open\n",
            "\nAmount due,North,Date missing\nBen,North,open\n",
            "Amount due,Date missing,the invoice was sent again by post\n",
        ]:
            with self.subTest(row):
                rows = "Ana,North,open\n" * 5 + row + "Cy,North,12.50\n" * 3
                self.write_file("in.csv", "Who,Site,Remark\n" + rows)
                (self.directory / "feed.json").unlink()
                self.run_rowcall("init", "in.csv", "-r", "feed.json")
                self.assertIn('"Who"', self.read_file("feed.json"))

    def test_suggested_setting_releases_run(self):
        self.write_file("in.csv", MEETINGS + TABLE)
        [hold] = self.run_clean(expected_exit_code=2)["held"]
        self.assertIn("line 1: a table of 2 rows", hold["message"])
        self.run_rowcall("decide", "set", "input.check_preamble", "false")
        report = self.run_json("replay")
        self.assertEqual((report["held"], report["rows"]["clean"]), ([], 2))
