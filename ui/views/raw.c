/* raw.c - the raw view: the unmodified lines of an input file, each with its fate. */
#include <stdlib.h>

#include "base/unicode.h"
#include "engine/plan/plan.h"
#include "formats/source_lines.h"
#include "state/report_entry.h"
#include "state/sheet_rows.h"
#include "ui/actions/row_actions.h"
#include "ui/tabs.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 3,
    RESERVED_WIDTH = 19, /* screen columns used by neither the line number nor the text */
    SCROLL_STEP = 20,    /* characters per horizontal scroll step */
    UTF8_BYTES_MAX = 4,
    BREAK_DISTANCE_MAX = 4,
};

struct raw_view {
    struct view view;
    uint32_t file;
    size_t scroll_offset;  /* characters scrolled off to the left */
    bool has_clipped_line; /* a line exceeded the screen width in the last frame */
    int panel_height;      /* maximum so far; keeps the list stable while scrolling */
    /* The original lines of the transcoded record at `text_location`. */
    struct buf text;
    struct row_location text_location;
};

struct byte_range {
    size_t start;
    size_t end;
};

static const struct view_kind kind;

/* Returns the byte range of the cell at index `position` in `record->raw`. `record->cells` contains
 * unquoted text, so the offsets add the length of enclosing and doubled quotes. */
static struct byte_range find_cell_range(const struct record *record, size_t position)
{
    struct str raw = record->raw;
    struct byte_range range = {0, 0};
    for (size_t i = 0; i <= position && i < record->count; i++) {
        struct str cell = cell_get_text(record->cells[i]);
        bool quoted = record->cells[i].flags & CELL_QUOTED;
        size_t offset = range.start = range.end + (i > 0 && range.end < raw.len);
        for (bool opened = !quoted; !opened && offset < raw.len; offset++)
            opened = raw.ptr[offset] == '"';
        for (size_t k = 0; k < cell.len; k++)
            offset += quoted && cell.ptr[k] == '"' ? 2 : 1;
        for (offset += quoted; quoted && offset < raw.len && raw.ptr[offset] == ' ';)
            offset++;
        range.end = offset < raw.len ? offset : raw.len;
    }
    /* For an empty cell, return the adjacent separator. */
    if (range.start == range.end && raw.len)
        return range.start ? (struct byte_range){range.start - 1, range.end}
                           : (struct byte_range){0, 1};
    return range;
}

static struct byte_range find_problem_range(const struct row *row)
{
    const struct row_problem *problem = row_find_cell_problem(row);
    if (!problem || row->record->source_lines_cell.ptr ||
        row->positions[problem->field] >= row->record->count)
        return (struct byte_range){0, 0};
    return find_cell_range(row->record, row->positions[problem->field]);
}

/* Returns the byte range of the physical line with zero-based `line_index` in the record text
 * `raw`. */
static struct byte_range find_line_range(struct str raw, uint32_t line_index)
{
    struct byte_range line = {0, 0};
    for (;; line_index--) {
        while (line.end < raw.len && raw.ptr[line.end] != '\n' && raw.ptr[line.end] != '\r')
            line.end++;
        if (!line_index || line.end == raw.len)
            return line;
        line.end += str_starts_with(str_slice(raw, line.end, raw.len), STR("\r\n")) ? 2 : 1;
        line.start = line.end;
    }
}

static size_t clamp_to_range(size_t offset, struct byte_range range)
{
    return (offset < range.start ? range.start
            : offset > range.end ? range.end
                                 : offset) -
           range.start;
}

/* Returns the length of the prefix of the input line `text` that the table of `raw` displays. */
static size_t measure_visible_prefix(const struct raw_view *raw, struct str text)
{
    struct buf line_count_text = {};
    buf_add_count(&line_count_text, raw->view.table.row_count);
    size_t digits = line_count_text.len > strlen("Line") ? line_count_text.len : strlen("Line");
    buf_free(&line_count_text);
    return table_measure_wrapped_prefix(text,
                                        line_writer_new(0).end_x - RESERVED_WIDTH - (int)digits);
}

/* Returns the original input text of `row`. The result is valid until the next call with `raw`. */
static struct str read_record_text(struct raw_view *raw, const struct row *row)
{
    struct session *session = raw->view.session;
    if (!row->record->source_lines_cell.ptr)
        return row->record->raw;
    if (!row_location_equal(raw->text_location, row->location)) {
        struct error error;
        const struct source *source = &run_rows_get_plan(session->rows)->sources[raw->file];
        session_check_result(
            session, source_lines_read_record(source, row->record, &raw->text, &error), &error);
        raw->text_location = row->location;
    }
    return buf_get_str(&raw->text);
}

