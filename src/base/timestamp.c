#include "base/timestamp.h"

#include <time.h>

struct timestamp timestamp_format(int64_t seconds, enum timestamp_style style)
{
    struct timestamp result = {""};
    struct tm parts;
    if (!gmtime_r(&(time_t){seconds}, &parts) ||
        !strftime(result.text, sizeof result.text,
                  style == TIMESTAMP_DAY      ? "%Y-%m-%d"
                  : style == TIMESTAMP_MINUTE ? "%Y-%m-%d %H:%M UTC"
                                              : "%Y-%m-%dT%H:%M:%SZ",
                  &parts))
        result.text[0] = '\0';
    return result;
}

double timestamp_get_monotonic_seconds(void)
{
    struct timespec current_time = {};
    clock_gettime(CLOCK_MONOTONIC, &current_time);
    return (double)current_time.tv_sec + (double)current_time.tv_nsec / 1e9;
}
