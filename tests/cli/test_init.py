"""rowcall init on small statements yields the correct total or raises a question."""

import datetime
import gzip
import json
import os
import pty
import shutil
import subprocess
import unittest
from decimal import Decimal

import harness
import openpyxl


class DraftCase(harness.Case):
    def draft_rules(self, text, encoding="utf-8"):
        """Run init on `text`; set `rules`, `columns` (by name) and `questions` (their keys)."""
        (self.directory / "feed.json").unlink(missing_ok=True)
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        self.write_file("in.csv", text.encode(encoding))
        self.output = " ".join(self.run_rowcall("init", "in.csv", "-r", "feed.json").split())
        self.rules = json.loads(self.read_file("feed.json"))
        self.columns = {column["name"]: column for column in self.rules["columns"]}
        self.questions = [question["key"] for question in self.rules.get("questions", [])]

    def get_column_types(self):
        return [column.get("type", "text") for column in self.rules["columns"]]

    def assert_clean(self, rows, totals, quarantined=0):
        """Assert no questions, `rows` clean rows, and the clean stake `totals` by currency."""
        self.assertEqual(self.questions, [])
        self.report = report = self.run_clean()
        self.assertEqual(
            (report["rows"]["clean"], report["rows"]["quarantined"]), (rows, quarantined)
        )
        actual = {
            code: Decimal(t["clean"]) for code, t in report["totals"][report["stake"]].items()
        }
        self.assertEqual(
            {c: t for c, t in actual.items() if t}, {c: Decimal(t) for c, t in totals.items()}
        )

    def assert_only_question(self, key, clean=0):
        """Assert that `key` is the only question, and that `clean` rows are clean."""
        self.assertEqual(self.questions, [key])
        self.assertEqual(self.run_clean(expected_exit_code=(0, 2))["rows"]["clean"], clean)

    def answer_first_question(self, choice):
        question = self.rules["questions"][0]
        self.run_rowcall("decide", "set", question["key"], question["answers"][choice]["value"])

    def get_clean_column(self, column):
        return [row[column] for row in self.read_run_rows(self.run_clean(), "clean.csv")]


class Tables(DraftCase):
    def test_table_is_detected_below_title_and_wider_table(self):
        self.draft_rules(
            "Account statement\n\nFrom;To;Account;Opening;Closing;Currency\n"
            "01.03.2025;31.03.2025;4711;10,00;22,50;EUR\n\n"
            "Datum;Text;Betrag\n14.03.2025;Miete, März;-7,50\n15.03.2025;Lohn;20,00\n"
        )
        self.assertEqual(list(self.columns), ["Datum", "Text", "Betrag"])
        self.assertIn("line 6", self.output)

    def test_missing_header_is_detected(self):
        self.draft_rules('"03/14/2025","-5.25","*","","CAFE"\n"03/15/2025","100.00","*","","PAY"\n')
        self.assertEqual(self.get_column_types(), ["date", "money", "text", "text", "text"])
        self.assert_clean(2, {"": "94.75"})

    def test_missing_header_below_title_is_detected(self):
        self.draft_rules("Statement for account 12\n2025-03-14;Cafe;-5,25\n2025-03-15;Pay;100,00\n")
        self.assert_clean(2, {"": "94.75"})

    def test_delimiter_detection_ignores_single_column_decimal_commas(self):
        self.draft_rules("amount\n1,50\n22,25\n")
        self.assert_clean(2, {"": "23.75"})

    def test_text_only_table_is_detected(self):
        self.draft_rules("Staff list\nname,team\nAna,Sales\nBo,Support\n")
        self.assertEqual(list(self.columns), ["name", "team"])

    def test_years_are_accepted_as_column_names(self):
        self.draft_rules("region,2019,2021\nNorth,5,6\nSouth,7,8\n")
        self.assertEqual(list(self.columns), ["region", "2019", "2021"])

    def test_header_detection_ignores_text_row_within_data(self):
        self.draft_rules(
            "When,Who,Sum\n2025-03-14,A,1.00\nPending,B,unknown\n" + "2025-03-15,C,2.00\n" * 5
        )
        self.assert_clean(6, {"": "11"}, quarantined=1)

    def test_header_only_file_produces_rules(self):
        self.draft_rules("date,amount\n")
        self.assertEqual(list(self.columns), ["date", "amount"])

    def test_legacy_encodings_are_detected(self):
        for encoding, text in [
            ("windows-1252", "Überweisung für Bäckerei Müller, 5 €"),
            ("windows-1251", "Оплата товаров и услуг по карте в магазине у дома"),
            ("shift_jis", "カードでのお支払い、ありがとうございました"),
            ("utf-16", "Zoë"),
        ]:
            self.draft_rules(f"date;memo;amount\n2025-03-14;{text};5,00\n", encoding)
            if self.questions:
                self.run_clean(expected_exit_code=2)
                self.answer_first_question(0)
                self.run_rowcall("replay")
            self.assertEqual(self.get_clean_column(1), [text])


