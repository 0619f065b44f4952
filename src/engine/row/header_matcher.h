/* header_matcher.h - detects a record that repeats the file's header. */
#ifndef ROWCALL_ENGINE_ROW_HEADER_MATCHER_H
#define ROWCALL_ENGINE_ROW_HEADER_MATCHER_H

#include "input/csv/record_splitter.h"
#include "input/record_reader.h"
#include "rules/rules.h"

enum {
    CHARACTER_CLASS_COUNT = 37
};

/* The header of one file. A zero-initialized matcher matches nothing. */
struct header_matcher {
    struct dict keys; /* normalized header cells and their aliases */
    /* Maps a key to a name id, which is the index of the header cell's own key. */
    LIST(size_t) name_of_key;
    LIST(size_t) names;          /* name id for each position; NONE for an empty cell */
    LIST(size_t) required_names; /* name ids of the declared columns */
    size_t min_name_count;       /* minimum number of known names in a header */
    /* Bit matrix of the first and last character classes of the keys, used to reject data cells
     * quickly. */
    uint64_t boundary_classes[CHARACTER_CLASS_COUNT];
};

enum header_match {
    HEADER_MATCH_NONE,
    HEADER_MATCH_SAME,         /* names of undeclared columns may differ */
    HEADER_MATCH_OTHER_LAYOUT, /* has the declared columns at other positions */
};

/* Per-thread scratch buffers. */
struct header_matcher_scratch {
    struct buf trimmed;
    struct buf key;
    struct buf seen;
    struct record_splitter splitter; /* only its cell list is used */
};

bool header_matcher_init(struct header_matcher *matcher, const struct source *source,
                         const struct rules *rules, struct record_reader *reader,
                         struct error *error);
void header_matcher_free(struct header_matcher *matcher);

/* Prefilter for header_matcher_match_record. Returns false if `record` cannot be a header; true may
 * be a false positive. */
bool header_matcher_may_match_record(const struct header_matcher *matcher,
                                     const struct record *record);
enum header_match header_matcher_match_record(const struct header_matcher *matcher,
                                              const struct record *record,
                                              struct header_matcher_scratch *scratch);
/* Returns true if `record` would be a header when split by another delimiter. */
bool header_matcher_has_other_delimiter(const struct header_matcher *matcher,
                                        const struct record *record,
                                        struct header_matcher_scratch *scratch);
/* Returns true if `record` has one header name at the same position as in the header, or two header
 * names at other positions. A single name at another position is treated as data, such as the memo
 * "Fee" in a file with a column named Fee. */
bool header_matcher_has_shared_name(const struct header_matcher *matcher,
                                    const struct record *record,
                                    struct header_matcher_scratch *scratch);
void header_matcher_scratch_free(struct header_matcher_scratch *scratch);

#endif
