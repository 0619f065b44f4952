#include "base/string_distance.h"

#include <string.h>

#include "base/mem.h"
#include "base/str.h"

enum {
    INFINITE_COST = STRING_DISTANCE_LIMIT_MAX + 1,
    BAND_WIDTH_MAX = 2 * STRING_DISTANCE_LIMIT_MAX + 3,
};

static bool is_protected_symbol(int32_t letter, bool keeps_symbols)
{
    return keeps_symbols && letter < 0x80 && !ascii_is_letter((char)letter);
}

static size_t get_deletion_cost(int32_t letter, bool keeps_symbols)
{
    return is_protected_symbol(letter, keeps_symbols) ? INFINITE_COST : 1;
}

static size_t get_substitution_cost(int32_t from, int32_t to, bool keeps_symbols)
{
    if (from == to)
        return 0;
    return is_protected_symbol(from, keeps_symbols) && is_protected_symbol(to, keeps_symbols)
               ? INFINITE_COST
               : 1;
}

static bool is_transposition(struct letter_span a, size_t i, struct letter_span b, size_t j,
                             bool keeps_symbols)
{
    return i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1] &&
           get_substitution_cost(a.ptr[i - 1], a.ptr[i - 2], keeps_symbols) == 1;
}

/* Besides saving time, this keeps a protected symbol from being inserted by way of its neighbor:
 * "a1" would become "a11" by replacing the "a" and inserting another. */
static void remove_common_affixes(struct letter_span *a, struct letter_span *b)
{
    for (; a->len && b->len && a->ptr[0] == b->ptr[0]; a->len--, b->len--) {
        a->ptr++;
        b->ptr++;
    }
    for (; a->len && b->len && a->ptr[a->len - 1] == b->ptr[b->len - 1]; a->len--)
        b->len--;
}

/* Only matrix cells within `limit` of the diagonal are stored: cell (i, j) is at index j - i +
 * limit + 1 of its row. */
size_t string_distance_compute(struct letter_span a, struct letter_span b, size_t limit,
                               bool keeps_symbols)
{
    remove_common_affixes(&a, &b);
    uint8_t rows[3][BAND_WIDTH_MAX];
    for (size_t i = 0; i < 3; i++)
        memset(rows[i], INFINITE_COST, 2 * limit + 3);
    for (size_t i = 0; i <= a.len; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *previous_row = rows[(i + 2) % 3];
        size_t best = INFINITE_COST;
        for (size_t j = i > limit ? i - limit : 0; j <= min_size(b.len, i + limit); j++) {
            size_t index = j + limit + 1 - i;
            size_t cost = i || j ? INFINITE_COST : 0;
            if (i && j)
                cost = min_size(cost, previous_row[index] + get_substitution_cost(a.ptr[i - 1],
                                                                                  b.ptr[j - 1],
                                                                                  keeps_symbols));
            if (i)
                cost = min_size(cost, previous_row[index + 1] +
                                          get_deletion_cost(a.ptr[i - 1], keeps_symbols));
            if (j)
                cost =
                    min_size(cost, row[index - 1] + get_deletion_cost(b.ptr[j - 1], keeps_symbols));
            if (is_transposition(a, i, b, j, keeps_symbols))
                cost = min_size(cost, rows[(i + 1) % 3][index] + 1U);
            row[index] = (uint8_t)cost;
            best = min_size(best, cost);
        }
        if (best > limit)
            return limit + 1;
    }
    return min_size(rows[a.len % 3][b.len + limit + 1 - a.len], limit + 1);
}
