/* feed_table.h - prints the overview of several feeds for rowcall status. */
#ifndef ROWCALL_CLI_OUTPUT_FEED_TABLE_H
#define ROWCALL_CLI_OUTPUT_FEED_TABLE_H

#include "query/overview/overview.h"

void feed_table_print_text(const struct overview *overview);
void feed_table_print_json(const struct overview *overview);

#endif