static void put_line_text(struct raw_view *raw, const struct row *row, uint32_t line,
                          struct table_row *out)
{
    struct str record_text = read_record_text(raw, row);
    struct byte_range range = find_line_range(record_text, line - row->location.line);
    struct str text = str_slice(record_text, range.start, range.end);
    for (size_t i = 0; i < raw->scroll_offset && text.len; i++)
        unicode_decode_character(&text);
    range.start = range.end - text.len;
    raw->has_clipped_line = raw->has_clipped_line || measure_visible_prefix(raw, text) < text.len;
    table_put_text(out, row->fate == FATE_DROPPED ? ROLE_FAINT : ROLE_TEXT, text);
    struct byte_range problem_range = find_problem_range(row);
    out->cells[out->count - 1].invalid_start = clamp_to_range(problem_range.start, range);
    out->cells[out->count - 1].invalid_end = clamp_to_range(problem_range.end, range);
}

static void fill_line_row(void *context, uint64_t index, struct table_row *out)
{
    struct raw_view *raw = context;
    struct row_location location = {raw->file, (uint32_t)index + 1};
    const struct row *row = session_read_row(raw->view.session, location);
    table_put_count(out, ROLE_FAINT, location.line);
    if (!row)
        return;
    bool is_header = row->fate == FATE_CLEAN && !row->has_values;
    if (row->location.line != location.line)
        table_put_cstr(out, ROLE_FAINT, "  goes on");
    else
        table_put_cstr(out, is_header ? ROLE_FAINT : theme_get_fate_role(row->fate),
                       is_header ? "header" : fate_get_name(row->fate));
    put_line_text(raw, row, location.line, out);
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    *location =
        (struct row_location){((struct raw_view *)view)->file, (uint32_t)view->table.cursor + 1};
    return view->table.row_count > 0;
}

/* Adds to `page` the message of the balance break nearest to `location`, within
 * BREAK_DISTANCE_MAX lines. The message has the stated and expected balances. */
static void add_balance_break(const struct run *run, struct row_location location,
                              struct text_page *page)
{
    const char *message = nullptr;
    int64_t min_distance = BREAK_DISTANCE_MAX + 1;
    LIST_EACH(entry, run->report->holds) {
        struct row_location break_location = report_entry_get_hold(run, entry).location;
        int64_t distance = llabs((int64_t)break_location.line - location.line);
        if (entry->kind == HOLD_BALANCE && break_location.line &&
            break_location.file == location.file && distance < min_distance) {
            min_distance = distance;
            message = entry->message;
        }
    }
    if (message)
        text_page_printf(page, ROLE_WARNING, "%s", message);
}

/* Adds the line at `location` to `page` if the table of `raw` does not display all of it. */
static void add_wrapped_line(struct raw_view *raw, struct row_location location,
                             struct text_page *page)
{
    const struct row *row = session_read_row(raw->view.session, location);
    if (!row)
        return;
    struct str record_text = read_record_text(raw, row);
    struct byte_range range = find_line_range(record_text, location.line - row->location.line);
    struct str text = str_slice(record_text, range.start, range.end);
    if (!raw->scroll_offset && measure_visible_prefix(raw, text) == text.len)
        return;
    buf_add_str(&page->text, text);
    text_page_flush_text(page, "Line: ", ROLE_TEXT);
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct raw_view *raw = (struct raw_view *)view;
    struct text_page page = {};
    struct row_location location;
    raw->has_clipped_line = false;
    raw->text_location = (struct row_location){};
    struct buf title = {};
    buf_add_cstr(&title, view->session->run->job.inputs[raw->file].name);
    if (get_cursor_location(view, &location)) {
        sheet_rows_describe_location(&title, view->session->run, location);
        add_balance_break(view->session->run, location, &page);
        row_add_problems(view->session, location, &page);
        add_wrapped_line(raw, location, &page);
    }
    if (raw->scroll_offset)
        buf_printf(&title, ", from character %zu", raw->scroll_offset + 1);
    int height = text_page_get_height(&page);
    height = height > raw->panel_height ? height : raw->panel_height;
    raw->panel_height = height < area.height / 2 ? height : area.height / 2;
    area = view_draw_table_and_separator(view, area, raw->panel_height, buf_get_str(&title));
    buf_free(&title);
    view_draw_page(&page, &area);
}

