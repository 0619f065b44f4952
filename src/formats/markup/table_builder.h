/* table_builder.h - lays out the cells of one markup table, and writes it to a table store. */
#ifndef ROWCALL_FORMATS_MARKUP_TABLE_BUILDER_H
#define ROWCALL_FORMATS_MARKUP_TABLE_BUILDER_H

#include "input/blob.h"

/* A document that is being parsed into `store`. */
struct markup_document {
    const struct blob *text; /* in UTF-8 */
    const char *name;        /* the file name for error messages */
    bool ignores_format_text;
    struct blob *store;
    size_t table_count;
    struct error *error;
};

/* These functions set `document->error` to STATUS_REFUSED at the line of `offset`, and return
 * false. `limit` and `unit` describe the exceeded limit. `problem` is a clause that describes the
 * corruption. */
bool markup_report_limit(const struct markup_document *document, uint64_t offset, int limit,
                         const char *unit);
bool markup_report_corruption(const struct markup_document *document, uint64_t offset,
                              const char *problem);

struct markup_cell {
    struct str text;      /* in the format of sheet_text.h */
    uint64_t column;      /* 1-based; 0 for the next column that no merged cell covers */
    uint64_t column_span; /* `column_span` and `row_span` are at least 1 */
    uint64_t row_span;
    uint32_t unit_key; /* see sheet_text.h */
};

struct builder_column {
    uint64_t last_merged_row; /* the last row that a merged cell covers */
    uint32_t unit_key;
};

/* Set `document`, and zero the other members. Functions that fail set `document->error`. */
struct table_builder {
    struct markup_document *document;
    size_t number; /* 1-based position in the store; 0 until the first chunk is written */
    uint64_t row;  /* the 1-based number of the open row, for merged cells */
    uint64_t line_count;
    uint64_t width;
    uint64_t nonempty_cell_count;
    bool has_open_row;

    /* The remaining members are private. */
    struct buf text;
    struct buf row_offsets;
    LIST(struct builder_column) columns;
    uint64_t row_offset;
    uint64_t column;         /* last column spanned by a cell of the open row */
    uint64_t written_column; /* 0 until a cell of the open row is written */
    bool is_row_hidden;
};

/* Ends any open row, and starts row `row` at `offset` in the document. */
bool table_builder_start_row(struct table_builder *builder, uint64_t row, uint64_t offset,
                             bool is_hidden);
/* Returns `requested_column` unless it is 0, and otherwise the next column of the open row that no
 * merged cell covers. */
uint64_t table_builder_find_column(const struct table_builder *builder, uint64_t requested_column);
/* Adds `cell` to the open row of `builder`. Discards `cell` if an earlier cell spans its column. */
bool table_builder_add_cell(struct table_builder *builder, const struct markup_cell *cell);
bool table_builder_end_row(struct table_builder *builder);
/* Terminates all active row spans of `builder`. */
void table_builder_end_row_spans(struct table_builder *builder);
/* Writes the buffered rows, the trailer and `name` to the store. A null `name` defaults to "Table
 * N". */
bool table_builder_finish(struct table_builder *builder, const char *name, bool is_hidden);
void table_builder_free(struct table_builder *builder);

#endif
