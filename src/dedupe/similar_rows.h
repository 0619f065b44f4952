/* similar_rows.h - collects cleaned rows as the records of a near-duplicate search. */
#ifndef ROWCALL_DEDUPE_SIMILAR_ROWS_H
#define ROWCALL_DEDUPE_SIMILAR_ROWS_H

#include "dedupe/answers.h"
#include "rules/similar_rule.h"
#include "similarity/linkage/linkage.h"

/* A zeroed struct may be freed. */
struct similar_rows {
    struct linkage_table table;
    LIST(size_t) outputs;                /* by column of `table`: an output index, or NONE */
    LIST(struct row_location) locations; /* by record */
    struct answer_index *answers;
    bool has_answers;
    struct buf cell;
};

/* Initializes `rows` with the columns of `rule` in `schema`, which `job` produced and which must
 * outlive `rows`. Two rows in one group of `answers_job->answers` are not grouped again. Fails with
 * STATUS_USAGE for an unknown column, a window column that is not a date, or more than
 * LINKAGE_COLUMNS_MAX named columns. */
bool similar_rows_init(struct similar_rows *rows, const struct similar_rule *rule,
                       const struct job *job, const struct job *answers_job,
                       const struct row_schema *schema, struct error *error);
/* Prepares `rows` for rows of another `schema`. A column that `schema` lacks is empty. */
void similar_rows_set_schema(struct similar_rows *rows, const struct row_schema *schema);
/* Appends `row`, which must have values, as the next record. */
void similar_rows_add_row(struct similar_rows *rows, const struct row *row);
void similar_rows_free(struct similar_rows *rows);

#endif
