/* shared_library.h - loads a library at run time, so that it does not slow the start of the
 * commands that do not use it. */
#ifndef ROWCALL_BASE_SHARED_LIBRARY_H
#define ROWCALL_BASE_SHARED_LIBRARY_H

#include <stddef.h>

struct library_symbol {
    const char *name;
    void *pointer_address; /* of the function pointer that receives the symbol */
};

/* The library_symbol for the function pointer `name` in the struct `table`. */
#define LIBRARY_SYMBOL(table, name) {#name, (void *)&(table).name}

/* Loads `file_name` and resolves the `count` entries of `symbols`. Returns null on success, or else
 * the dynamic loader's message. */
const char *shared_library_load(const char *file_name, const struct library_symbol *symbols,
                                size_t count);

#endif
