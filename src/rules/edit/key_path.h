/* key_path.h - resolves a key of `decide set` to a location in a rules file. */
#ifndef ROWCALL_RULES_EDIT_KEY_PATH_H
#define ROWCALL_RULES_EDIT_KEY_PATH_H

#include "rules/keys.h"

/* A parsed key: `top`, an optional list index `entry`, and an optional `option`. */
struct key_path {
    const struct rule_key *top;
    bool has_entry;
    size_t entry;                  /* zero-based list index; the list length for a new entry */
    struct str column;             /* The column name as typed; points into the key string. */
    const struct rule_key *option; /* null if the path ends at `top` or `entry` */
};

/* Parses `key` into `path`, resolving it against `root`. An invalid key fails with STATUS_USAGE. */
bool key_path_parse(struct key_path *path, const cJSON *root, const char *key, struct error *error);

/* Return the parent object and the value at `path` in `root`; null if absent. */
const cJSON *key_path_get_parent(const struct key_path *path, const cJSON *root);
const cJSON *key_path_get_value(const struct key_path *path, const cJSON *root);

/* Returns the canonical spelling of `path`. The caller frees the result. */
char *key_path_format(const struct key_path *path, const cJSON *root);
/* Returns the first question in `root` whose key resolves to `path`, or null. */
const cJSON *key_path_find_question(const struct key_path *path, const cJSON *root);

#endif
