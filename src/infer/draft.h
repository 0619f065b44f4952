/* draft.h - infers a rules file from input files. A setting that cannot be inferred is recorded as
 * a question. */
#ifndef ROWCALL_INFER_DRAFT_H
#define ROWCALL_INFER_DRAFT_H

#include "engine/stats/pass_stats.h"
#include "formats/input_list.h"

enum {
    DRAFT_COLUMNS_MAX = 2000
};

struct draft_finding {
    const char *subject;     /* A column name, or a part of the file such as "Header". */
    const char *description; /* the setting that was inferred */
    const char *evidence;    /* the data that supports `description` */
    bool is_about_column;
    /* True if the finding reports input that the rules do not handle. */
    bool warning;
};

/* Zero-initialize before use. No rules file is written before draft_save. */
struct draft {
    struct bundle bundle;
    struct rules *rules; /* Compiled from `bundle`; `rules->questions` are unanswered. */
    LIST(struct draft_finding) findings; /* Ordered: the file, then each column, then the rows. */
    struct pass_stats dry_run;           /* result of a pass under `rules` */

    struct job job;
    struct job_input *inputs; /* the inputs of `job` */
    char *scratch_directory;  /* for input copies and decoded text */
    struct arena arena;
};

/* Reads all of `inputs` and drafts rules for them. Fails with STATUS_USAGE if `rules_path`
 * exists. The caller frees `draft` after success and after failure. */
bool draft_create(struct draft *draft, const struct input_list *inputs, const char *rules_path,
                  struct progress progress, struct error *error);

/* Sets `key` to `value`, and applies `value` to equivalent questions on later columns. An invalid
 * `value` leaves `draft` unchanged. On success, pointers into `draft->rules` become invalid; call
 * draft_execute_dry_run to update `draft->dry_run`. */
bool draft_answer_question(struct draft *draft, const char *key, const char *value,
                           struct error *error);
bool draft_execute_dry_run(struct draft *draft, struct error *error);

/* Writes the rules file and the mapping tables of `draft` as new files. */
bool draft_save(const struct draft *draft, struct error *error);
void draft_free(struct draft *draft);

/* Returns the default rules path for the input path `operand`: "STEM.json" in the current
 * directory. The caller frees the result. */
char *draft_get_default_path(const char *operand);

#endif
