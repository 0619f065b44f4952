#include "state/run_job.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/name_suggester.h"
#include "state/across.h"
#include "store/index/index.h"
#include "store/journal/journal_write.h"

/* `lock` guards `index`, which a run and a copy of its job may query from two threads. */
struct comparison_run {
    struct job job;
    struct rules *rules;
    row_decision_list decisions;
    row_decision_list drops;
    const char *index_path;
    struct index *index; /* opened on first use */
    pthread_mutex_t lock;
};

const char *run_job_get_directory(const struct workspace *workspace,
                                  const struct journal_run *record, struct arena *arena)
{
    return record->staged_directory
               ? record->staged_directory
               : arena_format_text(arena, "%s/%s", workspace->path, record->directory);
}

const char *run_job_get_clean_path(const struct workspace *workspace,
                                   const struct journal_run *record, struct arena *arena)
{
    return arena_format_text(arena, "%s/clean.csv",
                             run_job_get_directory(workspace, record, arena));
}

struct job_input run_job_make_input(const struct workspace *workspace, const char *name,
                                    const char *sha256, struct arena *arena)
{
    return (struct job_input){
        .name = arena_strdup(arena, name),
        .sha256 = arena_strdup(arena, sha256),
        .path = arena_format_text(arena, "%s/inputs/%s", workspace->path, sha256),
        .cache = arena_format_text(arena, "%s/cache/%s", workspace->path, sha256),
    };
}

void run_job_set_inputs(struct job *job, const struct workspace *workspace,
                        const struct run_sources *sources, struct arena *arena)
{
    bool has_cache = workspace_has_cache(workspace);
    struct job_input *inputs = arena_calloc(arena, sources->input_count, sizeof *inputs);
    for (size_t i = 0; i < sources->input_count; i++) {
        const struct job_input *source = &sources->inputs[i];
        inputs[i] = run_job_make_input(workspace, source->name, source->sha256, arena);
        if (!has_cache)
            inputs[i].cache = nullptr;
    }
    job->inputs = inputs;
    job->input_count = sources->input_count;
}

uint32_t *run_job_map_file_indexes(const struct job *from, const struct job *to,
                                   struct arena *arena)
{
    uint32_t *file_map = arena_calloc(arena, from->input_count, sizeof *file_map);
    for (uint32_t i = 0; i < from->input_count; i++)
        for (size_t step = 0; step < to->input_count; step++) {
            file_map[i] = (uint32_t)((i + step) % to->input_count);
            if (strcmp(from->inputs[i].sha256, to->inputs[file_map[i]].sha256) == 0)
                break;
        }
    return file_map;
}

static bool report_unknown_number_column(const struct rules *rules, const char *argument,
                                         const char *name, struct error *error)
{
    struct name_suggester suggester = {.input = str_from_cstr(name)};
    for (size_t i = 0; i < rules->outputs.count; i++)
        if (type_is_number(rules->outputs.items[i].type))
            name_suggester_add_candidate(&suggester, rules->outputs.items[i].name);
    if (suggester.best)
        return error_set(error, STATUS_USAGE,
                         "--expect %s: the rules have no number column \"%s\". Did you mean %s?",
                         argument, name, suggester.best);
    return error_set(error, STATUS_USAGE,
                     "--expect %s: the rules have no number column \"%s\". Clean the delivery with"
                     " one that they have.",
                     argument, name);
}

static bool parse_expectation(const struct rules *rules, const char *text, struct arena *arena,
                              struct expectation *expectation, struct error *error)
{
    const char *equals = strrchr(text, '=');
    if (!equals || !decimal_parse(str_strip(str_from_cstr(equals + 1)), &expectation->total))
        return error_set(error, STATUS_USAGE,
                         "--expect %s: give a column and a plain total, such as amount=-1234.50.",
                         text);
    const char *name = arena_copy_str(arena, (struct str){text, (size_t)(equals - text)}).ptr;
    expectation->output = rules_find_output(rules, name);
    return (expectation->output != NONE &&
            type_is_number(rules->outputs.items[expectation->output].type)) ||
           report_unknown_number_column(rules, text, name, error);
}

