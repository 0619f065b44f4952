"""Encodings, quoting and headers of delimited text, as init drafts them and clean reads them."""

import csv
import gzip
import io
import json
import random
import shutil

import harness


class DraftCase(harness.Case):
    def draft_rules(self, content):
        """Run init on `content`, and return the drafted rules."""
        self.write_file("in.csv", content)
        (self.directory / "feed.json").unlink(missing_ok=True)
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        return json.loads(self.read_file("feed.json"))

    def clean_in_new_workspace(self):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        return self.run_clean()

    def get_clean_rows(self):
        return self.read_run_rows(self.clean_in_new_workspace(), "clean.csv")


class Encodings(DraftCase):
    def draft_encoding(self, name, encoding):
        """Return the encoding drafted for `name` in `encoding`, and its question's answers."""
        rules = self.draft_rules(("name,amount\n" + f"{name},1.50\n" * 30).encode(encoding))
        questions = [q for q in rules.get("questions", []) if q["key"] == "input.encoding"]
        return rules["input"]["encoding"], [a["value"] for q in questions for a in q["answers"]]

    def test_western_code_page_is_inferred_without_question(self):
        for name in ["Café", "£5", "Müller", "O’Neil", "Søren Kjær", "5°C m²"]:
            with self.subTest(name=name):
                self.assertEqual(self.draft_encoding(name, "cp1252"), ("windows-1252", []))

    def test_low_confidence_encoding_raises_question(self):
        for name, encoding in [
            ("ИВАНОВ ИВАН", "windows-1251"),
            ("Łódź Wałęsa", "windows-1250"),
            ("Dvořák Šťastný příliš", "iso-8859-2"),
            ("Işık Doğan", "windows-1254"),
            ("김철수", "cp949"),
            ("Müller Köln", "cp850"),
        ]:
            with self.subTest(name=name):
                self.assertIn(encoding, self.draft_encoding(name, encoding)[1])

    def test_shift_jis_is_inferred_as_superset_encoding(self):
        name = "山田太郎さんからのお支払いについて、ありがとうございました C:\\a 髙①"
        self.assertEqual(self.draft_encoding(name, "cp932"), ("cp932", []))

    def test_only_unambiguous_utf8_overrides_declared_encoding(self):
        for declared, saved, names in [
            ("gbk", "gbk", ["女", "茅台"]),
            ("gbk", "gbk", ["女", "茅台", "男"]),
            ("gbk", "utf-8", ["女", "茅台"]),
            ("gbk", "utf-8", ["Müller"]),
            ("cp1251", "cp1251", ["Ні", "Ні", "Ні", "Так"]),
            ("cp1252", "utf-8", ["£5"]),
        ]:
            with self.subTest(declared=declared, saved=saved, names=names):
                rules = {"input": {"encoding": declared}, "columns": [{"name": "name"}]}
                self.write_file("feed.json", harness.BASE_RULES | rules)
                self.write_file("in.csv", "\n".join(["name", *names, ""]).encode(saved))
                self.assertEqual(self.get_clean_rows(), [[name] for name in names])

    def test_gzip_with_trailing_newline_is_accepted(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", gzip.compress(b"id,amount\nA1,5.00\n") + b"\r\n")
        self.assertEqual(self.get_clean_rows(), [["A1", "5.00"]])


class Quoting(DraftCase):
    def test_random_cells_round_trip_in_each_dialect(self):
        generator = random.Random(7)
        for quote, escape, quoting in [
            ('"', "\\", csv.QUOTE_ALL),
            ('"', "\\", csv.QUOTE_NONE),
            ("'", "\\", csv.QUOTE_ALL),
            ("'", None, csv.QUOTE_MINIMAL),
        ]:
            with self.subTest(quote=quote, escape=escape, quoting=quoting):
                texts = ["".join(generator.choices("ab\"',\\\n", k=6)) for _ in range(500)]
                rows = [[f"A{i}", f"x{text}x", "b", "c", "d"] for i, text in enumerate(texts)]
                text = io.StringIO()
                csv.writer(
                    text, quotechar=quote, escapechar=escape, doublequote=not escape,
                    quoting=quoting, lineterminator="\n",
                ).writerows([["id", "memo", "b", "c", "d"], *rows])  # fmt: skip
                self.write_file("in.csv", text.getvalue())
                rules = {
                    "input": {"quote": quote, "escape": escape or "none"},
                    "columns": [{"name": "id"}, {"name": "memo", "trim": False}],
                }
                self.write_file("feed.json", harness.BASE_RULES | rules)
                self.assertEqual(self.get_clean_rows(), rows)

    def test_init_detects_escape_near_end_of_file(self):
        rules = self.draft_rules(
            "memo,amount\n" + "Shop,1.50\n" * 900 + '"Bar \\"Sol\\", Rome",2.00\n'
        )
        self.assertEqual(rules["input"], {"escape": "\\"})
        self.assertEqual(self.get_clean_rows()[-1], ['Bar "Sol", Rome', "2.00"])

    def test_init_detects_apostrophe_quoting(self):
        self.draft_rules("'memo';'amount'\n'O''Neil; 5\"';'1,50'\n'Shop';'2,25'\n")
        self.assertEqual(self.get_clean_rows(), [["O'Neil; 5\"", "1.50"], ["Shop", "2.25"]])

    def test_paths_and_protected_numbers_do_not_affect_dialect(self):
        for row in ['"C:\\dir\\",1.50', "C:\\dir\\,1.50", "'0012',1.50", "'t Hooft,1.50"]:
            with self.subTest(row=row):
                self.assertNotIn("input", self.draft_rules(f"memo,amount\n{row}\n{row}\n"))

    def get_rejects(self, text):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", text)
        return self.read_rejects(self.clean_in_new_workspace())

    def test_unmatched_quotes_in_two_columns_are_rejected(self):
        for rows in ['A1,"5\nA2,6\nA3,7"\n', 'A1,"5\nA2,6"\n', '"A1,5\nB2",6\n']:
            with self.subTest(rows=rows):
                self.assertEqual(self.get_rejects("id,amount\n" + rows)[2][1], {"BAD_QUOTE"})

    def test_address_spanning_two_columns_is_parsed_as_one_cell(self):
        self.draft_rules('id,address\n1,"Flat 2\n12, High Street\nYork, UK"\n2,"Line\nA,B"\n')
        self.assertEqual(len(self.get_clean_rows()), 2)

    def test_missing_delimiter_before_quoted_cell_is_quarantined(self):
        header = "id,amount,item,text\n"
        rejects = self.get_rejects(header + 'A1,5,Stand"Tall, grey"\nA2,5,B7"1,200"\n')
        self.assertEqual(rejects, dict.fromkeys([2, 3], ("quarantined", {"BAD_QUOTE"})))
        inches = 'A1,5,27" screen,32"\nA2,5,12"x8,5"\nA3,5,The "Bar",say "hi"\n'
        self.assertEqual(self.get_rejects(header + inches), {})


class SurplusCells(DraftCase):
    def get_rejects(self, rows):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount,item,comment\n" + rows)
        return self.read_rejects(self.clean_in_new_workspace())

    def test_doubled_delimiter_is_quarantined(self):
        for suffix in ["", ","]:
            rows = f"A1,4,Cable,{suffix}\nA2,,24.86,Stand,{suffix}\nA3,5,Plug,{suffix}\n"
            self.assertEqual(self.get_rejects(rows), {3: ("quarantined", {"WRONG_WIDTH"})})

    def test_unambiguous_or_frequent_extra_cell_is_ignored(self):
        self.assertEqual(self.get_rejects("A1,4,a,\nA2,,Stand,tall,\nA3,5,b,,\nA4,6,c,\n"), {})
        self.assertEqual(self.get_rejects("A1,4,a,,\nA2,,24.86,Stand,\nA3,5,b,,\n"), {})


class Messages(DraftCase):
    def test_error_message_quotes_ambiguous_total(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", 'id,amount\nA1,4440\nTotal,"4,440"\n')
        [row] = self.read_run_rows(self.run_clean(), "quarantined.csv")
        self.assertIn('its amount does not parse: "4,440"', row[3])

    def test_escape_is_suggested(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", 'id,amount,memo\nA1,5,"Bar \\"Sol\\" Rome"\n')
        self.run_clean()
        self.assertIn("input.escape", self.run_rowcall("groups"))
        self.run_rowcall("decide", "set", "input.escape", "\\")
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "clean.csv")[0][2], 'Bar "Sol" Rome'
        )


class Headers(DraftCase):
    BODY = "2025-03-14,Shop,5.00,\n2025-03-15,Pay,,20.00\n2025-03-16,Cafe,3.00,\n"

    def test_remark_in_the_first_amount_cell_is_not_a_second_header_row(self):
        for remark in ("no charge", "NaN", "fee waived"):
            with self.subTest(remark):
                rules = self.draft_rules(f"Customer,Amount\nAcme,{remark}\nBolt,5.00\n"
                                         "Cork,6.50\nDune,7.25\n")
                self.assertNotIn("header_rows", rules.get("input", {}))

    def test_two_row_header_produces_joined_column_names(self):
        for header, names in [
            ("Date,Memo,Amount,\n,,Debit,Credit\n", ["Date", "Amount Debit", "Amount Credit"]),
            ("Date,Memo,Debit,Credit\n,,EUR,EUR\n", ["Date", "Debit EUR", "Credit EUR"]),
            ("Date,Memo,Out,In\nDatum,Text,Soll,Haben\n", ["Date Datum", "Out Soll", "In Haben"]),
        ]:
            with self.subTest(header=header):
                rules = self.draft_rules("Statement\n" + header + self.BODY)
                self.assertEqual([rules["columns"][i]["name"] for i in (0, 2, 3)], names)
                self.assertEqual(len(self.get_clean_rows()), 3)

    def test_merged_header_cells_are_joined_with_second_row(self):
        for text, names in [
            ("Area,Sales,\n,2023,2024\nN,1.5,2.5\nS,3.5,4.5\n", ["Sales 2023", "Sales 2024"]),
            ("Area,2023,\n,Q1,Q2\nN,1.5,2.5\nS,3.5,4.5\n", ["2023 Q1", "2023 Q2"]),
            ("Area,Home,\n,Road,City\nN,High,York\nS,Low,Hull\n", ["Home Road", "Home City"]),
        ]:
            with self.subTest(text=text):
                self.assertEqual([c["name"] for c in self.draft_rules(text)["columns"]][1:], names)
                rows = self.clean_in_new_workspace()["rows"]
                self.assertEqual((rows["clean"], rows["quarantined"]), (2, 0))

    def test_single_column_is_parsed_as_table(self):
        for header in ["full name", "What is the name of your manager"]:
            self.draft_rules(header + "\nAna Lee\nBen Ray\n")
            self.assertEqual(self.get_clean_rows(), [["Ana Lee"], ["Ben Ray"]])

    def test_header_detection_skips_title_or_incomplete_first_row(self):
        for preamble in [
            "Date,Memo,Debit,Credit\n----,----,-----,------\n",
            "Account:,Main\nDate,Memo,Debit,Credit\n",
            ",,Amounts,\nDate,Memo,Debit,Credit\n",
            "Date,Memo,Debit,Credit\n,Shop,pending,\n",
        ]:
            with self.subTest(top=preamble):
                self.assertNotIn(
                    "header_rows", self.draft_rules(preamble + self.BODY).get("input", {})
                )

    def test_file_without_table_fails(self):
        for content, cause in [
            ("Your export could not be created at this time.\nPlease try again.\n", "prose"),
            ("Dear customer, your export failed.\nPlease retry, or call.\n", "prose"),
            ("id^amount\nA1^5.00\nA2^6.00\n", "input.delimiter"),
            ("Date        Amount\n2025-03-14    5.00\n2025-03-15    6.00\n", "aligned"),
            ("id,amount\nA1,5\n".encode("utf-16-le"), "binary"),
        ]:
            self.write_file("in.csv", content)
            self.run_rowcall("init", "in.csv", "-r", "feed.json", expected_exit_code=2)
            self.assert_stderr_contains("No table was found", cause)


class EscapesInEveryRow(harness.Case):
    def test_escape_is_drafted_if_no_row_parses_without_it(self):
        self.write_file("in.csv", 'id,memo,amount\nA1,"27\\" screen, grey",5.00\n'
                                  'A2,"say \\"hi\\"",6.00\n')
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        self.assertEqual([row[1] for row in self.read_run_rows(self.run_clean(), "clean.csv")],
                         ['27" screen, grey', 'say "hi"'])
