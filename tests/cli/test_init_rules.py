"""Drafts of optional columns, IBANs, units, arithmetic checks, names and phone regions."""

import json

import harness

IBANS = ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000", "NL91ABNA0417164300"]


class DraftCase(harness.Case):
    def draft_rules(self, text=None, path="in.csv"):
        """Draft feed.json for `path`; return the rules and their columns by name."""
        (self.directory / "feed.json").unlink(missing_ok=True)
        if text:
            self.write_file(path, text)
        self.run_rowcall("init", path, "-r", "feed.json")
        rules = json.loads(self.read_file("feed.json"))
        return rules, {column["name"]: column for column in rules["columns"]}

    def draft_column(self, header, cells):
        rows = [["row", header], *([f"r{index}", cell] for index, cell in enumerate(cells))]
        return self.draft_rules(rows)[1][header]


class OptionalColumns(DraftCase):
    def test_init_merges_headers_and_adds_source_file_column(self):
        self.write_file("in/a.csv", "date,payee,amount,note\n2025-01-31,A,1.50,x\n")
        self.write_file("in/b.csv", "Export\n\ndate;amount;payee;branch\n2025-02-28;2.25;B;North\n")
        _, columns = self.draft_rules(path="in")
        self.assertEqual([name for name in columns if columns[name].get("optional")],
                         ["note", "branch"])
        self.assertEqual(
            self.read_run_rows(self.run_clean("in"), "clean.csv"),
            [["2025-01-31", "A", "1.50", "x", "", "a.csv"],
             ["2025-02-28", "B", "2.25", "", "North", "b.csv"]],
        )

    def test_absent_date_is_not_required(self):
        self.write_file("in/a.csv", "item,amount,date\nI1,1.50,2026-02-03\n")
        self.write_file("in/b.csv", "item,amount\nI2,2.50\n")
        self.draft_rules(path="in")
        self.assertEqual(self.run_clean("in")["rows"]["clean"], 2)

    def test_renamed_copy_is_detected_with_file_column(self):
        columns = [{"name": "id", "type": "id"}, {"name": "file", "source": "_file"}]
        self.write_file("feed.json", {"rowcall": 1, "columns": columns})
        for name, text in {"a.csv": "id\n1\n", "b.csv": "id\r\n1\r\n", "c.csv": "id\n2\n"}.items():
            self.write_file(name, text)
        self.run_clean("a.csv")
        self.assertEqual(self.run_clean("b.csv", expected_exit_code=2)["held"][0]["kind"], "resent")
        self.run_clean("c.csv")
        self.write_file("feed.json", {"rowcall": 1, "columns": columns, "dedupe": {"key": ["id"]}})
        report = self.run_clean("a.csv", "b.csv", "-w", "other")
        self.assertEqual([item["reason"] for item in report["reasons"]], ["DUPLICATE"])

    def test_absent_stake_holds_the_run(self):
        self.write_file("in/a.csv", "date,payee,memo,amount\n2025-01-31,A,x,-1.50\n")
        self.write_file("in/b.csv", "date,payee,memo\n2025-02-28,B,y\n")
        rules, _ = self.draft_rules(path="in")
        self.assertIn("amount.optional", [question["key"] for question in rules["questions"]])
        self.run_clean("in", expected_exit_code=2)
        self.run_rowcall("decide", "set", "amount.optional", "true")
        self.run_rowcall("replay")

    def test_unrelated_file_is_refused(self):
        self.write_file("in/a.csv", "date,payee,amount\n2025-01-31,A,1.50\n")
        self.write_file("in/b.csv", "date,town,rain\n2025-02-28,B,3\n")
        self.run_rowcall("init", "in", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains("b.csv")


class TextColumns(DraftCase):
    def test_iban_column_is_inferred(self):
        mistyped = "GB82WEST12345698765423"
        self.assertEqual(self.draft_column("payee", IBANS + [mistyped])["type"], "iban")
        self.assertEqual(list(self.read_rejects(self.run_clean())), [5])
        self.assertNotIn("type", self.draft_column("payee", IBANS * 10 + ["12-34-56 778"]))
        self.assertNotIn("type", self.draft_column("payee", [mistyped] * 3))

    def test_unit_is_removed_only_if_common_to_all_cells(self):
        self.draft_column("size", ["12.0 oz.", "16 OZ", "N/A", "8.4oz"])
        rows = self.read_run_rows(self.run_clean(), "clean.csv")
        self.assertEqual([row[1] for row in rows], ["12.0", "16", "", "8.4"])
        self.assertEqual(self.draft_column("load", ["1,5 kg", "1,250 kg", "2 kg"])["decimal"], ",")
        for cells in (["1 kg", "2 kg", "3 lb"], ["1k", "2k", "3k"], ["1,250 g", "1,500 g", "2 g"]):
            self.assertNotIn("replace", self.draft_column("size", cells))


class ArithmeticChecks(DraftCase):
    def make_invoice_rows(self):
        rows = [["item", "qty", "price", "net", "tax", "gross"]]
        for index in range(30):
            count, price = index % 4 + 2, 105 + 37 * index
            net = count * price
            cents = [price, net, net // 5, net + net // 5]
            rows.append([f"part {index}", count, *(f"{amount / 100:.2f}" for amount in cents)])
        return rows

    def test_sum_and_product_checks_quarantine_violating_row(self):
        rows = self.make_invoice_rows()
        rows[9][5] = "99.99"
        rules, _ = self.draft_rules(rows)
        self.assertCountEqual(
            [check["name"] for check in rules["checks"]], ["qty * price = net", "net + tax = gross"]
        )
        self.assertEqual(
            self.read_rejects(self.run_clean()),
            {10: ("quarantined", {"CHECK_FAILED:net + tax = gross"})},
        )

    def test_check_is_not_inferred_if_mismatch_depends_on_other_column(self):
        rows = [row[:4] + ["0.00"] for row in self.make_invoice_rows()]
        rows[0][4] = "discount"
        rows[9][3:] = [f"{float(rows[9][3]) - 1:.2f}", "1.00"]
        self.assertNotIn("checks", self.draft_rules(rows)[0])


class CustomerFiles(DraftCase):
    def test_name_and_north_american_phone_columns_are_inferred(self):
        self.draft_rules(
            'name,phone\nAna Silva,(212) 555-0142\n"BERG, LENA",415-555-0163\nBo Chen,6175550128\n'
        )
        self.assertEqual(
            self.read_run_file(self.run_clean(), "clean.csv"),
            "first_name,last_name,phone\nAna,Silva,+12125550142\nLena,Berg,+14155550163\n"
            "Bo,Chen,+16175550128\n",
        )

    def test_phone_region_is_inferred_from_country_column(self):
        text = "Customer,Mobile,Country\nAcme Ltd,07700 900123,UK\nBo Chen,07700 900124,{}\n"
        _, columns = self.draft_rules(text.format("United Kingdom"))
        self.assertEqual(columns["Mobile"]["region"], "GB")
        self.assertNotIn("type", columns["Customer"])
        self.assertNotIn("type", self.draft_rules(text.format("Germany"))[1]["Mobile"])

    def test_unknown_region_raises_question(self):
        rules, _ = self.draft_rules("email,Telefon\na@example.com,030 23125001\n")
        self.assertEqual([question["key"] for question in rules["questions"]], ["Telefon.region"])
        self.run_clean(expected_exit_code=2)
        self.run_rowcall("decide", "set", "Telefon.region", "DE")
        self.assertIn("+493023125001", self.read_run_file(self.run_json("replay"), "clean.csv"))
