/* contacts.c - recognises national phone numbers and people's names in a customer file. */
#include "base/unicode.h"
#include "infer/column_scan.h"
#include "value/builtin_tables.h"

enum {
    PHONE_DIGITS_MIN = 7,
    PHONE_DIGITS_MAX = 17,
    SAMPLED_NUMBERS_MAX = 500,
    MATCH_PERCENT_MIN = 90,
    NAME_WORDS_MAX = 5,
    REGION_ANSWERS_MAX = 6,
};

/* Returns true if the header of `column` contains one of the space-terminated `keywords`, ignoring
 * case and separators. If `is_whole` is true, the header must equal the keyword. */
static bool has_header_keyword(const struct inferred_column *column, const char *keywords,
                               bool is_whole)
{
    struct buf header = {};
    bool found = false;
    source_append_name_key(&header, str_from_cstr(column->header));
    header.len -= str_ends_with(buf_get_str(&header), STR("."));
    for (size_t length; !found && header.len && *keywords; keywords += length + 1) {
        length = strcspn(keywords, " ");
        found =
            (!is_whole || header.len == length) && memmem(header.ptr, header.len, keywords, length);
    }
    buf_free(&header);
    return found;
}

static bool has_phone_header(const struct inferred_column *column)
{
    return has_header_keyword(
               column, "phone telefo teléfo telefó telefoon mobil celular 電話 电话 ", false) ||
           has_header_keyword(column, "tel tél telno cell handy gsm portable móvil ", true);
}

static bool has_phone_characters(struct str cell)
{
    size_t digit_count = 0;
    for (size_t i = 0; i < cell.len; i++) {
        if (ascii_is_letter(cell.ptr[i]))
            return false;
        digit_count += ascii_is_digit(cell.ptr[i]);
    }
    return digit_count >= PHONE_DIGITS_MIN && digit_count <= PHONE_DIGITS_MAX;
}

/* Returns true if `cell` is punctuated like (212) 555-0142 or 212-555-0142. */
static bool has_north_american_layout(struct str cell)
{
    static const char *const layouts[] = {"(N99) N99-9999", "(N99)N99-9999", "N99-N99-9999",
                                          "N99.N99.9999", "1-N99-N99-9999"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        const char *layout = layouts[i];
        bool matches = cell.len == strlen(layout);
        for (size_t j = 0; matches && j < cell.len; j++)
            matches = layout[j] == '9'   ? ascii_is_digit(cell.ptr[j])
                      : layout[j] == 'N' ? cell.ptr[j] >= '2' && cell.ptr[j] <= '9'
                                         : cell.ptr[j] == layout[j];
        if (matches)
            return true;
    }
    return false;
}

/* The numbering plan that a series of cells indicates. */
struct plan_evidence {
    const struct phone_plan *plan; /* of the first cell; null if there is none */
    bool is_mixed;                 /* the cells have different country codes */
};

struct phone_scan {
    size_t country_index; /* of the country column, or NONE */
    struct dict sample;   /* the first distinct cells */
    uint64_t national_count;
    uint64_t north_american_count;
    struct plan_evidence countries; /* of the rows with a national number */
    struct plan_evidence prefixes;  /* of the international numbers */
    struct buf scratch;
};

static void record_numbering_plan(struct plan_evidence *evidence, const struct phone_plan *plan)
{
    evidence->is_mixed |= plan && evidence->plan && plan->code != evidence->plan->code;
    evidence->plan = evidence->plan ? evidence->plan : plan;
}

static const struct phone_plan *find_region_plan(const char *region)
{
    for (size_t i = 0; region && i < table_phones_count; i++)
        if (strcmp(table_phones[i].region, region) == 0)
            return &table_phones[i];
    return nullptr;
}

/* Returns the main plan of the country code that starts the international `number`, or null. */
static const struct phone_plan *find_prefix_plan(struct str number)
{
    unsigned code = 0;
    for (size_t i = 1; i < number.len && code < 100; i++) {
        code = ascii_is_digit(number.ptr[i]) ? code * 10 + (unsigned)(number.ptr[i] - '0') : code;
        for (size_t j = 0; j < table_phones_count && table_phones[j].code <= code; j++)
            if (table_phones[j].code == code)
                return &table_phones[j];
    }
    return nullptr;
}

