"""Mapping tables with more pattern states than the transition table holds."""

import random

import harness


class LargePatternTable(harness.Case):
    def test_first_matching_row_is_selected(self):
        generator = random.Random(3)

        def make_text(min_length, max_length):
            return "".join(generator.choices("abc", k=generator.randint(min_length, max_length)))

        # Three letters make the patterns overlap, so that deep states have deep fallback states.
        patterns = list(dict.fromkeys(
            (make_text(9, 20), generator.choice(["prefix", "contains"])) for _ in range(3000)
        ))
        table = [[text, f"t{index}", kind] for index, (text, kind) in enumerate(patterns)]
        payees = [
            generator.choice(patterns)[0][:generator.randrange(12)]
            + generator.choice(patterns)[0] + make_text(0, 6)
            for _ in range(500)
        ]
        expected = []
        for payee in payees:
            expected += [
                [payee, target] for text, target, kind in table
                if (payee.startswith(text) if kind == "prefix" else text in payee)
            ][:1]
        self.write_file("accounts.csv", [["from", "to", "match"], *table])
        self.write_file("in.csv", [["payee"], *([payee] for payee in payees)])
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": [
            {"name": "payee"},
            {"name": "account", "source": "payee", "type": "category", "map": "accounts.csv"},
        ]})
        self.assertGreater(len(expected), 250)
        self.assertEqual(self.read_run_rows(self.run_clean(), "clean.csv"), expected)
