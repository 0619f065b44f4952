/* problem_kind.h - encodes a problem's column, its reason and its row's fate as one integer. */
#ifndef ROWCALL_ENGINE_STATS_PROBLEM_KIND_H
#define ROWCALL_ENGINE_STATS_PROBLEM_KIND_H

#include "engine/plan/plan.h"

static inline size_t problem_kind_get_count(const struct plan *plan)
{
    return plan->labels.keys.count * REASON_COUNT * FATE_COUNT;
}

static inline uint32_t problem_kind_encode(size_t label, enum reason reason, enum fate fate)
{
    return (uint32_t)((label * REASON_COUNT + reason) * FATE_COUNT + fate);
}

static inline uint32_t problem_get_kind(const struct plan *plan, const struct row *row,
                                        const struct row_problem *problem)
{
    size_t label = problem->field != NONE ? plan->field_labels[problem->field]
                   : *problem->column ? dict_find_key(&plan->labels, str_from_cstr(problem->column))
                                      : 0;
    enum fate fate = fate_keeps_row(problem->fate) ? problem->fate : row->fate;
    return problem_kind_encode(label, problem->reason, fate);
}

/* Returns the index into `plan->labels` of the column that `kind` encodes. */
static inline size_t problem_kind_get_label(size_t kind)
{
    return kind / FATE_COUNT / REASON_COUNT;
}

static inline enum reason problem_kind_get_reason(size_t kind)
{
    return (enum reason)(kind / FATE_COUNT % REASON_COUNT);
}

static inline enum fate problem_kind_get_fate(size_t kind)
{
    return (enum fate)(kind % FATE_COUNT);
}

#endif