static void count_phone_number(void *context, struct str cell, const struct row *row)
{
    struct phone_scan *scan = context;
    if (scan->sample.keys.count < SAMPLED_NUMBERS_MAX)
        dict_add_key(&scan->sample, cell);
    if (cell.ptr[0] == '+' && !scan->prefixes.is_mixed)
        record_numbering_plan(&scan->prefixes, find_prefix_plan(cell));
    if (cell.ptr[0] == '+' || str_starts_with(cell, STR("00")) || !has_phone_characters(cell))
        return;
    scan->national_count++;
    scan->north_american_count += has_north_american_layout(cell);
    if (scan->country_index == NONE || scan->countries.is_mixed)
        return;
    scan->scratch.len = 0;
    unicode_add_folded_text(&scan->scratch,
                            str_strip(cell_get_text(row->cells[scan->country_index])));
    record_numbering_plan(&scan->countries, find_region_plan(builtin_find_code(
                                                BUILTIN_COUNTRIES, buf_get_str(&scan->scratch))));
}

static bool is_valid_in_region(const struct phone_scan *scan, const char *region)
{
    struct trial_reader trial = {.spec = spec_get_defaults(TYPE_PHONE)};
    size_t valid_count = 0;
    trial.spec.region = region;
    candidate_reader_open(&trial);
    LIST_EACH(number, scan->sample.keys)
        valid_count += candidate_reader_accepts_cell(&trial, *number);
    candidate_reader_close(&trial);
    return valid_count * 100 >= scan->sample.keys.count * MATCH_PERCENT_MIN;
}

/* Returns the region of the national numbers of `scan` and sets `*evidence`, or returns null. */
static const char *find_region(const struct phone_scan *scan, const char **evidence)
{
    if (scan->countries.plan) {
        *evidence = "the rows with a national number name that country";
        return scan->countries.plan->region;
    }
    if (scan->north_american_count * 2 > scan->national_count) {
        *evidence = "most national numbers are punctuated as in North America";
        return "US";
    }
    *evidence = "every international number has its country code";
    return scan->prefixes.plan && !scan->prefixes.is_mixed ? scan->prefixes.plan->region : nullptr;
}

static void add_region_question(struct infer_context *inference, struct inferred_column *column,
                                const struct phone_scan *scan)
{
    static const char *const regions[] = {"US", "GB", "DE", "FR", "IN", "AU", "ES", "IT", "NL",
                                          "BR", "MX", "CH", "SE", "PL", "JP", "DK", "NO", "SG"};
    cJSON *question = nullptr;
    size_t answer_count = 0;
    for (size_t i = 0; i < COUNT_OF(regions) && answer_count < REGION_ANSWERS_MAX; i++) {
        if (!is_valid_in_region(scan, regions[i]))
            continue;
        if (!answer_count++)
            question = infer_add_question(
                inference, column->name, "region",
                infer_format(inference,
                             "%s has numbers without a country code. Which country are they in? "
                             "Any ISO 3166 code is an answer.",
                             column->name));
        infer_add_question_answer(
            question, regions[i],
            infer_format(inference, "%s (+%u)", regions[i], find_region_plan(regions[i])->code));
    }
    if (question)
        inferred_column_replace_type(column, TYPE_PHONE, "its header and its digits say so");
}

static void infer_phone_region(struct infer_context *inference, struct inferred_column *column)
{
    struct phone_scan scan = {.country_index = NONE};
    bool has_stake = false;
    FOR_COLUMNS(inference, other) {
        has_stake |= other->is_in_stake;
        if (other->roles & ROLE_COUNTRY && scan.country_index == NONE)
            scan.country_index = (size_t)(other - inference->columns);
    }
    column_scan_read_cells(inference, column, count_phone_number, &scan);
    const char *evidence;
    const char *region = find_region(&scan, &evidence);
    if (scan.countries.is_mixed) {
        infer_add_column_finding(column, "no region",
                                 "its national numbers are of several countries");
    } else if (scan.national_count && region && is_valid_in_region(&scan, region)) {
        inferred_column_replace_type(column, TYPE_PHONE,
                                     infer_format(inference, "in %s, as %s", region, evidence));
        inferred_column_set_key(column, "region", region);
    } else if (scan.national_count && !has_stake) {
        add_region_question(inference, column, &scan);
    }
    dict_free(&scan.sample);
    buf_free(&scan.scratch);
}

