#include "profile/layout/table_check.h"

#include "value/pattern.h"

enum {
    SENTENCE_SPACES_MIN = 3
};

/* Line-oriented text formats that have no signature, and can be mistaken for a narrow table. The
 * patterns are matched against a row's first cell. */
static const struct text_format {
    const char *message;
    const char *first_line;
    const char *other_lines;
    bool needs_one_column; /* a table's title may have the same form */
} text_formats[] = {
#define YAML_LINE "^(?:---|%YAML|#|-(?: |$)|[\\w'\"][\\w'\" ./-]*:(?: |$))"
#define INI_LINE "^(?:[#;]|\\[\\[?[\\w][^]]*\\]\\]?$|(?:export )?[A-Za-z_][\\w.-]* ?=)"
#define LOG_LINE                                                                          \
    "^(?:\\S+ \\S+ \\S+ \\[\\d\\d/\\w{3}/|\\w{3} +\\d+ \\d\\d:\\d\\d:\\d\\d \\S+ \\S+: |" \
    "\\[?\\d{4}-\\d\\d-\\d\\d[T ][\\d:.]+Z?\\]? +\\S+ +\\S+ )"
    {"it is Markdown, or a table drawn with lines. Ask for the export as CSV or .xlsx.",
     "^(?:#+ \\S|```|\\+[-=]{2})", "^(?:#+ \\S|```|[*>+] |\\d+\\. |\\+[-=]{2})|[.:]$", false},
    {"it is YAML, or a list of keys and values. Ask for the export as CSV or .xlsx.", YAML_LINE,
     YAML_LINE, false},
    {"it is an INI, TOML or properties file. Ask for the export as CSV or .xlsx.", INI_LINE,
     INI_LINE, false},
    {"it is a log file. Ask for the export as CSV or .xlsx.", LOG_LINE, LOG_LINE, false},
    {"it is source code. Check that it is the right file.",
     "^(?:#!/|#include |<\\?php|/\\*|// |import \\w|from \\S+ import |package \\w)", "", false},
    {"it is a key or certificate. Check that it is the right file.", "^-----BEGIN ", "", false},
    {"it is YAML, an email, or a list of keys and values. Ask for the export as CSV or .xlsx.",
     "^[\\w-]+: \\S", "^[\\w-]+:(?: |$)|\\S \\S", true},
    {"it is a TeX document. Check that it is the right file.", "^\\\\[a-z]+[[{]", "", true},
    {"it is an accounting journal. Ask for the export as CSV or .xlsx.",
     "^\\d{4}[-/]\\d\\d[-/]\\d\\d +[*!\"\\pL]", "^\\S+:\\S|^\\d{4}[-/]", true},
    {"it has fixed-width records. Ask for the export as CSV or .xlsx.", "^101 ?\\d{9}", "^\\d",
     true},
    {"it is an error message. Fetch the export again.",
     "(?i)^(?:[45]\\d\\d \\pL|access denied|internal server error|error:|service unavailable)",
     "\\pL \\pL", true},
};

static size_t count_byte(struct str text, char byte)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] == byte;
    return count;
}

static struct str get_first_cell(const struct sample_row *row)
{
    return str_strip(cell_get_text(row->cells[0]));
}

static bool has_binary_bytes(const struct sample_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        for (size_t j = 0; j < row->cells[i].len; j++)
            if ((unsigned char)row->cells[i].ptr[j] < '\b')
                return true;
    return false;
}

static bool has_space_aligned_text(const struct sample_row *row)
{
    struct str text = get_first_cell(row);
    return text.len && memmem(text.ptr, text.len, "  ", 2);
}

static bool matches_most_rows(const struct head_sample *head,
                              bool (*predicate)(const struct sample_row *row))
{
    size_t count = 0;
    for (size_t i = 0; i < head->rows.count; i++)
        count += predicate(&head->rows.items[i]);
    return count * 2 > head->rows.count;
}

/* Returns true if `head` has more than two rows, and `delimiter` occurs equally often, and at least
 * `min_count` times, in the first cell of every row. */
static bool has_constant_delimiter_count(const struct head_sample *head, char delimiter,
                                         size_t min_count)
{
    size_t expected = count_byte(get_first_cell(head->rows.items), delimiter);
    for (size_t i = 1; i < head->rows.count; i++)
        if (count_byte(get_first_cell(&head->rows.items[i]), delimiter) != expected)
            return false;
    return expected >= min_count && head->rows.count > 2;
}

/* Returns true if the header of `head` is a sentence, and no cell is a number or a date. */
static bool is_prose(const struct head_sample *head)
{
    for (size_t i = 0; i < head->rows.count; i++)
        if (head->rows.items[i].typed_count)
            return false;
    if (!head->has_header)
        return false;
    const struct sample_row *header = &head->rows.items[head->first_row - 1];
    struct str last = cell_get_text(header->cells[header->count - 1]);
    return count_byte(last, ' ') >= SENTENCE_SPACES_MIN &&
           (header->count == 1 || last.ptr[0] == ' ') &&
           (str_ends_with(last, STR(".")) || str_ends_with(last, STR("!")));
}

/* Returns the number of the first `row_count` rows of `head` whose first cell matches `source`. */
static size_t count_matching_rows(const struct head_sample *head, size_t row_count,
                                  const char *source)
{
    struct error ignored;
    struct pattern *pattern = pattern_compile(source, false, &ignored);
    struct pattern_matcher *matcher = matcher_new();
    size_t count = 0;
    for (size_t i = 0; i < row_count; i++)
        count +=
            pattern_match(pattern, matcher, get_first_cell(&head->rows.items[i])) == PATTERN_MATCH;
    matcher_free(matcher);
    pattern_free(pattern);
    return count;
}

/* Returns the format that the first line and most lines of `head` match. Returns null if there is
 * none, or if over three quarters of the rows have the width of a header with several columns. */
static const struct text_format *find_text_format(const struct head_sample *head)
{
    size_t table_row_count = 0;
    for (size_t i = head->first_row; head->width > 1 && i < head->rows.count; i++)
        table_row_count += head->rows.items[i].count == head->width;
    if (table_row_count * 4 > (head->rows.count - head->first_row) * 3)
        return nullptr;
    for (const struct text_format *format = text_formats;
         format < text_formats + COUNT_OF(text_formats); format++)
        if ((!format->needs_one_column || (head->width == 1 && head->first_row <= 1)) &&
            count_matching_rows(head, 1, format->first_line) &&
            count_matching_rows(head, head->rows.count, format->other_lines) * 2 > head->rows.count)
            return format;
    return nullptr;
}

const char *table_check_get_error_message(const struct head_sample *head)
{
    if (matches_most_rows(head, has_binary_bytes))
        return "it is binary data. If it is UTF-16 with no byte-order mark, convert it with: iconv "
               "-f utf-16le -t utf-8";
    const struct text_format *format = find_text_format(head);
    if (format)
        return format->message;
    if (is_prose(head))
        return "it is prose. Check that the export succeeded.";
    if (head->width > 1)
        return nullptr;
    if (head->rows.count == 1)
        return "it has one cell. Check that the export succeeded.";
    if (matches_most_rows(head, has_space_aligned_text))
        return "its columns are aligned with spaces. Ask for the export as CSV or .xlsx.";
    if (has_constant_delimiter_count(head, '^', 1) || has_constant_delimiter_count(head, '~', 1) ||
        has_constant_delimiter_count(head, '\x1F', 1) || has_constant_delimiter_count(head, ' ', 2))
        return "its delimiter is not a comma, semicolon, tab or bar. Write rules that set "
               "input.delimiter.";
    return nullptr;
}
