#include "infer/draft.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "infer/infer_context.h"
#include "pass/pass.h"
#include "rules/edit/edit.h"
#include "rules/keys.h"

enum {
    MIN_CELLS_TO_SKIP_PROBE = 50, /* minimum nonempty sampled cells in the column */
    MAX_KEY_CANDIDATES = 8,
    MAX_DUPLICATE_PERCENT = 5
};

char *draft_get_default_path(const char *operand)
{
    struct str path = str_from_cstr(operand);
    while (str_ends_with(path, STR("/")))
        path.len--;
    char *path_copy = str_dup(path);
    struct str name = str_from_cstr(path_basename(path_copy));
    if (str_ends_with(name, STR(".gz")))
        name.len -= strlen(".gz");
    const char *dot = memrchr(name.ptr, '.', name.len);
    if (dot && !str_ends_with(name, STR(".json")))
        name.len = (size_t)(dot - name.ptr);
    bool nameless = !name.len || name.ptr[0] == '.' || name.ptr[0] == '-';
    char *rules_path =
        nameless ? mem_strdup("rules.json") : mem_format_text("%.*s.json", STR_ARG(name));
    free(path_copy);
    return rules_path;
}

/* Compiles `bundle` into `draft` and takes ownership of `bundle`. On failure `draft` is
 * unchanged. */
static bool install_bundle(struct draft *draft, struct bundle *bundle, struct error *error)
{
    struct rules *rules = rules_compile(bundle, error);
    if (!rules) {
        bundle_free(bundle);
        return false;
    }
    bundle_free(&draft->bundle);
    rules_free(draft->rules);
    draft->bundle = *bundle;
    draft->job.rules = draft->rules = rules;
    return true;
}

static int compare_mapping_rows(const void *a, const void *b)
{
    return strcmp(((const struct map_row *)a)->from, ((const struct map_row *)b)->from);
}

static bool add_tables(const struct infer_context *inference, struct bundle *bundle,
                       struct error *error)
{
    FOR_COLUMNS(inference, column) {
        if (!column->table.count)
            continue;
        /* Sorted because the insertion order depends on thread scheduling. */
        qsort(column->table.items, column->table.count, sizeof *column->table.items,
              compare_mapping_rows);
        if (!edit_add_mapping_rows(bundle, column->name, column->table.items, column->table.count,
                                   error))
            return false;
        if (column->table_question)
            cJSON_SetValuestring(
                json_get_member(json_get_member(column->table_question, "answers")->child, "value"),
                bundle->files.items[bundle->files.count - 1].name);
    }
    return true;
}

static void add_nonempty_json_copy(cJSON *object, const char *key, const cJSON *item)
{
    if (item->child || cJSON_IsString(item))
        cJSON_AddItemToObject(object, key, cJSON_Duplicate(item, true));
}

/* Adds `inference->questions` to the rules in `bundle`. Must run after add_tables, because an
 * answer may be the name of a table. */
static bool add_questions(const struct infer_context *inference, struct bundle *bundle,
                          struct error *error)
{
    if (!inference->questions->child)
        return true;
    struct str current = buf_get_str(&bundle->files.items[0].bytes);
    cJSON *rules = cJSON_ParseWithLength(current.ptr, current.len);
    struct buf text = {};
    add_nonempty_json_copy(rules, "questions", inference->questions);
    edit_print_rules(&text, rules);
    cJSON_Delete(rules);
    bool ok = bundle_set_rules(bundle, buf_get_str(&text), error);
    buf_free(&text);
    return ok;
}

/* Returns the "columns" array. Before profiling, a column has no rule and is read as unmodified
 * text. */
static cJSON *list_columns(const struct infer_context *inference)
{
    cJSON *columns = cJSON_CreateArray();
    FOR_COLUMNS(inference, column) {
        if (column->rule) {
            cJSON_AddItemToArray(columns, cJSON_Duplicate(column->rule, true));
        } else if (!column->profile) {
            cJSON *text = json_append_object(columns);
            json_add_cstr(text, "name", column->name);
            cJSON_AddFalseToObject(text, "trim");
            cJSON_AddTrueToObject(text, "formulas");
            cJSON_AddBoolToObject(text, "optional", column->absent_from != nullptr);
        }
    }
    if (inference->file_column) {
        cJSON *file = json_append_object(columns);
        json_add_cstr(file, "name", inference->file_column);
        json_add_cstr(file, "source", "_file");
    }
    return columns;
}

