"""rowcall init on the export formats of banks, card issuers and accounting packages."""

import unittest
from decimal import Decimal

import test_init


class StatementCase(test_init.DraftCase):
    def replay_with_answer(self, choice):
        """Answer the first question with `choice`, replay, and return the clean stake total."""
        self.answer_first_question(choice)
        self.report = report = self.run_json("replay")
        return sum(Decimal(t["clean"]) for t in report["totals"][report["stake"]].values())


class DebitsAndCredits(StatementCase):
    def test_balance_distinguishes_debits_from_credits(self):
        rows = [
            "2025-03-14,A,,50.00,150.00", "2025-03-15,B,7.00,,143.00", "2025-03-16,C,1.00,,142.00"
        ]
        for order in (rows, rows[::-1]):
            self.draft_rules("\n".join(order) + "\n")
            self.assert_clean(3, {"": "42"})

    def test_leading_integer_credit_column_is_inferred(self):
        self.draft_rules(
            "aa,bb,cc,dd\n2025-03-14,500,0,600\n2025-03-15,0,70,530\n2025-03-16,9,0,539\n"
        )
        self.assert_clean(3, {"": "439"})

    def test_debit_and_credit_without_balance_raise_question(self):
        self.draft_rules("2025-03-14,A,5.00,\n2025-03-15,B,,8.00\n")
        self.assert_only_question("derived", clean=2)
        self.assertEqual(self.replay_with_answer(1), -3)

    def test_minus_sign_identifies_debit_column(self):
        self.draft_rules("2025-03-14,A,,5.00\n2025-03-15,B,-8.00,\n")
        self.assert_clean(2, {"": "-3"})

    def test_negative_credits_preserve_sign(self):
        self.draft_rules("Date,Debit,Credit\n2025-03-14,5.00,\n2025-03-15,,-8.00\n")
        self.assert_clean(2, {"": "-3"})

    def test_empty_debit_credit_pair_is_ignored(self):
        self.draft_rules(
            "Date,FX out,Exchange in,Paid out,Paid in\n2025-03-14,,,5.00,\n2025-03-15,,,,8.00\n"
        )
        self.assert_clean(2, {"": "3"})

    def test_debit_credit_header_accepts_account_name(self):
        self.draft_rules(
            "Date,Out of account,Deposit to account\n2025-03-14,5.50,\n2025-03-15,,800\n"
        )
        self.assert_clean(2, {"": "794.5"})

    def test_account_numbers_in_debit_and_credit_columns_are_inferred_as_ids(self):
        self.draft_rules("Date,Debit,Credit,Amount\n2025-03-14,6400,1020,5.00\n")
        self.assertEqual(self.get_column_types(), ["date", "id", "id", "money"])
        self.assert_clean(1, {"": "5"})

    def test_currency_in_one_amount_column_applies_to_both_columns(self):
        self.draft_rules("Date,Debit,Credit\n2025-03-14,£5.00,\n2025-03-15,,8.00\n")
        self.assert_clean(2, {"GBP": "3"})

    def test_invalid_cell_does_not_select_balance_as_stake(self):
        self.draft_rules(
            "2025-03-14,5.00,15.00\n2025-03-15,1.50,16.50\n"
            "2025-03-16,2.25,18.75\n2025-03-17,?,19.00\n2025-03-18,?,20.00\n"
        )
        self.assert_clean(3, {"": "8.75"}, quarantined=2)

    def test_debit_and_credit_have_precedence_over_unsigned_amount(self):
        self.draft_rules("Date,Amount,Debit,Credit\n2025-03-14,5.00,5.00,\n2025-03-15,8.00,,8.00\n")
        self.assert_clean(2, {"": "3"})

    def test_outgoing_and_incoming_columns_are_inferred_as_debit_and_credit(self):
        self.draft_rules(
            "Datum,Betrag eingehend,Betrag ausgehend\n2025-03-14,0,5.00\n2025-03-15,8.00,0\n"
        )
        self.assert_clean(2, {"": "3"})

    def test_counter_is_not_inferred_as_balance(self):
        self.draft_rules("day,seen,step\n2025-03-14,7,1\n2025-03-15,8,1\n2025-03-16,9,1\n")
        self.assertNotIn("money", self.get_column_types())


