/* row_list_columns.c - selects the columns of a row list, and implements the column actions. */
#include <stdlib.h>

#include "state/groups.h"
#include "ui/column_settings.h"
#include "ui/term/text.h"
#include "ui/views/row_list/row_list.h"
#include "ui/widgets/column_ranking.h"
#include "ui/widgets/dialog.h"

enum {
    SAMPLE_ROW_COUNT = 128,
    WIDTH_STEP = 8,
    WIDTH_MIN = 4,
    SCROLLING_WIDTH_MIN = 24, /* minimum screen width reserved for unpinned columns */
};

const char *row_list_get_column_title(const struct row_list *list, size_t column)
{
    static const char *const titles[QUERY_FIRST_DATA_COLUMN] = {[QUERY_DELIVERY] = "Delivery",
                                                                [QUERY_FILE] = "File",
                                                                [QUERY_LINE] = "Line",
                                                                [QUERY_REASONS] = "Reasons",
                                                                [QUERY_RECORD] = "As in the file"};
    return column < QUERY_FIRST_DATA_COLUMN ? titles[column]
                                            : list->rows->columns.items[column].name;
}

static bool is_stake_currency(const struct report *report, const char *name)
{
    LIST_EACH(output, report->outputs) {
        if (strcmp(output->name, report->stake) == 0)
            return strcmp(output->currency_column, name) == 0;
    }
    return false;
}

/* Returns a sample of each column of `list`, taken from the first `row_count` rows. The caller
 * frees the array. */
static struct column_sample *sample_columns(struct row_list *list, size_t row_count)
{
    const struct query_table *rows = list->rows;
    struct column_sample *samples = mem_calloc(rows->columns.count, sizeof *samples);
    for (size_t i = QUERY_REASONS; i < rows->columns.count; i++) {
        const struct query_column *column = &rows->columns.items[i];
        samples[i] = (struct column_sample){
            .name = column->name,
            .type = i < QUERY_FIRST_DATA_COLUMN ? TYPE_ID : column->type,
            .is_stake = column->is_stake,
            .is_essential = is_stake_currency(list->view.session->run->report, column->name)};
    }
    size_t sample_count = min_size(row_count, SAMPLE_ROW_COUNT);
    for (size_t index = 0; index < sample_count; index++) {
        struct error ignored; /* drawing the row reports the error */
        const struct query_row *row = query_reader_read_row(
            &list->reader, (uint32_t)groups_get_sample_index(index, sample_count, row_count),
            &ignored);
        for (size_t i = QUERY_REASONS; row && i < rows->columns.count; i++) {
            struct query_cell cell = query_row_get_cell(row, i);
            /* The reason of a group is in its title. A blanked cell does not cause a warning. */
            if (i != QUERY_REASONS || !rows->scope.group_id)
                column_sample_add_cell(&samples[i], cell.text,
                                       cell.is_failed && rows->scope.fate != FATE_WARNED);
        }
    }
    return samples;
}

static void rank_columns(struct row_list *list, size_t row_count)
{
    const struct query_table *rows = list->rows;
    struct column_sample *samples = sample_columns(list, row_count);
    uint32_t *order = column_ranking_sort(samples, rows->columns.count);
    list->ranking.count = 0;
    if (rows->file_count > 1 && !rows->scope.all_deliveries)
        *LIST_ADD(list->ranking) = QUERY_FILE;
    *LIST_ADD(list->ranking) = QUERY_LINE;
    /* Records that were not split have no cells. */
    bool has_cells = samples[QUERY_RECORD].filled_count < samples[QUERY_RECORD].cell_count ||
                     (row_count > SAMPLE_ROW_COUNT && !rows->scope.group_id);
    for (size_t i = 0; i < rows->columns.count; i++)
        if (order[i] >= QUERY_REASONS && rows->columns.items[order[i]].is_listed &&
            (order[i] < QUERY_FIRST_DATA_COLUMN || has_cells) &&
            (order[i] != QUERY_RECORD || samples[QUERY_RECORD].filled_count ||
             row_count > SAMPLE_ROW_COUNT))
            *LIST_ADD(list->ranking) = order[i];
    if (rows->scope.all_deliveries) {
        *LIST_ADD(list->ranking) = QUERY_FILE;
        *LIST_ADD(list->ranking) = QUERY_DELIVERY;
    }
    list->sampled_count = row_count;
    free(order);
    free(samples);
}

