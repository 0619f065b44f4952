#include "ui/actions/record_example.h"

#include "rules/examples.h"
#include "ui/actions/save_decision.h"
#include "ui/widgets/dialog.h"

struct example_prompt {
    const struct column_rule *column;
    struct arena arena;
};

static void update_result(struct dialog *dialog, bool)
{
    struct example_prompt *prompt = dialog->context;
    arena_reset(&prompt->arena);
    const char *result = examples_compute_result(&prompt->column->spec,
                                                 buf_get_str(&dialog->field.text), &prompt->arena);
    text_page_printf(&dialog->feedback, ROLE_STRONG, "Expected: %s", *result ? result : "(empty)");
}

void record_example_prompt_input(struct session *session, const char *column, struct str input)
{
    struct example_prompt prompt = {session_find_column(session, column), {}};
    if (!prompt.column)
        return;
    struct dialog dialog = {.title = "Record an example",
                            .field_label = column,
                            .feedback_height = 1,
                            .confirm_label = "Save",
                            .context = &prompt,
                            .update = update_result};
    line_editor_set_text(&dialog.field, input);
    text_page_printf(&dialog.body, ROLE_TEXT,
                     "A replay refuses decisions that would change this result, and rowcall test "
                     "checks it. Recording the same text again replaces its result.");
    if (dialog_run(&dialog))
        save_decision(session, &(struct decision){.kind = DECISION_EXAMPLE,
                                                  .column = column,
                                                  .value = buf_get_cstr(&dialog.field.text)});
    dialog_free(&dialog);
    arena_free(&prompt.arena);
}
