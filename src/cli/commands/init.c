#include "cli/commands/init.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/shell.h"
#include "base/unicode.h"
#include "cli/output/print.h"
#include "infer/draft.h"
#include "report/report.h"
#include "report/report_builder.h"
#include "report/report_json.h"
#include "report/summary.h"

enum {
    SUBJECT_WIDTH_MAX = 24,
    ANSWER_MAX = 512
};

/* Prints and clears `text`. */
static void flush_text(struct buf *text)
{
    print_result(buf_get_str(text));
    fflush(stdout);
    buf_free(text);
}

static size_t get_finding_label_width(const struct draft *draft)
{
    size_t max_width = 0;
    for (size_t i = 0; i < draft->findings.count; i++) {
        size_t width = unicode_get_width(str_from_cstr(draft->findings.items[i].subject));
        if (width > max_width && width <= SUBJECT_WIDTH_MAX)
            max_width = width;
    }
    return max_width;
}

static void write_inference(struct buf *out, const struct draft_finding *guess, bool has_subject,
                            size_t width)
{
    struct buf prefix = {};
    struct buf line = {};
    size_t subject_width = has_subject ? unicode_get_width(str_from_cstr(guess->subject)) : 0;
    if (subject_width > width)
        summary_wrap_text(out, "  ", str_from_cstr(guess->subject));
    buf_add_cstr(&prefix, guess->warning ? "! " : "  ");
    if (has_subject && subject_width <= width)
        unicode_add_escaped_text(&prefix, str_from_cstr(guess->subject));
    buf_printf(&prefix, "%*s", (int)(width + 2 - (subject_width <= width ? subject_width : 0)), "");
    buf_printf(&line, "%s: %s", guess->description, guess->evidence);
    summary_wrap_text(out, buf_get_cstr(&prefix), buf_get_str(&line));
    buf_free(&prefix);
    buf_free(&line);
}

static void show_inferences(const struct draft *draft)
{
    struct buf out = {};
    size_t width = get_finding_label_width(draft);
    for (size_t i = 0; i < draft->findings.count; i++) {
        const struct draft_finding *guess = &draft->findings.items[i];
        bool is_new_section = !i || guess->is_about_column != guess[-1].is_about_column;
        if (is_new_section)
            buf_add_cstr(&out, !i ? "File\n" : guess->is_about_column ? "\nColumns\n" : "\nRows\n");
        write_inference(&out, guess, is_new_section || guess->subject != guess[-1].subject, width);
    }
    flush_text(&out);
}

static void show_question(const struct rules_question *question)
{
    struct buf out = {};
    buf_add_char(&out, '\n');
    summary_wrap_text(&out, "", str_from_cstr(question->text));
    for (size_t i = 0; i < question->answers.count; i++) {
        const char *meaning = i < question->meanings.count ? question->meanings.items[i] : "";
        char *prefix = mem_format_text("  %zu  ", i + 1);
        summary_wrap_text(&out, prefix,
                          str_from_cstr(*meaning ? meaning : question->answers.items[i]));
        free(prefix);
    }
    buf_add_cstr(&out, question->answers.count ? "Type a number, or Enter to decide later: "
                                               : "Type the answer, or Enter to decide later: ");
    flush_text(&out);
}

/* Reads the answer to `question` from stdin. Returns a string that the caller frees, or null on an
 * empty line, end of file or a read error. */
static char *read_answer(const struct rules_question *question)
{
    char line[ANSWER_MAX];
    uint64_t number;
    if (!fgets(line, sizeof line, stdin)) {
        print_result(STR("\n"));
        fflush(stdout);
        return nullptr;
    }
    struct str typed = str_strip(str_from_cstr(line));
    if (str_to_uint(typed, &number) && number >= 1 && number <= question->answers.count)
        return mem_strdup(question->answers.items[number - 1]);
    return typed.len ? str_dup(typed) : nullptr;
}

static void handle_interrupt_signal(int)
{
}

static bool prompt_for_answers(struct draft *draft, struct error *error)
{
    /* The no-op handler makes SIGINT interrupt the read without terminating the process, so the
     * temporary input copies of `draft` are still removed. */
    struct sigaction before;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = handle_interrupt_signal}, &before);
    bool answered = false;
    for (size_t next = 0; next < draft->rules->questions.count && !feof(stdin) && !ferror(stdin);) {
        const struct rules_question *question = &draft->rules->questions.items[next];
        struct error answer_error;
        show_question(question);
        char *answer = read_answer(question);
        if (!answer)
            next++;
        else if (draft_answer_question(draft, question->key, answer, &answer_error))
            answered = true;
        else if (question->answers.count)
            print_message("That is none of the answers. Type a number from 1 to %zu.",
                          question->answers.count);
        else
            print_message("%s", answer_error.message);
        free(answer);
    }
    sigaction(SIGINT, &before, nullptr);
    if (ferror(stdin))
        return error_set(error, STATUS_FAILED, "Cancelled; nothing was written.");
    return !answered || draft_execute_dry_run(draft, error);
}

static void append_fate_totals(struct buf *out, const struct report *report, enum fate fate)
{
    struct buf line = {};
    struct buf money = {};
    if (!report->rows.by_fate[fate] && fate != FATE_CLEAN)
        return;
    buf_add_count_and_noun(&line, report->rows.by_fate[fate], "row");
    report_print_money(&money, report, fate);
    buf_printf(&line, " %s%s%s", fate_get_name(fate), money.len ? ": " : "", buf_get_cstr(&money));
    summary_wrap_text(out, "  ", buf_get_str(&line));
    buf_free(&line);
    buf_free(&money);
}

