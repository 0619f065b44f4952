/* progress.h - progress reporting and cancellation for long operations. */
#ifndef ROWCALL_BASE_PROGRESS_H
#define ROWCALL_BASE_PROGRESS_H

#include "base/error.h"

/* A zeroed struct reports nothing and never cancels. */
struct progress {
    /* Called frequently, from any thread but never concurrently, with a `stage` name such as
     * "Cleaning" and the completed `ratio` of that stage. Returns false to cancel. */
    bool (*report)(void *context, const char *stage, double ratio);
    void *context;
    /* Optional. Called once the operation's changes to a workspace are irreversible. */
    void (*on_commit)(void *context);
};

static inline bool progress_report(const struct progress *progress, const char *stage, double ratio,
                                   struct error *error)
{
    return !progress->report || progress->report(progress->context, stage, ratio) ||
           error_set(error, STATUS_FAILED, "Cancelled; nothing was changed.");
}

#endif
