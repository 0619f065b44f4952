"""OFX, CAMT and MT940 files as tables: their cells, line numbers and refusals."""

import csv
import gzip
import io

import harness

COLUMNS = (
    "account date amount currency id payee description balance entry_type value_date "
    "payee_account reference transaction_code account_type statement"
).split()
ENTRY_TYPES = ["booked", "pending", "opening balance", "closing balance"]
OFX_HEADER = "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\nENCODING:USASCII\nCHARSET:1252\n\n"


def make_ofx_entry(amount="-5.00", extra="", date="20250302"):
    return f"<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>{date}\n<TRNAMT>{amount}{extra}</STMTTRN>\n"


def make_ofx_statement(entries, account="111"):
    return (
        f"<STMTTRNRS><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>{account}<ACCTTYPE>SAVINGS"
        "</BANKACCTFROM>\n<BANKTRANLIST><DTSTART>20250301<DTEND>20250331\n"
        f"{entries}</BANKTRANLIST>\n<LEDGERBAL><BALAMT>95.00<DTASOF>20250331</LEDGERBAL>\n"
        "<AVAILBAL><BALAMT>1.00<DTASOF>20250331</AVAILBAL></STMTRS></STMTTRNRS>\n"
    )


def make_ofx(entries, more=""):
    body = make_ofx_statement(entries)
    return f"{OFX_HEADER}<OFX><BANKMSGSRSV1>\n{body}{more}</BANKMSGSRSV1></OFX>\n"


def make_camt_balance(code, amount, direction="CRDT", currency="EUR"):
    return (
        f'<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt Ccy="{currency}">{amount}</Amt>'
        f"<CdtDbtInd>{direction}</CdtDbtInd><Dt><Dt>2025-03-01</Dt></Dt></Bal>\n"
    )


def make_camt_entry(amount="5.00", direction="DBIT", status="BOOK", extra=""):
    return (
        f'<Ntry><Amt Ccy="EUR">{amount}</Amt><CdtDbtInd>{direction}</CdtDbtInd>\n'
        f"<Sts>{status}</Sts><BookgDt><DtTm>2025-03-02T23:30:00-05:00</DtTm></BookgDt>"
        f"{extra}</Ntry>\n"
    )


def make_camt_details(*transactions):
    return "<NtryDtls>" + "".join(f"<TxDtls>{t}</TxDtls>\n" for t in transactions) + "</NtryDtls>"


def make_camt(*bodies, message="BkToCstmrStmt", report="Stmt", encoding="UTF-8"):
    reports = "".join(
        f"<{report}><Id>S{i}</Id><Acct><Id><IBAN>DE0{i}</IBAN></Id></Acct>\n{body}</{report}>\n"
        for i, body in enumerate(bodies, 1)
    )
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n'
        '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02">'
        f"<{message}>\n{reports}</{message}></Document>\n"
    )


def make_mt940(entries, account="10020030/123"):
    return (
        f":20:START\n:25:{account}\n:28C:7/1\n:60F:D250301EUR100,\n{entries}"
        ":62F:C250303EUR0,5\n:64:C250303EUR9,\n-\n"
    )


MT940_ENTRY = ":61:2503020303D5,00NTRFNONREF\n"
CAMT_BALANCES = make_camt_balance("OPBD", "10.00") + make_camt_balance("CLBD", "2.50", "DBIT")
SAMPLES = {
    "ofx": make_ofx(make_ofx_entry(extra="<NAME>Café") * 2),
    "camt": make_camt(CAMT_BALANCES + make_camt_entry(extra="<NtryRef>é</NtryRef>") * 2),
    "mt940": make_mt940((MT940_ENTRY + ":86:Café\n") * 2),
}


