/* suggestions.h - formats suggestions for `rowcall groups`: evidence, impact and commands. */
#ifndef ROWCALL_CLI_OUTPUT_SUGGESTIONS_H
#define ROWCALL_CLI_OUTPUT_SUGGESTIONS_H

#include "cli/command.h"
#include "decide/impact.h"
#include "suggest/suggest.h"

struct suggestion_output {
    struct run *run;
    const struct invocation *invocation;
    const struct group *group;
    struct suggestions *suggestions;
    struct impact_baseline **baseline; /* shared by all impact computations for `run` */
};

/* Appends up to MAX_GUESSES entries of `output->suggestions` to `out`, stopping after the first
 * entry whose `is_guess` is false. */
bool suggestions_append_text(const struct suggestion_output *output, struct buf *out,
                             struct error *error);
/* Appends to `out` the suggestions of `suggester` for each hold and open question of `output->run`.
 * `output->group` must be null. */
bool suggestions_append_run_alerts(const struct suggestion_output *output,
                                   struct suggestion_context *suggester, struct buf *out,
                                   struct error *error);
/* Adds each of `output->suggestions`, with its impact, to the JSON array `list`. */
bool suggestions_append_json(const struct suggestion_output *output, cJSON *list,
                             struct error *error);

#endif
