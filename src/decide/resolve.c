/* resolve.c - converts a requested decision to its journal record and description. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "decide/decide_internal.h"
#include "rules/edit/edit.h"
#include "rules/examples.h"
#include "state/alerts.h"

enum {
    LISTED_VALUES_MAX = 3
};

static bool is_valid_utf8(const char *text)
{
    return unicode_is_valid(str_from_cstr(text));
}

static bool check_encoding(const struct decision *decision, struct error *error)
{
    bool valid = is_valid_utf8(decision->column) && is_valid_utf8(decision->key) &&
                 is_valid_utf8(decision->value) && is_valid_utf8(decision->note);
    for (size_t i = 0; i < decision->values.count; i++)
        valid = valid && is_valid_utf8(decision->values.items[i]);
    return valid || error_set(error, STATUS_USAGE,
                              "The decision contains text that is not UTF-8. Type it again in a "
                              "terminal that uses UTF-8.");
}

static void describe_values(struct buf *description, struct text_list values)
{
    size_t listed_count = values.count > LISTED_VALUES_MAX + 1 ? LISTED_VALUES_MAX : values.count;
    for (size_t i = 0; i < listed_count; i++)
        buf_printf(description, "%s\"%s\"", text_list_get_separator(i, values.count, " and "),
                   values.items[i]);
    if (listed_count < values.count) {
        buf_add_cstr(description, " and ");
        buf_add_count_and_noun(description, values.count - listed_count, "more value");
    }
}

static bool resolve_map_decision(struct journal_decision *record, struct buf *description,
                                 struct error *error)
{
    struct decimal factor;
    if (!record->values.count)
        return error_set(error, STATUS_USAGE, "Name at least one value to map.");
    if (*record->factor && !decimal_parse(str_from_cstr(record->factor), &factor))
        return error_set(error, STATUS_USAGE,
                         "The factor \"%s\" is not a plain number. Write it as 1, -1 or 0.01.",
                         record->factor);
    static const char *const openings[MATCH_KIND_COUNT] = {"Map ", "Map values that start with ",
                                                           "Map values that contain ",
                                                           "Map values that match "};
    buf_add_cstr(description, openings[record->match]);
    describe_values(description, record->values);
    if (*record->value)
        buf_printf(description, " to \"%s\"", record->value);
    else
        buf_add_cstr(description, " to no value");
    buf_printf(description, " in %s", record->column);
    if (*record->factor)
        buf_printf(description, ", with factor %s", record->factor);
    return true;
}

static void describe_mapping_removal(struct buf *description, const struct journal_decision *record)
{
    buf_add_cstr(description, "Remove the ");
    if (record->match != MATCH_EXACT)
        buf_printf(description, "%s ", match_kind_get_name(record->match));
    buf_add_noun(description, record->values.count, "mapping");
    buf_add_cstr(description, " of ");
    describe_values(description, record->values);
    buf_printf(description, " in %s", record->column);
}

/* Moves the example input from `record->value` to `record->values`, and sets `record->value` to the
 * cleaned result under the account's pending decisions. */
static bool resolve_example_decision(struct run *run, struct arena *arena,
                                     struct journal_decision *record, struct buf *description,
                                     struct error *error)
{
    struct preview *preview = preview_open(run, nullptr, 0, error);
    if (!preview)
        return false;
    const char *input = record->value;
    record->values = text_list_copy(arena, (struct text_list){&input, 1});
    size_t column = rules_find_column(preview->rules, record->column);
    if (column != NONE)
        record->value = examples_compute_result(&preview->rules->columns.items[column].spec,
                                                str_from_cstr(input), arena);
    preview_close(preview);
    if (column == NONE)
        return error_set(error, STATUS_USAGE,
                         "The rules do not declare a column \"%s\". Check the name, or set its "
                         "type first.",
                         record->column);
    buf_printf(description, "Expect \"%s\" in %s to give \"%s\"", input, record->column,
               record->value);
    return true;
}

static bool resolve_drop_always_decision(struct run *run, const struct decision *decision,
                                         struct arena *arena, struct resolved_decision *resolved,
                                         struct buf *description, struct error *error)
{
    struct journal_decision *record = &resolved->record;
    if (!record->values.count &&
        !decide_resolve_rows(run, decision, arena, resolved, description, error))
        return false;
    if (record->values.count > DECIDE_DROP_VALUES_MAX)
        return error_set(error, STATUS_USAGE,
                         "These rows have more than %d different values. To drop them always, set"
                         " %s.on_error to drop.",
                         DECIDE_DROP_VALUES_MAX, record->column);
    description->len = 0;
    buf_add_cstr(description, "Always drop rows with ");
    describe_values(description, record->values);
    buf_printf(description, " in %s", record->column);
    return true;
}

