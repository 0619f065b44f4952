/* zip_archive.h - extracts the files of a zip archive that is a delivery. */
#ifndef ROWCALL_FORMATS_ZIP_ZIP_ARCHIVE_H
#define ROWCALL_FORMATS_ZIP_ZIP_ARCHIVE_H

#include "formats/input_list.h"

/* Sets `*is_archive` to true if the regular file at `path` is a zip archive other than a workbook
 * or document package. If so, extracts the entries into `list->scratch_directory` and adds each to
 * `list`. An extracted file is named by its index in `list`, never by its entry name. */
bool zip_archive_extract_files(struct input_list *list, const char *path, bool *is_archive,
                               struct error *error);

#endif
