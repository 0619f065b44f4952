"""Expressions in derived columns and checks."""

import decimal
import operator
import random
from fractions import Fraction

import harness

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
ORDER_COLUMNS = [
    {"name": "qty", "type": "integer"},
    {"name": "price", "type": "money", "currency": "EUR"},
    {"name": "day", "type": "date"},
    {"name": "memo"},
]


def generate_expression(generator, depth):
    """Return the source of a random expression, and a function that evaluates it for a row."""
    if not depth or generator.random() < 0.2:
        token = generator.choice(["a", "b", "c", "2", "0.25", "7"])
        return token, lambda row: Fraction(row.get(token, token))
    left_source, evaluate_left = generate_expression(generator, depth - 1)
    symbol = generator.choice([*OPERATORS, "abs"])
    if symbol == "abs":
        return f"abs({left_source})", lambda row: abs(evaluate_left(row))
    right_source, evaluate_right = generate_expression(generator, depth - 1)
    return (
        f"({left_source} {symbol} {right_source})",
        lambda row: OPERATORS[symbol](evaluate_left(row), evaluate_right(row)),
    )


def round_fraction(value, scale):
    with decimal.localcontext(prec=200, rounding=decimal.ROUND_HALF_UP):
        quotient = decimal.Decimal(value.numerator) / value.denominator
        return format(quotient.quantize(decimal.Decimal(10) ** -scale) + 0, "f")


