/* duplicate_rule.h - converts a duplicate search to a rule. */
#ifndef ROWCALL_UI_ACTIONS_DUPLICATE_RULE_H
#define ROWCALL_UI_ACTIONS_DUPLICATE_RULE_H

#include "ui/tasks/duplicate_search_task.h"

/* Shows the rules that repeat the finished `search` on every delivery, with their impact, and saves
 * the one that the user confirms: dedupe.key for exact matches, otherwise an entry of "similar". */
void duplicate_rule_confirm(struct session *session, const struct duplicate_search_task *search);

#endif
