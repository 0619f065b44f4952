#include "formats/signatures.h"

enum {
    TAR_MAGIC_OFFSET = 257,
    MT940_ENVELOPE_LINES = 8 /* maximum lines searched for the first :20: field */
};

static bool has_bytes_at_offset(struct str bytes, size_t offset, struct str expected)
{
    return offset <= bytes.len && str_starts_with(str_slice(bytes, offset, bytes.len), expected);
}

/* Returns true if `text` starts with `prefix`, ignoring ASCII case. */
static bool has_prefix(struct str text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.len >= length &&
           str_equal_caseless(str_slice(text, 0, length), str_from_cstr(prefix));
}

/* Returns true if `text` contains `substring`, ignoring ASCII case. */
static bool has_substring(struct str text, const char *substring)
{
    for (; text.len; text = str_slice(text, 1, text.len))
        if (has_prefix(text, substring))
            return true;
    return false;
}

static bool is_in_character_set(char c, const char *characters)
{
    return c && strchr(characters, c);
}

/* Returns the index of the first byte of `text` that is in `characters`, or `text.len`. */
static size_t find_first_byte_of(struct str text, const char *characters)
{
    size_t index = 0;
    while (index < text.len && !is_in_character_set(text.ptr[index], characters))
        index++;
    return index;
}

/* Removes the first line and the following whitespace from `text`, and returns the line. */
static struct str pop_line(struct str *text)
{
    struct str line = str_slice(*text, 0, find_first_byte_of(*text, "\r\n"));
    *text = str_strip(str_slice(*text, line.len, text->len));
    return line;
}

bool signature_is_bzip2(const struct format_probe *probe)
{
    return has_bytes_at_offset(probe->bytes, 0, STR("BZh")) &&
           has_bytes_at_offset(probe->bytes, 4, STR("1AY&SY"));
}

bool signature_is_tar(const struct format_probe *probe)
{
    return has_bytes_at_offset(probe->bytes, TAR_MAGIC_OFFSET, STR("ustar\0")) ||
           has_bytes_at_offset(probe->bytes, TAR_MAGIC_OFFSET, STR("ustar  \0"));
}

/* Returns true if `text` starts with an XML declaration, DOCTYPE or comment, or with a tag on a
 * line that is not a delimited row. */
static bool starts_with_markup(struct str text)
{
    if (!has_prefix(text, "<"))
        return false;
    if (has_prefix(text, "<?xml") || has_prefix(text, "<!DOCTYPE") || has_prefix(text, "<!--"))
        return true;
    if (text.len < 2 || !ascii_is_letter(text.ptr[1]) || find_first_byte_of(text, ">") == text.len)
        return false;
    /* A delimited row has a delimiter outside all tags and closed elements. */
    struct str line = pop_line(&text);
    bool has_end_tag = has_substring(line, "</");
    bool in_tag = true;
    int depth = 0;
    for (size_t i = 1; i < line.len; i++) {
        if (line.ptr[i - 1] == '<')
            depth += line.ptr[i] == '/' ? -1 : 1;
        if (is_in_character_set(line.ptr[i], "<>"))
            in_tag = line.ptr[i] == '<';
        if (is_in_character_set(line.ptr[i], SOURCE_DELIMITERS) && !in_tag &&
            (depth <= 0 || !has_end_tag))
            return false;
    }
    return true;
}

bool signature_is_ofx(const struct format_probe *probe)
{
    return has_prefix(probe->text, "OFXHEADER:") ||
           (starts_with_markup(probe->text) && has_substring(probe->text, "<OFX>"));
}

bool signature_is_camt(const struct format_probe *probe)
{
    return starts_with_markup(probe->text) &&
           (has_substring(probe->text, ":xsd:camt.") || has_substring(probe->text, "BkToCstmr"));
}

bool signature_is_spreadsheetml(const struct format_probe *probe)
{
    return starts_with_markup(probe->text) && has_substring(probe->text, "Workbook") &&
           has_substring(probe->text, "schemas-microsoft-com:office:spreadsheet");
}

bool signature_is_html(const struct format_probe *probe)
{
    return starts_with_markup(probe->text) &&
           (has_substring(probe->text, "<html") || has_substring(probe->text, "<!DOCTYPE html") ||
            (has_substring(probe->text, "<table") && has_substring(probe->text, "<tr")));
}

bool signature_is_xml(const struct format_probe *probe)
{
    return starts_with_markup(probe->text) &&
           (has_prefix(probe->text, "<?xml") || has_substring(probe->text, "</") ||
            has_substring(probe->text, "/>"));
}

bool signature_is_mime(const struct format_probe *probe)
{
    return has_prefix(probe->text, "MIME-Version:");
}

bool signature_is_qif(const struct format_probe *probe)
{
    struct str text = probe->text;
    return has_prefix(text, "!Type:") || has_prefix(text, "!Option:") ||
           (has_prefix(text, "!Account") && str_strip(pop_line(&text)).len == strlen("!Account"));
}

