/* batch_builder.h - checks row requests against a delivery's present state, and groups them into
 * decisions. */
#ifndef ROWCALL_TRANSFER_IMPORT_BATCH_BUILDER_H
#define ROWCALL_TRANSFER_IMPORT_BATCH_BUILDER_H

#include "transfer/import/import.h"
#include "transfer/import/row_request.h"

struct batch_builder;

/* Opens the current run of `delivery`. `decisions` are all decisions of `workspace`. `provenance`
 * is appended to each note. The results are allocated in `arena`. */
struct batch_builder *batch_builder_open(struct workspace *workspace,
                                         const struct journal_delivery *delivery,
                                         const struct decision_list *decisions,
                                         const char *provenance, struct arena *arena,
                                         struct error *error);
/* Frees `builder`, which may be null. */
void batch_builder_close(struct batch_builder *builder);

/* Adds `request` for `row` of the run `exported`. Removes the already decided changes from
 * `request`, and sets `request->refusal` if the remaining changes cannot be imported. */
bool batch_builder_add_request(struct batch_builder *builder, const struct run *exported,
                               const struct row *row, struct row_request *request,
                               struct error *error);
/* Moves the run and the decisions of `builder` to `batch`. */
void batch_builder_finish(struct batch_builder *builder, struct import_batch *batch);

#endif
