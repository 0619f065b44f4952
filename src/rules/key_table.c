/* key_table.c - declares every key of a rules file. */
#include "rules/keys.h"
#include "rules/rules.h"
#include "similarity/linkage/linkage.h"

#define SECTION(title, prefix, keys) {title, prefix, keys, COUNT_OF(keys)}
#define KEYWORDS(...)                               \
    .keywords = (const char *const[]){__VA_ARGS__}, \
    .keyword_count = COUNT_OF(((const char *const[]){__VA_ARGS__}))
#define STORED_IN(type, member) \
    .offset = offsetof(struct type, member), .size = sizeof((struct type *)0)->member
#define DATE_ORDERS KEYWORDS([ORDER_DMY] = "dmy", [ORDER_MDY] = "mdy", [ORDER_YMD] = "ymd")
#define ON_ERROR \
    KEYWORDS([FATE_QUARANTINED] = "quarantine", [FATE_DROPPED] = "drop", [FATE_BLANKED] = "blank")

enum {
    PAD_WIDTH_MAX = 100,
    CATEGORY = 1 << TYPE_CATEGORY,
    MONEY = 1 << TYPE_MONEY,
    NUMBERS = 1 << TYPE_INTEGER | 1 << TYPE_DECIMAL | MONEY,
    DATES = 1 << TYPE_DATE | 1 << TYPE_DATETIME,
    TEXTS = 1 << TYPE_TEXT | 1 << TYPE_ID | CATEGORY | 1 << TYPE_NAME,
};

static const char *get_type_keyword(size_t number)
{
    return type_get_name((enum value_type)number);
}

static const char *get_reason_keyword(size_t number)
{
    return number == REASON_NONE ? nullptr : reason_get_info((enum reason)number)->code;
}

static const struct rule_key input_keys[] = {
    {"encoding", KIND_TEXT, STORED_IN(input_rules, encoding),
     .help = "The iconv name of the encoding, such as windows-1252. It applies to files that have "
             "no byte-order mark and are not unmistakably UTF-8."},
    {"delimiter", KIND_TEXT,
     .help = "The character between cells, or the word tab. By default, rowcall uses whichever of "
             "comma, semicolon, tab and vertical bar yields the header."},
    {"quote", KIND_KEYWORD, KEYWORDS("\"", "'"), STORED_IN(input_rules, quoting.uses_apostrophe),
     .help = "The character that encloses a quoted cell. Default: the double quote."},
    {"escape", KIND_KEYWORD, KEYWORDS("none", "\\"), STORED_IN(input_rules, quoting.uses_backslash),
     .help = "If set to the backslash, it escapes a following quote, backslash, delimiter or line "
             "feed. Default: none, so a quote inside a quoted cell is doubled."},
    {"sheet", KIND_TEXT_OR_TEXTS, STORED_IN(input_rules, sheets),
     .help = "The workbook sheets to read, in order; * means every visible sheet that has the "
             "header. Default: the first such sheet."},
    {"ignore_sheets", KIND_TEXTS, .may_contain_commas = true,
     STORED_IN(input_rules, ignored_sheets),
     .help = "Sheets to ignore. If any other unread sheet contains rows of the table, the run is "
             "held."},
    {"hidden_rows", KIND_KEYWORD,
     KEYWORDS([HIDDEN_ROWS_QUARANTINE] = "quarantine", [HIDDEN_ROWS_READ] = "read",
              [HIDDEN_ROWS_DROP] = "drop"),
     STORED_IN(input_rules, hidden_rows),
     .help =
         "How to treat a workbook's hidden and filtered rows. Default: quarantine, as HIDDEN_ROW."},
    {"format_text", KIND_FLAG, STORED_IN(input_rules, format_text),
     .help = "Whether the currency, Dr, Cr or other text in a workbook cell's number format is "
             "read as part of the cell. Default: true."},
    {"expect_every", KIND_TEXT,
     .help = "The longest normal time between deliveries, such as 26h or 31d. After that, status "
             "reports the feed as overdue."},
    {"header", KIND_FLAG, STORED_IN(input_rules, header),
     .help = "If false, the file has no header and its columns are named column_1, column_2 and so "
             "on. Default: true."},
    {"header_rows", KIND_COUNT, .min = 1, .max = 2, STORED_IN(input_rules, header_rows),
     .help = "The number of header rows. With 2, a column's name is its two header cells, joined "
             "by a space. Default: 1."},
    {"check_preamble", KIND_FLAG, STORED_IN(input_rules, check_preamble),
     .help = "Whether the run is held if there is another table above the header. Default: true."},
    {"skip_tables", KIND_TEXTS, .may_contain_commas = true, STORED_IN(input_rules, skipped_tables),
     .help = "The headers of other tables below the file's own, each with its cells joined by "
             "commas. The rows of such a table are dropped as SKIPPED."},
    {"extra_columns", KIND_KEYWORD,
     KEYWORDS([EXTRA_KEEP] = "keep", [EXTRA_OMIT] = "omit", [EXTRA_REFUSE] = "refuse"),
     STORED_IN(input_rules, extra_columns),
     .help = "How to treat columns that the rules do not declare. Default: keep, as text."},
    {"short_rows", KIND_KEYWORD, KEYWORDS("quarantine", "pad"),
     STORED_IN(input_rules, pad_short_rows),
     .help = "How to treat a row with too few cells. With pad, the missing cells are empty. "
             "Default: quarantine, as WRONG_WIDTH."},
    {"long_rows", KIND_KEYWORD, KEYWORDS("quarantine", "join"),
     STORED_IN(input_rules, join_long_rows),
     .help = "How to treat a row with too many cells. With join, the surplus cells are appended to "
             "the last column, which must be text. Default: quarantine, as WRONG_WIDTH."},
    {"skip", KIND_TEXTS, .may_contain_commas = true,
     .help = "PCRE2 patterns. A record whose first non-empty cell matches one is dropped as "
             "SKIPPED."},
    {"continuation", KIND_TEXT,
     .help = "A column name. If this column and all number and date columns are empty in a record, "
             "the record's text is appended to the previous row."},
    {"check_footer", KIND_FLAG, STORED_IN(input_rules, check_footer),
     .help = "Whether the run is held if a footer's total differs from the sum of the rows above "
             "it. Default: true."},
};

