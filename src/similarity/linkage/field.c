#include "similarity/linkage/field.h"

#include <math.h>
#include <stdlib.h>

#include "base/bitset.h"
#include "base/unicode.h"
#include "value/datetime/datetime.h"

#define PLACEHOLDERS "na none null unknown "

enum {
    KIND_SAMPLE_SIZE = 200,
    KIND_PERCENT_MIN = 90,     /* of the sample, for dates and numbers */
    FRACTION_PERCENT_MIN = 20, /* numbers without fractions may be codes */
    /* Longer cells are compared by hash. This also bounds the 32-bit offsets of terms. */
    CODE_BYTES_MAX = 64,
    /* A word is common if its term count exceeds COMMON_WORD_TERMS_MIN + `term_count` /
     * COMMON_WORD_RATIO. */
    COMMON_WORD_TERMS_MIN = 50,
    COMMON_WORD_RATIO = 40,
};

/* A normalized cell, before equal ones are merged into a term. */
struct term_entry {
    uint64_t prefix; /* the first 8 bytes other than spaces, big-endian */
    uint32_t offset;
    uint32_t text_index;
};

static int32_t parse_day(struct str text, enum date_order order)
{
    struct datetime datetime = {};
    unsigned flags = 0;
    if (!text.len || datetime_parse(text, order, PIVOT_YEAR_DEFAULT, &datetime, &flags))
        return DAY_UNKNOWN;
    return (int32_t)datetime_get_epoch_days(&datetime);
}

/* Returns the number of decimal places of `text`, or -1 if `text` is not numeric. */
static int count_decimals(struct str text)
{
    size_t digit_count = 0;
    size_t separator = text.len;
    size_t decimal_count = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (ascii_is_letter(text.ptr[i]) || text.ptr[i] == '/' ||
            (text.ptr[i] == '-' && digit_count))
            return -1;
        digit_count += ascii_is_digit(text.ptr[i]);
        decimal_count += ascii_is_digit(text.ptr[i]);
        if (text.ptr[i] == '.' || text.ptr[i] == ',') {
            separator = i;
            decimal_count = 0;
        }
    }
    if (!digit_count || separator == text.len ||
        (text.ptr[separator] == ',' && decimal_count == strlen("000")))
        return digit_count ? 0 : -1;
    return memchr(text.ptr, text.ptr[separator], separator) ? -1 : (int)decimal_count;
}

/* Returns true if `text` has a digit, and either no space or more digits than letters. */
static bool is_code(struct str text)
{
    size_t digit_count = 0;
    size_t letter_count = 0;
    for (size_t i = 0; i < text.len; i++) {
        digit_count += ascii_is_digit(text.ptr[i]);
        letter_count += ascii_is_letter(text.ptr[i]) || text.ptr[i] & 0x80;
    }
    bool is_single_word = !memchr(text.ptr, ' ', text.len) || text.len <= strlen("AA11 1AA");
    return digit_count && !memchr(text.ptr, '@', text.len) &&
           (digit_count > letter_count || is_single_word);
}

/* Returns the kind of the untyped `column`, and sets `*order` for FIELD_DATE. */
static enum field_kind detect_kind(const struct linkage_column *column, enum date_order *order)
{
    size_t sample_size = 0;
    size_t number_count = 0;
    size_t fraction_count = 0;
    size_t cent_count = 0;
    size_t code_count = 0;
    size_t day_first_count = 0;
    size_t month_first_count = 0;
    size_t step = column->cells.count / KIND_SAMPLE_SIZE + 1;
    for (size_t i = 0; i < column->cells.count; i++) {
        struct str text = column->texts.keys.items[column->cells.items[i]];
        if (!text.len || i < sample_size * step)
            continue;
        sample_size++;
        int decimal_count = count_decimals(text);
        number_count += decimal_count >= 0;
        fraction_count += decimal_count > 0;
        cent_count += decimal_count == MONEY_SCALE;
        code_count += is_code(text);
        day_first_count += parse_day(text, ORDER_DMY) != DAY_UNKNOWN;
        month_first_count += parse_day(text, ORDER_MDY) != DAY_UNKNOWN;
    }
    size_t required_count = (sample_size * KIND_PERCENT_MIN + 99) / 100;
    *order = month_first_count > day_first_count ? ORDER_MDY : ORDER_DMY;
    if (!sample_size)
        return FIELD_TEXT;
    if (day_first_count >= required_count || month_first_count >= required_count)
        return FIELD_DATE;
    if (number_count >= required_count && fraction_count * 100 > sample_size * FRACTION_PERCENT_MIN)
        return cent_count * 2 > fraction_count ? FIELD_MONEY : FIELD_NUMBER;
    return code_count * 2 > sample_size ? FIELD_CODE : FIELD_TEXT;
}

