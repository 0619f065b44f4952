/* drift.h - detects how a delivery differs from earlier deliveries. */
#ifndef ROWCALL_REPORT_DRIFT_DRIFT_H
#define ROWCALL_REPORT_DRIFT_DRIFT_H

#include "base/json.h"
#include "report/report.h"

enum {
    DRIFT_HISTORY = 7,
    DRIFT_EXAMPLES_MAX = 12, /* each example requires an index search */
};

/* Fills `report->drift`. `earlier` has the `count` reports of the preceding published deliveries,
 * newest first; only the first DRIFT_HISTORY are used. */
void drift_add_findings(struct report *report, const struct report *const *earlier, size_t count);
/* Adds the most frequent value in the index at `index_path` as the example of the first
 * DRIFT_EXAMPLES_MAX findings of `report` whose metric is a reason code. */
bool drift_add_examples(struct report *report, const char *index_path, struct error *error);

#endif