static const struct rule_key replacement_keys[] = {
    {"pattern", KIND_TEXT, .required = true, .help = "A PCRE2 pattern."},
    {"with", KIND_TEXT, .required = true, .may_be_empty = true,
     .help = "The text that replaces each match. $1 is the first group, and $$ a dollar sign."},
};

static const struct rule_section section_replacement =
    SECTION("Replacements", nullptr, replacement_keys);

static const struct rule_key column_keys[] = {
    {"name", KIND_TEXT, .required = true, STORED_IN(column_rule, name),
     .help = "The column's header. Matching ignores case, spaces, underscores and hyphens."},
    {"aliases", KIND_TEXTS, STORED_IN(column_rule, aliases),
     .help = "Alternative headers for the column."},
    {"as", KIND_NAMES,
     .help = "The column's name in clean.csv. A column of type name needs two, for the first name "
             "and the last name."},
    {"type", KIND_KEYWORD, .get_keyword = get_type_keyword, .keyword_count = TYPE_COUNT,
     .help = "How the column's cells are parsed. Default: text."},
    {"trim", KIND_FLAG, STORED_IN(column_rule, spec.trim),
     .help = "Whether to normalise to NFC, remove invisible characters, collapse spaces and trim "
             "both ends. Default: true."},
    {"source", KIND_TEXT, STORED_IN(column_rule, source),
     .help = "The file's column from which this one reads its cells, or _file or _line. This "
             "column's own name is then not looked for in the header."},
    {"optional", KIND_FLAG, STORED_IN(column_rule, optional),
     .help = "If true, a file may lack the column, and its cells are then empty."},
    {"replace", KIND_OBJECTS, .section = &section_replacement,
     .help = "Replacements, applied in order to every match, before the mapping table."},
    {"default", KIND_TEXT, STORED_IN(column_rule, spec.default_text),
     .help = "The text to parse when a cell has no value."},
    {"case", KIND_KEYWORD, .types = 1 << TYPE_TEXT | 1 << TYPE_ID,
     KEYWORDS([CASE_UPPER] = "upper", [CASE_LOWER] = "lower", [CASE_TITLE] = "title"),
     STORED_IN(column_rule, spec.letter_case), .help = "The letter case of the cleaned value."},
    {"pad", KIND_COUNT, .types = 1 << TYPE_ID, .min = 1, .max = PAD_WIDTH_MAX,
     STORED_IN(column_rule, spec.pad_width),
     .help = "The width to which an id of digits is filled with leading zeros."},
    {"map", KIND_TEXT, STORED_IN(column_rule, map_name),
     .help = "The path of a mapping table, applied before the cell is parsed."},
    {"missing", KIND_TEXTS, .may_be_empty = true, STORED_IN(column_rule, spec.missing),
     .help =
         "Tokens that mean no value, ignoring case. For number, date, email and phone types the "
         "default is N/A, NA, null, none and a hyphen. Other types have no default tokens."},
    {"required", KIND_FLAG, STORED_IN(column_rule, spec.required),
     .help = "If true, a cell with no value fails as MISSING."},
    {"pattern", KIND_TEXT,
     .help =
         "A PCRE2 pattern that the whole cleaned value must match. Other values fail as PATTERN."},
    {"on_error", KIND_KEYWORD, ON_ERROR, STORED_IN(column_rule, on_error),
     .help = "What happens to a row when this cell fails. With blank, the cell is emptied and the "
             "row stays clean. Default: quarantine."},
    {"raw_as", KIND_TEXT,
     .help = "The name of an extra column in clean.csv that receives the failed text when on_error "
             "is blank."},
    {"drop_values", KIND_TEXTS, .may_be_empty = true, STORED_IN(column_rule, spec.drop_values),
     .help = "Cell values that cause the row to be dropped as SKIPPED."},
    {"formulas", KIND_FLAG, .types = TEXTS, STORED_IN(column_rule, spec.formulas),
     .help =
         "If true, text that a spreadsheet would evaluate as a formula is allowed in clean.csv."},
    {"values", KIND_TEXTS, .types = CATEGORY, STORED_IN(column_rule, spec.values),
     .help = "The allowed values, in their output spelling. Each target of the mapping table is "
             "also allowed."},
    {"builtin", KIND_KEYWORD, .types = CATEGORY,
     KEYWORDS([BUILTIN_COUNTRIES] = "countries", [BUILTIN_CURRENCIES] = "currencies",
              [BUILTIN_BOOLEANS] = "booleans"),
     STORED_IN(column_rule, spec.builtin),
     .help = "A built-in table of values and their common spellings."},
    {"min", KIND_TEXT, .types = NUMBERS | DATES, STORED_IN(column_rule, spec.min),
     .help = "The minimum value, inclusive: a plain number or an ISO date, in quotes."},
    {"max", KIND_TEXT, .types = NUMBERS | DATES, STORED_IN(column_rule, spec.max),
     .help = "The maximum value, inclusive. A date includes its whole day."},
    {"mixed", KIND_FLAG, .types = NUMBERS | DATES, STORED_IN(column_rule, mixed),
     .help = "If true, the run is not held when a value contradicts decimal or order."},
    {"decimal", KIND_KEYWORD, .types = NUMBERS, KEYWORDS(".", ","),
     .help = "The decimal mark, used to parse an ambiguous number such as 1,234."},
    {"notation", KIND_KEYWORD, .types = NUMBERS, KEYWORDS("any", "plain"),
     STORED_IN(column_rule, spec.plain),
     .help = "With plain, only numbers in the form -1234.5 are accepted, and others fail as "
             "NOT_PLAIN. Default: any."},
    {"scale", KIND_COUNT, .types = MONEY | 1 << TYPE_DECIMAL, .max = DECIMAL_SCALE_MAX,
     STORED_IN(column_rule, spec.scale),
     .help =
         "The number of decimal places for money, or the maximum for a decimal (default: 12). By "
         "default, money may have as many places as its currency, and is written with at least 2."},
    {"round", KIND_FLAG, .types = NUMBERS, STORED_IN(column_rule, spec.round),
     .help = "If true, digits beyond the scale are rounded half away from zero instead of failing "
             "as TOO_PRECISE."},
    {"negative", KIND_KEYWORD, .types = NUMBERS,
     KEYWORDS([NEGATIVE_DR] = "DR", [NEGATIVE_CR] = "CR"), STORED_IN(column_rule, spec.negative),
     .help = "Which of the marks DR and CR means a negative amount."},
    {"sign_column", KIND_TEXT, .types = NUMBERS,
     .help = "A category column whose mapping table gives a factor, such as -1 for a debit."},
    {"currency", KIND_TEXT, .types = MONEY, STORED_IN(column_rule, spec.currency),
     .help = "The ISO 4217 code of every amount in the column."},
    {"currency_column", KIND_TEXT, .types = MONEY,
     .help = "The category column that contains each amount's currency. The amount is multiplied "
             "by the factor in that column's mapping table."},
    {"currency_as", KIND_TEXT, .types = MONEY,
     .help = "The name of an extra column in clean.csv that receives the currency given by the "
             "cell's own symbol or code."},
    {"symbols", KIND_PAIRS, .types = MONEY, STORED_IN(column_rule, spec.symbols),
     .help = "Additional currency symbols and their codes, such as kr for DKK."},
    {"order", KIND_KEYWORD, .types = DATES, DATE_ORDERS, STORED_IN(column_rule, spec.order),
     .help =
         "The order of day, month and year, used to parse an ambiguous date such as 03/04/2025."},
    {"pivot_year", KIND_COUNT, .types = DATES, .min = PIVOT_YEAR_MIN, .max = PIVOT_YEAR_MAX,
     STORED_IN(column_rule, spec.pivot_year),
     .help = "The latest year that a two-digit year can mean. Default: 2068, so 69 is 1969."},
    {"formats", KIND_TEXTS, .may_contain_commas = true, .types = DATES,
     STORED_IN(column_rule, spec.formats),
     .help = "Date formats to try before the built-in ones. Each is a strptime-style format, "
             "excel-serial or unix."},
    {"placeholders", KIND_FLAG, .types = DATES, STORED_IN(column_rule, spec.placeholders),
     .help = "If true, placeholder dates such as 1970-01-01 are accepted as real dates."},
    {"region", KIND_TEXT, .types = 1 << TYPE_PHONE, STORED_IN(column_rule, spec.region),
     .help = "The country of numbers that have no country code, such as US."},
};