class StatementCase(harness.Case):
    def write_input(self, content, **input_rules):
        """Start in a new directory, so that earlier deliveries have no effect."""
        self.setUp()
        columns = [{"name": name, "type": "text"} for name in COLUMNS]
        columns[COLUMNS.index("entry_type")]["drop_values"] = ENTRY_TYPES
        self.write_file(
            "feed.json", harness.BASE_RULES | {"columns": columns, "input": input_rules}
        )
        self.write_file("in.csv", content)

    def read_rows(self, content, **input_rules):
        """Return the rows of the file `content` as dicts.

        The rules drop every row, because dropped.csv has line numbers and unchanged cells.
        """
        self.write_input(content, **input_rules)
        report = self.run_clean(expected_exit_code=(0, 2))
        rows = list(csv.DictReader(io.StringIO(self.read_run_file(report, "dropped.csv"))))
        reasons = [row["_reasons"] for row in rows]
        self.assertEqual(reasons, ["SKIPPED:entry_type"] * report["rows"]["in"])
        return rows

    def assert_entries(self, content, columns, expected, **input_rules):
        """Compare `columns` of the rows that have an amount, joined by |, with `expected`."""
        rows = [row for row in self.read_rows(content, **input_rules) if row["amount"]]
        self.assertEqual(["|".join(row[c] for c in columns.split()) for row in rows], expected)

    def assert_chain(self, content, expected):
        rows = self.read_rows(content)
        actual = [(int(r["_line"]), r["entry_type"], r["amount"] or r["balance"]) for r in rows]
        self.assertEqual(actual, expected)

    def assert_refused(self, content, *fragments):
        self.write_input(content)
        self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=2)
        self.stderr = " ".join(self.stderr.split())
        self.assert_stderr_contains(*fragments)


class AllFormats(StatementCase):
    def test_line_endings_bom_and_gzip_produce_identical_output(self):
        for name, text in SAMPLES.items():
            expected = self.read_rows(text)
            variants = [
                text.replace("\n", "\r\n"),
                text.replace("\n", "\r"),
                text.rstrip(),
                text.encode("utf-8-sig"),
                text.encode("utf-16"),
                gzip.compress(text.encode()),
            ]
            for index, variant in enumerate(variants):
                with self.subTest(name=name, index=index):
                    self.assertEqual(self.read_rows(variant), expected)

    def test_truncation_at_any_line_fails_with_location(self):
        for name, first, trailer_lines in [("ofx", 1, 0), ("camt", 2, 0), ("mt940", 2, 2)]:
            lines = SAMPLES[name].splitlines(keepends=True)
            for count in range(first, len(lines) - trailer_lines):
                with self.subTest(name=name, count=count):
                    self.assert_refused("".join(lines[:count]), f"line {count}:", "cut short")

    def test_single_line_entries_receive_consecutive_line_numbers(self):
        self.assert_chain(
            SAMPLES["camt"].replace("\n", ""),
            [(2, "opening balance", "10.00"), (3, "booked", "-5.00"), (4, "booked", "-5.00")]
            + [(5, "closing balance", "-2.50")],
        )

    def test_line_numbers_resynchronize_after_multi_entry_line(self):
        shared_line = make_ofx_entry("1").replace("\n", "") + make_ofx_entry("2") + "\n\n"
        self.assert_chain(
            make_ofx(shared_line + make_ofx_entry("-3")),
            [(10, "booked", "1"), (11, "booked", "2"), (14, "booked", "-3")]
            + [(17, "closing balance", "95.00")],
        )

    def test_large_file_preserves_rows_and_line_numbers(self):
        entries = "".join(f':61:250302C{i},NTRFNONREF\n:86:"{i}"\tx\n' for i in range(1, 20001))
        rows = self.read_rows(make_mt940(entries))[1:-1]
        self.assertEqual(
            [(row["_line"], row["amount"], row["description"]) for row in rows],
            [(str(3 + 2 * i), str(i), f'"{i}" x') for i in range(1, 20001)],
        )

    def test_three_decimals_are_not_parsed_as_thousands(self):
        self.write_file("in.csv", make_mt940(":61:250302D1,250NTRFNONREF\n").replace("EUR", "KWD"))
        columns = [{"name": "amount", "type": "decimal"}]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns})
        self.assertIn("-1.25", self.read_run_file(self.run_clean(), "clean.csv"))

    def test_field_over_size_limit_fails(self):
        text = "x" * 70000
        for content in [
            make_ofx(make_ofx_entry(extra=f"<MEMO>{text}")),
            make_camt(make_camt_entry(extra=f"<AddtlNtryInf>{text}</AddtlNtryInf>")),
            make_camt(f"<!--{text * 30}-->"),
            make_mt940(f"{MT940_ENTRY}:86:{text}\n"),
        ]:
            self.assert_refused(content, "limit of 64 KiB")


