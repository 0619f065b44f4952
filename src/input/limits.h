/* limits.h - input size limits, documented in docs/limits.md. */
#ifndef ROWCALL_INPUT_LIMITS_H
#define ROWCALL_INPUT_LIMITS_H

#include <stddef.h>
#include <stdint.h>

enum {
    INPUT_HEADER_RECORDS = 200, /* the records searched for the header */
    INPUT_RECORD_MIB = 16,
    INPUT_RECORD_BYTES = INPUT_RECORD_MIB << 20,
    INPUT_RECORD_LINES = 10000,
    INPUT_RECORD_MULTILINE_CELLS = 256, /* cells per record that contain line breaks */
    INPUT_COLUMNS = 16384,

    /* A compressed file may expand to INPUT_EXPANSION times its size, plus INPUT_EXPANSION_MIB. */
    INPUT_EXPANSION = 500,
    INPUT_EXPANSION_MIB = 64,

    INPUT_SHEETS = 4096,
    /* rows decoded to find which sheets have the header */
    INPUT_SHEET_SAMPLE_ROWS = 2 * INPUT_HEADER_RECORDS,
    INPUT_SHEET_ROWS = 1 << 24,
    /* maximum size of a workbook's shared string table, which is kept in memory */
    INPUT_SHARED_TEXT_MIB = 1024,
    INPUT_XML_DEPTH = 64,
    INPUT_HTML_DEPTH = 1024, /* open elements */
    INPUT_HTML_TABLE_DEPTH = 32,
    INPUT_JSON_DEPTH = 64,
    INPUT_JSON_KEY_BYTES = 1024, /* of nested keys, joined */
};

constexpr uint32_t INPUT_LINES = 4'000'000'000;

/* Returns true if a sample of `record_count` records that ends at byte `offset` has reached the
 * size limit. The limit bounds the cost of layout detection for very long rows. */
static inline bool input_sample_is_full(size_t record_count, uint64_t offset)
{
    return record_count >= 5 && offset > 4 << 20;
}

#endif