bool signature_is_mt940(const struct format_probe *probe)
{
    struct str text = probe->text;
    for (size_t i = 0; i < MT940_ENVELOPE_LINES; i++) {
        struct str line = pop_line(&text);
        if (has_prefix(line, "\1")) /* SOH */
            line = str_slice(line, 1, line.len);
        if (has_prefix(line, ":20:") || has_prefix(line, "{1:F"))
            return has_substring(probe->text, ":25:");
        if (find_first_byte_of(line, SOURCE_DELIMITERS "\"") < line.len)
            break;
    }
    return false;
}

bool signature_is_bai2(const struct format_probe *probe)
{
    struct str text = probe->text;
    return has_prefix(text, "01,") && str_ends_with(str_strip(pop_line(&text)), STR(",2/")) &&
           has_prefix(text, "02,");
}

bool signature_is_edi(const struct format_probe *probe)
{
    return has_prefix(probe->text, "UNA:+") || has_prefix(probe->text, "UNB+UNO") ||
           has_prefix(probe->text, "ISA*0");
}

bool signature_is_vcard(const struct format_probe *probe)
{
    return has_prefix(probe->text, "BEGIN:VCARD") || has_prefix(probe->text, "BEGIN:VCALENDAR");
}

bool signature_is_sql(const struct format_probe *probe)
{
    struct str text = probe->text;
    while (has_prefix(text, "--") || has_prefix(text, "/*") || str_starts_with(text, STR("SET ")) ||
           str_starts_with(text, STR("PRAGMA ")) || str_starts_with(text, STR("BEGIN")))
        pop_line(&text);
    return str_starts_with(text, STR("CREATE TABLE ")) ||
           str_starts_with(text, STR("DROP TABLE ")) || str_starts_with(text, STR("INSERT INTO "));
}

/* The lexical extent of the JSON array or object that a text starts with. */
struct json_extent {
    bool is_valid; /* the value has only JSON tokens */
    bool is_closed;
    bool has_structure; /* contains a string or a nested value, unlike a row of numbers */
    struct str rest;    /* the text after the closing bracket */
};

/* Returns the index in `text` of the closing quote of the string at `start`. If the string is
 * unterminated, returns the index of the line ending, or `text.len`. */
static size_t skip_json_string(struct str text, size_t start)
{
    size_t index = start + 1;
    while (index < text.len && !is_in_character_set(text.ptr[index], "\"\r\n"))
        index += text.ptr[index] == '\\' && index + 1 < text.len ? 2 : 1;
    return index;
}

static struct json_extent scan_json_value(struct str text)
{
    struct json_extent extent = {.is_valid = text.len && is_in_character_set(text.ptr[0], "[{")};
    size_t depth = 1;
    for (size_t i = 1; extent.is_valid && !extent.is_closed && i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '"')
            i = skip_json_string(text, i);
        else if (is_in_character_set(c, "[{"))
            depth++;
        else if (is_in_character_set(c, "]}"))
            extent.is_closed = !--depth;
        else /* The allowed letters cover true, false, null, NaN and exponents. */
            extent.is_valid = is_in_character_set(c, " \t\r\n,:0123456789+-.EtruefalsnN");
        extent.has_structure |= is_in_character_set(c, "\"[{");
        if (extent.is_closed)
            extent.rest = str_slice(text, i + 1, text.len);
    }
    return extent;
}

/* Returns true if `text` starts with a brace, a quoted key and a colon, or with an empty object. */
static bool starts_with_json_object(struct str text)
{
    if (!has_prefix(text, "{"))
        return false;
    text = str_strip(str_slice(text, 1, text.len));
    if (!has_prefix(text, "\""))
        return has_prefix(text, "}");
    size_t end = skip_json_string(text, 0);
    return end < text.len && has_prefix(str_strip(str_slice(text, end + 1, text.len)), ":");
}

/* Returns true if `text` starts with a standalone JSON value rather than with the first cell of a
 * delimited row. */
static bool is_standalone_json_value(struct str text)
{
    struct json_extent value = scan_json_value(text);
    struct str rest = str_strip(pop_line(&value.rest));
    if (has_prefix(rest, ","))
        rest = str_strip(str_slice(rest, 1, rest.len));
    return !rest.len || starts_with_json_object(rest) || has_prefix(rest, "[");
}

bool signature_is_json_objects(const struct format_probe *probe)
{
    struct str text = probe->text;
    if (has_prefix(text, "[")) {
        struct str elements = str_strip(str_slice(text, 1, text.len));
        if (str_equal(elements, STR("]")) || starts_with_json_object(elements))
            return is_standalone_json_value(text);
    }
    if (starts_with_json_object(text) && is_standalone_json_value(text))
        return true;
    /* Line 1 of JSON Lines may be invalid, so test line 2, unless line 1 is a single token, which
     * may be a column header. */
    struct str first_line = pop_line(&text);
    return find_first_byte_of(first_line, "{}[]: ") < first_line.len &&
           starts_with_json_object(text) && is_standalone_json_value(text);
}

bool signature_is_json_lines(const struct format_probe *probe)
{
    struct json_extent first = scan_json_value(probe->text);
    return first.is_closed && first.has_structure && !str_strip(pop_line(&first.rest)).len &&
           scan_json_value(first.rest).is_valid;
}

bool signature_is_json(const struct format_probe *probe)
{
    struct json_extent value = scan_json_value(probe->text);
    return value.is_valid && (value.is_closed ? !value.rest.len : value.has_structure);
}
