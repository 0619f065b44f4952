#include "ui/actions/map_value.h"

#include "ui/actions/widen_mapping.h"
#include "ui/tasks/impact_task.h"
#include "ui/term/text.h"
#include "ui/view.h"
#include "ui/widgets/dialog.h"

enum {
    MATCHES_MAX = 40,
    LIST_HEIGHT = 5,
    FEEDBACK_HEIGHT = 2,
    VALUES_LISTED_MAX = 500,
    COMPLETION_VALUES_MAX = 50000, /* only the most frequent values are indexed */
};

struct target_picker {
    struct session *session;
    const struct mapping_request *request;
    /* The listed targets: up to MATCHES_MAX completions, the default entry and the typed text. An
     * entry with a null target is a placeholder for no selection. */
    struct spelling_match matches[MATCHES_MAX + 2];
    size_t match_count;
    struct fuzzy_matcher *matcher; /* index of `request->known_values`; null without that list */
    bool needs_factor;
    bool has_completion;
    struct selection excluded; /* indexes in `request->values` that `decision` omits */
    struct decision decision;
    struct task *impact_task;
    struct arena arena;
};

/* Returns the target of the pending decision at `index` if that decision maps
 * `picker->request->column`, otherwise an empty string. */
static struct str get_pending_target(const struct target_picker *picker, size_t index)
{
    const struct journal_decision *decision = &picker->session->pending.items[index];
    bool maps_column =
        decision->kind == DECISION_MAP && strcmp(decision->column, picker->request->column) == 0;
    return maps_column ? str_from_cstr(decision->value) : STR("");
}

static bool is_new_target(struct target_picker *picker, struct str target)
{
    const struct mapping_request *request = picker->request;
    if (!target.len || !picker->has_completion)
        return false;
    for (size_t i = 0; i < picker->session->pending.count; i++)
        if (str_equal(get_pending_target(picker, i), target))
            return false;
    return request->known_values
               ? !values_has_cleaned_value(request->known_values, target)
               : suggest_is_new_target(picker->session->suggester, request->column, target);
}

static bool is_target_listed(const struct target_picker *picker, struct str target)
{
    for (size_t i = 0; i < picker->match_count; i++)
        if (picker->matches[i].target.ptr && target.ptr &&
            str_equal(picker->matches[i].target, target))
            return true;
    return false;
}

static void add_match(struct target_picker *picker, struct spelling_match match)
{
    if (!is_target_listed(picker, match.target))
        picker->matches[picker->match_count++] = match;
}

static size_t find_targets(struct target_picker *picker, struct str input,
                           struct spelling_match *found)
{
    const struct mapping_request *request = picker->request;
    if (!picker->has_completion)
        return 0;
    if (picker->matcher)
        return fuzzy_matcher_complete_prefix(picker->matcher, input, found, MATCHES_MAX);
    return suggest_mapping_targets(picker->session->suggester, request->column,
                                   str_from_cstr(request->values.items[0]), input, found,
                                   MATCHES_MAX);
}

/* Appends each pending mapping target that contains `input` to `found`, which has `count` entries
 * and capacity MATCHES_MAX. Returns the new entry count. */
static size_t add_pending_targets(const struct target_picker *picker, struct str input,
                                  struct spelling_match *found, size_t count)
{
    for (size_t i = picker->session->pending.count;
         picker->has_completion && count < MATCHES_MAX && i--;) {
        struct str target = get_pending_target(picker, i);
        if (target.len && text_contains_caseless(target, input))
            found[count++] = (struct spelling_match){.target = target, .explanation = ""};
    }
    return count;
}

static void find_matches(struct target_picker *picker, struct str input)
{
    struct spelling_match found[MATCHES_MAX];
    size_t count = add_pending_targets(picker, input, found, find_targets(picker, input, found));
    const char *default_target = picker->request->default_target;
    picker->match_count = 0;
    /* Preselect only `default_target` or a match that has an explanation. */
    if (!input.len && default_target)
        add_match(picker, (struct spelling_match){.target = str_from_cstr(default_target),
                                                  .explanation = "the commonest of these"});
    else if (!input.len && !(count && found->explanation && *found->explanation))
        add_match(picker, (struct spelling_match){.explanation = ""});
    for (size_t i = 0; i < count; i++)
        if (str_equal(found[i].target, input))
            add_match(picker, found[i]);
    for (size_t i = 0; i < count; i++)
        add_match(picker, found[i]);
    add_match(picker,
              (struct spelling_match){
                  .target = input, .explanation = input.len ? "as typed" : "treat it as missing"});
}

