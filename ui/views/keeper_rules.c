/* keeper_rules.c - compares the effect of each keeper rule on clean.csv. */
#include <inttypes.h>
#include <stdlib.h>

#include "ui/actions/confirm_decision.h"
#include "ui/tabs.h"
#include "ui/views/duplicates.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 4,
    CURRENCY_COLUMNS_MAX = 8,
};

struct keeper_comparison_task {
    struct task task;
    struct keeper_comparison keepers;
};

struct keeper_rules_view {
    struct view view;
    struct keeper_comparison_task *comparison;
    bool is_loaded;
    const char *currencies[CURRENCY_COLUMNS_MAX];
    size_t currency_count;
};

static bool run_comparison_task(struct task *task, struct worker_context *context,
                                struct error *error)
{
    struct keeper_comparison *keepers = &((struct keeper_comparison_task *)task)->keepers;
    keepers_free(keepers);
    return keepers_compare_rules(context->run, &context->progress, keepers, error);
}

static void free_comparison_task(struct task *task)
{
    keepers_free(&((struct keeper_comparison_task *)task)->keepers);
    free(task);
}

static const struct keeper_comparison *get_keepers(struct view *view)
{
    return &((struct keeper_rules_view *)view)->comparison->keepers;
}

static const char *find_pending_setting(const struct session *session, const char *key)
{
    const char *value = nullptr;
    for (size_t i = 0; i < session->pending.count; i++)
        if (session->pending.items[i].kind == DECISION_SET &&
            strcmp(session->pending.items[i].column, key) == 0)
            value = session->pending.items[i].value;
    return value;
}

static bool is_rule_pending(const struct session *session, const struct keeper_rule *rule)
{
    bool is_pending = false;
    for (size_t i = 0; i < rule->decision_count; i++) {
        const struct decision *decision = &rule->decisions[i];
        if (decision->kind != DECISION_SET)
            continue;
        const char *value = find_pending_setting(session, decision->key);
        if (!value || strcmp(value, decision->value) != 0)
            return false;
        is_pending = true;
    }
    return is_pending;
}

static void fill_rule_row(void *context, uint64_t index, struct table_row *row)
{
    struct keeper_rules_view *self = context;
    const struct keeper_rule *rule = &get_keepers(&self->view)->rules.items[index];
    if (is_rule_pending(self->view.session, rule))
        table_put_marker(row, MARKER_DECIDED);
    buf_printf(&row->text, "%s%s", rule->description, rule->is_current ? " (now)" : "");
    table_flush_cell(row, rule->is_current ? ROLE_STRONG : ROLE_TEXT);
    if (rule->is_current)
        table_put_cstr(row, ROLE_FAINT, "–");
    else
        table_put_count(row, ROLE_TEXT, rule->changed_row_count);
    if (rule->filled_cell_change)
        buf_printf(&row->text, "%+" PRId64, rule->filled_cell_change);
    else
        buf_add_cstr(&row->text, "–");
    table_flush_cell(row, rule->is_current ? ROLE_FAINT : ROLE_TEXT);
    for (size_t i = 0; i < self->currency_count; i++) {
        for (size_t k = 0; k < rule->net.list.count; k++)
            if (strcmp(rule->net.list.items[k].currency, self->currencies[i]) == 0)
                currency_sums_print(&row->text,
                                    &(struct currency_amount){"", rule->net.list.items[k].sum}, 1,
                                    true);
        buf_add_cstr(&row->text, row->text.len ? "" : "–");
        table_flush_cell(row, rule->is_current ? ROLE_FAINT : ROLE_TEXT);
    }
}

static void add_currency_column(struct keeper_rules_view *self, const char *currency)
{
    for (size_t i = 0; i < self->currency_count; i++)
        if (strcmp(self->currencies[i], currency) == 0)
            return;
    if (self->currency_count == CURRENCY_COLUMNS_MAX)
        return;
    self->currencies[self->currency_count++] = currency;
    char *title = mem_format_text("%s change", *currency ? currency : "Net");
    table_add_column(&self->view.table, title, COLUMN_NUMBER);
    free(title);
}

