"""The balance check, overlapping statements, and the rules that init drafts for them."""

import json
from decimal import Decimal

import harness

HEADER = "Date,Payee,Amount,Balance\n"
MARCH = [
    "2025-03-02,Rent,-700.00,500.00\n",
    "2025-03-03,Cafe,-4.00,496.00\n",
    "2025-03-04,Grocer,-41.68,454.32\n",
    "2025-03-05,Salary,1000.00,1454.32\n",
    "2025-03-06,Books,-30.00,1424.32\n",
    "2025-03-07,Fuel,-60.00,1364.32\n",
]
RULES = harness.BASE_RULES | {
    "columns": [
        {"name": "Date", "type": "date"},
        {"name": "Payee"},
        {"name": "Amount", "type": "money"},
        {"name": "Balance", "type": "money"},
    ],
    "balance": {"column": "Balance"},
}
OFX = (
    "OFXHEADER:100\n\n<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS><CURDEF>USD\n"
    "<BANKTRANLIST><DTSTART>2025{month}01<DTEND>2025{month}28\n"
    "<STMTTRN><DTPOSTED>2025{month}10<TRNAMT>-5.00</STMTTRN></BANKTRANLIST>\n"
    "<LEDGERBAL><BALAMT>33.00<DTASOF>20250601</LEDGERBAL>\n"
    "</STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>\n"
)
MT940 = (
    ":20:REF\n:25:NL00BANK0123456789\n:28C:{number}/1\n:60F:C2503{day}EUR{opening}\n"
    ":61:2503{day}03{day}D25,50NTRFNONREF\n:86:Grocer\n:62F:C2503{day}EUR{closing}\n-\n"
)


class BalanceCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)

    def clean_rows(self, rows, name="in.csv", header=HEADER, **kwargs):
        self.write_file(name, header + "".join(rows))
        return self.run_clean(name, **kwargs)

    def get_total(self, report):
        (total,) = report["totals"][report["stake"]].values()
        return Decimal(total["clean"])

    def get_results(self, report):
        return [balance["result"] for balance in report["balances"]]

    def assert_held(self, report, line, *fragments):
        (hold,) = report["held"]
        self.assertEqual((hold["kind"], hold["line"]), ("balance", line))
        for fragment in fragments:
            self.assertIn(fragment, hold["message"])


