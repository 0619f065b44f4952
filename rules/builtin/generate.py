#!/usr/bin/python3
"""Write the built-in tables to this directory as C source.

It needs Debian's iso-codes, unicode-cldr-core and python3-phonenumbers; see README.md.
"""

import importlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

OUTPUT_DIRECTORY = Path(__file__).resolve().parent
ISO = Path("/usr/share/iso-codes/json")
CLDR = Path("/usr/share/unicode/cldr/common")
SPELLING_BYTES, SIGN_BYTES = 57, 7

CodesBySpelling = dict[str, set[str]]

# Informal and former country names that are in neither ISO 3166 nor CLDR.
COUNTRY_NAMES = {
    "AE": "UAE; U.A.E.",
    "BN": "Brunei",
    "BY": "Byelorussia",
    "CD": "DR Congo; DRC; Zaire; Democratic Republic of Congo",
    "CG": "Republic of Congo; Congo Republic",
    "CN": "PRC; Mainland China",
    "CV": "Cape Verde",
    "IE": "Republic of Ireland",
    "GB": "U.K.; Great Britain; Britain; England; Scotland; Wales; Northern Ireland",
    "KP": "DPRK; Korea, North",
    "KR": "Korea, South",
    "LA": "Lao PDR",
    "LK": "Ceylon",
    "MK": "Macedonia; FYROM",
    "MM": "Burma",
    "MO": "Macau",
    "NL": "Holland",
    "PS": "State of Palestine",
    "TR": "Turkey",
    "US": "U.S.; U.S; U.S.A.; U.S.A",
    "VA": "Vatican; Holy See",
    "VI": "US Virgin Islands",
}
# Names that are never mapped automatically. Kosovo's code is common, but not in ISO 3166.
AMBIGUOUS_COUNTRIES = {
    "Congo; Kongo": "CD CG",
    "Korea; Corea": "KP KR",
    "Virgin Islands": "VG VI",
    "Saint Martin; Saint-Martin": "MF SX",
    "Guiana": "GF GY",
    "America": "US",
    "Timor": "TL",
    "Kosovo": "XK",
}
AMBIGUOUS_CURRENCIES = {
    "$; dollar; dollars": "USD",
    "£; pound; pounds": "GBP",
    "¥": "CNY JPY",
    "kr": "DKK NOK SEK",
}
CURRENCY_NAMES = {"CNY": "RMB", "EUR": "euros", "GBP": "sterling", "USD": "US dollars"}
NOT_CURRENCIES = {"XTS", "XXX"}
# Alphabetic symbols belong in the rules' `symbols`, except these, which are never ordinary text.
EXTRA_SYMBOLS = {
    "zł": "PLN",
    "Kč": "CZK",
    "円": "JPY",
    "元": "CNY TWD",
    "S$": "SGD",
    "C$": "CAD",
    "￡": "GBP",
}
SHARED_SYMBOL_CODES = {"$": "USD", "£": "GBP", "€": "EUR", "₹": "INR"}
BOOLEANS = {
    "true": "true t yes y 1 on ja oui sí si sim wahr vrai",
    "false": "false f no n 0 off nein non não nee falsch faux",
}


def load_iso_codes(part: str) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = json.loads((ISO / f"iso_{part}.json").read_text("utf-8"))[part]
    return rows


@cache
def load_cldr(name: str) -> ElementTree.Element:
    return ElementTree.parse(CLDR / f"{name}.xml").getroot()


