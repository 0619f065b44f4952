"""`values` on enough rows and spellings to need several batches and a radix sort."""

import random
from decimal import Decimal

import harness

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money", "currency_column": "unit"},
    {"name": "unit", "type": "category", "values": ["EUR", "USD"]},
    {"name": "email", "type": "email"},
]


class ValueCounts(harness.Case):
    def test_values_match_reference_counts(self):
        generator = random.Random(1)
        lines = ["id,amount,unit,email"]
        expected = {}
        for line in range(2, 1003):
            domain = generator.choice(["@example.com", "@EXAMPLE.COM", ""])
            email = f"customer{generator.randrange(100)}{domain}"
            unit = generator.choice(["EUR", "USD"])
            amount = Decimal(f"{line}.25")
            lines.append(f"k{line},{amount},{unit},{email}")
            entry = expected.setdefault(email, {
                "value": email, "cleaned": email.lower() if domain else "", "rows": 0,
                "clean_rows": 0, "first_line": line, "amounts": {},
            })
            entry["rows"] += 1
            entry["clean_rows"] += bool(domain)
            entry["amounts"][unit] = str(Decimal(entry["amounts"].get(unit, 0)) + amount)
        self.write_file("feed.json", harness.BASE_RULES | {"columns": COLUMNS})
        self.write_file("in.csv", "\n".join(lines) + "\n")
        self.run_clean()
        self.assertEqual(
            [{key: value[key] for key in entry} for value in self.run_json("values", "email")],
            sorted(expected.values(), key=lambda value: (-value["rows"], value["value"])),
        )
