#include "input/sheet_text.h"

#include "base/csv_writer.h"
#include "base/digits.h"
#include "input/limits.h"

enum {
    NUMBER_MARKER = 1, /* starts a cell whose only flag is CELL_NUMBER */
    ESCAPE = 2,
    FLAGS_MARKER = 3,   /* starts a cell; FIELD_DIGITS digits of flags follow */
    KIND_MARKER = 3,    /* KIND_MARKER + kind starts a line that is not RECORD_ORDINARY */
    ESCAPE_FLIP = 0x40, /* the byte after ESCAPE has this bit flipped */
    FIELD_DIGITS = 8
};

static void add_field(struct buf *out, uint64_t number)
{
    digits_write_padded(buf_reserve(out, FIELD_DIGITS), number, FIELD_DIGITS);
    out->len += FIELD_DIGITS;
}

uint32_t sheet_text_get_unit_key(struct str unit)
{
    return unit.len ? (uint32_t)(str_hash(unit) % (SHEET_TEXT_MIXED_UNITS - 1)) + 1 : 0;
}

bool sheet_text_write_trailer(struct blob *text, const struct sheet_trailer *trailer,
                              struct error *error)
{
    struct buf out = {};
    for (size_t i = 0; i < trailer->width; i++)
        add_field(&out, trailer->unit_keys[i]);
    add_field(&out, trailer->line_count);
    add_field(&out, trailer->width);
    bool ok = blob_write(text, buf_get_str(&out), error);
    buf_free(&out);
    return ok;
}

/* Reads the field of `text` that ends at offset `*end` into `*number`, and moves `*end` to the
 * field's start. Fails if the number exceeds `max`. */
static bool read_last_field(const struct blob *text, uint64_t *end, uint64_t max, uint64_t *number,
                            struct error *error)
{
    char digits[FIELD_DIGITS] = {};
    if (*end >= FIELD_DIGITS && !blob_read(text, *end -= FIELD_DIGITS, digits, FIELD_DIGITS, error))
        return false;
    return (str_to_uint((struct str){digits, FIELD_DIGITS}, number) && *number <= max) ||
           error_set(error, STATUS_FAILED,
                     "%s, a working copy of a workbook, is damaged. Delete it.", text->path);
}

bool sheet_text_read_trailer(const struct blob *text, struct sheet_trailer *trailer, uint64_t *size,
                             struct arena *arena, struct error *error)
{
    *size = text->size;
    if (!read_last_field(text, size, INPUT_COLUMNS, &trailer->width, error) ||
        !read_last_field(text, size, INPUT_SHEET_ROWS, &trailer->line_count, error))
        return false;
    trailer->unit_keys = arena_calloc(arena, trailer->width, sizeof *trailer->unit_keys);
    for (size_t i = trailer->width; i--;) {
        uint64_t key;
        if (!read_last_field(text, size, SHEET_TEXT_MIXED_UNITS, &key, error))
            return false;
        trailer->unit_keys[i] = (uint32_t)key;
    }
    return true;
}

void sheet_text_add_kind(struct buf *out, enum record_kind kind)
{
    if (kind != RECORD_ORDINARY)
        buf_add_char(out, (char)(KIND_MARKER + (int)kind));
}

enum record_kind sheet_text_consume_kind(struct str *line)
{
    int kind = line->len ? line->ptr[0] - KIND_MARKER : 0;
    if (kind <= 0 || kind > RECORD_INVALID_JSON)
        return RECORD_ORDINARY;
    *line = str_slice(*line, 1, line->len);
    return (enum record_kind)kind;
}

void sheet_text_add_flags(struct buf *out, uint32_t flags)
{
    if (flags)
        buf_add_char(out, flags == CELL_NUMBER ? NUMBER_MARKER : FLAGS_MARKER);
    if (flags && flags != CELL_NUMBER)
        add_field(out, flags);
}

void sheet_text_escape(struct buf *out, struct str text)
{
    char *to = buf_reserve(out, text.len * 2);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if ((unsigned char)c < ' ' || c == '"') {
            *to++ = ESCAPE;
            c ^= ESCAPE_FLIP;
        }
        *to++ = c;
    }
    out->len = (size_t)(to - out->ptr);
}

