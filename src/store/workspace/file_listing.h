/* file_listing.h - lists the files in a directory. */
#ifndef ROWCALL_STORE_WORKSPACE_FILE_LISTING_H
#define ROWCALL_STORE_WORKSPACE_FILE_LISTING_H

#include "base/dict.h"
#include "base/error.h"

/* Adds the entry names of `directory` to `paths`, in byte order. If `is_recursive`, adds the
 * relative path of every non-directory below `directory` instead. Does not follow symbolic
 * links. */
bool file_listing_read(const char *directory, bool is_recursive, struct dict *paths,
                       struct error *error);

#endif
