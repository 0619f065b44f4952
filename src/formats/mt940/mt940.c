#include "formats/mt940/mt940.h"

#include "formats/mt940/details.h"
#include "formats/mt940/fields.h"
#include "formats/statement/transcode.h"

enum {
    UNTAGGED_LINES_MAX = 8, /* maximum lines in a bank-specific header or trailer */
    MINUTES_PER_HOUR = 60
};

enum parser_state {
    STATE_OUTSIDE, /* before the first statement, or after a closing balance */
    STATE_HEADER,  /* before the opening balance */
    STATE_ENTRIES,
};

enum mt940_field_kind {
    FIELD_NONE,
    FIELD_IGNORED,
    FIELD_START,
    FIELD_ACCOUNT,
    FIELD_NUMBER,
    FIELD_OPENING,
    FIELD_ENTRY,
    FIELD_DETAILS,
    FIELD_NON_SWIFT,
    FIELD_CLOSING,
    FIELD_FLOOR_LIMIT,
    FIELD_UNKNOWN,
};

static const struct {
    const char *tag;
    enum mt940_field_kind kind;
} field_tags[] = {
    {":61:", FIELD_ENTRY},    {":86:", FIELD_DETAILS},      {":20:", FIELD_START},
    {":25:", FIELD_ACCOUNT},  {":25P:", FIELD_ACCOUNT},     {":28:", FIELD_NUMBER},
    {":28C:", FIELD_NUMBER},  {":60F:", FIELD_OPENING},     {":60M:", FIELD_OPENING},
    {":60:", FIELD_OPENING},  {":62F:", FIELD_CLOSING},     {":62M:", FIELD_CLOSING},
    {":62:", FIELD_CLOSING},  {":NS:", FIELD_NON_SWIFT},    {":21:", FIELD_IGNORED},
    {":13:", FIELD_IGNORED},  {":13D:", FIELD_IGNORED},     {":64:", FIELD_IGNORED},
    {":65:", FIELD_IGNORED},  {":90C:", FIELD_IGNORED},     {":90D:", FIELD_IGNORED},
    {":940:", FIELD_IGNORED}, {":34F:", FIELD_FLOOR_LIMIT},
};

struct mt940_field {
    enum mt940_field_kind kind;
    struct str tag; /* with both colons */
    struct str value;
};

struct mt940_parser {
    struct statement_input *input;
    struct statement_writer *writer;
    uint64_t line_offset;
    enum parser_state state;
    enum mt940_field_kind open_field; /* the field that an untagged line continues */
    size_t untagged_line_count;
    bool expects_statement; /* no statement yet in the current file or SWIFT envelope */
    bool has_entry;         /* `row` is an entry that is not written yet */
    struct statement_row defaults;
    struct statement_row row;
    struct buf details;       /* the entry's :86: lines */
    struct buf supplementary; /* the entry's :61: continuation and :NS: lines */
};

/* Returns `line` without leading and trailing whitespace or control bytes, such as the SOH, ETX and
 * end-of-file bytes that frame a transmission. */
static struct str trim_line(struct str line)
{
    while (line.len && (unsigned char)line.ptr[0] <= ' ')
        line = str_slice(line, 1, line.len);
    while (line.len && (unsigned char)line.ptr[line.len - 1] <= ' ')
        line.len--;
    return line;
}

static struct mt940_field split_field(struct str line)
{
    if (!str_starts_with(line, STR(":")))
        return (struct mt940_field){};
    for (size_t i = 0; i < COUNT_OF(field_tags); i++) {
        struct str tag = str_from_cstr(field_tags[i].tag);
        if (str_starts_with(line, tag))
            return (struct mt940_field){field_tags[i].kind, tag,
                                        str_strip(str_slice(line, tag.len, line.len))};
    }
    return (struct mt940_field){.kind = FIELD_UNKNOWN, .tag = line};
}

/* Returns true if `field` is a continuation line of `parser->open_field` that resembles a tag, such
 * as a time of day wrapped before ":25:37". */
static bool is_wrapped_text(const struct mt940_parser *parser, const struct mt940_field *field)
{
    if (parser->open_field != FIELD_DETAILS && parser->open_field != FIELD_NON_SWIFT)
        return false;
    int number = statement_parse_digits(field->tag, 1, 2);
    return (field->kind == FIELD_UNKNOWN && parser->state != STATE_OUTSIDE) ||
           (parser->state == STATE_ENTRIES && number >= 0 && number < MINUTES_PER_HOUR);
}

