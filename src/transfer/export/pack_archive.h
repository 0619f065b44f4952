/* pack_archive.h - reads the entries of an audit pack, and checks them against its checksum list.
 *
 * Entries are extracted to numbered files. An entry's name is only compared with other names. */
#ifndef ROWCALL_TRANSFER_EXPORT_PACK_ARCHIVE_H
#define ROWCALL_TRANSFER_EXPORT_PACK_ARCHIVE_H

#include "base/dict.h"
#include "base/digest.h"
#include "base/progress.h"

struct pack_entry {
    const char *path; /* the extracted file */
    char sha256[SHA256_HEX_SIZE];
    bool is_claimed;
};

struct pack_archive {
    const char *name; /* for error messages */
    struct dict names;
    LIST(struct pack_entry) entries; /* indexed like `names` */
    struct arena arena;
};

/* Extracts the zip file at `path` into `directory`. If `directory` is null, only hashes the
 * entries. Fails with STATUS_FAILED and the entry name unless the entries match the checksum list
 * exactly. The caller frees `archive` even on failure. */
bool pack_archive_extract(struct pack_archive *archive, const char *path, const char *directory,
                          const struct progress *progress, struct error *error);
void pack_archive_free(struct pack_archive *archive);

/* Returns true if the file at `path` is a pack whose entries match its checksum list. */
bool pack_archive_is_intact(const char *path);

/* Returns the entry `name` after setting its `is_claimed`, or null if there is none. */
const struct pack_entry *pack_archive_claim_entry(struct pack_archive *archive, const char *name);
/* Like pack_archive_claim_entry, but sets `error` if there is no such entry. */
const struct pack_entry *pack_archive_require_entry(struct pack_archive *archive, const char *name,
                                                    struct error *error);
/* Fails for the first entry that has not been claimed. */
bool pack_archive_check_all_claimed(const struct pack_archive *archive, struct error *error);

#endif
