/* mappings.c - the view of one mapping table, with the rows and the stake that each entry
 * matches. */
#include <math.h>
#include <stdlib.h>

#include "ui/actions/confirm_bulk.h"
#include "ui/actions/map_value.h"
#include "ui/actions/row_actions.h"
#include "ui/actions/save_decision.h"
#include "ui/term/text.h"
#include "ui/views/rules.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 3
};

enum entry_order {
    ORDER_BY_LINE,
    ORDER_BY_ROWS,
    ORDER_BY_STAKE,
};

struct mappings_view {
    struct view view;
    char *column;
    /* The results that `lines` refers to; `table` is null while loading, or if it was removed. */
    const struct mapping_usage *usage;
    const struct table_usage *table;
    uint64_t revision;
    LIST(uint32_t) lines; /* entry indexes; also the indexes of `view.selection` */
    enum entry_order order;
    bool lists_only_unused;
};

static void put_entry_cells(const struct mapping_row *entry, enum theme_role role,
                            struct table_row *row)
{
    if (entry->match != MATCH_EXACT)
        buf_printf(&row->text, "%s: ", match_kind_get_name(entry->match));
    view_format_cell(&row->text, entry->from);
    table_flush_cell(row, role);
    buf_add_cstr(&row->text, "→ ");
    mapping_usage_format_target(&row->text, entry);
    table_flush_cell(row, role);
}

static void fill_entry_row(void *context, uint64_t line_index, struct table_row *row)
{
    const struct mappings_view *self = context;
    size_t index = self->lines.items[line_index];
    const struct entry_usage *usage = &self->table->entries[index];
    enum theme_role role = usage->row_count ? ROLE_TEXT : ROLE_FAINT;
    if (selection_contains(&self->view.selection, index))
        table_put_marker(row, MARKER_SELECTED);
    if (usage->row_count)
        table_put_count(row, role, usage->row_count);
    else
        table_put_cstr(row, ROLE_WARNING, "unused");
    view_format_stake(&row->text, self->view.session, usage->stake.items, usage->stake.count,
                      usage->has_unknown_amount);
    table_flush_cell(row, role);
    put_entry_cells(&self->table->mapping->rows.items[index], role, row);
}

static double get_sort_weight(const struct mappings_view *self, uint32_t index)
{
    const struct entry_usage *entry = &self->table->entries[index];
    if (self->order == ORDER_BY_ROWS)
        return (double)entry->row_count;
    double weight = 0;
    LIST_EACH(amount, entry->stake)
        weight += fabs(decimal_to_double(amount->sum));
    return weight;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    double difference = get_sort_weight(context, b) - get_sort_weight(context, a);
    return difference != 0 ? (difference > 0) - (difference < 0) : (a > b) - (a < b);
}

static void reload_list(struct view *view)
{
    struct mappings_view *self = (struct mappings_view *)view;
    struct str search = buf_get_str(&view->search);
    self->lines.count = 0;
    for (size_t i = 0; self->table && i < self->table->mapping->rows.count; i++) {
        const struct mapping_row *entry = &self->table->mapping->rows.items[i];
        if (!(self->lists_only_unused && self->table->entries[i].row_count) &&
            (text_contains_caseless(entry->from, search) ||
             text_contains_caseless(entry->to, search)))
            *LIST_ADD(self->lines) = (uint32_t)i;
    }
    if (self->order != ORDER_BY_LINE && self->lines.count)
        qsort_r(self->lines.items, self->lines.count, sizeof *self->lines.items, compare_entries,
                self);
    table_set_row_count(&view->table, self->lines.count);
    view->table.empty_message = search.len || self->lists_only_unused
                                    ? "Nothing matches. Esc lists all again."
                                    : "The table has no entries.";
}

static struct task *get_required_task(struct view *view)
{
    return &rules_view_get_usage_task(view->parent)->task;
}

static struct task *update_view(struct view *view)
{
    struct mappings_view *self = (struct mappings_view *)view;
    struct mapping_usage_task *task = rules_view_get_usage_task(view->parent);
    if (self->revision != task->revision) {
        /* Retain the row count until the task finishes, to preserve the cursor index. */
        self->usage = nullptr;
        self->table = nullptr;
        selection_clear(&view->selection);
    }
    self->revision = task->revision;
    if (!self->usage && task->task.state == TASK_DONE) {
        self->usage = &task->usage;
        self->table = mapping_usage_find_table(self->usage, self->column);
        reload_list(view);
    }
    return &task->task;
}

