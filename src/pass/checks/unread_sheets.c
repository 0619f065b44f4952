#include "pass/checks/unread_sheets.h"

#include "base/json.h"
#include "engine/checks/holds.h"
#include "input/header.h"

/* The unread sheets of one file that cause a hold. */
struct sheet_findings {
    cJSON *names;
    struct buf quoted_names;
    size_t count;
    bool lacks_header; /* a sheet has clean rows but no header */
    bool needs_name;   /* some sheet would not be selected by SOURCE_ALL_SHEETS */
};

/* Sets `*is_found` if `sample` has a row that would be clean in `file`, or a record below the
 * header of `file`. */
static bool find_table_row(struct cleaner *cleaner, uint32_t file, const struct source *sample,
                           bool *is_found, struct error *error)
{
    struct record_reader *reader = record_reader_new();
    enum read_result result =
        record_reader_seek(reader, sample, sample->first, 0, error) ? READ_RECORD : READ_FAILED;
    bool has_header = false;
    while (!*is_found && result == READ_RECORD &&
           (result = record_reader_read_next(reader, &cleaner->record, error)) == READ_RECORD) {
        *is_found = cleaner_is_clean_data_record(cleaner, file) ||
                    (has_header && cleaner->classification.reason != REASON_BLANK_ROW);
        has_header |= cleaner->classification.reason == REASON_REPEATED_HEADER;
    }
    record_reader_free(reader);
    return result != READ_FAILED;
}

/* Returns a value for input.sheet that selects the current sheets and `findings->names`. */
static cJSON *make_sheet_setting(const struct input_rules *input, const struct source *source,
                                 const struct sheet_findings *findings)
{
    if (!findings->needs_name && input->sheets.count <= 1)
        return cJSON_CreateString(SOURCE_ALL_SHEETS);
    cJSON *setting = cJSON_CreateArray();
    for (size_t i = 0; i < input->sheets.count; i++)
        json_append_text(setting, str_from_cstr(input->sheets.items[i]));
    if (!input->sheets.count)
        json_append_text(setting, str_from_cstr(source->sheet));
    JSON_EACH(name, findings->names)
        json_append_text(setting, str_from_cstr(name->valuestring));
    return setting;
}

static void add_hold(struct pass_stats *stats, const struct plan *plan, const struct source *source,
                     struct sheet_findings *findings)
{
    bool is_single = findings->count == 1;
    cJSON *remedies = cJSON_CreateObject();
    cJSON_AddItemToObject(remedies, "sheet",
                          make_sheet_setting(&plan->rules->input, source, findings));
    cJSON_AddItemToObject(remedies, "ignore_sheets", cJSON_Duplicate(findings->names, true));
    struct buf message = {};
    buf_printf(&message, "%s: the %s %s %s not read, but %s %s.", source->name,
               is_single ? "sheet" : "sheets", buf_get_cstr(&findings->quoted_names),
               is_single ? "was" : "were", is_single ? "has" : "have",
               findings->lacks_header ? "rows that would be clean" : "the header and rows");
    const char *advice = arena_format_text(
        &stats->arena,
        "To read %s too, set input.sheet to %s. To leave %s out, add %s to input.ignore_sheets.",
        is_single ? "it" : "them", json_print(&stats->arena, json_get_member(remedies, "sheet")),
        is_single ? "it" : "them", is_single ? "its name" : "their names");
    holds_add(stats,
              (struct hold){.kind = HOLD_UNREAD_TABLE,
                            .key = json_print(&stats->arena, remedies),
                            .advice = advice},
              &message);
    cJSON_Delete(remedies);
}

bool unread_sheets_add_holds(struct cleaner *cleaner, struct pass_stats *stats, struct error *error)
{
    const struct plan *plan = cleaner->plan;
    bool ok = true;
    for (uint32_t file = 0; ok && file < plan->job->input_count; file++) {
        const struct source *source = &plan->sources[file];
        struct sheet_findings findings = {.names = cJSON_CreateArray()};
        for (size_t i = 0; ok && i < source->unread_sheet_count; i++) {
            const struct unread_sheet *sheet = &source->unread_sheets[i];
            bool has_table = sheet->has_header;
            ok = has_table || find_table_row(cleaner, file, sheet->sample, &has_table, error);
            if (!has_table)
                continue;
            json_append_text(findings.names, str_from_cstr(sheet->name));
            header_append_name(&findings.quoted_names, findings.count++, sheet->name);
            findings.lacks_header |= !sheet->has_header;
            findings.needs_name |= !sheet->has_header || sheet->is_hidden;
        }
        if (ok && findings.count)
            add_hold(stats, plan, source, &findings);
        cJSON_Delete(findings.names);
        buf_free(&findings.quoted_names);
    }
    return ok;
}
