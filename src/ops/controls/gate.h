/* gate.h - enforces the approval policy on the run transaction of every clean and replay. */
#ifndef ROWCALL_OPS_CONTROLS_GATE_H
#define ROWCALL_OPS_CONTROLS_GATE_H

#include "decide/controls.h"
#include "ops/controls/effect.h"

struct run_transaction;
struct run_builder;

/* The gate's state in one transaction. A zeroed gate is empty. */
struct gate {
    struct controls controls;
    struct effect effect;
    /* The rules of the first superseded run if the rules were edited manually; otherwise empty. */
    struct bundle replaced_rules;
    bool changes_stake;

    /* The remaining members are set by gate_assess_transaction. */
    const char *cause; /* why approval is required, or null if it is not */
    /* the account's unapproved amounts since its last approved effect, excluding `effect` */
    struct currency_sums earlier_amounts;
    char effect_sha256[SHA256_HEX_SIZE];
    const struct journal_decision *request; /* the account's waiting rerun request, or null */
    struct id_list subjects;  /* ids of the applied decisions, or else the id of `request` */
    struct id_list waiting;   /* the `subjects` that no approval of this effect covers */
    struct id_list approvals; /* receipt numbers of the approvals of this effect */
    bool has_lapsed;          /* a waiting decision was approved with another effect */

    cJSON *receipt; /* set by gate_enforce_policy */
};

/* The reruns that an approval is calculated for. A rerun request stores a plan as its `value`. */
struct rerun_plan {
    struct id_list deliveries; /* empty to use gate_get_decision_delivery */
    const char *rules_path;    /* null for the workspace's rules */
    /* The plan is for a clean, which applies no decision and uses `expected_totals`. */
    bool is_clean;
    struct text_list expected_totals;
};

/* Parses the plan of `request`, or returns the default plan if `request` is null. */
struct rerun_plan gate_parse_plan(const struct workspace *workspace,
                                  const struct journal_decision *request, struct arena *arena);
/* Returns the number of the delivery that the default plan reruns for the decision at `index` of
 * `transaction->applied`, or 0 for none. */
int64_t gate_get_decision_delivery(const struct run_transaction *transaction, size_t index);

/* Under a policy, adds the effect of the run of `builder` to `transaction->gate`. Must be called
 * before that run becomes the delivery's current run. */
bool gate_measure_run(struct run_transaction *transaction, const struct run_builder *builder,
                      struct error *error);
/* Sets `*has_effect` if the prepared job of `builder` would change any row of its delivery. */
bool gate_check_job_has_effect(struct run_transaction *transaction,
                               const struct run_builder *builder, bool *has_effect,
                               struct error *error);
/* Determines whether `transaction` requires approval, and which approvals exist. Must be called
 * once, after all runs are staged. */
bool gate_assess_transaction(struct run_transaction *transaction, struct error *error);

static inline bool gate_is_blocking(const struct gate *gate)
{
    return gate->cause && (gate->waiting.count || !gate->subjects.count);
}

/* Assesses `transaction` and stages its effect receipt. Fails if an approval is missing; first
 * saves a rerun request unless the default plan describes `transaction`. */
bool gate_enforce_policy(struct run_transaction *transaction, struct error *error);
/* Stores the result of gate_enforce_policy. Must be called in the commit's journal transaction. */
void gate_record_effect(struct run_transaction *transaction, struct journal *journal);
void gate_free(struct gate *gate);

/* Returns the rules of `transaction` without the edits of its decisions. */
const struct bundle *gate_get_base_rules(const struct run_transaction *transaction);

#endif
