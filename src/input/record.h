/* record.h - one record of an input, split into cells. */
#ifndef ROWCALL_INPUT_RECORD_H
#define ROWCALL_INPUT_RECORD_H

#include "base/str.h"

enum cell_flag {
    /* A hint that the cell needs no trimming or quoting: every byte is printable ASCII other than
     * comma and double quote, and each space is between two other characters. */
    CELL_PLAIN = 1,
    /* a workbook or JSON number with a decimal point, which is never ambiguous */
    CELL_NUMBER = 2,
    CELL_QUOTED = 4,
    /* The following flags apply only to workbook cells. */
    CELL_UNIFORM_UNIT = 8,  /* the number formats of its column have at most one currency or unit */
    CELL_FROM_1904 = 16,    /* as a date, the number counts days from 1904 */
    CELL_INEXACT = 32,      /* a long integer whose last digits may have been lost */
    CELL_UNCALCULATED = 64, /* the text of a formula that has no result */
    /* The lengths in bytes of the text that a number format put before and after the number. */
    CELL_PREFIX_SHIFT = 8,
    CELL_SUFFIX_SHIFT = 16,
};

struct cell {
    const char *ptr;
    uint32_t len;
    uint32_t flags;
};

static inline struct str cell_get_text(struct cell cell)
{
    return (struct str){cell.ptr, cell.len};
}

static inline struct cell cell_wrap_str(struct str text)
{
    return (struct cell){text.ptr, (uint32_t)text.len, 0};
}

static inline uint32_t cell_make_affix_flags(size_t prefix_length, size_t suffix_length)
{
    return (uint32_t)(prefix_length << CELL_PREFIX_SHIFT | suffix_length << CELL_SUFFIX_SHIFT);
}

static inline size_t cell_get_prefix_length(struct cell cell)
{
    return (uint8_t)(cell.flags >> CELL_PREFIX_SHIFT);
}

static inline size_t cell_get_suffix_length(struct cell cell)
{
    return (uint8_t)(cell.flags >> CELL_SUFFIX_SHIFT);
}

/* Returns the text of `cell` without the currency or unit of its number format. */
static inline struct str cell_strip_affixes(struct cell cell)
{
    return str_slice(cell_get_text(cell), cell_get_prefix_length(cell),
                     cell.len - cell_get_suffix_length(cell));
}

/* Sets `cell` to the bytes in [`from`, `to`) with `flags`. Writes `len` and `flags` with one store,
 * because a combined load after two stores would stall. */
static inline void cell_set(struct cell *cell, const char *from, const char *to, uint32_t flags)
{
    uint64_t len = (uint64_t)(to - from);
    uint64_t packed =
        __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? len << 32 | flags : len | (uint64_t)flags << 32;
    cell->ptr = from;
    memcpy((char *)cell + offsetof(struct cell, len), &packed, sizeof packed);
}

/* The start of a record in a source's text. `line` is 1-based. */
struct record_position {
    uint64_t offset;
    uint32_t line;
};

enum record_fault {
    RECORD_VALID,
    RECORD_BAD_QUOTE,    /* a single line, split at every delimiter with its quotes kept */
    RECORD_BAD_ENCODING, /* split normally, with U+FFFD for undecodable bytes */
    RECORD_BAD_JSON,     /* two cells: the text, which is also `raw`, and the cause */
};

/* Only transcoded texts have records that are not RECORD_ORDINARY. */
enum record_kind {
    RECORD_ORDINARY,
    RECORD_HIDDEN,       /* a hidden or filtered row */
    RECORD_SHEET_TITLE,  /* above the header of a sheet other than the first */
    RECORD_SHEET_HEADER, /* the header of a sheet other than the first */
    RECORD_INVALID_JSON, /* read back with the fault RECORD_BAD_JSON */
};

struct record {
    struct record_position start;
    uint32_t lines; /* the number of physical lines in the record */
    enum record_fault fault;
    struct str raw; /* the source text, without the final line end */
    /* valid UTF-8, unquoted and untrimmed; a blank line has one empty cell */
    const struct cell *cells;
    size_t count;
    enum record_kind kind;
    struct str source_lines_cell; /* see source_lines.h; null unless the source has such cells */
};

/* Returns false if the cells of `record` are not aligned with the columns, because of a syntax
 * error. */
static inline bool record_has_valid_syntax(const struct record *record)
{
    return record->fault != RECORD_BAD_QUOTE && record->fault != RECORD_BAD_JSON;
}

#endif