class Ofx(StatementCase):
    def test_cell_values_are_parsed(self):
        extra = "<FITID>F1<CHECKNUM>42<NAME>AT&T &amp; Co &#233;<MEMO>a < b<BANKACCTTO><ACCTID>9"
        self.assert_entries(
            make_ofx(make_ofx_entry(extra=extra + "</BANKACCTTO>", date="20250302230000[-5:EST]")),
            " ".join(COLUMNS),
            [
                "111|2025-03-02|-5.00|USD|F1|AT&T & Co é|a < b||booked||9|42|DEBIT|SAVINGS|"
                "2025-03-01/2025-03-31"
            ],
        )

    def test_amount_notations_are_normalized(self):
        notations = {
            "-12,5": "-12.5",
            "+0012.5000": "12.50",
            "-.50": "-0.50",
            "1,234.56": "1234.56",
            "-1.234,56": "-1234.56",
            "90071992547409931.01": "90071992547409931.01",
        }
        content = make_ofx("".join(map(make_ofx_entry, notations)))
        self.assert_entries(content, "amount", list(notations.values()))

    def test_xml_card_statement_includes_pending_entries(self):
        content = (
            '<?xml version="1.0"?><?OFX OFXHEADER="200"?>\n<OFX><CCSTMTRS><CURDEF>AUD</CURDEF>'
            "<CCACCTFROM><ACCTID>4111</ACCTID></CCACCTFROM><!-- <STMTTRN> --><STMTTRN><FITID/>"
            "<TRNAMT>-1</TRNAMT><NAME><![CDATA[<A> &amp;]]></NAME></STMTTRN><BANKTRANLISTP>"
            "<STMTTRNP><TRNAMT>-2</TRNAMT></STMTTRNP></BANKTRANLISTP></CCSTMTRS></OFX>"
        )
        expected = ["4111|-1|AUD|<A> &amp;|booked", "4111|-2|AUD||pending"]
        self.assert_entries(content, "account amount currency payee entry_type", expected)

    def test_entries_include_account_and_currency(self):
        entries = "".join(
            make_ofx_entry(extra=f"<{tag}><CURRATE>1.1<CURSYM>EUR</{tag}>")
            for tag in ("CURRENCY", "ORIGCURRENCY")
        )
        content = make_ofx(entries, make_ofx_statement(make_ofx_entry(), "222"))
        self.assert_entries(content, "account currency", ["111|EUR", "111|USD", "222|USD"])

    def test_sign_and_transaction_type_conflict_fails(self):
        positive_debit = make_ofx_entry("5")
        negative_credit = make_ofx_entry("-1").replace("DEBIT", "CREDIT")
        self.assert_refused(make_ofx(positive_debit), "line 10: a DEBIT has a positive TRNAMT")
        self.assert_refused(make_ofx(positive_debit + negative_credit), "positive TRNAMT")
        self.assert_entries(make_ofx(make_ofx_entry("-5") + positive_debit), "amount", ["-5", "5"])

    def test_declared_code_page_is_decoded(self):
        content = make_ofx(make_ofx_entry(extra="<NAME>Иван")).replace("1252", "1251")
        self.assert_entries(content.encode("cp1251"), "payee", ["Иван"])

    def test_unsupported_element_fails_with_element_name(self):
        self.assert_refused(make_ofx("", "<INVSTMTTRNRS>"), "line 13:", "investment statement")
        self.assert_refused(make_ofx("", "<INTRATRNRS>"), "INTRATRNRS")
        correction = make_ofx_entry(extra="<CORRECTFITID>1<CORRECTACTION>DELETE")
        self.assert_refused(make_ofx(correction), "CORRECTACTION")
        status = "<STATUS><CODE>2000<SEVERITY>ERROR<MESSAGE>Try later</STATUS>"
        self.assert_refused(make_ofx("", status), "2000: Try later")
        self.assert_refused(OFX_HEADER + "<OFX></OFX>", "no bank or card statement")

    def test_malformed_ofx_fails(self):
        entry = make_ofx_entry()
        for entries, message in [
            (make_ofx_entry("1.2.3"), 'line 11: TRNAMT is "1.2.3"'),
            (make_ofx_entry(""), "line 10: the transaction has no TRNAMT"),
            (make_ofx_entry(date="20250230"), "line 10: DTPOSTED"),
            (make_ofx_entry(extra="<TRNAMT>1"), "occurs twice"),
            (entry.replace("</STMTTRN>", "") + entry, "line 12: <STMTTRN> is not expected"),
            (entry.replace("<STMTTRN>", ""), "outside a transaction"),
        ]:
            self.assert_refused(make_ofx(entries), message)


