"""A table below the first holds the run; blank rows, section titles and bad rows do not."""

import shlex
import shutil

import harness

PEOPLE = "Name,City\nAna,Rome\nBen,Oslo\n"
PAYMENTS = "id,amount\nA1,5.00\nA2,6.00\n"
TEXT_RULES = harness.BASE_RULES | {"columns": [{"name": "Name"}, {"name": "City"}]}


class SecondTable(harness.Case):
    def clean_text(self, text, expected_exit_code, **input_rules):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        rules = TEXT_RULES if text.startswith("Name") else harness.BASE_RULES
        self.write_file("feed.json", rules | {"input": input_rules})
        self.write_file("in.csv", text)
        return self.run_clean(expected_exit_code=expected_exit_code)

    def test_table_without_shared_name_holds_run(self):
        for text, line in [
            (PEOPLE + "\nProduct,Colour\nLamp,red\nCable,black\n", 5),
            (PEOPLE + ",\nStock,\nShelf,Pieces\nLamp,4\nCable,12\n", 6),
            (PEOPLE + "Travel\nTrip,Fare\nRome,5.00\n", 5),
            (PAYMENTS + "\nItem,Surcharge\nLamp,4.00\nTotal,4.00\n", 5),
            (PAYMENTS + "Total,11.00\nVoucher,Worth\nV1,4.00\nV2,2.00\n", 5),
            (PAYMENTS + "Product,Price\nLamp,4.00\n", 4),
            (PEOPLE + ",\nGifts,\nRecipients,Outcome\nAna,Kept\n", 6),
            (PEOPLE + "Product,Colour\nLamp,red\nCable,black\n", 4),
            (PEOPLE + "Cy,Lima\n" * 200 + "item_name,Job_Title\nEd,cook\n", 204),
        ]:
            with self.subTest(text):
                holds = self.clean_text(text, 2)["held"]
                self.assertIn(("header", line), [(hold["kind"], hold["line"]) for hold in holds])

    def apply_suggested_rule(self):
        output = self.run_rowcall("groups", "--price")
        command = next(line for line in output.splitlines() if "decide set" in line)
        self.run_rowcall(*shlex.split(command[command.index("decide set"):]))
        return self.run_json("replay")

    def test_table_without_header_holds_run_and_can_be_skipped(self):
        for text, line, cause in [
            ("Total,14.00\n\nB1,4.00\n", 7, "below the file's total"),
            ("\nB1,9.00\nB2,5.00\n\nEnd of report\n", 6, "the same sum"),
            ("Total,14.00\nBy branch\nB1,9.00\nB2,5.00\nTotal,14.00\n", 7, "the same sum"),
            ("\nRent,2.00\nFood,7.00\n", 6, "other kinds of cells"),
            ("Scheduled payments\nB1,4.00\n", 5, "not booked"),
            ("Pending transactions,\nB1,4.00\n", 5, "not booked"),
            ("\nPending\nid,amount\nB1,4.00\nPosted\nA4,0.00\n", 6, "not booked"),
        ]:
            with self.subTest(text):
                [hold] = self.clean_text(PAYMENTS + "A3,3.00\n" + text, 2)["held"]
                self.assertEqual((hold["kind"], hold["line"]), ("header", line))
                self.assertIn(cause, hold["message"])
                report = self.apply_suggested_rule()
                self.assertEqual(report["totals"]["amount"][""]["clean"], "14.00")
                self.assertEqual(report["rows"]["clean"], 3 + ("A4" in text))

    def test_init_takes_no_row_of_free_text_as_the_header(self):
        rows = [f"part{index}.csv,{'unknown' if index == 50 else 'GPL-3.0'},"
                f"{'date and amount' if index == 50 else 'plain'},"
                "a balance column that repeats the header twice\n" for index in range(90)]
        rows[49] = 'part49.csv,"GPL"-3.0,plain,a stray quote\n'
        self.write_file("in.csv", "file,licence,layout,remark\n" + "".join(rows))
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.assertEqual(self.run_clean()["rows"]["in"], 90)

    def test_labels_above_dates_and_amounts_hold_run_without_a_blank_row(self):
        columns = [{"name": "day", "type": "date"}, {"name": "amount", "type": "money"}]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns})
        self.write_file("in.csv", "day,amount\n2025-03-14,5\nExpected,Reserved\n2025-03-18,7\n")
        [hold] = self.run_clean(expected_exit_code=2)["held"]
        self.assertEqual((hold["kind"], hold["line"]), ("header", 3))

    def test_text_in_two_number_columns_is_only_quarantined(self):
        columns = [{"name": "net", "type": "money"}, {"name": "tax", "type": "money"}]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns})
        self.write_file("in.csv", "net,tax\n1,2\nWaived,Waived\n3,4\nopen,later\n5,6\n")
        self.assertEqual(self.run_clean()["rows"]["quarantined"], 2)

    def test_other_rows_do_not_hold_run(self):
        for text in [
            PEOPLE + "\nCy,Mexico City\nDan,Bern\n\nEve,Graz\n",
            PEOPLE + "\nSouth\nCy,Lima\nDan,Quito\n",
            PEOPLE + "\nAna Price,Mexico City\nDan,Bern\n",
            PEOPLE + "Price,Mexico City\nDan,Bern\n",
            "Name,City\nOffice,Manager\nAna,Cook\n\nService,Team Manager\nBen,Driver\n",
            PAYMENTS + "Total,11.00\nid,amount\nA3,7.00\n",
            PAYMENTS + "Subtotal,11.00\n\nA3,7.00\nTotal,18.00\n",
            PAYMENTS + "Subtotal,11.00\nA3,7.00\nSubtotal,7.00\nA4,1.00\n",
            PAYMENTS + "\nA3,5.00\nA4,6.00\n",
            PAYMENTS + "March\nA3,7.00\nPending approval\n",
            PAYMENTS + "Planned maintenance,\nA3,7.00\n",
            PAYMENTS + "\nrent,waived\nfood,7.00\n",
            PAYMENTS + "\nA3,n/a\nA4,7.00\n",
            PAYMENTS + "\nSummary,Count,Share\nCard,2,100%\n",
            PAYMENTS + "\nKind,Count,Share\nCard,2,100%\n\nid,amount\nA3,7.00\n",
        ]:
            with self.subTest(text):
                self.assertEqual(self.clean_text(text, 0)["held"], [])

    def test_suggested_rule_drops_the_table_with_its_title(self):
        self.clean_text(PEOPLE + ",\nStock,\nShelf,Pieces\nLamp,4\n\nName,City\nCy,Lima\n", 2)
        report = self.apply_suggested_rule()
        self.assertEqual([row[0] for row in self.read_run_rows(report, "clean.csv")],
                         ["Ana", "Ben", "Cy"])
        self.assertEqual(self.read_rejects(report)[5], ("dropped", {"SKIPPED"}))
        self.assertIn("SKIPPED", self.run_rowcall("explain", 7))

    def test_table_in_a_later_block_holds_run_and_can_be_skipped(self):
        text = PAYMENTS + "A3,1.00\n" * 40000 + "\nItem,Price\n" + "Lamp,4.00\n" * 40000
        self.assertEqual([hold["line"] for hold in self.clean_text(text, 2)["held"]], [40005])
        report = self.clean_text(text, 0, skip_tables=["item,price"])
        self.assertEqual(report["totals"]["amount"][""]["clean"], "40011.00")
