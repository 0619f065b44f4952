#include "ui/actions/duplicate_rule.h"

#include <stdlib.h>

#include "ui/actions/confirm_decision.h"

typedef ARENA_LIST(struct decision) decision_array;

static void add_setting(decision_array *decisions, const char *key, const char *value,
                        struct arena *arena)
{
    *ARENA_LIST_ADD(arena, *decisions) = (struct decision){
        .kind = value ? DECISION_SET : DECISION_UNSET, .key = key, .value = value};
}

/* Appends to `decisions` a text type for each of `columns` that `rules` does not declare, because a
 * rule can reference only declared columns. */
static void declare_columns(decision_array *decisions, const struct rules *rules,
                            struct text_list columns, struct arena *arena)
{
    LIST_EACH(name, columns)
        if (rules_find_output(rules, *name) == NONE)
            add_setting(decisions, arena_format_text(arena, "%s.type", *name), "text", arena);
}

static const char *consume_json(cJSON *value, struct arena *arena)
{
    const char *text = json_print(arena, value);
    cJSON_Delete(value);
    return text;
}

static size_t build_key_options(const struct rules *rules, struct text_list columns,
                                struct suggestion *options, struct arena *arena)
{
    decision_array decisions = {};
    declare_columns(&decisions, rules, columns, arena);
    add_setting(&decisions, "dedupe.key", consume_json(json_new_list(columns), arena), arena);
    if (rules->dedupe.scope != DEDUPE_ALL_ROWS)
        add_setting(&decisions, "dedupe.scope", nullptr, arena);
    size_t key_decision_count = decisions.count;
    if (rules->dedupe.keep)
        add_setting(&decisions, "dedupe.keep", nullptr, arena);
    if (rules->dedupe.priority_count)
        add_setting(&decisions, "dedupe.priority", nullptr, arena);
    options[0] = (struct suggestion){
        .title = "Make these columns the key",
        .evidence = "Of identical rows, the first stays. Rows that share the key but differ are "
                    "quarantined until you decide.",
        .decisions = decisions.items,
        .decision_count = decisions.count};
    options[1] =
        (struct suggestion){.title = "Make them the key, with the current keeper rule",
                            .evidence = "One row of each key stays, even if the rows differ.",
                            .decisions = decisions.items,
                            .decision_count = key_decision_count};
    return decisions.count > key_decision_count ? 2 : 1;
}

/* Returns the next unused one-based index in "similar", including pending decisions of
 * `session`. */
static size_t get_next_similar_number(const struct session *session)
{
    size_t number = session->run->rules->similar.count + 1;
    LIST_EACH(decision, session->pending) {
        char *key = mem_format_text("similar.%zu", number);
        number += decision->kind == DECISION_SET && strcmp(decision->column, key) == 0;
        free(key);
    }
    return number;
}

static struct suggestion build_similar_option(const struct session *session,
                                              const struct duplicate_search_task *search,
                                              const char *on_match, struct arena *arena)
{
    const struct rules *rules = session->run->rules;
    const struct near_duplicate_request *request = &search->request;
    size_t number = get_next_similar_number(session);
    const char *name = search->kind == SEARCH_DOUBLE_PAYMENTS ? "double payment" : "near duplicate";
    cJSON *rule = cJSON_CreateObject();
    json_add_cstr(rule, "name",
                  number > 1 ? arena_format_text(arena, "%s %zu", name, number) : name);
    if (search->result.columns.count)
        json_add_list(rule, "columns", search->result.columns);
    if (request->exact.count)
        json_add_list(rule, "exact", request->exact);
    if (request->date_column) {
        cJSON *within = cJSON_AddObjectToObject(rule, "within");
        json_add_cstr(within, "column", request->date_column);
        json_add_count(within, "days", request->window_days);
    }
    json_add_cstr(rule, "on_match", on_match);
    decision_array decisions = {};
    declare_columns(&decisions, rules, search->result.columns, arena);
    add_setting(&decisions, arena_format_text(arena, "similar.%zu", number),
                consume_json(rule, arena), arena);
    return (struct suggestion){.decisions = decisions.items, .decision_count = decisions.count};
}

void duplicate_rule_confirm(struct session *session, const struct duplicate_search_task *search)
{
    const struct rules *rules = session->run->rules;
    struct arena arena = {};
    struct suggestion options[2];
    struct decision_confirmation confirmation = {.title = "Check every delivery like this",
                                                 .options = options,
                                                 .option_count = COUNT_OF(options)};
    if (search->kind == SEARCH_EXACT_MATCHES) {
        confirmation.option_count =
            build_key_options(rules, search->request.exact, options, &arena);
    } else {
        options[0] = build_similar_option(session, search, "quarantine", &arena);
        options[0].title = "Quarantine the later rows";
        options[0].evidence = "They wait until you decide that they are the same or distinct.";
        options[1] = build_similar_option(session, search, "warn", &arena);
        options[1].title = "Only warn";
        options[1].evidence = "The rows are published, and listed in the Warned tab.";
    }
    confirm_decision_options(session, &confirmation);
    arena_free(&arena);
}