class WithinFile(BalanceCase):
    def test_report_summary_and_export_include_balance_sum(self):
        report = self.clean_rows(MARCH)
        expected = {"account": "", "currency": "", "opening": "1200.00", "movement": "164.32",
                    "closing": "1364.32", "result": "matched"}
        self.assertEqual(report["balances"], [expected])
        summary = self.run_rowcall("clean", "in.csv", "-r", "feed.json")
        self.assertIn("1,200.00 + 164.32 = 1,364.32 (matched)", summary)
        self.run_rowcall("export", "out.html")
        self.assertRegex(self.read_file("out.html"), r"(?s)Balances.*1,200\.00.*1,364\.32.*matched")

    def test_missing_row_holds_run(self):
        report = self.clean_rows(MARCH[:2] + MARCH[3:], expected_exit_code=2)
        self.assert_held(report, 4, "1,454.32", "1,496.00", "-41.68")

    def test_sign_error_holds_run_until_fixed(self):
        rows = [row.replace("-41.68", "41.68") for row in MARCH]
        self.assert_held(self.clean_rows(rows, expected_exit_code=2), 4, "twice the amount")
        self.run_rowcall("decide", "fix", "4", "Amount", "--note", "as on paper", "--", "-41.68")
        self.assertEqual(self.get_results(self.run_json("replay")), ["matched"])

    def test_dropping_duplicate_row_releases_run(self):
        report = self.clean_rows(MARCH[:3] + MARCH[2:], expected_exit_code=2)
        self.assert_held(report, 5, "may be doubled")
        self.run_rowcall("decide", "drop", "5", "--note", "doubled")
        self.assertEqual(self.get_total(self.run_json("replay")), Decimal("164.32"))

    def test_dropping_booked_row_preserves_balance_chain(self):
        self.clean_rows(MARCH)
        self.run_rowcall("decide", "drop", "4", "--note", "private")
        self.assertEqual(self.get_results(self.run_json("replay")), ["matched"])

    def test_unparsable_amount_defers_balance_check(self):
        report = self.clean_rows([row.replace("-41.68", "TBD") for row in MARCH])
        self.assertEqual(self.get_results(report), ["not checked"])
        self.run_rowcall("decide", "fix", "4", "Amount", "--note", "as on paper", "--", "-40.00")
        self.assert_held(self.run_json("replay", expected_exit_code=2), 4, "-1.68")

    def test_chain_in_unknown_currency_does_not_hide_break(self):
        columns = [*RULES["columns"][:2],
                   {"name": "Amount", "type": "money", "currency_column": "Unit"},
                   {"name": "Balance", "type": "money", "currency_column": "Unit"},
                   {"name": "Unit", "type": "category", "builtin": "currencies"}]
        self.write_file("feed.json", RULES | {"columns": columns, "limits": []})
        header = HEADER.replace("\n", ",Unit\n")
        rows = ["2025-03-01,A,5.00,905.00,Taler\n", "2025-03-02,B,1.00,11.00,EUR\n",
                "2025-03-03,C,2.00,907.00,Taler\n", "2025-03-04,D,1.00,14.00,EUR\n"]
        self.assert_held(self.clean_rows(rows, header=header, expected_exit_code=2), 5, "2.00")
        rows[2] = "2025-03-03,C,2.00,13.00,EURR\n"
        report = self.clean_rows(rows, "b.csv", header)
        self.assertEqual(self.get_results(report), ["not checked"])

    def test_keep_rows_checks_balance_row_without_dropping_it(self):
        self.write_file("feed.json", RULES | {"balance": {"column": "Balance", "keep_rows": True}})
        report = self.clean_rows(MARCH + ["2025-03-08,Sweep,,1300.00\n"], expected_exit_code=2)
        self.assert_held(report, 8, "-64.32")
        self.assertEqual(report["rows"]["clean"], 7)

    def test_balance_check_accepts_repeated_end_of_day_balance(self):
        rows = ["2025-03-01,A,10.00,30.00\n", "2025-03-01,B,20.00,30.00\n",
                "2025-03-02,C,-1.00,27.00\n", "2025-03-02,D,-2.00,27.00\n",
                "2025-03-03,E,5.00,32.00\n"]
        for workspace, ordered in enumerate((rows, rows[::-1])):
            self.write_file("in.csv", HEADER + "".join(ordered))
            (balance,) = self.run_clean("in.csv", "-w", workspace)["balances"]
            self.assertEqual((balance["opening"], balance["result"]), ("0.00", "matched"))

    def test_balance_check_accepts_opening_row_in_descending_order(self):
        rows = ["2025-03-01,Start,,1200.00\n", *MARCH[::-1], "2025-03-31,End,,1364.32\n"]
        report = self.clean_rows(rows)
        self.assertEqual(self.get_results(report), ["matched"])
        self.assertEqual(set(self.read_rejects(report)), {2, 9})

    def test_closing_balance_detects_missing_last_row(self):
        report = self.clean_rows(MARCH[:-1] + ["2025-03-31,End,,1364.32\n"], expected_exit_code=2)
        self.assert_held(report, 7, "-60.00")

    def test_break_among_same_date_rows_is_detected_in_each_order(self):
        rows = [f"2025-03-{1 + n // 1000:02},A,{n}.00,{n * (n + 1) // 2}.00\n"
                for n in range(1, 20001)]
        del rows[15500]
        for workspace, (ordered, line) in enumerate(((rows, 15502), (rows[::-1], 4500))):
            self.write_file("in.csv", HEADER + "".join(ordered))
            report = self.run_clean("in.csv", "-w", workspace, expected_exit_code=2)
            self.assert_held(report, line, "15,501.00")

    def test_balance_break_list_is_truncated_at_limit(self):
        rows = [f"2025-03-{day:02},A,1.00,{day * 5}.00\n" for day in range(1, 31)]
        report = self.clean_rows(rows, expected_exit_code=2)
        self.assertEqual(len(report["held"]), 21)
        self.assertIn("29 breaks", report["held"][-1]["message"])

    def test_account_count_over_limit_fails(self):
        rule = {"column": "Balance", "account": ["Payee"]}
        self.write_file("feed.json", RULES | {"balance": rule})
        self.write_file("in.csv", HEADER + "".join(f"2025-03-01,P{n},1,1\n" for n in range(10001)))
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains("10,000 accounts", "balance.account")

    def test_invalid_balance_rules_fail_validation(self):
        self.write_file("in.csv", HEADER + MARCH[0])
        for rule, fragment in [({}, "needs \"column\""), ({"column": "Payee"}, "of type text"),
                               ({"column": "Amount"}, "needs \"amount\"")]:
            self.write_file("feed.json", RULES | {"balance": rule})
            self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=64)
            self.assert_stderr_contains(fragment)