class Camt(StatementCase):
    def test_balances_are_sorted_in_chain_order(self):
        body = CAMT_BALANCES + make_camt_balance("CLAV", "7") + make_camt_entry("12.50")
        self.assert_chain(
            make_camt(body),
            [(4, "opening balance", "10.00"), (7, "booked", "-12.50")]
            + [(9, "closing balance", "-2.50")],
        )

    def test_previous_and_interim_balances_are_parsed(self):
        for codes, expected in [
            ("PRCD OPBD CLBD", ["opening balance 1", "closing balance 2"]),
            ("PRCD ITBD ITAV", ["opening balance 0", "closing balance 1"]),
            ("ITBD ITBD", ["opening balance 0", "closing balance 1"]),
            ("ITBD CLBD", ["opening balance 0", "closing balance 1"]),
            ("ITBD", ["closing balance 0"]),
        ]:
            body = "".join(make_camt_balance(code, i) for i, code in enumerate(codes.split()))
            rows = self.read_rows(make_camt(body))
            self.assertEqual([f"{r['entry_type']} {r['balance']}" for r in rows], expected)

    def test_message_types_statuses_and_accounts_are_parsed(self):
        statuses = ["BOOK", "<Cd>BOOK</Cd>", "PDNG", "<Cd>INFO</Cd>"]
        bodies = [make_camt_entry(status=status) for status in statuses]
        expected = ["DE01|booked", "DE02|booked", "DE03|pending", "DE04|pending"]
        for message, report in [("BkToCstmrAcctRpt", "Rpt"), ("BkToCstmrDbtCdtNtfctn", "Ntfctn")]:
            content = make_camt(*bodies, message=message, report=report)
            self.assert_entries(content, "account entry_type", expected)

    def test_reversal_preserves_direction_and_original_parties(self):
        details = make_camt_details(
            "<RltdPties><Dbtr><Nm>Owner</Nm></Dbtr><Cdtr><Pty><Nm>Shop</Nm></Pty></Cdtr>"
            "</RltdPties>"
        )
        reversal = make_camt_entry(direction="CRDT", extra="<RvslInd>true</RvslInd>" + details)
        content = make_camt(make_camt_entry(extra=details) + reversal)
        expected = ["2025-03-02|-5.00|Shop", "2025-03-02|5.00|Shop"]
        self.assert_entries(content, "date amount payee", expected)

    def test_batch_produces_single_row_with_booked_amount(self):
        transactions = [
            f'<Amt Ccy="USD">1</Amt><RltdPties><Cdtr><Nm>P{i}</Nm></Cdtr></RltdPties>'
            f"<RmtInf><Ustrd>R{i}</Ustrd></RmtInf>"
            for i in range(12000)
        ]
        for count, description in [(2, "^R0 R1$"), (12000, r"^R0 R1 .* \.\.\.$")]:
            batch = make_camt_entry(extra=make_camt_details(*transactions[:count]))
            first, second = self.read_rows(make_camt(batch + make_camt_entry()))
            self.assertEqual([first[c] for c in ("amount", "currency")], ["-5.00", "EUR"])
            self.assertEqual(first["payee"], "")
            self.assertRegex(first["description"], description)
            self.assertEqual(int(second["_line"]), 6 + count)

    def test_namespace_prefix_and_declared_encoding_are_supported(self):
        entry = make_camt_entry(extra="<AddtlNtryInf>Łódź</AddtlNtryInf>")
        content = make_camt(entry, encoding="ISO-8859-2").replace("xmlns", "xmlns:c")
        content = content.replace("<", "<c:").replace("<c:/", "</c:").replace("<c:?", "<?")
        self.assert_entries(content.encode("iso-8859-2"), "description", ["Łódź"])

    def test_invalid_input_fails_with_specific_error(self):
        doctype = '<!DOCTYPE Document [<!ENTITY e SYSTEM "feed.json">]><Document'
        for content, message in [
            (make_camt("").replace("<Document", doctype), "DOCTYPE"),
            (make_camt("", message="RsltnOfInvstgtn"), "RsltnOfInvstgtn"),
            (make_camt(make_camt_entry(direction="")), "line 4: CdtDbtInd"),
            (make_camt(make_camt_entry("-5")), 'line 4: Amt is "-5"'),
            (make_camt(make_camt_entry(status="")), "no status"),
            (make_camt(f"<Group>{make_camt_entry()}</Group>"), "not directly inside"),
            (make_camt(make_camt_entry(extra="<a>")), "line 5: the XML is damaged"),
        ]:
            self.assert_refused(content, message)