def fold_case(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def strip_accents(text: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    return plain if plain.isascii() else text


def generate_variants(name: str) -> set[str]:
    """Return spelling variants of `name`: unaccented, other apostrophes, "and" and "saint" forms.
    """
    forms = {fold_case(name)}
    swaps = [
        ("’", "'"),
        ("'", "’"),
        (" & ", " and "),
        (" and ", " & "),
        (r"\bst\. ", "saint "),
        (r"\bsaint ", "st. "),
        (r"\bst\. ", "st "),
        (" - ", "-"),
        ("^the ", ""),
        (r"^([^,]+), (.* of(?: the)?)$", r"\2 \1"),
        (r"^([^,]+), (.* of(?: the)?)$", r"\1 (\2)"),
        ("^the ", ""),
    ]
    for old, new in swaps:
        forms |= {re.sub(old, new, form) for form in forms}
    return forms | {strip_accents(form) for form in forms}


def get_territory_names(locale: str, code: str) -> Iterator[str]:
    if (CLDR / f"main/{locale}.xml").exists():
        for name in load_cldr(f"main/{locale}").iterfind(
            f"localeDisplayNames/territories/territory[@type='{code}']"
        ):
            if name.text and name.get("draft") not in ("unconfirmed", "provisional"):
                yield name.text


def get_country_names(country: dict[str, str]) -> Iterator[str]:
    code = country["alpha_2"]
    yield from (country[key] for key in ("name", "official_name", "common_name") if key in country)
    yield from filter(None, COUNTRY_NAMES.get(code, "").split("; "))
    yield from get_territory_names("en", code)
    language_entries = load_cldr("supplemental/supplementalData").iterfind(
        f"territoryInfo/territory[@type='{code}']/languagePopulation"
    )
    for language in language_entries:
        if language.get("officialStatus") in ("official", "de_facto_official"):
            yield from get_territory_names(language.get("type", ""), code)


def build_ambiguous_spellings(names: dict[str, str]) -> CodesBySpelling:
    return {
        form: set(codes.split())
        for some, codes in names.items()
        for name in some.split("; ")
        for form in generate_variants(name)
    }


def build_country_spellings() -> CodesBySpelling:
    codes_by_spelling: CodesBySpelling = defaultdict(set)
    for country in load_iso_codes("3166-1"):
        for name in get_country_names(country):
            for form in generate_variants(name):
                codes_by_spelling[form].add(country["alpha_2"])
    for name, code in (
        ("the netherlands", "NL"),
        ("the bahamas", "BS"),
        ("the gambia", "GM"),
        ("the philippines", "PH"),
    ):
        codes_by_spelling[name].add(code)
    return codes_by_spelling | {
        fold_case(c[key]): {c["alpha_2"]}
        for c in load_iso_codes("3166-1")
        for key in ("alpha_2", "alpha_3")
    }


@cache
def get_currency_codes() -> dict[str, bool]:
    """Return, by currency code, whether the currency is current."""
    uses = list(load_cldr("supplemental/supplementalData").iterfind("currencyData/region/currency"))
    is_current_by_code = {use.get("iso4217", ""): False for use in uses}
    is_current_by_code |= {c["alpha_3"]: True for c in load_iso_codes("4217")} | {
        "XCG": True,
        "ZWG": True,
    }  # newer than both sources
    return {
        code: is_current_by_code[code]
        for code in sorted(is_current_by_code)
        if code not in NOT_CURRENCIES
    }


def get_currency_symbols() -> CodesBySpelling:
    symbols: CodesBySpelling = defaultdict(set)
    for path in sorted(CLDR.glob("main/*.xml")):
        for code, body in re.findall(
            r'<currency type="(\w+)">(.*?)</currency>', path.read_text("utf-8"), re.S
        ):
            for symbol in re.findall(r"<symbol[^>]*>([^<]+)<", body):
                is_sign = any(unicodedata.category(c) == "Sc" for c in symbol) and not set(
                    symbol
                ) & set("¢¤")
                is_whole = all(
                    unicodedata.category(c) == "Sc" or (c.isascii() and c.isalpha()) for c in symbol
                )
                if (
                    is_sign
                    and is_whole
                    and len(symbol.encode()) <= SIGN_BYTES
                    and code in get_currency_codes()
                ):
                    symbols[symbol].add(code)
    for currency in load_cldr("main/en").iterfind("numbers/currencies/currency"):
        if (
            re.search("dollar|peso", currency.findtext("displayName", ""), re.I)
            and currency.get("type") in get_currency_codes()
        ):
            symbols["$"].add(currency.get("type", ""))
    for symbol, codes in EXTRA_SYMBOLS.items():
        symbols[symbol] |= set(codes.split())
    symbols["￥"] = symbols["¥"]
    return symbols


def resolve_symbol(symbol: str, codes: set[str]) -> str:
    current = [code for code in codes if get_currency_codes()[code]]
    return SHARED_SYMBOL_CODES.get(symbol, current[0] if len(current) == 1 else "")


def build_currency_spellings(symbols: CodesBySpelling) -> CodesBySpelling:
    codes_by_spelling: CodesBySpelling = defaultdict(set)
    for currency in load_iso_codes("4217"):
        code = currency["alpha_3"]
        # A single-word name, such as Won or Dong, is too ambiguous.
        english = load_cldr("main/en").findtext(
            f"numbers/currencies/currency[@type='{code}']/displayName", ""
        )
        names = [name for name in (currency["name"], english) if " " in name or code == "EUR"]
        for name in (
            [*names, *filter(None, [CURRENCY_NAMES.get(code)])]
            if code in get_currency_codes()
            else []
        ):
            codes_by_spelling[fold_case(name)].add(code)
    for symbol, codes in symbols.items():
        if resolve_symbol(symbol, codes):
            codes_by_spelling[fold_case(symbol)].add(resolve_symbol(symbol, codes))
    return codes_by_spelling | {fold_case(code): {code} for code in get_currency_codes()}


def format_c_string(text: str | None) -> str:
    return json.dumps(text or "", ensure_ascii=False).replace("??", "?\\?")


def format_array(kind: str, name: str, rows: Iterable[str]) -> str:
    body = "".join(f"    {{{row}}},\n" for row in rows)
    count = f"const size_t {name}_count = COUNT_OF({name});\n"
    return f"\nconst struct {kind} {name}[] = {{\n{body}}};\n{count}"


def format_spelling_array(name: str, codes_by_spelling: CodesBySpelling) -> str:
    spellings = sorted(
        (s for s in codes_by_spelling if len(s.encode()) <= SPELLING_BYTES), key=str.encode
    )
    return format_array(
        "builtin_row",
        name,
        (
            f"{format_c_string(s)}, {format_c_string(code)}"
            for s in spellings
            for code in sorted(codes_by_spelling[s])
        ),
    )


def format_spelling_arrays(
    name: str, codes_by_spelling: CodesBySpelling, ambiguous: CodesBySpelling
) -> str:
    ambiguous = {s: codes for s, codes in codes_by_spelling.items() if len(codes) > 1} | ambiguous
    unambiguous = {s: codes for s, codes in codes_by_spelling.items() if s not in ambiguous}
    return format_spelling_array(f"table_{name}", unambiguous) + format_spelling_array(
        f"table_doubtful_{name}", ambiguous
    )


def format_currency_arrays(symbols: CodesBySpelling) -> str:
    fractions = load_cldr("supplemental/supplementalData").iterfind("currencyData/fractions/info")
    digits = {info.attrib["iso4217"]: info.attrib["digits"] for info in fractions}
    # CLDR gives the commonly used decimals. ISO 4217 has more for these currencies.
    two_decimals = "AFN ALL IRR KPW LAK LBP MGA MMK MRO RSD SLL SOS STD SYP TMM YER ZMK ZWD"
    digits |= dict.fromkeys(two_decimals.split(), "2") | {"IQD": "3"}
    codes = (
        f"{format_c_string(code)}, {digits.get(code, 2)}, {str(is_current).lower()}"
        for code, is_current in get_currency_codes().items()
    )
    symbol_rows = (
        f"{format_c_string(s)}, {format_c_string(resolve_symbol(s, symbols[s]))}, "
        f"{format_c_string(''.join(sorted(symbols[s])))}"
        for s in sorted(symbols, key=str.encode)
    )
    return format_array("currency", "table_codes", codes) + format_array(
        "currency_sign", "table_signs", symbol_rows
    )


def format_phone_plan(plan: Any, is_main: bool) -> str:
    lengths, local = (
        sum(1 << n for n in some if n > 0)
        for some in (
            plan.general_desc.possible_length,
            plan.general_desc.possible_length_local_only,
        )
    )
    texts = (
        plan.international_prefix,
        plan.national_prefix_for_parsing,
        plan.national_prefix_transform_rule,
        plan.general_desc.national_number_pattern,
    )
    return (
        f"{format_c_string(plan.id)}, {plan.country_code}, {str(is_main).lower()}, "
        f"{lengths & ~local:#x}, "
        + ", ".join(map(format_c_string, texts))
    )


def format_phone_plans() -> Iterator[str]:
    library = importlib.import_module("phonenumbers")
    for code, regions in sorted(library.COUNTRY_CODE_TO_REGION_CODE.items()):
        for region in regions:
            yield format_phone_plan(
                library.PhoneMetadata.metadata_for_region_or_calling_code(code, region),
                region == regions[0],
            )


def write_table_file(name: str, source: str, tables: str) -> None:
    head = f"/* Written by generate.py from {source}; see README.md. */\n"
    head += '/* clang-format off */\n#include "value/builtin_tables.h"\n'
    (OUTPUT_DIRECTORY / name).write_text(head + tables, "utf-8")


def main() -> None:
    symbols = get_currency_symbols()
    booleans = {
        keyword: {code} for code, keywords in BOOLEANS.items() for keyword in keywords.split()
    }
    write_table_file(
        "countries.c",
        "iso-codes and Unicode CLDR",
        format_spelling_arrays(
            "countries", build_country_spellings(), build_ambiguous_spellings(AMBIGUOUS_COUNTRIES)
        ),
    )
    write_table_file(
        "currencies.c",
        "iso-codes and Unicode CLDR",
        format_spelling_arrays(
            "currencies",
            build_currency_spellings(symbols),
            build_ambiguous_spellings(AMBIGUOUS_CURRENCIES),
        )
        + format_currency_arrays(symbols),
    )
    write_table_file(
        "booleans.c", "its own list", format_spelling_array("table_booleans", booleans)
    )
    write_table_file(
        "phones.c",
        "libphonenumber's metadata",
        format_array("phone_plan", "table_phones", format_phone_plans()),
    )


if __name__ == "__main__":
    main()