static bool compile_draft_rules(const struct infer_context *inference, const char *path,
                                struct error *error)
{
    cJSON *rules = cJSON_CreateObject();
    json_add_count(rules, "rowcall", RULES_FORMAT);
    add_nonempty_json_copy(rules, "input", inference->input);
    cJSON_AddItemToObject(rules, "columns", list_columns(inference));
    for (const cJSON *item = inference->trailing_keys->child; item; item = item->next)
        add_nonempty_json_copy(rules, item->string, item);
    struct buf text = {};
    struct bundle bundle = {};
    edit_print_rules(&text, rules);
    cJSON_Delete(rules);
    bool ok = bundle_load_text(&bundle, path, buf_get_str(&text), error) &&
              add_tables(inference, &bundle, error) && add_questions(inference, &bundle, error);
    buf_free(&text);
    if (!ok)
        bundle_free(&bundle);
    return ok && install_bundle(inference->draft, &bundle, error);
}

/* Returns the profile_probe mask for `column`, which is at `index` in `head`. A probe is skipped if
 * none of at least MIN_CELLS_TO_SKIP_PROBE sampled cells has the probed type. Increments `*keys` if
 * `column` is a key candidate. */
static unsigned select_probes(const struct head_sample *head, const struct inferred_column *column,
                              size_t index, size_t *keys)
{
    size_t nonempty_count = 0;
    size_t dates = 0;
    size_t numbers = 0;
    size_t digits = 0;
    size_t contacts = 0;
    struct dict codes = {};
    for (const struct sample_row *row = head->rows.items + head->first_row;
         row < head->rows.items + head->rows.count; row++) {
        if (index >= row->count || row->cell_classes[index] == CELL_CLASS_EMPTY ||
            row->cell_classes[index] == CELL_CLASS_MISSING)
            continue;
        nonempty_count++;
        dates += row->cell_classes[index] == CELL_CLASS_DATE;
        numbers += cell_class_is_number(row->cell_classes[index]);
        digits += row->cell_classes[index] == CELL_CLASS_DIGITS;
        if (codes.keys.count <= DIRECTION_CODES_MAX)
            dict_add_key(&codes, cell_get_text(row->cells[index]));
        contacts += row->cells[index].ptr[0] == '+' || strchr(row->cells[index].ptr, '@');
    }
    bool has_codes = infer_has_direction_codes(column, &codes);
    dict_free(&codes);
    if (has_codes)
        return PROBE_CODE;
    bool has_few_cells = nonempty_count < MIN_CELLS_TO_SKIP_PROBE;
    unsigned probes = PROBE_LABEL |
                      (has_few_cells || dates || column->roles & ROLE_DATE ? PROBE_DATE : 0) |
                      (has_few_cells || numbers || column->roles & ROLE_MONEY ? PROBE_NUMBER : 0) |
                      (has_few_cells || contacts ? PROBE_CONTACT : 0) |
                      (column->roles & ROLE_DATE ? PROBE_FORMATS : 0);
    bool may_be_key =
        column->roles & ROLE_ID || (digits * 2 > nonempty_count && !(column->roles & ROLE_MONEY));
    if (column->roles & ROLE_ID)
        probes = 0;
    return may_be_key && (*keys)++ < MAX_KEY_CANDIDATES ? probes | PROBE_KEY : probes;
}

static bool profile_inputs(struct infer_context *inference, const char *path, struct error *error)
{
    unsigned *probes = arena_calloc(&inference->arena, inference->width, sizeof *probes);
    size_t keys = 0;
    for (size_t i = 0; i < inference->width; i++)
        probes[i] = select_probes(&inference->head, &inference->columns[i], i, &keys);
    struct draft *draft = inference->draft;
    if (!compile_draft_rules(inference, path, error) ||
        !table_profile_build(&inference->profile, &draft->job, probes, inference->width,
                             &draft->dry_run, error))
        return false;
    /* Later passes reuse the decoded text. */
    for (size_t i = 0; i < draft->dry_run.inputs.count; i++)
        draft->inputs[i].known_encoding =
            infer_format(inference, "%s", draft->dry_run.inputs.items[i].encoding);
    return true;
}

bool draft_execute_dry_run(struct draft *draft, struct error *error)
{
    pass_stats_free(&draft->dry_run);
    return pass_run(&draft->job, &(struct pass_sink){}, &draft->dry_run, error);
}

bool infer_run_rules(struct infer_context *inference, const char *path, struct error *error)
{
    return compile_draft_rules(inference, path, error) &&
           draft_execute_dry_run(inference->draft, error);
}

