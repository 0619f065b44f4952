/* deflated_part.h - compresses one zip entry with ISA-L while it is being generated. libzip then
 * stores the result without compressing it again. */
#ifndef ROWCALL_EXPORT_XLSX_DEFLATED_PART_H
#define ROWCALL_EXPORT_XLSX_DEFLATED_PART_H

#include <zip.h>

#include "base/buf.h"
#include "base/error.h"

struct deflated_part {
    struct buf pending; /* the caller appends the entry's bytes here */
    const char *name;   /* of the archive, for error messages */
    bool has_failed;    /* deflated_part_store reports the failure */

    struct error failure;
    int fd; /* an unnamed file with the compressed bytes */
    uint64_t size;
    uint64_t compressed_size;
    uint32_t crc;
    struct buf compressed; /* the last compressed chunk; finally, the compressed prefix */
    uint64_t read_offset;
};

/* Starts `part`, with its unnamed file in `directory`. `name` is borrowed. */
void deflated_part_init(struct deflated_part *part, const char *directory, const char *name);
void deflated_part_free(struct deflated_part *part);

/* Compresses and empties `part->pending` if it has reached the chunk size. */
void deflated_part_compress_if_full(struct deflated_part *part);

/* Replaces `entry` in `archive` with `prefix` followed by the bytes of `part`. `part` must remain
 * valid until `archive` is closed. */
bool deflated_part_store(struct deflated_part *part, struct str prefix, zip_t *archive,
                         const char *entry, struct error *error);

#endif
