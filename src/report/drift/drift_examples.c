/* drift_examples.c - adds an example value to each drift finding about a reason. */
#include "report/drift/drift.h"

#include <stdlib.h>

#include "base/truncate.h"
#include "store/index/index.h"

enum {
    EXAMPLE_CHARACTERS = 40
};

static void set_example(struct report *report, struct report_drift *finding, struct str value)
{
    struct buf text = {};
    truncate_append_text(&text, value, EXAMPLE_CHARACTERS);
    cJSON *repaired = json_new_string(buf_get_str(&text));
    finding->example = arena_strdup(&report->arena, repaired->valuestring);
    finding->message = arena_format_text(&report->arena, "%s An example is \"%s\".",
                                         finding->message, finding->example);
    cJSON_Delete(repaired);
    buf_free(&text);
}

static bool add_most_frequent_value(struct index *index, struct report *report,
                                    struct report_drift *finding, enum reason reason,
                                    struct error *error)
{
    struct group_query query = {.level = LEVEL_VALUE,
                                .fate = FATE_COUNT,
                                .reason = reason,
                                .column = finding->column,
                                .order = GROUPS_BY_ROWS};
    struct group_list list = {};
    struct arena arena = {};
    struct group group = {};
    bool ok = index_list_groups(index, &query, &list, error) &&
              (!list.count ||
               index_read_group(index, group_list_get_id(&list, 0), &arena, &group, error));
    if (ok && group.value.len)
        set_example(report, finding, group.value);
    arena_free(&arena);
    free(list.ids);
    return ok;
}

bool drift_add_examples(struct report *report, const char *index_path, struct error *error)
{
    struct index *index = nullptr;
    bool ok = true;
    size_t count = 0;
    for (size_t i = 0; ok && i < report->drift.count && count < DRIFT_EXAMPLES_MAX; i++) {
        struct report_drift *finding = &report->drift.items[i];
        const char *metric = finding->metric;
        enum reason reason = reason_find(str_from_cstr(metric));
        /* Case-sensitive: the metric "missing" counts cells; the code MISSING counts rows. */
        if (reason == REASON_NONE || strcmp(metric, reason_get_info(reason)->code) != 0)
            continue;
        /* Skip per-file findings: value groups in `index` span all files. */
        if (*finding->file)
            continue;
        index = index ? index : index_open(index_path, error);
        ok = index && add_most_frequent_value(index, report, finding, reason, error);
        count++;
    }
    index_close(index);
    return ok;
}
