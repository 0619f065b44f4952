#include "store/journal/checkpoint.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/journal/journal_write.h"

/* A directory entry with a number in its name. `number` is 0 if no entry was found. */
struct numbered_entry {
    int64_t number;
    char name[NAME_MAX + 1];
};

/* Sets `*highest` to the highest-numbered entry of `directory` that matches the extended glob
 * `pattern`. */
static bool find_highest_number(const struct workspace *workspace, const char *directory,
                                const char *pattern, struct numbered_entry *highest,
                                struct error *error)
{
    char *path = workspace_make_path(workspace, "%s", directory);
    struct dirent **entries = nullptr;
    int count = scandir(path, &entries, nullptr, nullptr);
    bool ok = count >= 0 || errno == ENOENT || error_errno(error, "cannot read %s", path);
    *highest = (struct numbered_entry){};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        int64_t number = strtoll(name + strcspn(name, "0123456789"), nullptr, 10);
        if (number > highest->number && fnmatch(pattern, name, FNM_EXTMATCH) == 0) {
            highest->number = number;
            snprintf(highest->name, sizeof highest->name, "%s", name);
        }
        free(entries[i]);
    }
    free((void *)entries);
    free(path);
    return ok;
}

bool checkpoint_check_journal(struct workspace *workspace, struct error *error)
{
    struct numbered_entry stored_run;
    struct numbered_entry stored_receipt;
    int64_t known_run = 0;
    struct receipt_link known_receipt;
    /* A commit is recorded in the journal before the files are renamed. The directories are read
     * first, so that a concurrent commit is not reported as an outdated journal. */
    if (!find_highest_number(workspace, "runs", "+([0-9])-+([0-9a-f])", &stored_run, error) ||
        !find_highest_number(workspace, "receipts", "+([0-9]).@(json|sig)", &stored_receipt,
                             error) ||
        !journal_get_last_run(workspace->journal, &known_run, error) ||
        !journal_get_last_receipt(workspace->journal, &known_receipt, error))
        return false;
    bool lacks_run = stored_run.number > known_run;
    if (!lacks_run && stored_receipt.number <= known_receipt.number)
        return true;
    return error_set(error, STATUS_FAILED,
                     "%s/review.db is an older copy: it has no record of %s/%s/%s."
                     " Writing to it could publish rows twice." RECOVER_ADVICE,
                     workspace->path, workspace->path, lacks_run ? "runs" : "receipts",
                     lacks_run ? stored_run.name : stored_receipt.name);
}

bool checkpoint_find_newest_id(const struct workspace *workspace, int64_t *commit_id,
                               struct error *error)
{
    struct numbered_entry newest;
    bool ok = find_highest_number(workspace, ".", CHECKPOINT_PREFIX "+([0-9])", &newest, error);
    *commit_id = newest.number;
    return ok;
}
