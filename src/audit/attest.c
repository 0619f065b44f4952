#include "audit/attest.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit/control_file.h"
#include "base/file.h"
#include "state/output_path.h"
#include "state/receipt_chain.h"
#include "store/receipt/signing.h"
#include "store/workspace/commit.h"

struct attestation {
    const struct attest_request *request;
    struct signer *signer;
    struct receipt_chain chain;
    const cJSON *source;   /* the receipt whose output is read */
    const cJSON *previous; /* the newest receipt with the same name and output path, or null */
    const char *input;     /* path of the output of `source` */
    char *base;            /* absolute path of the workspace's parent directory */
    char *out;             /* absolute path of the step's output file */
    int captured;          /* descriptor of the command's captured output */
    struct commit *commit;
};

static bool resolve_paths(struct attestation *attestation, struct workspace *workspace,
                          struct error *error)
{
    struct stat info;
    if (stat(attestation->request->out, &info) == 0 && !S_ISREG(info.st_mode))
        return error_set(error, STATUS_USAGE,
                         "%s is not a file. Name a file for the step's output.",
                         attestation->request->out);
    attestation->out = output_path_resolve(workspace, attestation->request->out, error);
    if (!attestation->out)
        return false;
    char *parent = workspace_make_path(workspace, "..");
    attestation->base = realpath(parent, nullptr);
    bool ok = attestation->base || error_errno(error, "cannot find %s", parent);
    free(parent);
    return ok;
}

static bool check_input(const struct attestation *attestation, struct error *error)
{
    if (receipt_check_file(attestation->input, receipt_get_output_sha256(attestation->source),
                           error))
        return true;
    error->status = STATUS_REFUSED;
    if (receipt_has_kind(attestation->source, "attest"))
        return error_prefix(error, "Nothing was attested. Run the step \"%s\" again first",
                            json_get_text(attestation->source, "name"));
    return error_prefix(error, "Nothing was attested");
}

/* Returns `attestation->out`, relative to `attestation->base` if inside that directory, so that the
 * output and the workspace can be moved together. */
static const char *get_recorded_path(const struct attestation *attestation)
{
    size_t len = strlen(attestation->base);
    bool is_under_base =
        strncmp(attestation->out, attestation->base, len) == 0 && attestation->out[len] == '/';
    return is_under_base ? attestation->out + len + 1 : attestation->out;
}

/* Returns the newest receipt in `chain` of the step `name`, or null. Unless `path` is null, the
 * step's recorded output path must equal `path`. */
static const cJSON *find_step_receipt(const struct receipt_chain *chain, const char *name,
                                      const char *path)
{
    for (size_t i = chain->bodies.count; i-- > 0;) {
        const cJSON *body = chain->bodies.items[i];
        if (receipt_has_kind(body, "attest") && strcmp(json_get_text(body, "name"), name) == 0 &&
            (!path || strcmp(json_get_text(json_get_member(body, "output"), "path"), path) == 0))
            return body;
    }
    return nullptr;
}

static const cJSON *find_named_source(const struct receipt_chain *chain, const char *from,
                                      struct error *error)
{
    const cJSON *step = find_step_receipt(chain, from, nullptr);
    uint64_t number = 0;
    if (!step && str_to_uint(str_from_cstr(from), &number))
        return receipt_chain_find_run_output(chain, number, error);
    if (!step)
        error_write(error, STATUS_USAGE,
                    "There is no step \"%s\". Give --from a run's number, or the NAME of an"
                    " earlier attest.",
                    from);
    return step;
}

/* Returns the input receipt of `attestation->previous`; if that is a step, returns the step's
 * newest receipt. Returns null if `attestation->previous` is null or precedes the last run. */
static const cJSON *find_previous_source(const struct attestation *attestation)
{
    const struct receipt_chain *chain = &attestation->chain;
    uint64_t number = json_get_count(json_get_member(attestation->previous, "input"), "receipt");
    if (!number || number > chain->bodies.count)
        return nullptr;
    for (size_t i = json_get_count(attestation->previous, "receipt"); i < chain->bodies.count; i++)
        if (receipt_has_kind(chain->bodies.items[i], "run"))
            return nullptr;
    const cJSON *source = chain->bodies.items[number - 1];
    const cJSON *newest =
        find_step_receipt(chain, json_get_text(source, "name"),
                          json_get_text(json_get_member(source, "output"), "path"));
    return newest ? newest : source;
}

static bool find_input(struct attestation *attestation, struct error *error)
{
    struct receipt_chain *chain = &attestation->chain;
    const char *from = attestation->request->from;
    attestation->previous =
        find_step_receipt(chain, attestation->request->name, get_recorded_path(attestation));
    attestation->source =
        from ? find_named_source(chain, from, error) : find_previous_source(attestation);
    if (!from && !attestation->source)
        attestation->source = receipt_chain_find_last_output(chain, error);
    if (!attestation->source)
        return false;
    if (receipt_chain_is_pruned(chain, attestation->source))
        return error_set(error, STATUS_USAGE,
                         "Run %" PRIu64 " has been pruned, so it has no output. Name another input"
                         " with --from.",
                         json_get_count(attestation->source, "run"));
    const char *path = json_get_text(json_get_member(attestation->source, "output"), "path");
    if (receipt_has_kind(attestation->source, "run"))
        attestation->input =
            arena_format_text(&chain->arena, "%s/runs/%s/clean.csv", chain->workspace->path,
                              json_get_text(attestation->source, "folder"));
    else
        attestation->input =
            *path == '/' ? path
                         : arena_format_text(&chain->arena, "%s/%s", attestation->base, path);
    return check_input(attestation, error);
}

/* Spawns `command` with `in` as stdin and `out` as standard output, and stores the process id in
 * `*child`. Returns 0, or an errno value. */