static void fill_match_row(void *context, uint64_t index, struct table_row *row)
{
    const struct spelling_match *match = &((struct target_picker *)context)->matches[index];
    if (!match->target.ptr) {
        table_put_cstr(row, ROLE_FAINT, "…");
        return;
    }
    table_put_text(row, ROLE_TEXT, match->target.len ? match->target : STR("(no value)"));
    if (match->spelling.len && !str_equal(match->spelling, match->target))
        buf_printf(&row->text, "%.*s%s", STR_ARG(match->spelling),
                   match->explanation && *match->explanation ? ": " : "");
    buf_add_cstr(&row->text, match->explanation);
    table_flush_cell(row, ROLE_FAINT);
}

static bool requires_factor(const struct target_picker *picker)
{
    return picker->needs_factor && str_from_cstr(picker->decision.value).len;
}

static void update_target(struct dialog *dialog, bool input_changed)
{
    struct target_picker *picker = dialog->context;
    if (input_changed) {
        find_matches(picker, str_from_cstr(dialog_get_input(dialog, &picker->arena)));
        dialog->list.cursor = 0;
        table_set_row_count(&dialog->list, picker->match_count);
    }
    struct str target = picker->matches[dialog->list.cursor].target;
    if (!target.ptr) {
        picker->decision.value = nullptr;
        return;
    }
    if (!picker->decision.value || !str_equal(target, str_from_cstr(picker->decision.value))) {
        picker->decision.value = arena_copy_str(&picker->arena, target).ptr;
        impact_task_replace(picker->session, &picker->impact_task,
                            requires_factor(picker) ? nullptr : &picker->decision);
    }
    dialog->confirm_label = requires_factor(picker) ? "Next" : "Map";
    if (is_new_target(picker, target))
        text_page_printf(&dialog->feedback, ROLE_WARNING, "New: %s has never had the value “%.*s”.",
                         picker->request->column, STR_ARG(target));
    if (picker->impact_task)
        impact_task_add_result_to_page(picker->session, picker->impact_task, &dialog->feedback);
}

static const char *validate_target(struct dialog *dialog)
{
    const struct target_picker *picker = dialog->context;
    return picker->decision.value ? nullptr : "Type what it should be, or choose with ↓.";
}

static void complete_target(struct dialog *dialog)
{
    struct target_picker *picker = dialog->context;
    line_editor_set_text(&dialog->field, picker->matches[dialog->list.cursor].target);
}

static void add_source_values(const struct target_picker *picker, struct text_page *page)
{
    struct text_list values = picker->request->values;
    size_t listed_count = values.count < VALUES_LISTED_MAX ? values.count : VALUES_LISTED_MAX;
    for (size_t i = 0; i < listed_count; i++) {
        bool is_excluded = selection_contains(&picker->excluded, i);
        view_format_cell(&page->text, str_from_cstr(values.items[i]));
        text_page_flush_text(page, is_excluded ? "  ○ " : "  ● ",
                             is_excluded ? ROLE_FAINT : ROLE_TEXT);
    }
    if (listed_count < values.count)
        text_page_printf(page, ROLE_FAINT, "    and %zu more", values.count - listed_count);
}

static void fill_source_row(void *context, uint64_t index, struct table_row *row)
{
    const struct target_picker *picker = context;
    bool is_excluded = selection_contains(&picker->excluded, index);
    table_put_marker(row, is_excluded ? MARKER_EXCLUDED : MARKER_SELECTED);
    view_format_cell(&row->text, str_from_cstr(picker->request->values.items[index]));
    table_flush_cell(row, is_excluded ? ROLE_FAINT : ROLE_TEXT);
}

/* Toggles exclusion of the source value under the cursor. At least one value remains included. */
static void toggle_source_value(struct dialog *dialog)
{
    struct target_picker *picker = dialog->context;
    size_t index = dialog->list.cursor;
    selection_set_bit(&picker->excluded, index,
                      !selection_contains(&picker->excluded, index) &&
                          picker->excluded.count + 1 < picker->request->values.count);
}

static void prompt_source_values(struct dialog *target_dialog)
{
    struct target_picker *picker = target_dialog->context;
    struct text_list values = picker->request->values;
    struct dialog dialog = {.title = "Values to map",
                            .list = {.fill_row = fill_source_row,
                                     .context = picker,
                                     .hide_header = true,
                                     .row_count = values.count},
                            .context = picker,
                            .toggle = toggle_source_value,
                            .toggle_label = "Leave out or include"};
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    dialog_run(&dialog);
    dialog_free(&dialog);
    ARENA_LIST(const char *) included = {};
    for (size_t i = 0; i < values.count; i++)
        if (!selection_contains(&picker->excluded, i))
            *ARENA_LIST_ADD(&picker->arena, included) = values.items[i];
    picker->decision.values = (struct text_list){included.items, included.count};
    picker->decision.value = nullptr; /* makes update_target compute the impact again */
    text_page_free(&target_dialog->body);
    add_source_values(picker, &target_dialog->body);
}

