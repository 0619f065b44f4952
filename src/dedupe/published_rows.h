/* published_rows.h - reads the keys and rows that other deliveries have published. */
#ifndef ROWCALL_DEDUPE_PUBLISHED_ROWS_H
#define ROWCALL_DEDUPE_PUBLISHED_ROWS_H

#include "engine/row/cleaner.h"
#include "engine/stats/pass_stats.h"

struct published_file {
    /* Position in the published clean.csv for each output of this run, or NONE. */
    const size_t *positions;
    size_t key_width; /* cell count through the last key column; 0 if a key column is missing */
};

struct published_rows {
    const struct plan *plan;
    struct published_file *files; /* indexed by source */
    LIST(size_t) shared_outputs;  /* indexes of the outputs that every published file has */
    bool is_single_cell_key;      /* the key is one cell, compared exactly as published */
    struct arena arena;
};

/* Initializes `published` for the earlier deliveries of `plan`. Adds a hold to `stats` if a
 * delivery's clean.csv lacks a key column, unless the delivery has `key_changed` set or `stats` is
 * null. */
void published_rows_init(struct published_rows *published, const struct plan *plan,
                         struct pass_stats *stats);
void published_rows_free(struct published_rows *published);

/* Returns the key of `record` in the published source `file`, or an empty string if `record` has no
 * key. May overwrite and point into `cleaner->key`, so `cleaner` must have no current row. */
struct str published_rows_get_key(const struct published_rows *published, uint32_t file,
                                  const struct record *record, struct cleaner *cleaner);

/* Hashes the `published->shared_outputs` cells of `record`. published_rows_hash_row returns the
 * same hash for a row with equal cells. */
uint64_t published_rows_hash_record(const struct published_rows *published, uint32_t file,
                                    const struct record *record);
uint64_t published_rows_hash_row(const struct published_rows *published, const struct row *row);
/* Like published_rows_hash_row, for a reread `row` with another `schema`. */
uint64_t published_rows_hash_shared_columns(const struct published_rows *published,
                                            const struct row_schema *schema, const struct row *row);
/* Hashes a reread `row`: with keeper_hash_cells if `schema` has this job's outputs, and
 * otherwise over the shared columns only. */
uint64_t published_rows_hash_reread_row(const struct published_rows *published,
                                        const struct row_schema *schema, const struct row *row);

/* Set `*found` to true if the input row at `location` was published by `earlier` (first function)
 * or by `job->superseded` (second function). `*found` must be false on entry. */
bool published_rows_find_location(const struct earlier_delivery *earlier,
                                  struct row_location location, bool *found, struct error *error);
bool published_rows_find_location_in_superseded_run(const struct job *job,
                                                    struct row_location location, bool *found,
                                                    struct error *error);
/* Like published_rows_find_location, and sets `*ordinal` to a found row's index in clean.csv. */
bool published_rows_find_ordinal(const struct earlier_delivery *earlier,
                                 struct row_location location, bool *found, uint64_t *ordinal,
                                 struct error *error);

#endif
