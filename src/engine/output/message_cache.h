/* message_cache.h - formats the _reasons and _detail cells of rejects. Most rejects repeat an
 * earlier problem, so the results are kept in a fixed-size cache. */
#ifndef ROWCALL_ENGINE_OUTPUT_MESSAGE_CACHE_H
#define ROWCALL_ENGINE_OUTPUT_MESSAGE_CACHE_H

#include "engine/plan/plan.h"

/* Not thread-safe: use one cache per thread. */
struct message_cache;

struct message_cache *message_cache_new(const struct plan *plan);
/* `cache` may be null. */
void message_cache_free(struct message_cache *cache);

/* Appends the _reasons and _detail cells for `row` to `out`, separated by a comma. */
void message_cache_add_cells(struct message_cache *cache, struct buf *out, const struct row *row);
/* Appends the text of the _reasons cell of `row` to `out`. */
void message_format_reasons(struct buf *out, const struct row *row);

#endif
