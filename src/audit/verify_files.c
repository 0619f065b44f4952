/* verify_files.c - checks the stored files against their receipts. */
#include "audit/verify_internal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "state/run_index.h"
#include "store/workspace/file_listing.h"

/* Returns false and sets `error` for the first entry of `directory` that is not in `expected`. */
static bool check_no_extra_files(const char *directory, bool recursive, const struct dict *expected,
                                 struct error *error)
{
    struct dict found = {};
    bool ok = !file_exists(directory) || file_listing_read(directory, recursive, &found, error);
    for (size_t i = 0; ok && i < found.keys.count; i++)
        if (dict_find_key(expected, found.keys.items[i]) == DICT_ABSENT)
            ok = error_set(error, STATUS_FAILED,
                           "%s/%s is not accounted for: no receipt lists it. Move it out of the "
                           "workspace.",
                           directory, found.keys.items[i].ptr);
    dict_free(&found);
    return ok;
}

static bool check_receipt_names(const struct receipt_chain *chain, struct error *error)
{
    static const char *const extensions[] = {"json", "sig"};
    struct dict names = {};
    for (size_t i = 0; i < chain->links.count; i++) {
        for (size_t j = 0; j < COUNT_OF(extensions); j++) {
            char *path = receipt_make_path("", chain->links.items[i].number, extensions[j]);
            dict_add_key(&names, str_from_cstr(path_basename(path)));
            free(path);
        }
    }
    bool ok = check_no_extra_files(chain->directory, false, &names, error);
    dict_free(&names);
    return ok;
}

struct checked_files {
    struct dict directories;
    struct dict inputs;
    uint64_t file_count;
    uint64_t rebuilt_index_count;
};

static bool check_inputs(const struct workspace *workspace, const cJSON *body,
                         struct checked_files *checked, struct error *error)
{
    const cJSON *inputs = json_get_member(body, "inputs");
    bool ok = true;
    for (const cJSON *input = inputs ? inputs->child : nullptr; ok && input; input = input->next) {
        const char *sha256 = json_get_text(input, "sha256");
        size_t known = checked->inputs.keys.count;
        if (dict_add_key(&checked->inputs, str_from_cstr(sha256)) < known)
            continue;
        char *path = workspace_make_path(workspace, "inputs/%s", sha256);
        ok = receipt_check_file(path, sha256, error) ||
             error_prefix(error, "The copy of %s", json_get_text(input, "name"));
        free(path);
    }
    return ok;
}

/* Checks index.db in `directory` against the checksum in the receipt `body`, or against
 * REBUILT_INDEX_CHECKSUM if the index was rebuilt. */
static bool check_index(const char *directory, const cJSON *body, struct checked_files *checked,
                        struct error *error)
{
    char *path = mem_format_text("%s/index.db", directory);
    char *checksum_path = mem_format_text("%s/" REBUILT_INDEX_CHECKSUM, directory);
    struct buf checksum = {};
    bool is_rebuilt = file_exists(checksum_path);
    bool ok = !is_rebuilt || file_load(checksum_path, SHA256_HEX_SIZE, &checksum, error);
    const char *recorded = json_get_text(json_get_member(body, "files"), "index.db");
    if (!ok || !receipt_check_file(path, is_rebuilt ? buf_get_cstr(&checksum) : recorded, error))
        ok = error_set(error, STATUS_FAILED,
                       "%s %s rowcall groups --run %" PRIu64 " rebuilds it from the stored input.",
                       path,
                       file_exists(path) ? "has been changed or cannot be read. Once it is deleted,"
                                         : "is missing.",
                       json_get_count(body, "run"));
    checked->rebuilt_index_count += is_rebuilt;
    buf_free(&checksum);
    free(checksum_path);
    free(path);
    return ok;
}