static const char *get_entry_disabled_reason(struct view *view)
{
    update_view(view);
    return ((struct mappings_view *)view)->table ? view_get_list_disabled_reason(view)
                                                 : "There is nothing in this list.";
}

static size_t get_selection_index(struct view *view, uint64_t index)
{
    return ((struct mappings_view *)view)->lines.items[index];
}

static void add_entry_details(const struct mappings_view *self, size_t index,
                              struct text_page *page)
{
    const struct mapping_row *entry = &self->table->mapping->rows.items[index];
    const struct entry_usage *usage = &self->table->entries[index];
    view_format_cell(&page->text, entry->from);
    buf_add_cstr(&page->text, " → ");
    mapping_usage_format_target(&page->text, entry);
    text_page_flush_text(page, nullptr, ROLE_STRONG);
    buf_printf(&page->text, "Line %u of %s. ", entry->line, self->table->name);
    if (usage->row_count) {
        buf_add_cstr(&page->text, "It matches ");
        buf_add_count_and_noun(&page->text, usage->row_count, "row");
        buf_add_cstr(&page->text, usage->stake.count ? ": " : "");
        currency_sums_print(&page->text, usage->stake.items, usage->stake.count, false);
        buf_add_char(&page->text, '.');
    } else {
        buf_add_cstr(&page->text, "It matches no row of this delivery; others may need it.");
    }
    text_page_flush_text(page, nullptr, ROLE_TEXT);
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct mappings_view *self = (struct mappings_view *)view;
    const struct task *task = update_view(view);
    if (view_draw_task_status(view, task, area) || !self->usage)
        return;
    struct text_page page = {};
    char *title = mem_format_text(
        "%s of %s", self->lists_only_unused ? "Unused mappings" : "Mappings", self->column);
    if (self->lines.count)
        add_entry_details(self, self->lines.items[view->table.cursor], &page);
    view_draw_table_and_details(view, area, str_from_cstr(title), &page, PANEL_HEIGHT, 0);
    free(title);
}

static void change_entry(struct view *view)
{
    const struct mappings_view *self = (struct mappings_view *)view;
    const struct mapping_row *entry =
        &self->table->mapping->rows.items[self->lines.items[view->table.cursor]];
    char *from = str_dup(entry->from);
    const char *values[] = {from};
    map_value_prompt_target(view->session, &(struct mapping_request){.column = self->column,
                                                                     .values = {values, 1},
                                                                     .match = entry->match});
    free(from);
}

/* Copies of the entries to remove, because saving the decision invalidates the view's table. */
struct entry_removal {
    const char *column;
    LIST(struct mapping_row) entries;
    struct arena arena;
};

static void add_removed_entry(struct entry_removal *removal, struct mapping_row entry)
{
    entry.from = arena_copy_str(&removal->arena, entry.from);
    entry.to = arena_copy_str(&removal->arena, entry.to);
    *LIST_ADD(removal->entries) = entry;
}

static void fill_removal_row(void *context, uint64_t index, struct table_row *row)
{
    put_entry_cells(&((struct entry_removal *)context)->entries.items[index], ROLE_TEXT, row);
}

static struct suggestion build_removal_decisions(void *context, const struct selection *excluded,
                                                 struct arena *arena)
{
    const struct entry_removal *removal = context;
    struct decision *decisions = arena_calloc(arena, MATCH_KIND_COUNT, sizeof *decisions);
    size_t decision_count = 0;
    for (enum match_kind match = MATCH_EXACT; match < MATCH_KIND_COUNT; match++) {
        ARENA_LIST(const char *) values = {};
        for (size_t i = 0; i < removal->entries.count; i++)
            if (removal->entries.items[i].match == match && !selection_contains(excluded, i))
                *ARENA_LIST_ADD(arena, values) = removal->entries.items[i].from.ptr;
        if (values.count)
            decisions[decision_count++] = (struct decision){.kind = DECISION_UNMAP,
                                                            .column = removal->column,
                                                            .values = {values.items, values.count},
                                                            .match = match};
    }
    return (struct suggestion){.decisions = decisions, .decision_count = decision_count};
}

static const char *get_removal_disabled_reason(struct view *view)
{
    const char *disabled_reason = get_entry_disabled_reason(view);
    return view->selection.count ? nullptr : disabled_reason;
}

