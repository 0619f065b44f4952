/* lookup.h - a lookup and its table in memory. An entry is the result for one key or, with
 * "as_of", for one key and date. */
#ifndef ROWCALL_RULES_LOOKUP_H
#define ROWCALL_RULES_LOOKUP_H

#include "base/decimal.h"
#include "base/dict.h"
#include "base/text_list.h"
#include "value/reason.h"

enum keep_rule {
    KEEP_UNSTATED,
    KEEP_FIRST,
    KEEP_LAST,
    KEEP_MOST_COMPLETE,
    KEEP_HIGHEST,
    KEEP_LOWEST,
};

struct dated_entry {
    size_t key; /* index in `keys` */
    struct decimal date;
    size_t entry;
};

/* The settings of an added column that apply to each data row. */
struct added_column {
    const char *currency;   /* null if it has no fixed currency */
    size_t currency_column; /* index among the added columns, or SIZE_MAX */
    bool rejects_formulas;
};

struct lookup_table_row {
    size_t entry; /* DICT_ABSENT if the row's key is empty */
    uint32_t line;
    const struct str *cells; /* indexed like `table_header` */
};

struct lookup_rule {
    const char *table_name;
    const size_t *columns; /* output indexes of the key: declared outputs or an earlier lookup's */
    size_t column_count;
    size_t date_column;  /* output index for "as_of", or NONE */
    size_t first_output; /* index of the first of `width` consecutive outputs */
    size_t width;
    struct added_column *added_columns;
    enum keep_rule keep;
    enum fate on_error;
    /* The table's trimmed keys. Without "as_of", a key's index is also its entry. */
    struct dict keys;
    LIST(struct dated_entry) dated_entries; /* sorted by key, then by date */
    LIST(struct str) cells;                 /* cleaned; `width` cells for each entry */
    LIST(struct decimal) numbers; /* indexed like `cells`; empty if all added columns are text */
    LIST(bool) ambiguous;         /* by entry: true if the rows disagree and `keep` is unset */
    LIST(uint32_t) lines;         /* by entry: the line of its table row */
    /* The table as written. Loaded only if `report_unmatched` is true. */
    bool report_unmatched;
    struct text_list table_header;
    LIST(struct lookup_table_row) table_rows;
};

/* Returns true if the key of `lookup` is the text of one column. */
static inline bool lookup_has_plain_key(const struct lookup_rule *lookup)
{
    return lookup->column_count == 1 && !lookup->dated_entries.count;
}

/* Appends cell number `index` of a composite key to `key`, escaped so that different keys have
 * different bytes. */
void key_append_cell(struct buf *key, size_t index, struct str cell);

/* Sorts `dated_entries`. Call it after adding the last one. */
void lookup_sort_entries(struct lookup_rule *lookup);
/* Returns the entry of `key`, or DICT_ABSENT. With "as_of", that is the entry with the latest date
 * on or before `date`. */
size_t lookup_find_entry(const struct lookup_rule *lookup, struct str key, struct decimal date);
void lookup_free(struct lookup_rule *lookup);

#endif