class Expressions(harness.Case):
    def clean_orders(self, rows, **rules):
        self.write_file("in.csv", "qty,price,day,memo\n" + rows)
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": ORDER_COLUMNS} | rules)
        return self.run_clean()

    def test_random_arithmetic_equals_the_decimal_module(self):
        generator = random.Random(14)
        rows = [
            {name: str(decimal.Decimal(generator.randint(-999, 999)) / divisor)
             for name, divisor in zip("abc", (1, 10, 100))}
            for _ in range(30)
        ]
        derived, expected = [], []
        while len(derived) < 300:
            source, evaluate = generate_expression(generator, 3)
            scale = generator.randint(0, 6)
            try:
                results = [evaluate(row) + Fraction(row["a"]) for row in rows]
            except ZeroDivisionError:
                continue
            if max(map(abs, results)) < 10**17:
                formula = f"round({source} + a, {scale})"
                derived.append({"name": f"x{len(derived)}", "formula": formula})
                expected.append([round_fraction(result, scale) for result in results])
        columns = [{"name": name, "type": "decimal", "decimal": "."} for name in "abc"]
        self.write_file("in.csv", [list("abc"), *(list(row.values()) for row in rows)])
        self.write_file("feed.json", {"rowcall": 1, "columns": columns, "derived": derived})
        actual = [row[3:] for row in self.read_run_rows(self.run_clean(), "clean.csv")]
        self.assertEqual(actual, [list(row) for row in zip(*expected)])

    def test_functions_return_expected_values(self):
        expected = {
            "qty * price": ("7.50", ""),
            "qty + price - 1": ("4.50", "0.00"),
            "coalesce(qty * price, 0)": ("7.50", "0"),
            "if(qty > 1, price, 0)": ("2.50", "0.00"),
            "round(-price / 4, 2)": ("-0.63", "-0.25"),
            "day + 1": ("2024-02-29", ""),
            "day - '2023-12-31'": ("59", ""),
            "concat(year(day), '|', month(day))": ("2024|2024-02", "|"),
            "upper(memo)": ("STRASSE 12", ""),
            "length(lower(memo))": ("9", "0"),
            "extract(memo, ' ([0-9]+)')": ("12", ""),
            "replace(memo, '([0-9])', '<$1>')": ("Straße <1><2>", ""),
            "contains(memo, 'ß') and starts_with(memo, 'S')": ("true", "false"),
            "qty in (1, 3) or matches(memo, '^x')": ("true", ""),
            "not day is empty": ("true", "false"),
            "memo not in ('it''s', '')": ("true", "false"),
        }
        derived = [{"name": f"x{i}", "formula": formula} for i, formula in enumerate(expected)]
        report = self.clean_orders("3,2.50,2024-02-28,Straße 12\n,1.00,,\n", derived=derived)
        columns = list(zip(*self.read_run_rows(report, "clean.csv")))[4:]
        self.assertEqual(dict(zip(expected, columns)), expected)
        self.assertEqual(report["totals"]["x0"]["EUR"]["clean"], "7.50")

    def test_evaluation_failures_quarantine_the_row(self):
        derived = [
            {"name": "unit", "formula": "round(price / qty, 2)"},
            {"name": "square", "formula": "qty * qty"},
            {"name": "label", "formula": "replace(memo, '^x', '')"},
        ]
        report = self.clean_orders("0,1,,\n9999999999,1,,\n1,1,,x=1+1\n1,1,,\n", derived=derived)
        self.assertEqual(
            self.read_rejects(report),
            {
                2: ("quarantined", {"NOT_A_NUMBER:unit"}),
                3: ("quarantined", {"OUT_OF_RANGE:square"}),
                4: ("quarantined", {"FORMULA:label"}),
            },
        )
        self.assertIn("round(price / qty, 2)", self.run_rowcall("groups"))

    def test_checks_apply_when_and_on_error(self):
        checks = [
            {"name": "memo", "when": "qty > 5", "rule": "memo is not empty"},
            {"name": "old", "rule": "day >= '2024-01-01'", "on_error": "drop"},
            {"name": "large", "rule": "qty * price < 100", "on_error": "warn"},
        ]
        report = self.clean_orders("6,1,,\n1,2,2023-12-31,\n2,80,,\n,4,,\n", checks=checks)
        self.assertEqual(
            self.read_rejects(report),
            {2: ("quarantined", {"CHECK_FAILED:memo"}), 3: ("dropped", {"CHECK_FAILED:old"})},
        )
        self.assertEqual(report["totals"]["price"]["EUR"]["clean"], "84.00")
        self.assertIn("warned", [group["fate"] for group in self.run_json("groups")])
        self.assertIn("160.00 against 100", self.run_rowcall("explain", "4"))
        self.assertIn("memo is empty", self.run_rowcall("explain", "2"))
        self.run_rowcall("export", "run.html")
        self.assertIn("Warned", self.read_file("run.html"))
        self.run_rowcall("export", "run.xlsx")
        self.run_rowcall("verify", "--rerun")

    def test_invalid_expressions_report_their_position(self):
        messages = {
            "price / 2": "character 1: a division must be rounded",
            "qty + price * price": "character 7: price * price multiplies money by money",
            "if(qty > 1, memo, price)": "character 19: price is a number, but memo is text",
            "day > '2024-02-30'": "character 7: '2024-02-30' is not a date",
            "upper(memo, memo)": "wrong number of arguments",
            "replace(memo, 'a', '$1')": "does not name one of the pattern's 0 groups",
            "sum(qty)": 'there is no function "sum"',
            "qty + prise": 'Did you mean "price"',
            "(" * 200 + "qty" + ")" * 200: "nested more than 100 deep",
            "qty" + " * 1" * 200: "nested more than 100 deep",
        }
        self.write_file("in.csv", "qty,price,day,memo\n")
        for formula, message in messages.items():
            derived = [{"name": "x", "formula": formula}]
            self.write_file("r.json", {"rowcall": 1, "columns": ORDER_COLUMNS, "derived": derived})
            self.run_rowcall("clean", "in.csv", "-r", "r.json", expected_exit_code=64)
            self.assert_stderr_contains("derived.1.formula", message)

    def test_columns_may_be_named_like_keywords(self):
        names = ["in", "not", "month", "a,b", "owner's"]
        self.write_file("in.csv", [names, ["1", "2", "4", "8", "16"]])
        columns = [{"name": name, "type": "integer"} for name in names]
        derived = [{"name": "x", "formula": "not - in + month + a,b + owner's"}]
        self.write_file("feed.json", {"rowcall": 1, "columns": columns, "derived": derived})
        self.assertEqual(self.read_run_rows(self.run_clean(), "clean.csv")[0][-1], "29")
