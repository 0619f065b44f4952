#include "pass/checks/question_holds.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "base/unicode.h"
#include "engine/checks/holds.h"
#include "rules/edit/value_parser.h"
#include "rules/keys.h"

/* The set of clean rows that answering a question can change. */
enum question_scope {
    SCOPE_NO_ROWS, /* the affected rows are quarantined, or only a non-stake total changes */
    SCOPE_ALL_ROWS,
    SCOPE_DECODED_ROWS,  /* all rows, if an input is not UTF-8 */
    SCOPE_FILLED_CELLS,  /* rows with a value in the question's column */
    SCOPE_LISTED_VALUES, /* rows whose value in the question's column occurs in an answer */
};

struct open_question {
    const struct rules_question *question;
    enum question_scope scope;
    size_t column_index; /* index into `rules->columns`, or NONE */
    struct dict values;  /* case-folded values of all answers, for SCOPE_LISTED_VALUES */
};

struct question_counter {
    uint64_t *row_counts; /* indexed by question; null until the worker's first clean row */
    struct buf folded;
};

struct question_holds {
    const struct rules *rules;
    struct open_question *questions;
    struct question_counter counters[PIPELINE_THREADS_MAX];
};

static bool is_dependency_of_output(const struct rules *rules, size_t part, size_t output)
{
    if (output == NONE || part == output)
        return part == output;
    if (rules->outputs.items[output].kind != OUTPUT_DERIVED)
        return false;
    /* A formula references only earlier outputs, so one reverse iteration finds all transitive
     * dependencies of `output`. */
    bool *is_used = mem_calloc(rules->outputs.count, sizeof *is_used);
    is_used[output] = true;
    for (size_t i = rules->derived.count; i--;) {
        const struct derived_column *derived = &rules->derived.items[i];
        for (size_t j = 0; is_used[derived->output] && j < derived->formula->columns.count; j++)
            is_used[derived->formula->columns.items[j]] = true;
    }
    bool is_part = is_used[part];
    free(is_used);
    return is_part;
}

/* Returns true if `option` is unset in `spec`, in which case every cell that requires `option`
 * fails to parse. */
static bool is_unset_parse_option(const struct value_spec *spec, const char *option)
{
    const struct {
        const char *name;
        bool is_set;
    } options[] = {
        {"order", spec->order},       {"formats", false},       {"decimal", spec->decimal},
        {"negative", spec->negative}, {"round", spec->round},   {"symbols", false},
        {"currency", spec->currency}, {"region", spec->region},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(options[i].name, option) == 0)
            return !options[i].is_set;
    return false;
}

static void add_listed_values(struct open_question *open, const struct rule_key *option)
{
    struct buf folded = {};
    for (size_t i = 0; i < open->question->answers.count; i++) {
        struct error ignored;
        cJSON *list = value_parser_parse_text(option, open->question->answers.items[i], &ignored);
        JSON_EACH(value, list) {
            folded.len = 0;
            unicode_add_folded_text(&folded, str_strip(str_from_cstr(value->valuestring)));
            dict_add_key(&open->values, buf_get_str(&folded));
        }
        cJSON_Delete(list);
    }
    buf_free(&folded);
}

static enum question_scope compute_column_scope(const struct rules *rules,
                                                struct open_question *open, const char *option)
{
    const struct column_rule *column = &rules->columns.items[open->column_index];
    if (is_unset_parse_option(&column->spec, option))
        return column->on_error == FATE_QUARANTINED ? SCOPE_NO_ROWS : SCOPE_ALL_ROWS;
    if (str_starts_with(str_from_cstr(option), STR("currency")) &&
        !is_dependency_of_output(rules, column->output, rules->stake))
        return SCOPE_NO_ROWS;
    if (strcmp(option, "drop_values") == 0 || strcmp(option, "values") == 0)
        add_listed_values(open, key_find(&section_column, str_from_cstr(option)));
    return open->values.keys.count ? SCOPE_LISTED_VALUES : SCOPE_FILLED_CELLS;
}

static enum question_scope compute_question_scope(const struct rules *rules,
                                                  struct open_question *open)
{
    const char *key = open->question->key;
    const char *dot = strrchr(key, '.');
    if (dot && key_find(&section_column, str_from_cstr(dot + 1))) {
        char *name = str_dup((struct str){key, (size_t)(dot - key)});
        open->column_index = rules_find_column(rules, name);
        free(name);
    }
    if (dot && open->column_index != NONE)
        return compute_column_scope(rules, open, dot + 1);
    if ((strcmp(key, "input.short_rows") == 0 && !rules->input.pad_short_rows) ||
        (strcmp(key, "input.long_rows") == 0 && !rules->input.join_long_rows))
        return SCOPE_NO_ROWS;
    return strcmp(key, "input.encoding") == 0 ? SCOPE_DECODED_ROWS : SCOPE_ALL_ROWS;
}