static const struct rule_key as_of_keys[] = {
    {"column", KIND_TEXT, .required = true, .help = "The date column of the file."},
    {"key", KIND_TEXT, .required = true,
     .help = "The table's column with the date from which a row applies."},
    {"order", KIND_KEYWORD, DATE_ORDERS, STORED_IN(value_spec, order),
     .help = "The order of day, month and year in the table's dates."},
};

const struct rule_section section_as_of = SECTION("Dated lookups", nullptr, as_of_keys);

static const struct rule_key lookup_keys[] = {
    {"column", KIND_TEXT_OR_TEXTS, .required = true,
     .help = "The columns whose cleaned text is looked up."},
    {"table", KIND_TEXT, .required = true, STORED_IN(lookup_rule, table_name),
     .help = "The path of the table."},
    {"key", KIND_TEXT_OR_TEXTS, .required = true,
     .help = "The table's columns that must match exactly."},
    {"as_of", KIND_OBJECT, .section = &section_as_of,
     .help = "Selects, among the table rows with the key, the one with the latest date on or "
             "before the row's date."},
    {"add", KIND_TEXTS_OR_OBJECTS, .section = &section_column,
     .help = "The table's columns to add to clean.csv: names, or objects with a column's keys. If "
             "omitted, the lookup only checks that the key exists."},
    {"report_unmatched", KIND_FLAG, STORED_IN(lookup_rule, report_unmatched),
     .help = "If true, the table rows that no data row matched are listed in unmatched.csv."},
    {"keep", KIND_KEYWORD, KEYWORDS([KEEP_FIRST] = "first", [KEEP_LAST] = "last"),
     STORED_IN(lookup_rule, keep),
     .help = "Which row to use when table rows have the same key but different values. If omitted, "
             "the lookup fails as LOOKUP_AMBIGUOUS."},
    {"on_error", KIND_KEYWORD, ON_ERROR, STORED_IN(lookup_rule, on_error),
     .help = "What happens to a row when the lookup fails. With blank, the added cells are empty "
             "and the row stays clean. Default: quarantine."},
};

