#include "rules/rule_changes.h"

#include "base/json.h"

/* The column options that only value_read uses, and "on_error". */
static const char *const cell_options[] = {
    "replace",  "case",        "pad",        "map",    "missing",     "pattern",  "on_error",
    "formulas", "drop_values", "values",     "min",    "max",         "notation", "negative",
    "symbols",  "formats",     "pivot_year", "region", "placeholders"};
static const char *const keeper_options[] = {"keep", "by", "priority", "losers"};
static const char *const rowless_keys[] = {"limits", "examples"};

/* Deletes the `count` `keys` from the objects `left` and `right`, which may be null. Returns
 * whether any deleted member differed. */
static bool delete_members(cJSON *left, cJSON *right, const char *const *keys, size_t count)
{
    bool differs = false;
    for (size_t i = 0; i < count; i++) {
        cJSON *left_member = cJSON_DetachItemFromObjectCaseSensitive(left, keys[i]);
        cJSON *right_member = cJSON_DetachItemFromObjectCaseSensitive(right, keys[i]);
        differs |= (left_member || right_member) && !cJSON_Compare(left_member, right_member, true);
        cJSON_Delete(left_member);
        cJSON_Delete(right_member);
    }
    return differs;
}

struct rule_changes rule_changes_find(const struct bundle *old_bundle,
                                      const struct bundle *new_bundle,
                                      const struct rules *new_rules)
{
    struct rule_changes changes = {};
    cJSON *old_root = bundle_parse_rules(old_bundle);
    cJSON *new_root = bundle_parse_rules(new_bundle);
    cJSON *old_column = cJSON_GetArrayItem(json_get_member(old_root, "columns"), 0);
    cJSON *new_column = cJSON_GetArrayItem(json_get_member(new_root, "columns"), 0);
    for (size_t i = 0; old_column && new_column; i++) {
        const char *table = new_rules->columns.items[i].map_name;
        if (delete_members(old_column, new_column, cell_options, COUNT_OF(cell_options)) ||
            (table && !bundle_has_same_table(old_bundle, new_bundle, table)))
            *LIST_ADD(changes.columns) = i;
        old_column = old_column->next;
        new_column = new_column->next;
    }
    changes.changes_keeper =
        delete_members(json_get_member(old_root, "dedupe"), json_get_member(new_root, "dedupe"),
                       keeper_options, COUNT_OF(keeper_options));
    delete_members(old_root, new_root, rowless_keys, COUNT_OF(rowless_keys));
    changes.has_other_change = !cJSON_Compare(old_root, new_root, true);
    LIST_EACH(lookup, new_rules->lookups)
        changes.has_other_change |=
            !bundle_has_same_table(old_bundle, new_bundle, lookup->table_name);
    cJSON_Delete(old_root);
    cJSON_Delete(new_root);
    return changes;
}
