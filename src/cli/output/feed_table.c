#include "cli/output/feed_table.h"

#include "base/shell.h"
#include "base/text_table.h"
#include "base/timestamp.h"
#include "base/unicode.h"
#include "cli/output/print.h"

static void add_feed_row(struct text_table *table, const struct feed_summary *feed)
{
    struct buf cell = {};
    feed_append_name(&cell, feed);
    text_table_add_buf(table, &cell);
    text_table_add_cstr(table, feed_state_get_name(feed->state));
    feed_append_age(&cell, feed);
    text_table_add_buf(table, &cell);
    feed_append_trend(&cell, feed);
    text_table_add_buf(table, &cell);
    text_table_add_count(table, feed->open_rows);
    if (feed->open_amounts.count)
        currency_sums_print(&cell, feed->open_amounts.items, feed->open_amounts.count, false);
    text_table_add_buf(table, &cell);
    buf_free(&cell);
}

void feed_table_print_text(const struct overview *overview)
{
    static const char *const headings[] = {"Feed", "State", "Age", "Rows", "Open", "Amount"};
    struct text_table table = {.align = "llrlrr"};
    struct buf text = {};
    struct buf line = {};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        text_table_add_cstr(&table, headings[i]);
    LIST_EACH(feed, overview->feeds)
        add_feed_row(&table, feed);
    text_table_render(&table, 0, &text);
    const struct feed_summary *worst = overview->feeds.items;
    buf_add_cstr(&text, worst->state < FEED_OPEN ? "\n" : "");
    LIST_EACH(feed, overview->feeds) {
        if (feed->state >= FEED_OPEN)
            break;
        line.len = 0;
        feed_append_name(&line, feed);
        buf_printf(&line, " (%s): ", feed_state_get_name(feed->state));
        feed_append_cause(&line, feed);
        unicode_add_escaped_text(&text, buf_get_str(&line));
        buf_add_char(&text, '\n');
    }
    if (worst->state == FEED_OK) {
        buf_add_cstr(&text, "\nNothing is open.\n");
    } else {
        line.len = 0;
        shell_append_argument(&line, str_from_cstr(worst->workspace));
        buf_add_cstr(&text, "\nNext: rowcall status -w");
        unicode_add_escaped_text(&text, buf_get_str(&line));
        buf_add_char(&text, '\n');
    }
    print_result(buf_get_str(&text));
    buf_free(&line);
    buf_free(&text);
}

static void add_feed_json(cJSON *object, const struct feed_summary *feed)
{
    json_add_cstr(object, "workspace", feed->workspace);
    json_add_cstr(object, "state", feed_state_get_name(feed->state));
    json_add_cstr(object, "message", feed->message);
    json_add_cstr(object, "file", feed->file);
    json_add_cstr(object, "column", feed->column);
    json_add_id(object, "run", feed->run);
    json_add_count(object, "deliveries", feed->delivery_count);
    if (feed->delivery_count)
        json_add_cstr(object, "time", timestamp_format(feed->last_timestamp, TIMESTAMP_ISO).text);
    else
        cJSON_AddNullToObject(object, "time");
    json_add_count(object, "open_rows", feed->open_rows);
    cJSON_AddItemToObject(
        object, "open_totals",
        currency_sums_build_json(feed->open_amounts.items, feed->open_amounts.count));
    cJSON *trend = cJSON_AddArrayToObject(object, "trend");
    for (size_t i = 0; i < feed->trend_count; i++)
        cJSON_AddItemToArray(trend, cJSON_CreateNumber((double)feed->trend[i]));
}

void feed_table_print_json(const struct overview *overview)
{
    cJSON *root = cJSON_CreateObject();
    cJSON *feeds = cJSON_AddArrayToObject(root, "feeds");
    LIST_EACH(feed, overview->feeds)
        add_feed_json(json_append_object(feeds), feed);
    print_json(root);
    cJSON_Delete(root);
}
