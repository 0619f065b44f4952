/* values.c - the values view: a column's distinct values, with similar values in clusters. */
#include "ui/views/values.h"

#include <stdlib.h>

#include "ui/actions/row_actions.h"
#include "ui/actions/save_decision.h"
#include "ui/tabs.h"
#include "ui/term/text.h"
#include "ui/views.h"

enum {
    PANEL_HEIGHT = 7
};

static const struct view_kind kind;

static struct str get_value_text(const struct values_view *self, size_t index)
{
    return self->values_task->values.spellings[index].text;
}

const struct value_cluster *values_view_get_line_cluster(const struct values_view *self,
                                                         const struct values_view_line *line)
{
    return line->cluster_position && !self->opened_cluster
               ? &self->values_task->values.clusters.list.items[line->cluster_position - 1]
               : nullptr;
}

static const char *find_pending_target(const struct values_view *self, size_t value)
{
    size_t index = dict_find_key(&self->mapped_values, get_value_text(self, value));
    return index == DICT_ABSENT ? nullptr : self->targets.items[index];
}

static size_t get_selection_index(struct view *view, uint64_t index)
{
    const struct values_view *self = (struct values_view *)view;
    const struct values_view_line *line = &self->lines.items[index];
    return values_view_get_line_cluster(self, line)
               ? self->values_task->values.count + line->cluster_position - 1
               : line->value_index;
}

/* Adds the row count and stake cells of `cluster` to `row`, excluding ambiguous members. */
static void put_cluster_totals(const struct values_view *self, const struct value_cluster *cluster,
                               struct table_row *row)
{
    const struct column_values *values = &self->values_task->values;
    struct currency_sums sums = {};
    bool has_unknown_amount = false;
    for (size_t i = 0; i < cluster->count && !cluster->members[i].is_ambiguous; i++) {
        values_add_stake_sums(values, cluster->members[i].value_index, &sums);
        has_unknown_amount |=
            values_get_entry(values, cluster->members[i].value_index).has_unknown_amount;
    }
    table_put_count(row, ROLE_TEXT, cluster->rows);
    view_format_stake(&row->text, self->view.session, sums.list.items, sums.list.count,
                      has_unknown_amount);
    table_flush_cell(row, ROLE_TEXT);
    currency_sums_free(&sums);
}

static void fill_cluster_cells(const struct values_view *self, const struct value_cluster *cluster,
                               struct table_row *row)
{
    for (size_t i = 0; i < cluster->count; i++)
        if (find_pending_target(self, cluster->members[i].value_index))
            table_put_marker(row, MARKER_DECIDED);
    put_cluster_totals(self, cluster, row);
    table_put_text(row, ROLE_STRONG, get_value_text(self, cluster->members->value_index));
    buf_add_count_and_noun(&row->text, cluster->count, "spelling");
    table_flush_cell(row, ROLE_TEXT);
}

static void fill_value_cells(const struct values_view *self, const struct values_view_line *line,
                             struct table_row *row)
{
    struct column_value value = values_get_entry(&self->values_task->values, line->value_index);
    const char *target = find_pending_target(self, line->value_index);
    put_cluster_totals(
        self,
        &(struct value_cluster){&(struct cluster_member){.value_index = line->value_index}, 1,
                                value.rows},
        row);
    view_format_cell(&row->text, value.text);
    table_flush_cell(row, ROLE_TEXT);
    table_put_marker(row, target                 ? MARKER_DECIDED
                          : self->opened_cluster ? MARKER_EXCLUDED
                                                 : MARKER_NONE);
    if (target)
        buf_printf(&row->text, "→ %s", *target ? target : "(no value)");
    else if (self->opened_cluster)
        buf_add_cstr(&row->text,
                     line->cluster_position == 1
                         ? "the one to keep"
                         : self->opened_cluster->members[line->cluster_position - 1].explanation);
    else if (value.reason)
        buf_add_cstr(&row->text, reason_get_info(value.reason)->label);
    else if (!str_equal(value.cleaned, value.text))
        buf_printf(&row->text, "is read as %.*s",
                   STR_ARG(value.cleaned.len ? value.cleaned : STR("no value")));
    table_flush_cell(row, target ? ROLE_SUCCESS : value.reason ? ROLE_WARNING : ROLE_FAINT);
}

static void fill_value_row(void *context, uint64_t index, struct table_row *row)
{
    struct values_view *self = context;
    const struct values_view_line *line = &self->lines.items[index];
    if (values_view_get_line_cluster(self, line))
        fill_cluster_cells(self, values_view_get_line_cluster(self, line), row);
    else
        fill_value_cells(self, line, row);
    if (selection_contains(&self->view.selection, get_selection_index(&self->view, index)))
        table_put_marker(row, MARKER_SELECTED);
}

static bool matches_search(const struct values_view *self, size_t value)
{
    return text_contains_caseless(get_value_text(self, value), buf_get_str(&self->view.search));
}

static void add_line(struct values_view *self, size_t value, size_t cluster_position)
{
    *LIST_ADD(self->lines) = (struct values_view_line){(uint32_t)value, (uint32_t)cluster_position};
}

