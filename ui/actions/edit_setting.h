/* edit_setting.h - a dialog that prompts for a rule setting, filtering the list as the user
 * types. */
#ifndef ROWCALL_UI_ACTIONS_EDIT_SETTING_H
#define ROWCALL_UI_ACTIONS_EDIT_SETTING_H

#include "query/rules/rule_settings.h"
#include "ui/session.h"
#include "ui/widgets/text_page.h"

struct setting {
    const char *name;           /* key path as in `decide set`; null if the user cancels */
    const struct rule_key *key; /* the key's definition; null for a typed, unlisted name */
};

/* Fills the empty `settings` with the values that the next replay would use. If the current rules
 * cannot be read, reports that and uses the rules of the displayed run. */
void setting_load_current_values(struct session *session, struct rule_settings *settings);
/* Prompts for a setting. Lists `key` first, and then the settings of `column`; both may be null.
 * The returned name is allocated in `arena`. */
struct setting setting_prompt_name(struct session *session, const char *column, const char *key,
                                   struct arena *arena);
/* Adds the help text and the accepted values of `setting` to `page`. Does nothing if `setting.key`
 * is null. */
void setting_add_help(struct setting setting, struct text_page *page);

#endif
