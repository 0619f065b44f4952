/* substring_index.h - finds which of many substrings and prefixes occur in a text, in time that
 * does not depend on their number (Aho-Corasick). */
#ifndef ROWCALL_VALUE_SUBSTRING_INDEX_H
#define ROWCALL_VALUE_SUBSTRING_INDEX_H

#include "base/buf.h"

constexpr uint32_t SUBSTRING_ABSENT = UINT32_MAX;
/* A substring that starts with this byte, which UTF-8 never uses, matches only as a prefix. */
constexpr char SUBSTRING_ANCHOR = '\xFF';

struct substring {
    struct str text; /* not empty */
    uint32_t id;
};

/* A zero-initialized index is empty. A built index is immutable, and threads may share it. */
struct substring_index {
    LIST(struct substring_state) states; /* siblings are adjacent */
    struct buf labels;                   /* by state: the byte that leads to it */
    /* For the first `table_state_count` states: the next state, by state and then by byte class.
     * Class 0 has the bytes that are in no substring. */
    uint16_t *transitions;
    uint32_t table_state_count;
    uint32_t class_count;
    uint16_t byte_classes[UINT8_MAX + 1];
};

/* Builds the empty `index` from the `count` `substrings`, which it sorts and does not retain. */
void substring_index_build(struct substring_index *index, struct substring *substrings,
                           size_t count);
/* Returns the lowest id among the substrings that occur in `text`, or SUBSTRING_ABSENT. */
uint32_t substring_index_find_first_id(const struct substring_index *index, struct str text);
void substring_index_free(struct substring_index *index);

#endif
