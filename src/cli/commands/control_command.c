#include "cli/commands/control_command.h"

#include <inttypes.h>
#include <stdlib.h>

#include "approval/closing.h"
#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "report/summary.h"

static void append_receipt(struct buf *out, const cJSON *body)
{
    struct buf line = {};
    buf_printf(&line, "Receipt %" PRIu64 "%s: %s.", json_get_count(body, "receipt"),
               *json_get_text(body, "signer") ? ", signed" : "", json_get_text(body, "summary"));
    summary_wrap_text(out, "", buf_get_str(&line));
    bool is_closing = json_get_member(body, "deliveries");
    for (int is_open = 0; is_closing && is_open <= 1; is_open++) {
        line.len = 0;
        closing_describe_totals(&line, body, is_open);
        if (!is_open || json_get_count(json_get_member(body, "rows"), "open"))
            summary_wrap_text(out, is_open ? "  Carried forward  " : "  Clean            ",
                              buf_get_str(&line));
    }
    buf_free(&line);
}

static void print_control_result(const char *workspace, const struct control_result *result,
                                 bool as_json)
{
    if (result->request.id) {
        outcome_print_decision(workspace, &result->request, as_json);
    } else if (result->receipts && as_json) {
        print_json(result->receipts);
    } else {
        struct buf text = {};
        JSON_EACH(body, result->receipts)
            append_receipt(&text, body);
        print_result(buf_get_str(&text));
        buf_free(&text);
    }
}

enum status control_command_execute(const struct invocation *invocation, struct error *error,
                                    control_function *function)
{
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    const struct control_options options = {.note = invocation->options[OPTION_NOTE],
                                            .key_path = invocation->options[OPTION_KEY],
                                            .progress = print_get_progress()};
    struct control_result result = {};
    bool ok = workspace && function(workspace, invocation, &options, &result, error);
    if (ok)
        print_control_result(workspace->path, &result, invocation->options[OPTION_JSON]);
    enum status status = !ok ? error->status : result.request.id ? STATUS_ATTENTION : STATUS_OK;
    control_result_free(&result);
    workspace_close(workspace);
    return status;
}

static int compare_ids(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

bool control_command_parse_ids(const struct invocation *invocation, struct arena *arena,
                               struct id_list *ids, struct error *error)
{
    size_t count = invocation->operands.count;
    int64_t *items = arena_calloc(arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        uint64_t id = 0;
        if (!str_to_uint(str_from_cstr(invocation->operands.items[i]), &id) || !id ||
            id > INT64_MAX)
            return error_set(error, STATUS_USAGE,
                             "\"%s\" is not the number of a decision. rowcall approve lists what"
                             " waits.",
                             invocation->operands.items[i]);
        items[i] = (int64_t)id;
    }
    qsort(items, count, sizeof *items, compare_ids);
    *ids = (struct id_list){items, 0};
    for (size_t i = 0; i < count; i++)
        if (!ids->count || items[i] != items[ids->count - 1])
            items[ids->count++] = items[i];
    return true;
}

static void append_labelled_line(struct buf *out, const char *label, const char *text)
{
    char *prefix = mem_format_text("  %-10s", label);
    summary_wrap_text(out, prefix, str_from_cstr(text));
    free(prefix);
}

void control_command_append_item(struct buf *out, const struct approval_item *item,
                                 bool is_detailed)
{
    struct buf line = {};
    buf_add_noun(&line, item->decisions.count, "Decision");
    for (size_t i = 0; i < item->decisions.count; i++)
        buf_printf(&line, "%s%" PRId64, i ? ", " : " ", item->decisions.items[i]);
    buf_printf(&line, " by %s, %s", item->author, approval_get_state_name(item->state));
    if (!is_detailed)
        buf_printf(&line, ": %s", item->effect);
    summary_wrap_text(out, is_detailed ? "" : "  - ", buf_get_str(&line));
    buf_free(&line);
    if (!is_detailed)
        return;
    append_labelled_line(out, "Effect", item->effect);
    if (*item->cause)
        append_labelled_line(out, "Because", item->cause);
    LIST_EACH(detail, item->lines)
        append_labelled_line(out, detail->label, detail->text);
}