static bool is_organisation_keyword(struct str word)
{
    static const char *const words[] = {
        "inc",     "llc",     "llp",      "ltd",       "limited",     "plc",      "corp", "co",
        "company", "gmbh",    "ag",       "kg",        "sarl",        "sas",      "srl",  "bv",
        "pty",     "group",   "holdings", "bank",      "university",  "school",   "shop", "store",
        "cafe",    "systems", "services", "solutions", "corporation", "partners", "the",  "and"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal_caseless(word, str_from_cstr(words[i])))
            return true;
    return false;
}

/* Returns the number of tokens in `cell`, or 0 if `cell` has an organisation keyword or a character
 * that is invalid in a personal name. */
static size_t count_name_tokens(struct str cell)
{
    size_t word_count = 0;
    for (size_t start = 0, end; start < cell.len; start = end + 1) {
        for (end = start; end < cell.len && !strchr(" ,.", cell.ptr[end]); end++)
            if (!ascii_is_letter(cell.ptr[end]) && !(cell.ptr[end] & 0x80) &&
                !strchr("'-", cell.ptr[end]))
                return 0;
        if (is_organisation_keyword(str_slice(cell, start, end)))
            return 0;
        word_count += end > start;
    }
    return word_count;
}

static bool is_full_name(struct str cell)
{
    size_t word_count = count_name_tokens(cell);
    return word_count > 1 && word_count <= NAME_WORDS_MAX;
}

struct name_scan {
    uint64_t cell_count;
    uint64_t full_name_count;
    bool has_other_text; /* such as an organisation, which must not be split */
};

static void count_name_cell(void *context, struct str cell, const struct row *)
{
    struct name_scan *scan = context;
    scan->cell_count++;
    scan->full_name_count += is_full_name(cell);
    scan->has_other_text |= !count_name_tokens(cell);
}

static bool try_name_type(struct infer_context *inference, struct inferred_column *column)
{
    if (column->type != TYPE_TEXT ||
        !has_header_keyword(column,
                            "name fullname customer customername contact contactname client "
                            "clientname member membername nomcomplet nombre nombrecompleto nome "
                            "naam namn navn kunde kundenname ",
                            true) ||
        !column_scan_matches_majority(inference, column, is_full_name))
        return false;
    struct name_scan scan = {};
    column_scan_read_cells(inference, column, count_name_cell, &scan);
    if (scan.has_other_text || scan.full_name_count * 100 < scan.cell_count * MATCH_PERCENT_MIN)
        return false;
    const char *names[] = {infer_make_unique_name(inference, "first_name"),
                           infer_make_unique_name(inference, "last_name")};
    inferred_column_replace_type(column, TYPE_NAME,
                                 infer_format(inference, "such as \"%s\"; split into %s and %s",
                                              inferred_column_get_example(column, FEATURE_VALUE),
                                              names[0], names[1]));
    cJSON_AddItemToObject(column->rule, "as", cJSON_CreateStringArray(names, COUNT_OF(names)));
    return true;
}

void infer_contact_columns(struct infer_context *inference)
{
    bool has_contact_column = false;
    bool has_split_name = false;
    FOR_COLUMNS(inference, column) {
        bool is_phone = has_phone_header(column) &&
                        (column->type == TYPE_PHONE || inferred_column_is_plain_text(column) ||
                         (column->type == TYPE_INTEGER && !column->is_in_stake)) &&
                        column_scan_matches_majority(inference, column, has_phone_characters);
        if (is_phone && inferred_column_get_count(column, FEATURE_PHONE) <
                            inferred_column_get_count(column, FEATURE_VALUE))
            infer_phone_region(inference, column);
        has_contact_column |= is_phone || column->type == TYPE_PHONE || column->type == TYPE_EMAIL;
        has_split_name |= has_header_keyword(
            column, "firstname lastname surname vorname nachname prénom apellido cognome ", false);
    }
    FOR_COLUMNS(inference, column)
        if (has_contact_column && !has_split_name && inferred_column_is_plain_text(column) &&
            column != inference->key && try_name_type(inference, column))
            return;
}
