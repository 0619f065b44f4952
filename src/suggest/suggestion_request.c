#include "suggest/suggestion_request.h"

#include <stdlib.h>

#include "base/truncate.h"
#include "engine/row/parse_cells.h"
#include "state/groups.h"

enum {
    DISPLAY_CHARACTERS_MAX = 40 /* maximum characters of user text in a title or in evidence */
};

const char *request_truncate_text(struct suggestion_request *request, struct str text)
{
    struct buf *scratch = &request->suggester->scratch;
    scratch->len = 0;
    truncate_append_text(scratch, text, DISPLAY_CHARACTERS_MAX);
    return arena_copy_str(&request->out->arena, buf_get_str(scratch)).ptr;
}

struct str request_get_value(struct suggestion_request *request, uint64_t index)
{
    struct group value = *request->group;
    if (value.level != LEVEL_VALUE && !request->failed)
        request->failed = !index_read_group(request->suggester->run->index,
                                            request->group->first_value + (int64_t)index,
                                            &request->out->arena, &value, request->error);
    return arena_copy_str(&request->out->arena, request->failed ? STR("") : value.value);
}

size_t request_get_row_count(const struct suggestion_request *request)
{
    return request->group->member_count < SAMPLE_ROWS_MAX ? request->group->member_count
                                                          : SAMPLE_ROWS_MAX;
}

const struct row *request_read_row(struct suggestion_request *request, struct row_location location)
{
    struct run_rows *rows =
        request->failed ? nullptr : run_get_rows(request->suggester->run, request->error);
    const struct row *row = rows ? run_rows_read(rows, location, request->error) : nullptr;
    request->failed = !row;
    return row;
}

const struct row *request_read_sample_row(struct suggestion_request *request, size_t index)
{
    struct row_location location = {};
    uint64_t member = groups_get_sample_index(index, request_get_row_count(request),
                                              request->group->member_count);
    request->failed =
        request->failed || !index_read_member(request->suggester->run->index, request->group,
                                              member, &location, request->error);
    return request_read_row(request, location);
}

void request_load_row_values(struct suggestion_request *request)
{
    static_assert(SAMPLE_ROWS_MAX <= SAMPLE_VALUES_MAX);
    struct arena *arena = &request->out->arena;
    size_t row_count = request_get_row_count(request);
    struct decimal *factors = arena_calloc(arena, row_count, sizeof *factors);
    request->contexts = arena_calloc(arena, row_count, sizeof *request->contexts);
    request->value_count = 0;
    for (size_t i = 0; i < row_count; i++) {
        const struct row *row = request_read_sample_row(request, i);
        if (!row || !row->has_values)
            continue;
        struct value_context *context = &request->contexts[request->value_count];
        request->values[request->value_count++] =
            arena_copy_str(arena, row->values[request->field].trimmed);
        cells_apply_units(request->column, row->values, context, &factors[i]);
        context->currency = arena_copy_str(arena, context->currency);
        if (context->factor) {
            factors[i] = *context->factor;
            context->factor = &factors[i];
        }
    }
}

struct decision request_make_map_decision(struct suggestion_request *request, struct str from,
                                          struct str to, const char *factor)
{
    struct arena *arena = &request->out->arena;
    const char **values = arena_calloc(arena, 1, sizeof *values);
    *values = arena_copy_str(arena, from).ptr;
    return (struct decision){.kind = DECISION_MAP,
                             .column = request->column->name,
                             .values = {values, 1},
                             .value = arena_copy_str(arena, to).ptr,
                             .factor = factor};
}

struct decision request_make_set_decision(struct suggestion_request *request, const char *option,
                                          const char *value)
{
    return (struct decision){.kind = DECISION_SET,
                             .key = request_format(request, "%s.%s", request->column->name, option),
                             .value = value};
}

struct decision request_make_append_decision(struct suggestion_request *request, const char *option,
                                             cJSON *items)
{
    const char *json = json_print(&request->out->arena, items);
    struct decision decision =
        request_make_set_decision(request, option, request_format(request, "+%s", json));
    cJSON_Delete(items);
    return decision;
}

struct suggestion *request_add_suggestion(struct suggestion_request *request, const char *title,
                                          bool is_guess, const struct decision *decisions,
                                          size_t count)
{
    struct suggestions *out = request->out;
    struct decision *copies = arena_calloc(&out->arena, count, sizeof *copies);
    memcpy(copies, decisions, count * sizeof *copies);
    struct suggestion *slot = LIST_ADD(out->list);
    for (; !is_guess && slot > out->list.items && slot[-1].is_guess; slot--)
        *slot = slot[-1];
    *slot = (struct suggestion){
        .title = title,
        .evidence = arena_copy_str(&out->arena, str_strip(buf_get_str(&request->evidence))).ptr,
        .short_label = is_guess ? request_format(request, "%s (a guess)", title) : title,
        .is_guess = is_guess,
        .decisions = copies,
        .decision_count = count};
    request->evidence.len = 0;
    return slot;
}

void request_add_single_suggestion(struct suggestion_request *request, const char *title,
                                   bool is_guess, struct decision decision)
{
    request_add_suggestion(request, title, is_guess, &decision, 1);
}

struct value spec_variant_parse(const struct spec_variant *variant, struct str text)
{
    struct value value;
    value_read(variant->reader, cell_wrap_str(text), nullptr, &value);
    return value;
}

bool value_matches_convention(const struct value *value)
{
    return !(value->flags & VALUE_CONTRADICTS_FORMAT) &&
           (!value->reason || reason_get_info(value->reason)->waivable);
}

static bool is_parsed_value(const struct suggestion_request *request, const struct value *value)
{
    if (value->reason == request->group->reason || (value->flags & VALUE_EMPTY))
        return false;
    return !value->reason || value->reason == REASON_NOT_PLAIN ||
           reason_get_info(value->reason)->waivable;
}

struct variant_result request_try_variant(struct suggestion_request *request, const char *option,
                                          const char *setting, const struct value_spec *spec)
{
    struct buf *key = &request->suggester->scratch;
    key->len = 0;
    buf_add_bytes(key, &request->field, sizeof request->field);
    buf_add_cstr(key, option);
    buf_add_cstr(key, setting);
    struct variant_result result = {
        .variant = context_get_spec_variant(request->suggester, buf_get_str(key), spec)};
    for (size_t i = 0; result.variant->reader && i < request->value_count; i++) {
        struct value value;
        value_read(result.variant->reader, cell_wrap_str(request->values[i]),
                   request->contexts ? &request->contexts[i] : nullptr, &value);
        if (!is_parsed_value(request, &value))
            continue;
        result.passed_count += !value.reason;
        if (result.parsed_count++)
            continue;
        result.from = request->values[i];
        result.to = arena_copy_str(&request->out->arena, value.text);
        result.number = value.number;
    }
    return result;
}

void request_describe_result(struct suggestion_request *request,
                             const struct variant_result *result)
{
    buf_printf(&request->evidence, "\"%s\" would be %.*s. ",
               request_truncate_text(request, result->from), STR_ARG(result->to));
    if (result->parsed_count < request->value_count)
        buf_printf(&request->evidence, "This reads only %zu of the %zu values tried. ",
                   result->parsed_count, request->value_count);
}