static struct column_setting get_setting(const struct row_list *list, size_t column)
{
    bool is_location =
        column == QUERY_LINE || (column == QUERY_FILE && !list->rows->scope.all_deliveries);
    return column_settings_get(list->view.session, list->rows->columns.items[column].name,
                               (struct column_setting){.is_pinned = is_location});
}

static void save_column_setting(struct row_list *list, size_t column, struct column_setting setting)
{
    list->is_ranking_final = true;
    column_settings_set(list->view.session, list->rows->columns.items[column].name, setting);
}

static void add_table_column(struct row_list *list, size_t column, int width)
{
    struct table *table = &list->view.table;
    const struct query_column *info = &list->rows->columns.items[column];
    bool is_sorted = list->sort_column && strcmp(list->sort_column, info->name) == 0;
    char *title = mem_format_text("%s%s",
                                  !is_sorted            ? ""
                                  : list->is_descending ? "▼"
                                                        : "▲",
                                  row_list_get_column_title(list, column));
    table_add_column(table, title,
                     type_is_number(info->type) ? COLUMN_NUMBER
                     : column == QUERY_FILE     ? COLUMN_SECONDARY
                                                : COLUMN_TEXT);
    table->columns.items[table->columns.count - 1].fixed_width = width;
    *LIST_ADD(list->columns) = column;
    free(title);
}

/* Rebuilds the columns of the table, with the cursor on `cursor_column` if it is visible. */
static void rebuild_table_columns(struct row_list *list, size_t cursor_column)
{
    struct table *table = &list->view.table;
    size_t column_offset = table->column_offset;
    table_clear_columns(table);
    list->columns.count = 0;
    for (int adds_pinned = 1; adds_pinned >= 0; adds_pinned--) {
        LIST_EACH(column, list->ranking) {
            struct column_setting setting = get_setting(list, *column);
            if (!setting.is_hidden && setting.is_pinned == adds_pinned)
                add_table_column(list, *column, setting.width);
        }
        table->pinned_count = adds_pinned ? table->columns.count : table->pinned_count;
    }
    if (!list->columns.count)
        add_table_column(list, QUERY_LINE, 0);
    size_t cursor = cursor_column == NONE ? table->pinned_count : table->cursor_column;
    for (size_t i = 0; i < list->columns.count; i++)
        cursor = list->columns.items[i] == cursor_column ? i : cursor;
    table->cursor_column = min_size(cursor, list->columns.count - 1);
    table->column_offset = column_offset;
    list->layout_revision = list->view.session->layout_revision;
}

void row_list_update_columns(struct row_list *list)
{
    bool is_complete = task_is_finished(&list->task->task);
    size_t row_count = query_table_count_known_rows(list->rows);
    if (!list->is_ranking_final && row_count > list->sampled_count &&
        (is_complete || !list->sampled_count)) {
        rank_columns(list, row_count);
        list->is_ranking_final = is_complete;
        rebuild_table_columns(list, NONE);
    } else if (list->columns.count &&
               list->layout_revision != list->view.session->layout_revision) {
        rebuild_table_columns(list, row_list_get_cursor_column(list));
    }
}

void row_list_hide_column(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    size_t column = row_list_get_cursor_column(list);
    struct column_setting setting = get_setting(list, column);
    if (list->columns.count == 1) {
        view_reject_action(view, "The last column cannot be hidden.");
        return;
    }
    setting.is_hidden = true;
    session_show_message(view->session, ROLE_TEXT, "%s is hidden. C shows it again.",
                         row_list_get_column_title(list, column));
    save_column_setting(list, column, setting);
}

/* Returns the width by which the pinned columns of `table` may grow. */
static int get_available_pinned_width(const struct table *table)
{
    int width = line_writer_new(0).end_x - table->right_margin - SCROLLING_WIDTH_MIN;
    for (size_t i = 0; i < table->pinned_count; i++)
        width -= table->columns.items[i].width + 2;
    return width;
}

void row_list_pin_column(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    size_t column = row_list_get_cursor_column(list);
    struct column_setting setting = get_setting(list, column);
    setting.is_pinned = !setting.is_pinned;
    if (setting.is_pinned && get_available_pinned_width(&view->table) < WIDTH_STEP)
        view_reject_action(view, "No more columns can be pinned. Unpin or narrow another first.");
    else
        save_column_setting(list, column, setting);
}

