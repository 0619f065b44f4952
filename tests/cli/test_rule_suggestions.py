"""Suggestions that write a rule: removing a unit, padding ids, and widening a mapping."""

import shlex
import shutil
from collections import Counter

import harness


class SuggestionCase(harness.Case):
    def clean_text(self, text, columns, **rules):
        self.write_file("in.csv", text)
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": columns} | rules)
        return self.run_clean()

    def get_first_advice(self):
        return self.run_json("groups", "--price")[0]["advice"][0]

    def apply_advice(self, advice):
        """Run the commands of `advice`, replay, and return the clean rows."""
        for command in advice["commands"]:
            self.run_rowcall(*shlex.split(command)[1:])
        return self.read_run_rows(self.run_json("replay"), "clean.csv")


class UnitRemoval(SuggestionCase):
    def clean_sizes(self, *cells, column_type="decimal"):
        self.clean_text("\n".join(["size", *cells, ""]), [{"name": "size", "type": column_type}])

    def test_common_unit_yields_confident_suggestion(self):
        self.clean_sizes("12.0 oz.", "12.0 oz.", "16 OZ", "8oz", "big", "11")
        advice = self.get_first_advice()
        self.assertEqual(advice["title"], 'Remove the unit "oz" from size')
        self.assertFalse(advice["guess"])
        self.assertEqual(advice["released"]["rows"], 4)
        self.assertEqual(self.apply_advice(advice), [["12.0"], ["12.0"], ["16"], ["8"], ["11"]])

    def test_mixed_units_or_magnitudes_set_guess_flag(self):
        for cells in (["2 kg", "2 kg", "3 kg", "5 lb"], ["2 kg", "2 kg", "2500"]):
            self.clean_sizes(*cells)
            self.assertTrue(self.get_first_advice()["guess"], cells)

    def test_each_column_has_its_own_unit_evidence(self):
        columns = [{"name": name, "type": "decimal"} for name in ("size", "weight")]
        self.clean_text("size,weight\n1 oz,1 kg\n2 oz,2 kg\n3 oz,3 oz\n4,4\n", columns)
        titles = {(group["column"], group["value"]): group["suggestions"]
                  for group in self.run_json("groups")}
        self.assertEqual(titles["size", "3 oz"], ['Remove the unit "oz" from size'])
        self.assertEqual(titles["weight", "2 kg"], ['Remove the unit "kg" from weight (a guess)'])
        self.assertEqual(titles["weight", "3 oz"], [])

    def test_multiplier_is_not_a_unit(self):
        self.clean_sizes("5k", "5k", "7k", column_type="money")
        self.assertNotIn("Remove the unit", self.run_rowcall("groups"))


class Padding(SuggestionCase):
    def clean_skus(self, keys):
        self.write_file("skus.csv", "\n".join(["sku", *keys, ""]))
        lookup = {"column": "sku", "table": "skus.csv", "key": "sku"}
        self.clean_text("sku\n42\n731\n12345\n", [{"name": "sku"}], lookups=[lookup])

    def test_one_rule_restores_every_id(self):
        self.clean_skus(["00042", "00731", "12345"])
        advice = self.get_first_advice()
        self.assertEqual((advice["title"], advice["guess"]), ("Pad sku to 5 digits", False))
        self.assertEqual(self.apply_advice(advice), [["00042"], ["00731"], ["12345"]])

    def test_each_column_has_its_own_width(self):
        columns = [{"name": name, "type": "id", "pattern": f"[0-9]{{{width}}}"}
                   for name, width in (("a", 3), ("b", 5))]
        self.clean_text("a,b\n1,1\n22,22\n333,55555\n", columns)
        self.assertEqual(Counter(group["suggestions"][0] for group in self.run_json("groups")),
                         {"Pad a to 3 digits (a guess)": 2, "Pad b to 5 digits (a guess)": 2})

    def test_shorter_key_prevents_padding(self):
        self.clean_skus(["00042", "00731", "12345", "9"])
        self.assertNotIn("Pad", self.run_rowcall("groups"))


