#include "query/explain/decisions.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "decide/decide.h"
#include "rules/edit/edit.h"

/* Returns the text of `cell` that its mapping table receives. */
static struct str get_mapping_input(const struct explained_cell *cell)
{
    static const char *const steps[] = {"source", "continuation", "fix", "trim", "replace"};
    struct str text = cell->raw;
    for (size_t i = 0; i < cell->change_count; i++) {
        const char *step = cell->changes[i].step;
        if (text_list_contains((struct text_list){steps, COUNT_OF(steps)}, step))
            text = cell->changes[i].result;
    }
    return text;
}

/* Returns true if one of `decision->values` matches the text of `cell`. A pattern match is ignored
 * if another row of `table`, which may be null, has precedence. */
static bool maps_cell_value(const struct journal_decision *decision,
                            const struct explained_cell *cell, const struct mapping *table,
                            bool exact)
{
    struct buf scratch = {};
    struct mapping mapping = {.exact = exact};
    struct pattern_matcher *matcher = matcher_new();
    struct str text = str_strip(get_mapping_input(cell));
    const struct mapping_row *row = nullptr;
    const struct mapping_row *table_row = nullptr;
    uint32_t line;
    struct error ignored; /* a saved decision has valid patterns */
    for (size_t i = 0; i < decision->values.count; i++)
        mapping_add_row(&mapping,
                        &(struct mapping_row){.from = str_from_cstr(decision->values.items[i]),
                                              .match = decision->match});
    if (mapping_prepare_patterns(&mapping, &line, &ignored))
        mapping_match_text(&mapping, text, matcher, &scratch, &row);
    if (row && row->match != MATCH_EXACT && table)
        mapping_match_text(table, text, matcher, &scratch, &table_row);
    bool found = row && (!table_row || (table_row->match == row->match &&
                                        str_equal_caseless(table_row->from, row->from)));
    matcher_free(matcher);
    mapping_free(&mapping);
    buf_free(&scratch);
    return found;
}

static bool affects_cell(const struct run *run, const struct journal_decision *decision,
                         const struct explained_cell *cell)
{
    if (cell->field == NONE)
        return false;
    if (decision_sets_key(decision->kind))
        return (cell->reason || cell->change_count) &&
               edit_key_contains(cell->column, decision->column);
    const struct value_spec *spec = cell->field < run->rules->columns.count
                                        ? &run->rules->columns.items[cell->field].spec
                                        : &(struct value_spec){};
    return strcmp(decision->column, cell->column) == 0 &&
           maps_cell_value(decision, cell, spec->map, spec->type == TYPE_ID);
}

static bool is_rule_change_relevant(const struct run *run, const struct journal_decision *decision,
                                    const struct row_explanation *explanation)
{
    for (size_t i = 0; i < explanation->cells.count; i++)
        if (affects_cell(run, decision, &explanation->cells.items[i]))
            return true;
    for (size_t i = 0; i < explanation->problems.count; i++)
        if (explanation->problems.items[i].other_location.line &&
            edit_key_contains("dedupe", decision->column))
            return true;
    return false;
}

/* Returns true if decision `id` in `rows` applies to the row of `explanation`, or prefers a
 * duplicate of that row. */
static bool is_row_decision_relevant(const struct row_decision *rows, size_t count, int64_t id,
                                     const struct row_explanation *explanation)
{
    for (size_t i = 0; i < count; i++) {
        if (rows[i].id != id)
            continue;
        if (row_location_equal(rows[i].location, explanation->location))
            return true;
        for (size_t j = 0; rows[i].action == ROW_PREFER && j < explanation->problems.count; j++)
            if (row_location_equal(rows[i].location, explanation->problems.items[j].other_location))
                return true;
    }
    return false;
}

static bool is_applied_in_run(const struct run *run, const struct journal_decision *decision)
{
    return decision->applied_run && decision->applied_run <= run->record->number;
}

static bool check_decision_relevance(struct run *run, const struct journal_decision *decision,
                                     const struct row_explanation *explanation, bool *is_relevant,
                                     struct error *error)
{
    bool is_active = decision->state != DECISION_UNDONE;
    if (decision_edits_rules(decision->kind)) {
        *is_relevant = is_active && is_rule_change_relevant(run, decision, explanation);
        return true;
    }
    *is_relevant = false;
    if (!decision_covers_rows(decision->kind) ||
        (decision->delivery != run->delivery->number && decision->kind != DECISION_PREFER &&
         !decision_is_answer(decision->kind)))
        return true;
    if (is_applied_in_run(run, decision) || !is_active) {
        *is_relevant = is_row_decision_relevant(run->job.decisions, run->job.decision_count,
                                                decision->id, explanation);
        return true;
    }
    struct arena arena = {};
    row_decision_list rows = {};
    bool ok = decide_list_row_decisions(run, decision, &arena, &rows, error);
    *is_relevant = is_row_decision_relevant(rows.items, rows.count, decision->id, explanation);
    free(rows.items);
    arena_free(&arena);
    return ok;
}

static void add_decision(struct row_explanation *explanation, const struct run *run,
                         const struct journal_decision *decision)
{
    struct timestamp timestamp = timestamp_format(decision->timestamp, TIMESTAMP_MINUTE);
    *LIST_ADD(explanation->decisions) = (struct explained_decision){
        .id = decision->id,
        .pending = !is_applied_in_run(run, decision),
        .description = arena_strdup(&explanation->arena, decision->description),
        .user = arena_strdup(&explanation->arena, decision->user),
        .timestamp = arena_strdup(&explanation->arena, timestamp.text),
        .note = arena_strdup(&explanation->arena, decision->note)};
}

bool explain_add_decisions(struct row_explanation *explanation, struct run *run,
                           struct error *error)
{
    struct arena arena = {};
    struct decision_list list = {};
    bool ok = journal_read_decisions(run->workspace->journal, &arena, &list, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        bool is_relevant;
        ok = check_decision_relevance(run, &list.items[i], explanation, &is_relevant, error);
        if (is_relevant)
            add_decision(explanation, run, &list.items[i]);
    }
    arena_free(&arena);
    return ok;
}
