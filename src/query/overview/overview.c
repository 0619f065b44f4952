#include "query/overview/overview.h"

#include <stdlib.h>
#include <time.h>

#include "approval/approval_queue.h"
#include "base/duration.h"
#include "base/file.h"
#include "base/pipeline.h"
#include "state/alerts.h"
#include "state/run.h"
#include "store/workspace/discovery.h"

static void set_feed_state(struct feed_summary *feed, enum feed_state state, const char *message,
                           const char *file, const char *column)
{
    feed->state = state;
    feed->message = arena_strdup(&feed->arena, message);
    feed->file = arena_strdup(&feed->arena, file);
    feed->column = arena_strdup(&feed->arena, column);
}

/* Sets `feed` to `state`, with the first entry of the list `name` in `alerts` as the cause. Does
 * nothing if the list is empty or `feed` has a more severe state. */
static void apply_alert(struct feed_summary *feed, const cJSON *alerts, const char *name,
                        enum feed_state state)
{
    const cJSON *alert = json_get_first_child(json_get_member(alerts, name));
    if (!alert || feed->state < state)
        return;
    set_feed_state(feed, state, json_get_text(alert, "message"),
                   json_get_text(alert, state == FEED_REFUSED ? "name" : "file"),
                   json_get_text(alert, "column"));
    if (json_get_count(alert, "run"))
        feed->run = (int64_t)json_get_count(alert, "run");
}

/* Sets the cause of `feed` from the newest held run in `status`, if there is one. */
static bool apply_held_run(struct feed_summary *feed, struct workspace *workspace,
                           const struct workspace_status *status, struct error *error)
{
    for (size_t i = status->deliveries.count; i-- > 0;) {
        const struct delivery_status *entry = &status->deliveries.items[i];
        if (entry->state != DELIVERY_HELD && entry->state != DELIVERY_RERUN_HELD)
            continue;
        struct report *report = run_load_report(workspace, entry->delivery->last, error);
        if (!report)
            return false;
        const struct report_hold *hold = report->holds.items;
        set_feed_state(feed, FEED_HELD, hold ? hold->message : "",
                       hold && *hold->file ? hold->file : entry->delivery->first_name,
                       hold ? hold->column : "");
        feed->run = entry->delivery->last->number;
        report_free(report);
        break;
    }
    return true;
}

static void copy_totals(struct feed_summary *feed, const struct workspace_status *status)
{
    const struct history *history = &status->history;
    feed->delivery_count = history->delivery_count;
    feed->open_rows = status->sum.open_rows;
    LIST_EACH(amount, status->sum.amounts)
        if (amount->open.units)
            *ARENA_LIST_ADD(&feed->arena, feed->open_amounts) = (struct currency_amount){
                arena_strdup(&feed->arena, amount->currency), amount->open};
    size_t first = history->delivery_count - min_size(history->delivery_count, FEED_TREND_LENGTH);
    for (size_t i = first; i < history->delivery_count; i++) {
        feed->trend[feed->trend_count++] = history->deliveries[i].current->rows_in;
        feed->last_timestamp = history->deliveries[i].timestamp;
        feed->run = history->deliveries[i].current->number;
    }
    LIST_EACH(entry, status->deliveries)
        if (entry->state == DELIVERY_OPEN)
            feed->run = entry->delivery->current->number;
}

static bool summarize_workspace(struct feed_summary *feed, struct workspace *workspace,
                                struct error *error)
{
    struct workspace_status status;
    cJSON *alerts = status_read(workspace, &status, error)
                        ? alerts_list_actionable_entries(workspace, &status, error)
                        : nullptr;
    bool is_open = status.open_delivery_count || alerts_has_actionable_entry(alerts);
    struct approval_queue queue = {};
    bool ok =
        alerts && (is_open || approval_queue_read(workspace, &(struct progress){}, &queue, error));
    is_open |= approval_queue_count_unapproved_items(&queue) > 0;
    approval_queue_free(&queue);
    set_feed_state(feed, is_open ? FEED_OPEN : FEED_OK, "", "", "");
    if (alerts)
        copy_totals(feed, &status);
    ok = ok && apply_held_run(feed, workspace, &status, error);
    apply_alert(feed, alerts, "journal", FEED_ERROR);
    apply_alert(feed, alerts, "refusals", FEED_REFUSED);
    apply_alert(feed, alerts, "overdue", FEED_OVERDUE);
    apply_alert(feed, alerts, "drift", FEED_DRIFT);
    cJSON_Delete(alerts);
    status_free(&status);
    return ok;
}

