/* candidates.h - stores, for each record, the earlier records with the highest match odds among the
 * queued pairs. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_CANDIDATES_H
#define ROWCALL_SIMILARITY_LINKAGE_CANDIDATES_H

#include "similarity/linkage/model.h"

enum {
    CANDIDATES_PER_RECORD = 6
};

/* An earlier record that may match a record. */
struct linkage_candidate {
    uint64_t levels; /* as in struct record_pair */
    uint32_t record;
    float weight; /* the base-2 logarithm of the odds, plus an offset; 0 for an unused entry */
};

struct candidate_table {
    const struct linkage_model *model; /* untrained */
    struct linkage_candidate *entries; /* CANDIDATES_PER_RECORD for each record */
    size_t entry_count;
    struct queued_pair *queue;
    size_t queued_count;
};

void candidate_table_init(struct candidate_table *table, const struct linkage_model *model);
void candidate_table_free(struct candidate_table *table);

/* Queues the pair of the records `a` and `b`. Returns true if the queue is full, and must be
 * flushed. */
bool candidate_table_add_pair(struct candidate_table *table, uint32_t a, uint32_t b);
/* Compares the queued pairs on all cores, and updates `entries`. The result does not depend on the
 * thread count. */
void candidate_table_flush(struct candidate_table *table);

/* Returns the pair of the used entry `index`. */
static inline struct record_pair candidate_table_get_pair(const struct candidate_table *table,
                                                          size_t index)
{
    return (struct record_pair){table->entries[index].record,
                                (uint32_t)(index / CANDIDATES_PER_RECORD),
                                table->entries[index].levels};
}

#endif
