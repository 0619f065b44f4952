/* query_groups.h - a list of groups of rows with their sums. The groups are serialized in pages of
 * a spool, so that their number is not limited by memory. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_GROUPS_H
#define ROWCALL_QUERY_ROWS_QUERY_GROUPS_H

#include "base/currency_sums.h"
#include "base/spool.h"

/* The sums of one column in one group. */
struct query_sums {
    currency_amount_list amounts;
    uint64_t unreadable_count;
};

struct query_group {
    const struct str *texts; /* one for each key */
    uint64_t row_count;
    struct query_sums *sums; /* one for each summed column */
};

struct query_groups {
    size_t key_count;
    size_t column_count;
    size_t count;
    size_t line_count;          /* the sum of query_groups_count_lines */
    struct query_group overall; /* the sum of the groups; it has no texts */
    uint64_t max_row_count;
    /* For each currency of the first summed column, the largest magnitude of a group's sum. */
    currency_amount_list max_magnitudes;

    LIST(struct group_page) pages;
    struct buf open_page;
    struct spool spool;
    struct arena scratch;
    struct arena arena;
};

/* Set `groups` and zero the other members. Each thread needs its own reader. */
struct query_group_reader {
    const struct query_groups *groups;
    size_t page_index;
    struct query_group *page; /* null if no page is loaded */
    struct buf bytes;
    struct arena arena;
};

/* Replaces `groups`, which may be zeroed, with an empty list. */
void query_groups_reset(struct query_groups *groups, size_t key_count, size_t column_count);
/* Appends `group`, which has the keys and columns of `groups`, to `out` in serialized form. */
void query_groups_serialize_group(struct buf *out, const struct query_groups *groups,
                                  const struct query_group *group);
/* Appends one group to `groups`: the sum of `parts`, which are one or more serialized groups with
 * equal texts. */
bool query_groups_add_group(struct query_groups *groups, struct str parts, struct error *error);
/* Must be called after the last group is added, and before the first is read. */
bool query_groups_flush_page(struct query_groups *groups, struct error *error);
void query_groups_free(struct query_groups *groups);

/* Returns the number of lines that display `group`: the largest currency count of a column, and at
 * least 1. */
size_t query_groups_count_lines(const struct query_groups *groups, const struct query_group *group);

/* Returns the group at `index`, which is valid until the next read, or null on failure. */
const struct query_group *query_group_reader_read_group(struct query_group_reader *reader,
                                                        size_t index, struct error *error);
/* Like query_group_reader_read_group, for the group that includes line `*line` of all groups.
 * Replaces `*line` with its index within that group. */
const struct query_group *query_group_reader_read_line(struct query_group_reader *reader,
                                                       size_t *line, struct error *error);
void query_group_reader_free(struct query_group_reader *reader);

#endif