class Rows(DraftCase):
    def test_init_joins_continuation_rows_and_excludes_footnote(self):
        self.draft_rules(
            "Date,Details,Amount\n2025-03-14,Card,-5.00\n,North Cafe,\n2025-03-15,Card,-1.00\n"
            ",Kiosk,\nPrices include tax (19%).\n"
        )
        self.assert_clean(2, {"": "-6"})
        self.assertEqual(self.get_clean_column(1), ["Card North Cafe", "Card Kiosk"])

    def test_undated_amount_is_quarantined(self):
        self.draft_rules("Date,Details,Amount\n2025-03-14,A,1.00\n,B,2.00\n2025-03-15,C,4.00\n")
        self.assert_clean(2, {"": "5"}, quarantined=1)

    def test_balance_lines_are_excluded_from_transactions(self):
        self.draft_rules(
            "Date,Details,Amount\n,Opening balance,100.00\n2025-03-14,Balance gym,-5.00\n"
            "2025-03-15,Pay,9.00\nBalance at 15 March,,104.00\n"
        )
        self.assert_clean(2, {"": "4"})
        self.assertEqual(Decimal(self.report["totals"]["Amount"][""]["in"]), 4)

    def test_unverifiable_interior_balance_raises_question(self):
        self.draft_rules(
            "Date,Details,Amount\n2025-02-27,A,0.50\n2025-03-01,Opening balance,100.00\n"
            "2025-03-14,A,0.50\n"
        )
        self.assert_only_question("Details.drop_values", clean=3)
        self.answer_first_question(0)
        self.assertEqual(self.run_json("replay")["totals"]["Amount"][""]["clean"], "1.00")

    def test_table_is_detected_with_more_notes_than_rows(self):
        self.draft_rules(
            "Date,Memo,Amount\n2025-03-14,A,1.00\n\nFor your use only\nNot a tax form\n"
        )
        self.assert_clean(1, {"": "1"})

    def test_total_row_is_used_as_checksum(self):
        self.draft_rules(
            "Date,Details,Amount\n2025-03-14,A,1.00\n2025-03-15,B,2.00\nTotal balance,,9.00\n"
        )
        self.assertEqual(self.run_clean(expected_exit_code=2)["footers"][0]["result"], "differs")

    def test_extra_cells_are_joined_into_last_column(self):
        self.draft_rules("Date;Amount;Memo\n2025-03-14;1,00;a;b\n2025-03-15;2,00;c;d;e\n")
        self.assertEqual(self.get_clean_column(2), ["a b", "c d e"])

    def test_shifted_row_is_not_joined(self):
        self.draft_rules(
            "Date,Payee,Amount,Memo\n" + "2025-03-14,Ltd, Acme,1.00,a\n2025-03-15,B,2.00,b\n" * 2
        )
        self.assert_clean(2, {"": "4"}, quarantined=2)

    def test_truncated_row_is_not_padded(self):
        self.draft_rules("Date,Amount,Memo\n2025-03-14,1.00,a\n2025-03-15,2.00,b\n2025-03-16,12")
        self.assert_only_question("input.short_rows", clean=2)

    def test_retries_are_quarantined(self):
        rows = [f"e{n},{n}.00\n" for n in range(40)]
        self.draft_rules("event id,amount\n" + "".join(rows + rows[1:2]))
        self.assert_clean(40, {"": "780"}, quarantined=1)
        self.draft_rules("event id,amount\n" + "".join(rows) + "e1,7.00\n")
        self.assertNotIn("dedupe", self.rules)


