"""Open questions: which ones init raises on typical exports, and when they hold a run."""

import datetime
import json
import unittest
from decimal import Decimal

import test_init


class QuestionCase(test_init.DraftCase):
    def assert_totals(self, report, expected):
        totals = report["totals"][report["stake"]]
        actual = {code: Decimal(total["clean"]) for code, total in totals.items()}
        self.assertEqual(
            {code: total for code, total in actual.items() if total},
            {code: Decimal(total) for code, total in expected.items()},
        )

    def assert_published(self, text, expected):
        """Assert that `text` publishes the totals `expected`, with no question or quarantine."""
        self.draft_rules(text)
        self.assertEqual(self.questions, [])
        report = self.run_clean()
        self.assertEqual(report["rows"]["quarantined"], 0)
        self.assert_totals(report, expected)

    def assert_held(self, text, key, totals_by_answer):
        """Assert that only question `key` holds `text`, and each answer's `totals_by_answer`."""
        for index, expected in enumerate(totals_by_answer):
            self.setUp()
            self.draft_rules(text)
            self.assertEqual(self.questions, [key])
            self.assertEqual(len(self.rules["questions"][0]["answers"]), len(totals_by_answer))
            held = self.run_clean(expected_exit_code=2)["held"]
            self.assertEqual([hold["key"] for hold in held], [f"question:{key}"])
            self.answer_first_question(index)
            report = self.run_json("replay")
            self.assertEqual(report["questions"], [])
            self.assert_totals(report, expected)


class Holds(QuestionCase):
    DECLINED = "Date,Status,Amount\n2025-03-14,Paid,4.00\n2025-03-15,Declined,9.00\n"

    def write_question(self, key, answers, columns, **rules):
        question = {"key": key, "text": "?", "answers": [{"value": value} for value in answers]}
        rules |= {"rowcall": 1, "columns": columns, "questions": [question], "limits": []}
        self.write_file("feed.json", json.dumps(rules))

    def test_publish_releases_hold(self):
        self.draft_rules(self.DECLINED)
        self.run_clean(expected_exit_code=2)
        self.run_rowcall("decide", "publish", "--note", "checked")
        self.assert_totals(self.run_json("replay"), {"": "13"})

    def test_delivery_without_affected_values_is_not_held(self):
        self.draft_rules(self.DECLINED)
        self.write_file("in.csv", "Date,Status,Amount\n2025-04-14,Paid,4.00\n")
        self.assertEqual(len(self.run_clean()["questions"]), 1)
        self.write_file("in.csv", "Date,Status,Amount\n2025-05-14, DECLINED ,4.00\n")
        self.run_clean(expected_exit_code=2)

    def test_quarantined_rows_do_not_hold_run(self):
        self.draft_rules(
            self.DECLINED.replace("2025-03-15", "2025-02-30") + "2025-03-16,Paid,1.00\n"
        )
        self.assertEqual(self.questions, ["Status.drop_values"])
        self.assert_totals(self.run_clean(), {"": "5"})

    def test_version_0_1_0_questions_are_supported(self):
        self.write_file("in.csv", "day,a,b\n2025-03-14,1.00,2.00\n")
        columns = [
            {"name": "day", "type": "date"},
            {"name": "a", "type": "money", "currency": "USD"},
            {"name": "b", "type": "money", "currency": "USD"},
        ]
        for key, answers, exit_code in [
            ("stake", ["a"], 2),
            ("day.type", ["date", "datetime"], 2),
            ("a.currency", ["USD", "CLP"], 2),
            ("b.currency", ["USD", "CLP"], 0),
            ("day.order", ["dmy", "mdy"], 0),
            ("a.decimal", [".", ","], 0),
            ("input.short_rows", ["pad", "quarantine"], 0),
            ("input.encoding", ["koi8-r", "windows-1252"], 0),
        ]:
            with self.subTest(key):
                self.write_question(key, answers, columns)
                self.run_clean("in.csv", "-w", key, expected_exit_code=exit_code)

    def test_ambiguous_currency_symbol_raises_question(self):
        self.draft_rules("Date,Amount\n2025-03-14,¥500\n")
        self.assert_only_question("Amount.currency")

    def test_undo_of_empty_answer_restores_rules(self):
        self.draft_rules(Signs.BROKER)
        self.run_clean(expected_exit_code=2)
        self.answer_first_question(1)
        self.run_rowcall("undo")
        self.assertEqual(json.loads(self.read_file("feed.json")), self.rules)


