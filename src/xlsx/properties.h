/* properties.h - reads a workbook's document properties. */
#ifndef ROWCALL_XLSX_PROPERTIES_H
#define ROWCALL_XLSX_PROPERTIES_H

#include "xlsx/package.h"

#define CORE_PROPERTIES_PART "docProps/core.xml"
#define APP_PROPERTIES_PART "docProps/app.xml"

/* Returns the text of the element `tag` in `part`, allocated in `arena`. Returns "" if the element
 * is absent or `part` cannot be read. */
const char *package_read_property(struct xlsx_package *package, const char *part, const char *tag,
                                  struct arena *arena);

#endif
