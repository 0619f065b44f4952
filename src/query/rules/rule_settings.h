/* rule_settings.h - lists the settings of a rules file, with their keys in `decide set` syntax. */
#ifndef ROWCALL_QUERY_RULES_RULE_SETTINGS_H
#define ROWCALL_QUERY_RULES_RULE_SETTINGS_H

#include "rules/keys.h"
#include "state/run.h"

struct rule_setting {
    const char *key;    /* such as amount.max or checks.1.rule */
    const char *column; /* null unless `key` is an option of a column */
    const struct rule_key *definition;
    const char *value; /* in the syntax of `decide set` */
    bool is_default;   /* the file omits the key; only a column's type is listed then */
};

/* A zeroed struct is empty. */
struct rule_settings {
    LIST(struct rule_setting) list; /* columns first, and otherwise in file order */
    struct dict keys;               /* indexed like `list` */
    struct arena arena;
};

/* Adds the settings of `bundle` to `settings`. */
bool rule_settings_read_bundle(struct rule_settings *settings, const struct bundle *bundle,
                               struct error *error);
/* Adds the settings that the current account's next replay of `workspace` would use. */
bool rule_settings_read_pending(struct rule_settings *settings, struct workspace *workspace,
                                struct error *error);
/* Returns the setting whose canonical key is `key`, or null. */
const struct rule_setting *rule_settings_find(const struct rule_settings *settings,
                                              const char *key);
void rule_settings_free(struct rule_settings *settings);

#endif