static void resize_column(struct view *view, int step)
{
    struct row_list *list = (struct row_list *)view;
    const struct table *table = &view->table;
    size_t column = row_list_get_cursor_column(list);
    struct column_setting setting = get_setting(list, column);
    int width = setting.width ? setting.width : table->columns.items[table->cursor_column].width;
    int max_width = setting.is_pinned
                        ? width + get_available_pinned_width(table)
                        : get_available_pinned_width(table) + SCROLLING_WIDTH_MIN - WIDTH_MIN;
    width += step;
    width = step > 0 && width > max_width ? max_width : width;
    setting.width = width > WIDTH_MIN ? width : WIDTH_MIN;
    save_column_setting(list, column, setting);
}

void row_list_widen_column(struct view *view)
{
    resize_column(view, WIDTH_STEP);
}

void row_list_narrow_column(struct view *view)
{
    resize_column(view, -WIDTH_STEP);
}

struct column_picker {
    struct row_list *list;
    LIST(size_t) matches; /* columns; NONE for the entry that resets the layout */
};

static void fill_picker_row(void *context, uint64_t index, struct table_row *out)
{
    const struct column_picker *picker = context;
    size_t column = picker->matches.items[index];
    if (column == NONE) {
        table_put_cstr(out, ROLE_ACCENT, "Reset the layout");
        return;
    }
    struct column_setting setting = get_setting(picker->list, column);
    const struct query_row *row = row_list_read_row(picker->list, picker->list->view.table.cursor);
    if (setting.is_hidden)
        table_put_marker(out, MARKER_EXCLUDED);
    table_put_cstr(out, ROLE_TEXT, row_list_get_column_title(picker->list, column));
    table_put_cstr(out, ROLE_FAINT,
                   setting.is_hidden   ? "hidden"
                   : setting.is_pinned ? "pinned"
                                       : "");
    table_put_text(out, ROLE_FAINT, row ? query_row_get_cell(row, column).text : STR(""));
}

static void update_picker(struct dialog *dialog, bool input_changed)
{
    struct column_picker *picker = dialog->context;
    struct str input = buf_get_str(&dialog->field.text);
    if (!input_changed)
        return;
    picker->matches.count = 0;
    LIST_EACH(column, picker->list->ranking) {
        if (text_contains_caseless(str_from_cstr(row_list_get_column_title(picker->list, *column)),
                                   input))
            *LIST_ADD(picker->matches) = *column;
    }
    if (text_contains_caseless(STR("Reset the layout"), input))
        *LIST_ADD(picker->matches) = NONE;
    dialog->list.cursor = 0;
    table_set_row_count(&dialog->list, picker->matches.count);
}

static void toggle_column(struct dialog *dialog)
{
    struct column_picker *picker = dialog->context;
    size_t column = picker->matches.count ? picker->matches.items[dialog->list.cursor] : NONE;
    if (column == NONE)
        return;
    struct column_setting setting = get_setting(picker->list, column);
    setting.is_hidden = !setting.is_hidden;
    save_column_setting(picker->list, column, setting);
}

void row_list_prompt_columns(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    struct column_picker picker = {.list = list};
    list->is_ranking_final = true;
    struct dialog dialog = {.title = "Columns",
                            .list = {.fill_row = fill_picker_row,
                                     .context = &picker,
                                     .hide_header = true,
                                     .empty_message = "No column has that name."},
                            .list_height = (int)list->ranking.count + 1,
                            .field_label = "Name",
                            .field_first = true,
                            .confirm_label = "Go to",
                            .context = &picker,
                            .update = update_picker,
                            .toggle = toggle_column,
                            .toggle_label = "Hide or show"};
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    table_add_column(&dialog.list, "", COLUMN_LABEL);
    table_add_column(&dialog.list, "", COLUMN_SECONDARY);
    if (dialog_run(&dialog) && picker.matches.count) {
        size_t column = picker.matches.items[dialog.list.cursor];
        if (column == NONE)
            column_settings_reset(view->session);
        else if (get_setting(list, column).is_hidden)
            toggle_column(&dialog);
        rebuild_table_columns(list, column);
    }
    dialog_free(&dialog);
    free(picker.matches.items);
}
