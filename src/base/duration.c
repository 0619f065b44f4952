#include "base/duration.h"

#include "base/calendar.h"

static const struct time_unit {
    const char *name;
    int64_t seconds;
} units[] = {{"day", SECONDS_PER_DAY}, {"hour", 3600}, {"minute", 60}, {"second", 1}};

bool duration_parse(struct str text, int64_t *seconds)
{
    uint64_t count = 0;
    if (!text.len || !str_to_uint(str_slice(text, 0, text.len - 1), &count) || !count ||
        count > INT32_MAX)
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].name[0] == text.ptr[text.len - 1]) {
            *seconds = (int64_t)count * units[i].seconds;
            return true;
        }
    return false;
}

void duration_append_text(struct buf *out, int64_t seconds)
{
    size_t index = 0;
    while (index + 1 < COUNT_OF(units) && seconds < 2 * units[index].seconds)
        index++;
    buf_add_count_and_noun(out, seconds > 0 ? (uint64_t)(seconds / units[index].seconds) : 0,
                           units[index].name);
}
