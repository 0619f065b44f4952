/* skipped_tables.h - finds the lines of the tables that input.skip_tables names. */
#ifndef ROWCALL_ENGINE_PLAN_SKIPPED_TABLES_H
#define ROWCALL_ENGINE_PLAN_SKIPPED_TABLES_H

#include "engine/row/header_matcher.h"
#include "input/record_reader.h"

/* The lines in [`first`, `end`). */
struct line_range {
    uint32_t first;
    uint32_t end;
};

typedef LIST(struct line_range) line_range_list;

/* Appends the nonempty cells of `record` to `out`, joined by commas: the form in which
 * input.skip_tables names a header. Returns the number of those cells. */
size_t skipped_tables_format_header(struct buf *out, const struct record *record);

/* Appends to `ranges` the lines of each table of `source` whose header is in `headers`. A range
 * includes the table's title, and ends at the next repetition of the main `header`, or at the end
 * of the sheet or file. A table that is listed by its title also ends at the next title. Reads all
 * of `source`, unless `headers` is empty. */
bool skipped_tables_find_ranges(const struct source *source, const struct header_matcher *header,
                                struct text_list headers, struct record_reader *reader,
                                line_range_list *ranges, struct error *error);

/* Returns true if one of the ascending `ranges` contains `line`. */
bool skipped_tables_contain_line(const line_range_list *ranges, uint32_t line);

#endif