static bool prompt_target(struct target_picker *picker, const char *title)
{
    struct dialog dialog = {
        .title = title,
        .list = {.fill_row = fill_match_row, .context = picker, .hide_header = true},
        .list_height = LIST_HEIGHT,
        .field_label = "Type or choose",
        .confirm_label = "Map",
        .field_first = true,
        .feedback_height = FEEDBACK_HEIGHT,
        .context = picker,
        .update = update_target,
        .validate = validate_target,
        .complete = complete_target,
        .toggle = picker->request->values.count > 1 ? prompt_source_values : nullptr,
        .toggle_label = "Leave out"};
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    table_add_column(&dialog.list, "", COLUMN_SECONDARY);
    add_source_values(picker, &dialog.body);
    bool confirmed = dialog_run(&dialog);
    dialog_free(&dialog);
    return confirmed;
}

static void update_factor(struct dialog *dialog, bool input_changed)
{
    struct target_picker *picker = dialog->context;
    if (input_changed) {
        struct decimal number;
        picker->decision.factor = dialog_get_input(dialog, &picker->arena);
        bool is_valid = decimal_parse(str_from_cstr(picker->decision.factor), &number);
        impact_task_replace(picker->session, &picker->impact_task,
                            is_valid ? &picker->decision : nullptr);
    }
    if (picker->impact_task)
        impact_task_add_result_to_page(picker->session, picker->impact_task, &dialog->feedback);
}

static const char *validate_factor(struct dialog *dialog)
{
    const struct target_picker *picker = dialog->context;
    return picker->impact_task ? nullptr : "Type a number with a decimal point, such as 1 or 0.01.";
}

static bool prompt_factor(struct target_picker *picker, const char *title)
{
    struct dialog dialog = {
        .title = arena_format_text(&picker->arena, "%s to %s", title, picker->decision.value),
        .field_label = "Multiply by",
        .feedback_height = FEEDBACK_HEIGHT,
        .confirm_label = "Map",
        .context = picker,
        .update = update_factor,
        .validate = validate_factor};
    text_page_printf(&dialog.body, ROLE_TEXT,
                     "This column says what the amounts mean, so they need a factor: 1 leaves them "
                     "as they are, 0.01 turns cents into whole units, and -1 reverses the sign.");
    bool confirmed = dialog_run(&dialog);
    dialog_free(&dialog);
    return confirmed;
}

/* Returns false if column `name` of `rules` has a number, date or phone type, otherwise true. */
static bool supports_completion(const struct rules *rules, const char *name)
{
    size_t column = rules_find_column(rules, name);
    enum value_type type = column == NONE ? TYPE_TEXT : rules->columns.items[column].spec.type;
    return !type_is_number(type) && !type_is_date(type) && type != TYPE_PHONE;
}

static struct fuzzy_matcher *build_target_matcher(const struct column_values *values)
{
    struct fuzzy_matcher *matcher = fuzzy_matcher_new();
    for (size_t i = 0; i < values->count && i < COMPLETION_VALUES_MAX; i++) {
        struct column_value value = values_get_entry(values, i);
        if (value.cleaned.len)
            fuzzy_matcher_add_spelling(matcher, value.text, value.cleaned, value.rows);
    }
    return matcher;
}

bool map_value_prompt_target(struct session *session, const struct mapping_request *request)
{
    struct target_picker picker = {
        .session = session,
        .request = request,
        .matcher = request->known_values ? build_target_matcher(request->known_values) : nullptr,
        .has_completion = supports_completion(session->run->rules, request->column),
        .needs_factor = decide_needs_factor(session->run, request->column),
        .decision = {.kind = DECISION_MAP,
                     .column = request->column,
                     .values = request->values,
                     .match = request->match,
                     .source = request->source}};
    struct buf title = {};
    buf_add_cstr(&title, "Map ");
    buf_add_count_and_noun(&title, request->values.count, "value");
    buf_printf(&title, " of %s", request->column);
    bool saved = prompt_target(&picker, buf_get_cstr(&title)) &&
                 (!requires_factor(&picker) || prompt_factor(&picker, buf_get_cstr(&title))) &&
                 widen_mapping_save_decision(session, &picker.decision, picker.impact_task);
    worker_release_task(session->worker, picker.impact_task);
    selection_clear(&picker.excluded);
    fuzzy_matcher_free(picker.matcher);
    arena_free(&picker.arena);
    buf_free(&title);
    return saved;
}
