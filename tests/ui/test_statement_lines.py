"""The raw view of a bank statement."""

import screens

RULES = {"columns": [{"name": "amount", "type": "money", "max": "5"}]}
STATEMENT = (
    ":20:START\n:25:123\n:60F:C250301EUR0,\n"
    ':61:250302C9,NTRFNONREF\n:86:a "quoted" word\n:62F:C250303EUR9,\n'
)


class StatementLines(screens.Case):
    def test_raw_view_displays_source_lines(self):
        self.review_rows(RULES, STATEMENT)
        self.press_keys("v")
        self.wait_for_text(
            "1 header :20:START",
            "4 quarantined :61:250302C9,NTRFNONREF",
            '5 goes on :86:a "quoted" word',
            ":62F:C250303EUR9,",
        )
        self.quit_review()
