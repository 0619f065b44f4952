#include "dedupe/duplicate_candidate.h"

#include "engine/row/merge.h"

/* A serialized candidate is CANDIDATE_PREFIX_SIZE bytes of the struct, then `by_number` only if
 * `has_by` is set, then the key. A payload is the priority ranks and, for dedupe.merge, the size
 * of the cells and the cells. */
enum {
    CANDIDATE_PREFIX_SIZE = offsetof(struct duplicate_candidate, sort_key.by_number)
};

struct duplicate_candidate duplicate_candidate_make(const struct plan *plan, const struct row *row)
{
    const struct job *job = plan->job;
    const struct dedupe_rule *rule = &plan->rules->dedupe;
    bool needs_identity = rule->keep == KEEP_UNSTATED || job->decision_count || job->answer_count ||
                          job->delivered_count;
    return (struct duplicate_candidate){
        .sort_key = keeper_make_sort_key(
            &plan->schema, row, row_schema_map_output(&plan->schema, plan->rules, rule->by)),
        .row_hash = needs_identity ? keeper_hash_identity(&plan->schema, row) : 0,
        .state = row->fate == FATE_CLEAN ? CANDIDATE_ELIGIBLE : CANDIDATE_QUARANTINED,
    };
}

void duplicate_candidate_write_payload(struct buf *out, const struct plan *plan,
                                       const struct duplicate_candidate *candidate,
                                       const struct row *row)
{
    const struct dedupe_rule *rule = &plan->rules->dedupe;
    if (candidate->state != CANDIDATE_ELIGIBLE)
        return;
    for (size_t i = 0; i < rule->priority_count; i++) {
        struct priority_rank rank =
            keeper_make_priority_rank(plan->rules, &rule->priorities[i], &plan->schema, row);
        buf_add_bytes(out, &rank, sizeof rank);
    }
    if (!rule->merge)
        return;
    size_t size_offset = out->len;
    size_t size = 0;
    buf_add_bytes(out, &size, sizeof size);
    merge_write_cells(out, &plan->schema, row);
    size = out->len - size_offset - sizeof size;
    memcpy(out->ptr + size_offset, &size, sizeof size);
}

void duplicate_candidate_write(struct buf *out, struct duplicate_candidate *candidate,
                               struct str key)
{
    candidate->key_len = (uint32_t)key.len;
    buf_add_bytes(out, candidate, CANDIDATE_PREFIX_SIZE);
    if (candidate->sort_key.has_by)
        buf_add_bytes(out, &candidate->sort_key.by_number, sizeof candidate->sort_key.by_number);
    buf_add_str(out, key);
}

/* Copies `size` bytes at `*cursor` to `destination`, and advances `*cursor`. */
static inline void read_bytes(const char **cursor, void *destination, size_t size)
{
    memcpy(destination, *cursor, size);
    *cursor += size;
}

struct str duplicate_candidate_read(const char **cursor, const struct dedupe_rule *rule,
                                    struct duplicate_candidate *candidate, const char **cells)
{
    read_bytes(cursor, candidate, CANDIDATE_PREFIX_SIZE);
    candidate->sort_key.by_number = (struct decimal){};
    if (candidate->sort_key.has_by)
        read_bytes(cursor, &candidate->sort_key.by_number, sizeof candidate->sort_key.by_number);
    struct str key = {*cursor, candidate->key_len};
    *cursor += key.len;
    if (candidate->state != CANDIDATE_ELIGIBLE)
        return key;
    candidate->sort_key.ranks = *cursor;
    *cursor += rule->priority_count * sizeof(struct priority_rank);
    if (rule->merge) {
        size_t size;
        read_bytes(cursor, &size, sizeof size);
        *cells = *cursor;
        *cursor += size;
    }
    return key;
}