class WiderMappings(SuggestionCase):
    def setUp(self):
        super().setUp()
        self.columns = [{"name": "payee"}, {"name": "amount", "type": "money"}]
        self.text = (
            "payee,amount\nCARD 11 TESCO STORES 1,1.00\nTESCO EXPRESS 22,2.00\n"
            "TESCO PETROL 3,4.00\nBP 123,8.00\nBPAY 9,16.00\nBP 456,32.00\n"
        )

    def map_payee(self, *arguments):
        return self.run_rowcall("decide", "map", "account", *arguments, "--source", "payee")

    def test_mapping_declares_column_and_lists_pattern_matches(self):
        self.clean_text(self.text, self.columns)
        rules = self.read_file("feed.json")
        self.assertIn("TESCO Fuel --match contains", self.map_payee("TESCO PETROL 3", "Fuel"))
        output = self.map_payee("tesco", "Food", "--match", "contains")
        self.assertRegex(output, r"TESCO EXPRESS 22 +1 row +2.00")
        self.assertRegex(output, r"TESCO PETROL 3 +1 row +4.00 +stays Fuel \(line 2\)")
        output = self.map_payee("BP 123", "Fuel")
        self.assertIn("BP 456", output)
        self.assertNotIn("BPAY", output)
        rows = self.read_run_rows(self.run_json("replay"), "clean.csv")
        self.assertEqual([row[2] for row in rows], ["Food", "Food", "Fuel", "Fuel"])
        for _ in range(3):
            self.run_rowcall("undo")
        self.run_rowcall("replay")
        self.assertEqual(self.read_file("feed.json"), rules)

    def test_mapping_requires_existing_source_and_unused_name(self):
        self.clean_text(self.text, self.columns)
        for column, source, message in [
            ("account", "payer", "Did you mean payee?"),
            ("amount", "payee", 'There is a column "amount" already'),
        ]:
            self.run_rowcall(
                "decide", "map", column, "a", "b", "--source", source, expected_exit_code=64
            )
            self.assert_stderr_contains(message)

    def test_mapped_variants_suggest_their_prefix(self):
        self.write_file("accounts.csv", "from,to\nAMZN Mktp 11,Shopping\nAMZN Mktp 12,Shopping\n")
        column = {"name": "account", "source": "payee", "type": "category", "map": "accounts.csv"}
        self.clean_text("payee,amount\nAMZN Mktp 13,1.00\n", [*self.columns, column])
        advice = self.get_first_advice()
        self.assertEqual(advice["title"], 'Map whatever starts with "AMZN Mktp" to Shopping')
        self.assertEqual(self.apply_advice(advice), [["AMZN Mktp 13", "1.00", "Shopping"]])

    def test_prefix_skips_words_that_nearly_all_mapped_values_have(self):
        names = [("Tesco", "Food"), ("Shell", "Fuel"), ("Émile", "Bread")]
        column = {"name": "account", "source": "payee", "type": "category", "map": "accounts.csv"}
        for prefix in ("", "CARD ", "Zahlung "):
            shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
            self.write_file("accounts.csv", [["from", "to"]] + [
                [f"{prefix}{name} {number}", target] for number in range(15)
                for name, target in names])
            payees = [f"{prefix}{name} 99" for name in ("Tesco", "émile", "Unknown")]
            self.clean_text("payee,amount\n" + "".join(f"{payee},1.00\n" for payee in payees),
                            [*self.columns, column])
            titles = {group["value"]: [text for text in group["suggestions"] if "whatever" in text]
                      for group in self.run_json("groups")}
            self.assertEqual([titles[payee] for payee in payees],
                             [[f'Map whatever starts with "{prefix}Tesco" to Food'],
                              [f'Map whatever starts with "{prefix}émile" to Bread'], []])