static bool resolve_publish_decision(struct run *run, struct arena *arena,
                                     struct journal_decision *record, struct buf *description,
                                     struct error *error)
{
    const struct journal_run *held_run = run->record->held ? run->record : run->delivery->last;
    if (!run->delivery->last->held)
        return error_set(error, STATUS_USAGE,
                         "This delivery is already published, by run %" PRId64
                         ". There is nothing to release.",
                         run->delivery->last->number);
    struct report *report = run_load_report(run->workspace, held_run, error);
    if (!report)
        return false;
    size_t count = report->holds.count;
    const char **keys = arena_calloc(arena, count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = arena_strdup(arena, report->holds.items[i].key);
    buf_printf(description, "Publish run %" PRId64 " despite this: %s", held_run->number,
               count ? report->holds.items[0].message : "");
    if (count > 1) {
        buf_add_cstr(description, " Also despite ");
        buf_add_count_and_noun(description, count - 1, "other cause");
    }
    if (description->ptr[description->len - 1] == '.')
        description->len--;
    record->run = held_run->number;
    record->values = (struct text_list){keys, count};
    report_free(report);
    return true;
}

/* Adds the keys of the alerts in `list` to `keys`, and describes the alerts in `message`. Skips a
 * key that is not in `allowed_keys`, unless that is empty. */
static void collect_alert_keys(const cJSON *list, struct text_list allowed_keys, struct dict *keys,
                               struct buf *message)
{
    JSON_EACH(alert, list) {
        size_t known_count = keys->keys.count;
        const char *key = json_get_text(alert, "key");
        if ((allowed_keys.count && !text_list_contains(allowed_keys, key)) ||
            dict_add_key(keys, str_from_cstr(key)) < known_count)
            continue;
        buf_add_cstr(message, known_count ? ", " : "Dismiss ");
        if (json_get_count(alert, "run"))
            buf_printf(message, "the drift of run %" PRIu64, json_get_count(alert, "run"));
        else
            buf_printf(message, "the refusal of %s", json_get_text(alert, "name"));
    }
}

/* Resolves a dismissal of the alerts of `kind`: "drift", "refusals", or null for both. If
 * `record->values` is not empty, it lists the keys of the only alerts to dismiss. `current` is the
 * current run of the selected delivery, or null if there is none. */
static bool resolve_alert_dismissal(struct workspace *workspace, const struct journal_run *current,
                                    const char *kind, struct arena *arena,
                                    struct journal_decision *record, struct buf *message,
                                    struct error *error)
{
    static const char *const kinds[] = {"drift", "refusals"};
    if (kind && strcmp(kind, kinds[0]) != 0 && strcmp(kind, kinds[1]) != 0)
        return error_set(error, STATUS_USAGE,
                         "decide dismiss takes drift, refusals or no argument, not \"%s\".", kind);
    cJSON *alerts = alerts_read(workspace, error);
    if (!alerts)
        return false;
    struct dict keys = {};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!kind || strcmp(kind, kinds[i]) == 0)
            collect_alert_keys(json_get_member(alerts, kinds[i]), record->values, &keys, message);
    const char **items = arena_calloc(arena, keys.keys.count, sizeof *items);
    for (size_t i = 0; i < keys.keys.count; i++)
        items[i] = arena_copy_str(arena, keys.keys.items[i]).ptr;
    record->column = "";
    record->values = (struct text_list){items, keys.keys.count};
    dict_free(&keys);
    cJSON_Delete(alerts);
    if (record->values.count)
        return true;
    if (kind || !current || current->held)
        return error_set(error, STATUS_USAGE,
                         "There is nothing to dismiss: rowcall status shows no %s.",
                         kind ? kind : "drift or refusals");
    return error_set(error, STATUS_USAGE,
                     "This delivery is published, by run %" PRId64
                     ", so it cannot be dismissed. Drop its rows instead.",
                     current->number);
}

static bool resolve_row_decision(struct run *run, const struct decision *decision,
                                 struct arena *arena, struct resolved_decision *resolved,
                                 struct buf *description, struct error *error)
{
    static const char *const verbs[DECISION_KIND_COUNT] = {
        [DECISION_FIX] = "Fix ",
        [DECISION_DROP] = "Drop ",
        [DECISION_WAIVE] = "Waive ",
        [DECISION_PREFER] = "Prefer ",
    };
    buf_add_cstr(description, verbs[decision->kind]);
    if (!decide_resolve_rows(run, decision, arena, resolved, description, error))
        return false;
    if (decision->kind == DECISION_FIX)
        buf_printf(description, ": %s is \"%s\"",
                   str_equal(str_from_cstr(decision->column), str_from_cstr(WHOLE_ROW))
                       ? "the whole line"
                       : resolved->record.column,
                   resolved->record.value);
    return decision->kind != DECISION_PREFER ||
           decide_resolve_preference(run, arena, resolved, description, error);
}

