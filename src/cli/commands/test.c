#include <stdlib.h>

#include "base/truncate.h"
#include "cli/command.h"
#include "cli/output/print.h"
#include "rules/examples.h"
#include "store/workspace/workspace.h"

static void print_results_as_json(const struct example_results *results)
{
    cJSON *object = cJSON_CreateObject();
    json_add_count(object, "examples", results->example_count);
    cJSON *failures = cJSON_AddArrayToObject(object, "failures");
    LIST_EACH(failure, results->failures) {
        cJSON *entry = json_append_object(failures);
        json_add_count(entry, "line", failure->line);
        json_add_cstr(entry, "column", failure->column);
        json_add_cstr(entry, "input", failure->input);
        json_add_cstr(entry, "expected", failure->expected);
        cJSON_AddItemToObject(entry, "actual",
                              failure->actual ? json_new_string(str_from_cstr(failure->actual))
                                              : cJSON_CreateNull());
    }
    print_json(object);
    cJSON_Delete(object);
}

static void print_results_as_text(const struct example_results *results)
{
    struct buf text = {};
    struct buf line = {};
    LIST_EACH(failure, results->failures) {
        line.len = 0;
        buf_printf(&line, "%s, line %u: ", results->path, failure->line);
        examples_describe_failure(&line, failure);
        truncate_append_escaped_text(&text, buf_get_str(&line));
        buf_add_char(&text, '\n');
    }
    buf_add_count(&text, results->example_count - results->failures.count);
    buf_add_cstr(&text, " of ");
    buf_add_count_and_noun(&text, results->example_count, "example");
    buf_add_cstr(&text, " passed.\n");
    if (!results->path)
        buf_add_cstr(&text, "The rules are valid. rowcall decide example adds an example.\n");
    print_result(buf_get_str(&text));
    buf_free(&line);
    buf_free(&text);
}

/* Returns the -r argument, or else the workspace's rules path. The caller frees the result. */
static char *find_rules_path(const struct invocation *invocation, struct error *error)
{
    if (invocation->options[OPTION_RULES])
        return mem_strdup(invocation->options[OPTION_RULES]);
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    if (!workspace)
        error_prefix(error, "test needs -r RULES or a workspace");
    char *path = workspace ? workspace_get_rules_path(workspace, error) : nullptr;
    workspace_close(workspace);
    return path;
}

static enum status run_test(const struct invocation *invocation, struct error *error)
{
    struct bundle bundle = {};
    struct example_results results = {};
    char *path = find_rules_path(invocation, error);
    struct rules *rules =
        path && bundle_read(&bundle, path, error) ? rules_compile(&bundle, error) : nullptr;
    bool ok = rules && examples_evaluate(rules, &bundle, &results, error);
    if (ok)
        (invocation->options[OPTION_JSON] ? print_results_as_json
                                          : print_results_as_text)(&results);
    enum status status = !ok ? error->status : results.failures.count ? STATUS_FAILED : STATUS_OK;
    arena_free(&results.arena);
    rules_free(rules);
    bundle_free(&bundle);
    free(path);
    return status;
}

const struct command command_test = {
    .name = "test",
    .summary = "check the rules against their examples",
    .examples = "rowcall test -r payments.json",
    .usage = "[-r RULES]",
    .description =
        "Validates the rules, and cleans each cell of the CSV file that their key \"examples\" "
        "names. Its columns are column, input and expected, which is the cleaned text or !CODE for "
        "a reason. Each example that fails is listed, and the exit code is then 1. Without -r, the "
        "workspace's rules are tested, without pending decisions.",
    .options = {OPTION_RULES, OPTION_WORKSPACE, OPTION_JSON},
    .run = run_test,
};
