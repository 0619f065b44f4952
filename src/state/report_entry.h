/* report_entry.h - converts the hold entries of a stored report to `struct hold`. */
#ifndef ROWCALL_STATE_REPORT_ENTRY_H
#define ROWCALL_STATE_REPORT_ENTRY_H

#include "state/run.h"

/* Converts `entry` to a hold that borrows the strings of `entry`. */
struct hold report_entry_get_hold(const struct run *run, const struct report_hold *entry);

#endif
