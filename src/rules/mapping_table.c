#include "rules/mapping_table.h"

#include "value/types/text.h"

enum {
    PLAIN_DIGITS_MAX = 11 /* spreadsheets write longer numbers with an exponent */
};

const char *const map_field_names[MAP_FIELDS] = {"from", "to",   "factor", "by",
                                                 "on",   "note", "match"};

bool mapping_table_open(struct mapping_table *map, const struct bundle_file *file,
                        const char *encoding, struct error *error)
{
    const struct required_column required_columns[] = {{.name = map_field_names[MAP_FROM]},
                                                       {.name = map_field_names[MAP_TO]}};
    if (!table_reader_open(&map->table, file, encoding, required_columns,
                           COUNT_OF(required_columns), error))
        return false;
    const struct source *source = &map->table.source;
    for (enum map_field field = 0; field < MAP_FIELDS; field++) {
        size_t *position = &map->positions[field];
        *position = field < COUNT_OF(required_columns) ? source->positions[field] : SIZE_MAX;
        for (size_t i = 0; i < source->width && *position == SIZE_MAX; i++)
            if (str_equal_caseless(str_from_cstr(source->names[i]),
                                   str_from_cstr(map_field_names[field])))
                *position = i;
    }
    size_t from = map->positions[MAP_FROM];
    size_t to = map->positions[MAP_TO];
    map->table.min_width = (from > to ? from : to) + 1;
    return true;
}

struct str mapping_table_unescape_cell(struct str cell)
{
    bool is_escaped = cell.len && cell.ptr[0] == '\'' && mapping_table_needs_escape(cell);
    return str_slice(cell, is_escaped, cell.len);
}

struct str mapping_table_get_cell(const struct mapping_table *map, enum map_field field)
{
    return mapping_table_unescape_cell(table_reader_get_cell(&map->table, map->positions[field]));
}

/* Returns true if a spreadsheet would reformat `text`: digits with number, date or time
 * punctuation, digits with a leading zero, or more than PLAIN_DIGITS_MAX digits. */
static bool is_converted_by_spreadsheet(struct str text)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!ascii_is_digit(text.ptr[i]) && !strchr(" .,:/+-()%$eE", text.ptr[i]))
            return false;
        digits += ascii_is_digit(text.ptr[i]);
    }
    if (!digits || ascii_is_letter(text.ptr[0]))
        return false;
    return digits < text.len || digits > PLAIN_DIGITS_MAX || (digits > 1 && text.ptr[0] == '0');
}

bool mapping_table_needs_escape(struct str text)
{
    /* Skip leading apostrophes, so that escaped `text` is escaped again and round-trips. */
    while (text.len && text.ptr[0] == '\'')
        text = str_slice(text, 1, text.len);
    text = str_strip(text);
    return text_is_formula(text) || (text.len > 1 && strchr("+-@", text.ptr[0])) ||
           is_converted_by_spreadsheet(text);
}
