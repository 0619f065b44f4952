"""What init infers from a running balance, and asks without one, in words that it does not know."""

import datetime
import random
from decimal import Decimal

import harness
import test_questions

SEED_COUNT = 40


def generate_statement(rng):
    """Return the text of a statement with a random layout and unknown words, and its total."""
    layout = rng.choice(["signed", "pair", "direction"])
    has_fee, has_status = rng.random() < 0.5, rng.random() < 0.5
    amount_headers = {"signed": ["Kiasi"], "pair": ["Toka", "Ingia"],
                      "direction": ["Aina", "Kiasi"]}
    header = ["Tarehe", "Maelezo", *amount_headers[layout], *["Ada"] * has_fee,
              *["Hali"] * has_status, "Salio"]
    opening = balance = Decimal(rng.randrange(500_000, 900_000)) / 100
    rows = []
    for index in range(rng.choice([20, 30, 400])):
        amount = Decimal(rng.randrange(1000, 90_000)) / 100 * (1 if index % 3 == 1 else -1)
        fee = Decimal(rng.randrange(1, 300)) / 100 if has_fee and index % 4 == 2 else 0
        is_booked = not has_status or index % 7 != 5
        balance += amount - fee if is_booked else 0
        size = f"{abs(amount):.2f}"
        cells = {"signed": [f"{amount:.2f}"], "pair": [size, ""] if amount < 0 else ["", size],
                 "direction": ["Kutoa" if amount < 0 else "Kuweka", size]}[layout]
        rows.append([str(datetime.date(2025, 1, 13) + datetime.timedelta(index // 2)),
                     f"Duka {index}", *cells, *[f"{fee:.2f}"] * has_fee,
                     *["Imekamilika" if is_booked else "Imeshindwa"] * has_status,
                     f"{balance:.2f}" if is_booked else ""])
    rows = rows[::rng.choice([1, -1])]
    return "".join(",".join(row) + "\n" for row in [header, *rows]), balance - opening


class WithBalance(test_questions.QuestionCase):
    def check_case(self, seed):
        text, total = generate_statement(random.Random(seed))
        self.assert_published(text, {"": total})

    def test_fee_after_sampled_rows_is_subtracted(self):
        rows = [f"2025-03-14,-1.25,0.00,{1000 - 1.25 * count:.2f}\n" for count in range(1, 701)]
        self.assert_published(
            "Date,Amount,Ada,Balance\n" + "".join(rows) + "2025-03-15,-20.00,3.00,102.00\n",
            {"": "-898"})

    def test_two_fees_that_occur_together_are_subtracted(self):
        self.assert_published(
            "Date,Amount,Commission,Tax,Balance\n2025-03-13,500.00,,,500.00\n"
            "2025-03-14,-100.00,2.00,0.50,397.50\n2025-03-15,20.00,,,417.50\n"
            "2025-03-16,-50.00,1.00,0.25,366.25\n", {"": "366.25"})

    def test_balance_has_precedence_over_amount_header(self):
        self.assert_published(
            "Date,Amount,Settled,Balance\n2025-03-13,-10.00,-9.10,90.90\n"
            "2025-03-14,-20.00,-18.30,72.60\n2025-03-15,5.00,4.40,77.00\n", {"": "-23"})

    def test_pending_rows_in_balance_raise_no_question(self):
        self.assert_published(
            "Date,Status,Amount,Balance\n2025-03-13,Posted,-10.00,90.00\n"
            "2025-03-14,Posted,-20.00,70.00\n2025-03-15,Pending,-5.00,65.00\n", {"": "-35"})

    def test_card_debits_and_fees_are_outflows(self):
        self.assert_published(
            "Date,Type,Amount,Fee,Balance\n2025-03-13,Debit,10.00,0.00,110.00\n"
            "2025-03-14,Debit,20.00,1.00,131.00\n2025-03-15,Credit,50.00,0.00,81.00\n"
            "2025-03-16,Debit,4.00,0.00,85.00\n", {"": "15"})

    def test_single_wrong_sign_is_reported_as_balance_break(self):
        rows = ["A,-1.00,99.00", "A,-2.00,97.00", "B,3.00,94.00", "A,-4.00,90.00", "A,-5.00,85.00"]
        self.draft_rules("Date,Payee,Amount,Balance\n" + "".join(
            f"2025-03-{13 + index},{row}\n" for index, row in enumerate(rows)))
        held = self.run_clean(expected_exit_code=2)["held"]
        self.assertEqual([hold["line"] for hold in held], [4])

    def test_untested_direction_value_raises_question(self):
        self.draft_rules(
            "Tarehe,Aina,Kiasi,Salio\n2025-01-13,Kuweka,50.00,500.00\n"
            "2025-01-14,Kutoa,20.50,479.50\n2025-01-15,Kutoa,9.00,470.50\n")
        self.assertEqual(self.questions, ["Aina.values"])
        self.run_clean(expected_exit_code=2)
        self.answer_first_question(0)
        self.assert_totals(self.run_json("replay"), {"": "20.50"})

    def test_small_or_recurring_numbers_are_not_inferred_as_balance(self):
        for seed in range(8):
            rng = random.Random(seed)
            scores = [",".join(str(rng.randrange(1, 4)) for _ in range(5)) for _ in range(12)]
            balances = [f"{rng.randrange(1, 9)}0.00" for _ in range(100)]
            for header, cells in (("a,b,c,d,e", scores), ("Balance", balances)):
                self.setUp()
                rows = [f"{1925 + index}-03-14,10.00,{cell}\n" for index, cell in enumerate(cells)]
                self.assert_published(f"Date,Amount,{header}\n" + "".join(rows),
                                      {"": 10 * len(cells)})

    def test_statement_with_more_breaks_than_matches_is_held(self):
        balances = [500, 499, 498, 420, 377, 310, 260, 233, 150]
        self.draft_rules("Date,Amount,Balance\n" + "".join(
            f"2025-03-{13 + index},-1.00,{balance}.00\n" for index, balance in enumerate(balances)))
        held = self.run_clean(expected_exit_code=2)["held"]
        self.assertEqual([hold["line"] for hold in held], [5, 6, 7, 8, 9, 10])

    def test_single_opening_row_is_dropped(self):
        rows = ["2025-03-13,Saldo Anterior,100.00\n", "2025-03-14,A,7.00\n", "2025-03-15,B,-2.00\n"]
        for ordered in (rows, rows[::-1]):
            self.setUp()
            self.assert_published("Data,Histórico,Valor\n" + "".join(ordered), {"": "5"})

    def test_closing_row_with_unknown_label_is_dropped(self):
        self.assert_published(
            "Data,Histórico,Valor\n2025-03-13,Saldo Anterior,100.00\n2025-03-14,A,7.00\n"
            "2025-03-15,B,-2.00\n2025-03-15,S A L D O,105.00\n", {"": "5"})


for number in range(SEED_COUNT):
    harness.add_test(WithBalance, f"random layout {number}", number)


class WithoutBalance(test_questions.QuestionCase):
    @staticmethod
    def format_rows(header, labels, amounts, extra=""):
        return f"{header}\n" + "".join(
            f"2025-03-{13 + index},Duka {index},{label},{amount}.00{extra}\n"
            for index, (label, amount) in enumerate(zip(labels, amounts)))

    def test_unknown_direction_values_hold_run(self):
        for header, incoming, outgoing, extra in [
            ("Tarehe,Maelezo,Aina,Kiasi", "Kuweka", "Kutoa", ""),
            ("Päivä,Saaja,Laji,Määrä", "Pano", "Otto", ""),
            ("Date,Payee,Type,Amount", "รับ", "จ่าย", ""),
            ("Date,Payee,Type,Amount", "T", "J'", ""),
            ("Date,Payee,Type,Amount", "Kuweka", "Kutoa", ""),
            ("Date,Payee,Transaction type,Amount", "2", "1", ""),
            ("Date,Payee,Flow,Amount", "Wpływ", "Rozchód", ""),
            ("Date,Payee,D/C,Amount", "Wn", "Ma", ""),
            ("Date,Payee,+/-,Amount", "P", "M", ""),
            ("Date,Payee,Posting key,Amount", "50", "40", ""),
            ("Date,Payee,Debit/Credit,Amount", "2", "1", ""),
            ("Date,Payee,Is credit,Amount", "1", "0", ""),
            ("Date,Payee,Is credit,Amount", "true", "false", ""),
            ("Date,Payee,Type,Amount,IBAN", "Uplata", "Isplata", ",HR1210010051863000160"),
        ]:
            with self.subTest(outgoing):
                labels = [incoming, outgoing, outgoing]
                self.assert_held(self.format_rows(header, labels, [900, 30, 20], extra),
                                 "derived.1.formula", [{"": "850"}, {"": "-850"}, {"": "950"}])

    def test_direction_header_with_one_or_three_unknown_values_holds_run(self):
        header = "Date,Payee,Direction,Amount"
        self.assert_held(self.format_rows(header, ["Kutoa"] * 3, [1, 2, 3]), "derived.1.formula",
                         [{"": "-6"}, {"": "6"}])
        self.assert_held(self.format_rows(header, "1231", [1, 2, 3, 4]), "stake", [{"": "10"}])

    def test_unknown_type_holds_run_without_a_date(self):
        self.assert_held("Payee,Type,Amount\nA,Kuweka,9.00\nB,Kutoa,2.00\n", "derived.1.formula",
                         [{"": "7"}, {"": "-7"}, {"": "11"}])

    def test_factor_column_gives_the_sign(self):
        self.assert_published(
            self.format_rows("Date,Payee,Sign,Amount", [1, -1, -1], [900, 30, 20]), {"": "850"})

    def test_unknown_transaction_types_of_one_account_hold_run(self):
        text = self.format_rows("Tarehe,Maelezo,Aina,Kiasi,Akaunti", ["Kuweka", "Kutoa", "Ada"] * 2,
                                range(1, 7), ",HR1210010051863000160")
        self.assert_held(text, "stake", [{"": "21"}])

    def test_sales_and_spending_raise_no_question(self):
        for header, labels, extra in [
            ("Date,Customer,Region,Amount", ["North", "South", "South"], ""),
            ("Date,Customer,Type,Amount", ["Annual", "Monthly", "Monthly"], ""),
            ("Date,Customer,Customer type,Amount", ["School", "Club", "Club"], ""),
            ("Date,Customer,Credit hold,Amount", ["Yes", "No", "No"], ""),
            ("Date,Customer,Tier,Amount", ["1", "2", "2"], ""),
            ("Date,Item,Size,Sales", ["S", "M", "M"], ""),
            ("Date,Customer,Status,Amount", ["Open", "Paid", "Paid"], ""),
            ("Datum,Name,Art,Betrag", ["Büro", "Küche", "Küche"], ""),
            ("Tarehe,Bidhaa,Eneo,Kiasi,Idadi", ["Pwani", "Bara", "Bara"], ",2"),
            ("Tarehe,Maelezo,Kundi,Kiasi", ["Chakula", "Usafiri", "Kodi"], ""),
        ]:
            with self.subTest(header):
                self.setUp()
                self.assert_published(self.format_rows(header, labels, [900, 30, 20], extra),
                                      {"": "950"})

    def test_unknown_status_values_hold_run(self):
        labels = ["Imekamilika", "Imekamilika", "Imeshindwa", "Imekamilika"]
        for header in ("Tarehe,Maelezo,Hali,Kiasi", "Tanggal,Keterangan,Status,Jumlah"):
            self.assert_held(self.format_rows(header, labels, [900, -30, -20, -5]),
                             header.split(",")[2] + ".drop_values", [{"": "865"}, {"": "845"}])

    def test_status_without_booking_date_holds_run(self):
        self.assert_held(
            "Date,Booked on,Phase,Amount\n2025-03-13,2025-03-14,Final,-4.00\n"
            "2025-03-14,2025-03-15,Final,-5.00\n2025-03-15,,Memo,-9.00\n",
            "Phase.drop_values", [{"": "-9"}, {"": "-18"}])

    def test_transaction_types_of_signed_amounts_raise_no_question(self):
        labels = ["Mshahara", "Kadi", "Kadi", "Kadi"]
        self.assert_published(
            self.format_rows("Tarehe,Maelezo,Aina,Kiasi", labels, [900, -30, -20, -5]), {"": "845"})
