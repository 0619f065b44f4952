/* audit_report.h - the documents of an audit pack, which are readable without rowcall.
 *
 * The documents depend only on the pack's other files, so that verify can regenerate them. */
#ifndef ROWCALL_TRANSFER_EXPORT_AUDIT_REPORT_H
#define ROWCALL_TRANSFER_EXPORT_AUDIT_REPORT_H

#include "transfer/export/context.h"

enum audit_document {
    AUDIT_README,
    AUDIT_REPORT,
    AUDIT_DECISIONS,
    AUDIT_DOCUMENT_COUNT,
};

/* Loads `context->chain`, and enables the audit sections in `context->source`. */
bool audit_report_init_context(struct export_context *context, struct error *error);

/* Returns the file name of `document` in a pack. */
const char *audit_report_get_file_name(enum audit_document document);
/* Appends the contents of `document` to `out`. Requires audit_report_init_context. */
bool audit_report_render_document(struct export_context *context, enum audit_document document,
                                  struct buf *out, struct error *error);

#endif