static bool report_invalid_line(const struct mt940_parser *parser, const char *problem)
{
    return statement_report_corruption(parser->input, parser->line_offset, problem);
}

static bool flush_entry(struct mt940_parser *parser)
{
    if (!parser->has_entry)
        return true;
    parser->has_entry = false;
    mt940_parse_details(buf_get_str(&parser->details), &parser->row);
    struct buf *description = &parser->row.cells[STATEMENT_DESCRIPTION];
    if (!description->len)
        statement_set_text(description, buf_get_str(&parser->supplementary));
    parser->details.len = parser->supplementary.len = 0;
    return statement_writer_add_row(parser->writer, &parser->row);
}

static bool append_entry_text(struct mt940_parser *parser, struct str text)
{
    if (!parser->has_entry)
        return true;
    struct buf *target =
        parser->open_field == FIELD_DETAILS ? &parser->details : &parser->supplementary;
    if (parser->open_field == FIELD_NON_SWIFT && statement_parse_digits(text, 0, 2) >= 0)
        text = str_slice(text, 2, text.len);
    buf_add_str(target, text);
    buf_add_char(target, '\n');
    return target->len <= STATEMENT_FIELD_BYTES ||
           statement_report_long_field(parser->input, parser->row.offset);
}

static bool read_entry(struct mt940_parser *parser, struct str value)
{
    if (parser->state != STATE_ENTRIES)
        return report_invalid_line(parser,
                                   "the :61: entry has no opening balance (:60F:) before it");
    if (!flush_entry(parser))
        return false;
    statement_row_reset(&parser->row, &parser->defaults, STATEMENT_BOOKED, parser->line_offset);
    parser->has_entry = true;
    return mt940_parse_statement_line(value, &parser->row) ||
           statement_report_invalid_value(parser->input, parser->line_offset, ":61:", value,
                                          "a date, a debit or credit mark, an amount and a type");
}

static bool read_balance(struct mt940_parser *parser, const struct mt940_field *field)
{
    bool is_opening = field->kind == FIELD_OPENING;
    if (!is_opening && parser->state != STATE_ENTRIES)
        return report_invalid_line(parser,
                                   "the closing balance has no opening balance (:60F:) before it");
    if (!parser->defaults.cells[STATEMENT_ACCOUNT].len)
        return report_invalid_line(parser, "the statement has no account (:25:)");
    if (!flush_entry(parser))
        return false;
    struct statement_row *row = &parser->row;
    statement_row_reset(row, &parser->defaults, is_opening ? STATEMENT_OPENING : STATEMENT_CLOSING,
                        parser->line_offset);
    bool is_truncated = parser->input->offset == parser->input->text->size &&
                        !memchr(field->value.ptr, ',', field->value.len);
    if (!mt940_parse_balance(field->value, row) || is_truncated)
        return statement_report_invalid_value(parser->input, parser->line_offset, field->tag.ptr,
                                              field->value,
                                              "C or D, a date, a currency and an amount");
    statement_set_text(&parser->defaults.cells[STATEMENT_CURRENCY],
                       buf_get_str(&row->cells[STATEMENT_CURRENCY]));
    parser->state = is_opening ? STATE_ENTRIES : STATE_OUTSIDE;
    parser->expects_statement = false;
    return statement_writer_add_row(parser->writer, row);
}

/* Processes a `field` that precedes a statement's entries. */
static bool read_header_field(struct mt940_parser *parser, const struct mt940_field *field)
{
    if (parser->state == STATE_ENTRIES)
        return report_invalid_line(parser, "the previous statement has no closing balance (:62F:)");
    if (field->kind == FIELD_OPENING)
        return read_balance(parser, field);
    if (field->kind == FIELD_START) {
        if (parser->state == STATE_HEADER && parser->defaults.cells[STATEMENT_ACCOUNT].len)
            return report_invalid_line(parser,
                                       "the previous statement has no opening balance (:60F:)");
        statement_row_free(&parser->defaults);
    } else {
        enum statement_column column =
            field->kind == FIELD_ACCOUNT ? STATEMENT_ACCOUNT : STATEMENT_LABEL;
        statement_set_text(&parser->defaults.cells[column], field->value);
    }
    parser->state = STATE_HEADER;
    return true;
}

