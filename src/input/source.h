/* source.h - one input file as UTF-8 text: decompressed and decoded, with its delimiter and
 * header. */
#ifndef ROWCALL_INPUT_SOURCE_H
#define ROWCALL_INPUT_SOURCE_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/text_list.h"
#include "input/csv/record_framer.h"
#include "input/record.h"

#define SOURCE_ALL_SHEETS "*"

/* A column that the header must contain, under its name or an alias. */
struct required_column {
    const char *name;
    const char *const *aliases;
    size_t alias_count;
    bool optional; /* If the header lacks it, its position is DICT_ABSENT. `name` may be null. */
};

struct source_request {
    const char *name; /* the file name for error messages */
    const char *path; /* the file; null to read `bytes`, which must outlive the source */
    struct str bytes;
    /* Path prefix for cached decoded text, or null to decode in memory. Uncompressed UTF-8 input is
     * read directly. */
    const char *cache_prefix;
    /* Null, or the `encoding` that an earlier source_open detected for this file. This skips
     * detection, and allows a cached decoded text to be reused. */
    const char *known_encoding;

    /* iconv encoding name, used if the file is neither UTF-8 nor UTF-16; or null */
    const char *encoding;
    /* Names of the sheets to read, in order. SOURCE_ALL_SHEETS expands to every visible sheet with
     * a matching header. An empty list selects the single sheet with a matching header. */
    struct text_list sheets;
    struct text_list ignored_sheets;
    /* If true, source_open fills `unread_sheets`, and selects one sheet instead of failing when
     * `sheets` is empty and several sheets have a matching header. */
    bool samples_unread_sheets;
    bool ignores_format_text; /* omit the literals of a workbook's number formats */
    char delimiter;           /* 0 to detect the delimiter */
    struct quoting quoting;   /* of delimited text */
    bool has_two_header_rows; /* a column's name joins its cells in both header rows */
    bool exact_quotes;        /* rowcall wrote the file, so every quote is balanced */
    bool headerless;          /* every column is column_N */
    /* If `required_count` is 0, the header is the first non-blank record. */
    const struct required_column *required_columns;
    size_t required_count;
    /* Optional reader for header detection. The reader keeps the start of the file buffered. */
    struct record_reader *reader;
};

/* One of several sheets that are concatenated in a source. */
struct source_sheet {
    const char *name;
    uint32_t first_line; /* the line number of its first row */
};

/* A sheet that has rows, and is neither read nor ignored. */
struct unread_sheet {
    const char *name;
    bool is_hidden;
    bool has_header;
    const struct source *sample; /* all rows, or the first ones if `has_header`; `names` is null */
};

/* A byte range of a source's original text. */
struct source_range {
    uint64_t offset;
    uint64_t size;
};

/* An open input file. Immutable after source_open, so it is thread-safe. Owns no file
 * descriptor. */
struct source {
    const char *name;
    const char *encoding; /* "utf-8", "utf-16le", "utf-16be", "xlsx", or the one requested */
    const char *sheet;    /* name of the first sheet read; null if the format has no sheets */
    /* The text is in the internal format of sheet_text.h. */
    bool transcoded;
    bool has_source_lines; /* each record has the extra cell of source_lines.h */
    bool is_statement;     /* the file is a bank statement, with the columns of statement/row.h */
    char delimiter;        /* 0 if `transcoded` */
    struct quoting quoting;
    bool ends_with_line_end;
    bool exact_quotes;

    struct record_position first; /* of the first record */
    uint64_t size;                /* the offset of the text's end */
    uint32_t preamble_end;        /* the line of the header's first row */
    uint32_t header_line;         /* the line of the header's last row; 0 if there is no header */

    size_t width;
    const char **names;      /* of the columns: trimmed; column_N if empty; NAME_2 if repeated */
    const bool *unnamed;     /* by column: its header cell is empty */
    const size_t *positions; /* column index of each required column */

    const struct source_sheet *sheets; /* empty unless several sheets are read */
    size_t sheet_count;
    const struct unread_sheet *unread_sheets;
    size_t unread_sheet_count;
    uint32_t *unit_keys; /* by column of a workbook; see sheet_text.h */
    size_t unit_key_count;

    /* Null unless the file is JSON: the key of each column. The header line, if any, is empty. */
    const struct str *json_keys;
    const size_t *omitted_cells; /* ascending indexes of the stored cells that have no column */
    size_t omitted_cell_count;

    /* If `has_source_lines` is true, the original UTF-8 text is in the file `original_path`, or in
     * `original_text` if `original_path` is null. */
    const char *original_path;
    struct str original_text;
    struct buf original_decoded;

    const char *text_path; /* path of the file that holds the text; null if the text is in `text` */
    struct str text;
    /* identifies the file at `text_path`, so that a reader can keep it open */
    uint64_t identity;
    struct buf decoded;
    struct arena arena;
};

/* Releases `source`, which may be zeroed or the result of a failed source_open. */
void source_close(struct source *source);

/* File properties that are independent of the column definitions. */
struct source_properties {
    LIST(const char *) sheets; /* a workbook's visible worksheets, in order; none for text */
    /* The first non-ASCII lines, decompressed but not converted. Empty unless the text requires an
     * explicit `encoding`. */
    struct buf non_utf8_sample;
    struct arena arena;
};

/* Appends the comparison key of `name`, which ignores case, spaces, _ and -. */
void source_append_name_key(struct buf *out, struct str name);
bool source_names_match(const char *a, const char *b);

/* The delimiters that are tried when the rules specify none. */
#define SOURCE_DELIMITERS ",;\t|"

#endif
