#!/usr/bin/env python3
"""Write a labelled CSV file of people, businesses or payments that contains near duplicates.

The first column is the true entity. Each kind also has similar rows that are not duplicates:
households, the branches of a chain, tenants of one building, rents, and the lines of one invoice.
"""

import argparse
import csv
import datetime
import itertools
import random
import string
import sys
from collections import Counter
from math import comb

SYLLABLES = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "l")]
STREET_TYPES = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr"}
LEGAL_FORMS = {"Ltd": "Limited", "Inc": "Incorporated", "LLC": "L.L.C.", "& Co": "and Company"}
TRADES = {
    "Services": "Svcs", "Engineering": "Eng", "Catering": "Cater", "Logistics": "Logistic",
    "International": "Intl", "Consulting": "Consult", "Manufacturing": "Mfg", "Motors": "Motor",
    "Bakery": "Bakers", "Associates": "Assoc",
}
FIRST_DAY = datetime.date(2024, 1, 1)


class Generator:
    """A seeded source of names, addresses and errors, scaled to `row_count` rows."""

    def __init__(self, seed, row_count):
        self.random = random.Random(seed)
        self.first_names = self.make_vocabulary(600)
        self.last_names = self.make_vocabulary(max(2000, row_count // 10))
        self.streets = self.make_vocabulary(max(500, row_count // 50))
        self.cities = self.make_vocabulary(200)

    def make_word(self):
        return "".join(self.random.choices(SYLLABLES, k=self.random.randint(2, 3))).title()

    def make_vocabulary(self, size):
        """Return an endless iterator over `size` words with a Zipf distribution."""
        words = [self.make_word() for _ in range(size)]
        weights = list(itertools.accumulate(1 / (rank + 5) for rank in range(size)))
        batches = (self.random.choices(words, cum_weights=weights, k=64) for _ in itertools.count())
        return itertools.chain.from_iterable(batches)

    def make_digits(self, count):
        return str(self.random.randrange(10 ** (count - 1), 10**count))

    def make_address(self):
        """Return a street, a city, and a postal code that determines the city."""
        city = next(self.cities)
        street_type = self.random.choice(list(STREET_TYPES))
        return [
            f"{self.random.randint(1, 200)} {next(self.streets)} {street_type}",
            city,
            f"{sum(map(ord, city)) * ord(city[0]) % 900 + 100}{self.random.randrange(30):02}",
        ]

    def make_company(self):
        words = [next(self.last_names), self.random.choice(list(TRADES))]
        if self.random.random() < 0.4:
            words.insert(0, next(self.streets))
        return " ".join([*words, self.random.choice(list(LEGAL_FORMS))])

    def add_typo(self, text):
        """Return `text` with one letter or digit replaced, removed, doubled or transposed."""
        indexes = [index for index, letter in enumerate(text[:-1]) if letter.isalnum()]
        if not indexes:
            return text
        index = self.random.choice(indexes)
        a, b, *rest = text[index:]
        other = self.random.choice(string.digits if a.isdigit() else string.ascii_lowercase)
        return text[:index] + self.random.choice([other + b, b, a + a + b, b + a]) + "".join(rest)

    def reformat(self, text):
        """Return `text` with abbreviations, and in upper case or without punctuation."""
        for words in (STREET_TYPES, LEGAL_FORMS, TRADES):
            for word, variant in words.items():
                if self.random.random() < 0.5:
                    text = text.replace(word, variant)
        return text.upper() if self.random.random() < 0.5 else text.replace("-", " ")

    def corrupt(self, cell):
        """Return `cell`, sometimes with a typo, reformatted or empty."""
        draw = self.random.random()
        if draw < 0.14:
            return self.add_typo(cell)
        if draw < 0.34:
            return self.reformat(cell)
        return "" if draw < 0.41 else cell


class People(Generator):
    HEADER = ["first", "last", "born", "street", "city", "zip", "phone", "email"]

    def make_entities(self):
        """Yield the members of one household."""
        last, address, phone = next(self.last_names), self.make_address(), self.make_digits(10)
        for _ in range(self.random.choice([1, 1, 1, 2, 2, 4])):
            first = next(self.first_names)
            born = FIRST_DAY - datetime.timedelta(self.random.randrange(7000, 30000))
            email = f"{first}.{last}{self.random.randrange(100)}@example.org".lower()
            yield [first, last, born.isoformat(), *address, phone, email]

    def make_duplicate(self, row):
        row = list(row)
        if self.random.random() < 0.1:
            row[3:6] = self.make_address()
        if self.random.random() < 0.1:
            row[6] = self.make_digits(10)
        if self.random.random() < 0.05:
            row[:2] = row[1], row[0]
        return [self.corrupt(cell) for cell in row]


class Businesses(Generator):
    HEADER = ["name", "street", "city", "zip", "phone", "website"]

    def make_entities(self):
        """Yield one business, the branches of a chain, or the tenants of a building."""
        name, address = self.make_company(), self.make_address()
        kind = self.random.choices(["single", "chain", "building"], [90, 5, 5])[0]
        for _ in range(1 if kind == "single" else self.random.randint(2, 8)):
            name = name if kind == "chain" else self.make_company()
            address = address if kind == "building" else self.make_address()
            phone = f"{address[2][:3]}-{self.make_digits(3)}-{self.make_digits(4)}"
            yield [name, *address, phone, f"{''.join(name.split()[:2])}.example".lower()]

    def make_duplicate(self, row):
        row = list(row)
        if self.random.random() < 0.2:
            row[0] = row[0].rsplit(" ", 1)[0]
        if self.random.random() < 0.1:
            row[1] += f" Suite {self.random.randint(1, 40)}"
        if self.random.random() < 0.15:
            row[4] = f"{row[4][:3]}-{self.make_digits(3)}-{self.make_digits(4)}"
        return [self.corrupt(cell) for cell in row]


class Payments(Generator):
    HEADER = ["date", "supplier", "category", "invoice", "amount"]

    def __init__(self, seed, row_count):
        super().__init__(seed, row_count)
        self.suppliers = [
            (self.make_company(), self.random.choice(list(TRADES)), self.make_word()[:3].upper())
            for _ in range(row_count // 20 + 10)
        ]

    def make_amount(self):
        if self.random.random() < 0.2:
            return f"{self.random.randint(1, 40) * 50}.00"
        return f"{self.random.lognormvariate(6, 1.3):.2f}"

    def make_entities(self):
        """Yield the lines of one invoice, or the instalments of a monthly or weekly rent."""
        supplier, category, prefix = self.suppliers[
            int(len(self.suppliers) * self.random.random() ** 2)
        ]
        number, amount = self.random.randrange(10000, 90000), self.make_amount()
        day = self.random.randrange(365)
        if self.random.random() < 0.97:
            date = (FIRST_DAY + datetime.timedelta(day)).isoformat()
            for _ in range(self.random.choice([1, 1, 1, 1, 2, 3])):
                yield [date, supplier, category, f"{prefix}-{number}", self.make_amount()]
            return
        interval, increment = self.random.choice([30.4375, 30.4375, 7]), self.random.choice([0, 1])
        for index in range(12):
            date = FIRST_DAY + datetime.timedelta(day % 28 + round(index * interval))
            invoice = f"{prefix}-{number + index * increment}"
            yield [date.isoformat(), supplier, "Rent", invoice, amount]

    def make_duplicate(self, row):
        date = datetime.date.fromisoformat(row[0]) + datetime.timedelta(self.random.randrange(4))
        row = [date.isoformat(), *row[1:]]
        index = self.random.choice([1, 3])
        row[index] = self.random.choice([self.add_typo, self.reformat])(row[index])
        return row


KINDS = {"people": People, "businesses": Businesses, "payments": Payments}


def make_rows(kind, row_count, duplicate_ratio, seed):
    """Return the header and `row_count` shuffled rows of `kind`. An entity has duplicates with
    probability `duplicate_ratio`."""
    generator = KINDS[kind](seed, row_count)
    rows = []
    while len(rows) < row_count:
        for row in generator.make_entities():
            entity = str(len(rows))
            rows.append([entity, *row])
            if generator.random.random() < duplicate_ratio:
                for _ in range(1 if kind == "payments" else generator.random.choice([1, 1, 2, 3])):
                    rows.append([entity, *generator.make_duplicate(row)])
    del rows[row_count:]
    generator.random.shuffle(rows)
    return ["entity", *generator.HEADER], rows


def count_pairs(entities):
    return sum(comb(count, 2) for count in Counter(entities).values())


def compute_f1(groups, entities):
    """Return the pairwise F1 of the confident `groups` of `rowcall duplicates --json`. `entities`
    has the true entity of each row."""
    confident = [group["rows"] for group in groups if group["confident"]]
    correct = sum(count_pairs(entities[row["line"] - 2] for row in rows) for rows in confident)
    predicted = sum(comb(len(rows), 2) for rows in confident)
    return 2 * correct / (predicted + count_pairs(entities))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("rows", type=int)
    parser.add_argument("--duplicates", type=float, default=0.1, help="ratio of the entities")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    header, rows = make_rows(arguments.kind, arguments.rows, arguments.duplicates, arguments.seed)
    csv.writer(sys.stdout, lineterminator="\n").writerows([header, *rows])


if __name__ == "__main__":
    main()
