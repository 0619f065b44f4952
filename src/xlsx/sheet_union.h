/* sheet_union.h - joins several sheets of a workbook into one table. */
#ifndef ROWCALL_XLSX_SHEET_UNION_H
#define ROWCALL_XLSX_SHEET_UNION_H

#include "input/sheet_text.h"
#include "input/source.h"

/* A decoded sheet. If `source.names` is null, the sheet has no header and uses the columns of the
 * previous sheet. */
struct sheet_part {
    struct source source;
    struct sheet_trailer trailer;
};

/* Concatenates `parts` into `text`, with columns aligned by name. `tag` is the cache key of `parts`
 * in the cache of `request`. The caller closes `text` even on failure. */
bool sheet_union_open(const struct source_request *request, const char *tag,
                      const struct sheet_part *parts, size_t part_count, struct blob *text,
                      struct error *error);

#endif
