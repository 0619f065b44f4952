/* timestamp.h - formats Unix times in UTC, and reads the monotonic clock. */
#ifndef ROWCALL_BASE_TIMESTAMP_H
#define ROWCALL_BASE_TIMESTAMP_H

#include <stdint.h>

enum timestamp_style {
    TIMESTAMP_DAY,    /* 2026-03-06 */
    TIMESTAMP_MINUTE, /* 2026-03-06 14:30 UTC */
    TIMESTAMP_ISO,    /* 2026-03-06T14:30:00Z */
};

struct timestamp {
    char text[32];
};

/* Formats the Unix time `seconds` in `style`. The text is empty if the time is out of range. */
struct timestamp timestamp_format(int64_t seconds, enum timestamp_style style);
/* Returns the monotonic clock in seconds, for measuring durations. */
double timestamp_get_monotonic_seconds(void);

#endif