static int spawn_command(struct text_list command, int in, int out, pid_t *child)
{
    char **arguments = mem_calloc(command.count + 1, sizeof *arguments);
    memcpy((void *)arguments, (const void *)command.items, command.count * sizeof *arguments);
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO))
        mem_handle_exhaustion();
    int error_number = posix_spawnp(child, command.items[0], &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    free((void *)arguments);
    return error_number;
}

static bool wait_for_child(pid_t child, const char *program, struct error *error)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return error_errno(error, "cannot wait for %s", program);
    if (WIFEXITED(status) && !WEXITSTATUS(status))
        return true;
    return error_set(error, STATUS_FAILED,
                     "%s %s %d, so its output was not kept and no receipt was added.", program,
                     WIFEXITED(status) ? "failed with exit code" : "was ended by signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

static bool run_command(struct attestation *attestation, struct error *error)
{
    const char *program = attestation->request->command.items[0];
    char *directory = path_dirname(attestation->out);
    attestation->captured = file_open_scratch(directory, error);
    free(directory);
    int in = attestation->captured < 0 ? -1 : file_open(attestation->input, error);
    if (in < 0)
        return false;
    pid_t child;
    int error_number =
        spawn_command(attestation->request->command, in, attestation->captured, &child);
    close(in);
    errno = error_number;
    return error_number ? error_errno(error, "cannot run %s", program)
                        : wait_for_child(child, program, error);
}

/* Returns the receipt body for `attestation`, whose output has the checksum `sha256`. The command's
 * arguments are omitted, because an argument may contain a password and receipts are never
 * deleted. */
static cJSON *create_receipt_body(const struct attestation *attestation, const char *sha256)
{
    cJSON *body = receipt_new("attest");
    json_add_cstr(body, "name", attestation->request->name);
    json_add_cstr(body, "program", attestation->request->command.items[0]);
    cJSON *input = cJSON_AddObjectToObject(body, "input");
    json_add_count(input, "receipt", json_get_count(attestation->source, "receipt"));
    struct buf source = {};
    receipt_describe(&source, attestation->source);
    json_add_text(input, "of", buf_get_str(&source));
    buf_free(&source);
    json_add_cstr(input, "sha256", receipt_get_output_sha256(attestation->source));
    cJSON *output = cJSON_AddObjectToObject(body, "output");
    json_add_cstr(output, "path", get_recorded_path(attestation));
    json_add_cstr(output, "sha256", sha256);
    cJSON_AddItemToObject(body, "outputs",
                          cJSON_Duplicate(json_get_member(attestation->source, "outputs"), true));
    return body;
}

/* Adds "replaces" to `body` if `attestation->out` exists and `attestation->previous` is set: the
 * previous receipt number, the file's checksum, and whether the file was modified. */
static bool add_replaced_output(const struct attestation *attestation, cJSON *body,
                                struct error *error)
{
    char sha256[SHA256_HEX_SIZE];
    if (!attestation->previous || !file_exists(attestation->out))
        return true;
    if (!digest_hash_file(attestation->out, sha256, error))
        return false;
    /* A later step may have written to the same path. */
    bool is_recorded = false;
    LIST_EACH(receipt, attestation->chain.bodies)
        is_recorded |=
            json_get_count(*receipt, "receipt") >=
                json_get_count(attestation->previous, "receipt") &&
            strcmp(sha256, json_get_text(json_get_member(*receipt, "output"), "sha256")) == 0;
    cJSON *replaces = cJSON_AddObjectToObject(body, "replaces");
    json_add_count(replaces, "receipt", json_get_count(attestation->previous, "receipt"));
    json_add_cstr(replaces, "sha256", sha256);
    cJSON_AddBoolToObject(replaces, "changed", !is_recorded);
    return true;
}

static cJSON *commit_attestation(struct attestation *attestation, struct error *error)
{
    attestation->commit =
        commit_begin(attestation->chain.workspace, &attestation->request->progress, error);
    const char *staged =
        attestation->commit
            ? commit_stage_external_file(attestation->commit, attestation->out, nullptr, error)
            : nullptr;
    char sha256[SHA256_HEX_SIZE];
    if (!staged || !file_copy(attestation->captured, attestation->out, staged, error) ||
        !digest_hash_file(staged, sha256, error))
        return nullptr;
    cJSON *body = create_receipt_body(attestation, sha256);
    cJSON *control =
        control_totals_read_file(staged, json_get_member(body, "outputs"), true, error);
    if (control && cJSON_AddItemToObject(body, "control", control) &&
        add_replaced_output(attestation, body, error) &&
        commit_add_receipt(attestation->commit, body, attestation->signer, error) &&
        commit_finish(attestation->commit, nullptr, nullptr, error))
        return body;
    cJSON_Delete(body);
    return nullptr;
}

cJSON *attest_run_step(struct workspace *workspace, const struct attest_request *request,
                       struct error *error)
{
    struct attestation attestation = {.request = request, .captured = -1};
    /* The second check_input call detects changes to the input while the command ran. */
    bool ran =
        signing_open_signer(workspace, request->key_path, false, &attestation.signer, error) &&
        resolve_paths(&attestation, workspace, error) &&
        receipt_chain_read(&attestation.chain, workspace, error) &&
        find_input(&attestation, error) && run_command(&attestation, error) &&
        check_input(&attestation, error);
    cJSON *body = ran ? commit_attestation(&attestation, error) : nullptr;
    commit_free(attestation.commit);
    if (attestation.captured >= 0)
        close(attestation.captured);
    free(attestation.out);
    free(attestation.base);
    receipt_chain_free(&attestation.chain);
    signer_close(attestation.signer);
    return body;
}