static bool resolve_decision_by_kind(struct run *run, const struct decision *decision,
                                     struct arena *arena, struct resolved_decision *resolved,
                                     struct buf *description, struct error *error)
{
    struct journal_decision *record = &resolved->record;
    switch (decision->kind) {
    case DECISION_MAP:
        return resolve_map_decision(record, description, error);
    case DECISION_UNMAP:
        describe_mapping_removal(description, record);
        return true;
    case DECISION_REPAIR:
        return decide_resolve_repairs(run, decision, arena, resolved, description, error);
    case DECISION_EXAMPLE:
        return resolve_example_decision(run, arena, record, description, error);
    case DECISION_SET:
        if (edit_get_append_operand(record->value))
            buf_printf(description, "Add %s to %s", edit_get_append_operand(record->value),
                       record->column);
        else
            buf_printf(description, "Set %s to %s", record->column,
                       *record->value ? record->value : "\"\"");
        return true;
    case DECISION_UNSET:
        buf_printf(description, "Unset %s", record->column);
        return true;
    case DECISION_DROP_ALWAYS:
        return resolve_drop_always_decision(run, decision, arena, resolved, description, error);
    case DECISION_SAME:
    case DECISION_DISTINCT:
        return decide_resolve_answer(run, decision, arena, resolved, description, error);
    case DECISION_PUBLISH:
        return resolve_publish_decision(run, arena, record, description, error);
    case DECISION_DISMISS:
        if (decide_dismisses_alerts(run, decision))
            return resolve_alert_dismissal(run->workspace, run->delivery->current, decision->column,
                                           arena, record, description, error);
        buf_printf(description, "Set delivery %" PRId64 " (%s) aside, unpublished",
                   run->delivery->number, run->delivery->first_name);
        return true;
    default:
        return resolve_row_decision(run, decision, arena, resolved, description, error);
    }
}

/* Returns the members of a journal record that do not depend on a run. */
static struct journal_decision make_decision_record(const struct decision *decision,
                                                    struct arena *arena)
{
    return (struct journal_decision){
        .kind = decision->kind,
        .note = arena_copy_str(arena, str_strip(str_from_cstr(decision->note))).ptr,
        .values = text_list_copy(arena, decision->values),
        .value = arena_strdup(arena, decision->value),
        .match = decision->match,
        .source = arena_strdup_or_null(arena, decision->source),
        .factor = arena_strdup(arena, decision->factor),
        .user = "",
        .replaced_json = "",
    };
}

static bool resolve_decision(struct run *run, const struct decision *decision, struct arena *arena,
                             struct resolved_decision *resolved, struct error *error)
{
    size_t column = decision->column ? rules_find_column(run->rules, decision->column) : NONE;
    const char *column_name =
        column != NONE ? run->rules->columns.items[column].name : decision->column;
    resolved->record = make_decision_record(decision, arena);
    resolved->record.run = run->record->number;
    resolved->record.delivery = run->delivery->number;
    resolved->record.column = arena_strdup(arena, decision->key ? decision->key : column_name);
    struct buf description = {};
    bool ok = check_encoding(decision, error) &&
              resolve_decision_by_kind(run, decision, arena, resolved, &description, error);
    resolved->record.description = arena_consume_buf(arena, &description);
    return ok;
}

bool decide_resolve_dismissal_without_run(struct workspace *workspace,
                                          const struct decision *decision, struct arena *arena,
                                          struct journal_decision *record, struct error *error)
{
    *record = make_decision_record(decision, arena);
    struct buf description = {};
    bool ok = check_encoding(decision, error) &&
              resolve_alert_dismissal(workspace, nullptr, decision->column, arena, record,
                                      &description, error);
    record->description = arena_consume_buf(arena, &description);
    return ok;
}

struct resolved_decision *decide_resolve_decisions(struct run *run,
                                                   const struct decision *decisions, size_t count,
                                                   struct arena *arena, struct error *error)
{
    struct resolved_decision *resolved = arena_calloc(arena, count, sizeof *resolved);
    for (size_t i = 0; i < count; i++)
        if (!resolve_decision(run, &decisions[i], arena, &resolved[i], error)) {
            decide_free_resolved_decisions(resolved, count);
            return nullptr;
        }
    return resolved;
}

void decide_free_resolved_decisions(struct resolved_decision *resolved, size_t count)
{
    for (size_t i = 0; resolved && i < count; i++)
        free(resolved[i].rows.items);
}
