/* column_settings.h - the hidden, pinned and resized columns of a workspace's row lists. The
 * settings are stored in the user's configuration directory. */
#ifndef ROWCALL_UI_COLUMN_SETTINGS_H
#define ROWCALL_UI_COLUMN_SETTINGS_H

#include "ui/session.h"

struct column_setting {
    bool is_hidden;
    bool is_pinned;
    int width; /* 0 for automatic */
};

/* Returns the setting of the column `name`, or `fallback` if it has none. */
struct column_setting column_settings_get(struct session *session, const char *name,
                                          struct column_setting fallback);
/* The following functions increment `session->layout_revision`. If the settings cannot be saved,
 * they set the status message, and the change lasts for the session. */
void column_settings_set(struct session *session, const char *name, struct column_setting setting);
void column_settings_reset(struct session *session);

#endif
