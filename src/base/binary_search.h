/* binary_search.h - a lower-bound search over any sorted sequence. */
#ifndef ROWCALL_BASE_BINARY_SEARCH_H
#define ROWCALL_BASE_BINARY_SEARCH_H

#include <stddef.h>

/* Sets the size_t variable `index` to the first index below `count` at which the expression
 * `is_before` is false, or to `count` if there is none. `is_before` tests the item at `index`, and
 * must be true for a prefix of the items and false for the rest. */
#define FIND_LOWER_BOUND(index, count, is_before)                                \
    for (size_t search_low = 0, search_high = (count);                           \
         ((index) = search_low + (search_high - search_low) / 2) < search_high;) \
    (is_before) ? (search_low = (index) + 1) : (search_high = (index))

#endif
