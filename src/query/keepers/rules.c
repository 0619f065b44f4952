/* rules.c - lists the possible keeper rules of a feed, each with the decisions that select it. */
#include "query/keepers/keepers.h"

static const struct {
    const char *setting;
    const char *description;
    const char *date_description;
} keep_options[] = {
    [KEEP_UNSTATED] = {nullptr, "none of those that differ", nullptr},
    [KEEP_FIRST] = {"first", "first in the file", nullptr},
    [KEEP_LAST] = {"last", "last in the file", nullptr},
    [KEEP_MOST_COMPLETE] = {"most-complete", "most complete", nullptr},
    [KEEP_HIGHEST] = {"highest", "highest", "latest"},
    [KEEP_LOWEST] = {"lowest", "lowest", "earliest"},
};

const char *keepers_get_setting_value(enum keep_rule keep)
{
    return keep_options[keep].setting;
}

/* Returns dedupe.priority as JSON: `first`, unless null, followed by the priorities of `rules`. If
 * the first priority of `rules` is a value list for the column of `first`, the two value lists are
 * concatenated. */
static const char *format_priorities(const struct rules *rules, const struct priority_rule *first,
                                     struct arena *arena)
{
    static const char *const keywords[] = {
        [PRIORITY_HIGHEST] = "highest", [PRIORITY_LOWEST] = "lowest", [PRIORITY_FILLED] = "filled"};
    const struct dedupe_rule *dedupe = &rules->dedupe;
    if (!first && !dedupe->priority_count)
        return nullptr;
    cJSON *list = cJSON_CreateArray();
    for (size_t i = first ? 0 : 1; i <= dedupe->priority_count; i++) {
        const struct priority_rule *priority = i ? &dedupe->priorities[i - 1] : first;
        if (first && i == 1 && priority->kind == PRIORITY_VALUES &&
            priority->output == first->output) {
            LIST_EACH(value, priority->values)
                if (!text_list_contains(first->values, *value))
                    json_append_text(json_get_member(list->child, "prefer"), str_from_cstr(*value));
            continue;
        }
        cJSON *entry = json_append_object(list);
        json_add_cstr(entry, "column", rules->outputs.items[priority->output].name);
        if (priority->kind == PRIORITY_VALUES)
            json_add_list(entry, "prefer", priority->values);
        else
            json_add_cstr(entry, "prefer", keywords[priority->kind]);
    }
    const char *text = json_print(arena, list);
    cJSON_Delete(list);
    return text;
}

static void set_decisions(struct keeper_rule *rule, const struct decision *decisions, size_t count,
                          struct arena *arena)
{
    rule->decisions =
        memcpy(arena_calloc(arena, count, sizeof *decisions), decisions, count * sizeof *decisions);
    rule->decision_count = count;
}

static void set_keep_decisions(struct keeper_rule *rule, struct arena *arena)
{
    enum keep_rule keep = rule->dedupe.keep;
    const struct decision decisions[] = {
        {.kind = DECISION_SET, .key = "dedupe.by", .value = rule->by},
        {.kind = keep ? DECISION_SET : DECISION_UNSET,
         .key = "dedupe.keep",
         .value = keep_options[keep].setting}};
    set_decisions(rule, decisions + !rule->by, COUNT_OF(decisions) - !rule->by, arena);
}

/* Returns the current rule of `rules`, without a description or decisions. */
static struct keeper_rule copy_current_rule(const struct rules *rules, struct arena *arena)
{
    const struct dedupe_rule *current = &rules->dedupe;
    return (struct keeper_rule){
        .dedupe = *current,
        .by = current->keep >= KEEP_HIGHEST
                  ? arena_strdup(arena, rules->outputs.items[current->by].name)
                  : nullptr,
        .priority = format_priorities(rules, nullptr, arena)};
}

