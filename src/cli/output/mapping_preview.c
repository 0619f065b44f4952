#include "cli/output/mapping_preview.h"

#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "decide/preview.h"
#include "report/summary.h"
#include "suggest/patterns.h"

enum {
    LISTED_VALUES_MAX = 100
};

static void append_candidate(struct buf *out, const char *opening,
                             const struct pattern_candidate *candidate,
                             const struct column_values *values)
{
    struct buf heading = {};
    buf_add_cstr(&heading, opening);
    patterns_describe_candidate(&heading, candidate);
    buf_add_cstr(&heading, ": ");
    buf_add_count_and_noun(&heading, candidate->new_count, "value");
    buf_add_cstr(&heading, " of this run");
    if (candidate->hits.count > candidate->new_count)
        buf_printf(&heading, ", and %zu that an earlier row takes first",
                   candidate->hits.count - candidate->new_count);
    buf_add_char(out, '\n');
    summary_wrap_text(out, "", buf_get_str(&heading));
    patterns_format_hits(out, candidate, values, LISTED_VALUES_MAX);
    buf_free(&heading);
}

static void append_matches(struct buf *out, struct run *run, const struct invocation *invocation,
                           const struct decision *decision, const struct column_values *values,
                           const struct mapping *table)
{
    const struct pattern_scope scope = {values->spellings, values->count, .table = table};
    struct arena arena = {};
    pattern_candidate_list wider = {};
    if (decision->match == MATCH_EXACT)
        wider = patterns_find_candidates(&scope, decision->values, decision->value, &arena);
    if (wider.count && wider.items->new_count > decision->values.count) {
        struct decision command = *decision;
        command.match = wider.items->match;
        command.values = (struct text_list){&wider.items->text, 1};
        append_candidate(out, "You could also map whatever ", wider.items, values);
        stored_run_append_command(out, "  $ ", run, invocation, &command);
    }
    for (size_t i = 0; decision->match != MATCH_EXACT && i < decision->values.count; i++) {
        struct pattern_candidate candidate =
            patterns_evaluate_candidate(&scope, decision->match, decision->values.items[i], &arena);
        append_candidate(out, "This maps whatever ", &candidate, values);
    }
    arena_free(&arena);
}

void mapping_preview_append_text(struct buf *out, struct run *run,
                                 const struct invocation *invocation,
                                 const struct decision *decision)
{
    struct error ignored; /* saving `decision` reports invalid rules and unknown columns */
    struct preview *preview = preview_open(run, nullptr, 0, &ignored);
    if (!preview)
        return;
    size_t index = rules_find_column(preview->rules, decision->column);
    const struct column_rule *column =
        index == NONE ? nullptr : &preview->rules->columns.items[index];
    const char *source = column ? column->source : decision->source;
    bool is_pending = source && rules_find_column(run->rules, decision->column) == NONE;
    struct column_values values = {};
    struct progress progress = print_get_progress();
    if ((decision->match != MATCH_EXACT || decision->source ||
         patterns_apply_to_value(column, str_from_cstr(decision->values.items[0]))) &&
        values_read(run, is_pending ? source : decision->column, &progress, &values, &ignored))
        append_matches(out, run, invocation, decision, &values,
                       column ? column->spec.map : nullptr);
    values_free(&values);
    preview_close(preview);
}
