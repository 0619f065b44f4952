/* calendar.h - constants of dates and times that several layers use. */
#ifndef ROWCALL_BASE_CALENDAR_H
#define ROWCALL_BASE_CALENDAR_H

constexpr int SECONDS_PER_DAY = 86400;

enum {
    ISO_DATE_LENGTH = sizeof "YYYY-MM-DD" - 1
};

#endif