static void remove_entries(struct view *view)
{
    const struct mappings_view *self = (struct mappings_view *)view;
    const struct mapping_row *entries = self->table->mapping->rows.items;
    struct entry_removal removal = {.column = self->column};
    for (size_t index = selection_find_next_index(&view->selection, 0); index != SELECTION_END;
         index = selection_find_next_index(&view->selection, index + 1))
        add_removed_entry(&removal, entries[index]);
    if (!removal.entries.count)
        add_removed_entry(&removal, entries[self->lines.items[view->table.cursor]]);
    confirm_bulk_decisions(
        view->session,
        &(struct bulk_confirmation){
            .title = arena_format_text(&removal.arena, "Remove from %s", self->table->name),
            .entry_count = removal.entries.count,
            .context = &removal,
            .fill_entry = fill_removal_row,
            .build_decisions = build_removal_decisions});
    free(removal.entries.items);
    arena_free(&removal.arena);
}

static void prompt_sort_order(struct view *view)
{
    struct mappings_view *self = (struct mappings_view *)view;
    struct menu_item orders[] = {
        [ORDER_BY_LINE] = {"Line", "as in the table's file"},
        [ORDER_BY_ROWS] = {"Rows", "the most first"},
        [ORDER_BY_STAKE] = {"Money", "the most first"},
    };
    size_t order = self->order;
    if (dialog_prompt_menu_choice("Sort by", orders, COUNT_OF(orders), &order)) {
        self->order = (enum entry_order)order;
        view->table.cursor = 0;
        reload_list(view);
    }
}

static void toggle_unused_filter(struct view *view)
{
    ((struct mappings_view *)view)->lists_only_unused ^= true;
    view->table.cursor = 0;
    reload_list(view);
}

static bool clear_filter(struct view *view)
{
    update_view(view);
    bool was_filtered = ((struct mappings_view *)view)->lists_only_unused;
    if (was_filtered)
        toggle_unused_filter(view);
    return was_filtered;
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    const struct mappings_view *self = (struct mappings_view *)view;
    if (get_entry_disabled_reason(view))
        return false;
    *location = self->table->entries[self->lines.items[view->table.cursor]].last_location;
    return location->line != 0;
}

static void change_setting(struct view *view)
{
    save_decision_prompt_setting(view->session, ((struct mappings_view *)view)->column, nullptr);
}

static void close_view(struct view *view)
{
    struct mappings_view *self = (struct mappings_view *)view;
    free(self->column);
    free(self->lines.items);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_OPEN,
     .run = change_entry,
     .get_disabled_reason = get_entry_disabled_reason,
     .hint = "Change",
     .help = "Map this entry to another value"},
    {.action = ACTION_DROP,
     .run = remove_entries,
     .get_disabled_reason = get_removal_disabled_reason,
     .hint = "Remove",
     .help = "Remove this entry, or the marked entries, from the table"},
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    {.action = ACTION_FILTER,
     .run = toggle_unused_filter,
     .hint = "Unused",
     .help = "List only the unused entries, or all again"},
    {.action = ACTION_SORT,
     .run = prompt_sort_order,
     .get_disabled_reason = get_entry_disabled_reason},
    {.action = ACTION_RAW,
     .run = row_open_raw_view,
     .get_disabled_reason = row_get_open_disabled_reason,
     .help = "Show a matching row in the original file"},
    {.action = ACTION_SELECT,
     .run = view_toggle_selection,
     .get_disabled_reason = get_entry_disabled_reason},
    {.action = ACTION_SELECT_ALL,
     .run = view_toggle_all_rows,
     .get_disabled_reason = get_entry_disabled_reason},
    {.action = ACTION_MAP,
     .run = change_entry,
     .get_disabled_reason = get_entry_disabled_reason,
     .hint = "",
     .help = "The same as Enter"},
    {.action = ACTION_EDIT_SETTING, .run = change_setting, .hint = ""},
    {},
};

static const struct view_kind kind = {
    .description = "One mapping table, including your pending decisions, with the rows and money "
                   "that each entry matches in this delivery.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_required_task = get_required_task,
    .get_location = get_cursor_location,
    .get_selection_index = get_selection_index,
    .reload_list = reload_list,
    .clear_filter = clear_filter,
    .close = close_view,
};

struct view *mappings_view_new(struct session *session, const char *column)
{
    struct mappings_view *self = view_new(session, &kind, sizeof *self, fill_entry_row);
    struct table *table = &self->view.table;
    self->column = mem_strdup(column);
    table_add_column(table, "Rows", COLUMN_NUMBER);
    table_add_column(table, view_get_stake_title(session), COLUMN_NUMBER);
    table_add_column(table, "From", COLUMN_TEXT);
    table_add_column(table, "To", COLUMN_TEXT);
    return &self->view;
}
