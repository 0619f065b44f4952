/* signatures.h - detectors for formats without a fixed magic prefix. A detector must not match
 * delimited text, whose first cell can be <DATE>, [id] or {guid}. */
#ifndef ROWCALL_FORMATS_SIGNATURES_H
#define ROWCALL_FORMATS_SIGNATURES_H

#include "formats/format.h"

bool signature_is_bzip2(const struct format_probe *probe);
bool signature_is_tar(const struct format_probe *probe);
bool signature_is_ofx(const struct format_probe *probe);
bool signature_is_camt(const struct format_probe *probe);
bool signature_is_spreadsheetml(const struct format_probe *probe);
bool signature_is_html(const struct format_probe *probe);
bool signature_is_xml(const struct format_probe *probe);
bool signature_is_mime(const struct format_probe *probe);
bool signature_is_qif(const struct format_probe *probe);
bool signature_is_mt940(const struct format_probe *probe);
bool signature_is_bai2(const struct format_probe *probe);
bool signature_is_edi(const struct format_probe *probe);
bool signature_is_vcard(const struct format_probe *probe);
bool signature_is_sql(const struct format_probe *probe);
bool signature_is_json_objects(const struct format_probe *probe);
bool signature_is_json_lines(const struct format_probe *probe);
bool signature_is_json(const struct format_probe *probe);

#endif
