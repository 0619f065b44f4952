#include "report/report_builder.h"

#include <math.h>
#include <string.h>

#include "report/report_stats.h"

static struct report_metadata copy_metadata(struct arena *arena, struct report_metadata metadata)
{
    metadata.directory = arena_strdup(arena, metadata.directory);
    metadata.time = arena_strdup(arena, metadata.time);
    metadata.user = arena_strdup(arena, metadata.user);
    metadata.origin = arena_strdup(arena, metadata.origin);
    metadata.rules_name = arena_strdup(arena, metadata.rules_name);
    metadata.accepted_holds = text_list_copy(arena, metadata.accepted_holds);
    return metadata;
}

static struct report_input build_input(struct arena *arena, const struct input_stats *stats)
{
    struct report_input input = {
        .name = arena_strdup(arena, stats->name),
        .sha256 = arena_strdup(arena, stats->sha256),
        .encoding = arena_strdup(arena, stats->encoding),
        .delimiter = arena_strdup(arena, (char[]){stats->delimiter, '\0'}),
        .sheet = arena_strdup(arena, stats->sheet),
        .header_line = stats->header_line,
        .lines = stats->lines,
        .has_final_line_end = stats->ends_with_line_end,
        .header = text_list_copy(arena, stats->header),
    };
    for (size_t i = 0; i < stats->sheet_count; i++)
        *ARENA_LIST_ADD(arena, input.sheets) = (struct report_sheet){
            arena_strdup(arena, stats->sheets[i].name), stats->sheets[i].first_line};
    if (stats->file_stats) {
        input.stats = arena_calloc(arena, 1, sizeof *input.stats);
        *input.stats = report_build_stats(arena, stats->file_stats);
    }
    return input;
}

static const struct added_column *get_added_column(const struct rules *rules,
                                                   const struct output_column *output)
{
    const struct lookup_rule *lookup = &rules->lookups.items[output->owner];
    return &lookup->added_columns[rules_find_output(rules, output->name) - lookup->first_output];
}

static bool may_have_currency(const struct rules *rules, const struct output_column *output)
{
    if (output->type != TYPE_MONEY)
        return false;
    if (output->kind == OUTPUT_VALUE)
        return rules->columns.items[output->owner].spec.currency_from != CURRENCY_NONE;
    return output->kind == OUTPUT_DERIVED || get_added_column(rules, output)->currency ||
           get_added_column(rules, output)->currency_column != NONE;
}

/* Returns the output of `rules` that determines the currency of the money `output`: `output` itself
 * or, if it is derived and declares no currency, that of its first operand with a currency. */
static const struct output_column *find_currency_output(const struct rules *rules,
                                                        const struct output_column *output)
{
    while (output->kind == OUTPUT_DERIVED && !rules->derived.items[output->owner].currency) {
        const struct expr *formula = rules->derived.items[output->owner].formula;
        size_t index = 0;
        while (index < formula->columns.count &&
               !may_have_currency(rules, &rules->outputs.items[formula->columns.items[index]]))
            index++;
        if (index == formula->columns.count)
            break;
        output = &rules->outputs.items[formula->columns.items[index]];
    }
    return output;
}

static struct report_output build_output(struct arena *arena, const struct rules *rules,
                                         const struct output_column *output)
{
    struct report_output entry = {arena_strdup(arena, output->name), output->type, "", ""};
    if (output->type != TYPE_MONEY)
        return entry;
    output = find_currency_output(rules, output);
    if (output->kind == OUTPUT_DERIVED)
        entry.currency = arena_strdup(arena, rules->derived.items[output->owner].currency);
    if (output->kind == OUTPUT_LOOKUP) {
        const struct added_column *added = get_added_column(rules, output);
        size_t first_output = rules->lookups.items[output->owner].first_output;
        entry.currency = arena_strdup(arena, added->currency);
        if (added->currency_column != NONE)
            entry.currency_column = arena_strdup(
                arena, rules->outputs.items[first_output + added->currency_column].name);
    }
    const struct column_rule *column =
        output->kind == OUTPUT_VALUE ? &rules->columns.items[output->owner] : nullptr;
    if (column && column->spec.currency_from == CURRENCY_FIXED) {
        entry.currency = arena_strdup(arena, column->spec.currency);
    } else if (column && column->spec.currency_from != CURRENCY_NONE) {
        size_t source = column->spec.currency_from == CURRENCY_CELL
                            ? column->output + 1
                            : rules->columns.items[column->currency_column].output;
        entry.currency_column = arena_strdup(arena, rules->outputs.items[source].name);
    }
    return entry;
}

static struct report_balance build_balance(struct arena *arena, const struct balance_stats *stats)
{
    struct report_balance balance = {.account = arena_strdup(arena, stats->account),
                                     .currency = arena_strdup(arena, stats->currency),
                                     .movement = stats->movement,
                                     .result = stats->result};
    if (stats->has_balance) {
        balance.opening = arena_calloc(arena, 1, sizeof *balance.opening);
        balance.closing = arena_calloc(arena, 1, sizeof *balance.closing);
        *balance.opening = stats->opening;
        *balance.closing = stats->closing;
    }
    return balance;
}

