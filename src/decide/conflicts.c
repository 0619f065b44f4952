/* conflicts.c - detects conflicts between a decision and other accounts' pending decisions. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "decide/decide_internal.h"
#include "rules/edit/edit.h"
#include "store/journal/journal_write.h"
#include "value/trim.h"

struct str decide_make_value_key(struct str value, struct buf *key)
{
    struct buf scratch = {};
    key->len = 0;
    unicode_add_folded_text(key, trim_text(value, &scratch));
    buf_free(&scratch);
    return buf_get_str(key);
}

static bool has_common_value(struct text_list a, struct text_list b)
{
    struct dict seen = {};
    struct buf key = {};
    for (size_t i = 0; i < a.count; i++)
        dict_add_key(&seen, decide_make_value_key(str_from_cstr(a.items[i]), &key));
    bool has_common = false;
    for (size_t i = 0; !has_common && i < b.count; i++)
        has_common = dict_find_key(&seen, decide_make_value_key(str_from_cstr(b.items[i]), &key)) !=
                     DICT_ABSENT;
    buf_free(&key);
    dict_free(&seen);
    return has_common;
}

static bool overwrites_extended_key(const struct journal_decision *set_decision,
                                    const struct journal_decision *extend_decision)
{
    char *key =
        mem_format_text("%s.%s", extend_decision->column,
                        decision_edits_mapping(extend_decision->kind) ? "map" : "drop_values");
    bool is_overwritten = edit_key_contains(set_decision->column, key);
    free(key);
    return is_overwritten;
}

bool decide_has_edit_overlap(const struct journal_decision *a, const struct journal_decision *b)
{
    if (!decision_edits_rules(a->kind) || !decision_edits_rules(b->kind) ||
        (a->kind == DECISION_EXAMPLE) != (b->kind == DECISION_EXAMPLE))
        return false;
    if (decision_sets_key(a->kind) && decision_sets_key(b->kind))
        return edit_key_contains(a->column, b->column) || edit_key_contains(b->column, a->column);
    if (decision_sets_key(a->kind) || decision_sets_key(b->kind))
        return decision_sets_key(a->kind) ? overwrites_extended_key(a, b)
                                          : overwrites_extended_key(b, a);
    return strcmp(a->column, b->column) == 0 && a->match == b->match &&
           has_common_value(a->values, b->values);
}

static bool has_same_effect(const struct journal_decision *a, const struct journal_decision *b)
{
    return a->kind == b->kind && strcmp(a->column, b->column) == 0 &&
           strcmp(a->value, b->value) == 0 && strcmp(a->factor, b->factor) == 0;
}

static bool is_delivery_decision(const struct journal_decision *decision)
{
    return decision->kind == DECISION_PUBLISH || decision_dismisses_delivery(decision);
}

/* Returns whether the decisions `a` and `b` conflict when applied to the same row. */
static bool has_row_contradiction(const struct journal_decision *a,
                                  const struct journal_decision *b)
{
    if (a->kind == DECISION_DROP || b->kind == DECISION_DROP)
        return a->kind != b->kind;
    if ((decision_is_answer(a->kind) && decision_is_answer(b->kind)) ||
        (a->kind == DECISION_REPAIR && b->kind == DECISION_FIX) ||
        (a->kind == DECISION_FIX && b->kind == DECISION_REPAIR))
        return a->kind != b->kind;
    return a->kind == DECISION_FIX && b->kind == DECISION_FIX &&
           strcmp(a->column, b->column) == 0 && !has_same_effect(a, b);
}

static bool has_common_row(const row_decision_list *a, const row_decision_list *b)
{
    struct dict locations = {};
    for (size_t i = 0; i < a->count; i++)
        dict_add_key(&locations, STR_BYTES(a->items[i].location));
    bool has_common = false;
    for (size_t i = 0; !has_common && i < b->count; i++)
        has_common = dict_find_key(&locations, STR_BYTES(b->items[i].location)) != DICT_ABSENT;
    dict_free(&locations);
    return has_common;
}

static bool check_row_conflict(struct workspace *workspace, const struct journal_decision *other,
                               const struct resolved_decision *resolved, const struct job *job,
                               bool *has_conflict, struct error *error)
{
    const struct journal_decision *record = &resolved->record;
    bool prefers_same_key = record->kind == DECISION_PREFER && other->kind == DECISION_PREFER &&
                            has_common_value(record->values, other->values);
    if (!prefers_same_key && !has_row_contradiction(record, other))
        return true;
    struct arena arena = {};
    row_decision_list rows = {};
    bool ok = journal_read_row_decisions(workspace->journal, (struct id_list){&other->id, 1}, job,
                                         &arena, &rows, nullptr, error);
    /* Two DECISION_PREFER decisions for one key conflict unless both select the same row. */
    *has_conflict = rows.count && has_common_row(&rows, &resolved->rows) != prefers_same_key;
    free(rows.items);
    arena_free(&arena);
    return ok;
}

bool decide_check_conflicts(struct workspace *workspace, const struct decision_list *list,
                            const struct resolved_decision *resolved, const struct job *job,
                            struct error *error)
{
    const struct journal_decision *record = &resolved->record;
    for (size_t i = 0; i < list->count; i++) {
        const struct journal_decision *other = &list->items[i];
        if (other->state != DECISION_PENDING || strcmp(other->user, record->user) == 0)
            continue;
        bool has_conflict = false;
        if (other->kind == DECISION_UNDO)
            has_conflict = decide_has_edit_overlap(record, &list->items[other->target - 1]);
        else if (is_delivery_decision(record) && is_delivery_decision(other))
            has_conflict = record->delivery == other->delivery && record->kind != other->kind;
        else if (!decision_covers_rows(record->kind) || !decision_covers_rows(other->kind))
            has_conflict =
                !has_same_effect(record, other) && decide_has_edit_overlap(record, other);
        else if (!check_row_conflict(workspace, other, resolved, job, &has_conflict, error))
            return false;
        if (has_conflict)
            return error_set(
                error, STATUS_USAGE,
                "This conflicts with decision %" PRId64
                ", which %s has pending: %s. Resolve it with them; rowcall undo %" PRId64
                " undoes theirs.",
                other->id, other->user, other->description, other->id);
    }
    return true;
}