static void add_rule(const struct rules *rules, enum keep_rule keep, size_t sort_output,
                     struct arena *arena, keeper_rule_list *list)
{
    const struct dedupe_rule *current = &rules->dedupe;
    struct keeper_rule rule = {.dedupe = *current,
                               .priority = format_priorities(rules, nullptr, arena),
                               .description = keep_options[keep].description,
                               .is_current = keep == current->keep &&
                                             (sort_output == NONE || sort_output == current->by)};
    if (rule.is_current && list->count)
        return;
    rule.dedupe.keep = keep;
    if (sort_output != NONE) {
        const struct output_column *output = &rules->outputs.items[sort_output];
        rule.by = arena_strdup(arena, output->name);
        rule.by_date = type_is_date(output->type);
        rule.description = arena_format_text(
            arena, "%s %s", rule.by_date ? keep_options[keep].date_description : rule.description,
            rule.by);
    }
    if (current->priority_count)
        rule.description = arena_format_text(arena, "by priority, then %s", rule.description);
    if (current->merge && rule.is_current)
        rule.description = arena_format_text(arena, "%s, merged", rule.description);
    set_keep_decisions(&rule, arena);
    *LIST_ADD(*list) = rule;
}

static bool is_key_output(const struct dedupe_rule *dedupe, size_t output)
{
    for (size_t i = 0; i < dedupe->key_count; i++)
        if (dedupe->key[i] == output)
            return true;
    return false;
}

void keepers_list_rules(const struct rules *rules, struct arena *arena, keeper_rule_list *list)
{
    const struct dedupe_rule *current = &rules->dedupe;
    add_rule(rules, current->keep, current->keep >= KEEP_HIGHEST ? current->by : NONE, arena, list);
    for (enum keep_rule keep = KEEP_FIRST; keep < KEEP_HIGHEST; keep++)
        add_rule(rules, keep, NONE, arena, list);
    for (size_t i = 0; i < rules->outputs.count; i++) {
        enum value_type type = rules->outputs.items[i].type;
        if ((type_is_date(type) || type_is_number(type)) && !is_key_output(current, i)) {
            add_rule(rules, KEEP_HIGHEST, i, arena, list);
            add_rule(rules, KEEP_LOWEST, i, arena, list);
        }
    }
}

struct decision keepers_make_ranking_decision(const struct rules *rules,
                                              const struct source_column *source,
                                              struct text_list values, struct arena *arena)
{
    const struct priority_rule priority = {source->output, PRIORITY_VALUES, values};
    return (struct decision){.kind = DECISION_SET,
                             .key = "dedupe.priority",
                             .value = format_priorities(rules, &priority, arena)};
}

void keepers_list_source_rules(const struct rules *rules, const struct source_column *source,
                               struct arena *arena, keeper_rule_list *list)
{
    for (size_t i = 0; i < source->values.count; i++) {
        struct keeper_rule rule = copy_current_rule(rules, arena);
        struct decision decision = keepers_make_ranking_decision(
            rules, source, (struct text_list){&source->values.items[i], 1}, arena);
        if (rule.priority && strcmp(rule.priority, decision.value) == 0)
            continue;
        rule.source = source;
        rule.source_value = i;
        rule.priority = decision.value;
        rule.description =
            arena_format_text(arena, "%s \"%s\" first", source->name, source->values.items[i]);
        set_decisions(&rule, &decision, 1, arena);
        *LIST_ADD(*list) = rule;
    }
}

void keepers_list_variant_rules(const struct rules *rules, struct arena *arena,
                                keeper_rule_list *list)
{
    const struct dedupe_rule *current = &rules->dedupe;
    struct keeper_rule rule = copy_current_rule(rules, arena);
    /* Without a keeper rule, rows that differ are conflicts, and nothing would be merged. */
    bool needs_keep = !current->merge && current->keep == KEEP_UNSTATED;
    const struct decision decisions[] = {
        {.kind = DECISION_SET, .key = "dedupe.merge", .value = current->merge ? "false" : "true"},
        {.kind = DECISION_SET, .key = "dedupe.keep", .value = keep_options[KEEP_FIRST].setting}};
    rule.dedupe.merge = !current->merge;
    rule.dedupe.keep = needs_keep ? KEEP_FIRST : current->keep;
    rule.description = current->merge ? "as now, not merged"
                       : needs_keep   ? "first in the file, merged"
                                      : "as now, merged";
    set_decisions(&rule, decisions, 1 + needs_keep, arena);
    *LIST_ADD(*list) = rule;
    if (!current->priority_count)
        return;
    rule = copy_current_rule(rules, arena);
    rule.dedupe.priority_count = 0;
    rule.priority = nullptr;
    rule.description = "as now, without priorities";
    set_decisions(&rule, &(struct decision){.kind = DECISION_UNSET, .key = "dedupe.priority"}, 1,
                  arena);
    *LIST_ADD(*list) = rule;
}