static enum field_kind get_kind(const struct linkage_column *column, enum date_order *order)
{
    *order = ORDER_NONE;
    switch (column->type) {
    case TYPE_DATE:
    case TYPE_DATETIME:
        return FIELD_DATE;
    case TYPE_MONEY:
        return FIELD_MONEY;
    case TYPE_DECIMAL:
        return FIELD_NUMBER;
    case TYPE_ID:
    case TYPE_INTEGER:
    case TYPE_PHONE:
    case TYPE_IBAN:
        return FIELD_CODE;
    default:
        return detect_kind(column, order);
    }
}

/* Appends the letters and digits of `text` in lower case, without leading zeros. */
static void add_code(struct buf *out, struct str text)
{
    size_t start = out->len;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        bool is_leading_zero = byte == '0' && out->len == start && i + 1 < text.len;
        if ((ascii_is_alphanumeric(byte) && !is_leading_zero) || byte & 0x80)
            buf_add_char(out, ascii_lower(byte));
    }
}

/* Appends the significant words of `text`, as tokenized_text_parse defines them. */
static void add_significant_tokens(struct buf *out, struct str text)
{
    struct tokenized_text tokens;
    tokenized_text_parse(&tokens, text);
    if (tokens.is_truncated) {
        buf_add_uint(out, str_hash(text));
        return;
    }
    if (letters_match_any_word((struct letter_span){tokens.letters, tokens.letter_count},
                               PLACEHOLDERS))
        return;
    for (size_t i = 0; i < tokens.word_count; i++) {
        struct letter_span word = tokenized_text_get_word(&tokens, i);
        if (i)
            buf_add_char(out, ' ');
        for (size_t j = 0; j < word.len; j++)
            if (word.ptr[j] >= 0x80)
                unicode_add_character(out, word.ptr[j]);
            else if (word.ptr[j])
                buf_add_char(out, (char)word.ptr[j]);
    }
}

/* Appends the sign and digits of the unparsed number `text`, and its exponent without
 * trailing zeros. */
static void add_number(struct buf *out, struct str text)
{
    size_t start = out->len;
    for (size_t i = 0; i < text.len; i++)
        if (ascii_is_digit(text.ptr[i]) || text.ptr[i] == '-' || text.ptr[i] == '(')
            buf_add_char(out, text.ptr[i]);
    size_t decimal_count = (size_t)count_decimals(text);
    for (; decimal_count && out->len > start && out->ptr[out->len - 1] == '0'; decimal_count--)
        out->len--;
    if (decimal_count)
        buf_printf(out, "e-%zu", decimal_count);
}

static void add_normalized_text(struct field *field, struct str text)
{
    bool is_number = field->kind == FIELD_NUMBER || field->kind == FIELD_MONEY;
    bool is_exact = field->role == LINKAGE_EXACT || is_number;
    if (is_number && !type_is_number(field->column->type) && count_decimals(text) >= 0)
        add_number(&field->text, text);
    else if (text.len && (is_exact || (field->kind != FIELD_TEXT && text.len > CODE_BYTES_MAX)))
        buf_add_uint(&field->text, str_hash(text));
    else if (field->kind == FIELD_TEXT)
        add_significant_tokens(&field->text, text);
    else
        add_code(&field->text, text);
    buf_add_char(&field->text, '\0');
}

