/* index.h - a run's index.db: an immutable index of the rejected rows, by line and by group.
 *
 * Except for index_list_groups, the cost of a call does not depend on the size of the run. */
#ifndef ROWCALL_STORE_INDEX_INDEX_H
#define ROWCALL_STORE_INDEX_INDEX_H

#include "base/currency_sums.h"
#include "pass/pass.h"

/* Writes the index of `stats` and `reject_log` to `path`, and syncs the file. */
bool index_write(const char *path, const struct pass_stats *stats, struct reject_log *reject_log,
                 struct error *error);

/* An open index.db. Not thread-safe. */
struct index;

struct index *index_open(const char *path, struct error *error);
/* Closes and frees `index`, which may be null. */
void index_close(struct index *index);

struct index_input {
    const char *name;
    const char *encoding;
    uint32_t lines;
};

/* Returns one entry per input file of `index`, valid until index_close, and sets `*count`. */
const struct index_input *index_get_inputs(const struct index *index, size_t *count);

/* The group hierarchy: a reason contains one problem per column, a problem contains value
 * patterns, and a pattern contains values. A column group is a second parent of problems. */
enum group_level {
    LEVEL_VALUE,
    LEVEL_PATTERN,
    LEVEL_PROBLEM,
    LEVEL_REASON,
    LEVEL_COLUMN,
    LEVEL_COUNT,
};

struct group {
    int64_t id;
    enum group_level level;
    enum fate fate;     /* quarantined, dropped, blanked or warned */
    enum reason reason; /* REASON_NONE for a column group */
    const char *column; /* "" for a reason group, and for row-level reasons */
    /* The trimmed cell value or the dedupe key. For LEVEL_PATTERN: the value if `value_count` is 1,
     * otherwise a mask such as $9,999.99, or "" if the reason has no mask (as for duplicates). */
    struct str value;
    uint64_t row_count;
    struct row_location first_row;
    bool has_unknown_amount; /* an amount is unreadable or has an unmapped unit */
    const struct currency_amount *amounts;
    size_t amount_count;
    uint64_t value_count; /* number of contained value groups; 1 for a value group */
    /* id of the first contained value group (ids are consecutive); unused for LEVEL_COLUMN */
    int64_t first_value;
    /* offset of the group's first row in the member list; unused for a column group */
    uint64_t first_member;
    /* number of members; exceeds `row_count` if a row has the same reason in several columns */
    uint64_t member_count;
};

enum group_order {
    /* unknown amounts first, then by the sum of absolute amounts, then by row count */
    GROUPS_BY_STAKE,
    GROUPS_BY_ROWS,
    GROUPS_BY_VALUE,
    GROUPS_BY_LINE,
};

struct group_query {
    enum group_level level;
    enum fate fate;             /* FATE_COUNT matches every fate */
    const struct group *parent; /* a group of a higher level, or null */
    enum reason reason;         /* REASON_NONE matches every reason */
    const char *column;         /* null matches every column */
    const char *value;          /* an exact value, or null */
    /* a case-insensitive substring of the value, column or reason label */
    const char *search;
    enum group_order order;
};

/* An ordered list of group ids. */
struct group_list {
    size_t count;
    int64_t first; /* if `ids` is null, the first of `count` consecutive ids */
    int64_t *ids;  /* freed by the caller */
};

static inline int64_t group_list_get_id(const struct group_list *list, size_t index)
{
    return list->ids ? list->ids[index] : list->first + (int64_t)index;
}

/* Sets `list` to the groups that match `query`. An unfiltered GROUPS_BY_STAKE query for the
 * patterns of one fate, or for the values of one pattern, does not scan the groups table. */
bool index_list_groups(struct index *index, const struct group_query *query,
                       struct group_list *list, struct error *error);
/* Reads group `id` into `group`. The strings and amounts are allocated in `arena`. */
bool index_read_group(struct index *index, int64_t id, struct arena *arena, struct group *group,
                      struct error *error);

/* Consecutive members that have the fate, reason and column of the group `group_id`. */
struct member_range {
    int64_t group_id;
    int64_t kind;
    uint64_t first_member;
    uint64_t member_count;
};

typedef LIST(struct member_range) member_range_list;

/* Fills the empty list `ranges` with the members of the `count` groups `ids`, in member order.
 * Adjacent groups of one kind share a range. The caller frees `ranges->items`. */
bool index_list_member_ranges(struct index *index, const int64_t *ids, size_t count,
                              member_range_list *ranges, struct error *error);
/* Sets `location` to the zero-based member `member_index` of `group`. A value group's rows are in
 * input order. */
bool index_read_member(struct index *index, const struct group *group, uint64_t member_index,
                       struct row_location *location, struct error *error);

/* Sets `location` to the source of the zero-based row `ordinal` of clean.csv, even if the run is
 * held. */
bool index_locate_clean_row(struct index *index, uint64_t ordinal, struct row_location *location,
                            struct error *error);

#endif