class BetweenFiles(BalanceCase):
    def test_overlap_reason_references_keeper_row(self):
        self.write_file("a.csv", HEADER + "".join(MARCH[:4]))
        self.write_file("b.csv", HEADER + "".join(MARCH[2:]))
        report = self.run_clean("a.csv", "b.csv")
        dropped = [row[:4] for row in self.read_run_rows(report, "dropped.csv")]
        self.assertEqual(dropped[0], ["b.csv", "2", "OVERLAP", "the same booking as a.csv line 4"])
        self.assertEqual(self.get_total(report), Decimal("164.32"))
        self.assertIn("a.csv line 4", self.run_rowcall("explain", "b.csv:2"))

    def test_repeated_row_after_intraday_file_boundary_is_retained(self):
        pay, refund = "2025-03-08,Inn,-9.00,1355.32\n", "2025-03-08,Inn,9.00,1364.32\n"
        self.clean_rows(MARCH + [pay, refund], "a.csv")
        report = self.clean_rows([refund, pay, "2025-03-09,Cafe,-1.00,1354.32\n"], "b.csv")
        self.assertEqual(self.get_total(report), -10)

    def test_replay_of_either_delivery_publishes_each_row_once(self):
        first = self.clean_rows(MARCH[:4], "a.csv")
        second = self.clean_rows(MARCH[2:], "b.csv")
        self.run_rowcall("decide", "set", "Payee.required", "true")
        reruns = [self.run_json("replay", "--run", report["run"]) for report in (first, second)]
        self.assertEqual([rerun["rows"]["clean"] for rerun in reruns], [4, 2])
        self.run_rowcall("verify", "--rerun")

    def test_balance_gap_holds_run_until_fully_covered(self):
        self.clean_rows(MARCH[:2], "a.csv")
        report = self.clean_rows(MARCH[4:], "d.csv", expected_exit_code=2)
        self.assert_held(report, 2, "opens with 1,454.32", "a.csv of delivery 1", "958.32")
        self.clean_rows(MARCH[2:3], "b.csv")
        self.run_rowcall("replay", "--all", expected_exit_code=2)
        self.clean_rows(MARCH[3:4], "c.csv")
        self.run_rowcall("replay", "--all")

    def test_conflicting_statements_hold_run(self):
        self.clean_rows(MARCH[:4], "a.csv")
        rows = [MARCH[2], "2025-03-05,Salary,900.00,1354.32\n", "2025-03-06,Books,-30.00,1324.32\n"]
        self.assertEqual(self.get_results(self.clean_rows(rows, "b.csv", expected_exit_code=2)),
                         ["differs"])

    def test_overlap_and_dedupe_select_same_keeper(self):
        self.write_file("a.csv", HEADER + "".join(MARCH[:4]))
        self.write_file("b.csv", HEADER + "".join(MARCH[2:]))
        for keep in ("first", "last"):
            self.write_file("feed.json", RULES | {"dedupe": {"key": ["Payee"], "keep": keep}})
            report = self.run_clean("a.csv", "b.csv", "-w", keep)
            self.assertEqual(self.get_total(report), Decimal("164.32"))
            self.assertEqual([reason["reason"] for reason in report["reasons"]], ["OVERLAP"])

    def test_manually_dropped_row_remains_excluded(self):
        self.clean_rows(MARCH[:4], "a.csv")
        self.run_rowcall("decide", "drop", "4", "--note", "private")
        self.run_rowcall("replay")
        report = self.clean_rows(MARCH[2:], "b.csv")
        self.assertEqual(self.get_total(report), -90)
        self.assertIn("which a reviewer dropped", self.read_run_file(report, "dropped.csv"))

    def test_published_delivery_has_precedence_over_held_delivery(self):
        self.clean_rows(MARCH[:1] + MARCH[:4], "a.csv", expected_exit_code=2)
        self.assertEqual(self.clean_rows(MARCH[2:], "b.csv")["rows"]["clean"], 4)
        self.run_rowcall("decide", "drop", "2", "--run", "1", "--note", "doubled")
        self.assertEqual(self.run_json("replay", "--run", "1")["rows"]["clean"], 2)
        self.run_rowcall("decide", "set", "Payee.required", "true")
        self.assertEqual(self.run_json("replay", "--run", "2")["rows"]["clean"], 4)

    def test_across_zero_disables_delivery_comparison(self):
        self.write_file("feed.json", RULES | {"balance": {"column": "Balance", "across": 0}})
        self.clean_rows(MARCH[:2], "a.csv")
        self.assertEqual(self.clean_rows(MARCH[4:], "b.csv")["rows"]["clean"], 2)


