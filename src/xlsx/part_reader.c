#include "xlsx/part_reader.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/mem.h"

enum {
    INPUT_SIZE = 1 << 15
};

struct part_reader {
    zip_file_t *file;
    bool is_deflated; /* otherwise libzip decodes the entry */
    uint32_t expected_crc;
    struct inflate_state stream;
    uint8_t input[INPUT_SIZE];
};

struct part_reader *part_reader_open(zip_t *archive, zip_uint64_t index)
{
    zip_stat_t info;
    if (zip_stat_index(archive, index, 0, &info) != 0)
        return nullptr;
    bool is_deflated = info.comp_method == ZIP_CM_DEFLATE;
    zip_file_t *file = zip_fopen_index(archive, index, is_deflated ? ZIP_FL_COMPRESSED : 0);
    if (!file)
        return nullptr;
    struct part_reader *reader = mem_alloc(sizeof *reader);
    reader->file = file;
    reader->is_deflated = is_deflated;
    reader->expected_crc = info.crc;
    isal_inflate_init(&reader->stream);
    reader->stream.crc_flag = ISAL_GZIP_NO_HDR; /* computes the CRC-32 of raw deflate data */
    return reader;
}

void part_reader_close(struct part_reader *reader)
{
    zip_fclose(reader->file);
    free(reader);
}

zip_error_t *part_reader_get_error(struct part_reader *reader)
{
    return zip_file_get_error(reader->file);
}

static zip_int64_t report_error(struct part_reader *reader, int code)
{
    zip_error_set(part_reader_get_error(reader), code, 0);
    return -1;
}

zip_int64_t part_reader_read_bytes(struct part_reader *reader, char *bytes, uint32_t size)
{
    if (!reader->is_deflated)
        return zip_fread(reader->file, bytes, size);
    struct inflate_state *stream = &reader->stream;
    stream->next_out = (uint8_t *)bytes;
    stream->avail_out = size;
    while (stream->avail_out && stream->block_state != ISAL_BLOCK_FINISH) {
        if (!stream->avail_in) {
            zip_int64_t count = zip_fread(reader->file, reader->input, INPUT_SIZE);
            if (count < 0)
                return -1;
            stream->next_in = reader->input;
            stream->avail_in = (uint32_t)count;
        }
        /* Without more input, ISA-L may still have output in its own buffer. */
        bool has_input = stream->avail_in;
        if (isal_inflate(stream) != ISAL_DECOMP_OK)
            return report_error(reader, ZIP_ER_COMPRESSED_DATA);
        if (!has_input && stream->avail_out && stream->block_state != ISAL_BLOCK_FINISH)
            return report_error(reader, ZIP_ER_EOF);
    }
    if (stream->avail_out == size && stream->crc != reader->expected_crc)
        return report_error(reader, ZIP_ER_CRC);
    return size - stream->avail_out;
}
