/* advice.h - the advice for a reason, which depends on whether a cell or a formula caused it. */
#ifndef ROWCALL_RULES_ADVICE_H
#define ROWCALL_RULES_ADVICE_H

#include "rules/rules.h"

/* Returns true if `reason` in `column` is a failure to evaluate a derived column or a check. */
bool rules_is_formula_problem(const struct rules *rules, enum reason reason, const char *column);
/* Returns the static advice for `reason` in the column or check `column`. */
const char *rules_get_advice(const struct rules *rules, enum reason reason, const char *column);

#endif
