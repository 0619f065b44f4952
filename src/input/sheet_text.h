/* sheet_text.h - the internal text format to which a worksheet is decoded.
 *
 * It has one line per row, with tab-separated cells. Tabs, line endings and quotes in a cell are
 * escaped, so the text is framed and split like any other. A control byte may prefix a line with
 * its record_kind, or a cell with its flags. A trailer follows the last line. */
#ifndef ROWCALL_INPUT_SHEET_TEXT_H
#define ROWCALL_INPUT_SHEET_TEXT_H

#include "base/arena.h"
#include "input/blob.h"
#include "input/record.h"

enum {
    /* Part of a cached text's name. Increment the version whenever the decoded output changes. */
    SHEET_TEXT_VERSION = 2,
    SHEET_TEXT_DELIMITER = '\t',
};

/* The sheet properties that are stored after the last line. */
struct sheet_trailer {
    uint64_t width; /* cell count of the widest row */
    uint64_t line_count;
    uint32_t *unit_keys; /* by column; see sheet_text_merge_units */
};

constexpr uint32_t SHEET_TEXT_MIXED_UNITS = 99'999'999;

/* Returns a hash key for `unit`, a number format's currency or unit; 0 if `unit` is empty. */
uint32_t sheet_text_get_unit_key(struct str unit);

/* Merges the unit keys `left` and `right`. Returns SHEET_TEXT_MIXED_UNITS if the keys differ and
 * both are nonzero. */
static inline uint32_t sheet_text_merge_units(uint32_t left, uint32_t right)
{
    return !left || left == right ? right : right ? SHEET_TEXT_MIXED_UNITS : left;
}

bool sheet_text_write_trailer(struct blob *text, const struct sheet_trailer *trailer,
                              struct error *error);
/* Reads `trailer` from the end of `text`, and sets `*size` to the trailer's offset.
 * `trailer->unit_keys` is allocated in `arena`. */
bool sheet_text_read_trailer(const struct blob *text, struct sheet_trailer *trailer, uint64_t *size,
                             struct arena *arena, struct error *error);

/* Appends the line prefix for `kind` to `out`. RECORD_ORDINARY has no prefix. */
void sheet_text_add_kind(struct buf *out, enum record_kind kind);
/* Removes the prefix of sheet_text_add_kind from `line`, and returns its record kind. */
enum record_kind sheet_text_consume_kind(struct str *line);

/* Appends the cell prefix for `flags` to `out`; see cell_flag. */
void sheet_text_add_flags(struct buf *out, uint32_t flags);
void sheet_text_escape(struct buf *out, struct str text);

/* Restores the `count` `cells` of an ordinary row in place, if each is a plain number or has no
 * escape. Returns false for a row that needs sheet_text_restore_record. */
bool sheet_text_restore_simple_cells(struct cell *cells, size_t count);

/* Unescapes `cells`, which were split from `line`, and sets the cell flags. Sets `record->kind`,
 * and sets `record->raw` to the row as CSV. The results may point into `scratch`. `unit_keys` is
 * from the sheet trailer. */
void sheet_text_restore_record(struct str line, struct record *record, struct cell *cells,
                               const uint32_t *unit_keys, size_t unit_key_count,
                               struct buf *scratch);

#endif
