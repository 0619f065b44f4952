/* run_job.h - fills the parts of a job that come from a workspace. Results are allocated in the
 * caller's arena. */
#ifndef ROWCALL_STATE_RUN_JOB_H
#define ROWCALL_STATE_RUN_JOB_H

#include "store/workspace/workspace.h"

/* Returns the directory of the run `record`, relative to the working directory. */
const char *run_job_get_directory(const struct workspace *workspace,
                                  const struct journal_run *record, struct arena *arena);

/* Returns the path of the clean.csv of the run `record`. */
const char *run_job_get_clean_path(const struct workspace *workspace,
                                   const struct journal_run *record, struct arena *arena);
/* Returns a job input for the workspace's stored file with `name` and `sha256`. */
struct job_input run_job_make_input(const struct workspace *workspace, const char *name,
                                    const char *sha256, struct arena *arena);
/* Sets the inputs of `job` to the stored copies of the inputs in `sources`. */
void run_job_set_inputs(struct job *job, const struct workspace *workspace,
                        const struct run_sources *sources, struct arena *arena);
/* Returns an array that maps each input index of `from` to the index of the input of `to` with the
 * same checksum. The input order can change if the files are delivered again under other names. */
uint32_t *run_job_map_file_indexes(const struct job *from, const struct job *to,
                                   struct arena *arena);
/* Parses `expected_totals`, such as amount=12.50, against `job->rules` and sets the expectations
 * of `job`. */
bool run_job_set_expectations(struct job *job, struct text_list expected_totals,
                              struct arena *arena, struct error *error);
/* Sets the row decisions of `job` to the decisions in `ids` that apply to `job->inputs`. `rows`
 * owns the row decisions. `found` is passed to journal_read_row_decisions. */
bool run_job_set_decisions(struct job *job, struct workspace *workspace, struct id_list ids,
                           struct arena *arena, row_decision_list *rows, bool *found,
                           struct error *error);
/* Sets `job->answers` to the rows of the "same" and "distinct" decisions in `ids`. */
bool run_job_set_answers(struct job *job, struct workspace *workspace, struct id_list ids,
                         struct arena *arena, struct error *error);

/* The other runs that a job is compared with. A zero-initialized list is empty. */
struct comparison_run_list {
    struct comparison_run *items;
    size_t count;
    bool omits_pruned_run; /* a requested run has been pruned and is omitted */
};

struct comparison_request {
    struct workspace *workspace;
    const struct history *history;
    const struct bundle *bundle; /* source of the job's compiled rules */
    /* Sources of the staged runs, which follow the first `stored_run_count` runs of `history`. */
    const struct run_sources *staged_sources;
    size_t stored_run_count;
    struct id_list runs;
    /* decision ids; a decision that drops rows also excludes their duplicates */
    struct id_list decisions;
    const struct journal_run *superseded; /* the run that the job supersedes, or null */
    /* Optional, indexed by decision id. Set for each drop in `decisions` that applies. */
    bool *used_decisions;
};

/* Sets the earlier deliveries of `job` to `request->runs`, except pruned runs, and sets
 * `job->superseded`. */
bool run_job_set_comparison_runs(struct job *job, struct comparison_run_list *comparison_runs,
                                 const struct comparison_request *request, struct arena *arena,
                                 struct error *error);
/* Closes `comparison_runs`. Must be called before the arena that contains the list is freed. */
void run_job_close_comparison_runs(struct comparison_run_list *comparison_runs);

#endif
