#include "audit/recover.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit/verify_internal.h"
#include "base/file.h"
#include "store/journal/checkpoint.h"
#include "store/workspace/staging.h"

#define NO_CHECKPOINT_ADVICE                                                                      \
    " Restore the review.db that the last command wrote. If that is lost, keep this workspace as" \
    " the record, and start a new one with -w: clean the files in inputs/ there, in the order of" \
    " the receipts, and do not load those runs again."

/* Checks the journal at `path` against every receipt of `workspace`. On success, adds the run and
 * decision counts to `result`. */
static bool validate_journal(struct workspace *workspace, const char *path, cJSON *result,
                             struct error *error)
{
    workspace->journal = journal_open(path, error);
    struct verification verification = {.result = cJSON_CreateObject()};
    bool ok = workspace->journal && journal_check_integrity(workspace->journal, error) &&
              checkpoint_check_journal(workspace, error) && staging_recover(workspace, error) &&
              verify_load_chain(&verification, workspace, error) &&
              verify_journal(&verification, error);
    if (ok) {
        json_add_count(result, "runs", verification.history.run_count);
        json_add_count(result, "decisions", json_get_count(verification.result, "decisions"));
    }
    cJSON_Delete(verification.result);
    free(verification.runs.items);
    receipt_chain_free(&verification.chain);
    journal_close(workspace->journal);
    workspace->journal = nullptr;
    return ok;
}

static bool copy_checkpoint(const struct workspace *workspace, const char *target,
                            struct arena *arena, struct error *error)
{
    int64_t commit_id = 0;
    if (!checkpoint_find_newest_id(workspace, &commit_id, error))
        return false;
    if (!commit_id)
        return error_set(error, STATUS_FAILED, "%s has no checkpoint." NO_CHECKPOINT_ADVICE,
                         workspace->path);
    const char *source =
        arena_format_text(arena, "%s/" CHECKPOINT_PREFIX "%" PRId64, workspace->path, commit_id);
    int fd = file_open(source, error);
    if (fd < 0)
        return false;
    bool ok = file_remove_tree(target, error) && file_copy(fd, source, target, error);
    close(fd);
    return ok;
}

static bool validate_checkpoint(struct workspace *workspace, const char *candidate, cJSON *result,
                                struct error *error)
{
    struct error cause;
    if (validate_journal(workspace, candidate, result, &cause))
        return true;
    /* An error without RECOVER_ADVICE, such as a corrupt receipt, is not caused by the journal and
     * is propagated unchanged. */
    if (!str_ends_with(str_from_cstr(cause.message), STR(RECOVER_ADVICE))) {
        *error = cause;
        return false;
    }
    return error_set(error, STATUS_FAILED,
                     "The newest checkpoint in %s is damaged, or does not list every entry of runs/"
                     " and receipts/. If an entry was copied in from elsewhere, move it "
                     "out." NO_CHECKPOINT_ADVICE,
                     workspace->path);
}

/* Renames `candidate` to `path`, after renaming an existing file at `path` to `path`.replaced-N. */
static bool install_journal(const char *candidate, const char *path, cJSON *result,
                            struct arena *arena, struct error *error)
{
    const char *replaced = "";
    if (file_exists(path)) {
        for (unsigned suffix = 1; !*replaced || file_exists(replaced); suffix++)
            replaced = arena_format_text(arena, "%s.replaced-%u", path, suffix);
        if (rename(path, replaced) != 0)
            return error_errno(error, "cannot rename %s", path);
    }
    json_add_cstr(result, "replaced_copy", replaced);
    /* SQLite would apply the old file's rollback journal to the new file. */
    return file_remove_tree(arena_format_text(arena, "%s-journal", path), error) &&
           (rename(candidate, path) == 0 || error_errno(error, "cannot create %s", path));
}

static bool replace_journal(struct workspace *workspace, const char *path, cJSON *result,
                            struct arena *arena, struct error *error)
{
    const char *candidate = arena_format_text(arena, "%s.new", path);
    bool ok = copy_checkpoint(workspace, candidate, arena, error) &&
              validate_checkpoint(workspace, candidate, result, error) &&
              install_journal(candidate, path, result, arena, error) &&
              file_sync(workspace->path, error);
    unlink(candidate);
    unlink(arena_format_text(arena, "%s-journal", candidate));
    return ok;
}

cJSON *recover_journal(const char *workspace_option, const struct progress *progress,
                       struct error *error)
{
    struct workspace *workspace = workspace_open_locked(workspace_option, progress, error);
    if (!workspace)
        return nullptr;
    struct arena arena = {};
    const char *path = arena_format_text(&arena, "%s/review.db", workspace->path);
    cJSON *result = cJSON_CreateObject();
    struct error cause;
    bool is_valid = validate_journal(workspace, path, result, &cause);
    cJSON_AddBoolToObject(result, "recovered", !is_valid);
    /* STATUS_REFUSED means a newer journal format, not corruption. */
    bool is_newer = !is_valid && cause.status == STATUS_REFUSED;
    if (is_newer)
        *error = cause;
    if (!is_valid && (is_newer || !replace_journal(workspace, path, result, &arena, error))) {
        cJSON_Delete(result);
        result = nullptr;
    }
    arena_free(&arena);
    workspace_close(workspace);
    return result;
}
