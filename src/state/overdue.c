#include "state/overdue.h"

#include <stdlib.h>
#include <time.h>

#include "base/duration.h"
#include "base/timestamp.h"
#include "state/run_job.h"

/* Returns the parsed rules file at `path`, or null. cJSON skips a byte-order mark. */
static cJSON *load_rules(const char *path)
{
    struct error ignored;
    return path ? json_load(path, &ignored) : nullptr;
}

const char *overdue_read_interval(struct workspace *workspace, const struct history *history,
                                  struct arena *arena)
{
    struct error ignored;
    char *path = workspace_get_rules_path(workspace, &ignored);
    cJSON *rules = load_rules(path);
    free(path);
    if (!rules && history->run_count)
        rules = load_rules(arena_format_text(
            arena, "%s/rules/rules.json",
            run_job_get_directory(workspace, &history->runs[history->run_count - 1], arena)));
    const char *interval =
        arena_strdup(arena, json_get_text(json_get_member(rules, "input"), "expect_every"));
    cJSON_Delete(rules);
    return *interval ? interval : nullptr;
}

const char *overdue_describe_delay(const struct history *history, const char *interval,
                                   struct arena *arena)
{
    size_t count = history->delivery_count;
    while (count > 1 && history->deliveries[count - 1].dismissed)
        count--;
    int64_t interval_seconds = 0;
    if (!count || !duration_parse(str_from_cstr(interval), &interval_seconds))
        return nullptr;
    const struct journal_delivery *newest = &history->deliveries[count - 1];
    int64_t age = time(nullptr) - newest->timestamp;
    if (age <= interval_seconds)
        return nullptr;
    struct buf message = {};
    buf_add_cstr(&message, "No new delivery for ");
    duration_append_text(&message, age);
    buf_printf(&message, ", but one is expected every %s. The last was ", interval);
    journal_describe_delivery(&message, newest);
    buf_printf(&message, ", at %s.", timestamp_format(newest->timestamp, TIMESTAMP_MINUTE).text);
    return arena_consume_buf(arena, &message);
}