class Types(DraftCase):
    def test_number_like_and_date_like_text_is_not_converted(self):
        self.draft_rules(
            "zip,card,customerId,size,sort code,day,qty,rate\n"
            "05401,4111111111111111,7,10.5.2,20-10-11,20250306,3,1.0613\n"
            "15344,5500000000000004,8,11.5.3,20-11-12,20250307,12,0.9108\n"
        )
        self.assertEqual(
            self.get_column_types(),
            ["id", "id", "id", "text", "text", "date", "integer", "decimal"],
        )

    def test_large_integer_amounts_are_inferred_as_money(self):
        self.draft_rules("Date,Amount\n2025-03-14,1500000\n2025-03-15,2500000\n")
        self.assert_clean(2, {"": "4000000"})

    def test_type_inference_includes_last_row(self):
        self.draft_rules("paid,amount\n" + "03/04/2025,1.00\n" * 30000 + "13/04/2025,0.125\n")
        self.assertEqual(
            (self.columns["paid"]["order"], self.columns["amount"]["scale"]), ("dmy", 3)
        )
        self.assertIn('"13/04/2025" on line 30002', self.output)

    def test_contact_and_country_columns_are_inferred(self):
        self.draft_rules(
            "mail,mobile,country\nA@x.org,+44 20 7946 0018,Germany\nb@x.org,+14155550132,usa\n"
        )
        self.assertEqual(
            self.read_run_rows(self.run_clean(), "clean.csv")[0], ["a@x.org", "+442079460018", "DE"]
        )


class Dates(DraftCase):
    def test_ambiguous_date_order_raises_question(self):
        self.draft_rules("Date,Amount\n03/04/2025,1.00\n05/04/2025,2.00\n")
        self.assert_only_question("Date.order")
        self.answer_first_question(1)
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv")[0][0], "2025-03-04"
        )

    def test_second_column_disambiguates_date_order(self):
        self.draft_rules("Booked,Valued,Amount\n03/04/2025,03/31/2025,1.00\n")
        self.assertEqual(self.get_clean_column(0), ["2025-03-04"])

    def test_mixed_date_order_column_does_not_disambiguate(self):
        self.draft_rules("Date,Amount\n13/04/2025,1.00\n04/13/2025,2.00\n03/04/2025,4.00\n")
        self.assert_only_question("Date.order", clean=2)

    def test_dotted_dates_default_to_day_first(self):
        self.draft_rules("Datum;Betrag\n03.04.25;1,00\n05.04.25;2,00\n")
        self.assertEqual(self.get_clean_column(0), ["2025-04-03", "2025-04-05"])
        self.draft_rules("Datum;Betrag\n03.04.2025;1,00\n03.14.2025;2,00\n")
        self.assertEqual(self.get_clean_column(0), ["2025-03-04", "2025-03-14"])

    def test_dotted_dates_with_ambiguous_year_position_raise_question(self):
        self.draft_rules("Date;Amount\n25.03.04;1,00\n25.03.19;2,00\n")
        self.assert_only_question("Date.formats")

    def test_two_digit_years_raise_question_only_if_ambiguous(self):
        self.draft_rules("Date,Amount\n02/03/25,1.00\n28/03/25,2.00\n")
        self.assertEqual(self.get_clean_column(0), ["2025-03-02", "2025-03-28"])
        self.draft_rules("Date,Amount\n25/03/02,1.00\n25/03/28,2.00\n")
        self.assert_only_question("Date.order")

    def test_alternative_date_formats_are_inferred(self):
        for cell in ("2025年3月14日", "14. 3. 2025", "14032025", "45730"):
            self.draft_rules(f"Date;Amount\n{cell};1,00\n")
            self.assertEqual(self.get_clean_column(0), ["2025-03-14"])
        self.draft_rules("Date;Amount\n03042025;1,00\n")
        self.assert_only_question("Date.formats")