static struct report_dedupe *build_dedupe_summary(struct arena *arena, const struct rules *rules)
{
    static const char *const keepers[] = {
        [KEEP_UNSTATED] = "the first of identical rows",
        [KEEP_FIRST] = "the first row",
        [KEEP_LAST] = "the last row",
        [KEEP_MOST_COMPLETE] = "the most complete row",
        [KEEP_HIGHEST] = "the row with the highest ",
        [KEEP_LOWEST] = "the row with the lowest ",
    };
    const struct dedupe_rule *rule = &rules->dedupe;
    if (!rule->key_count)
        return nullptr;
    const char **key = (const char **)arena_calloc(arena, rule->key_count, sizeof *key);
    for (size_t i = 0; i < rule->key_count; i++)
        key[i] = arena_strdup(arena, rules->outputs.items[rule->key[i]].name);
    bool is_ranked = rule->keep == KEEP_HIGHEST || rule->keep == KEEP_LOWEST;
    struct report_dedupe *dedupe = arena_calloc(arena, 1, sizeof *dedupe);
    dedupe->key = (struct text_list){key, rule->key_count};
    struct buf keep = {};
    for (size_t i = 0; i < rule->priority_count; i++)
        buf_printf(&keep, "%s%s%s", i ? "" : "the best row by ",
                   rules->outputs.items[rule->priorities[i].output].name,
                   i + 1 < rule->priority_count ? " and then " : ", or else ");
    buf_printf(&keep, "%s%s%s", keepers[rule->keep],
               is_ranked ? rules->outputs.items[rule->by].name : "",
               rule->merge ? ", with its empty cells filled from the others" : "");
    dedupe->keep = arena_consume_buf(arena, &keep);
    dedupe->across = rule->across;
    return dedupe;
}

struct report *report_build(const struct pass_stats *stats, const struct rules *rules,
                            const struct report_metadata *metadata)
{
    struct report *report = mem_calloc(1, sizeof *report);
    struct arena *arena = &report->arena;
    report->format = REPORT_FORMAT;
    report->version = PACKAGE_VERSION;
    report->metadata = copy_metadata(arena, *metadata);
    LIST_EACH(input, stats->inputs)
        *ARENA_LIST_ADD(arena, report->inputs) = build_input(arena, input);
    LIST_EACH(output, stats->outputs)
        *ARENA_LIST_ADD(arena, report->outputs) = build_output(arena, rules, output);
    report_add_stats(report, stats);
    report->dedupe = build_dedupe_summary(arena, rules);
    LIST_EACH(footer, stats->footers)
        *ARENA_LIST_ADD(arena, report->footers) = (struct report_footer){
            arena_strdup(arena, stats->inputs.items[footer->location.file].name),
            footer->location.line, footer->result};
    LIST_EACH(balance, stats->balances)
        *ARENA_LIST_ADD(arena, report->balances) = build_balance(arena, balance);
    LIST_EACH(count, stats->rule_counts)
        *ARENA_LIST_ADD(arena, report->rule_counts) =
            (struct rule_stats){arena_strdup(arena, count->rule), count->effect, count->rows};
    LIST_EACH(unmatched, stats->unmatched)
        *ARENA_LIST_ADD(arena, report->unmatched) =
            (struct unmatched_stats){arena_strdup(arena, unmatched->table), unmatched->rows};
    LIST_EACH(hold, stats->holds)
        report_add_hold(report, hold);
    LIST_EACH(question, rules->questions)
        *ARENA_LIST_ADD(arena, report->questions) = (struct report_question){
            arena_strdup(arena, question->key), arena_strdup(arena, question->text),
            text_list_copy(arena, question->answers), text_list_copy(arena, question->meanings)};
    return report;
}

void report_add_hold(struct report *report, const struct hold *hold)
{
    struct arena *arena = &report->arena;
    bool is_accepted = text_list_contains(report->metadata.accepted_holds, hold->key);
    report_hold_list *list = is_accepted ? &report->accepted_holds : &report->holds;
    *ARENA_LIST_ADD(arena, *list) = (struct report_hold){
        .kind = hold->kind,
        .key = arena_strdup(arena, hold->key),
        .column = arena_strdup(arena, hold->column),
        .file = hold->location.line ? report->inputs.items[hold->location.file].name : "",
        .line = hold->location.line,
        .message = arena_strdup(arena, hold->message),
        .advice = arena_strdup(arena, hold->advice),
    };
    if (!is_accepted)
        report->status = RUN_HELD;
}

void report_add_previous_run(struct report *report, const struct report *previous, cJSON *moved)
{
    struct arena *arena = &report->arena;
    struct report_previous_run *run = arena_calloc(arena, 1, sizeof *run);
    *run =
        (struct report_previous_run){previous->metadata.run, previous->status, previous->rows, {}};
    LIST_EACH(column, previous->stats.totals) {
        struct report_column_totals *copy = ARENA_LIST_ADD(arena, run->totals);
        copy->name = arena_strdup(arena, column->name);
        LIST_EACH(total, column->currencies) {
            struct report_total *total_copy = ARENA_LIST_ADD(arena, copy->currencies);
            *total_copy = *total;
            total_copy->currency = arena_strdup(arena, total->currency);
        }
    }
    report->previous_run = run;
    report->moved = moved;
}

void report_add_duration(struct report *report, const char *stage, double seconds)
{
    *ARENA_LIST_ADD(&report->arena, report->durations) =
        (struct report_duration){arena_strdup(&report->arena, stage), round(seconds * 1000) / 1000};
}
