"""A break of the running balance in the review."""

import screens

RULES = {
    "columns": [
        {"name": "date", "type": "date"},
        {"name": "amount", "type": "money"},
        {"name": "balance", "type": "money"},
    ],
    "balance": {"column": "balance"},
}
STATEMENT = (
    "date,amount,balance\n2025-03-01,10.00,110.00\n2025-03-02,-4.00,106.00\n"
    "2025-03-02,-4.00,106.00\n2025-03-03,1.00,107.00\n"
)


class BalanceReview(screens.Case):
    def test_duplicate_row_is_displayed_with_suggestion(self):
        self.review_rows(RULES, STATEMENT, expected_exit_code=2)
        self.wait_for_text(
            "Balance differs 100.00 + 3.00 = 103.00, not 107.00",
            "line 4: the balance is 106.00",
            "Drop line 4, which is not in the balance",
        )
        self.press_keys("v")
        self.wait_for_text("2025-03-02,-4.00,106.00", "2025-03-03,1.00,107.00")
        self.wait_for_text("As in the file", "the balance is 106.00", "102.00")
        self.quit_review()