bool run_job_set_expectations(struct job *job, struct text_list expected_totals,
                              struct arena *arena, struct error *error)
{
    struct expectation *expectations =
        arena_calloc(arena, expected_totals.count, sizeof *expectations);
    for (size_t i = 0; i < expected_totals.count; i++)
        if (!parse_expectation(job->rules, expected_totals.items[i], arena, &expectations[i],
                               error))
            return false;
    job->expectations = expectations;
    job->expectation_count = expected_totals.count;
    return true;
}

bool run_job_set_decisions(struct job *job, struct workspace *workspace, struct id_list ids,
                           struct arena *arena, row_decision_list *rows, bool *found,
                           struct error *error)
{
    bool ok = journal_read_row_decisions(workspace->journal, ids, job, arena, rows, found, error);
    job->decisions = rows->items;
    job->decision_count = rows->count;
    return ok;
}

bool run_job_set_answers(struct job *job, struct workspace *workspace, struct id_list ids,
                         struct arena *arena, struct error *error)
{
    row_decision_list rows = {};
    bool ok = journal_read_answers(workspace->journal, ids, arena, &rows, error);
    if (rows.count)
        job->answers = memcpy(arena_calloc(arena, rows.count, sizeof *rows.items), rows.items,
                              rows.count * sizeof *rows.items);
    job->answer_count = rows.count;
    free(rows.items);
    return ok;
}

static bool locate_clean_row(void *context, uint64_t ordinal, struct row_location *location,
                             struct error *error)
{
    struct comparison_run *comparison_run = context;
    pthread_mutex_lock(&comparison_run->lock);
    if (!comparison_run->index)
        comparison_run->index = index_open(comparison_run->index_path, error);
    bool ok = comparison_run->index &&
              index_locate_clean_row(comparison_run->index, ordinal, location, error);
    pthread_mutex_unlock(&comparison_run->lock);
    return ok;
}