static uint64_t count_rows_with_reason(const struct pass_stats *stats, enum reason reason)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < stats->reasons.count; i++)
        rows += stats->reasons.items[i].reason == reason ? stats->reasons.items[i].rows : 0;
    return rows;
}

static bool validate_dedupe_key(struct infer_context *inference, const char *path,
                                struct error *error)
{
    const struct pass_stats *dry_run = &inference->draft->dry_run;
    uint64_t duplicate_count = count_rows_with_reason(dry_run, REASON_DUPLICATE);
    if (count_rows_with_reason(dry_run, REASON_DUPLICATE_CONFLICT) ||
        duplicate_count * 100 > dry_run->data_rows * MAX_DUPLICATE_PERCENT) {
        cJSON_DeleteItemFromObjectCaseSensitive(inference->trailing_keys, "dedupe");
        return infer_run_rules(inference, path, error);
    }
    infer_add_row_finding(
        inference, "Duplicates",
        infer_format(inference, "quarantined, by %s", inference->key->name),
        duplicate_count
            ? infer_format(inference, "it is unique except for %s",
                           infer_format_plural(inference, duplicate_count, "exact repeat"))
            : "no two rows share one");
    return true;
}

/* Adds a skip pattern for a final total line. Reverts the pattern unless a dry run has one fewer
 * quarantined row and the same clean row count. */
static bool validate_total_skip(struct infer_context *inference, const char *path,
                                struct error *error)
{
    const struct pass_stats *dry_run = &inference->draft->dry_run;
    uint64_t clean = dry_run->rows[FATE_CLEAN];
    uint64_t quarantined_count = dry_run->rows[FATE_QUARANTINED];
    const struct sparse_row *sum = infer_skip_final_total(inference);
    if (!sum)
        return true;
    if (!infer_run_rules(inference, path, error))
        return false;
    if (dry_run->rows[FATE_CLEAN] == clean &&
        dry_run->rows[FATE_QUARANTINED] == quarantined_count - 1) {
        infer_add_row_finding(inference, "Total", "skipped",
                              infer_format(inference,
                                           "the line with %s has the sum of the rows above",
                                           infer_format_example(inference, &sum->label)));
        return true;
    }
    cJSON *skip = json_get_member(inference->input, "skip");
    cJSON_DeleteItemFromArray(skip, cJSON_GetArraySize(skip) - 1);
    if (!skip->child)
        cJSON_DeleteItemFromObjectCaseSensitive(inference->input, "skip");
    return infer_run_rules(inference, path, error);
}

static bool run_inference_steps(struct infer_context *inference, const char *path,
                                struct error *error)
{
    infer_types(inference);
    infer_integer_columns(inference);
    infer_dates(inference);
    infer_balance_proof(inference);
    infer_currencies(inference);
    infer_numbers(inference);
    infer_stake(inference);
    infer_non_booking_rows(inference);
    infer_auxiliary_columns(inference);
    infer_row_structure(inference);
    infer_text_columns(inference);
    infer_contact_columns(inference);
    infer_optional_columns(inference);
    return compile_draft_rules(inference, path, error) &&
           (!infer_fees(inference) || compile_draft_rules(inference, path, error)) &&
           draft_execute_dry_run(inference->draft, error) &&
           (!infer_widen_scales(inference) || infer_run_rules(inference, path, error)) &&
           (!inference->key || validate_dedupe_key(inference, path, error)) &&
           validate_total_skip(inference, path, error) &&
           (!infer_arithmetic_checks(inference) || infer_run_rules(inference, path, error)) &&
           infer_balance_rule(inference, path, error) &&
           (!infer_cross_file_dedupe(inference) ||
            (inference->draft->job.input_count > 1 ? infer_run_rules(inference, path, error)
                                                   : compile_draft_rules(inference, path, error)));
}

/* Moves the findings to `inference->draft`, and frees the other members of `inference`. */
static void finish_inference(struct infer_context *inference)
{
    struct draft *draft = inference->draft;
    for (size_t i = 0; i < inference->width; i++) {
        struct inferred_column *column = &inference->columns[i];
        for (size_t j = 0; j < column->findings.count; j++)
            *LIST_ADD(draft->findings) = column->findings.items[j];
        free(column->findings.items);
        free(column->table.items);
        cJSON_Delete(column->rule);
    }
    for (size_t i = 0; i < inference->row_findings.count; i++)
        *LIST_ADD(draft->findings) = inference->row_findings.items[i];
    free(inference->row_findings.items);
    cJSON_Delete(inference->input);
    cJSON_Delete(inference->trailing_keys);
    cJSON_Delete(inference->questions);
    table_profile_free(&inference->profile);
    head_sample_free(&inference->head);
    arena_free(&inference->arena);
}