class Signs(StatementCase):
    def test_balance_determines_label_signs(self):
        self.draft_rules(
            "Date,Kind,Amount,Balance\n2025-03-14,Q,5.00,95.00\n2025-03-15,W,20.00,115.00\n"
            "2025-03-16,Q,1.00,114.00\n"
        )
        self.assert_clean(3, {"": "14"})
        self.assertEqual(self.get_clean_column(1), ["Q", "W", "Q"])

    def test_undetermined_signs_raise_question(self):
        self.draft_rules(
            "Date,Amount,Balance\n2025-03-14,5.00,95.00\n"
            "2025-03-15,20.00,115.00\n2025-03-16,1.00,114.00\n"
        )
        self.assert_only_question("stake", clean=3)

    def test_unknown_sign_labels_raise_question(self):
        self.draft_rules(
            "Date,Type,Amount\n2025-03-14,Debit,5.00\n2025-03-15,Credit,20.00\n"
            "2025-03-16,Fee,1.00\n2025-03-17,Transfer,300.00\n"
        )
        self.assert_only_question("Type.values", clean=4)
        self.assertEqual(self.replay_with_answer(1), 14)

    def test_reversal_does_not_prevent_sign_column_inference(self):
        rows = "2025-03-14,D,5.00\n2025-03-15,C,1.00\n" * 3
        self.draft_rules(f"Date,D/C,Amount\n{rows}2025-03-16,C,-1.00\n")
        self.assert_clean(7, {"": "-13"})

    def test_card_types_are_not_inferred_as_sign_labels(self):
        self.draft_rules(
            "Date,Card funding,Amount\n2025-03-14,debit,5.00\n2025-03-15,credit,1.00\n"
        )
        self.assert_clean(2, {"": "6"})

    def test_payment_methods_are_not_inferred_as_sign_labels(self):
        self.draft_rules(
            "Date,Type,Amount\n2025-03-14,Debit,5.00\n"
            "2025-03-15,Credit,1.00\n2025-03-16,Cash,2.00\n"
        )
        self.assert_clean(3, {"": "8"})

    def test_debit_and_credit_suffixes_raise_question(self):
        for debit, credit in [(" S", " H"), ("D", "C"), (" (Dr)", " (Cr)"), (" DB", " CR")]:
            with self.subTest(debit):
                self.draft_rules(f"Date;Amount\n2025-03-14;5,00{debit}\n2025-03-15;1,00{credit}\n")
                self.assert_only_question("Amount.negative")
                self.assertEqual(self.replay_with_answer(0), -4)

    def test_buy_and_sell_labels_determine_sign(self):
        self.draft_rules("Date,Type,Value\n2025-03-14,Buy,5.00\n2025-03-15,Sell,8.00\n")
        self.assert_clean(2, {"": "3"})

    def test_purchase_only_amounts_and_prices_preserve_sign(self):
        self.draft_rules("Date,Type,Value\n2025-03-14,Buy,5.00\n2025-03-15,Buy,8.00\n")
        self.assert_clean(2, {"": "13"})
        self.draft_rules("Date,Type,Price\n2025-03-14,Buy,5.00\n2025-03-15,Sell,8.00\n")
        self.assert_clean(2, {"": "13"})

    def test_bilingual_sign_labels_are_recognized(self):
        self.draft_rules(
            "Date,Debit/Credit,Amount\n2025-03-14,Soll / Debit,5.00\n"
            "2025-03-15,Haben / Credit,8.00\n"
        )
        self.assert_clean(2, {"": "3"})

    def test_sign_column_with_unknown_labels_raises_question(self):
        self.draft_rules("Date,Sign,Amount\n2025-03-14,Q,5.00\n2025-03-15,W,8.00\n")
        self.assert_only_question("derived.1.formula", clean=2)

    def test_hours_are_not_inferred_as_credits(self):
        self.draft_rules("Date,Worked\n2025-03-14,1.50 H\n")
        self.assertEqual(self.get_column_types(), ["date", "text"])


