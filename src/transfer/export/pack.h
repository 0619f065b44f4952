/* pack.h - writes the audit pack, a zip archive. docs/exports.md defines its contents. */
#ifndef ROWCALL_TRANSFER_EXPORT_PACK_H
#define ROWCALL_TRANSFER_EXPORT_PACK_H

#include "transfer/export/context.h"

#define PACK_MANIFEST_NAME "pack.json"
#define PACK_CHECKSUMS_NAME "SHA256SUMS"
#define PACK_JOURNAL_NAME "review.db"

enum {
    PACK_FORMAT = 1
};

enum pack_role {
    PACK_OMITTED,
    PACK_REFERENCED, /* included only for a comparison or a decision of a covered run */
    PACK_COVERED,
};

/* Returns the role of each run of `context->history`, allocated in `context->arena`, or null on
 * failure. */
const enum pack_role *pack_assign_roles(struct export_context *context, struct error *error);
/* Adds to `paths` the workspace-relative path of each input and run file of the runs that `roles`
 * includes, according to `context->chain`. Fails if a path could leave the workspace. */
bool pack_list_run_files(struct export_context *context, const enum pack_role *roles,
                         struct dict *paths, struct error *error);
/* Appends the line for the file `name` to `out`, as sha256sum prints it. */
void pack_append_checksum_line(struct buf *out, const char *sha256, const char *name);

/* Writes the pack of `context` to the existing empty file at `path`. `name` is the file name for
 * error messages. */
bool pack_write(struct export_context *context, const char *path, const char *name,
                struct error *error);
/* Returns true if the file at `path` is a zip archive with a pack's manifest and checksums. */
bool pack_is_audit_pack_file(const char *path);

#endif