static void populate_table(struct keeper_rules_view *self)
{
    const struct keeper_comparison *keepers = get_keepers(&self->view);
    struct table *table = &self->view.table;
    table_add_column(table, "Keeper rule", COLUMN_LABEL);
    table_add_column(table, "Rows", COLUMN_NUMBER);
    table_add_column(table, "Cells filled", COLUMN_NUMBER);
    table->pinned_count = 1;
    for (size_t i = 0; i < keepers->rules.count; i++)
        for (size_t k = 0; k < keepers->rules.items[i].net.list.count; k++)
            add_currency_column(self, keepers->rules.items[i].net.list.items[k].currency);
    table_set_row_count(table, keepers->groups.count ? keepers->rules.count : 0);
    self->is_loaded = true;
}

static struct task *get_required_task(struct view *view)
{
    return &((struct keeper_rules_view *)view)->comparison->task;
}

static struct task *update_view(struct view *view)
{
    struct keeper_rules_view *self = (struct keeper_rules_view *)view;
    if (!self->is_loaded && self->comparison->task.state == TASK_DONE)
        populate_table(self);
    return get_required_task(view);
}

static void add_summary(const struct keeper_comparison *keepers, struct text_page *page)
{
    if (!keepers->groups.count) {
        text_page_printf(page, ROLE_TEXT, "No two otherwise clean rows have the same %s.",
                         keepers->key);
        return;
    }
    buf_printf(&page->text, "Duplicates on %s: ", keepers->key);
    buf_add_count_and_noun(&page->text, keepers->row_count, "row");
    buf_add_cstr(&page->text, " in ");
    buf_add_count_and_noun(&page->text, keepers->groups.count, "key");
    text_page_flush_text(page, nullptr, ROLE_STRONG);
    buf_add_count_and_noun(&page->text, keepers->identical_keys, "key");
    buf_add_cstr(&page->text, " with identical rows (retries), ");
    buf_add_count(&page->text, keepers->differing_keys);
    text_page_printf(page, ROLE_TEXT, " whose rows differ (conflicts)");
}

static void add_rule_impact(const struct keeper_rule *rule, struct text_page *page)
{
    if (rule->is_current || !rule->changed_row_count) {
        text_page_printf(page, ROLE_TEXT, "%s",
                         rule->is_current
                             ? "This rule is in force. The others show what they would change."
                             : "This rule would give the same clean rows.");
        return;
    }
    buf_add_count_and_noun(&page->text, rule->changed_row_count, "key");
    text_page_printf(page, ROLE_TEXT, " would have another clean row.");
    if (!rule->gross.list.count)
        return;
    currency_sums_print(&page->text, rule->net.list.items, rule->net.list.count, true);
    text_page_flush_text(page, "  Net: ", ROLE_TEXT);
    currency_sums_print(&page->text, rule->gross.list.items, rule->gross.list.count, false);
    buf_add_cstr(&page->text, ", ignoring the sign of each change");
    text_page_flush_text(page, "Gross: ", ROLE_TEXT);
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct keeper_rules_view *self = (struct keeper_rules_view *)view;
    struct text_page page = {};
    if (!view_draw_task_status(view, get_required_task(view), area) && self->is_loaded) {
        add_summary(get_keepers(view), &page);
    }
    view_draw_page(&page, &area);
    if (!view->table.row_count)
        return;
    const struct keeper_rule *rule = &get_keepers(view)->rules.items[view->table.cursor];
    add_rule_impact(rule, &page);
    view_draw_table_and_details(view, area, str_from_cstr(rule->description), &page, PANEL_HEIGHT,
                                0);
}

static const char *get_open_disabled_reason(struct view *view)
{
    return view->table.row_count ? nullptr : "There are no duplicates to choose among.";
}

static const char *get_accept_disabled_reason(struct view *view)
{
    if (!view->table.row_count)
        return get_open_disabled_reason(view);
    return get_keepers(view)->rules.items[view->table.cursor].is_current
               ? "This rule is in force already."
               : nullptr;
}

