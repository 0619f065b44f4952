/* part_reader.h - decompresses one entry of a zip archive. ISA-L inflates it, which is about three
 * times as fast as libzip's zlib. */
#ifndef ROWCALL_XLSX_PART_READER_H
#define ROWCALL_XLSX_PART_READER_H

#include <zip.h>

struct part_reader;

/* Returns a reader of the entry `index` of `archive`, or null with the error in `archive`. */
struct part_reader *part_reader_open(zip_t *archive, zip_uint64_t index);
void part_reader_close(struct part_reader *reader);

/* Reads up to `size` bytes into `bytes`, and returns their count, or -1 on failure. Returns 0 at
 * the end of the entry, after checking its CRC. */
zip_int64_t part_reader_read_bytes(struct part_reader *reader, char *bytes, uint32_t size);
/* Returns the cause of the last failure of `reader`. */
zip_error_t *part_reader_get_error(struct part_reader *reader);

#endif
