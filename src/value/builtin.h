/* builtin.h - the built-in tables of countries, currencies and booleans. */
#ifndef ROWCALL_VALUE_BUILTIN_H
#define ROWCALL_VALUE_BUILTIN_H

#include "value/spec.h"

/* The members are arrays rather than pointers, so that the tables need no relocation at startup. */
struct builtin_row {
    char spelling[58]; /* case-folded, such as "germany" */
    char code[6];      /* the output value, such as "DE", "EUR" or "true" */
};

struct builtin_table {
    const struct builtin_row *rows; /* sorted bytewise by spelling */
    size_t count;
};

/* Returns every mapped spelling of `builtin`, including the codes themselves. BUILTIN_NONE has no
 * rows. */
struct builtin_table builtin_get_table(enum builtin_kind builtin);
/* Returns the ambiguous spellings of `builtin`, which are used only for suggestions. The table has
 * one row per candidate code: "congo" has rows for CD and CG. */
struct builtin_table builtin_get_ambiguous_table(enum builtin_kind builtin);
/* Returns the code in `builtin` for the case-folded spelling `folded`, or null. */
const char *builtin_find_code(enum builtin_kind builtin, struct str folded);

#endif