class Concatenations(BalanceCase):
    def assert_merged(self, rows, overlap_count):
        self.setUp()
        report = self.clean_rows(rows)
        self.assertEqual(self.get_total(report), Decimal("164.32"))
        (balance,) = report["balances"]
        self.assertEqual([balance[key] for key in ("opening", "movement", "closing")],
                         ["1200.00", "164.32", "1364.32"])
        reasons = [row[2] for row in self.read_run_rows(report, "dropped.csv")]
        self.assertEqual(reasons.count("OVERLAP"), overlap_count)
        return report

    def test_overlap_is_merged_in_each_order(self):
        first, second = MARCH[:4], MARCH[2:]
        for rows in (first + second, second + first, first[::-1] + second[::-1],
                     second[::-1] + first[::-1]):
            self.assertEqual(self.get_results(self.assert_merged(rows, 2)), ["matched"])

    def test_overlap_reason_references_keeper_line(self):
        self.assert_merged(MARCH[:4] + MARCH[2:], 2)
        self.assertRegex(self.run_rowcall("explain", "6"), "same booking as.* line 4")
        self.run_rowcall("verify", "--rerun")

    def test_repeated_header_separates_single_row_overlap(self):
        self.assert_merged(MARCH[:3] + [HEADER] + MARCH[2:], 1)

    def test_title_of_second_statement_does_not_hide_overlap(self):
        self.assert_merged(MARCH[:4] + ["Account statement\n", HEADER] + MARCH[2:], 2)

    def test_repeated_day_is_merged(self):
        rows = [row.replace("03-04", "03-05") for row in MARCH]
        self.assert_merged(rows[:4] + rows[2:], 2)

    def test_gap_between_parts_holds_run(self):
        report = self.clean_rows(MARCH[:2] + [HEADER] + MARCH[3:], expected_exit_code=2)
        self.assert_held(report, 5, "in.csv from line 5 opens with 454.32", "-41.68")

    def test_break_in_one_part_prevents_merge(self):
        report = self.clean_rows(MARCH[:4] + MARCH[1:2] + MARCH[3:], expected_exit_code=2)
        self.assertEqual(report["rows"]["dropped"], 0)

    def test_closing_balance_outside_table_applies_to_parts(self):
        rule = {"column": "Balance", "closing": ["Closing balance"]}
        self.write_file("feed.json", RULES | {"balance": rule})
        rows = MARCH[:2] + [HEADER] + MARCH[2:5] + ["Closing balance,1364.32\n"]
        self.assert_held(self.clean_rows(rows, expected_exit_code=2), 8, "-60.00")

    def test_subsequent_delivery_is_linked_to_concatenated_file(self):
        self.clean_rows(MARCH[:3] + MARCH[1:4], "a.csv")
        self.assertEqual(self.get_total(self.clean_rows(MARCH[1:], "b.csv")), -90)

    def test_repeated_mt940_statement_is_merged(self):
        first = MT940.format(number=1, day="03", opening="100,00", closing="74,50")
        second = MT940.format(number=2, day="04", opening="74,50", closing="49,00")
        self.write_file("in.sta", first + second + second)
        self.run_rowcall("init", "in.sta", "-r", "draft.json")
        report = self.run_clean("in.sta", rules="draft.json")
        self.assertEqual((self.get_total(report), self.get_results(report)), (-51, ["matched"]))


