/* overdue.h - detects a feed whose next delivery is later than input.expect_every allows. */
#ifndef ROWCALL_STATE_OVERDUE_H
#define ROWCALL_STATE_OVERDUE_H

#include "store/workspace/workspace.h"

/* Returns input.expect_every from the current rules file of `workspace` or, if that is unreadable,
 * from the rules of the newest run in `history`. The result is in `arena`, or null if the key is
 * not set. The rules are not compiled, so the cost does not depend on their tables. */
const char *overdue_read_interval(struct workspace *workspace, const struct history *history,
                                  struct arena *arena);

/* Returns a message in `arena` if the newest delivery in `history` that was not dismissed is older
 * than `interval`, which may be null. Otherwise returns null. */
const char *overdue_describe_delay(const struct history *history, const char *interval,
                                   struct arena *arena);

#endif