static const struct rule_key derived_keys[] = {
    {"name", KIND_TEXT, .required = true, .help = "The derived column's name in clean.csv."},
    {"formula", KIND_TEXT, .required = true,
     .help = "An expression, such as credit - debit. Square brackets quote a name."},
    {"currency", KIND_TEXT, STORED_IN(derived_column, currency),
     .help = "The ISO 4217 code of the result. Default: the currency of the formula's amounts."},
    {"formulas", KIND_FLAG, STORED_IN(derived_column, formulas),
     .help = "If true, the result may be text that a spreadsheet would evaluate as a formula."},
};

static const struct rule_key check_keys[] = {
    {"name", KIND_TEXT, .required = true, STORED_IN(check_rule, name),
     .help = "The check's name, reported with CHECK_FAILED."},
    {"rule", KIND_TEXT, .required = true, .help = "The condition that each row must satisfy."},
    {"when", KIND_TEXT,
     .help = "A condition. The check applies only to rows for which it is true."},
    {"on_error", KIND_KEYWORD,
     KEYWORDS([FATE_QUARANTINED] = "quarantine", [FATE_DROPPED] = "drop", [FATE_WARNED] = "warn"),
     STORED_IN(check_rule, on_error),
     .help = "What happens to a row that fails. With warn, the row stays clean and is listed as "
             "warned. Default: quarantine."},
};