static bool handle_move(struct view *view, enum action action)
{
    struct raw_view *raw = (struct raw_view *)view;
    if (action == ACTION_LEFT)
        raw->scroll_offset -= raw->scroll_offset < SCROLL_STEP ? raw->scroll_offset : SCROLL_STEP;
    else if (action == ACTION_RIGHT && raw->has_clipped_line)
        raw->scroll_offset += SCROLL_STEP;
    return action == ACTION_LEFT || action == ACTION_RIGHT;
}

/* Returns the horizontal scroll offset, in characters, that makes the problem cell of `row` visible
 * in `raw`. */
static size_t compute_scroll_offset(const struct raw_view *raw, const struct row *row)
{
    struct byte_range problem_range = find_problem_range(row);
    struct str line = str_slice(row->record->raw, 0, find_line_range(row->record->raw, 0).end);
    if (!problem_range.end || problem_range.end > line.len)
        return 0;
    struct str text = line;
    size_t max_visible_length =
        (size_t)line_writer_new(0).end_x * WRAPPED_ROW_HEIGHT_MAX * UTF8_BYTES_MAX;
    size_t scroll_offset = 0;
    size_t suffix_length = text.len - problem_range.start;
    for (; text.len > suffix_length; scroll_offset++) {
        size_t problem_end = text.len - (line.len - problem_range.end);
        size_t visible_length =
            problem_end < max_visible_length ? measure_visible_prefix(raw, text) : 0;
        if (problem_end < visible_length || visible_length == text.len)
            break;
        unicode_decode_character(&text);
    }
    return scroll_offset;
}

static void go_to_location(struct raw_view *raw, struct row_location target)
{
    size_t count;
    struct session *session = raw->view.session;
    raw->file = target.file;
    table_set_row_count(&raw->view.table,
                        index_get_inputs(session->run->index, &count)[target.file].lines);
    table_jump_to_row(&raw->view.table, target.line - 1);
    const struct row *row = session_read_row(session, target);
    raw->scroll_offset = row ? compute_scroll_offset(raw, row) : 0;
}

static const char *get_file_menu_disabled_reason(struct view *view)
{
    return view->session->run->job.input_count > 1 ? nullptr : "This delivery has just one file.";
}

static void prompt_input_file(struct view *view)
{
    const struct job *job = &view->session->run->job;
    struct arena arena = {};
    struct menu_item *items = arena_calloc(&arena, job->input_count, sizeof *items);
    for (size_t i = 0; i < job->input_count; i++)
        items[i].label = job->inputs[i].name;
    size_t file = ((struct raw_view *)view)->file;
    if (dialog_prompt_menu_choice("Show the file", items, job->input_count, &file))
        go_to_location((struct raw_view *)view, (struct row_location){(uint32_t)file, 1});
    arena_free(&arena);
}

static const struct action_handler handlers[] = {
    ROW_DETAIL_HANDLER,
    {.action = ACTION_GO_TO, .run = row_go_to_line},
    {.action = ACTION_FILTER,
     .run = prompt_input_file,
     .get_disabled_reason = get_file_menu_disabled_reason,
     .hint = "File",
     .help = "Show another file of this delivery"},
    {.action = ACTION_EDIT,
     .run = row_handle_edit,
     .get_disabled_reason = row_get_edit_disabled_reason},
    ROW_DROP_HANDLER,
    ROW_WAIVE_HANDLER,
    ROW_COMPARE_HANDLER,
    {},
};

static void close_view(struct view *view)
{
    buf_free(&((struct raw_view *)view)->text);
}

static const struct view_kind kind = {
    .description =
        "The file as it came, from the workspace's own copy, with each line's fate. The cell "
        "at fault is underlined, and invisible characters are spelt out, as in <U+00A0>.",
    .handlers = handlers,
    .draw = draw_view,
    .get_location = get_cursor_location,
    .handle_move = handle_move,
    .close = close_view,
};

void raw_view_show(struct view *view, struct row_location target)
{
    if (view->kind != &kind) {
        view = view_new(view->session, &kind, sizeof(struct raw_view), fill_line_row);
        ((struct raw_view *)view)->panel_height = PANEL_HEIGHT;
        table_add_column(&view->table, "Line", COLUMN_NUMBER);
        table_add_column(&view->table, "Fate", COLUMN_LABEL);
        table_add_column(&view->table, "As in the file", COLUMN_TEXT);
        view->table.wrapping = WRAP_ALWAYS;
        tabs_push_view(view);
    }
    go_to_location((struct raw_view *)view, target);
}
