#include "audit/verify.h"
#include "cli/command.h"
#include "cli/output/print.h"
#include "cli/output/progress_bar.h"
#include "report/summary.h"

/* Appends the integer member `key` of `result`, followed by `noun`, to the comma-separated list in
 * `line`, such as "2 runs". Appends nothing if the integer is 0. */
static void append_count(struct buf *line, const cJSON *result, const char *key, const char *noun)
{
    if (!json_get_count(result, key))
        return;
    buf_add_cstr(line, line->len ? ", " : "");
    buf_add_count_and_noun(line, json_get_count(result, key), noun);
}

/* Appends `prefix` and the wrapped `line` to `out` unless `line` is empty, then clears `line`. */
static void write_line(struct buf *out, const char *prefix, struct buf *line)
{
    if (line->len)
        summary_wrap_text(out, prefix, buf_get_str(line));
    line->len = 0;
}

static void describe_signatures(struct buf *line, const cJSON *result, struct text_list key_paths)
{
    uint64_t count = json_get_count(result, "signed");
    if (key_paths.count) {
        buf_add_cstr(line, "all, with the key in ");
        for (size_t i = 0; i < key_paths.count; i++)
            buf_printf(line, "%s%s", text_list_get_separator(i, key_paths.count, " or "),
                       key_paths.items[i]);
    } else if (count) {
        buf_add_count(line, count);
        buf_add_cstr(line, " of ");
        buf_add_count(line, json_get_count(result, "receipts"));
        buf_add_cstr(line, ", with ");
        buf_add_count_and_noun(
            line, (uint64_t)cJSON_GetArraySize(json_get_member(result, "signers")), "key");
        buf_add_cstr(line, "; to check whose, add --pub FILE");
    } else {
        buf_add_cstr(line, "none; to sign from now on, run rowcall keygen");
    }
}

static void print_verification(const cJSON *result, struct text_list key_paths)
{
    struct buf out = {};
    struct buf line = {};
    const cJSON *caveats = json_get_member(result, "caveats");
    buf_add_cstr(&out, "Verified: everything matches its receipt.\n\n");
    append_count(&line, result, "receipts", "receipt");
    append_count(&line, result, "runs", "run");
    append_count(&line, result, "inputs", "input");
    append_count(&line, result, "files", "file");
    append_count(&line, result, "decisions", "decision");
    append_count(&line, result, "approvals", "approval");
    write_line(&out, "  Checked   ", &line);
    append_count(&line, result, "pack_files", "file");
    buf_add_cstr(&line, line.len ? ", as in SHA256SUMS" : "");
    write_line(&out, "  Pack      ", &line);
    append_count(&line, result, "closed_through", "delivery");
    buf_add_cstr(&line, line.len ? ", unchanged since closing" : "");
    write_line(&out, "  Closed    ", &line);
    append_count(&line, result, "reopenings", "time");
    buf_add_cstr(&line, line.len ? "; rowcall log shows why" : "");
    write_line(&out, "  Reopened  ", &line);
    append_count(&line, result, "rerun", "run");
    buf_add_cstr(&line, line.len ? " recomputed, with the same bytes" : "");
    write_line(&out, "  Rerun     ", &line);
    append_count(&line, result, "rebuilt_indexes", "run");
    buf_add_cstr(&line, line.len ? " with a rebuilt index.db, which no receipt covers" : "");
    write_line(&out, "  Rebuilt   ", &line);
    append_count(&line, result, "pruned", "run");
    write_line(&out, "  Pruned    ", &line);
    append_count(&line, result, "pending", "decision");
    buf_add_cstr(&line, line.len ? ", in no receipt until a replay" : "");
    write_line(&out, "  Pending   ", &line);
    describe_signatures(&line, result, key_paths);
    write_line(&out, "  Signed    ", &line);
    buf_add_cstr(&line, json_get_text(json_get_member(result, "data"), "message"));
    write_line(&out, "  Data      ", &line);
    buf_add_cstr(&line, json_get_text(result, "head"));
    write_line(&out, "  Head      ", &line);
    buf_add_cstr(&out, caveats->child ? "\nCaveats\n" : "");
    JSON_EACH(caveat, caveats)
        summary_wrap_text(&out, "  - ", str_from_cstr(json_get_text(caveat, "message")));
    print_result(buf_get_str(&out));
    buf_free(&line);
    buf_free(&out);
}

static enum status run_verify(const struct invocation *invocation, struct error *error)
{
    const char *pack_path = invocation->operands.count ? invocation->operands.items[0] : nullptr;
    if (pack_path && invocation->options[OPTION_WORKSPACE]) {
        error_write(error, STATUS_USAGE,
                    "verify checks a pack or a workspace. To check that %s belongs to the "
                    "workspace, use --data.",
                    pack_path);
        return STATUS_USAGE;
    }
    struct workspace *workspace =
        pack_path ? nullptr : workspace_open(invocation->options[OPTION_WORKSPACE], error);
    if (!pack_path && !workspace)
        return error->status;
    struct verify_request request = {
        .public_key_paths = {invocation->public_keys.items, invocation->public_keys.count},
        .data_path = invocation->options[OPTION_DATA],
        .warn_drift = invocation->options[OPTION_WARN_DRIFT],
        .rerun = invocation->options[OPTION_RERUN],
        .run = invocation->run,
        .progress = print_get_progress(),
    };
    if (request.rerun || request.data_path || pack_path)
        progress_bar_disable_forced_exit();
    cJSON *result = pack_path ? verify_pack(pack_path, &request, error)
                              : verify_workspace(workspace, &request, error);
    workspace_close(workspace);
    bool ok = cJSON_IsTrue(json_get_member(result, "ok"));
    bool caveats = cJSON_GetArraySize(json_get_member(result, "caveats"));
    if (result && invocation->options[OPTION_JSON])
        print_json(result);
    else if (ok)
        print_verification(result, request.public_key_paths);
    cJSON_Delete(result);
    if (!ok)
        return error->status;
    return caveats ? STATUS_ATTENTION : STATUS_OK;
}

const struct command command_verify = {
    .name = "verify",
    .summary = "check the workspace or an audit pack against its receipts",
    .examples = "rowcall verify\n"
                "rowcall verify --pub nightly.key.pub --rerun\n"
                "rowcall verify --data sent-to-finance.csv\n"
                "rowcall verify audit.zip --pub nightly.key.pub",
    .usage = "[PACK.zip] [--pub FILE]... [--data FILE] [--warn-drift] [--rerun]",
    .description =
        "Checks the receipt chain, the signatures, and every stored input, output, copy of the "
        "rules and applied decision. If a check fails, it reports the first failure and exits with "
        "1. Otherwise it prints the head hash of the chain. Store that hash elsewhere, because it "
        "identifies the whole history. With PACK.zip, it checks that audit pack instead, and needs "
        "no "
        "workspace.\n\n"
        "--data compares a file with the output of the last receipt, and reports how its rows and "
        "totals differ. It compares an export with the runs that it was made from. --warn-drift "
        "lists the steps that changed a row count or total as caveats, "
        "and exits with 3 if there are any. --rerun recomputes the outputs of every run and "
        "compares them. --run limits --data, --warn-drift and --rerun to one run.",
    .options = {OPTION_PUB, OPTION_DATA, OPTION_WARN_DRIFT, OPTION_RERUN, OPTION_RUN,
                OPTION_WORKSPACE, OPTION_JSON},
    .max_operands = 1,
    .run = run_verify,
};