static const struct rule_key priority_keys[] = {
    {"column", KIND_TEXT, .required = true, .help = "The column to compare."},
    {"prefer", KIND_TEXT_OR_TEXTS, .required = true, STORED_IN(priority_rule, values),
     .help = "One of highest, lowest and filled, or a list of cleaned values, best first. Empty "
             "cells and unlisted values rank last."},
};

const struct rule_section section_priority = SECTION("Keeper priorities", nullptr, priority_keys);

static const struct rule_key dedupe_keys[] = {
    {"key", KIND_TEXTS, .required = true, .min = 1,
     .help = "The key columns. Rows with equal cleaned values in all of them are duplicates."},
    {"keep", KIND_KEYWORD,
     KEYWORDS([KEEP_FIRST] = "first", [KEEP_LAST] = "last", [KEEP_MOST_COMPLETE] = "most-complete",
              [KEEP_HIGHEST] = "highest", [KEEP_LOWEST] = "lowest"),
     STORED_IN(dedupe_rule, keep),
     .help = "Which duplicate to keep. If omitted, the first of identical rows is kept, and rows "
             "that differ are all DUPLICATE_CONFLICT."},
    {"by", KIND_TEXT,
     .help = "The number or date column that highest and lowest compare. Rows with amounts in "
             "different currencies are all DUPLICATE_CONFLICT."},
    {"priority", KIND_OBJECTS, .section = &section_priority,
     .help = "Criteria for the keeper, tried in order before keep."},
    {"merge", KIND_FLAG, STORED_IN(dedupe_rule, merge),
     .help = "With true, the keeper's empty cells are filled from its duplicates, best first. "
             "Numbers, and the currency and sign of an amount, are never filled."},
    {"losers", KIND_KEYWORD, KEYWORDS([FATE_QUARANTINED] = "quarantine", [FATE_DROPPED] = "drop"),
     STORED_IN(dedupe_rule, losers),
     .help = "What happens to the duplicates that are not kept. Default: drop."},
    {"across", KIND_COUNT, .max = RULES_ACROSS_MAX, STORED_IN(dedupe_rule, across),
     .help = "The number of deliveries for which a key is remembered after it last arrived. "
             "Default: 0."},
    {"scope", KIND_KEYWORD,
     KEYWORDS([DEDUPE_ALL_ROWS] = "all", [DEDUPE_BETWEEN_FILES] = "between-files"),
     STORED_IN(dedupe_rule, scope),
     .help = "With between-files, the nth row of a key in one file matches the nth in another, "
             "and rows of one file never match. Default all."},
};