class Mt940(StatementCase):
    def test_debit_credit_indicators_and_balances_are_parsed(self):
        marks = ["C", "D", "RC", "RD", "CR", "RCR", "ED"]
        amounts = ["1.5", "-1.5", "-1.5", "1.5", "1.5", "-1.5"]
        self.assert_chain(
            make_mt940("".join(f":61:250302{mark}1,5NTRFNONREF\n" for mark in marks)),
            [(4, "opening balance", "-100")]
            + [(line, "booked", amount) for line, amount in enumerate(amounts, 5)]
            + [(11, "pending", "-1.5"), (12, "closing balance", "0.5")],
        )

    def test_entry_date_resolves_to_nearest_year(self):
        dates = {
            "2412310102": "2025-01-02|2024-12-31",
            "2501021231": "2024-12-31|2025-01-02",
            "2502300303": "2025-03-03|2025-02-28",
            "991231    ": "1999-12-31|1999-12-31",
        }
        content = make_mt940("".join(f":61:{date}C1,NTRFNONREF\n" for date in dates))
        self.assert_entries(content, "date value_date", list(dates.values()))

    def test_entry_details_are_parsed(self):
        details = {
            "166?00CREDIT?20EREF+E1?21SVWZ+Invoice 12 and invoice?22s 13?3\n1DE99?32Shop": (
                "Shop|DE99|E1|Invoice 12 and invoices 13"
            ),
            "805?00FEE": "||R1|FEE",
            "/EREF/E2//CNTP/NL99/BANK/Shop/City//REMI/USTD//Or\nder 1/2/": "Shop|NL99|E2|Order 1/2",
            "/BENM//NAME/Shop/REMI/Rent/ISDT/2025-03-02": "Shop||R1|Rent",
            "Paid at 16\n:20:37\n-\n:86:by card": "||R1|Paid at 16 :20:37 - by card",
            "x" * 65 + "\ny": "||R1|" + "x" * 65 + "y",
        }
        content = make_mt940("".join(f":61:250302C1,NTRFR1//B1\n:86:{d}\n" for d in details))
        expected = ["B1|" + cells for cells in details.values()]
        self.assert_entries(content, "id payee payee_account reference description", expected)

    def test_envelopes_and_multiple_accounts_are_parsed(self):
        content = "".join(
            "\x01{1:F01BANKDEFFAXXX0000000000}{2:I940BANKDEFFXXXXN}{4:"
            + separator
            + make_mt940(MT940_ENTRY, account).rstrip()
            + "}{5:{CHK:1}}\x03"
            for account, separator in [("A", "\n"), ("B", "")]
        )
        self.assert_entries(content, "account amount", ["A|-5.00", "B|-5.00"])

    def test_decoder_uses_encoding_from_rules(self):
        content = make_mt940(MT940_ENTRY + ":86:Łódź\n").encode("cp852")
        self.assert_entries(content, "description", ["Łódź"], encoding="cp852")

    def test_invalid_input_fails_with_specific_error(self):
        complete = make_mt940(MT940_ENTRY)
        for content, message in [
            (make_mt940(":61:250302D5,0O0NTRF\n"), "line 5: :61: is"),
            (make_mt940(":61:251302D5,00NTRF\n"), "line 5: :61: is"),
            (complete.split(":62F:")[0] + complete, "line 6: the previous statement has no clos"),
            (complete + MT940_ENTRY, "line 9: the :61: entry has no opening balance"),
            (complete.split(",5\n")[0], "line 6: :62F: is"),
            (complete + "{1:F01BANK}{4:\n", "ends before the closing balance"),
            (complete + "a,b\n" * 20, "belong to no MT940 field"),
            (":20:A\n:25:B\n:34F:EUR0,\n" + MT940_ENTRY, "MT942"),
        ]:
            self.assert_refused(content, message)
