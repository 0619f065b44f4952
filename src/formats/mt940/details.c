#include "formats/mt940/details.h"

#include "base/unicode.h"

enum {
    LINE_WIDTH = 65,     /* a line of this many characters was wrapped */
    SUBFIELD_WIDTH = 27, /* a numbered subfield of this many characters was wrapped */
    TRANSACTION_CODE_LENGTH = 3,
    SUBFIELD_MARKER_LENGTH = 3,
    SEPA_KEYWORD_LENGTH = 5
};

/* Appends the lines of `details` to `text`, with `separator` after each line not wrapped at
 * LINE_WIDTH. */
static void join_lines(struct buf *text, struct str details, const char *separator)
{
    size_t start = 0;
    for (size_t i = 0; i < details.len; i++) {
        if (details.ptr[i] != '\n')
            continue;
        struct str line = str_slice(details, start, i);
        size_t width = unicode_count_characters(line);
        buf_add_str(text, line);
        if (width != LINE_WIDTH && (start || width + strlen(":86:") != LINE_WIDTH))
            buf_add_cstr(text, separator);
        start = i + 1;
    }
}

/* Returns the number of the subfield that starts at `index` of `text`, or -1. */
static int get_subfield_number(struct str text, size_t index, char separator)
{
    return index < text.len && text.ptr[index] == separator
               ? statement_parse_digits(text, index + 1, 2)
               : -1;
}

