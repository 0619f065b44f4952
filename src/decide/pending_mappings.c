#include "decide/pending_mappings.h"

#include <stdlib.h>

#include "decide/decide_internal.h"

static struct str make_pending_mapping_key(struct pending_mappings *mappings, enum match_kind match,
                                           struct str value)
{
    decide_make_value_key(value, &mappings->key);
    buf_add_char(&mappings->key, (char)match);
    return buf_get_str(&mappings->key);
}

static void set_pending_mapping(struct pending_mappings *mappings,
                                const struct journal_decision *edit, const char *value)
{
    size_t index = dict_add_key(
        &mappings->keys, make_pending_mapping_key(mappings, edit->match, str_from_cstr(value)));
    if (index == mappings->entries.count)
        LIST_ADD(mappings->entries);
    mappings->entries.items[index] =
        (struct pending_mapping){edit->kind == DECISION_MAP ? edit : nullptr, value};
}

static void add_pending_edit(struct pending_mappings *mappings, const struct journal_decision *edit)
{
    for (size_t i = 0; decision_sets_key(edit->kind) && i < mappings->entries.count; i++) {
        struct pending_mapping *entry = &mappings->entries.items[i];
        if (entry->decision && decide_has_edit_overlap(edit, entry->decision))
            entry->decision = nullptr;
    }
    for (size_t i = 0; decision_edits_mapping(edit->kind) && i < edit->values.count; i++)
        set_pending_mapping(mappings, edit, edit->values.items[i]);
}

bool pending_mappings_load(struct pending_mappings *mappings, struct workspace *workspace,
                           struct error *error)
{
    struct decision_list pending;
    if (!decide_list_pending_decisions(workspace, &mappings->arena, &pending, error))
        return false;
    LIST_EACH(decision, pending)
        add_pending_edit(mappings, decision);
    return true;
}

void pending_mappings_free(struct pending_mappings *mappings)
{
    dict_free(&mappings->keys);
    free(mappings->entries.items);
    buf_free(&mappings->key);
    arena_free(&mappings->arena);
    *mappings = (struct pending_mappings){};
}

/* Returns the newest pending mapping of `value` in any column, ignoring case, or null. */
static const struct pending_mapping *find_pending_mapping(struct pending_mappings *mappings,
                                                          enum match_kind match, struct str value)
{
    size_t index = dict_find_key(&mappings->keys, make_pending_mapping_key(mappings, match, value));
    const struct pending_mapping *entry =
        index == DICT_ABSENT ? nullptr : &mappings->entries.items[index];
    return entry && entry->decision ? entry : nullptr;
}

/* Returns whether `decision` maps `value` exactly as `pending` does, and has no new note. */
static bool repeats_pending_mapping(const struct decision *decision, const char *value,
                                    const struct pending_mapping *pending)
{
    const struct journal_decision *saved = pending->decision;
    return strcmp(value, pending->value) == 0 &&
           str_equal(str_from_cstr(decision->value), str_from_cstr(saved->value)) &&
           str_equal(str_from_cstr(decision->factor), str_from_cstr(saved->factor)) &&
           (!str_from_cstr(decision->note).len || strcmp(decision->note, saved->note) == 0) &&
           (!decision->source ||
            str_equal(str_from_cstr(decision->source), str_from_cstr(saved->source)));
}

const struct journal_decision *pending_mappings_omit_repeats(struct pending_mappings *mappings,
                                                             const struct run *run,
                                                             struct decision *decision)
{
    if (decision->kind != DECISION_MAP)
        return nullptr;
    size_t field = rules_find_column(run->rules, decision->column);
    const char *column = field == NONE ? decision->column : run->rules->columns.items[field].name;
    const char **values = arena_calloc(&mappings->arena, decision->values.count, sizeof *values);
    size_t count = 0;
    const struct journal_decision *repeated = nullptr;
    for (size_t i = 0; i < decision->values.count; i++) {
        const char *value = decision->values.items[i];
        /* A later edit in another column may have changed a shared table. */
        const struct pending_mapping *pending =
            find_pending_mapping(mappings, decision->match, str_from_cstr(value));
        if (pending && strcmp(pending->decision->column, column) == 0 &&
            repeats_pending_mapping(decision, value, pending))
            repeated = pending->decision;
        else
            values[count++] = value;
    }
    if (!count)
        return repeated;
    decision->values = (struct text_list){values, count};
    return nullptr;
}