static uint64_t get_prefix(const char *text)
{
    uint64_t prefix = 0;
    for (size_t i = 0; i < sizeof prefix; i++) {
        text += *text == ' ';
        prefix = prefix << 8 | (uint8_t)*text;
        text += *text != '\0';
    }
    return prefix;
}

static int compare_ignoring_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += *a == ' ';
        b += *b == ' ';
        if (*a != *b || !*a)
            return (uint8_t)*a - (uint8_t)*b;
    }
}

static int compare_entries(const void *left, const void *right, void *text)
{
    const struct term_entry *a = left;
    const struct term_entry *b = right;
    if (a->prefix != b->prefix)
        return a->prefix < b->prefix ? -1 : 1;
    int order = compare_ignoring_spaces((char *)text + a->offset, (char *)text + b->offset);
    return order ? order : (a->text_index > b->text_index) - (a->text_index < b->text_index);
}

/* Merges the `count` sorted `entries` into the terms of `field`. */
static void add_terms(struct field *field, const struct term_entry *entries, size_t count,
                      enum date_order order)
{
    field->terms = mem_calloc(count + 1, sizeof *field->terms);
    mem_advise_huge_pages(field->terms, count * sizeof *field->terms);
    field->term_indexes = mem_calloc(count, sizeof *field->term_indexes);
    field->term_count = 1;
    if (field->kind == FIELD_DATE) {
        field->days = mem_calloc(count + 1, sizeof *field->days);
        field->days[TERM_MISSING] = DAY_UNKNOWN;
    }
    for (const struct term_entry *entry = entries; entry < entries + count; entry++) {
        const char *text = field->text.ptr + entry->offset;
        if (compare_ignoring_spaces(text, field_get_text(field, (uint32_t)field->term_count - 1))) {
            if (field->days)
                field->days[field->term_count] =
                    parse_day(field->column->texts.keys.items[entry->text_index], order);
            field->terms[field->term_count++] = (struct term){.offset = entry->offset};
        }
        field->term_indexes[entry->text_index] = (uint32_t)field->term_count - 1;
    }
}

static void count_records(struct field *field)
{
    size_t record_count = field->column->cells.count;
    for (size_t record = 0; record < record_count; record++)
        field->terms[field_get_term(field, record)].record_count++;
    field->filled_count = record_count - field->terms[TERM_MISSING].record_count;
    for (size_t term = 1; term < field->term_count; term++) {
        double ratio = field->terms[term].record_count / (double)field->filled_count;
        field->entropy -= ratio * log2(ratio);
    }
}

/* Removes the first word from `*text`, and returns its hash. */
static uint64_t consume_token_hash(const char **text)
{
    struct str word = {*text, (size_t)(strchrnul(*text, ' ') - *text)};
    *text += word.len + (word.ptr[word.len] == ' ');
    return str_hash(word);
}

static void count_token_frequencies(struct field *field)
{
    field->word_mask = bitset_make_mask(bitset_find_last(field->term_count + 1024) + 3);
    field->word_counts = mem_calloc(field->word_mask + 1, sizeof *field->word_counts);
    for (uint32_t term = 1; term < field->term_count; term++) {
        for (const char *text = field_get_text(field, term); *text;) {
            uint16_t *count = &field->word_counts[consume_token_hash(&text) & field->word_mask];
            if (*count < UINT16_MAX)
                ++*count;
        }
    }
}

/* Returns the bigram Bloom filter of `text`. If `skips_common_words` is true, omits frequent words
 * such as "street", whose bigrams most terms of `field` would share. */
static uint64_t compute_bigrams(const struct field *field, const char *text,
                                bool skips_common_words)
{
    uint64_t bigrams = 0;
    for (uint32_t previous = 0; *text;) {
        const char *letter = text;
        uint64_t hash = consume_token_hash(&text);
        if (skips_common_words && field->word_counts[hash & field->word_mask] >
                                      COMMON_WORD_TERMS_MIN + field->term_count / COMMON_WORD_RATIO)
            continue;
        for (; *letter && *letter != ' '; previous = (uint8_t)*letter++)
            bigrams |=
                bitset_make_single_bit((previous << 8 | (uint8_t)*letter) * 0x9E3779B1U >> 26);
    }
    return bigrams;
}

