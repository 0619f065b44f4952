#include "cli/commands/feed_selection.h"

#include <stdlib.h>

#include "store/workspace/discovery.h"

static bool has_default_workspace(void)
{
    struct error ignored;
    char *path = discovery_find_default_workspace(&ignored);
    bool exists = path != nullptr;
    free(path);
    return exists;
}

bool feed_selection_parse(const struct invocation *invocation, struct feed_selection *selection,
                          struct error *error)
{
    const char *workspace = invocation->options[OPTION_WORKSPACE];
    const char *directory = invocation->operands.count ? invocation->operands.items[0] : nullptr;
    if (workspace && directory)
        return error_set(error, STATUS_USAGE, "Give either -w or the directory %s, not both.",
                         directory);
    selection->path = workspace ? workspace : directory;
    selection->is_overview =
        !workspace && !(directory ? discovery_is_workspace(directory) : has_default_workspace());
    if (selection->is_overview && invocation->run)
        return error_set(error, STATUS_USAGE, "--run needs one workspace. Name it with -w.");
    return true;
}
