/* workbook_source.h - selects the sheets of a file, and opens them as one source. */
#ifndef ROWCALL_XLSX_WORKBOOK_SOURCE_H
#define ROWCALL_XLSX_WORKBOOK_SOURCE_H

#include "input/blob.h"
#include "input/source.h"
#include "xlsx/xlsx.h"

/* The sheets of a workbook, or the tables of a markup document. */
struct sheet_provider {
    void *context;
    const struct xlsx_sheet *sheets; /* each `part` is unique within the file */
    size_t sheet_count;              /* at least 1 */
    /* Writes the sheet `index` to `to`, in the format of sheet_text.h. May stop after `row_limit`
     * non-empty rows. */
    bool (*decode_sheet)(void *context, size_t index, uint32_t row_limit, struct blob *to,
                         struct error *error);
    /* Optional. Post-processes the text of `source`, which contains the rows of the `count` sheets
     * in `indexes`. If this callback is set, the sheets are read in file order. */
    bool (*finish_text)(void *context, const size_t *indexes, size_t count, struct source *source,
                        struct error *error);
};

/* Sets the text of `source` to the sheets of `provider` that `request` selects, and finds the
 * header. */
bool workbook_source_open_sheets(struct source *source, const struct source_request *request,
                                 const struct sheet_provider *provider, struct error *error);

#endif