class Amounts(DraftCase):
    def test_debit_and_credit_columns_are_inferred(self):
        for debit in ("40.00", "-40.00"):
            self.draft_rules(
                f"Date,Balance,Paid out,Paid in\n2025-03-14,60,{debit},\n2025-03-15,75,,15.00\n"
            )
            self.assert_clean(2, {"": "-25"})

    def test_running_balance_is_not_selected_as_stake(self):
        self.draft_rules(
            "20250314\t100,00\t95,50\t-4,50\n20250315\t95,50\t195,50\t100,00\n"
            "20250316\t195,50\t190,00\t-5,50\n"
        )
        self.assert_clean(3, {"": "90"})

    def test_sign_column_is_inferred(self):
        self.draft_rules("Datum;Af Bij;Bedrag (EUR)\n20250314;Af;40,00\n20250315;Bij;15,00\n")
        self.assert_clean(2, {"EUR": "-25"})

    def test_signed_amounts_require_no_sign_column(self):
        self.draft_rules("Date,Type,Amount\n2025-03-14,DEBIT,-40.00\n2025-03-15,CREDIT,15.00\n")
        self.assert_clean(2, {"": "-25"})

    def test_cr_and_dr_raise_question(self):
        self.draft_rules("Date,Amount\n2025-03-14,40.00 DR\n2025-03-15,15.00 CR\n")
        self.assert_only_question("Amount.negative")

    def test_single_ambiguous_separator_raises_question(self):
        self.draft_rules("Date;Amount;Rate\n2025-03-14;1.200;1.5\n2025-03-15;350;1.5\n")
        self.assert_only_question("Amount.decimal", clean=1)

    def test_currency_determines_decimal_scale(self):
        self.draft_rules('Date,Amount (JPY)\n2025-03-14,"1,200"\n')
        self.assert_clean(1, {"JPY": "1200"})
        self.draft_rules("Date,Amount,Currency\n2025-03-14,4.755,KWD\n2025-03-15,0.500,KWD\n")
        self.assert_clean(2, {"KWD": "5.255"})

    def test_foreign_currency_column_is_not_selected_as_row_currency(self):
        self.draft_rules(
            "Date,Amount,Original currency,Original amount\n2025-03-14,9.00,USD,10.00\n"
        )
        self.assert_clean(1, {"": "9"})
        self.assertEqual(self.columns["Original amount"]["currency_column"], "Original currency")

    def test_currencies_in_amount_cells_are_inferred(self):
        self.draft_rules("Date,Amount\n2025-03-14,€5.00\n2025-03-15,£7.00\n")
        self.assert_clean(2, {"EUR": "5", "GBP": "7"})
        self.draft_rules("Chequing (CAD)\nDate,Amount\n2025-03-14,$5.00\n")
        self.assert_clean(1, {"CAD": "5"})
        self.draft_rules("Date,Amount\n2025-03-14,¥500\n")
        self.assert_only_question("Amount.currency")

    def test_local_currency_symbol_is_inferred(self):
        self.draft_rules("Dato;Beløb;Valuta\n14.03.2025;12,50 kr.;DKK\n")
        self.assert_clean(1, {"DKK": "12.5"})
        self.draft_rules("Dato;Beløb\n14.03.2025;12,50 kr\n")
        self.assert_only_question("Beløb.symbols")
        self.answer_first_question(0)
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv"),
            [["2025-03-14", "12.50", "DKK"]],
        )

    def test_unknown_currency_unit_is_quarantined(self):
        self.draft_rules("amount,currency\n4.00,GBP\n5.00,GBP\n496,GBp\n")
        self.assert_clean(2, {"GBP": "9"}, quarantined=1)

    def test_plain_text_is_not_inferred_as_currency_code(self):
        self.draft_rules("DATE,TOP UP AMOUNT\n2025-03-14,5.00\n")
        self.assert_clean(1, {"": "5"})