class Drafts(BalanceCase):
    def draft_rules(self, content, **kwargs):
        """Draft rules for `content` and clean it; return the rules and the report."""
        self.write_file("in.csv", content)
        self.run_rowcall("init", "in.csv", "-r", "draft.json")
        report = self.run_clean(rules="draft.json", **kwargs)
        return json.loads(self.read_file("draft.json")), report

    def test_balance_check_uses_preamble_balances(self):
        rows = "".join(row.rsplit(",", 1)[0] + "\n" for row in MARCH[1:])
        content = f"Opening balance,1200.00\nClosing balance,1364.32\n\nDate,Payee,Amount\n{rows}"
        _, report = self.draft_rules(content, expected_exit_code=2)
        self.assert_held(report, 2, "-700.00")

    def test_balance_check_uses_amount_column_balances(self):
        rows = "".join(row.rsplit(",", 1)[0] + "\n" for row in MARCH)
        _, report = self.draft_rules(
            f"Date,Payee,Amount\n2025-03-01,Opening balance,1200.00\n{rows}"
            "2025-03-31,Closing balance,1364.32\n")
        self.assertEqual(self.get_total(report), Decimal("164.32"))
        self.assertEqual((self.get_results(report), report["questions"]), (["matched"], []))

    def test_card_balance_uses_liability_sign(self):
        rules, report = self.draft_rules(
            HEADER + "2025-03-01,A,-10.00,110.00\n2025-03-02,B,-5.00,115.00\n"
            "2025-03-03,C,100.00,15.00\n2025-03-04,D,-7.00,22.00\n")
        self.assertTrue(rules["balance"]["liability"])
        self.assertEqual(self.get_results(report), ["matched"])

    def test_account_column_is_inferred_from_balance_chain(self):
        rules, report = self.draft_rules(
            "Date,Pot,Amount,Balance\n2025-03-01,Main,-1.00,99.00\n2025-03-01,Tax,5.00,505.00\n"
            "2025-03-02,Main,-2.00,97.00\n2025-03-02,Tax,6.00,511.00\n"
            "2025-03-03,Main,-3.00,94.00\n2025-03-03,Tax,7.00,518.00\n")
        self.assertEqual(rules["balance"]["account"], ["Pot"])
        self.assertEqual(self.get_results(report), ["matched"] * 2)

    def test_invoice_open_amount_is_not_inferred_as_running_balance(self):
        rules, _ = self.draft_rules(
            HEADER + "2025-03-01,A,10.00,3.00\n2025-03-02,B,50.00,20.00\n"
            "2025-03-03,C,70.00,70.00\n2025-03-04,D,8.00,0.00\n", expected_exit_code=(0, 2))
        self.assertNotIn("balance", rules)

    def test_cross_delivery_duplicates_are_quarantined(self):
        header, metro = "Date,Payee,Amount\n", "2025-06-02,Metro,-2.90\n"
        _, first = self.draft_rules(header + "2025-06-01,Pay,700.00\n" + metro * 2)
        self.assertEqual(first["rows"]["clean"], 3)
        second = self.clean_rows([metro] * 3 + ["2025-06-03,,-4.00\n"] * 2, "b.csv", header,
                                 rules="draft.json")
        self.assertEqual(self.read_rejects(second),
                         {line: ("quarantined", {"DUPLICATE"}) for line in (2, 3)})
        self.run_rowcall("decide", "prefer", "2", "--run", "2", "--note", "a third ride")
        self.assertEqual(self.run_json("replay")["rows"]["clean"], 4)

    def test_ofx_download_date_balance_is_not_used_as_closing_balance(self):
        for month in ("01", "02"):
            self.write_file(f"{month}.ofx", OFX.format(month=month))
        self.run_rowcall("init", "01.ofx", "-r", "draft.json")
        report = self.run_clean("01.ofx", "02.ofx", rules="draft.json")
        self.assertEqual((self.get_total(report), self.get_results(report)), (-10, ["not checked"]))

    def test_mt940_same_day_statements_are_accepted_in_any_order(self):
        for number, (opening, closing) in enumerate([("74,50", "49,00"), ("100,00", "74,50")]):
            self.write_file(f"{number}.sta",
                            MT940.format(number=number, day="03", opening=opening, closing=closing))
        self.run_rowcall("init", "0.sta", "-r", "draft.json")
        report = self.run_clean("0.sta", "1.sta", rules="draft.json")
        (balance,) = report["balances"]
        self.assertEqual([balance[key] for key in ("opening", "movement", "closing", "result")],
                         ["100.00", "-51.00", "49.00", "matched"])
        self.assertEqual(self.get_total(report), -51)
