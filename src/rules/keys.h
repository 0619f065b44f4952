/* keys.h - the table of rule keys, used by validation, loading, `decide set`, the JSON Schema and
 * the reference pages. */
#ifndef ROWCALL_RULES_KEYS_H
#define ROWCALL_RULES_KEYS_H

#include "base/json.h"
#include "value/spec.h"

enum {
    RULES_FORMAT = 1,
    /* maximum length of each list of objects, such as "columns" or "lookups" */
    RULES_LIST_MAX = 16384,
    RULES_ACROSS_MAX = 100000,
};

enum key_kind {
    KIND_TEXT,
    KIND_FLAG,
    KIND_COUNT, /* an integer from `min` to `max` */
    KIND_RATIO, /* a number from 0 to 1 */
    KIND_KEYWORD,
    KIND_TEXTS,
    KIND_NAMES,         /* a string, or a list of two */
    KIND_TEXT_OR_TEXTS, /* A string, which loads as a list of one, or a nonempty list. */
    KIND_PAIRS,         /* an object of strings */
    KIND_OBJECT,
    KIND_OBJECTS,
    KIND_TEXTS_OR_OBJECTS, /* a list whose items are strings or objects */
};

struct rule_key {
    const char *name;
    enum key_kind kind;
    bool required;
    bool may_be_empty;       /* the value's strings may be "" */
    bool may_contain_commas; /* A list typed on the command line is not split at commas. */
    /* For a column key: bitmask of the applicable value types; 0 for all types. */
    unsigned types;
    uint64_t min; /* Minimum of a count, or minimum length of a list. */
    uint64_t max;
    /* A keyword is stored as its index in `keywords`, or as the `number` that `get_keyword` maps to
     * the keyword. */
    const char *const *keywords;
    const char *(*get_keyword)(size_t number);
    size_t keyword_count;
    const struct rule_section *section; /* the keys of a nested object; null for other kinds */
    /* Offset and size of the struct member that stores the value; `size` is 0 if there is none. */
    size_t offset;
    size_t size;
    const char *help;
};

struct rule_section {
    const char *title;
    /* The key path prefix in `decide set`; null if the section's keys cannot be set. */
    const char *prefix;
    const struct rule_key *keys;
    size_t count;
};

extern const struct rule_section section_top, section_input, section_column, section_lookup,
    section_as_of, section_derived, section_check, section_dedupe, section_priority,
    section_similar, section_within, section_balance, section_limit, section_question;

/* Returns the key `name` of `section`, or null. */
const struct rule_key *key_find(const struct rule_section *section, struct str name);
bool key_applies_to_type(const struct rule_key *key, enum value_type type);
/* Returns the keyword of `key` at index `number`, which is below `keyword_count`, or null if that
 * index is unused. */
const char *key_get_keyword(const struct rule_key *key, size_t number);
/* Returns the index of `keyword`, or `keyword_count` if `key` does not accept `keyword`. */
size_t key_find_keyword(const struct rule_key *key, const char *keyword);
/* Returns the "type" member of `column`, or TYPE_TEXT if that member is absent or invalid. */
enum value_type key_get_column_type(const cJSON *column);

/* Appends to `out` the values that `key` accepts, such as: "first" or "last". */
void key_describe_value(struct buf *out, const struct rule_key *key);
/* Appends to `out` the types that `key` applies to, such as: date or datetime. */
void key_describe_types(struct buf *out, const struct rule_key *key);

/* Stores the values of the validated `object` in the section's struct `target`. Strings are
 * copied to `arena`. */
void keys_load_values(const struct rule_section *section, const cJSON *object, void *target,
                      struct arena *arena);

#endif
