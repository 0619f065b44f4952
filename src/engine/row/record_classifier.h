/* record_classifier.h - separates data from titles, blank rows, repeated headers and footers,
 * and checks a record's width.
 *
 * The result depends only on the record, so any line can be classified again later. */
#ifndef ROWCALL_ENGINE_ROW_RECORD_CLASSIFIER_H
#define ROWCALL_ENGINE_ROW_RECORD_CLASSIFIER_H

#include "engine/plan/plan.h"

struct record_classification {
    enum reason reason;        /* REASON_NONE for a data record of valid width */
    bool other_header;         /* a REPEATED_HEADER with another column order */
    bool match_limit_exceeded; /* a skip pattern exceeded the match limit */
    /* Position of the cell that makes the record SKIPPED or a footer, or NONE. */
    size_t label;
};

/* Per-thread state. Zero-initialize, then set `plan`. */
struct record_classifier {
    const struct plan *plan;
    struct pattern_matcher *matcher;
    struct header_matcher_scratch header_scratch;
    struct buf trimmed;
};

/* Classifies `record`. REASON_FOOTER is provisional: the caller must verify that the number cells
 * of `record` parse. */
struct record_classification classifier_classify_record(struct record_classifier *classifier,
                                                        const struct plan_file *file,
                                                        const struct record *record);
/* Returns the subset of `rows` in `batch` that are data records. `batch` must have the width of
 * `file`. */
uint64_t classifier_select_data_rows(struct record_classifier *classifier,
                                     const struct plan_file *file, const struct record_batch *batch,
                                     uint64_t rows);
/* Classifies `record`, which is not a footer, as SUSPECT_FOOTER, WRONG_WIDTH or data. */
struct record_classification classifier_classify_non_footer(struct record_classifier *classifier,
                                                            const struct plan_file *file,
                                                            const struct record *record);
bool classifier_has_valid_width(struct record_classifier *classifier, const struct plan_file *file,
                                const struct record *record);

/* Returns true if `record` is probably the header of a second table: every number and date column
 * contains text without digits, and `record` shares names with the header of `file`. */
bool classifier_is_other_table_header(struct record_classifier *classifier,
                                      const struct plan_file *file, const struct record *record);

/* Returns the trimmed text of `cell`, valid until the next call on `classifier`. */
struct str classifier_trim_cell(struct record_classifier *classifier, struct cell cell);
/* Returns true if `text` contains the word "total", ignoring case. */
bool classifier_has_total_keyword(struct str text);
/* Parses a trimmed `label` of the form "(N rows)", and stores N in `*count`. Returns false for any
 * other text. */
bool classifier_parse_row_count(struct str label, uint64_t *count);

void classifier_free(struct record_classifier *classifier);

#endif
