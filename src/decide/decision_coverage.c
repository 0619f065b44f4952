#include "decide/decision_coverage.h"

#include <stdlib.h>

#include "decide/preview.h"
#include "state/groups.h"

enum {
    SAMPLE_ROW_COUNT = 4,    /* maximum rows sampled per subgroup */
    SAMPLE_VALUE_COUNT = 48, /* maximum values sampled per subgroup */
};

struct decision_coverage {
    struct run *run;
    struct preview *preview;      /* null if nothing is pending */
    struct run_rows *rows;        /* null if the pending decisions change the input format */
    struct dict preferred;        /* locations of preferred rows */
    struct dict answered;         /* row locations of pending same and distinct decisions */
    struct dict cached_group_ids; /* group ids, indexed like `cached_results` */
    LIST(enum coverage) cached_results;
    struct arena arena;
};

/* `sampled` counts the sampled rows; `covered` counts the sampled rows that are resolved. */
struct coverage_counts {
    size_t sampled;
    size_t covered;
};

/* Returns whether the input rules `a` and `b` parse a file identically. If false, the offsets in
 * the index do not match the decoded text. */
static bool has_same_input_format(const struct input_rules *a, const struct input_rules *b)
{
    return str_equal(str_from_cstr(a->encoding), str_from_cstr(b->encoding)) &&
           text_list_equal(a->sheets, b->sheets) &&
           text_list_equal(a->ignored_sheets, b->ignored_sheets) && a->delimiter == b->delimiter &&
           a->header_rows == b->header_rows &&
           a->quoting.uses_apostrophe == b->quoting.uses_apostrophe &&
           a->quoting.uses_backslash == b->quoting.uses_backslash;
}

/* Adds the row of `decision` to `checker->answered`, unless the run has applied `decision`. */
static void add_answered_row(struct decision_coverage *checker, const struct row_decision *decision)
{
    struct id_list applied = checker->run->sources.decisions;
    for (size_t i = 0; i < applied.count; i++)
        if (applied.items[i] == decision->id)
            return;
    dict_add_key(&checker->answered, STR_BYTES(decision->location));
}

static bool open_preview(struct decision_coverage *checker, struct error *error)
{
    checker->preview = preview_open(checker->run, nullptr, 0, error);
    if (!checker->preview)
        return false;
    const struct job *job = &checker->preview->job;
    for (size_t i = 0; i < job->decision_count; i++)
        if (job->decisions[i].action == ROW_PREFER)
            dict_add_key(&checker->preferred, STR_BYTES(job->decisions[i].location));
        else if (job->decisions[i].action == ROW_SAME || job->decisions[i].action == ROW_REPLACE ||
                 job->decisions[i].action == ROW_DISTINCT)
            add_answered_row(checker, &job->decisions[i]);
    return !has_same_input_format(&job->rules->input, &checker->run->rules->input) ||
           (checker->rows = run_rows_open(job, checker->run->index, error));
}

struct decision_coverage *decision_coverage_open(struct run *run, struct error *error)
{
    struct decision_coverage *checker = mem_calloc(1, sizeof *checker);
    struct decision_list pending;
    checker->run = run;
    if (decide_list_pending_decisions(run->workspace, &checker->arena, &pending, error) &&
        (!pending.count || open_preview(checker, error)))
        return checker;
    decision_coverage_close(checker);
    return nullptr;
}

void decision_coverage_close(struct decision_coverage *checker)
{
    if (!checker)
        return;
    run_rows_close(checker->rows);
    preview_close(checker->preview);
    dict_free(&checker->preferred);
    dict_free(&checker->answered);
    dict_free(&checker->cached_group_ids);
    free(checker->cached_results.items);
    arena_free(&checker->arena);
    free(checker);
}

struct run_rows *decision_coverage_get_rows(struct decision_coverage *checker)
{
    return checker->rows;
}

static bool is_row_preferred(const struct decision_coverage *checker, struct row_location location)
{
    return dict_find_key(&checker->preferred, STR_BYTES(location)) != DICT_ABSENT;
}

/* Returns whether `problem` of `row` remains under `checker->preview`. run_rows_read returns the
 * duplicate status of the stored run, so duplicate problems are evaluated from the preview's
 * rules. */
