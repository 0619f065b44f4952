"""Code pages that resemble Windows-1252, and UTF-8 cells in a file of another encoding."""

import json
import shlex
import shutil

import harness


class EncodingDetection(harness.Case):
    def draft_rules(self, names, encoding):
        rows = "".join(f"2025-03-14;{name};5.00\n" for name in names)
        self.write_file("in.csv", f"date;name;amount\n{rows}".encode(encoding))
        (self.directory / "feed.json").unlink(missing_ok=True)
        self.run_rowcall("init", "in.csv", "-r", "feed.json")
        return json.loads(self.read_file("feed.json"))

    def test_other_latin_code_page_is_inferred_or_suggested(self):
        for encoding, names in [
            ("windows-1250", ["Jiří Dvořák", "José Novák"]),
            ("windows-1250", ["Ana Perić", "Hans Müller"]),
            ("windows-1250", ["Petőfi Sándor"]),
            ("windows-1250", ["Kamiński", "Józef"]),
            ("windows-1250", ["Němec"]),
            ("windows-1250", ["Plată efectuată"]),
            ("windows-1254", ["Ayşe Yılmaz", "Gül Doğan"]),
            ("windows-1257", ["Jānis Bērziņš"]),
        ]:
            with self.subTest(names=names):
                rules = self.draft_rules(names, encoding)
                offered = [rules["input"]["encoding"]]
                for question in rules.get("questions", []):
                    offered += [answer["value"] for answer in question["answers"]]
                text = " ".join(names)
                self.assertIn(text, [text.encode(encoding).decode(name) for name in offered])

    def test_western_text_raises_no_question(self):
        for names in [
            ["Hélène Lefèvre", "François Noël", "Crêperie du Château"],
            ["Søren Bjørn Sæther", "Åse Møller"],
            ["Muñoz Peña", "João Simões", "Jürgen Weiß"],
        ]:
            with self.subTest(names=names):
                rules = self.draft_rules(names, "windows-1252")
                self.assertEqual(rules["input"]["encoding"], "windows-1252")
                self.assertNotIn("questions", rules)

    def test_shared_letters_select_code_page_by_usage(self):
        rules = self.draft_rules(["Tomáš Novotný", "Aleš Žák"], "windows-1250")
        self.assertEqual(rules["input"]["encoding"], "windows-1250")


class MixedEncodings(harness.Case):
    def get_clean_names(self, encoding, cells):
        shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
        self.write_file("feed.json", harness.BASE_RULES | {"input": {"encoding": encoding}})
        rows = b"".join(b"a,5,%s\n" % cell for cell in cells)
        self.write_file("in.csv", b"id,amount,name\n" + rows)
        return [row[2] for row in self.read_run_rows(self.run_clean(), "clean.csv")]

    def test_utf8_cells_are_decoded_as_utf8(self):
        names = ["Müller", "JOSÉ", "ÜBER", "5 €", "Dvořák", "Привет", "東京都港区", "à", "Lê Văn"]
        for encoding, native in [("windows-1252", "Café"), ("windows-1250", "Łódź")]:
            with self.subTest(encoding):
                # Enough rows for several decoder blocks, so that some end inside a cell.
                expected = ([native] * 30 + names) * 300
                cells = [name.encode(encoding if name == native else "utf-8") for name in expected]
                self.assertEqual(self.get_clean_names(encoding, cells), expected)

    def test_suggested_fixes_release_legacy_cells_in_utf8_file(self):
        self.write_file("feed.json", harness.BASE_RULES)
        rows = "a,5,José,Köln\nb,6,Zoë,Zürich\n".encode() + b'c,7,"M\xfcller, A",K\xf6ln\n'
        self.write_file("in.csv", b"id,amount,name,city\n" + rows)
        self.assertEqual(self.read_rejects(self.run_clean())[4][1], {"BAD_ENCODING"})
        for line in self.run_rowcall("groups", "--price").splitlines():
            if "$ rowcall" in line:
                self.run_rowcall(*shlex.split(line)[2:])
        report = self.run_json("replay")
        self.assertEqual(self.read_run_rows(report, "clean.csv")[2][2:], ["Müller, A", "Köln"])

    def test_legacy_cells_that_are_valid_utf8_keep_their_encoding(self):
        for encoding, names in [
            ("windows-1252", ["Gruß“", "CAFÉ»", "Déjà vu à Nîmes"]),
            ("windows-1250", ["SPÓŁKA", "plášť", "PÄŤ", "DĹŽKA", "Žluťoučký kůň úpěl"]),
            ("windows-1251", ["Её", "Оплата товаров"]),
            ("gbk", ["学校", "目录", "北京市朝阳区"]),
        ]:
            with self.subTest(encoding):
                cells = [name.encode(encoding) for name in names]
                self.assertEqual(self.get_clean_names(encoding, cells), names)
