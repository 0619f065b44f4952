#include "state/next_step.h"

#include <stdlib.h>

#include "base/shell.h"
#include "store/workspace/workspace.h"

void next_step_add_workspace_option(struct buf *out, const char *workspace)
{
    struct error ignored;
    char *default_workspace = workspace_find(nullptr, nullptr, &ignored);
    if (!default_workspace || strcmp(default_workspace, workspace) != 0) {
        buf_add_str(out, STR(" -w"));
        shell_append_argument(out, str_from_cstr(workspace));
    }
    free(default_workspace);
}
