/* record_example.h - adds a cell and its current result to the rules' examples. */
#ifndef ROWCALL_UI_ACTIONS_RECORD_EXAMPLE_H
#define ROWCALL_UI_ACTIONS_RECORD_EXAMPLE_H

#include "ui/session.h"

/* Prompts for a cell of the declared `column`, starting from `input`, shows its result under the
 * pending decisions, and saves both as an example. */
void record_example_prompt_input(struct session *session, const char *column, struct str input);

#endif