static void add_cluster_lines(struct values_view *self, struct selection *clustered_values)
{
    const struct cluster_list *clusters = &self->values_task->values.clusters;
    for (size_t i = 0; i < clusters->list.count; i++) {
        const struct value_cluster *cluster = &clusters->list.items[i];
        bool has_match = false;
        for (size_t k = 0; k < cluster->count; k++) {
            selection_set_bit(clustered_values, cluster->members[k].value_index, true);
            has_match = has_match || matches_search(self, cluster->members[k].value_index);
        }
        if (has_match)
            add_line(self, cluster->members->value_index, i + 1);
    }
}

static void reload_list(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    struct selection clustered_values = {};
    self->lines.count = 0;
    if (self->values_task->task.state != TASK_DONE)
        return;
    for (size_t i = 0; self->opened_cluster && i < self->opened_cluster->count; i++)
        if (matches_search(self, self->opened_cluster->members[i].value_index))
            add_line(self, self->opened_cluster->members[i].value_index, i + 1);
    if (!self->opened_cluster && !self->is_ungrouped)
        add_cluster_lines(self, &clustered_values);
    for (size_t i = 0; !self->opened_cluster && i < self->values_task->values.count; i++)
        if (!selection_contains(&clustered_values, i) && matches_search(self, i))
            add_line(self, i, 0);
    selection_clear(&clustered_values);
    table_clear_columns(&view->table);
    table_add_column(&view->table, "Rows", COLUMN_NUMBER);
    table_add_column(&view->table, view_get_stake_title(view->session), COLUMN_NUMBER);
    table_add_column(&view->table, self->values_task->column, COLUMN_TEXT);
    table_add_column(&view->table, "", COLUMN_SECONDARY);
    table_set_row_count(&view->table, self->lines.count);
    self->is_loaded = true;
}

static void load_pending_mappings(struct values_view *self)
{
    const struct decision_list *pending = &self->view.session->pending;
    dict_clear(&self->mapped_values);
    self->targets.count = 0;
    for (size_t i = 0; i < pending->count; i++) {
        const struct journal_decision *decision = &pending->items[i];
        if (!decision_edits_mapping(decision->kind) ||
            strcmp(decision->column, self->values_task->column) != 0)
            continue;
        for (size_t k = 0; k < decision->values.count; k++) {
            size_t index =
                dict_add_key(&self->mapped_values, str_from_cstr(decision->values.items[k]));
            *(index < self->targets.count ? &self->targets.items[index] : LIST_ADD(self->targets)) =
                decision->kind == DECISION_MAP ? decision->value : nullptr;
        }
    }
    self->revision = self->view.session->revision;
}

static struct task *get_required_task(struct view *view)
{
    return &((struct values_view *)view)->values_task->task;
}

static struct task *update_view(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    if (!self->is_loaded)
        reload_list(view);
    if (self->revision != view->session->revision)
        load_pending_mappings(self);
    return get_required_task(view);
}

static void draw_cluster_members(const struct values_view *self,
                                 const struct value_cluster *cluster, struct screen_area area)
{
    for (size_t i = 0; i < cluster->count && area.height; i++) {
        const struct cluster_member *member = &cluster->members[i];
        struct line_writer writer = line_writer_new(area_split_top(&area, 1).y);
        if (!area.height && i + 1 < cluster->count) {
            size_t ambiguous_count = 0;
            for (size_t k = i; k < cluster->count; k++)
                ambiguous_count += cluster->members[k].is_ambiguous;
            line_writer_printf(&writer, ROLE_FAINT,
                               "   and %zu more, %zu of them left out: Enter shows them all",
                               cluster->count - i, ambiguous_count);
            return;
        }
        line_writer_put_cstr(&writer, member->is_ambiguous ? ROLE_FAINT : ROLE_ACCENT,
                             member->is_ambiguous ? " ○ " : " ● ");
        line_writer_put_text(&writer, ROLE_TEXT, get_value_text(self, member->value_index));
        line_writer_printf(&writer, ROLE_FAINT, "  %s%s", member->is_ambiguous ? "left out: " : "",
                           i ? member->explanation : "the one to keep");
    }
}

static void format_title(const struct values_view *self, struct buf *title)
{
    const struct column_values *values = &self->values_task->values;
    if (self->opened_cluster) {
        buf_printf(title, "Merge into %s",
                   values_get_cluster_target(values, self->opened_cluster).ptr);
        return;
    }
    buf_add_count_and_noun(title, values->count, "spelling");
    buf_add_cstr(title, ", ");
    buf_add_count_and_noun(title, values->clusters.list.count, "cluster");
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct values_view *self = (struct values_view *)view;
    if (view_draw_task_status(view, get_required_task(view), area) || !self->is_loaded)
        return;
    struct text_page page = {};
    bool is_grouped = !self->opened_cluster && !self->is_ungrouped &&
                      self->values_task->values.clusters.list.count;
    format_title(self, &page.text);
    area = view_draw_table_and_separator(view, area, is_grouped ? PANEL_HEIGHT : 2,
                                         buf_get_str(&page.text));
    page.text.len = 0;
    const struct values_view_line *line =
        view->table.row_count ? &self->lines.items[view->table.cursor] : nullptr;
    if (line && values_view_get_line_cluster(self, line)) {
        draw_cluster_members(self, values_view_get_line_cluster(self, line), area);
    } else if (line) {
        view_format_cell(&page.text, get_value_text(self, line->value_index));
        text_page_flush_text(&page, nullptr, ROLE_TEXT);
    }
    if (self->opened_cluster)
        text_page_printf(&page, ROLE_FAINT, "● is merged and ○ is left out. Space changes that.");
    view_draw_page(&page, &area);
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    const struct values_view *self = (struct values_view *)view;
    if (view->table.row_count)
        *location = values_get_entry(&self->values_task->values,
                                     self->lines.items[view->table.cursor].value_index)
                        .first_location;
    return view->table.row_count > 0;
}

