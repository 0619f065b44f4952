#include "export/xlsx/headings.h"

#define INPUT_SUFFIX " (input)"

static const char *const headings[SHEET_COLUMN_COUNT] = {
    [SHEET_DELIVERY] = "Delivery",
    [SHEET_FILE] = "File",
    [SHEET_LINE] = "Line",
    [SHEET_PROBLEM] = "Problem",
    [SHEET_STAKE] = "At stake",
    [SHEET_UNIT] = "Unit",
    [SHEET_DECISION] = "Decision",
    [SHEET_NOTE] = "Note",
    [SHEET_REFERENCE] = "Export reference",
};

const char *sheet_column_get_heading(enum sheet_column column)
{
    return headings[column];
}

enum sheet_column sheet_column_find(struct str heading)
{
    enum sheet_column column = SHEET_DELIVERY;
    while (column < SHEET_COLUMN_COUNT && !str_equal(heading, str_from_cstr(headings[column])))
        column++;
    return column;
}

struct str sheet_make_input_heading(struct str name, struct arena *arena)
{
    bool is_reserved = sheet_column_find(name) != SHEET_COLUMN_COUNT ||
                       str_starts_with(name, STR(SURPLUS_HEADING_PREFIX)) ||
                       str_ends_with(name, STR(INPUT_SUFFIX));
    return is_reserved ? str_from_cstr(arena_format_text(arena, "%.*s" INPUT_SUFFIX, STR_ARG(name)))
                       : name;
}
