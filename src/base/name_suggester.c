#include "base/name_suggester.h"
#include "base/mem.h"
#include "base/string_distance.h"

enum {
    NAME_BYTES_MAX = STRING_DISTANCE_LIMIT_MAX, /* longer names are not compared */
    BYTES_PER_EDIT = 3,
};

/* Returns the bytes of `text` in lower case, stored in `letters`. */
static struct letter_span lowercase_name(struct str text, int32_t letters[NAME_BYTES_MAX])
{
    for (size_t i = 0; i < text.len; i++)
        letters[i] = (unsigned char)ascii_lower(text.ptr[i]);
    return (struct letter_span){letters, text.len};
}

void name_suggester_add_candidate(struct name_suggester *suggester, const char *name)
{
    struct str input = suggester->input;
    struct str candidate = str_from_cstr(name);
    if (input.len > NAME_BYTES_MAX || candidate.len > NAME_BYTES_MAX)
        return;
    int32_t letters[2][NAME_BYTES_MAX];
    size_t distance =
        string_distance_compute(lowercase_name(input, letters[0]),
                                lowercase_name(candidate, letters[1]), NAME_BYTES_MAX, false);
    size_t shorter = min_size(input.len, candidate.len);
    size_t longer = input.len + candidate.len - shorter;
    bool is_prefix =
        shorter >= BYTES_PER_EDIT &&
        str_equal_caseless(str_slice(input, 0, shorter), str_slice(candidate, 0, shorter));
    bool is_close = is_prefix || distance * BYTES_PER_EDIT <= longer;
    if (is_close && (!suggester->best || distance < suggester->distance)) {
        suggester->best = name;
        suggester->distance = distance;
    }
}