void field_init(struct field *field, struct linkage_column *column)
{
    enum date_order order;
    *field =
        (struct field){.column = column, .role = column->role, .kind = get_kind(column, &order)};
    size_t count = column->texts.keys.count;
    struct term_entry *entries = mem_calloc(count, sizeof *entries);
    buf_add_char(&field->text, '\0');
    for (uint32_t i = 0; i < count; i++) {
        size_t offset = field->text.len;
        if (offset > UINT32_MAX)
            mem_handle_exhaustion();
        add_normalized_text(field, column->texts.keys.items[i]);
        entries[i] = (struct term_entry){get_prefix(field->text.ptr + offset), (uint32_t)offset, i};
    }
    if (field->kind != FIELD_DATE)
        dict_free(&column->texts);
    qsort_r(entries, count, sizeof *entries, compare_entries, field->text.ptr);
    add_terms(field, entries, count, order);
    free(entries);
    dict_free(&column->texts);
    count_records(field);
    if (field->kind == FIELD_TEXT)
        count_token_frequencies(field);
    for (uint32_t i = 1; i < field->term_count; i++) {
        const char *text = field_get_text(field, i);
        uint64_t bigrams = compute_bigrams(field, text, field->kind == FIELD_TEXT);
        field->terms[i].bigrams = bigrams ? bigrams : compute_bigrams(field, text, false);
    }
}

void field_free(struct field *field)
{
    free(field->terms);
    free(field->term_indexes);
    free(field->days);
    free(field->word_counts);
    buf_free(&field->text);
}

/* Appends the letters of `text` to `tokens`, up to its end or the byte `terminator`, without
 * spaces. */
static void add_letters(struct tokenized_text *tokens, const char *text, char terminator)
{
    int32_t *end = tokens->letters + tokens->letter_count;
    while (*text && *text != terminator) {
        if (*text & 0x80) {
            struct str rest = {text, strnlen(text, sizeof *end)};
            *end++ = unicode_decode_character(&rest);
            text = rest.ptr;
        } else if (*text++ != ' ') {
            *end++ = (uint8_t)text[-1];
        }
    }
    tokens->letter_count = (size_t)(end - tokens->letters);
}

void field_load_letters(const struct field *field, uint32_t term, struct tokenized_text *tokens)
{
    tokens->letter_count = 0;
    add_letters(tokens, field_get_text(field, term), '\0');
}

void field_load_tokens(const struct field *field, uint32_t term, struct tokenized_text *tokens)
{
    tokens->letter_count = tokens->word_count = 0;
    for (const char *text = field_get_text(field, term); *text;) {
        struct word_token *word = &tokens->words[tokens->word_count++];
        *word = (struct word_token){.start = (uint8_t)tokens->letter_count};
        add_letters(tokens, text, ' ');
        word->len = (uint8_t)(tokens->letter_count - word->start);
        for (size_t i = word->start; i < tokens->letter_count; i++)
            word->has_digit |= letter_is_digit(tokens->letters[i]);
        word->hash = consume_token_hash(&text);
        word->weight = log2f(1 + (float)field->term_count /
                                     (float)field->word_counts[word->hash & field->word_mask]);
    }
}

uint64_t field_get_alternate_key(const struct field *field, uint32_t term)
{
    const char *text = field_get_text(field, term);
    uint64_t key = 0;
    for (const char *letter = text; *letter; letter++)
        key = key >> 8 | (uint64_t)(uint8_t)*letter << 56;
    if (!strchr(text, ' '))
        return key;
    for (uint32_t min_count = UINT32_MAX; *text;) {
        uint64_t hash = consume_token_hash(&text);
        uint16_t count = field->word_counts[hash & field->word_mask];
        if (count > 1 && (count < min_count || (count == min_count && hash < key))) {
            min_count = count;
            key = hash;
        }
    }
    return key;
}