/* Summarizes the feed at `index`. A read failure sets FEED_ERROR instead of aborting the
 * overview. */
static bool summarize_feed(void *context, size_t, size_t index, struct error *)
{
    struct feed_summary *feed = &((struct overview *)context)->feeds.items[index];
    struct error error;
    struct workspace *workspace = workspace_open(feed->workspace, &error);
    if (!workspace || !summarize_workspace(feed, workspace, &error))
        set_feed_state(feed, FEED_ERROR, error.message, "", "");
    workspace_close(workspace);
    return true;
}

static int compare_feeds(const void *left, const void *right)
{
    const struct feed_summary *a = left;
    const struct feed_summary *b = right;
    return a->state != b->state ? (int)a->state - (int)b->state
                                : strcmp(a->workspace, b->workspace);
}

bool overview_read(struct overview *overview, const char *directory, struct error *error)
{
    *overview = (struct overview){};
    struct arena arena = {};
    struct text_list paths = {};
    bool ok = discovery_list_workspaces(directory, &arena, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        struct feed_summary *feed = LIST_ADD(overview->feeds);
        *feed = (struct feed_summary){};
        feed->workspace = arena_strdup(&feed->arena, paths.items[i]);
    }
    arena_free(&arena);
    if (!ok || !pipeline_for_each(paths.count, pipeline_limit_threads(paths.count), summarize_feed,
                                  overview, error))
        return false;
    if (overview->feeds.items)
        qsort(overview->feeds.items, overview->feeds.count, sizeof *overview->feeds.items,
              compare_feeds);
    return true;
}

void overview_free(struct overview *overview)
{
    LIST_EACH(feed, overview->feeds)
        arena_free(&feed->arena);
    free(overview->feeds.items);
    *overview = (struct overview){};
}

const char *feed_state_get_name(enum feed_state state)
{
    static const char *const names[] = {
        [FEED_ERROR] = "error",     [FEED_REFUSED] = "refused", [FEED_HELD] = "held",
        [FEED_OVERDUE] = "overdue", [FEED_DRIFT] = "drift",     [FEED_OPEN] = "open",
        [FEED_OK] = "ok",
    };
    return names[state];
}

void feed_append_name(struct buf *out, const struct feed_summary *feed)
{
    struct str name = str_from_cstr(path_basename(feed->workspace));
    if (name.len > strlen(WORKSPACE_SUFFIX) && str_ends_with(name, STR(WORKSPACE_SUFFIX)))
        name.len -= strlen(WORKSPACE_SUFFIX);
    buf_add_str(out, name);
}

void feed_append_age(struct buf *out, const struct feed_summary *feed)
{
    if (feed->delivery_count)
        duration_append_text(out, time(nullptr) - feed->last_timestamp);
}

void feed_append_trend(struct buf *out, const struct feed_summary *feed)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    uint64_t max = 1;
    for (size_t i = 0; i < feed->trend_count; i++)
        max = feed->trend[i] > max ? feed->trend[i] : max;
    for (size_t i = 0; i < feed->trend_count; i++)
        buf_add_cstr(out, bars[(feed->trend[i] * (COUNT_OF(bars) - 1) + max / 2) / max]);
}

void feed_append_cause(struct buf *out, const struct feed_summary *feed)
{
    bool names_file = strstr(feed->message, feed->file);
    if (!names_file)
        buf_add_cstr(out, feed->file);
    if (!strstr(feed->message, feed->column))
        buf_printf(out, "%scolumn %s: ", names_file ? "" : ", ", feed->column);
    else if (!names_file)
        buf_add_cstr(out, ": ");
    buf_add_cstr(out, feed->message);
}
