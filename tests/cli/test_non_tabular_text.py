"""init refuses line-oriented text that is not a table, and accepts tables that resemble it."""

import harness

FORMATS = [
    ("YAML", "---\norders:\n  - id: A1\n    amount: 5.00\n  - id: A2\n    amount: 6.00\n"),
    ("YAML", "- id: A1\n  tags: [a, b]\n- id: A2\n  tags: [c, d]\n- id: A3\n  tags: [e, f]\n"),
    ("YAML", "# orders\nname: Shop\ntotal: 1,200.00\ncity: Rome\n"),
    ("INI", "[server]\nhost = example.org\nport = 80\n\n[client]\nretries = 3\n"),
    ("INI", "HOST=example.org\nPORT=80\nUSER=ana\n"),
    ("Markdown", "# Report\n\nSales rose.\n\n## Items\n\n* Lamp\n* Cable\n"),
    ("drawn", "+----+-----+\n| id | sum |\n+----+-----+\n| A1 | 5   |\n+----+-----+\n"),
    ("log file", "".join(f"2025-03-14 10:00:0{i} INFO job {i} started\n" for i in range(5))),
    ("YAML", "version: v1\ndata:\n  text: |\n    one line\n    more, text\n    the end\n"),
    ("email", "From: a@example.org\nSubject: hi\n\nHello Ana\nsee attached\nBye\n"),
    ("TeX", "\\documentclass{article}\n\\begin{document}\nHello\n"),
    ("journal", "2025-03-14 Shop\n expenses:food $5\n assets:bank\n2025-03-15 Cafe\n"),
    ("error message", "Internal Server Error\nPlease try again later\n"),
    ("source code", "#!/bin/sh\nset -e\nmake\nmake install\n"),
]
TABLES = [
    "note\nRe: invoice\nRe: order\nFwd: quote\n",
    "Account: 123\nPeriod: March\nBank: North\nOwner: Ana\nid,amount\nA1,5.00\nA2,6.00\n",
    "# export\nsubject,amount\nRe: a,5.00\nRe: b,6.00\nRe: c,7.00\n",
    "#,name,amount\n#1,Ana,5.00\n#2,Ben,6.00\n#3,Cy,7.00\n",
    "import id,amount\nA1,5.00\nA2,6.00\n",
    "amount\n- 5.00\n- 6.00\n- 7.00\n",
    "2025-03-14 10:00:00,5.00,Shop\n2025-03-15 10:00:00,6.00,Cafe\n",
]


class NonTabularText(harness.Case):
    def test_line_oriented_formats_are_refused_with_format_name(self):
        for format_name, text in FORMATS:
            with self.subTest(text):
                self.write_file("in.txt", text)
                (self.directory / "feed.json").unlink(missing_ok=True)
                self.run_rowcall("init", "in.txt", "-r", "feed.json", expected_exit_code=2)
                self.assert_stderr_contains("No table was found", format_name)

    def test_similar_tables_are_accepted(self):
        for index, text in enumerate(TABLES):
            with self.subTest(text):
                self.write_file("in.csv", text)
                self.run_rowcall("init", "in.csv", "-r", f"{index}.json")
                self.assertIn('"columns"', self.read_file(f"{index}.json"))
