/* suggestion_context.c - caches the samples, matchers and spec variants of a run across
 * suggestion requests. */
#include <stdlib.h>

#include "state/groups.h"
#include "suggest/suggestion_request.h"
#include "value/builtin.h"

enum {
    /* Consecutive clean rows per sample position; sequential reads are faster than seeks. */
    SAMPLE_RUN_LENGTH = 16
};

struct suggestion_context *suggestion_context_new(struct run *run)
{
    struct suggestion_context *suggester = mem_calloc(1, sizeof *suggester);
    suggester->run = run;
    suggester->pattern_matcher = matcher_new();
    suggester->matchers =
        arena_calloc(&suggester->arena, run->rules->columns.count + run->rules->lookups.count,
                     sizeof(struct fuzzy_matcher *));
    return suggester;
}

void suggestion_context_free(struct suggestion_context *suggester)
{
    if (!suggester)
        return;
    const struct rules *rules = suggester->run->rules;
    for (size_t i = 0; i < rules->columns.count + rules->lookups.count; i++)
        if (suggester->matchers[i])
            fuzzy_matcher_free(suggester->matchers[i]);
    for (size_t i = 0; i < suggester->variants.count; i++) {
        if (suggester->variants.items[i]->reader)
            value_reader_free(suggester->variants.items[i]->reader);
        spec_release(&suggester->variants.items[i]->spec);
    }
    free(suggester->variants.items);
    free((void *)suggester->problems.items);
    preview_close(suggester->pending_preview);
    matcher_free(suggester->pattern_matcher);
    dict_free(&suggester->variant_keys);
    buf_free(&suggester->scratch);
    arena_free(&suggester->arena);
    free(suggester);
}

void suggestion_context_invalidate_pending_rules(struct suggestion_context *suggester)
{
    preview_close(suggester->pending_preview);
    suggester->pending_preview = nullptr;
    suggester->is_pending_preview_loaded = false;
}

/* Returns the row that maps `value` in the table of `column` in `rules`, or null. */
static const struct mapping_row *find_column_mapping_row(struct suggestion_context *suggester,
                                                         const struct rules *rules,
                                                         const char *column, struct str value)
{
    size_t field = rules_find_column(rules, column);
    const struct mapping *table = field == NONE ? nullptr : rules->columns.items[field].spec.map;
    const struct mapping_row *row = nullptr;
    struct buf scratch = {};
    if (table)
        mapping_match_text(table, value, suggester->pattern_matcher, &scratch, &row);
    buf_free(&scratch);
    return row;
}

bool request_omits_value(struct suggestion_request *request, struct str value)
{
    struct suggestion_context *suggester = request->suggester;
    struct error ignored; /* a price or a replay reports it */
    if (request->group->value_count == 1)
        return false;
    if (!suggester->is_pending_preview_loaded)
        suggester->pending_preview = preview_open(suggester->run, nullptr, 0, &ignored);
    suggester->is_pending_preview_loaded = true;
    if (!suggester->pending_preview)
        return false;
    const char *column = request->column->name;
    const struct mapping_row *old_row =
        find_column_mapping_row(suggester, suggester->run->rules, column, value);
    const struct mapping_row *new_row =
        find_column_mapping_row(suggester, suggester->pending_preview->rules, column, value);
    return new_row && !(old_row && str_equal(old_row->to, new_row->to));
}

struct problem_evidence *request_get_problem_evidence(struct suggestion_request *request)
{
    struct suggestion_context *suggester = request->suggester;
    const struct group *group = request->group;
    if (request->failed)
        return nullptr;
    LIST_EACH(known, suggester->problems)
        if ((*known)->group.fate == group->fate && (*known)->group.reason == group->reason &&
            strcmp((*known)->group.column, group->column) == 0)
            return *known;
    const struct group_query query = {.level = LEVEL_PROBLEM,
                                      .fate = group->fate,
                                      .reason = group->reason,
                                      .column = group->column};
    struct group_list list = {};
    struct problem_evidence *problem = arena_calloc(&suggester->arena, 1, sizeof *problem);
    request->failed = !index_list_groups(suggester->run->index, &query, &list, request->error) ||
                      !index_read_group(suggester->run->index,
                                        list.count ? group_list_get_id(&list, 0) : group->id,
                                        &suggester->arena, &problem->group, request->error);
    free(list.ids);
    return request->failed ? nullptr : (*LIST_ADD(suggester->problems) = problem);
}

static void store_clean_row(struct suggestion_context *suggester, const struct row *row)
{
    size_t width = suggester->run->rules->columns.count;
    struct clean_cell *cells = suggester->clean_cells + suggester->clean_row_count++ * width;
    for (size_t i = 0; i < width; i++) {
        const struct value *value = &row->values[i];
        if (!value->reason && !(value->flags & VALUE_EMPTY))
            cells[i] =
                (struct clean_cell){arena_copy_str(&suggester->arena, value->trimmed),
                                    arena_copy_str(&suggester->arena, value->text), value->number};
    }
}

