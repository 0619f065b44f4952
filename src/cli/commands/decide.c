
#include "base/name_suggester.h"
#include "cli/commands/stored_run.h"
#include "cli/output/mapping_preview.h"
#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "decide/pending_mappings.h"
#include "state/alerts.h"
#include "suggest/suggest.h"

enum accepted_arguments {
    ACCEPTS_LINES = 1,
    ACCEPTS_REASON = 2,
    ACCEPTS_FACTOR = 4,
    ACCEPTS_ALWAYS = 8,
    ACCEPTS_ROWS = ACCEPTS_LINES | ACCEPTS_REASON,
};

static const struct decision_syntax {
    enum decision_kind kind;
    const char *operands;
    size_t min_operands; /* minimum operand count, excluding LINE operands */
    size_t max_operands;
    unsigned accepted;
} syntaxes[] = {
    {DECISION_MAP, "COLUMN FROM... TO", 3, SIZE_MAX, ACCEPTS_FACTOR},
    {DECISION_UNMAP, "COLUMN FROM...", 2, SIZE_MAX, 0},
    {DECISION_SET, "KEY VALUE", 2, 2, 0},
    {DECISION_UNSET, "KEY", 1, 1, 0},
    {DECISION_EXAMPLE, "COLUMN INPUT", 2, 2, 0},
    {DECISION_FIX, "ROWS COLUMN VALUE", 2, 2, ACCEPTS_ROWS},
    {DECISION_REPAIR, "ROWS", 0, 0, ACCEPTS_ROWS},
    {DECISION_DROP, "ROWS", 0, 0, ACCEPTS_ROWS | ACCEPTS_ALWAYS},
    {DECISION_WAIVE, "ROWS", 0, 0, ACCEPTS_ROWS},
    {DECISION_PREFER, "LINE", 0, 0, ACCEPTS_LINES},
    {DECISION_SAME, "ROWS", 0, 0, ACCEPTS_ROWS},
    {DECISION_DISTINCT, "ROWS", 0, 0, ACCEPTS_ROWS},
    {DECISION_PUBLISH, "no more words", 0, 0, 0},
    {DECISION_DISMISS, "drift, refusals or no argument", 0, 1, 0},
};

static const struct decision_syntax *find_syntax(const char *name, struct error *error)
{
    struct name_suggester suggester = {.input = str_from_cstr(name)};
    for (size_t i = 0; i < COUNT_OF(syntaxes); i++) {
        if (strcmp(name, decision_get_kind_name(syntaxes[i].kind)) == 0)
            return &syntaxes[i];
        name_suggester_add_candidate(&suggester, decision_get_kind_name(syntaxes[i].kind));
    }
    if (suggester.best)
        error_set(error, STATUS_USAGE, "There is no decision \"%s\". Did you mean %s?", name,
                  suggester.best);
    else
        error_set(error, STATUS_USAGE,
                  "There is no decision \"%s\". rowcall decide --help lists them.", name);
    return nullptr;
}

static bool check_options(const struct decision_syntax *syntax, const char *const *options,
                          struct error *error)
{
    const char *invalid_option = nullptr;
    if (options[OPTION_FACTOR] && !(syntax->accepted & ACCEPTS_FACTOR))
        invalid_option = "--factor";
    else if (options[OPTION_MATCH] && !decision_edits_mapping(syntax->kind))
        invalid_option = "--match";
    else if (options[OPTION_SOURCE] && syntax->kind != DECISION_MAP)
        invalid_option = "--source";
    else if (options[OPTION_ALWAYS] && !(syntax->accepted & ACCEPTS_ALWAYS))
        invalid_option = "--always";
    else if (options[OPTION_REASON] && !(syntax->accepted & ACCEPTS_REASON))
        invalid_option = "--reason";
    if (invalid_option)
        return error_set(error, STATUS_USAGE, "decide %s does not accept %s. Remove it.",
                         decision_get_kind_name(syntax->kind), invalid_option);
    if ((options[OPTION_COLUMN] && !options[OPTION_REASON]) ||
        (options[OPTION_VALUE] && !options[OPTION_COLUMN]))
        return error_set(error, STATUS_USAGE,
                         "Choose rows as --reason REASON [--column COLUMN [--value VALUE]].");
    return true;
}

static bool parse_reason_selector(const char *const *options, struct row_selector *rows,
                                  struct error *error)
{
    *rows = (struct row_selector){.column = options[OPTION_COLUMN], .value = options[OPTION_VALUE]};
    return stored_run_parse_reason(options[OPTION_REASON], &rows->reason, error);
}

static bool parse_line_operands(const struct run *run, const char *const *arguments, size_t count,
                                struct arena *arena, struct row_selector *rows, struct error *error)
{
    struct row_location *locations = arena_calloc(arena, count, sizeof *locations);
    *rows = (struct row_selector){.locations = locations, .location_count = count};
    for (size_t i = 0; i < count; i++)
        if (!run_parse_location(run, arguments[i], &locations[i], error))
            return false;
    return true;
}