class UnbookedRows(QuestionCase):
    def test_pending_status_raises_question_in_each_language(self):
        for header, booked, pending in [
            ("Status", "Posted", "Pending"),
            ("Info", "Umsatz gebucht", "Umsatz vorgemerkt"),
            ("Statut", "Comptabilisé", "En attente"),
            ("Estado", "Completado", "Pendiente"),
            ("Stato", "Contabilizzato", "Non contabilizzato"),
            ("Status", "Bokförd", "Reserverat"),
            ("Статус", "Выполнен", "В обработке"),
            ("交易状态", "交易成功", "处理中"),
            ("Pending", "false", "true"),
        ]:
            with self.subTest(pending):
                self.assert_held(
                    f"Date;{header};Amount\n2025-03-14;{booked};4,00\n2025-03-15;{pending};9,00\n",
                    f"{header}.drop_values",
                    [{"": "4"}, {"": "13"}],
                )

    def test_unknown_status_in_subsequent_delivery_is_quarantined(self):
        self.assert_published(
            "Date,Status,Amount\n2025-03-14,Posted,4.00\n2025-03-15,POSTED,1.00\n"
            "2025-03-16,,1.00\n2025-03-17,N/A,1.00\n",
            {"": "7"},
        )
        self.write_file(
            "in.csv", "Date,Status,Amount\n2025-04-14,Posted,2.00\n2025-04-15,Failed,9.00\n"
        )
        report = self.run_clean()
        self.assertEqual(report["rows"]["quarantined"], 1)
        self.assert_totals(report, {"": "2"})

    def test_allowed_values_exclude_formulas(self):
        self.draft_rules(
            "Date,Status,Type,Amount\n2025-03-14,Posted,Debit,4.00\n2025-03-15,Posted,Credit,9.00\n"
            "2025-03-16,=A1,Credit,1.00\n2025-03-17,Posted,=A1,1.00\n"
        )
        self.assert_clean(2, {"": "5"}, quarantined=2)

    def test_description_column_is_not_inferred_as_status(self):
        self.assert_published(
            "Date,Description,Amount\n2025-03-14,Processing fee,-4.00\n"
            "2025-03-15,Cancelled flight refund,9.00\n2025-03-16,Patent Pending Bar,-1.00\n",
            {"": "4"},
        )

    def test_rows_without_balance_are_dropped_and_fees_subtracted(self):
        self.assert_published(
            "Type,Started Date,Description,Amount,Fee,Currency,State,Balance\n"
            "TOPUP,2025-03-14 10:00:00,Top-up,500.00,0.00,EUR,COMPLETED,500.00\n"
            "ATM,2025-03-15 10:00:00,Cash,-200.00,4.00,EUR,COMPLETED,296.00\n"
            "CARD_PAYMENT,2025-03-16 10:00:00,Taxi,-1.00,0.00,EUR,REVERTED,\n"
            "CARD_PAYMENT,2025-03-17 10:00:00,Cafe,-6.00,0.00,EUR,COMPLETED,290.00\n"
            "CARD_PAYMENT,2025-03-18 10:00:00,Shop,-30.00,0.00,EUR,PENDING,\n",
            {"EUR": "290"},
        )


