/* line_set.h - a set of the lines of a delivery, identified by their zero-based index in the
 * concatenation of its input files. */
#ifndef ROWCALL_DECIDE_LINE_SET_H
#define ROWCALL_DECIDE_LINE_SET_H

#include "base/bitset.h"
#include "base/mem.h"
#include "engine/job.h"

enum {
    LINE_SET_WORD_BITS = 64
};

/* Returns the index of the line at `location`, or NONE if it is beyond the end of its file.
 * `line_offsets` has the number of lines before each input file, then the total line count. */
static inline size_t line_offsets_find_line(const size_t *line_offsets,
                                            struct row_location location)
{
    size_t line = line_offsets[location.file] + location.line - 1;
    return line < line_offsets[location.file + 1] ? line : NONE;
}

/* Release with free(set.words). */
struct line_set {
    uint64_t *words;
    size_t line_count;
};

/* Returns an empty set of the lines below `line_count`. */
static inline struct line_set line_set_new(size_t line_count)
{
    return (struct line_set){mem_calloc(line_count / LINE_SET_WORD_BITS + 1, sizeof(uint64_t)),
                             line_count};
}

/* Adds `line` to `set`, unless `line` is out of range. */
static inline void line_set_add_line(struct line_set *set, size_t line)
{
    if (line < set->line_count)
        set->words[line / LINE_SET_WORD_BITS] |= bitset_make_single_bit(line % LINE_SET_WORD_BITS);
}

static inline void line_set_add_all_lines(struct line_set *set)
{
    for (size_t i = 0; i <= set->line_count / LINE_SET_WORD_BITS; i++)
        set->words[i] = bitset_make_mask(set->line_count - i * LINE_SET_WORD_BITS);
}

/* Adds the lines of `other`, which has the same `line_count`, to `set`. */
static inline void line_set_add_set(struct line_set *set, const struct line_set *other)
{
    for (size_t i = 0; i <= set->line_count / LINE_SET_WORD_BITS; i++)
        set->words[i] |= other->words[i];
}

/* Returns whether `set` has every line of `other`, which has the same `line_count`. */
static inline bool line_set_has_subset(const struct line_set *set, const struct line_set *other)
{
    for (size_t i = 0; i <= set->line_count / LINE_SET_WORD_BITS; i++)
        if (other->words[i] & ~set->words[i])
            return false;
    return true;
}

static inline bool line_set_has_line(const struct line_set *set, size_t line)
{
    return set->words[line / LINE_SET_WORD_BITS] >> line % LINE_SET_WORD_BITS & 1;
}

/* Loops over the line_set at `set` in ascending order, declaring `line` as the loop variable. */
#define LINE_SET_EACH(line, set)                                                                 \
    for (size_t line = 0;                                                                        \
         ((line) = bitset_find_next((set)->words, line, (set)->line_count)) < (set)->line_count; \
         (line)++)

#endif