static const struct rule_key within_keys[] = {
    {"column", KIND_TEXT, .required = true, STORED_IN(similar_rule, date_column),
     .help = "The date column. A row without a date matches no other."},
    {"days", KIND_COUNT, .required = true, .max = LINKAGE_WINDOW_DAYS_MAX,
     STORED_IN(similar_rule, window_days),
     .help = "The maximum number of days between two matching rows."},
};

const struct rule_section section_within = SECTION("Date windows", nullptr, within_keys);

static const struct rule_key similar_keys[] = {
    {"name", KIND_TEXT, .required = true, STORED_IN(similar_rule, name),
     .help = "The rule's name, reported with POSSIBLE_DUPLICATE."},
    {"columns", KIND_TEXTS, STORED_IN(similar_rule, columns),
     .help = "The columns that are compared by similarity. If omitted, they are chosen from the "
             "rows."},
    {"exact", KIND_TEXTS, STORED_IN(similar_rule, exact),
     .help = "The columns whose cleaned values must be equal."},
    {"within", KIND_OBJECT, .section = &section_within,
     .help = "A date window. Instalments of a regular series in it do not match."},
    {"on_match", KIND_KEYWORD, KEYWORDS([FATE_QUARANTINED] = "quarantine", [FATE_WARNED] = "warn"),
     STORED_IN(similar_rule, on_match),
     .help = "What happens to each row of a group but the first. With warn, the row stays clean "
             "and is listed as warned. Default: quarantine."},
};

static const struct rule_key balance_keys[] = {
    {"column", KIND_TEXT,
     .help = "The number column of the running balance. Required, unless opening and closing "
             "are given."},
    {"amount", KIND_TEXT,
     .help = "The number column by which the balance changes. By default, the stake."},
    {"account", KIND_TEXTS,
     .help = "The columns that identify an account. Each account and currency is checked "
             "separately."},
    {"date", KIND_TEXT,
     .help = "The date column by which rows are sorted. By default, the first date column."},
    {"liability", KIND_FLAG, STORED_IN(balance_rule, is_liability),
     .help = "With true, the balance is a debt, so it falls by each amount."},
    {"keep_rows", KIND_FLAG, STORED_IN(balance_rule, keeps_rows),
     .help = "With true, a row with a balance, no amount and no label is checked but not dropped."},
    {"opening", KIND_TEXTS, .may_contain_commas = true, STORED_IN(balance_rule, opening),
     .help = "Labels of the opening balance. A record with a cell that starts with one is a "
             "BALANCE_ROW, also above the header."},
    {"closing", KIND_TEXTS, .may_contain_commas = true, STORED_IN(balance_rule, closing),
     .help = "Labels of the closing balance, matched like those of opening."},
    {"across", KIND_COUNT, .max = RULES_ACROSS_MAX, STORED_IN(balance_rule, across),
     .help = "How many earlier deliveries are read to find gaps and overlaps. By default, all."},
};

static const struct rule_key limit_keys[] = {
    {"reason", KIND_KEYWORD, .get_keyword = get_reason_keyword, .keyword_count = REASON_COUNT,
     STORED_IN(limit_rule, reason),
     .help = "The reason to count, regardless of the row's fate. If omitted, quarantined rows are "
             "counted."},
    {"column", KIND_TEXT, .help = "Restricts the count to failures in this column or check."},
    {"max_share", KIND_RATIO, STORED_IN(limit_rule, max_share),
     .help = "The maximum fraction of the data rows: 0.01 is 1%."},
    {"max_rows", KIND_COUNT, .max = UINT32_MAX, STORED_IN(limit_rule, max_rows),
     .help = "The maximum number of rows."},
};