static bool parse_row_set(struct run *run, const char *const *arguments, size_t count,
                          struct arena *arena, struct decision *decision, struct error *error)
{
    struct delivery_row *rows = arena_calloc(arena, count, sizeof *rows);
    struct row_set *set = arena_calloc(arena, 1, sizeof *set);
    *set = (struct row_set){rows, count};
    decision->sets = set;
    decision->set_count = 1;
    for (size_t i = 0; i < count; i++)
        if (!delivery_rows_parse_location(run, arguments[i], &rows[i], error))
            return false;
    return true;
}

static void read_operands(const char *const *arguments, size_t count, struct decision *decision)
{
    if (decision_sets_key(decision->kind))
        decision->key = arguments[0];
    else if (count)
        decision->column = arguments[0];
    if (count > 1 && decision->kind != DECISION_UNMAP)
        decision->value = arguments[--count];
    if (count > 1)
        decision->values = (struct text_list){arguments + 1, count - 1};
}

static bool read_decision(struct run *run, const struct invocation *invocation, struct arena *arena,
                          struct decision *decision, struct error *error)
{
    const char *const *options = invocation->options;
    const struct decision_syntax *syntax = find_syntax(invocation->operands.items[0], error);
    if (!syntax || !check_options(syntax, options, error))
        return false;
    const char *const *arguments = invocation->operands.items + 1;
    size_t count = invocation->operands.count - 1;
    bool by_line = syntax->accepted & ACCEPTS_LINES && !options[OPTION_REASON];
    if (count < syntax->min_operands + by_line || (!by_line && count > syntax->max_operands))
        return error_set(error, STATUS_USAGE, "decide %s takes %s.%s",
                         decision_get_kind_name(syntax->kind), syntax->operands,
                         syntax->accepted & ACCEPTS_REASON
                             ? " ROWS is either line numbers or --reason REASON."
                             : " See rowcall decide --help.");
    size_t lines = by_line ? count - syntax->min_operands : 0;
    *decision =
        (struct decision){.kind = options[OPTION_ALWAYS] ? DECISION_DROP_ALWAYS : syntax->kind,
                          .match = match_kind_find(str_from_cstr(options[OPTION_MATCH])),
                          .source = options[OPTION_SOURCE],
                          .factor = options[OPTION_FACTOR],
                          .note = options[OPTION_NOTE]};
    if (decision->match == MATCH_KIND_COUNT)
        return error_set(error, STATUS_USAGE, "--match must be exact, prefix, contains or regex.");
    read_operands(arguments + lines, count - lines, decision);
    if (by_line && decision_is_answer(decision->kind))
        return parse_row_set(run, arguments, lines, arena, decision, error);
    return options[OPTION_REASON]
               ? parse_reason_selector(options, &decision->rows, error)
               : parse_line_operands(run, arguments, lines, arena, &decision->rows, error);
}

/* Returns true if the target of the map `decision` is a new value for `decision->column` in `run`.
 * Every mapping target becomes a valid category value, so validation cannot detect a typo. */
static bool maps_to_new_value(struct run *run, const struct decision *decision)
{
    if (decision->kind != DECISION_MAP || !str_from_cstr(decision->value).len)
        return false;
    struct suggestion_context *suggester = suggestion_context_new(run);
    bool is_new =
        suggest_is_new_target(suggester, decision->column, str_from_cstr(decision->value));
    suggestion_context_free(suggester);
    return is_new;
}

static bool save_and_print_decision(struct run *run, const struct invocation *invocation,
                                    const struct decision *decision, struct arena *arena,
                                    struct error *error)
{
    struct journal_decision saved;
    struct buf matches = {};
    if (decision->kind == DECISION_MAP && !invocation->options[OPTION_JSON])
        mapping_preview_append_text(&matches, run, invocation, decision);
    bool ok = decide_save_decision(run, decision, arena, &saved, error);
    if (ok)
        outcome_print_decision(run->workspace->path, &saved, invocation->options[OPTION_JSON]);
    if (ok)
        print_result(buf_get_str(&matches));
    buf_free(&matches);
    if (ok && maps_to_new_value(run, decision))
        print_message("\"%s\" is a new value for %s. If that is a mistake, run rowcall undo.",
                      saved.value, saved.column);
    return ok;
}