static bool check_run_directory(const struct workspace *workspace, const cJSON *body,
                                struct checked_files *checked, struct error *error)
{
    char *directory = workspace_make_path(workspace, "runs/%s", json_get_text(body, "folder"));
    const cJSON *files = json_get_member(body, "files");
    struct dict names = {};
    bool ok = true;
    for (const cJSON *file = files ? files->child : nullptr; ok && file; file = file->next) {
        char *path = mem_format_text("%s/%s", directory, file->string);
        ok = strcmp(file->string, "index.db") == 0
                 ? check_index(directory, body, checked, error)
                 : receipt_check_file(path, json_get_text(files, file->string), error);
        dict_add_key(&names, str_from_cstr(file->string));
        checked->file_count++;
        free(path);
    }
    dict_add_key(&names, STR(REBUILT_INDEX_CHECKSUM));
    ok = ok && check_no_extra_files(directory, true, &names, error);
    dict_add_key(&checked->directories, str_from_cstr(json_get_text(body, "folder")));
    dict_free(&names);
    free(directory);
    return ok;
}

/* Reads into `target` the symbolic link at `path`, or the substitute text file on a file system
 * without symbolic links. Returns the length of `target`, or -1. */
static ssize_t read_link_target(const char *path, char target[PATH_MAX])
{
    ssize_t length = readlink(path, target, PATH_MAX);
    int fd = length < 0 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0) {
        length = read(fd, target, PATH_MAX);
        close(fd);
    }
    return length;
}

/* Checks the "latest" symbolic link against `verification->history`. Loaders resolve the link, so
 * the link is part of the published state. */
static bool check_latest_link(const struct verification *verification, struct error *error)
{
    const struct history *history = &verification->history;
    const struct journal_run *run = history->delivery_count
                                        ? history->deliveries[history->delivery_count - 1].current
                                        : nullptr;
    const char *expected = run && !run->held && !run->pruned ? run->directory : "";
    char *path = workspace_make_path(verification->chain.workspace, "latest");
    char target[PATH_MAX];
    ssize_t len = read_link_target(path, target);
    bool ok = len < 0 ? !*expected && !file_exists(path)
                      : str_equal((struct str){target, (size_t)len}, str_from_cstr(expected));
    if (!ok && *expected)
        error_write(error, STATUS_FAILED, "%s should be a link to %s. Make it so with ln -sfn.",
                    path, expected);
    else if (!ok)
        error_write(error, STATUS_FAILED,
                    "%s should not exist, as the newest delivery is not published. Remove it.",
                    path);
    free(path);
    return ok;
}

bool verify_files(struct verification *verification, struct error *error)
{
    const struct workspace *workspace = verification->chain.workspace;
    struct checked_files checked = {};
    bool ok = check_receipt_names(&verification->chain, error);
    for (size_t i = 0; ok && i < verification->runs.count; i++) {
        const cJSON *body = verification->runs.items[i];
        ok = receipt_chain_is_pruned(&verification->chain, body) ||
             verify_get_run_role(verification, i) == PACK_OMITTED ||
             (progress_report(&verification->request->progress, "Verifying",
                              (double)i / (double)verification->runs.count, error) &&
              check_inputs(workspace, body, &checked, error) &&
              check_run_directory(workspace, body, &checked, error));
    }
    char *runs = workspace_make_path(workspace, "runs");
    ok = ok && check_no_extra_files(runs, false, &checked.directories, error) &&
         (verification->request->pack_roles || check_latest_link(verification, error));
    free(runs);
    json_add_count(verification->result, "runs", checked.directories.keys.count);
    json_add_count(verification->result, "pruned", verification->chain.pruned.keys.count);
    json_add_count(verification->result, "inputs", checked.inputs.keys.count);
    json_add_count(verification->result, "files", checked.file_count);
    json_add_count(verification->result, "rebuilt_indexes", checked.rebuilt_index_count);
    dict_free(&checked.directories);
    dict_free(&checked.inputs);
    return ok;
}
