/* verify_totals.c - compares control totals between consecutive steps, and with a user's file. */
#include "audit/verify_internal.h"

#include "audit/control_file.h"

enum {
    LISTED_CHANGES_MAX = 12
};

static void describe_changes(struct buf *out, const cJSON *changes)
{
    size_t count = 0;
    JSON_EACH(change, changes)
        if (count++ < LISTED_CHANGES_MAX)
            buf_printf(out, "%s%s", count > 1 ? "; " : ": ", json_get_text(change, "message"));
    if (count > LISTED_CHANGES_MAX)
        buf_printf(out, "; and %zu more, which --json lists", count - LISTED_CHANGES_MAX);
    buf_add_char(out, '.');
}

void verify_add_caveat(struct verification *verification, const cJSON *body, const char *step,
                       const char *description, cJSON *changes)
{
    struct buf message = {};
    receipt_describe(&message, body);
    message.ptr[0] = ascii_upper(message.ptr[0]);
    if (*step && receipt_has_kind(body, "run"))
        buf_printf(&message, ", step \"%s\"", step);
    buf_printf(&message, "%s%s", *description ? " " : "", description);
    describe_changes(&message, changes);
    cJSON *entry = json_append_object(json_get_member(verification->result, "caveats"));
    json_add_count(entry, "receipt", json_get_count(body, "receipt"));
    json_add_cstr(entry, "step", step);
    json_add_text(entry, "message", buf_get_str(&message));
    cJSON_AddItemToObject(entry, "changes", changes ? changes : cJSON_CreateArray());
    buf_free(&message);
}

/* Adds a caveat for `step` of the receipt `body` if the control totals `previous` and `current`
 * differ, or if either is not a JSON object. Takes ownership of `previous` and `current`. */
static void compare_step_totals(struct verification *verification, const cJSON *body,
                                const char *step, cJSON *previous, cJSON *current)
{
    cJSON *changes = cJSON_CreateArray();
    bool tables = cJSON_IsObject(previous) && cJSON_IsObject(current);
    if (tables)
        control_totals_compare(previous, current, changes);
    if (changes->child || !tables)
        verify_add_caveat(verification, body, step,
                          tables ? "" : "has no table on both sides to compare", changes);
    else
        cJSON_Delete(changes);
    cJSON_Delete(previous);
    cJSON_Delete(current);
}

static cJSON *make_step_totals(uint64_t rows, const cJSON *step)
{
    cJSON *control = cJSON_CreateObject();
    json_add_count(control, "rows", rows);
    cJSON_AddItemToObject(control, "totals",
                          cJSON_Duplicate(json_get_member(step, "totals"), true));
    return control;
}

static void compare_run_steps(struct verification *verification, const cJSON *body)
{
    const cJSON *steps = json_get_member(body, "steps");
    const cJSON *previous_step = steps ? steps->child : nullptr;
    for (const cJSON *step = previous_step; step; previous_step = step, step = step->next)
        compare_step_totals(verification, body, json_get_text(step, "step"),
                            make_step_totals(json_get_count(step, "rows_in"), previous_step),
                            make_step_totals(json_get_count(step, "rows_out"), step));
}

/* Returns true if `body` is the receipt of the requested run or, if no run is requested, of a
 * current run that is not pruned. */
static bool should_check_run(const struct verification *verification, const cJSON *body)
{
    const struct journal_run *run = &verification->history.runs[json_get_count(body, "run") - 1];
    if (verification->request->run)
        return run->number == verification->request->run;
    return !run->pruned && verification->history.deliveries[run->delivery - 1].current == run;
}

void verify_steps(struct verification *verification)
{
    const struct receipt_chain *chain = &verification->chain;
    for (size_t i = 0; i < chain->bodies.count; i++) {
        const cJSON *body = chain->bodies.items[i];
        uint64_t source = json_get_count(json_get_member(body, "input"), "receipt");
        if (receipt_has_kind(body, "run") && should_check_run(verification, body))
            compare_run_steps(verification, body);
        else if (source && source <= i && !verification->request->run)
            compare_step_totals(verification, body, json_get_text(body, "name"),
                                receipt_build_control_totals(chain->bodies.items[source - 1]),
                                receipt_build_control_totals(body));
    }
}

static void describe_unreadable_cells(struct buf *message, const cJSON *control)
{
    const cJSON *columns = json_get_member(control, "unreadable");
    JSON_EACH(column, columns) {
        buf_printf(message, " The total of %s leaves out ", column->string);
        buf_add_count_and_noun(message, json_get_count(columns, column->string), "cell");
        buf_add_cstr(message, " with no plain number.");
    }
}

static bool describe_difference(struct buf *message, const char *path, const cJSON *body,
                                cJSON *changes, struct error *error)
{
    cJSON *previous = receipt_build_control_totals(body);
    cJSON *current = control_totals_read_file(path, json_get_member(body, "outputs"), false, error);
    bool ok = current;
    if (cJSON_IsObject(previous) && cJSON_IsObject(current)) {
        control_totals_compare(previous, current, changes);
        describe_changes(message, changes);
        if (!changes->child)
            buf_add_cstr(message, " Its rows and totals add up to the same, but its bytes differ.");
        describe_unreadable_cells(message, current);
    } else {
        buf_add_cstr(message, ". They are not both tables, so there are no totals to compare.");
    }
    cJSON_Delete(previous);
    cJSON_Delete(current);
    return ok;
}

static void append_earlier_match_message(struct buf *message, const struct receipt_chain *chain,
                                         const char *sha256)
{
    for (size_t i = chain->bodies.count; i--;) {
        if (strcmp(receipt_get_output_sha256(chain->bodies.items[i]), sha256) != 0)
            continue;
        buf_add_cstr(message, " It is the unchanged output of the earlier ");
        receipt_describe(message, chain->bodies.items[i]);
        buf_add_char(message, '.');
        return;
    }
}

bool verify_data_file(struct verification *verification, struct error *error)
{
    const char *path = verification->request->data_path;
    int64_t run = verification->request->run;
    const cJSON *body =
        run ? receipt_chain_find_run_output(&verification->chain, (uint64_t)run, error)
            : receipt_chain_find_last_output(&verification->chain, error);
    char sha256[SHA256_HEX_SIZE];
    if (!body || !digest_hash_file(path, sha256, error)) {
        error->status = STATUS_FAILED;
        return false;
    }
    bool matches = strcmp(sha256, receipt_get_output_sha256(body)) == 0;
    struct buf message = {};
    buf_printf(&message, "%s is %sthe output of ", path, matches ? "" : "not ");
    receipt_describe(&message, body);
    cJSON *data = cJSON_AddObjectToObject(verification->result, "data");
    json_add_cstr(data, "file", path);
    json_add_count(data, "receipt", json_get_count(body, "receipt"));
    cJSON_AddBoolToObject(data, "matches", matches);
    cJSON *changes = cJSON_AddArrayToObject(data, "changes");
    if (matches) {
        buf_add_cstr(&message, ", byte for byte.");
    } else if (describe_difference(&message, path, body, changes, error)) {
        append_earlier_match_message(&message, &verification->chain, sha256);
        error_write(error, STATUS_FAILED, "%s", buf_get_cstr(&message));
    }
    json_add_text(data, "message", buf_get_str(&message));
    buf_free(&message);
    return matches;
}