class Stakes(StatementCase):
    def test_amount_after_fees_is_not_inferred_as_fee(self):
        self.draft_rules("Date,Fee amount,Amount after fees\n2025-03-14,0.20,5.00\n")
        self.assert_clean(1, {"": "5"})

    def test_card_billing_amount_is_selected_as_stake(self):
        self.draft_rules(
            "Date,Currency amount,Currency,Amount\n"
            "2025-03-14,1.00,EUR,11.00\n2025-03-15,5.00,NOK,5.00\n"
        )
        self.assert_clean(2, {"": "16"})

    def test_amount_matching_balance_delta_is_selected_as_stake(self):
        self.draft_rules(
            "Date,Price,Change,Balance\n2025-03-14,9.50,1.1234,1.1234\n"
            "2025-03-15,9.50,2.0001,3.1235\n2025-03-16,9.50,-1.0000,2.1235\n"
        )
        self.assert_clean(3, {"": "2.1235"})

    def test_signed_amount_has_precedence_over_unsigned_amount(self):
        self.draft_rules("Date,Value,Amount\n2025-03-14,5.00,-5.00\n2025-03-15,8.00,8.00\n")
        self.assert_clean(2, {"": "3"})

    def test_account_currency_amount_is_selected_as_stake(self):
        self.draft_rules(
            "Date,Paid amount,Paid currency,Billed amount,Billed currency\n"
            "2025-03-14,1.00,EUR,11.00,NOK\n2025-03-15,5.00,NOK,5.00,NOK\n"
        )
        self.assert_clean(2, {"NOK": "16"})

    def test_zero_column_is_not_selected_as_stake(self):
        self.draft_rules("Date,Other amount,Amount\n2025-03-14,0,5.00\n")
        self.assert_clean(1, {"": "5"})

    def test_countervalue_does_not_inherit_price_currency(self):
        self.draft_rules("Data,Divisa,Prezzo,Controvalore\n2025-03-14,USD,5.50,5.00\n")
        self.assert_clean(1, {"": "5"})

    def test_integer_amounts_are_inferred_without_header(self):
        self.draft_rules("2025-03-14;-400;HUF\n2025-03-15;1500;HUF\n")
        self.assert_clean(2, {"HUF": "1100"})

    def test_currency_aliases_are_recognized(self):
        self.draft_rules("日期,币种,金额\n2025-03-14,人民币,5.00\n")
        self.assert_clean(1, {"CNY": "5"})
        self.draft_rules("日期,金额(元)\n2025-03-14,¥5.00\n")
        self.assert_clean(1, {"CNY": "5"})
        self.draft_rules("Date,CAD$\n2025-03-14,5.00\n")
        self.assert_clean(1, {"CAD": "5"})

    def test_dollars_with_decimal_comma_raise_question(self):
        self.draft_rules("Fecha;Monto\n2025-03-14;$1.200.000\n")
        self.assert_only_question("Monto.currency", clean=1)

    def test_japanese_input_does_not_infer_decimal_comma(self):
        self.draft_rules('日付,金額\n2025/3/14,"4,000"\n')
        self.assert_clean(1, {"": "4000"})


class Lines(StatementCase):
    ROWS = "2025-03-14,Total Energies,-5.00\n2025-03-15,Pay,9.00\n"

    def assert_total(self, text):
        self.draft_rules(text)
        self.assert_clean(2, {"": "4"})
        self.assertEqual(Decimal(self.report["totals"]["Amount"][""]["in"]), 4)

    def test_sum_rows_are_excluded_from_total(self):
        for lines in (
            ",Total debits,-5.00\n,Total credits,9.00\n", ",,4.00\n", ",Net movement,4.00\n"
        ):
            self.assert_total(f"Date,Payee,Amount\n{self.ROWS}{lines}")

    def test_final_amount_not_matching_sum_is_quarantined(self):
        for line in (",,4.01\n", ",Total Energies,7.00\n", ",Pay,-4.00\n"):
            self.draft_rules(f"Date,Payee,Amount\n{self.ROWS}{line}")
            self.assert_clean(2, {"": "4"}, quarantined=1)

    def test_sum_with_ambiguous_label_is_quarantined(self):
        self.draft_rules(
            "Payee,Date,Amount\nAcme,2025-03-14,1.00\nBolt,2025-03-15,3.00\nAcme,,4.00\n"
        )
        self.assert_clean(2, {"": "4"}, quarantined=1)

    def test_sum_below_quarantined_row_is_dropped(self):
        self.draft_rules(f"Date,Payee,Amount\n2025-02-30,Cafe,1.00\n{self.ROWS},,5.00\n")
        self.assert_clean(2, {"": "4"}, quarantined=1)

    def test_total_after_section_name_is_quarantined(self):
        self.draft_rules(
            "Fees,Currency,Date,Amount\nFees,USD,2025-03-14,1.00\nFees,USD,2025-03-15,3.00\n"
            "Fees,Total,,4.00\nFees,Total Fees in EUR,,3.70\n"
        )
        self.assert_clean(2, {"USD": "4"}, quarantined=2)
        self.assertEqual(list(self.report["totals"]["Amount"]), ["USD"])

    def test_separator_lines_are_excluded_from_data(self):
        self.assert_total(f"Date,Payee,Amount\n----,-----,------\n{self.ROWS}")
        self.draft_rules(f"Date,Payee,Amount\n----,Cafe,1.00\n{self.ROWS}")
        self.assert_clean(2, {"": "4"}, quarantined=1)

    def test_header_detection_skips_narrow_title(self):
        self.draft_rules(
            "Ana Lima,**** 12,Gold\n2025-03-14,Cafe,5.00,x,1,5.00\n2025-03-15,Bar,2.00,x,1,2.00\n"
        )
        self.assertIs(self.rules["input"]["header"], False)

    def test_account_headings_and_subtotals_are_excluded(self):
        self.assert_total(
            ",Date,Amount\nChecking,,\n,2025-03-14,-5.00\nTotal for Checking,,-5.00\n"
            "Savings,,\n,2025-03-15,9.00\nTotal for Savings,,9.00\n"
        )

    def test_headings_and_notes_are_excluded(self):
        self.assert_total(f"Date,Payee,Amount\nPosted transactions\n{self.ROWS}\nDisclaimer:\n")
        self.assert_total(f"Date,Payee,Amount\n{self.ROWS}Balance,2025-03-31,104.00\n")
        self.assert_total(
            f"Date,Payee,Amount\n{self.ROWS}\n,,,These figures are for your information only.\n"
        )

    def test_dropping_heading_preserves_pending_rows(self):
        self.draft_rules(f"Date,Payee,Amount\nPending,,\nPending,Cafe,2.00\n{self.ROWS}")
        self.assert_clean(2, {"": "4"}, quarantined=2)

    def test_total_includes_row_without_balance(self):
        self.assert_total(
            "Date,Amount,Balance\n2025-03-15,9.00,Processing\n2025-03-14,-5.00,95.00\n"
        )

    def test_failed_payments_raise_question(self):
        self.draft_rules("Date,Status,Amount\n2025-03-14,Paid,4.00\n2025-03-15,Declined,9.00\n")
        self.assert_only_question("Status.drop_values", clean=2)
        self.assertEqual(self.replay_with_answer(0), 4)

    def test_infrequent_long_row_raises_question(self):
        self.draft_rules("Date,Amount,Memo\n2025-03-14,1.00,Cafe, Leeds\n2025-03-15,3.00,Pay\n")
        self.assert_only_question("input.long_rows", clean=1)
        self.assertEqual(self.replay_with_answer(0), 4)