struct question_holds *question_holds_new(const struct rules *rules)
{
    struct question_holds *holds = mem_calloc(1, sizeof *holds);
    holds->rules = rules;
    holds->questions = mem_calloc(rules->questions.count, sizeof *holds->questions);
    for (size_t i = 0; i < rules->questions.count; i++) {
        struct open_question *open = &holds->questions[i];
        *open =
            (struct open_question){.question = &rules->questions.items[i], .column_index = NONE};
        open->scope = compute_question_scope(rules, open);
    }
    return holds;
}

void question_holds_free(struct question_holds *holds)
{
    if (!holds)
        return;
    for (size_t i = 0; i < holds->rules->questions.count; i++)
        dict_free(&holds->questions[i].values);
    for (size_t i = 0; i < COUNT_OF(holds->counters); i++) {
        free(holds->counters[i].row_counts);
        buf_free(&holds->counters[i].folded);
    }
    free(holds->questions);
    free(holds);
}

static bool requires_row_scan(const struct open_question *open)
{
    return open->scope == SCOPE_FILLED_CELLS || open->scope == SCOPE_LISTED_VALUES;
}

bool question_holds_requires_row_scan(const struct question_holds *holds)
{
    for (size_t i = 0; i < holds->rules->questions.count; i++)
        if (requires_row_scan(&holds->questions[i]))
            return true;
    return false;
}

static bool is_cell_affected(const struct open_question *open, const struct value *value,
                             struct buf *folded)
{
    if (open->scope == SCOPE_FILLED_CELLS)
        return !(value->flags & VALUE_EMPTY);
    folded->len = 0;
    unicode_add_folded_text(folded, str_strip(value->trimmed));
    return dict_find_key(&open->values, buf_get_str(folded)) != DICT_ABSENT;
}

void question_holds_count_row(struct question_holds *holds, size_t worker, const struct row *row)
{
    struct question_counter *counter = &holds->counters[worker];
    size_t question_count = holds->rules->questions.count;
    if (row->fate != FATE_CLEAN || !row->has_values)
        return;
    if (!counter->row_counts)
        counter->row_counts = mem_calloc_cache_aligned(question_count, sizeof *counter->row_counts);
    for (size_t i = 0; i < question_count; i++) {
        const struct open_question *open = &holds->questions[i];
        if (requires_row_scan(open))
            counter->row_counts[i] +=
                is_cell_affected(open, &row->values[open->column_index], &counter->folded);
    }
}

static bool has_decoded_input(const struct pass_stats *stats)
{
    for (size_t i = 0; i < stats->inputs.count; i++)
        if (!str_starts_with(str_from_cstr(stats->inputs.items[i].encoding), STR("utf-")) &&
            !stats->inputs.items[i].sheet)
            return true;
    return false;
}

static uint64_t count_affected_rows(const struct question_holds *holds, size_t index,
                                    const struct pass_stats *stats)
{
    enum question_scope scope = holds->questions[index].scope;
    if (scope == SCOPE_ALL_ROWS || (scope == SCOPE_DECODED_ROWS && has_decoded_input(stats)))
        return stats->rows[FATE_CLEAN];
    uint64_t row_count = 0;
    for (size_t i = 0; i < COUNT_OF(holds->counters); i++)
        row_count += holds->counters[i].row_counts ? holds->counters[i].row_counts[index] : 0;
    return row_count;
}

void question_holds_finish(const struct question_holds *holds, struct pass_stats *stats)
{
    for (size_t i = 0; i < holds->rules->questions.count; i++) {
        const struct open_question *open = &holds->questions[i];
        uint64_t row_count = count_affected_rows(holds, i, stats);
        if (!row_count)
            continue;
        struct buf message = {};
        buf_printf(&message, "The open question on %s affects ", open->question->key);
        buf_add_count_and_noun(&message, row_count, "clean row");
        buf_add_char(&message, '.');
        holds_add(
            stats,
            (struct hold){.kind = HOLD_QUESTION,
                          .key = open->question->key,
                          .column = open->column_index == NONE
                                        ? ""
                                        : holds->rules->columns.items[open->column_index].name,
                          .advice = "Answer it with decide set or in the review, then replay."},
            &message);
    }
}
