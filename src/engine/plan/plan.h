/* plan.h - a job's rules resolved against the input files. A plan is immutable after plan_build,
 * and is shared between threads. */
#ifndef ROWCALL_ENGINE_PLAN_PLAN_H
#define ROWCALL_ENGINE_PLAN_PLAN_H

#include "engine/block_scan.h"
#include "engine/checks/preamble.h"
#include "engine/plan/skipped_tables.h"
#include "engine/row/header_matcher.h"
#include "engine/row/row.h"

struct plan_file {
    const struct source *source;
    struct str name_cell;      /* the file's name as written in the _file column */
    size_t *positions;         /* position in a record for each field, or NONE */
    size_t *fields;            /* field index for each position, or NONE */
    enum value_type *types;    /* type for each position; TYPE_TEXT for an unread column */
    bool columns_match_fields; /* The file's columns are exactly the fields, in order. */
    /* `columns_match_fields` is true, the fields equal the outputs, and the delimiter and quoting
     * are those of clean.csv. */
    bool matches_clean_layout;
    size_t *raw_positions;         /* position of each input column, or NONE */
    size_t min_width;              /* Cell count up to the last named or declared column. */
    size_t required_date_position; /* Position of the first required date, or NONE. */
    /* Cell count up to the last key cell; 0 if computing the key needs the full cleaner. */
    size_t key_width;
    size_t usual_width; /* the header's width, plus the surplus cell count of most sampled rows */
    bool has_uniform_width; /* the input is delimited text, and nearly all sampled rows have
                               `usual_width` */
    /* The smallest cell count, without trailing empty cells, of a sampled row of `usual_width`. */
    size_t min_filled_width;
    struct preamble_table preamble_table;
    struct header_matcher header;
    line_range_list skipped_tables;
    bool has_skip_rules; /* there are `skipped_tables`, or patterns in input.skip */
    const struct row_decision **decisions; /* sorted by line, then oldest first */
    size_t decision_count;
};

/* Results of an earlier pass over the same files, which plan_build uses instead of a scan. */
struct plan_hints {
    const char *const *encodings; /* indexed by file; may be null */
    const struct dict *fields;    /* names of the columns that the pass read */
};

struct plan {
    const struct job *job;
    const struct rules *rules;
    struct row_schema schema;
    /* The job's inputs, followed by the sources of its earlier deliveries. */
    struct source *sources;
    size_t source_count;
    struct plan_file *files; /* indexed by input */

    size_t *outputs; /* index into `schema.outputs` for each of `rules->outputs` */
    /* Indexes of the value outputs, in parse order: an amount follows its currency and sign
     * columns. */
    LIST(size_t) parse_order;
    /* Number of entries of `parse_order` before the first amount that depends on another column. */
    size_t independent_field_count;
    LIST(size_t) number_outputs;    /* indexes of the numeric outputs */
    LIST(size_t) secondary_outputs; /* indexes of the OUTPUT_SECOND and OUTPUT_RAW outputs */
    LIST(size_t) number_fields;
    LIST(size_t) sourced_fields; /* fields that have a "source" */
    LIST(size_t) id_fields;
    /* Indexes of the fields whose "decimal" or "order" setting can cause a HOLD_CONVENTION. */
    LIST(size_t) convention_fields;
    /* Names of all input columns, in the order of the reject files. */
    LIST(const char *) raw_names;
    struct dict labels; /* every name that a problem's `column` can have */

    size_t *field_labels; /* index into `labels` for each field */

    struct column_rule undeclared;
    struct arena arena;
};

/* Builds `plan` for `job` and initializes `scan`, which may be null if `hints` is not null. Without
 * `scan`, the plan has no earlier deliveries. The caller must free `plan` and `scan` even on
 * failure. */
bool plan_build(struct plan *plan, const struct job *job, const struct plan_hints *hints,
                struct block_scan *scan, struct error *error);
void plan_free(struct plan *plan);

static inline enum value_type plan_get_column_type(const struct plan_file *file, size_t position)
{
    return position < file->source->width ? file->types[position] : TYPE_TEXT;
}

#endif