static bool is_problem_unresolved(const struct decision_coverage *checker, const struct row *row,
                                  const struct row_problem *problem, enum fate previous_fate)
{
    const struct dedupe_rule *dedupe = &checker->preview->rules->dedupe;
    if ((problem->other.line || problem->other_description) &&
        dict_find_key(&checker->answered, STR_BYTES(row->location)) != DICT_ABSENT)
        return false;
    if (problem->reason == REASON_DUPLICATE && !problem->value.len)
        return true;
    if (problem->reason == REASON_DUPLICATE)
        return dedupe->key_count && dedupe->losers == previous_fate &&
               !is_row_preferred(checker, row->location);
    if (problem->reason == REASON_DUPLICATE_CONFLICT)
        return dedupe->key_count && dedupe->keep == checker->run->rules->dedupe.keep &&
               !is_row_preferred(checker, row->location) &&
               !is_row_preferred(checker, problem->other);
    return previous_fate != FATE_QUARANTINED ||
           (problem->fate == previous_fate && row->fate == previous_fate);
}

static bool sample_row(struct decision_coverage *checker, const struct group *group,
                       struct row_location location, struct coverage_counts *counts,
                       struct error *error)
{
    counts->sampled++;
    if (!checker->rows) {
        counts->covered += group->reason == REASON_BAD_ENCODING;
        return true;
    }
    const struct row *row = run_rows_read(checker->rows, location, error);
    if (!row)
        return false;
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        if (problem->reason == group->reason && strcmp(problem->column, group->column) == 0 &&
            is_problem_unresolved(checker, row, problem, group->fate))
            return true;
    }
    counts->covered++;
    return true;
}

static bool sample_subgroup(struct decision_coverage *checker, int64_t id,
                            struct coverage_counts *counts, struct error *error)
{
    struct index *index = checker->run->index;
    struct group group;
    struct group value_group;
    struct row_location location;
    if (!index_read_group(index, id, &checker->arena, &group, error))
        return false;
    size_t row_count =
        group.member_count < SAMPLE_ROW_COUNT ? group.member_count : SAMPLE_ROW_COUNT;
    for (size_t i = 0; i < row_count; i++)
        if (!index_read_member(index, &group,
                               groups_get_sample_index(i, row_count, group.member_count), &location,
                               error) ||
            !sample_row(checker, &group, location, counts, error))
            return false;
    size_t value_count =
        group.value_count < SAMPLE_VALUE_COUNT ? group.value_count : SAMPLE_VALUE_COUNT;
    for (size_t i = 0; value_count > 1 && i < value_count && counts->covered == counts->sampled;
         i++) {
        int64_t value_id =
            group.first_value + (int64_t)groups_get_sample_index(i, value_count, group.value_count);
        if (!index_read_group(index, value_id, &checker->arena, &value_group, error) ||
            !sample_row(checker, &value_group, value_group.first_row, counts, error))
            return false;
    }
    return true;
}

static bool measure_coverage(struct decision_coverage *checker, const struct group *group,
                             enum coverage *coverage, struct error *error)
{
    struct group_list parts;
    struct coverage_counts counts = {};
    bool ok = groups_list_problem_groups(checker->run->index, group, &parts, error);
    arena_reset(&checker->arena);
    for (size_t i = 0; ok && i < parts.count; i++)
        ok = sample_subgroup(checker, group_list_get_id(&parts, i), &counts, error);
    free(parts.ids);
    if (counts.covered)
        *coverage = counts.covered == counts.sampled ? COVERAGE_ALL : COVERAGE_SOME;
    return ok;
}

bool decision_coverage_check_group(struct decision_coverage *checker, const struct group *group,
                                   enum coverage *coverage, struct error *error)
{
    struct str key = STR_BYTES(group->id);
    size_t index = dict_find_key(&checker->cached_group_ids, key);
    *coverage = index == DICT_ABSENT ? COVERAGE_NONE : checker->cached_results.items[index];
    if (!checker->preview || index != DICT_ABSENT)
        return true;
    if (!measure_coverage(checker, group, coverage, error))
        return false;
    dict_add_key(&checker->cached_group_ids, key);
    *LIST_ADD(checker->cached_results) = *coverage;
    return true;
}
