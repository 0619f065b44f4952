#include "ui/actions/widen_mapping.h"

#include "suggest/patterns.h"
#include "ui/actions/save_decision.h"
#include "ui/tasks/impact_task.h"
#include "ui/tasks/values_task.h"
#include "ui/widgets/dialog.h"

enum {
    PATTERNS_MAX = 4,
    LISTED_VALUES_MAX = 2000,
    FEEDBACK_HEIGHT = 2,
};

struct widening_search {
    const struct decision *map;
    const struct column_values *values;
    pattern_candidate_list candidates;
    struct arena arena;
};

/* The options are the candidates, followed by the exact decision. */
struct pattern_picker {
    struct session *session;
    const struct widening_search *search;
    size_t pattern_count;
    struct decision decisions[PATTERNS_MAX + 1];
    struct task *impact_tasks[PATTERNS_MAX + 1];
    size_t listed_option; /* the option whose values are in the dialog's body */
};

static void add_matched_values(struct pattern_picker *picker, size_t option, struct text_page *body)
{
    const struct widening_search *search = picker->search;
    const struct pattern_candidate *candidate =
        &search->candidates.items[option < picker->pattern_count ? option : 0];
    struct buf lines = {};
    text_page_free(body);
    buf_add_cstr(&body->text, option < picker->pattern_count
                                  ? "In this and every later delivery, map whatever "
                                  : "No pattern is added. One could map whatever ");
    patterns_describe_candidate(&body->text, candidate);
    text_page_flush_text(body, nullptr, ROLE_STRONG);
    patterns_format_hits(&lines, candidate, search->values, LISTED_VALUES_MAX);
    text_page_add_lines(body, option < picker->pattern_count ? ROLE_TEXT : ROLE_FAINT,
                        buf_get_str(&lines));
    buf_free(&lines);
    picker->listed_option = option;
}

static void update_dialog(struct dialog *dialog, bool)
{
    struct pattern_picker *picker = dialog->context;
    size_t option = dialog->list.cursor;
    if (option != picker->listed_option)
        add_matched_values(picker, option, &dialog->body);
    if (!picker->impact_tasks[option])
        impact_task_replace(picker->session, &picker->impact_tasks[option],
                            &picker->decisions[option]);
    impact_task_add_result_to_page(picker->session, picker->impact_tasks[option],
                                   &dialog->feedback);
}

static struct menu_item make_menu_item(const struct pattern_candidate *candidate,
                                       struct arena *arena)
{
    struct buf label = {};
    struct buf detail = {};
    patterns_describe_candidate(&label, candidate);
    label.ptr[0] = ascii_upper(label.ptr[0]);
    buf_add_count_and_noun(&detail, candidate->new_count, "value");
    if (candidate->hits.count > candidate->new_count)
        buf_printf(&detail, "; an earlier row takes %zu more",
                   candidate->hits.count - candidate->new_count);
    return (struct menu_item){arena_consume_buf(arena, &label), arena_consume_buf(arena, &detail)};
}

static bool prompt_pattern(struct session *session, struct widening_search *search)
{
    const struct decision *map = search->map;
    size_t count =
        search->candidates.count < PATTERNS_MAX ? search->candidates.count : PATTERNS_MAX;
    struct pattern_picker picker = {session, search, count, .listed_option = NONE};
    struct menu_item items[PATTERNS_MAX + 1];
    for (size_t i = 0; i < count; i++) {
        const struct pattern_candidate *candidate = &search->candidates.items[i];
        picker.decisions[i] = *map;
        picker.decisions[i].match = candidate->match;
        picker.decisions[i].values = (struct text_list){&candidate->text, 1};
        items[i] = make_menu_item(candidate, &search->arena);
    }
    picker.decisions[count] = *map;
    items[count] = (struct menu_item){
        map->values.count > 1 ? "Only the marked values" : "Only this value", ""};
    struct dialog dialog = {
        .title = arena_format_text(&search->arena, "Which values are %s?", map->value),
        .feedback_height = FEEDBACK_HEIGHT,
        .confirm_label = "Map",
        .context = &picker,
        .update = update_dialog};
    dialog_set_menu(&dialog, items, count + 1);
    /* Preselect a pattern only if it has rank 0 and matches additional values. */
    const struct pattern_candidate *best = search->candidates.items;
    table_jump_to_row(&dialog.list,
                      !best->rank && best->hits.count > map->values.count ? 0 : count);
    bool saved = dialog_run(&dialog) &&
                 save_decision_with_impact(
                     session,
                     &(struct suggestion){.decisions = &picker.decisions[dialog.list.cursor],
                                          .decision_count = 1},
                     nullptr, picker.impact_tasks[dialog.list.cursor]);
    for (size_t i = 0; i <= count; i++)
        worker_release_task(session->worker, picker.impact_tasks[i]);
    dialog_free(&dialog);
    return saved;
}

bool widen_mapping_save_decision(struct session *session, const struct decision *map,
                                 struct task *impact_task)
{
    const struct suggestion exact = {.decisions = map, .decision_count = 1};
    const struct column_rule *column = session_find_column(session, map->column);
    const char *source = column ? column->source : map->source;
    if (!*map->value || map->match != MATCH_EXACT ||
        !(map->source || patterns_apply_to_value(column, str_from_cstr(map->values.items[0]))))
        return save_decision_with_impact(session, &exact, nullptr, impact_task);
    bool is_pending = source && rules_find_column(session->run->rules, map->column) == NONE;
    struct column_values_task *values_task =
        values_task_read_column(session, is_pending ? source : map->column);
    if (!values_task)
        return false;
    struct widening_search search = {map, &values_task->values, {}, {}};
    const struct pattern_scope scope = {search.values->spellings, search.values->count,
                                        .table = column ? column->spec.map : nullptr};
    search.candidates = patterns_find_candidates(&scope, map->values, map->value, &search.arena);
    const struct pattern_candidate *best = search.candidates.items;
    bool saved = best && (source || best->new_count > map->values.count)
                     ? prompt_pattern(session, &search)
                     : save_decision_with_impact(session, &exact, nullptr, impact_task);
    arena_free(&search.arena);
    worker_release_task(session->worker, &values_task->task);
    return saved;
}