static void print_dry_run_result(const struct draft *draft, const struct report *report)
{
    struct buf out = {};
    buf_add_cstr(&out, "\nWith these rules\n");
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++)
        append_fate_totals(&out, report, fate);
    summary_write_non_stake_totals(&out, report);
    if (draft->rules->questions.count)
        buf_add_cstr(&out, "\nOpen questions, which the review starts with\n");
    for (size_t i = 0; i < draft->rules->questions.count; i++)
        summary_wrap_text(&out, "  - ", str_from_cstr(draft->rules->questions.items[i].text));
    if (report_is_held(report))
        buf_add_cstr(&out, "\nA run would be held for review\n");
    for (size_t i = 0; i < draft->dry_run.holds.count; i++)
        summary_wrap_text(&out, "  - ", str_from_cstr(draft->dry_run.holds.items[i].message));
    flush_text(&out);
}

static void print_written_paths(const struct draft *draft)
{
    struct buf out = {};
    for (size_t i = 0; i < draft->bundle.files.count; i++) {
        buf_add_cstr(&out, i ? "Wrote " : "\nWrote ");
        unicode_add_escaped_text(&out, str_from_cstr(draft->bundle.files.items[i].path));
        buf_add_char(&out, '\n');
    }
    flush_text(&out);
}

static void show_next_step(const struct draft *draft, const struct invocation *invocation)
{
    struct buf command = {};
    struct buf out = {};
    buf_add_cstr(&command, "Next: rowcall clean");
    for (size_t i = 0; i < invocation->operands.count; i++)
        shell_append_argument(&command, str_from_cstr(invocation->operands.items[i]));
    buf_add_cstr(&command, " -r");
    shell_append_argument(&command, str_from_cstr(draft->bundle.files.items[0].path));
    unicode_add_escaped_text(&out, buf_get_str(&command));
    buf_add_char(&out, '\n');
    buf_free(&command);
    flush_text(&out);
}

static void print_draft_json(const struct draft *draft, const struct report *report)
{
    static const char *const copied_keys[] = {"questions", "status",     "rows",    "stake",
                                              "totals",    "unreadable", "reasons", "held"};
    cJSON *result = cJSON_CreateObject();
    json_add_cstr(result, "rules", draft->bundle.files.items[0].path);
    cJSON *guesses = cJSON_AddArrayToObject(result, "guesses");
    for (size_t i = 0; i < draft->findings.count; i++) {
        const struct draft_finding *guess = &draft->findings.items[i];
        cJSON *entry = json_append_object(guesses);
        json_add_cstr(entry, "subject", guess->subject);
        json_add_cstr(entry, "guess", guess->description);
        json_add_cstr(entry, "evidence", guess->evidence);
        cJSON_AddBoolToObject(entry, "warning", guess->warning);
    }
    cJSON *json = report_serialize_json(report);
    cJSON *stats = cJSON_AddObjectToObject(result, "trial");
    for (size_t i = 0; i < COUNT_OF(copied_keys); i++)
        cJSON_AddItemToObject(i ? stats : result, copied_keys[i],
                              cJSON_DetachItemFromObjectCaseSensitive(json, copied_keys[i]));
    print_json(result);
    cJSON_Delete(json);
    cJSON_Delete(result);
}

static bool save_and_print_draft(struct draft *draft, const struct invocation *invocation,
                                 bool show_preview, struct error *error)
{
    bool json = invocation->options[OPTION_JSON];
    if (!json)
        show_inferences(draft);
    bool is_interactive = !json && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    if ((is_interactive && !prompt_for_answers(draft, error)) || !draft_save(draft, error))
        return false;
    struct report *report =
        report_build(&draft->dry_run, draft->rules, &(struct report_metadata){});
    if (json) {
        /* "rowcall FILE --json" prints only the report. */
        if (show_preview)
            print_draft_json(draft, report);
    } else if (show_preview) {
        print_dry_run_result(draft, report);
        print_written_paths(draft);
        show_next_step(draft, invocation);
    } else {
        print_written_paths(draft);
    }
    report_free(report);
    return true;
}

bool init_draft_and_print_rules(const struct invocation *invocation, bool show_preview,
                                struct error *error)
{
    const char *rules_option = invocation->options[OPTION_RULES];
    char *path = rules_option ? mem_strdup(rules_option)
                              : draft_get_default_path(invocation->operands.items[0]);
    struct input_list inputs = {};
    struct draft draft = {};
    bool ok =
        input_list_build(&inputs, invocation->operands.items, invocation->operands.count, error) &&
        draft_create(&draft, &inputs, path, print_get_progress(), error) &&
        save_and_print_draft(&draft, invocation, show_preview, error);
    draft_free(&draft);
    input_list_free(&inputs);
    free(path);
    return ok;
}

static enum status run_init(const struct invocation *invocation, struct error *error)
{
    return init_draft_and_print_rules(invocation, true, error) ? STATUS_OK : error->status;
}

const struct command command_init = {
    .name = "init",
    .summary = "draft rules for a file",
    .examples = "rowcall init statement.csv\n"
                "rowcall init exports/ -r payments.json",
    .usage = "FILE... [-r RULES]",
    .description =
        "Reads each FILE in full and writes rules for it: the encoding, the header, the column "
        "types, and the date and number formats. FILE may be a directory, or - for standard input. "
        "The output shows each inferred setting with its evidence, and the result of a trial "
        "run.\n\n"
        "On a terminal, init asks about anything that the files leave ambiguous, such as whether "
        "03/04/2025 is in March or April. Unanswered questions are saved in the rules. While a "
        "question is open, the rows that depend on it are quarantined or the run is held.\n\n"
        "Without -r, the rules file is named after the first FILE and written to the current "
        "directory. init never overwrites a file.",
    .options = {OPTION_RULES, OPTION_JSON},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_init,
};
