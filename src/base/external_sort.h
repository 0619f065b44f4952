/* external_sort.h - sorts records by the bytes of their keys, in bounded memory. Each worker sorts
 * runs of a few MiB into a spool, and the runs are then merged. */
#ifndef ROWCALL_BASE_EXTERNAL_SORT_H
#define ROWCALL_BASE_EXTERNAL_SORT_H

#include "base/progress.h"
#include "base/str.h"

struct external_sort;

/* Receives a record, which is valid until the callback returns. */
typedef bool external_sort_visitor(void *context, struct str key, struct str value,
                                   struct error *error);

struct external_sort *external_sort_new(void);
/* Adds a copy of a record. May be called concurrently with different values of `worker`, which is
 * below PIPELINE_THREADS_MAX. A write error is reported by external_sort_merge_runs. */
void external_sort_add_record(struct external_sort *sort, size_t worker, struct str key,
                              struct str value);
/* Calls `visit` for each record, by ascending key. Equal keys are in an unspecified order. Must be
 * called at most once. */
bool external_sort_merge_runs(struct external_sort *sort, external_sort_visitor *visit,
                              void *context, const struct progress *progress, struct error *error);
/* Frees `sort`, which may be null. */
void external_sort_free(struct external_sort *sort);

#endif
