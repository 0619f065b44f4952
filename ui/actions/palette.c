#include "ui/actions/palette.h"

#include <stdlib.h>

#include "ui/term/text.h"
#include "ui/widgets/dialog.h"

enum {
    LIST_HEIGHT = 20,
    FEEDBACK_HEIGHT = 2,
    NUMBERED_TABS_MAX = 9,
};

/* The match quality of a command for the input, best first. */
enum match_rank {
    RANK_WHOLE_NAME,
    RANK_NAME_PREFIX,
    RANK_IN_NAME,
    RANK_IN_DESCRIPTION,
    RANK_NO_MATCH,
};

struct palette {
    const struct palette_command *commands;
    size_t command_count;
    LIST(const struct palette_command *) matches;
};

/* Returns true if `text` contains each space-separated token of `input`, in any order. */
static bool contains_all_tokens(struct str text, struct str input)
{
    while (input.len) {
        const char *space = memchr(input.ptr, ' ', input.len);
        size_t length = space ? (size_t)(space - input.ptr) : input.len;
        if (!text_contains_caseless(text, str_slice(input, 0, length)))
            return false;
        input = str_strip(str_slice(input, length, input.len));
    }
    return true;
}

static enum match_rank rank_command(const struct palette_command *command, struct str input)
{
    struct str name = str_from_cstr(command->name);
    if (input.len <= name.len && str_equal_caseless(str_slice(name, 0, input.len), input))
        return input.len == name.len ? RANK_WHOLE_NAME : RANK_NAME_PREFIX;
    if (contains_all_tokens(name, input))
        return RANK_IN_NAME;
    /* A view can relabel an action, which must still be found by its name in the key table. */
    struct buf text = {};
    buf_printf(&text, "%s %s", command->name, command->description);
    if (command->action)
        buf_printf(&text, " %s %s", keys_get_binding(command->action)->hint,
                   keys_get_binding(command->action)->help);
    bool is_match = contains_all_tokens(buf_get_str(&text), input);
    buf_free(&text);
    return is_match ? RANK_IN_DESCRIPTION : RANK_NO_MATCH;
}

static void add_matches(struct palette *palette, struct str input, enum match_rank rank,
                        bool is_enabled)
{
    for (size_t i = 0; i < palette->command_count; i++) {
        const struct palette_command *command = &palette->commands[i];
        if (!command->disabled_reason == is_enabled && rank_command(command, input) == rank)
            *LIST_ADD(palette->matches) = command;
    }
}

/* Lists the matches by rank, with enabled commands first within a rank. A disabled command whose
 * name matches precedes a description match, so that Enter does not run an unintended command. */
static void find_matches(struct palette *palette, struct str input)
{
    palette->matches.count = 0;
    for (enum match_rank rank = RANK_WHOLE_NAME; rank < RANK_NO_MATCH; rank++) {
        add_matches(palette, input, rank, true);
        add_matches(palette, input, rank, false);
    }
}

static void fill_command_row(void *context, uint64_t index, struct table_row *row)
{
    const struct palette_command *command = ((struct palette *)context)->matches.items[index];
    if (command->action)
        keys_format_name(&row->text, keys_get_binding(command->action)->keys[0]);
    else if (command->tab_index < NUMBERED_TABS_MAX)
        buf_add_uint(&row->text, command->tab_index + 1);
    table_flush_cell(row, command->disabled_reason ? ROLE_FAINT : ROLE_ACCENT);
    table_put_cstr(row, command->disabled_reason ? ROLE_FAINT : ROLE_TEXT, command->name);
    table_put_cstr(row, ROLE_FAINT, command->description);
}

static const struct palette_command *get_selected_command(const struct dialog *dialog)
{
    const struct palette *palette = dialog->context;
    return palette->matches.count ? palette->matches.items[dialog->list.cursor] : nullptr;
}

static void update_matches(struct dialog *dialog, bool input_changed)
{
    struct palette *palette = dialog->context;
    if (input_changed) {
        find_matches(palette, str_strip(buf_get_str(&dialog->field.text)));
        dialog->list.cursor = 0;
        table_set_row_count(&dialog->list, palette->matches.count);
    }
    const struct palette_command *command = get_selected_command(dialog);
    if (command)
        text_page_printf(
            &dialog->feedback, command->disabled_reason ? ROLE_WARNING : ROLE_TEXT, "%s",
            command->disabled_reason ? command->disabled_reason : command->description);
}

static const char *validate_command(struct dialog *dialog)
{
    const struct palette_command *command = get_selected_command(dialog);
    return command && !command->disabled_reason ? nullptr : "Choose another command, or press Esc.";
}

const struct palette_command *palette_prompt_command(const struct palette_command *commands,
                                                     size_t count)
{
    struct palette palette = {.commands = commands, .command_count = count};
    struct dialog dialog = {.title = "Commands",
                            .list = {.fill_row = fill_command_row,
                                     .context = &palette,
                                     .hide_header = true,
                                     .empty_message = "No command has that name."},
                            .list_height = LIST_HEIGHT,
                            .field_label = "Type or choose",
                            .field_first = true,
                            .feedback_height = FEEDBACK_HEIGHT,
                            .confirm_label = "Run",
                            .context = &palette,
                            .update = update_matches,
                            .validate = validate_command};
    table_add_column(&dialog.list, "", COLUMN_LABEL);
    table_add_column(&dialog.list, "", COLUMN_LABEL);
    table_add_column(&dialog.list, "", COLUMN_SECONDARY);
    const struct palette_command *command =
        dialog_run(&dialog) ? get_selected_command(&dialog) : nullptr;
    dialog_free(&dialog);
    free((void *)palette.matches.items);
    return command;
}
