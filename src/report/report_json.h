/* report_json.h - the only serializer and parser of report.json. */
#ifndef ROWCALL_REPORT_REPORT_JSON_H
#define ROWCALL_REPORT_REPORT_JSON_H

#include "report/report.h"

/* Serializes `report`. The caller deletes the result. */
cJSON *report_serialize_json(const struct report *report);
/* Parses `json`, which is a report or a run's receipt (a subset of a report's members). The caller
 * frees the result with report_free. */
struct report *report_parse_json(const cJSON *json);
/* Parses `outputs`, the "outputs" member of a report or receipt, allocating in `arena`. */
report_output_list report_parse_outputs(const cJSON *outputs, struct arena *arena);

/* Writes `report` to report.json in `directory`, and syncs the file. */
bool report_save(const struct report *report, const char *directory, struct error *error);
/* Reads report.json in `directory`. A newer format fails with STATUS_REFUSED. */
struct report *report_load(const char *directory, struct error *error);

#endif