bool draft_create(struct draft *draft, const struct input_list *inputs, const char *rules_path,
                  struct progress progress, struct error *error)
{
    struct stat status;
    *draft = (struct draft){.job.progress = progress};
    if (lstat(rules_path, &status) == 0)
        return error_set(error, STATUS_USAGE,
                         "%s is already there, and init never overwrites. Use it with "
                         "\"rowcall clean\", or name a new file with -r.",
                         rules_path);
    struct infer_context inference = {.draft = draft,
                                      .input = cJSON_CreateObject(),
                                      .trailing_keys = cJSON_CreateObject(),
                                      .questions = cJSON_CreateArray()};
    bool ok = infer_prepare_inputs(draft, inputs, error) && infer_table_format(&inference, error);
    if (ok && inference.head.is_bank_format) {
        infer_statement_rules(&inference);
        ok = infer_run_rules(&inference, rules_path, error);
    } else if (ok) {
        infer_merge_headers(&inference);
        ok = profile_inputs(&inference, rules_path, error) &&
             run_inference_steps(&inference, rules_path, error);
    }
    finish_inference(&inference);
    return ok;
}

/* Returns true if `a` and `b` set the same option and have the same answers. */
static bool is_same_question(const struct rules_question *a, const struct rules_question *b)
{
    const char *option = strrchr(a->key, '.');
    bool same = option && str_ends_with(str_from_cstr(b->key), str_from_cstr(option)) &&
                a->answers.count == b->answers.count &&
                !str_starts_with(str_from_cstr(option), STR(".currency_column")) &&
                strcmp(option, ".pivot_year") != 0;
    for (size_t i = 0; same && i < a->answers.count; i++)
        same = strcmp(a->answers.items[i], b->answers.items[i]) == 0;
    return same;
}

/* Returns true if `answered` and `other` are both date order questions and `value` is a valid
 * answer to `other`. All columns of a file are assumed to use one date order. */
static bool accepts_same_date_order(const struct rules_question *answered,
                                    const struct rules_question *other, const char *value)
{
    return text_list_contains(other->answers, value) &&
           str_ends_with(str_from_cstr(answered->key), STR(".order")) &&
           str_ends_with(str_from_cstr(other->key), STR(".order"));
}

bool draft_answer_question(struct draft *draft, const char *key, const char *value,
                           struct error *error)
{
    const struct rules_question *questions = draft->rules->questions.items;
    const struct rules_question *answered = nullptr;
    struct bundle bundle;
    bundle_clone(&bundle, &draft->bundle);
    bool ok = edit_set_key(&bundle, key, value, error);
    for (size_t i = 0; ok && i < draft->rules->questions.count; i++) {
        if (answered && (is_same_question(answered, &questions[i]) ||
                         accepts_same_date_order(answered, &questions[i], value)))
            ok = edit_set_key(&bundle, questions[i].key, value, error);
        if (strcmp(questions[i].key, key) == 0)
            answered = &questions[i];
    }
    if (!ok)
        bundle_free(&bundle);
    return ok && install_bundle(draft, &bundle, error);
}

static bool save_file(const struct bundle_file *file, struct error *error)
{
    char *directory = path_dirname(file->path);
    bool existed = file_exists(file->path);
    bool ok = file_make_directory(directory, error) &&
              file_save(file->path, buf_get_str(&file->bytes), error);
    struct error ignored;
    if (!ok && !existed)
        file_remove_tree(file->path, &ignored);
    free(directory);
    return ok;
}

/* The rules file (index 0) is written last, so that it never references a missing table. */
bool draft_save(const struct draft *draft, struct error *error)
{
    char *directory = path_dirname(draft->bundle.files.items[0].path);
    bool ok = file_make_directory(directory, error);
    free(directory);
    for (size_t i = draft->bundle.files.count; ok && i--;)
        ok = save_file(&draft->bundle.files.items[i], error);
    return ok;
}

void draft_free(struct draft *draft)
{
    struct error ignored;
    if (draft->scratch_directory)
        file_remove_tree(draft->scratch_directory, &ignored);
    free(draft->scratch_directory);
    bundle_free(&draft->bundle);
    rules_free(draft->rules);
    free(draft->findings.items);
    pass_stats_free(&draft->dry_run);
    arena_free(&draft->arena);
    *draft = (struct draft){};
}