static bool record_decision(struct run *run, const struct invocation *invocation,
                            struct error *error)
{
    struct arena arena = {};
    struct decision decision;
    struct pending_mappings pending = {};
    bool ok =
        read_decision(run, invocation, &arena, &decision, error) &&
        (decision.kind != DECISION_MAP || pending_mappings_load(&pending, run->workspace, error));
    const struct journal_decision *repeated =
        ok ? pending_mappings_omit_repeats(&pending, run, &decision) : nullptr;
    if (repeated) {
        outcome_print_decision(run->workspace->path, repeated, invocation->options[OPTION_JSON]);
        print_message("That mapping was already pending, so no decision was added.");
    }
    ok = ok && (repeated || save_and_print_decision(run, invocation, &decision, &arena, error));
    pending_mappings_free(&pending);
    arena_free(&arena);
    return ok;
}

static bool record_dismissal_without_run(struct workspace *workspace,
                                         const struct invocation *invocation, struct error *error)
{
    struct arena arena = {};
    struct decision decision;
    struct journal_decision saved;
    bool ok = read_decision(nullptr, invocation, &arena, &decision, error) &&
              decide_save_dismissal_without_run(workspace, &decision, &arena, &saved, error);
    if (ok)
        outcome_print_decision(workspace->path, &saved, invocation->options[OPTION_JSON]);
    arena_free(&arena);
    return ok;
}

static enum status run_decide(const struct invocation *invocation, struct error *error)
{
    bool may_lack_run =
        strcmp(invocation->operands.items[0], decision_get_kind_name(DECISION_DISMISS)) == 0 &&
        !invocation->options[OPTION_RUN];
    struct workspace *workspace =
        may_lack_run ? workspace_open(invocation->options[OPTION_WORKSPACE], error) : nullptr;
    cJSON *alerts = workspace ? alerts_read_before_first_run(workspace) : nullptr;
    bool lacks_run = alerts != nullptr;
    bool is_saved = lacks_run && record_dismissal_without_run(workspace, invocation, error);
    cJSON_Delete(alerts);
    workspace_close(workspace);
    if (!lacks_run)
        return stored_run_execute(invocation, error, record_decision);
    return is_saved ? STATUS_OK : error->status;
}

const struct command command_decide = {
    .name = "decide",
    .summary = "save a decision for the next replay",
    .examples = "rowcall decide map status actve active\n"
                "rowcall decide map unit USD_CENTS USD --factor 0.01\n"
                "rowcall decide set amount.notation any\n"
                "rowcall decide fix 17 amount 20.00 --note 'letter O for zero'\n"
                "rowcall decide drop --reason PLACEHOLDER_DATE --note 'test events'",
    .usage = "map COLUMN FROM... TO [--factor X] [--match KIND] [--source COLUMN]\n"
             "unmap COLUMN FROM... [--match KIND]\n"
             "set KEY VALUE\n"
             "unset KEY\n"
             "example COLUMN INPUT\n"
             "fix ROWS COLUMN VALUE\n"
             "repair ROWS\n"
             "drop ROWS [--always]\n"
             "waive ROWS\n"
             "prefer LINE\n"
             "same ROWS\n"
             "distinct ROWS\n"
             "publish\n"
             "dismiss [drift|refusals]",
    .description =
        "Saves a decision with its author, time and note. The decision is pending until rowcall "
        "replay applies it. LINE is [FILE:]N, or SHEET!ROW in a workbook. ROWS is one or more "
        "LINEs, or --reason REASON [--column COLUMN [--value VALUE]].\n\n"
        "map, unmap, set, unset and drop --always change the rules or a mapping table, so they "
        "apply to "
        "every later delivery. unmap removes entries. TO may be '' for no value. A mapping in a "
        "currency or sign column "
        "requires --factor, even if the factor is 1. KEY is a rule key, such as COLUMN.option, "
        "input.encoding or dedupe.keep. example adds INPUT and its current result to the examples "
        "that "
        "rowcall test and replay check.\n\n"
        "The other decisions apply to one delivery, and require --run if the workspace has "
        "several. fix replaces a cell, and the new value must pass all the rules. If COLUMN is "
        "_row, VALUE replaces a whole line that could not be split into cells. repair adds or "
        "removes one separator or quote in each row where exactly one such edit makes every cell "
        "pass and look like its column. waive accepts a row "
        "that is hidden or that failed a range, pattern, placeholder date or check. prefer keeps a "
        "row instead of its duplicates, and withdraws a row of another delivery that it corrects. "
        "same states that rows are duplicates, so that one stays; distinct states that they are "
        "not, so that all stay. Both are remembered for later deliveries, and accept LINE@DELIVERY "
        "for a row of another delivery. publish releases a held run. dismiss marks a held delivery "
        "as not to be published, or clears the drift and refusals that status shows. These "
        "decisions and drop --always require --note, except prefer, same, distinct and a fix in a "
        "text column.",
    .options = {OPTION_NOTE, OPTION_FACTOR, OPTION_MATCH, OPTION_SOURCE, OPTION_ALWAYS,
                OPTION_REASON, OPTION_COLUMN, OPTION_VALUE, OPTION_RUN, OPTION_WORKSPACE,
                OPTION_JSON},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_decide,
};