/* Removes the flags prefix from `cell`, and returns the decoded flags, or 0. */
static uint32_t consume_flags(struct cell *cell)
{
    uint64_t flags;
    if (cell->len <= FIELD_DIGITS || cell->ptr[0] != FLAGS_MARKER ||
        !str_to_uint((struct str){cell->ptr + 1, FIELD_DIGITS}, &flags))
        return 0;
    *cell = cell_wrap_str(str_slice(cell_get_text(*cell), 1 + FIELD_DIGITS, cell->len));
    struct cell flagged = {cell->ptr, cell->len, (uint32_t)flags};
    return cell_get_prefix_length(flagged) + cell_get_suffix_length(flagged) <= cell->len
               ? flagged.flags
               : 0;
}

static void unescape_cell(struct cell *cell, struct buf *scratch)
{
    if ((cell->flags & CELL_PLAIN) || !memchr(cell->ptr, ESCAPE, cell->len))
        return;
    size_t start = scratch->len;
    for (size_t i = 0; i < cell->len; i++) {
        bool escaped = cell->ptr[i] == ESCAPE && i + 1 < cell->len;
        buf_add_char(scratch, (char)(escaped ? cell->ptr[++i] ^ ESCAPE_FLIP : cell->ptr[i]));
    }
    *cell = cell_wrap_str(str_slice(buf_get_str(scratch), start, scratch->len));
}

static void restore_cell(struct cell *cell, bool has_mixed_units, struct buf *scratch)
{
    if (cell->len && cell->ptr[0] == NUMBER_MARKER) {
        *cell = (struct cell){cell->ptr + 1, cell->len - 1, CELL_NUMBER | CELL_PLAIN};
        return;
    }
    uint32_t flags = consume_flags(cell);
    /* A number's affixes contain no escaped bytes, so the number needs no unescaping. */
    if (!(flags & CELL_NUMBER))
        unescape_cell(cell, scratch);
    cell->flags |= flags | (flags & CELL_NUMBER && !has_mixed_units ? CELL_UNIFORM_UNIT : 0);
}

bool sheet_text_restore_simple_cells(struct cell *cells, size_t count)
{
    for (struct cell *cell = cells; cell < cells + count; cell++) {
        if (cell->flags & CELL_PLAIN || !cell->len)
            continue;
        if (cell->ptr[0] == NUMBER_MARKER)
            restore_cell(cell, false, nullptr);
        else if ((unsigned char)cell->ptr[0] < ' ' || memchr(cell->ptr, ESCAPE, cell->len))
            return false;
    }
    return true;
}

/* Appends `cell` to `out` as CSV, with line breaks replaced by spaces so that the row stays on one
 * line. */
static void append_csv_cell(struct buf *out, struct cell cell)
{
    if (cell.flags & CELL_PLAIN) {
        buf_add_str(out, cell_get_text(cell));
        return;
    }
    size_t offset = out->len;
    csv_writer_append_cell(out, cell_get_text(cell), ',');
    for (; offset < out->len; offset++)
        if (out->ptr[offset] == '\n' || out->ptr[offset] == '\r')
            out->ptr[offset] = ' ';
}

void sheet_text_restore_record(struct str line, struct record *record, struct cell *cells,
                               const uint32_t *unit_keys, size_t unit_key_count,
                               struct buf *scratch)
{
    size_t count = record->count;
    struct str first = cell_get_text(cells[0]);
    record->kind = sheet_text_consume_kind(&first);
    if (record->kind != RECORD_ORDINARY)
        cells[0] = cell_wrap_str(first);
    /* Reserves the worst case for the cells and their CSV form, so that `scratch` is never
     * reallocated. */
    scratch->len = 0;
    buf_reserve(scratch, 3 * (line.len + count + 1));
    for (size_t i = 0; i < count; i++)
        restore_cell(&cells[i], i < unit_key_count && unit_keys[i] == SHEET_TEXT_MIXED_UNITS,
                     scratch);
    size_t start = scratch->len;
    for (size_t i = 0; i < count; i++) {
        if (i)
            buf_add_char(scratch, ',');
        append_csv_cell(scratch, cells[i]);
    }
    record->raw = str_slice(buf_get_str(scratch), start, scratch->len);
}
