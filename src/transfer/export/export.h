/* export.h - exports runs as a workbook, an HTML page or an audit pack. */
#ifndef ROWCALL_TRANSFER_EXPORT_EXPORT_H
#define ROWCALL_TRANSFER_EXPORT_EXPORT_H

#include "transfer/export/context.h"

/* Writes the runs of `context` to `path` as a workbook (.xlsx), a page (.html) or an audit pack
 * (.zip), atomically and readable only by the owner. Fails with STATUS_USAGE if `path` has another
 * extension, is inside the workspace, or exists and is not an earlier export. */
bool export_write_file(struct export_context *context, const char *path, struct error *error);

#endif