static void confirm_keeper_rule(struct view *view)
{
    const struct keeper_rule *rule = &get_keepers(view)->rules.items[view->table.cursor];
    struct suggestion choice = {.decisions = rule->decisions,
                                .decision_count = rule->decision_count};
    struct decision_confirmation confirmation = {
        .title = "Change the keeper rule", .options = &choice, .option_count = 1};
    text_page_printf(&confirmation.body, ROLE_TEXT, "In this and every later delivery, keep: %s.",
                     rule->description);
    confirm_decision_options(view->session, &confirmation);
}

static void open_duplicate_groups(struct view *view)
{
    tabs_push_view(duplicate_groups_view_new(view->session, get_keepers(view)));
}

static const char *get_ranking_disabled_reason(struct view *view)
{
    return view->table.row_count && get_keepers(view)->sources.count
               ? nullptr
               : "No column with few values tells these rows apart. Press = to set "
                 "dedupe.priority.";
}

/* Prompts for the values of `source` in descending priority, and stores them in `ranked`. Returns
 * false if the user cancels. */
static bool prompt_value_order(const struct source_column *source, const char **ranked,
                               struct arena *arena)
{
    size_t count = source->values.count;
    struct menu_item *items = arena_calloc(arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct menu_item){source->values.items[i], ""};
    for (size_t rank = 0; rank < count; rank++) {
        size_t choice = 0;
        const char *title = arena_format_text(arena, "Which %s is %s?", source->name,
                                              rank ? "the next best" : "the best");
        if (rank + 1 < count && !dialog_prompt_menu_choice(title, items, count - rank, &choice))
            return false;
        ranked[rank] = items[choice].label;
        memmove(items + choice, items + choice + 1, (count - choice - 1) * sizeof *items);
    }
    return true;
}

/* Prompts for a value ranking of the source column of the rule under the cursor, or else of the
 * first source column. */
static void prompt_ranking(struct view *view)
{
    const struct keeper_comparison *keepers = get_keepers(view);
    const struct source_column *source = keepers->rules.items[view->table.cursor].source;
    source = source ? source : keepers->sources.items;
    struct arena arena = {};
    const char **ranked = arena_calloc(&arena, source->values.count, sizeof *ranked);
    if (prompt_value_order(source, ranked, &arena)) {
        struct text_list values = {ranked, source->values.count};
        struct decision decision =
            keepers_make_ranking_decision(view->session->run->rules, source, values, &arena);
        struct buf text = {};
        buf_printf(&text, "In this and every later delivery, prefer by %s: ", source->name);
        for (size_t i = 0; i < values.count; i++)
            buf_printf(&text, "%s%s", i ? ", then " : "", ranked[i]);
        buf_add_char(&text, '.');
        confirm_decision(view->session, "Rank the sources", arena_consume_buf(&arena, &text),
                         &decision);
    }
    arena_free(&arena);
}

static void close_view(struct view *view)
{
    worker_release_task(view->session->worker, get_required_task(view));
}

static const struct action_handler handlers[] = {
    {.action = ACTION_ACCEPT,
     .run = confirm_keeper_rule,
     .get_disabled_reason = get_accept_disabled_reason,
     .hint = "Choose",
     .help = "Make this the keeper rule"},
    {.action = ACTION_EDIT,
     .run = prompt_ranking,
     .get_disabled_reason = get_ranking_disabled_reason,
     .hint = "Rank",
     .help = "Rank all values of a source column"},
    {.action = ACTION_OPEN,
     .run = open_duplicate_groups,
     .get_disabled_reason = get_open_disabled_reason,
     .hint = "Competing rows",
     .help = "See the competing rows side by side"},
    {},
};

static const struct view_kind kind = {
    .description = "When rows share a key, a keeper rule says which one is clean. Each "
                   "line shows what another rule would change in clean.csv.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_required_task = get_required_task,
    .close = close_view,
};

struct view *keeper_rules_view_new(struct session *session)
{
    struct keeper_rules_view *self = view_new(session, &kind, sizeof *self, fill_rule_row);
    self->comparison = mem_calloc(1, sizeof *self->comparison);
    session_init_task(session, &self->comparison->task, run_comparison_task, free_comparison_task);
    return &self->view;
}
