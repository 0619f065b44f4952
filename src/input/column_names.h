/* column_names.h - derives unique column names from a header, and looks up required columns. */
#ifndef ROWCALL_INPUT_COLUMN_NAMES_H
#define ROWCALL_INPUT_COLUMN_NAMES_H

#include "base/dict.h"
#include "input/source.h"

/* Zero-initialize before use. */
struct column_names {
    size_t width;
    const char **names;
    bool *unnamed;
    struct dict keys;     /* source_append_name_key of each name */
    LIST(size_t) columns; /* column index, by index in `keys` */
    struct buf key;
    struct arena arena;
};

/* Fills `names` with `width` column names derived from the first `count` of `cells`. */
void column_names_assign(struct column_names *names, const struct cell *cells, size_t count,
                         size_t width);
/* Returns the index of the column in `names` that matches `required`, or DICT_ABSENT. Sets
 * `*second_match` to the index of a second matching column, or DICT_ABSENT. */
size_t column_names_find(struct column_names *names, const struct required_column *required,
                         size_t *second_match);
void column_names_free(struct column_names *names);

#endif
