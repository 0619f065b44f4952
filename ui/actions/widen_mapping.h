/* widen_mapping.h - prompts to map a shared prefix or token instead of exact values. */
#ifndef ROWCALL_UI_ACTIONS_WIDEN_MAPPING_H
#define ROWCALL_UI_ACTIONS_WIDEN_MAPPING_H

#include "ui/session.h"

/* If the values of the exact `map` decision share a prefix or token with other values, prompts for
 * a pattern or `map`, and saves the selection. Otherwise saves `map`, whose impact is computed by
 * `impact_task`. Returns true if a decision was saved. */
bool widen_mapping_save_decision(struct session *session, const struct decision *map,
                                 struct task *impact_task);

#endif
