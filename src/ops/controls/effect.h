/* effect.h - measures the amounts changed by reruns, by comparing old and new row states.
 *
 * The result is independent of the decision kinds. It is a sum of absolute values, so opposite
 * changes do not cancel. */
#ifndef ROWCALL_OPS_CONTROLS_EFFECT_H
#define ROWCALL_OPS_CONTROLS_EFFECT_H

#include "decide/impact.h"

enum {
    EFFECT_EXAMPLES_MAX = 10
};

enum movement {
    MOVEMENT_PUBLISHED, /* a clean row of a held run */
    MOVEMENT_RELEASED,
    MOVEMENT_QUARANTINED,
    MOVEMENT_DROPPED,
    MOVEMENT_CHANGED,
    MOVEMENT_SET_ASIDE,
    MOVEMENT_COUNT,
};

struct effect_example {
    double magnitude; /* infinite for an unknown amount */
    char *text;       /* the location, the old and new fate and amount, and the row's text */
};

/* A zeroed effect is empty. */
struct effect {
    struct currency_sums amounts; /* amounts compared with the threshold */
    uint64_t unknown_count;       /* number of moved rows whose amount is unknown */
    struct impact_part movements[MOVEMENT_COUNT];
    struct effect_example examples[EFFECT_EXAMPLES_MAX]; /* the largest first */
    size_t example_count;
    char sha256[SHA256_HEX_SIZE]; /* identifies every moved row and its states; "" if none */
};

/* Adds the difference between `old_run` and `new_job` to `effect`. `is_held` is true if the new run
 * is held. A null `new_job` represents a dismissal of the delivery. `old_job` is a copy of
 * `old_run->job`. */
bool effect_add_rerun(struct effect *effect, const struct run *old_run, const struct job *old_job,
                      const struct job *new_job, bool is_held, struct error *error);
void effect_free(struct effect *effect);

/* Appends `effect` to `out` as one line, such as: drops 1 row, USD 250,000.00 */
void effect_describe(struct buf *out, const struct effect *effect);

#endif