static const struct rule_key answer_keys[] = {
    {"value", KIND_TEXT, .required = true, .may_be_empty = true,
     .help = "A value for the question's key, in the syntax of decide set."},
    {"means", KIND_TEXT, .may_be_empty = true, .help = "A description of the answer's effect."},
};

static const struct rule_section section_answer = SECTION("Answers", nullptr, answer_keys);

static const struct rule_key question_keys[] = {
    {"key", KIND_TEXT, .required = true, STORED_IN(rules_question, key),
     .help = "The rule key that the question is about. Setting the key answers and removes the "
             "question."},
    {"text", KIND_TEXT, .required = true, STORED_IN(rules_question, text), .help = "The question."},
    {"answers", KIND_OBJECTS, .section = &section_answer, .help = "The answers to choose from."},
};

static const struct rule_key top_keys[] = {
    {"$schema", KIND_TEXT,
     .help = "The location of the JSON Schema, for editors. rowcall ignores it."},
    {"rowcall", KIND_COUNT, .required = true, .min = 1, .max = RULES_FORMAT,
     .help = "The format version of this file."},
    {"input", KIND_OBJECT, .section = &section_input, .help = "How files are read."},
    {"columns", KIND_OBJECTS, .required = true, .section = &section_column,
     .help = "The columns that every file must have, in the order of clean.csv."},
    {"lookups", KIND_OBJECTS, .section = &section_lookup,
     .help = "Tables to join, many to one. A lookup never adds a row."},
    {"derived", KIND_OBJECTS, .section = &section_derived,
     .help = "Columns that are computed from others."},
    {"checks", KIND_OBJECTS, .section = &section_check,
     .help = "Conditions that each row must satisfy."},
    {"dedupe", KIND_OBJECT, .section = &section_dedupe,
     .help = "How duplicates are detected. If omitted, repeated rows are kept."},
    {"similar", KIND_OBJECTS, .section = &section_similar,
     .help = "Searches for near duplicates, such as double payments, within each delivery."},
    {"balance", KIND_OBJECT, .section = &section_balance,
     .help = "The running balance, which proves that no row is missing or counted twice."},
    {"limits", KIND_OBJECTS, .section = &section_limit,
     .help = "Thresholds of rejected rows above which a run is held. If omitted, a run is held "
             "when over half of its data rows are quarantined."},
    {"stake", KIND_TEXT,
     .help = "The number column that is summed to show the money at stake. Default: the first "
             "money column."},
    {"examples", KIND_TEXT,
     .help = "The path of a CSV file with the columns column, input and expected. rowcall test "
             "checks it, and replay refuses decisions that would break an example."},
    {"questions", KIND_OBJECTS, .section = &section_question,
     .help = "Questions that init could not answer from the file. While one is open, the rows that "
             "it affects are quarantined or the run is held."},
};

const struct rule_section section_top = SECTION("Top level", "", top_keys);
const struct rule_section section_input = SECTION("Input", "input.", input_keys);
const struct rule_section section_column = SECTION("Columns", "COLUMN.", column_keys);
const struct rule_section section_lookup = SECTION("Lookups", "lookups.N.", lookup_keys);
const struct rule_section section_derived = SECTION("Derived columns", "derived.N.", derived_keys);
const struct rule_section section_check = SECTION("Checks", "checks.N.", check_keys);
const struct rule_section section_dedupe = SECTION("Duplicates", "dedupe.", dedupe_keys);
const struct rule_section section_similar = SECTION("Near duplicates", "similar.N.", similar_keys);
const struct rule_section section_balance = SECTION("Balance", "balance.", balance_keys);
const struct rule_section section_limit = SECTION("Limits", "limits.N.", limit_keys);
const struct rule_section section_question = SECTION("Questions", nullptr, question_keys);
