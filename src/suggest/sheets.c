/* sheets.c - suggestions for a workbook's hidden rows and unread sheets. */
#include "suggest/suggestion_request.h"

static void suggest_setting(struct suggestion_request *request, const char *title,
                            const char *evidence, const char *key, const char *value)
{
    buf_add_cstr(&request->evidence, evidence);
    request_add_single_suggestion(
        request, title, true, (struct decision){.kind = DECISION_SET, .key = key, .value = value});
}

void suggest_hidden_row_handling(struct suggestion_request *request)
{
    if (request->rules->input.hidden_rows != HIDDEN_ROWS_QUARANTINE)
        return;
    suggest_setting(request, "Read hidden rows like any others",
                    "Right if a filter was left on, or rows were collapsed only for viewing.",
                    "input.hidden_rows", "read");
    suggest_setting(request, "Drop hidden rows",
                    "Right if rows were hidden to take them out of the data.", "input.hidden_rows",
                    "drop");
}

void suggest_unread_sheet_settings(struct suggestion_request *request, const struct hold *hold)
{
    /* The key of a hold for the records above the header is not JSON; see unread_sheets.h. */
    cJSON *remedies = cJSON_Parse(str_from_cstr(strchr(hold->key, '{')).ptr);
    const cJSON *sheet = json_get_member(remedies, "sheet");
    const cJSON *names = json_get_member(remedies, "ignore_sheets");
    if (sheet && names) {
        bool is_single = cJSON_GetArraySize(names) == 1;
        const char *subject =
            is_single
                ? request_format(request, "the sheet \"%s\"",
                                 request_truncate_text(
                                     request, str_from_cstr(cJSON_GetStringValue(names->child))))
                : request_format(request, "these %d sheets", cJSON_GetArraySize(names));
        suggest_setting(
            request,
            cJSON_IsString(sheet) ? "Read every sheet that has the header"
                                  : request_format(request, "Also read %s", subject),
            "Right if the table continues there. Rows that are copies would count twice.",
            "input.sheet",
            cJSON_IsString(sheet) ? request_format(request, "%s", sheet->valuestring)
                                  : json_print(&request->out->arena, sheet));
        suggest_setting(
            request, request_format(request, "Ignore %s", subject),
            "Right for a summary, a copy or other data. Later deliveries ignore it too.",
            "input.ignore_sheets",
            request_format(request, "+%s", json_print(&request->out->arena, names)));
    }
    cJSON_Delete(remedies);
}