class Command(DraftCase):
    STATEMENT = "Date,Valued,Amount\n03/04/2025,04/04/2025,1.00\n05/04/2025,06/04/2025,2.00\n"

    def test_init_does_not_overwrite_rules(self):
        self.write_file("in.csv", self.STATEMENT)
        self.write_file("in.json", "mine")
        self.run_rowcall("init", "in.csv", expected_exit_code=64)
        self.assertEqual(self.read_file("in.json"), "mine")

    def test_empty_file_produces_no_rules(self):
        self.write_file("in.csv", "")
        self.run_rowcall("init", "in.csv", expected_exit_code=2)
        self.assertFalse((self.directory / "in.json").exists())

    def test_stdin_copy_is_not_retained(self):
        (self.directory / "tmp").mkdir()
        compressed = gzip.compress(self.STATEMENT.encode())
        result = self.run_json(
            "init", "-", stdin=compressed, env={"TMPDIR": str(self.directory / "tmp")}
        )
        self.assertEqual((result["rules"], result["trial"]["rows"]["in"]), ("rules.json", 2))
        self.assertEqual(list((self.directory / "tmp").iterdir()), [])

    def test_init_profiles_all_files_in_directory(self):
        self.write_file("march/a.csv", self.STATEMENT)
        self.write_file("march/b.csv", "Amount;Valued;Date\n4.00;30/04/2025;29/04/2025\n")
        self.assertEqual(self.run_json("init", "march/")["questions"], [])
        self.assertEqual(self.run_clean("march", rules="march.json")["rows"]["clean"], 3)

    def test_second_data_sheet_raises_question(self):
        workbook = openpyxl.Workbook()
        for row in (["Office", "Staff"], ["Leeds", 4]):
            workbook.active.append(row)
        sheet = workbook.create_sheet("March")
        for row in (["Date", "Amount"], [datetime.date(2025, 3, 4), 1.234], ["2025-03-05", 2]):
            sheet.append(row)
        workbook.save(self.directory / "in.xlsx")
        result = self.run_json("init", "in.xlsx")
        self.assertEqual([question["key"] for question in result["questions"]], ["input.sheet"])
        self.assertEqual(result["trial"]["totals"]["Amount"][""]["clean"], "3.234")

    def test_similar_columns_share_one_interactive_prompt(self):
        self.write_file(
            "in.csv", "from,to,guest\n03/04/2025,04/05/2025,Ana\n05/06/2025,06/07/2025,Bo\n"
        )
        master_fd, slave_fd = pty.openpty()
        self.addCleanup(os.close, master_fd)
        self.addCleanup(os.close, slave_fd)
        os.write(master_fd, b"soon\n2\n")
        subprocess.run(
            [harness.PROGRAM, "init", "in.csv"],
            cwd=self.directory,
            stdin=slave_fd,
            stdout=slave_fd,
            stderr=slave_fd,
            timeout=60,
            check=True,
        )
        screen = b""
        while b"Wrote" not in screen:
            screen += os.read(master_fd, 4096)
        self.assertIn(b"1  day first: 3 April 2025", screen)
        self.assertIn(b"2 rows clean", screen)
        rules = json.loads(self.read_file("in.json"))
        self.assertEqual([column.get("order") for column in rules["columns"]], ["mdy", "mdy", None])
        self.assertFalse(rules.get("questions"))


if __name__ == "__main__":
    unittest.main()
