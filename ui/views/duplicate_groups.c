/* duplicate_groups.c - lists the keys that occur in several rows, and compares the rows of the
 * key under the cursor. */
#include <stdlib.h>

#include "query/rows/query_reader.h"
#include "ui/actions/row_actions.h"
#include "ui/tabs.h"
#include "ui/term/text.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/duplicate_table.h"

enum duplicate_filter {
    SHOW_ALL,
    SHOW_CONFLICTS,
    SHOW_RETRIES,
};

enum duplicate_order {
    ORDER_BY_LINE,
    ORDER_BY_ROWS,
    ORDER_BY_KEY,
};

struct duplicate_groups_view {
    struct view view;
    const struct keeper_comparison *keepers;
    size_t filter; /* an enum duplicate_filter */
    size_t order;  /* an enum duplicate_order */
    LIST(const struct duplicate_group *) groups;
};

/* Appends the key of `group` to `out`, with its amounts formatted for display. */
static void format_key(struct buf *out, struct session *session,
                       const struct duplicate_group *group)
{
    const struct rules *rules = session->run->rules;
    const struct row_schema *schema = run_rows_get_schema(session->rows);
    const struct row *row = session_read_row(session, group->rows[0].location);
    for (size_t i = 0; row && row->has_values && i < rules->dedupe.key_count; i++) {
        size_t output = row_schema_map_output(schema, rules, rules->dedupe.key[i]);
        buf_add_cstr(out, i ? ", " : "");
        query_format_value(out, schema->outputs[output].type, row->outputs[output]);
    }
}

static void fill_group_row(void *context, uint64_t index, struct table_row *row)
{
    struct duplicate_groups_view *self = context;
    const struct duplicate_group *group = self->groups.items[index];
    size_t preferred = duplicate_table_find_preferred_row(self->view.session, group);
    size_t kept = preferred != NONE ? preferred : group->kept_index;
    table_put_marker(row, preferred != NONE ? MARKER_DECIDED : MARKER_NONE);
    format_key(&row->text, self->view.session, group);
    table_flush_cell(row, ROLE_TEXT);
    table_put_count(row, ROLE_TEXT, group->count);
    table_put_cstr(row, group->identical ? ROLE_FAINT : ROLE_WARNING,
                   group->identical ? "identical" : "differ");
    if (kept != NONE)
        run_describe_location(&row->text, self->view.session->run, group->rows[kept].location);
    else
        buf_add_cstr(&row->text, "none yet");
    table_flush_cell(row, ROLE_TEXT);
}

static int compare_groups(const void *left, const void *right, void *view)
{
    const struct duplicate_group *a = *(const struct duplicate_group *const *)left;
    const struct duplicate_group *b = *(const struct duplicate_group *const *)right;
    int order = ((struct duplicate_groups_view *)view)->order == ORDER_BY_KEY
                    ? strcasecmp(a->key.ptr, b->key.ptr)
                    : (a->count < b->count) - (a->count > b->count);
    return order ? order : (a > b) - (a < b);
}

static void reload_list(struct view *view)
{
    struct duplicate_groups_view *self = (struct duplicate_groups_view *)view;
    self->groups.count = 0;
    for (size_t i = 0; i < self->keepers->groups.count; i++) {
        const struct duplicate_group *group = &self->keepers->groups.items[i];
        if (self->filter != (group->identical ? SHOW_CONFLICTS : SHOW_RETRIES) &&
            text_contains_caseless(group->key, buf_get_str(&view->search)))
            *LIST_ADD(self->groups) = group;
    }
    if (self->order != ORDER_BY_LINE && self->groups.count)
        qsort_r(self->groups.items, self->groups.count, sizeof(struct duplicate_group *),
                compare_groups, self);
    table_set_row_count(&view->table, self->groups.count);
}

static const struct duplicate_group *get_current_group(struct view *view)
{
    return view->table.row_count
               ? ((struct duplicate_groups_view *)view)->groups.items[view->table.cursor]
               : nullptr;
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct duplicate_group *group = get_current_group(view);
    struct buf title = {};
    if (group)
        format_key(&title, view->session, group);
    area = view_draw_table_and_separator(view, area, area.height / 2, buf_get_str(&title));
    buf_free(&title);
    struct table comparison_table = {.hide_cursor = true};
    if (group)
        duplicate_table_draw(view->session, group, NONE, nullptr, &comparison_table, area);
    table_clear_columns(&comparison_table);
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    if (get_current_group(view))
        *location = get_current_group(view)->rows[0].location;
    return get_current_group(view) != nullptr;
}

static void open_group(struct view *view)
{
    tabs_push_view(duplicate_rows_view_new(view->session, get_current_group(view)));
}

static void prompt_filter(struct view *view)
{
    struct duplicate_groups_view *self = (struct duplicate_groups_view *)view;
    struct menu_item items[] = {
        [SHOW_ALL] = {"Everything", "conflicts first"},
        [SHOW_CONFLICTS] = {"Conflicts", "keys whose rows differ"},
        [SHOW_RETRIES] = {"Retries", "keys whose rows are identical"},
    };
    view_prompt_list_option(view, "List only", items, COUNT_OF(items), &self->filter);
}

static void prompt_sort_order(struct view *view)
{
    struct menu_item items[] = {
        [ORDER_BY_LINE] = {"Line", "as they come in the file, conflicts first"},
        [ORDER_BY_ROWS] = {"Rows", "the most first"},
        [ORDER_BY_KEY] = {"Key", "from A to Z"},
    };
    view_prompt_list_option(view, "Sort by", items, COUNT_OF(items),
                            &((struct duplicate_groups_view *)view)->order);
}

static void close_view(struct view *view)
{
    free(((struct duplicate_groups_view *)view)->groups.items);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_OPEN,
     .run = open_group,
     .get_disabled_reason = view_get_list_disabled_reason,
     .hint = "Choose a row",
     .help = "See these rows in full, and choose the one to keep"},
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    {.action = ACTION_FILTER, .run = prompt_filter, .help = "List only conflicts, or only retries"},
    {.action = ACTION_SORT, .run = prompt_sort_order},
    ROW_RAW_HANDLER,
    {},
};

static const struct view_kind kind = {
    .description =
        "Each line is a key that several otherwise clean rows have. Below are its rows side by "
        "side; a ≠ marks the columns in which they differ.",
    .handlers = handlers,
    .draw = draw_view,
    .get_location = get_cursor_location,
    .reload_list = reload_list,
    .close = close_view,
};

struct view *duplicate_groups_view_new(struct session *session,
                                       const struct keeper_comparison *keepers)
{
    struct duplicate_groups_view *self = view_new(session, &kind, sizeof *self, fill_group_row);
    struct table *table = &self->view.table;
    self->keepers = keepers;
    table_add_column(table, keepers->key, COLUMN_TEXT);
    table_add_column(table, "Rows", COLUMN_NUMBER);
    table_add_column(table, "", COLUMN_LABEL);
    table_add_column(table, "Kept", COLUMN_TEXT);
    table->empty_message = "Nothing matches.";
    reload_list(&self->view);
    return &self->view;
}
