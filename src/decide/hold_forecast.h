/* hold_forecast.h - predicts whether a replay would be held, using a pass that writes no files.
 *
 * The prediction includes the holds that src/ops/run_builder adds after the pass. */
#ifndef ROWCALL_DECIDE_HOLD_FORECAST_H
#define ROWCALL_DECIDE_HOLD_FORECAST_H

#include "decide/line_set.h"
#include "decide/preview.h"

/* Key prefix of a `resent` hold for identical clean rows. The key ends with the other delivery's
 * number. */
#define HOLD_KEY_RESENT_ROWS "resent rows "

struct hold_forecast;

/* Creates a forecast for the previews `before` and `after` of `run`. `line_offsets` is borrowed,
 * and contains the number of lines before each input file, then the total line count. If the
 * delivery is published and a rerun can be held, runs one pass over the published run. */
struct hold_forecast *hold_forecast_open(struct run *run, const size_t *line_offsets,
                                         const struct preview *before, const struct preview *after,
                                         const struct progress *progress, struct error *error);
/* Closes and frees `forecast`, which may be null. */
void hold_forecast_close(struct hold_forecast *forecast);

/* Call these functions in order for each preview, starting with `before`: hold_forecast_begin_pass,
 * hold_forecast_add_row for each row (from any thread), and hold_forecast_is_held. If
 * `lines` is not null, only its lines are added; the others are as in `before`. */
void hold_forecast_begin_pass(struct hold_forecast *forecast, const struct preview *preview,
                              const struct line_set *lines);
void hold_forecast_add_row(struct hold_forecast *forecast, const struct row_schema *schema,
                           const struct row *row);
/* Like hold_forecast_add_row, for a row without problems whose outputs have the hash `hash`. */
void hold_forecast_add_clean_row(struct hold_forecast *forecast, struct row_location location,
                                 uint64_t hash);
bool hold_forecast_is_held(struct hold_forecast *forecast, const struct preview *preview,
                           uint64_t clean_row_count);

#endif