class Signs(QuestionCase):
    BROKER = (
        "Date,Type,Total Amount\n2025-03-01,CASH TOP-UP,100.00\n2025-03-02,BUY - MARKET,80.00\n"
        "2025-03-03,SELL - MARKET,30.00\n2025-03-04,CUSTODY FEE,-1.00\n"
    )

    def test_unsigned_purchases_hold_run(self):
        self.assert_held(self.BROKER, "Type.map", [{"": "49"}, {"": "209"}])

    def test_unsigned_purchases_with_signed_withdrawals_hold_run(self):
        text = self.BROKER + "2025-03-05,CASH WITHDRAWAL,-9.00\n"
        self.assert_held(text, "Type.map", [{"": "40"}, {"": "200"}])

    def test_unsigned_purchase_near_end_of_file_holds_run(self):
        header, rows = self.BROKER.split("\n", 1)
        text = f"{header}\n" + "2025-02-14,DIVIDEND,1.00\n" * 3000 + rows
        self.assert_held(text, "Type.map", [{"": "3049"}, {"": "3209"}])

    def test_german_unsigned_withdrawals_hold_run(self):
        self.assert_held(
            "Datum;Transaktionsart;Betrag\n14.03.2025;Einzahlung;500,00\n"
            "15.03.2025;Sparplan;100,00\n16.03.2025;Auszahlung;50,00\n17.03.2025;Zinsen;1,00\n",
            "Transaktionsart.map",
            [{"": "351"}, {"": "651"}],
        )

    def test_unsigned_card_statement_holds_run(self):
        self.assert_held(
            "Date,Transaction Type,Amount\n2025-03-14,Purchase,50.00\n2025-03-15,Payment,20.00\n",
            "Transaction Type.map",
            [{"": "-30"}, {"": "70"}],
        )

    def test_unsigned_merchant_refunds_hold_run(self):
        self.assert_held(
            "Date,Type,Amount\n2025-03-14,Payment,50.00\n2025-03-15,Partial refund,20.00\n",
            "Type.map",
            [{"": "30"}, {"": "70"}],
        )

    def test_direction_keywords_in_description_hold_run(self):
        self.assert_held(
            "Date,Details,Amount\n2025-03-14,Salary March,900.00\n2025-03-15,ATM Leeds,20.00\n",
            "stake",
            [{"": "920"}],
        )

    def test_balance_disambiguates_signs(self):
        self.assert_published(
            "Date,Activity,Amount,Cash Balance\n2025-03-13,Deposit,100.00,100.00\n"
            "2025-03-14,Open Position,80.00,20.00\n2025-03-15,Position closed,30.00,50.00\n"
            "2025-03-16,Overnight fee,-1.00,49.00\n",
            {"": "49"},
        )

    def test_signs_are_inferred_for_labels_other_than_buy_and_sell(self):
        self.assert_published(
            "Date,Action,Amount\n2025-03-13,Deposit,100.00\n2025-03-14,Buy,80.00\n"
            "2025-03-15,Sell,30.00\n2025-03-16,Withdrawal,5.00\n2025-03-17,Dividend,1.00\n",
            {"": "46"},
        )

    def test_positive_card_charges_raise_no_question(self):
        self.assert_published(
            "Date,Type,Amount\n2025-03-13,Purchase,100.00\n2025-03-14,Payment,-80.00\n"
            "2025-03-15,Interest,3.00\n2025-03-16,Refund,-5.00\n2025-03-17,Fee,1.00\n",
            {"": "19"},
        )

    def test_signed_amounts_raise_no_question(self):
        self.assert_published(
            "Date,Type,Amount\n2025-03-13,Deposit,100.00\n2025-03-14,Card purchase,-80.00\n"
            "2025-03-15,Card purchase,3.00\n2025-03-16,Fee refund,5.00\n2025-03-17,Fee,-1.00\n",
            {"": "27"},
        )

    def test_debit_and_credit_labels_do_not_change_signed_amounts(self):
        self.assert_published(
            "Date,Type,Amount\n2025-03-13,Deposit,100.00\n2025-03-14,ATM deposit,80.00\n"
            "2025-03-15,Dividend payout,3.00\n2025-03-16,Reinvest Dividend,5.00\n"
            "2025-03-17,Reinvest Shares,-5.00\n2025-03-18,Purchase correction,1.00\n",
            {"": "184"},
        )

    def test_expense_list_raises_no_question(self):
        self.assert_published(
            "Date,Type,Amount\n2025-03-13,Purchase,100.00\n2025-03-14,ATM withdrawal,80.00\n"
            "2025-03-15,Bill payment,3.00\n2025-03-16,Annual fee,5.00\n",
            {"": "188"},
        )


