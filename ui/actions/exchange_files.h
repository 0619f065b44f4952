/* exchange_files.h - the dialogs that export the displayed run and import a returned workbook. */
#ifndef ROWCALL_UI_ACTIONS_EXCHANGE_FILES_H
#define ROWCALL_UI_ACTIONS_EXCHANGE_FILES_H

#include "ui/view.h"

/* Prompts for a format and a path, and writes the export. */
void exchange_export_file(struct view *view);
/* Prompts for a workbook, shows its changes and their effect, and saves them as one undo step. */
void exchange_import_workbook(struct view *view);

#endif
