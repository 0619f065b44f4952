/* suggest.h - suggests decisions that resolve a group, a hold or an open question.
 *
 * The functions save no decisions, and return an empty list if no suggestion applies. Each call
 * reads a bounded sample of rows, independent of the run size. */
#ifndef ROWCALL_SUGGEST_SUGGEST_H
#define ROWCALL_SUGGEST_SUGGEST_H

#include "decide/decide.h"
#include "similarity/spelling.h"

struct suggestion {
    const char *title;       /* one line, such as "USD_CENTS → USD × 0.01" */
    const char *evidence;    /* the justification, in one or two sentences */
    const char *short_label; /* For a single spelling, its target; otherwise the title. */
    /* True if the suggestion is unconfirmed by the data, and must not be shown as recommended. */
    bool is_guess;
    /* The decisions to save together, in order. `note` is unset; the caller must set `note` on row
     * decisions. */
    const struct decision *decisions;
    size_t decision_count;
    struct line_diff diff; /* for a repair, the edit of its first row; otherwise zeroed */
};

/* Suggestions ordered best first, with guesses last. Zero-initialize before use. Each function that
 * fills the struct replaces the previous contents. */
struct suggestions {
    LIST(struct suggestion) list;
    struct arena arena;
};

void suggestions_free(struct suggestions *suggestions);

/* Caches samples of a run's columns. The run must outlive the context, and both must be used on the
 * same thread. */
struct suggestion_context;

struct suggestion_context *suggestion_context_new(struct run *run);
/* Frees `suggester`, which may be null. */
void suggestion_context_free(struct suggestion_context *suggester);

/* Must be called if the pending decisions may have changed. A suggestion that maps several values
 * omits those that they map. */
void suggestion_context_invalidate_pending_rules(struct suggestion_context *suggester);

/* Fills `suggestions` for a `group` of any level. Several unmapped values get one suggestion,
 * which maps each value that has a confident match. */
bool suggest_group_decisions(struct suggestion_context *suggester, const struct group *group,
                             struct suggestions *suggestions, struct error *error);
/* Fills `suggestions` with the repair of the row at `location`, or with guesses if the row has
 * several. */
bool suggest_row_repairs(struct suggestion_context *suggester, struct row_location location,
                         struct suggestions *suggestions, struct error *error);
bool suggest_hold_decisions(struct suggestion_context *suggester, const struct hold *hold,
                            struct suggestions *suggestions, struct error *error);
/* Fills `suggestions` with one entry for each answer of `question`, in order. */
bool suggest_question_answers(struct suggestion_context *suggester,
                              const struct rules_question *question,
                              struct suggestions *suggestions, struct error *error);

/* Both functions return the key, as in `decide set`, that is most relevant to `problem` of `row` or
 * to `hold`, or null if there is none. The result is static or allocated in `arena`. */
const char *suggest_problem_setting(const struct rules *rules, const struct row *row,
                                    const struct row_problem *problem, struct arena *arena);
const char *suggest_hold_setting(const struct rules *rules, const struct hold *hold,
                                 struct arena *arena);

/* Finds mapping targets for `value` in `column`. If `prefix` is not empty, the targets are the
 * completions of `prefix`; otherwise the spellings most similar to `value` are first. Stores up to
 * `capacity` results in `matches` and returns the count. The results are valid for the lifetime of
 * `suggester`. */
size_t suggest_mapping_targets(struct suggestion_context *suggester, const char *column,
                               struct str value, struct str prefix, struct spelling_match *matches,
                               size_t capacity);
/* Returns true if `column` is a category column and `target` is not one of its known values. */
bool suggest_is_new_target(struct suggestion_context *suggester, const char *column,
                           struct str target);

#endif