class Fees(QuestionCase):
    def test_ambiguous_fee_holds_run(self):
        self.assert_held(
            "Date,Amount,Fee\n2025-03-14,100.00,3.00\n2025-03-15,50.00,\n",
            "derived.1.formula",
            [{"": "147"}, {"": "153"}, {"": "150"}],
        )

    def test_fee_in_different_currency_holds_run(self):
        self.assert_held(
            "Date,Amount (EUR),Fee (USD)\n2025-03-14,100.00,3.00\n", "stake", [{"EUR": "100"}]
        )

    def test_fee_with_separate_currency_column_holds_run(self):
        self.assert_held(
            "Date,Amount,Currency,Fee,Fee currency\n2025-03-14,100.00,EUR,3.00,EUR\n"
            "2025-03-15,50.00,EUR,,\n",
            "derived.1.formula",
            [{"EUR": "147"}, {"EUR": "153"}, {"EUR": "150"}],
        )

    def test_zero_fees_raise_no_question(self):
        self.assert_published("Date,Amount,Fee\n2025-03-14,100.00,0.00\n", {"": "100"})

    def test_net_column_is_selected_as_stake(self):
        self.assert_published(
            "created,currency,gross,fee,net\n2025-03-14,usd,100.00,3.20,96.80\n"
            "2025-03-15,usd,-20.00,0.00,-20.00\n",
            {"USD": "76.80"},
        )

    def test_total_including_fees_is_selected_as_stake(self):
        self.assert_published(
            "Date,Subtotal,Fees,Total\n2025-03-14,100.00,1.50,101.50\n", {"": "101.50"}
        )

    def test_payout_has_precedence_over_amount_with_tax(self):
        self.assert_published(
            "Datum;Betrag inkl. MwSt.;Gebühr;Auszahlung\n14.03.2025;20,00;0,28;19,72\n",
            {"": "19.72"},
        )

    def test_net_cash_has_precedence_over_proceeds(self):
        self.assert_published(
            "TradeDate,Proceeds,IBCommission,NetCash\n2025-03-14,-2000.00,-1.00,-2001.00\n",
            {"": "-2001"},
        )

    def test_outgoing_amount_after_fees_holds_run(self):
        self.assert_held(
            "Date,Direction,Fee,Amount (after fees)\n2025-03-14,OUT,1.20,98.80\n"
            "2025-03-15,IN,0.00,500.00\n",
            "derived.1.formula",
            [{"": "400"}, {"": "402.40"}, {"": "401.20"}],
        )

    def test_tax_is_not_inferred_as_fee(self):
        self.assert_published("Date,Amount,VAT\n2025-03-14,120.00,20.00\n", {"": "120"})

    def test_balance_disambiguates_fee(self):
        self.assert_published(
            "Date,Amount,Total fees,Running Balance\n2025-03-16,-10.50,0.50,68.50\n"
            "2025-03-15,-21.00,1.00,79.00\n2025-03-14,100.00,0.00,100.00\n",
            {"": "68.50"},
        )

    def test_fee_is_added_to_debits_and_credits(self):
        self.assert_published(
            "Date,Money In,Money Out,Fee,Balance\n2025-03-14,100.00,,,100.00\n"
            "2025-03-15,,-20.00,-1.50,78.50\n2025-03-16,,,-7.50,71.00\n",
            {"": "71"},
        )

    def test_quantity_price_product_identifies_included_fee(self):
        self.assert_published(
            "Date,Action,Quantity,Price,Commission,Amount\n"
            "2025-03-14,YOU BOUGHT,10,20.50,4.95,-209.95\n"
            "2025-03-15,YOU SOLD,5,21.00,4.95,100.05\n",
            {"": "-109.90"},
        )

    def test_quantity_price_product_identifies_separate_fee(self):
        self.assert_published(
            "Date,Side,Quantity,Price,Commission,Amount\n"
            "2025-03-14,Buy,10,20.50,4.95,205.00\n2025-03-15,Sell,5,21.00,4.95,105.00\n",
            {"": "-109.90"},
        )


class Columns(QuestionCase):
    def test_auxiliary_columns_raise_no_question(self):
        self.assert_published(
            "Date,Due,Amount,Original amount,Points\n"
            '2025-03-14,03/04/25,-5.00,-55 kr,"1,200"\n2025-03-15,05/04/25,9.00,99 kr,1.5\n',
            {"": "4"},
        )

    def test_summary_includes_all_currencies(self):
        self.draft_rules("Date,CAD$,USD$\n2025-03-14,1500.00,\n2025-03-16,,700.00\n")
        self.assertIn("USD 700.00", self.output)
        self.assertIn("USD 700.00", self.run_rowcall("clean", "in.csv", "-r", "feed.json"))

    def test_date_without_year_is_inferred_as_text(self):
        for header in ("date;payee;amount\n", ""):
            self.draft_rules(f"{header}30.12;Rent;-700,00\n02.01;Shop;-15,30\n14.01;Pay;2000,00\n")
            self.assertEqual(self.get_column_types(), ["text", "text", "money"])

    def test_small_amounts_are_not_inferred_as_dates(self):
        self.assert_published("Date,Amount\n2025-03-14,30.12\n2025-03-15,2.01\n", {"": "32.13"})

    def test_birth_date_resolves_to_past_year(self):
        for cell in ("23/04/57", "23-Apr-57", "23.04.57"):
            self.draft_rules(f"birth_date,salary\n{cell},3100.00\n")
            self.assertEqual(self.get_clean_column(0), ["1957-04-23"])

    def test_far_future_year_raises_question(self):
        if datetime.date.today().year >= 2058:
            self.skipTest("2068 is no longer far ahead")
        self.draft_rules("Hired,Salary\n23/04/68,3100.00\n")
        self.assert_only_question("Hired.pivot_year", clean=1)
        self.answer_first_question(0)
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv")[0][0], "1968-04-23"
        )

    def test_maturity_date_resolves_to_future_year(self):
        self.draft_rules("Maturity,Amount\n23/04/57,3100.00\n")
        self.assertEqual(self.get_clean_column(0), ["2057-04-23"])

    def test_decimal_scale_depends_on_row_currency(self):
        self.draft_rules("id,currency,amount\n1,USD,10.50\n2,KWD,0.125\n3,CLP,12.345\n")
        self.assertNotIn("scale", self.columns["amount"])
        self.assert_totals(self.run_clean(), {"USD": "10.50", "KWD": "0.125"})

    def test_fractional_yen_amounts_produce_explicit_scale(self):
        self.assert_published(
            "id,currency,amount\n1,USD,10.50\n2,JPY,99.25\n", {"USD": "10.50", "JPY": "99.25"}
        )


if __name__ == "__main__":
    unittest.main()