static bool starts_with_sepa_keyword(struct str text)
{
    static const char *const keywords[] = {"EREF+", "KREF+", "MREF+", "CRED+", "DEBT+", "SVWZ+",
                                           "ABWA+", "ABWE+", "COAM+", "OAMT+", "IBAN+", "PURP+"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (str_starts_with(text, str_from_cstr(keywords[i])))
            return true;
    return false;
}

struct numbered_subfields {
    struct buf posting_text, purpose, reference, other_purpose, name;
    struct buf *purpose_target; /* selected by the last SEPA keyword */
};

static void append_subfield(struct buf *target, struct str value, size_t full_width)
{
    buf_add_str(target, value);
    if (unicode_count_characters(value) < full_width)
        buf_add_char(target, ' ');
}

static void append_purpose(struct numbered_subfields *subfields, struct str value)
{
    size_t keyword_length = 0;
    if (starts_with_sepa_keyword(value)) {
        subfields->purpose_target = str_starts_with(value, STR("SVWZ+")) ? &subfields->purpose
                                    : str_starts_with(value, STR("EREF+"))
                                        ? &subfields->reference
                                        : &subfields->other_purpose;
        if (subfields->purpose_target != &subfields->other_purpose)
            keyword_length = SEPA_KEYWORD_LENGTH;
        buf_add_char(subfields->purpose_target, ' ');
    }
    append_subfield(subfields->purpose_target, str_slice(value, keyword_length, value.len),
                    SUBFIELD_WIDTH - keyword_length);
    /* A subfield shorter than SUBFIELD_WIDTH ends the reference; later subfields are appended to
     * `purpose`. */
    if (subfields->purpose_target == &subfields->reference &&
        unicode_count_characters(value) < SUBFIELD_WIDTH)
        subfields->purpose_target = &subfields->purpose;
}

/* Parses `text` into `row` in the layout of German, Austrian, Polish and Czech banks:
 * 166?00...?20... Returns false if `text` has another layout. */
static bool parse_numbered_subfields(struct str text, struct statement_row *row)
{
    size_t start =
        statement_parse_digits(text, 0, TRANSACTION_CODE_LENGTH) < 0 ? 0 : TRANSACTION_CODE_LENGTH;
    if (start == text.len || !text.ptr[start] || !strchr("?~^<>", text.ptr[start]) ||
        get_subfield_number(text, start, text.ptr[start]) < 0)
        return false;
    char separator = text.ptr[start];
    struct numbered_subfields subfields = {.purpose_target = &subfields.purpose};
    for (size_t end; start < text.len; start = end) {
        int number = get_subfield_number(text, start, separator);
        end = start + SUBFIELD_MARKER_LENGTH;
        while (end < text.len && get_subfield_number(text, end, separator) < 0)
            end++;
        struct str value = str_slice(text, start + SUBFIELD_MARKER_LENGTH, end);
        if (number == 0)
            buf_add_str(&subfields.posting_text, value);
        else if ((number >= 20 && number <= 29) || (number >= 60 && number <= 65))
            append_purpose(&subfields, value);
        else if (number == 31 || number == 38)
            statement_set_reference(&row->cells[STATEMENT_PAYEE_ACCOUNT], value);
        else if (number == 32 || number == 33)
            append_subfield(&subfields.name, value, SUBFIELD_WIDTH);
    }
    struct buf *description = &row->cells[STATEMENT_DESCRIPTION];
    statement_set_text(description, buf_get_str(&subfields.purpose));
    if (!description->len)
        statement_set_text(description, buf_get_str(&subfields.posting_text));
    statement_append_text(description, " ", buf_get_str(&subfields.other_purpose));
    statement_set_reference(&row->cells[STATEMENT_PAYEE], buf_get_str(&subfields.name));
    statement_set_reference(&row->cells[STATEMENT_REFERENCE], buf_get_str(&subfields.reference));
    buf_free(&subfields.posting_text);
    buf_free(&subfields.purpose);
    buf_free(&subfields.reference);
    buf_free(&subfields.other_purpose);
    buf_free(&subfields.name);
    return true;
}

/* Returns the length of the /KEYWORD/ at `index` of `text`, or 0. */
static size_t match_keyword(struct str text, size_t index)
{
    static const char *const keywords[] = {
        "/ACCW/", "/ADDR/", "/BBAN/", "/BENM/", "/BIC/",  "/BUSP/", "/CHGS/", "/CNTP/",
        "/CSID/", "/EREF/", "/EXCH/", "/IBAN/", "/ID/",   "/IREF/", "/ISDT/", "/MARF/",
        "/NAME/", "/NRTX/", "/OCMT/", "/ORDP/", "/PREF/", "/PURP/", "/REMI/", "/RTRN/",
        "/SVCL/", "/TRCD/", "/TRTP/", "/ULTB/", "/ULTC/", "/ULTD/"};
    for (size_t i = 0; index < text.len && text.ptr[index] == '/' && i < COUNT_OF(keywords); i++)
        if (str_starts_with(str_slice(text, index, text.len), str_from_cstr(keywords[i])))
            return strlen(keywords[i]);
    return 0;
}

/* Removes the first slash-separated component from `text`, and returns the component without the
 * slash. */
static struct str pop_component(struct str *text)
{
    const char *slash = memchr(text->ptr, '/', text->len);
    struct str component = str_slice(*text, 0, slash ? (size_t)(slash - text->ptr) : text->len);
    *text = str_slice(*text, component.len + (slash != nullptr), text->len);
    return component;
}

static void store_named_subfield(struct str keyword, struct str value, struct buf *cells)
{
    while (str_ends_with(value, STR("/")))
        value.len--;
    if (str_equal(keyword, STR("/CNTP/"))) { /* account/BIC/name/city */
        statement_set_text(&cells[STATEMENT_PAYEE_ACCOUNT], pop_component(&value));
        pop_component(&value);
        statement_set_text(&cells[STATEMENT_PAYEE], pop_component(&value));
    } else if (str_equal(keyword, STR("/REMI/"))) {
        if (str_starts_with(value, STR("USTD/")) || str_starts_with(value, STR("STRD/"))) {
            pop_component(&value);
            pop_component(&value);
        }
        statement_set_text(&cells[STATEMENT_DESCRIPTION], value);
    } else if (str_equal(keyword, STR("/NAME/")) && !cells[STATEMENT_PAYEE].len) {
        statement_set_text(&cells[STATEMENT_PAYEE], value);
    } else if (str_equal(keyword, STR("/IBAN/"))) {
        statement_set_text(&cells[STATEMENT_PAYEE_ACCOUNT], value);
    } else if (str_equal(keyword, STR("/EREF/"))) {
        statement_set_reference(&cells[STATEMENT_REFERENCE], value);
    }
}

/* Parses `text` into `row` in the layout of SWIFT and Dutch banks: /NAME/.../REMI/... */
static void parse_named_subfields(struct str text, struct statement_row *row)
{
    size_t keyword_length;
    for (size_t start = 0, end; (keyword_length = match_keyword(text, start)); start = end) {
        end = start + keyword_length;
        while (end < text.len && !match_keyword(text, end))
            end++;
        store_named_subfield(str_slice(text, start, start + keyword_length),
                             str_slice(text, start + keyword_length, end), row->cells);
    }
}

void mt940_parse_details(struct str details, struct statement_row *row)
{
    struct buf text = {};
    join_lines(&text, details, "");
    if (!parse_numbered_subfields(str_strip(buf_get_str(&text)), row))
        parse_named_subfields(str_strip(buf_get_str(&text)), row);
    if (!row->cells[STATEMENT_DESCRIPTION].len) {
        text.len = 0;
        join_lines(&text, details, " ");
        statement_set_text(&row->cells[STATEMENT_DESCRIPTION], buf_get_str(&text));
    }
    buf_free(&text);
}
