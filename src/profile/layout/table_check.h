/* table_check.h - distinguishes a table from binary data, prose and text with an unknown
 * delimiter. */
#ifndef ROWCALL_PROFILE_LAYOUT_TABLE_CHECK_H
#define ROWCALL_PROFILE_LAYOUT_TABLE_CHECK_H

#include "profile/layout/head_sample.h"

/* Returns null if `head`, which must have rows, is a table. Otherwise returns a static message with
 * the cause and the remedy. */
const char *table_check_get_error_message(const struct head_sample *head);

#endif
