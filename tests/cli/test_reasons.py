"""docs/reasons.md matches the reason table in the source code."""

import re
import unittest

from harness import PROJECT_ROOT

STRING_LITERALS = r'((?:\s*"[^"]*")+)'


class Reasons(unittest.TestCase):
    def setUp(self):
        self.page = (PROJECT_ROOT / "docs/reasons.md").read_text("utf-8")
        code = (PROJECT_ROOT / "src/value/reason.c").read_text("utf-8")
        self.reasons = re.findall(
            rf"(REASON|WAIVABLE)\(\s*([A-Z_]+),{STRING_LITERALS},{STRING_LITERALS}\)", code
        )

    def test_all_reasons_have_description_and_advice(self):
        header = (PROJECT_ROOT / "src/value/reason.h").read_text("utf-8")
        rows = re.findall(r"^\| `(\w+)` \| ([^|]*) \|[^|]*\| ([^|]*) \|$", self.page, re.M)
        source_rows = [
            (code, *("".join(re.findall(r'"([^"]*)"', text)) for text in texts))
            for _, code, *texts in self.reasons
        ]
        self.assertEqual(sorted(rows), sorted(source_rows))
        declared = set(re.findall(r"^    REASON_(\w+),", header, re.M)) - {"NONE", "COUNT"}
        self.assertEqual({code for code, _, _ in rows}, declared)

    def test_waivable_reasons_are_documented(self):
        sentence = re.search(r"A reviewer can let (.*?) pass", self.page, re.S)[1]
        waivable = [code for kind, code, _, _ in self.reasons if kind == "WAIVABLE"]
        self.assertEqual(re.findall(r"`(\w+)`", sentence), waivable)
