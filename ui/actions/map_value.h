/* map_value.h - a dialog that prompts for the target of a value mapping, with completion. */
#ifndef ROWCALL_UI_ACTIONS_MAP_VALUE_H
#define ROWCALL_UI_ACTIONS_MAP_VALUE_H

#include "query/values/values.h"
#include "ui/session.h"

struct mapping_request {
    const char *column;
    struct text_list values;
    enum match_kind match;
    const char *source; /* as in struct decision */
    /* `known_values` holds the completion candidates; if it is null, the targets in the rules are
     * used. `default_target` is the preselected target, or null. */
    const struct column_values *known_values;
    const char *default_target;
};

/* Displays `request->values`, prompts for the target and, if required, a factor, and saves one map
 * decision. Returns true if the decision was saved. */
bool map_value_prompt_target(struct session *session, const struct mapping_request *request);

#endif
