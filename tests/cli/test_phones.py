"""Phone numbers from every region, against python3-phonenumbers.

Run as a script, it prints the agreement on a larger sample: python3 test_phones.py
"""

import random
import unittest

import harness

try:
    import phonenumbers
except ImportError:
    phonenumbers = None

HOME_REGIONS = "US GB DE FR IT IN BR AR MX RU CN JP AU CA ZA NG HU BY KR JE".split()


def format_variants(number, home_region):
    formats = phonenumbers.PhoneNumberFormat
    yield phonenumbers.format_number(number, formats.INTERNATIONAL)
    yield phonenumbers.format_number(number, formats.E164)
    yield phonenumbers.format_number(number, formats.E164)[1:]
    yield phonenumbers.format_number(number, formats.NATIONAL)
    yield phonenumbers.format_out_of_country_calling_number(number, home_region)


def corrupt_number(text, rng):
    """Randomize the digits in the last 3 characters of `text`, and sometimes change its length."""
    text = text[:-3] + "".join(str(rng.randrange(10)) if c.isdigit() else c for c in text[-3:])
    return rng.choice([text, text, text[:-1], text[:-2], text + "7", text + "42"])


def generate_cells(home_region, rounds, rng):
    kinds = phonenumbers.PhoneNumberType
    regions = sorted(phonenumbers.SUPPORTED_REGIONS) + [home_region] * 40
    for region in regions * rounds:
        kind = rng.choice([kinds.FIXED_LINE, kinds.MOBILE, kinds.TOLL_FREE])
        number = phonenumbers.example_number_for_type(region, kind)
        for text in format_variants(number, home_region) if number else []:
            if "~" not in text:  # a pause for the dial tone
                yield corrupt_number(text, rng).strip()


def parse_with_library(text, home_region):
    try:
        number = phonenumbers.parse(text, home_region)
    except phonenumbers.NumberParseException:
        return ""
    result = phonenumbers.is_possible_number_with_reason(number)
    if result != phonenumbers.ValidationResult.IS_POSSIBLE:
        return ""
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


@unittest.skipUnless(phonenumbers, "needs python3-phonenumbers")
class Phones(harness.Case):
    def compare_with_library(self, home_region, rounds):
        """Return (cell, rowcall's result, the library's result) per cell for `home_region`."""
        texts = list(generate_cells(home_region, rounds, random.Random(home_region)))
        phone = {"name": "phone", "type": "phone", "region": home_region, "on_error": "blank"}
        self.write_file(f"{home_region}.json", {"rowcall": 1, "columns": [{"name": "n"}, phone]})
        self.write_file("in.csv", [["n", "phone"], *enumerate(texts)])
        rows = self.read_run_rows(self.run_clean(rules=f"{home_region}.json"), "clean.csv")
        return [
            (text, row[1], parse_with_library(text, home_region))
            for text, row in zip(texts, rows, strict=True)
        ]

    def test_results_match_phonenumbers_library(self):
        for home_region in ("US", "DE", "AR", "RU"):
            results = self.compare_with_library(home_region, 1)
            self.assertGreater(sum(1 for _, actual, _ in results if actual), 300)
            differing = [result for result in results if result[1] != result[2]]
            # A newer library has newer numbering plans than the built-in table.
            allowed = 0 if phonenumbers.__version__ == "8.12.57" else len(results) // 20
            self.assertLessEqual(len(differing), allowed, differing[:10])


def main():
    case = Phones()
    case.setUp()
    results = [
        (home_region, *result)
        for home_region in HOME_REGIONS
        for result in case.compare(home_region, 4)
    ]
    case.doCleanups()
    differing = [result for result in results if result[2] != result[3]]
    for result in differing[:20]:
        print("region %s: %r gives %r, and the library %r" % result)
    accepted = sum(1 for result in results if result[3])
    print(f"{len(results) - len(differing)} of {len(results)} agree; the library takes {accepted}")


if __name__ == "__main__":
    main()