size_t request_sample_clean_rows(struct suggestion_request *request)
{
    struct suggestion_context *suggester = request->suggester;
    if (suggester->has_clean_rows)
        return suggester->clean_row_count;
    uint64_t total = suggester->run->record->rows[FATE_CLEAN];
    size_t count = total < SAMPLE_CLEAN_ROWS_MAX ? total : SAMPLE_CLEAN_ROWS_MAX;
    suggester->has_clean_rows = true;
    suggester->clean_cells = arena_calloc(&suggester->arena, count * request->rules->columns.count,
                                          sizeof(struct clean_cell));
    for (size_t i = 0; i < count && !request->failed; i++) {
        uint64_t ordinal = groups_get_sample_index(i - i % SAMPLE_RUN_LENGTH, count, total) +
                           i % SAMPLE_RUN_LENGTH;
        struct row_location location = {};
        request->failed =
            !index_locate_clean_row(suggester->run->index, ordinal, &location, request->error);
        const struct row *row = request_read_row(request, location);
        if (row && row->has_values)
            store_clean_row(suggester, row);
    }
    return suggester->clean_row_count;
}

const struct clean_cell *context_get_clean_cell(const struct suggestion_context *suggester,
                                                size_t row, size_t field)
{
    return &suggester->clean_cells[row * suggester->run->rules->columns.count + field];
}

struct spec_variant *context_get_spec_variant(struct suggestion_context *suggester, struct str key,
                                              const struct value_spec *spec)
{
    size_t index = dict_add_key(&suggester->variant_keys, key);
    if (index < suggester->variants.count)
        return suggester->variants.items[index];
    struct spec_variant *variant = arena_calloc(&suggester->arena, 1, sizeof *variant);
    struct error ignored_error; /* an invalid setting is not suggested */
    *LIST_ADD(suggester->variants) = variant;
    variant->spec = *spec;
    variant->spec.prepared = nullptr;
    variant->spec.formats = text_list_copy(&suggester->arena, variant->spec.formats);
    variant->spec.symbols = text_list_copy(&suggester->arena, variant->spec.symbols);
    if (spec_prepare(&variant->spec, &ignored_error))
        variant->reader = value_reader_new(&variant->spec);
    return variant;
}

const struct clean_cell_result *request_evaluate_clean_rows(struct suggestion_request *request,
                                                            struct spec_variant *variant)
{
    if (variant->clean_results)
        return variant->clean_results;
    size_t count = request_sample_clean_rows(request);
    variant->clean_results =
        arena_calloc(&request->suggester->arena, count, sizeof *variant->clean_results);
    for (size_t i = 0; i < count; i++) {
        const struct clean_cell *cell =
            context_get_clean_cell(request->suggester, i, request->field);
        struct value value = spec_variant_parse(variant, cell->trimmed);
        variant->clean_results[i] = (struct clean_cell_result){
            value_matches_convention(&value), !cell->text.len || str_equal(value.text, cell->text)};
    }
    return variant->clean_results;
}

static void add_builtin_spellings(struct fuzzy_matcher *matcher, struct builtin_table table)
{
    for (size_t i = 0; i < table.count; i++)
        fuzzy_matcher_add_spelling(matcher, str_from_cstr(table.rows[i].spelling),
                                   str_from_cstr(table.rows[i].code), 0);
}

struct fuzzy_matcher *context_get_column_matcher(struct suggestion_context *suggester, size_t field)
{
    if (suggester->matchers[field])
        return suggester->matchers[field];
    const struct value_spec *spec = &suggester->run->rules->columns.items[field].spec;
    struct fuzzy_matcher *matcher = suggester->matchers[field] = fuzzy_matcher_new();
    for (size_t i = 0; i < spec->values.count; i++)
        fuzzy_matcher_add_spelling(matcher, str_from_cstr(spec->values.items[i]),
                                   str_from_cstr(spec->values.items[i]), 0);
    for (size_t i = 0; spec->map && i < spec->map->rows.count; i++) {
        const struct mapping_row *row = &spec->map->rows.items[i];
        if (!row->to.len)
            continue;
        fuzzy_matcher_add_spelling(matcher, row->to, row->to, 0);
        fuzzy_matcher_add_spelling(matcher, row->from, row->to, 0);
    }
    add_builtin_spellings(matcher, builtin_get_table(spec->builtin));
    add_builtin_spellings(matcher, builtin_get_ambiguous_table(spec->builtin));
    for (size_t i = 0; i < suggester->clean_row_count; i++) {
        struct str text = context_get_clean_cell(suggester, i, field)->text;
        if (text.len)
            fuzzy_matcher_add_spelling(matcher, text, text, 1);
    }
    return matcher;
}

struct fuzzy_matcher *context_get_lookup_matcher(struct suggestion_context *suggester,
                                                 size_t lookup)
{
    const struct rules *rules = suggester->run->rules;
    const struct dict *keys = &rules->lookups.items[lookup].keys;
    struct fuzzy_matcher **matcher = &suggester->matchers[rules->columns.count + lookup];
    if (*matcher)
        return *matcher;
    *matcher = fuzzy_matcher_new();
    for (size_t i = 0; i < keys->keys.count; i++)
        fuzzy_matcher_add_spelling(*matcher, keys->keys.items[i], keys->keys.items[i], 0);
    return *matcher;
}
