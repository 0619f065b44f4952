#include "ui/review.h"
#include "cli/command.h"
#include "cli/commands/feed_selection.h"

static enum status run_review(const struct invocation *invocation, struct error *error)
{
    const char *key_path = invocation->options[OPTION_KEY];
    struct feed_selection selection;
    bool done =
        feed_selection_parse(invocation, &selection, error) &&
        (selection.is_overview ? review_open_overview(selection.path, key_path, error)
                               : review_open(selection.path, invocation->run, key_path, error));
    return done ? STATUS_OK : error->status;
}

const struct command command_review = {
    .name = "review",
    .summary = "review a run interactively and make decisions",
    .examples = "rowcall review\n"
                "rowcall review -w payments.rowcall --run 3",
    .usage = "[DIRECTORY]",
    .description =
        "Opens the newest delivery and lists its problems, largest amount first. Where a fix can "
        "be suggested, the review shows it with the rows and money that it would release. Use the "
        "arrow keys, Enter, Esc and the keys shown on the last line. Press ? for all keys, and q "
        "to quit.\n\n"
        "Each decision is saved immediately and can be undone. It takes effect at the next replay, "
        "which the review previews first.\n\n"
        "With a DIRECTORY, or with several workspaces in the current one, it starts with a list of "
        "the feeds, worst first.\n\n"
        "The terminal must have at least 60 columns and 16 lines. NO_COLOR disables colours.",
    .options = {OPTION_WORKSPACE, OPTION_RUN, OPTION_KEY, OPTION_NO_SIGN},
    .max_operands = 1,
    .run = run_review,
};