static struct values_view *create_view(struct session *session,
                                       struct column_values_task *values_task)
{
    struct values_view *self = view_new(session, &kind, sizeof *self, fill_value_row);
    self->values_task = values_task;
    self->view.table.empty_message = "Nothing matches.";
    return self;
}

static void open_cluster(struct values_view *child, const struct value_cluster *cluster)
{
    child->opened_cluster = cluster;
    for (size_t i = 0; i < cluster->count; i++)
        selection_set_bit(&child->view.selection, cluster->members[i].value_index,
                          !cluster->members[i].is_ambiguous);
    tabs_push_view(&child->view);
}

static void open_line(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    const struct value_cluster *cluster =
        values_view_get_line_cluster(self, &self->lines.items[view->table.cursor]);
    if (cluster)
        open_cluster(create_view(view->session, self->values_task), cluster);
    else
        row_open_detail_view(view);
}

static void open_extended_cluster(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    struct values_view *child = create_view(view->session, self->values_task);
    child->extended_clusters = values_extend_cluster(
        &self->values_task->values, self->lines.items[view->table.cursor].value_index);
    open_cluster(child, child->extended_clusters.list.items);
}

static const char *get_extension_disabled_reason(struct view *view)
{
    return ((struct values_view *)view)->opened_cluster
               ? "Press Esc to go back to the whole list first."
               : view_get_list_disabled_reason(view);
}

static void toggle_grouping(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    self->is_ungrouped = !self->is_ungrouped;
    selection_clear(&view->selection);
    view->table.cursor = 0;
    reload_list(view);
}

static const char *get_grouping_disabled_reason(struct view *view)
{
    const struct values_view *self = (struct values_view *)view;
    return self->is_loaded && !self->opened_cluster && self->values_task->values.clusters.list.count
               ? nullptr
               : "There are no clusters to fold here.";
}

static void close_view(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    if (!self->opened_cluster)
        worker_release_task(view->session->worker, &self->values_task->task);
    clusters_free(&self->extended_clusters);
    free(self->lines.items);
    free(self->targets.items);
    dict_free(&self->mapped_values);
}

static const char *get_listed_column(struct view *view)
{
    return ((struct values_view *)view)->values_task->column;
}

static void change_column_setting(struct view *view)
{
    save_decision_prompt_setting(view->session, ((struct values_view *)view)->values_task->column,
                                 nullptr);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_ACCEPT,
     .run = values_view_merge_cluster,
     .get_disabled_reason = values_view_get_merge_disabled_reason,
     .hint = "Merge",
     .help = "Merge this cluster, after seeing the list"},
    {.action = ACTION_SHOW_OPTIONS,
     .run = open_extended_cluster,
     .get_disabled_reason = get_extension_disabled_reason,
     .hint = "Short forms",
     .help = "Open this line with its short forms, such as FP for Fixed Price"},
    {.action = ACTION_MAP,
     .run = values_view_map_selected_values,
     .get_disabled_reason = values_view_get_map_disabled_reason},
    {.action = ACTION_OPEN,
     .run = open_line,
     .get_disabled_reason = view_get_list_disabled_reason,
     .help = "Open this cluster, or the first row with this value"},
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    VIEW_SELECTION_HANDLERS,
    {.action = ACTION_REGROUP,
     .run = toggle_grouping,
     .get_disabled_reason = get_grouping_disabled_reason,
     .hint = "Fold",
     .help = "Unfold the clusters into single spellings, or fold them again"},
    ROW_RAW_HANDLER,
    {.action = ACTION_EDIT_SETTING, .run = change_column_setting, .hint = ""},
    {},
};

static const struct view_kind kind = {
    .description =
        "A column's spellings, in rows of every fate. Those that look alike share a line, and "
        "those that may mean something else are left out. Nothing is merged until you say so.",
    .handlers = handlers,
    .draw = draw_view,
    .get_column = get_listed_column,
    .update = update_view,
    .get_required_task = get_required_task,
    .get_location = get_cursor_location,
    .get_selection_index = get_selection_index,
    .reload_list = reload_list,
    .close = close_view,
};

struct view *values_view_new(struct session *session, const char *column)
{
    return &create_view(session, values_task_new(session, column, true))->view;
}