class Dates(StatementCase):
    def test_non_english_month_names_are_parsed(self):
        for cells in [
            ("3 févr. 2025", "4 mars 2025"),
            ("3. Februar 2025", "4. MÄRZ 2025"),
            ("03/Fev/2025", "04/Mar/2025"),
            ("3 de febrero de 2025 10:15", "4 de mar. de 2025 09:00"),
            ("3 февраля 2025 г.", "4 марта 2025 г."),
        ]:
            self.draft_rules("Date;Amount\n" + "".join(f"{cell};1,00\n" for cell in cells))
            self.assertEqual(
                [day[:10] for day in self.get_clean_column(0)], ["2025-02-03", "2025-03-04"]
            )

    def test_alternative_datetime_formats_are_inferred(self):
        for cell in (
            "14.03.2025 10.15", "2025-03-14t10:15:00z", "Fri Mar 14 10:15:00 UTC 2025",
            "14.03.25, 10:15", "2025-03-14;10:15:00", "20250314;101500"
        ):
            self.draft_rules(f'Date;Amount\n"{cell}";1,00\n')
            self.assertEqual(self.get_clean_column(0)[0][:16], "2025-03-14T10:15")

    def test_equal_day_and_month_raise_no_question(self):
        self.draft_rules("Date;Amount\n02.02.2025;1,00\n03.02.2025;2,00\n")
        self.assert_clean(2, {"": "3"})
        self.assertEqual(self.get_clean_column(0), ["2025-02-02", "2025-02-03"])

    def test_zero_date_is_parsed_as_missing(self):
        self.draft_rules("0,OPEN,100.00\n20250314,Cafe,-5.00\n20250315,Pay,9.00\n")
        self.assert_clean(2, {"": "4"}, quarantined=1)

    def test_timezone_does_not_shift_transaction_month(self):
        self.draft_rules("Date,Amount\n2025-03-31 22:00:00 -0400,1.00\n")
        self.assertEqual((self.get_clean_column(0), self.questions), (["2025-03-31"], []))

    def test_non_gregorian_years_are_inferred_as_text(self):
        for cell in ("14/03/2568", "1403/12/24"):
            self.draft_rules(f"Date,Amount\n{cell},1.00\n")
            self.assertEqual(self.get_clean_column(0), [cell])
            self.assertIn("another calendar", self.output)


if __name__ == "__main__":
    unittest.main()
