/* The input is three lines: a byte that selects a column type and the kind of returned cell, the
 * exported text, and the returned text. The whole input is also parsed as an export reference. */
#include <stdlib.h>

#include "base/unicode.h"
#include "export/reference.h"
#include "fuzz/fuzz.h"
#include "transfer/import/cell_edit.h"
#include "xlsx/xlsx.h"

static void check_reference_round_trip(struct str text)
{
    struct export_reference parsed;
    struct export_reference reparsed;
    if (!export_reference_parse(text, &parsed))
        return;
    struct buf printed = {};
    export_reference_print(&printed, &parsed);
    if (!export_reference_parse(buf_get_str(&printed), &reparsed) || reparsed.run != parsed.run ||
        reparsed.run_count != parsed.run_count || strcmp(reparsed.checksum, parsed.checksum) != 0)
        abort();
    buf_free(&printed);
}

static void check_cell_edit_classification(uint8_t selector, struct str exported,
                                           struct str returned)
{
    static const uint32_t flags[] = {0, CELL_NUMBER, SHEET_CELL_DATE, CELL_NUMBER | CELL_INEXACT};
    struct value_spec spec = spec_get_defaults((selector & 15U) % (TYPE_DATETIME + 1));
    struct error error;
    struct buf out = {};
    struct cell_versions versions = {&spec, cell_wrap_str(exported), selector >> 7,
                                     cell_wrap_str(returned)};
    versions.returned.flags = flags[selector >> 4 & 3];
    if (versions.returned.flags & CELL_NUMBER && !excel_is_number(returned))
        versions.returned.flags = 0;
    if (!spec_prepare(&spec, &error))
        abort();
    if (cell_edit_classify(&versions, &out) == CELL_UNCHANGED && out.len)
        abort();
    versions.returned = versions.exported;
    if (cell_edit_classify(&versions, &out) != CELL_UNCHANGED)
        abort();
    spec_release(&spec);
    buf_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = {(const char *)data, size};
    check_reference_round_trip(text);
    if (size < 3)
        return 0;
    text = str_slice(text, 2, size);
    const char *end = memchr(text.ptr, '\n', text.len);
    if (end && unicode_is_valid(text))
        check_cell_edit_classification(data[0], str_slice(text, 0, (size_t)(end - text.ptr)),
                                       str_slice(text, (size_t)(end - text.ptr) + 1, text.len));
    return 0;
}
