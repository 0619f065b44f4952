/* filter_prompt.c - the dialog that filters a row list by an expression, and completes the names of
 * its columns. */
#include <stdlib.h>

#include "ui/term/text.h"
#include "ui/views/row_list/row_list.h"
#include "ui/widgets/dialog.h"

enum {
    COMPLETION_HEIGHT = 5
};

struct filter_prompt {
    struct row_list *list;
    size_t name_start;    /* the offset of the incomplete name before the caret */
    LIST(size_t) matches; /* column indexes of the completion candidates */
    struct error error;
    struct arena arena;
};

/* Returns the offset of the name that ends `text`, including its opening bracket. Returns NONE if
 * `text` ends inside a text constant. */
static size_t find_name_start(struct str text)
{
    size_t start = 0;
    char closing = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (closing ? c == closing : strchr(" +-=!<>*/(),", c) != nullptr) {
            closing = 0;
            start = i + 1;
        } else if (!closing && (c == '[' || c == '\'')) {
            closing = c == '[' ? ']' : c;
            start = i;
        }
    }
    return closing == '\'' ? NONE : start;
}

static void find_completions(struct filter_prompt *prompt, struct str text)
{
    const struct row_list *list = prompt->list;
    prompt->matches.count = 0;
    prompt->name_start = find_name_start(text);
    if (prompt->name_start == NONE)
        return;
    struct str part = str_slice(text, prompt->name_start, text.len);
    part = str_slice(part, str_starts_with(part, STR("[")), part.len);
    /* The names that start with `part` come first, and metadata columns last. */
    for (int rank = 0; rank < 3; rank++) {
        LIST_EACH(column, list->ranking) {
            struct str name = str_from_cstr(list->rows->columns.items[*column].name);
            bool is_prefix =
                text_contains_caseless(str_slice(name, 0, min_size(part.len, name.len)), part);
            if (text_contains_caseless(name, part) &&
                rank == (*column < QUERY_FIRST_DATA_COLUMN ? 2 : !is_prefix))
                *LIST_ADD(prompt->matches) = *column;
        }
    }
}

static void fill_completion_row(void *context, uint64_t index, struct table_row *out)
{
    const struct filter_prompt *prompt = context;
    struct row_list *list = prompt->list;
    size_t column = prompt->matches.items[index];
    const struct query_row *row = row_list_read_row(list, list->view.table.cursor);
    query_format_column_name(&out->text, list->rows->columns.items[column].name);
    table_flush_cell(out, ROLE_TEXT);
    table_put_cstr(out, ROLE_FAINT, type_get_name(list->rows->columns.items[column].type));
    table_put_text(out, ROLE_FAINT, row ? query_row_get_cell(row, column).text : STR(""));
}

static void update_dialog(struct dialog *dialog, bool input_changed)
{
    struct filter_prompt *prompt = dialog->context;
    if (!input_changed)
        return;
    find_completions(prompt, str_slice(buf_get_str(&dialog->field.text), 0, dialog->field.caret));
    dialog->list.cursor = 0;
    table_set_row_count(&dialog->list, prompt->matches.count);
}

static void complete_name(struct dialog *dialog)
{
    const struct filter_prompt *prompt = dialog->context;
    struct str text = buf_get_str(&dialog->field.text);
    if (!prompt->matches.count)
        return;
    struct buf completed = {};
    buf_add_str(&completed, str_slice(text, 0, prompt->name_start));
    query_format_column_name(
        &completed,
        prompt->list->rows->columns.items[prompt->matches.items[dialog->list.cursor]].name);
    size_t caret = completed.len;
    buf_add_str(&completed, str_slice(text, dialog->field.caret, text.len));
    line_editor_set_text(&dialog->field, buf_get_str(&completed));
    dialog->field.caret = caret;
    buf_free(&completed);
}

static const char *validate_expression(struct dialog *dialog)
{
    struct filter_prompt *prompt = dialog->context;
    struct query_filter filter = {};
    const struct query_condition condition = {.kind = CONDITION_EXPRESSION,
                                              .source = dialog_get_input(dialog, &prompt->arena)};
    bool is_valid = !*condition.source || query_filter_add_condition(&filter, prompt->list->rows,
                                                                     condition, &prompt->error);
    query_filter_free(&filter);
    return is_valid ? nullptr : prompt->error.message;
}

/* Edits the last condition if it is a non-inherited expression; otherwise adds a condition. */
void row_list_prompt_filter(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    struct filter_prompt prompt = {.list = list};
    struct dialog dialog = {
        .title = "List only the rows for which this is true",
        .list = {.fill_row = fill_completion_row, .context = &prompt, .hide_header = true},
        .list_height = COMPLETION_HEIGHT,
        .field_label = "Filter",
        .field_first = true,
        .confirm_label = "Filter",
        .context = &prompt,
        .update = update_dialog,
        .validate = validate_expression,
        .complete = complete_name};
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    table_add_column(&dialog.list, "", COLUMN_LABEL);
    table_add_column(&dialog.list, "", COLUMN_SECONDARY);
    text_page_printf(&dialog.body, ROLE_FAINT,
                     "Such as: amount > 100 and (date >= '2025-03-01' or contains(name, 'Ltd'))");
    size_t count = list->conditions.count;
    bool is_edit = count > list->inherited_count &&
                   list->conditions.items[count - 1].kind == CONDITION_EXPRESSION;
    if (is_edit)
        line_editor_set_text(&dialog.field,
                             str_from_cstr(list->conditions.items[count - 1].source));
    if (dialog_run(&dialog)) {
        const char *source = dialog_get_input(&dialog, &prompt.arena);
        list->conditions.count -= is_edit;
        if (*source)
            row_list_add_condition(
                list, (struct query_condition){.kind = CONDITION_EXPRESSION, .source = source});
        row_list_reload(view);
    }
    dialog_free(&dialog);
    free(prompt.matches.items);
    arena_free(&prompt.arena);
}