/* Fills `earlier` with the paths, inputs and row decisions of `record`. */
static bool open_comparison_run(struct comparison_run_list *comparison_runs,
                                const struct comparison_request *request,
                                const struct journal_run *record, struct earlier_delivery *earlier,
                                struct arena *arena, struct error *error)
{
    struct workspace *workspace = request->workspace;
    struct comparison_run *comparison_run = &comparison_runs->items[comparison_runs->count++];
    *comparison_run = (struct comparison_run){
        .index_path = arena_format_text(arena, "%s/index.db",
                                        run_job_get_directory(workspace, record, arena)),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    *earlier = (struct earlier_delivery){
        .delivery = record->delivery,
        .clean_path = record->held ? nullptr : run_job_get_clean_path(workspace, record, arena),
        .clean_row_count = record->held ? 0 : record->rows[FATE_CLEAN],
        .job = &comparison_run->job,
        .is_newer = request->superseded && !request->superseded->held &&
                    record->delivery > request->superseded->delivery,
        .locate = locate_clean_row,
        .context = comparison_run};
    struct run_sources sources;
    if (record->staged_directory)
        sources = request->staged_sources[(size_t)record->number - request->stored_run_count - 1];
    else if (!journal_read_run_sources(workspace->journal, record->number, arena, &sources, error))
        return false;
    run_job_set_inputs(&comparison_run->job, workspace, &sources, arena);
    return run_job_set_decisions(&comparison_run->job, workspace, sources.decisions, arena,
                                 &comparison_run->decisions, nullptr, error);
}

static int compare_drop_decisions(const void *left, const void *right)
{
    const struct row_decision *left_drop = left;
    const struct row_decision *right_drop = right;
    if (row_location_equal(left_drop->location, right_drop->location))
        return (left_drop->id > right_drop->id) - (left_drop->id < right_drop->id);
    return row_location_is_before(left_drop->location, right_drop->location) ? -1 : 1;
}

/* Sets `earlier->revoked_rows`, given the `active` row decisions for the inputs of `earlier`. */
static void find_revoked_rows(struct earlier_delivery *earlier, const row_decision_list *active,
                              struct arena *arena)
{
    struct dict active_ids = {};
    ARENA_LIST(struct row_location) revoked = {};
    LIST_EACH(decision, *active)
        if (row_decision_overrides_published(decision))
            dict_add_key(&active_ids, STR_BYTES(decision->id));
    for (size_t i = 0; i < earlier->job->decision_count; i++) {
        const struct row_decision *decision = &earlier->job->decisions[i];
        if (row_decision_overrides_published(decision) &&
            dict_find_key(&active_ids, STR_BYTES(decision->id)) == DICT_ABSENT)
            *ARENA_LIST_ADD(arena, revoked) = decision->location;
    }
    earlier->revoked_rows = revoked.items;
    earlier->revoked_count = revoked.count;
    dict_free(&active_ids);
}

static bool load_drop_decisions(struct earlier_delivery *earlier,
                                const struct comparison_request *request, struct arena *arena,
                                struct error *error)
{
    row_decision_list *drops = &((struct comparison_run *)earlier->context)->drops;
    if (!journal_read_row_decisions(request->workspace->journal, request->decisions, earlier->job,
                                    arena, drops, nullptr, error))
        return false;
    find_revoked_rows(earlier, drops, arena);
    LIST_EACH(decision, *drops) {
        /* The keeper of a "same" group is published, and therefore not treated as dropped. */
        bool is_drop = decision->action == ROW_DROP || decision->action == ROW_REPLACE ||
                       (decision->action == ROW_SAME && earlier->clean_path);
        if (request->used_decisions && (is_drop || row_decision_overrides_published(decision)))
            request->used_decisions[decision->id] = true;
        if (is_drop)
            drops->items[earlier->drop_count++] = *decision;
    }
    if (earlier->drop_count)
        qsort(drops->items, earlier->drop_count, sizeof *drops->items, compare_drop_decisions);
    earlier->drops = drops->items;
    return true;
}

/* Compares the rules of `record` with `rules`, and compiles the rules of `record` if `earlier` has
 * drops. */
static bool load_old_rules(struct earlier_delivery *earlier,
                           const struct comparison_request *request,
                           const struct journal_run *record, const struct rules *rules,
                           struct arena *arena, struct error *error)
{
    struct comparison_run *comparison_run = earlier->context;
    comparison_run->job.rules = rules;
    /* A staged run uses `rules`. For a stored run with an unreadable rules copy,
     * `earlier->key_changed` is set. */
    if (record->staged_directory)
        return true;
    const char *directory = arena_format_text(
        arena, "%s/rules", run_job_get_directory(request->workspace, record, arena));
    struct bundle old_bundle = {};
    earlier->key_changed = earlier->rules_changed =
        !bundle_read_copy(&old_bundle, directory, error);
    bool ok = true;
    if (!earlier->key_changed) {
        across_compare_rules(earlier, &old_bundle, request->bundle, rules);
        if (earlier->drop_count) {
            comparison_run->job.rules = comparison_run->rules = rules_compile(&old_bundle, error);
            ok = comparison_run->rules != nullptr;
        }
    }
    bundle_free(&old_bundle);
    return ok;
}

bool run_job_set_comparison_runs(struct job *job, struct comparison_run_list *comparison_runs,
                                 const struct comparison_request *request, struct arena *arena,
                                 struct error *error)
{
    size_t capacity = request->runs.count + 1;
    struct earlier_delivery *earlier = arena_calloc(arena, capacity, sizeof *earlier);
    comparison_runs->items = arena_calloc(arena, capacity, sizeof *comparison_runs->items);
    job->delivered = earlier;
    job->delivered_count = 0;
    bool has_drops = false;
    for (size_t i = 0; i < request->runs.count; i++) {
        const struct journal_run *record = &request->history->runs[request->runs.items[i] - 1];
        if (!open_comparison_run(comparison_runs, request, record, earlier, arena, error) ||
            !load_drop_decisions(earlier, request, arena, error))
            return false;
        if (record->held && !earlier->drop_count)
            continue;
        comparison_runs->omits_pruned_run |= record->pruned;
        if (record->pruned)
            continue;
        if (!load_old_rules(earlier, request, record, job->rules, arena, error))
            return false;
        has_drops |= earlier++->drop_count > 0;
        job->delivered_count++;
    }
    if (!has_drops || !request->superseded || request->superseded->held)
        return true;
    job->superseded = earlier;
    return open_comparison_run(comparison_runs, request, request->superseded, earlier, arena,
                               error);
}

void run_job_close_comparison_runs(struct comparison_run_list *comparison_runs)
{
    for (size_t i = 0; i < comparison_runs->count; i++) {
        struct comparison_run *comparison_run = &comparison_runs->items[i];
        index_close(comparison_run->index);
        rules_free(comparison_run->rules);
        free(comparison_run->decisions.items);
        free(comparison_run->drops.items);
    }
    *comparison_runs = (struct comparison_run_list){};
}
