/* manual.h - generates rowcall(1) from the command definitions. */
#ifndef ROWCALL_CLI_OUTPUT_MANUAL_H
#define ROWCALL_CLI_OUTPUT_MANUAL_H

void manual_print(void);

#endif
