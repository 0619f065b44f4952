#include "state/receipt_chain.h"

#include <inttypes.h>
#include <stdlib.h>

#include "report/report.h"
#include "store/journal/checkpoint.h"

bool receipt_has_kind(const cJSON *body, const char *kind)
{
    return strcmp(json_get_text(body, "kind"), kind) == 0;
}

bool receipt_chain_is_pruned(const struct receipt_chain *chain, const cJSON *body)
{
    return dict_find_key(&chain->pruned, str_from_cstr(json_get_text(body, "folder"))) !=
           DICT_ABSENT;
}

static const char *get_receipt_path(struct receipt_chain *chain, int64_t number)
{
    char *path = receipt_make_path(chain->directory, number, "json");
    const char *copy = arena_strdup(&chain->arena, path);
    free(path);
    return copy;
}

const char *receipt_chain_get_path(struct receipt_chain *chain, const cJSON *body)
{
    return get_receipt_path(chain, (int64_t)json_get_count(body, "receipt"));
}

void receipt_describe(struct buf *out, const cJSON *body)
{
    if (receipt_has_kind(body, "run"))
        buf_printf(out, "run %" PRIu64, json_get_count(body, "run"));
    else
        buf_printf(out, "step \"%s\"", json_get_text(body, "name"));
}

static bool read_receipt(struct receipt_chain *chain, size_t index, struct error *error)
{
    const struct receipt_link *link = &chain->links.items[index];
    int64_t number = (int64_t)index + 1;
    if (link->number != number)
        return error_set(error, STATUS_FAILED, "%s has been taken out of review.db." RECOVER_ADVICE,
                         get_receipt_path(chain, number));
    cJSON *body = receipt_read(chain->directory, link, error);
    if (!body)
        return false;
    *LIST_ADD(chain->bodies) = body;
    if (json_get_count(body, "receipt") != index + 1 ||
        strcmp(json_get_text(body, "previous"), index ? link[-1].sha256 : "") != 0)
        return error_set(error, STATUS_FAILED,
                         "%s does not follow %s: the chain has been rewritten there. Compare "
                         "both receipts with a backup, and keep all runs and later receipts.",
                         get_receipt_path(chain, number),
                         index ? get_receipt_path(chain, number - 1) : "its start");
    JSON_EACH(name, json_get_member(body, "removed_runs"))
        dict_add_key(&chain->pruned, str_from_cstr(name->valuestring));
    return true;
}

bool receipt_chain_read(struct receipt_chain *chain, struct workspace *workspace,
                        struct error *error)
{
    *chain = (struct receipt_chain){.workspace = workspace};
    chain->directory = arena_format_text(&chain->arena, "%s/receipts", workspace->path);
    bool ok = checkpoint_check_journal(workspace, error) &&
              journal_read_receipts(workspace->journal, &chain->arena, &chain->links, error) &&
              workspace_wait_for_commit(workspace, error);
    for (size_t i = 0; ok && i < chain->links.count; i++)
        ok = read_receipt(chain, i, error);
    return ok;
}

void receipt_chain_free(struct receipt_chain *chain)
{
    for (size_t i = 0; i < chain->bodies.count; i++)
        cJSON_Delete(chain->bodies.items[i]);
    free(chain->bodies.items);
    dict_free(&chain->pruned);
    arena_free(&chain->arena);
    *chain = (struct receipt_chain){};
}

const cJSON *receipt_chain_find_last_output(const struct receipt_chain *chain, struct error *error)
{
    for (size_t i = chain->bodies.count; i--;) {
        const cJSON *body = chain->bodies.items[i];
        if (*receipt_get_output_sha256(body))
            return body;
        if (!receipt_has_kind(body, "run"))
            continue;
        error_write(error, STATUS_REFUSED,
                    "The last run, %" PRIu64 ", is held, so it has no output. See why with "
                    "rowcall review.",
                    json_get_count(body, "run"));
        return nullptr;
    }
    error_write(error, STATUS_USAGE, "%s has no run yet. Make one with rowcall clean.",
                chain->workspace->path);
    return nullptr;
}

const cJSON *receipt_chain_find_run_output(const struct receipt_chain *chain, uint64_t number,
                                           struct error *error)
{
    LIST_EACH(body, chain->bodies) {
        if (!receipt_has_kind(*body, "run") || json_get_count(*body, "run") != number)
            continue;
        if (*receipt_get_output_sha256(*body))
            return *body;
        error_write(error, STATUS_REFUSED,
                    "Run %" PRIu64 " is held, so it has no output. See why with rowcall review"
                    " --run %" PRIu64 ".",
                    number, number);
        return nullptr;
    }
    error_write(error, STATUS_USAGE, "There is no run %" PRIu64 ". rowcall log lists them.",
                number);
    return nullptr;
}

const char *receipt_get_output_sha256(const cJSON *body)
{
    return receipt_has_kind(body, "run")
               ? json_get_text(json_get_member(body, "files"), "clean.csv")
               : json_get_text(json_get_member(body, "output"), "sha256");
}

cJSON *receipt_build_control_totals(const cJSON *body)
{
    if (!receipt_has_kind(body, "run"))
        return cJSON_Duplicate(json_get_member(body, "control"), true);
    cJSON *control = cJSON_CreateObject();
    json_add_count(control, "rows", json_get_count(json_get_member(body, "rows"), "clean"));
    cJSON *totals = cJSON_AddObjectToObject(control, "totals");
    JSON_EACH(column, json_get_member(body, "totals")) {
        cJSON *sums = cJSON_AddObjectToObject(totals, column->string);
        for (const cJSON *total = column->child; total && total->string; total = total->next)
            json_add_amount(sums, total->string, json_get_amount(total, "clean"));
    }
    return control;
}