/* Processes `field`. `line` is the untrimmed input line, because trailing spaces in :86: are
 * significant. */
static bool read_field(struct mt940_parser *parser, const struct mt940_field *field,
                       struct str line)
{
    parser->open_field = field->kind;
    parser->untagged_line_count = 0;
    switch (field->kind) {
    case FIELD_START:
    case FIELD_ACCOUNT:
    case FIELD_NUMBER:
    case FIELD_OPENING:
        return read_header_field(parser, field);
    case FIELD_ENTRY:
        return read_entry(parser, field->value);
    case FIELD_DETAILS:
    case FIELD_NON_SWIFT:
        if (parser->details.len) /* repeated :86: fields are not wrapped */
            buf_add_char(&parser->details, ' ');
        return append_entry_text(parser,
                                 str_slice(line, (size_t)(field->value.ptr - line.ptr), line.len));
    case FIELD_CLOSING:
        return read_balance(parser, field);
    case FIELD_FLOOR_LIMIT:
        return statement_report_unsupported_element(
            parser->input, parser->line_offset, "a field of an MT942 interim report", field->tag);
    case FIELD_UNKNOWN:
        return statement_report_invalid_value(parser->input, parser->line_offset, "the line",
                                              field->tag, "an MT940 field");
    case FIELD_NONE:
    case FIELD_IGNORED:
        break;
    }
    return true;
}

static bool read_untagged_line(struct mt940_parser *parser, struct str line)
{
    if (parser->has_entry)
        return append_entry_text(parser, line);
    if (parser->state == STATE_OUTSIDE && str_starts_with(trim_line(line), STR("-")))
        parser->open_field = FIELD_NONE;
    return parser->open_field == FIELD_DETAILS || parser->open_field == FIELD_NON_SWIFT ||
           ++parser->untagged_line_count <= UNTAGGED_LINES_MAX ||
           report_invalid_line(parser, "this line and those before it belong to no MT940 field");
}

/* Returns `line` without the SWIFT blocks that precede a message's text. */
static struct str skip_envelope(struct mt940_parser *parser, struct str line)
{
    if (parser->state != STATE_OUTSIDE || str_starts_with(line, STR(":")))
        return line;
    parser->expects_statement |= memmem(line.ptr, line.len, "{1:", 3) != nullptr;
    const char *block = memmem(line.ptr, line.len, "{4:", 3);
    return block ? str_slice(line, (size_t)(block - line.ptr) + 3, line.len) : line;
}

static bool process_line(struct mt940_parser *parser, struct str line)
{
    struct str content = skip_envelope(parser, trim_line(line));
    if (!content.len)
        return true;
    struct mt940_field field = split_field(content);
    if (field.kind == FIELD_NONE || is_wrapped_text(parser, &field))
        return read_untagged_line(parser, line);
    return read_field(parser, &field, line);
}

static bool read_lines(struct mt940_parser *parser)
{
    struct statement_input *input = parser->input;
    struct str bytes;
    while (statement_input_peek(input, &bytes)) {
        parser->line_offset = input->offset;
        if (!bytes.len)
            return (parser->state == STATE_OUTSIDE && !parser->expects_statement) ||
                   report_invalid_line(parser, "the file ends before the closing balance (:62F:)");
        size_t length = 0;
        while (length < bytes.len && bytes.ptr[length] != '\n' && bytes.ptr[length] != '\r')
            length++;
        if (length > STATEMENT_FIELD_BYTES)
            return statement_report_long_field(input, input->offset);
        input->offset += length ? length : 1;
        if (!process_line(parser, str_slice(bytes, 0, length)))
            return false;
    }
    return false;
}

static bool parse_mt940(struct statement_input *input, struct statement_writer *writer)
{
    struct mt940_parser parser = {.input = input, .writer = writer, .expects_statement = true};
    bool ok = read_lines(&parser);
    statement_row_free(&parser.defaults);
    statement_row_free(&parser.row);
    buf_free(&parser.details);
    buf_free(&parser.supplementary);
    return ok;
}

bool mt940_transcode(struct source *source, const struct source_request *request, struct blob *file,
                     struct error *error)
{
    return statement_transcode(parse_mt940, source, request, file, error);
}
