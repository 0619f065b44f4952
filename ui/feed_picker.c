#include "ui/feed_picker.h"

#include "base/timestamp.h"
#include "ui/view.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 7
};

struct feed_picker {
    const struct overview *overview;
    struct table table;
};

static enum theme_role get_state_role(enum feed_state state)
{
    return state <= FEED_OVERDUE ? ROLE_ERROR : state == FEED_OK ? ROLE_SUCCESS : ROLE_WARNING;
}

static void fill_feed_row(void *context, uint64_t index, struct table_row *row)
{
    const struct feed_picker *picker = context;
    const struct feed_summary *feed = &picker->overview->feeds.items[index];
    feed_append_name(&row->text, feed);
    table_flush_cell(row, ROLE_TEXT);
    table_put_cstr(row, get_state_role(feed->state), feed_state_get_name(feed->state));
    feed_append_age(&row->text, feed);
    table_flush_cell(row, ROLE_TEXT);
    feed_append_trend(&row->text, feed);
    table_flush_cell(row, ROLE_ACCENT);
    table_put_count(row, feed->open_rows ? ROLE_TEXT : ROLE_FAINT, feed->open_rows);
    if (feed->open_amounts.count)
        currency_sums_print(&row->text, feed->open_amounts.items, 1, false);
    buf_add_cstr(&row->text, feed->open_amounts.count > 1 ? " +…" : "");
    table_flush_cell(row, ROLE_TEXT);
}

static void draw_title(const struct overview *overview, int y)
{
    struct line_writer writer = line_writer_new(y);
    struct buf text = {};
    size_t counts[FEED_OK + 1] = {};
    LIST_EACH(feed, overview->feeds)
        counts[feed->state]++;
    buf_add_count_and_noun(&text, overview->feeds.count, "feed");
    line_writer_flush_buf(&writer, ROLE_STRONG, &text);
    for (enum feed_state state = 0; state <= FEED_OK; state++)
        if (counts[state])
            line_writer_printf(&writer, get_state_role(state), "  %zu %s", counts[state],
                               feed_state_get_name(state));
    buf_free(&text);
}

static void add_feed_details(struct text_page *page, const struct feed_summary *feed)
{
    if (feed->state < FEED_OPEN) {
        feed_append_cause(&page->text, feed);
        text_page_flush_text(page, "", get_state_role(feed->state));
    }
    if (!feed->delivery_count)
        return;
    buf_add_count_and_noun(&page->text, feed->open_rows, "row");
    if (feed->open_amounts.count) {
        buf_add_cstr(&page->text, ", ");
        currency_sums_print(&page->text, feed->open_amounts.items, feed->open_amounts.count, false);
    }
    text_page_flush_text(page, "Open: ", ROLE_TEXT);
    buf_printf(&page->text, "delivery %zu, at %s", feed->delivery_count,
               timestamp_format(feed->last_timestamp, TIMESTAMP_MINUTE).text);
    text_page_flush_text(page, "Last: ", ROLE_TEXT);
    for (size_t i = 0; i < feed->trend_count; i++) {
        buf_add_cstr(&page->text, i ? "  " : "");
        buf_add_count(&page->text, feed->trend[i]);
    }
    text_page_flush_text(page, "Rows: ", ROLE_TEXT);
}

static void draw_picker(void *context)
{
    static const struct footer_hint hints[] = {{ACTION_OPEN, "Review this feed"},
                                               {ACTION_QUIT, nullptr}};
    struct feed_picker *picker = context;
    const struct feed_summary *feed = &picker->overview->feeds.items[picker->table.cursor];
    struct screen_area area = screen_get_area();
    draw_title(picker->overview, area_split_top(&area, 2).y);
    area_split_bottom(&area, 1);
    size_t list_height =
        min_size(picker->table.row_count + 2, (size_t)(area.height - PANEL_HEIGHT));
    table_draw(&picker->table, area_split_top(&area, (int)list_height));
    struct text_page page = {};
    table_format_position(&picker->table, &page.text);
    line_writer_draw_separator(area_split_top(&area, 1).y, str_from_cstr(feed->workspace),
                               buf_get_str(&page.text));
    page.text.len = 0;
    add_feed_details(&page, feed);
    view_draw_page(&page, &area);
    screen_draw_footer(hints, COUNT_OF(hints), COUNT_OF(hints));
}

static const struct feed_summary *run_event_loop(struct feed_picker *picker)
{
    struct draw_callback callback = {draw_picker, picker};
    screen_set_background(callback);
    for (;;) {
        struct event event = screen_draw_and_read_event(callback);
        enum action action = keys_find_action(event.key);
        if (event.kind == EVENT_HANGUP || action == ACTION_QUIT)
            return nullptr;
        bool is_clicked = event.kind == EVENT_CLICK && table_handle_click(&picker->table, event.y);
        table_handle_move(&picker->table, action);
        if (action != ACTION_OPEN && !is_clicked)
            continue;
        const struct feed_summary *feed = &picker->overview->feeds.items[picker->table.cursor];
        if (feed->run || feed->state == FEED_REFUSED)
            return feed;
        struct error error;
        error_write(&error, STATUS_USAGE, "%s", *feed->message ? feed->message : "It is empty.");
        dialog_show_error("This feed has no run to review", &error);
    }
}

const struct feed_summary *feed_picker_run(const struct overview *overview,
                                           const char *initial_path)
{
    struct feed_picker picker = {overview, {.fill_row = fill_feed_row, .context = &picker}};
    table_add_column(&picker.table, "Feed", COLUMN_TEXT);
    table_add_column(&picker.table, "State", COLUMN_LABEL);
    table_add_column(&picker.table, "Age", COLUMN_NUMBER);
    table_add_column(&picker.table, "Rows", COLUMN_LABEL);
    table_add_column(&picker.table, "Open", COLUMN_NUMBER);
    table_add_column(&picker.table, "Amount", COLUMN_NUMBER);
    table_set_row_count(&picker.table, overview->feeds.count);
    for (size_t i = 0; initial_path && i < overview->feeds.count; i++)
        if (strcmp(overview->feeds.items[i].workspace, initial_path) == 0)
            table_jump_to_row(&picker.table, i);
    const struct feed_summary *feed = run_event_loop(&picker);
    table_clear_columns(&picker.table);
    return feed;
}
