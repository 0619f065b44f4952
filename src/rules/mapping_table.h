/* mapping_table.h - the columns of a mapping table, and the escaping of its cells. */
#ifndef ROWCALL_RULES_MAPPING_TABLE_H
#define ROWCALL_RULES_MAPPING_TABLE_H

#include "rules/compile/table_reader.h"

enum map_field {
    MAP_FROM,
    MAP_TO,
    MAP_FACTOR,
    MAP_BY,
    MAP_ON,
    MAP_NOTE,
    MAP_MATCH,
    MAP_FIELDS,
};

extern const char *const map_field_names[MAP_FIELDS];

struct mapping_table {
    struct table_reader table;
    size_t positions[MAP_FIELDS]; /* cell index of each field; SIZE_MAX if absent */
};

/* Opens `file` like table_reader_open. Close `map->table` after success and after failure. */
bool mapping_table_open(struct mapping_table *map, const struct bundle_file *file,
                        const char *encoding, struct error *error);
/* Returns the `field` cell of the current row of `map`, without its escaping apostrophe. */
struct str mapping_table_get_cell(const struct mapping_table *map, enum map_field field);

/* Returns `cell` without its escaping apostrophe. */
struct str mapping_table_unescape_cell(struct str cell);
/* Returns true if `text` needs a leading apostrophe to stop a spreadsheet from evaluating or
 * reformatting it. */
bool mapping_table_needs_escape(struct str text);

#endif
