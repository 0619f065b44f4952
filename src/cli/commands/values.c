#include <stdlib.h>

#include "base/text_table.h"
#include "base/unicode.h"
#include "cli/commands/stored_run.h"
#include "cli/output/print.h"
#include "decide/decide.h"
#include "query/values/values.h"

enum {
    MAX_LISTED_VALUES = 50,
    MAX_LISTED_CLUSTERS = 20,
};

struct value_listing {
    const struct run *run;
    const struct invocation *invocation;
    struct column_values values;
    struct buf search; /* the case-folded argument of --search */
    struct buf scratch;
    struct buf out;
    struct text_table table;
};

static bool matches_search(struct value_listing *listing, size_t number)
{
    bool found = unicode_contains_folded_text(listing->values.spellings[number].text,
                                              buf_get_str(&listing->search), &listing->scratch);
    listing->scratch.len = 0;
    return found;
}

static bool cluster_matches_search(struct value_listing *listing,
                                   const struct value_cluster *cluster)
{
    for (size_t i = 0; i < cluster->count; i++)
        if (matches_search(listing, cluster->members[i].value_index))
            return true;
    return false;
}

static struct currency_sums sum_amounts(const struct value_listing *listing, size_t number)
{
    struct currency_sums sums = {};
    values_add_stake_sums(&listing->values, number, &sums);
    return sums;
}

static cJSON *build_value_json(const struct value_listing *listing, size_t number)
{
    struct column_value value = values_get_entry(&listing->values, number);
    struct currency_sums money = sum_amounts(listing, number);
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "value", value.text);
    json_add_text(object, "cleaned", value.cleaned);
    json_add_cstr(object, "reason", reason_get_info(value.reason)->code);
    json_add_count(object, "rows", value.rows);
    json_add_count(object, "clean_rows", value.clean_rows);
    json_add_cstr(object, "first_file", listing->run->job.inputs[value.first_location.file].name);
    json_add_count(object, "first_line", value.first_location.line);
    cJSON_AddItemToObject(object, "amounts",
                          currency_sums_build_json(money.list.items, money.list.count));
    currency_sums_free(&money);
    return object;
}

static cJSON *build_cluster_json(const struct value_listing *listing,
                                 const struct value_cluster *cluster)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "target", values_get_cluster_target(&listing->values, cluster));
    json_add_count(object, "rows", cluster->rows);
    cJSON *members = cJSON_AddArrayToObject(object, "values");
    for (size_t i = 0; i < cluster->count; i++) {
        cJSON *member = build_value_json(listing, cluster->members[i].value_index);
        cJSON_AddBoolToObject(member, "doubtful", cluster->members[i].is_ambiguous);
        json_add_cstr(member, "why", cluster->members[i].explanation);
        cJSON_AddItemToArray(members, member);
    }
    return object;
}

static void print_values_json(struct value_listing *listing, bool similar)
{
    const struct column_values *values = &listing->values;
    size_t printed = 0;
    for (size_t i = 0; i < (similar ? values->clusters.list.count : values->count); i++) {
        if (similar ? !cluster_matches_search(listing, &values->clusters.list.items[i])
                    : !matches_search(listing, i))
            continue;
        cJSON *item = similar ? build_cluster_json(listing, &values->clusters.list.items[i])
                              : build_value_json(listing, i);
        print_json_array_element(item, printed++);
        cJSON_Delete(item);
    }
    print_json_array_end(printed);
}

/* Adds the row count, amount and text cells of the value at index `number` to `listing->table`. */
static void add_value_cells(struct value_listing *listing, size_t number)
{
    struct column_value value = values_get_entry(&listing->values, number);
    struct currency_sums money = sum_amounts(listing, number);
    text_table_add_count(&listing->table, value.rows);
    stored_run_append_stake(&listing->scratch, money.list.items, money.list.count,
                            value.has_unknown_amount);
    text_table_add_buf(&listing->table, &listing->scratch);
    stored_run_append_value(&listing->scratch, value.text);
    text_table_add_buf(&listing->table, &listing->scratch);
    currency_sums_free(&money);
}

static void add_value_headings(struct value_listing *listing, const char *last)
{
    text_table_add_cstr(&listing->table, "Rows");
    text_table_add_cstr(&listing->table, listing->run->rules->stake == NONE ? "" : "Amount");
    text_table_add_cstr(&listing->table, "Value");
    text_table_add_cstr(&listing->table, last);
}

static void add_cleaned_value_cell(struct value_listing *listing, struct column_value value)
{
    if (value.reason)
        buf_printf(&listing->scratch, "! %s", reason_get_info(value.reason)->label);
    else if (!str_equal(value.cleaned, value.text))
        stored_run_append_value(&listing->scratch, value.cleaned);
    text_table_add_buf(&listing->table, &listing->scratch);
}

static void add_omitted_count(struct value_listing *listing, size_t found, size_t visible_count)
{
    if (found <= visible_count)
        return;
    buf_add_cstr(&listing->out, "\n");
    buf_add_count(&listing->out, found - visible_count);
    buf_add_cstr(&listing->out, " more. Narrow the list with --search, or get all with --json.\n");
}

static void add_values(struct value_listing *listing)
{
    size_t found = 0;
    add_value_headings(listing, "Becomes");
    for (size_t i = 0; i < listing->values.count; i++) {
        if (matches_search(listing, i) && found++ < MAX_LISTED_VALUES) {
            add_value_cells(listing, i);
            add_cleaned_value_cell(listing, values_get_entry(&listing->values, i));
        }
    }
    if (listing->search.len) {
        buf_add_cstr(&listing->out, ", ");
        buf_add_count(&listing->out, found);
        buf_add_cstr(&listing->out, " found");
    }
    buf_add_cstr(&listing->out, found ? "\n\n" : "\n");
    listing->table.cells.count *= found > 0;
    text_table_render(&listing->table, 2, &listing->out);
    add_omitted_count(listing, found, MAX_LISTED_VALUES);
}

static void add_merge_command(struct value_listing *listing, const struct value_cluster *cluster)
{
    const struct column_values *values = &listing->values;
    const char **from = mem_calloc(cluster->count, sizeof *from);
    struct decision decision = {.kind = DECISION_MAP,
                                .column = values->column,
                                .values = {from, 0},
                                .value = values_get_cluster_target(values, cluster).ptr};
    for (size_t i = 1; i < cluster->count && !cluster->members[i].is_ambiguous; i++)
        from[decision.values.count++] = values->spellings[cluster->members[i].value_index].text.ptr;
    if (decide_needs_factor(listing->run, values->column))
        decision.factor = "FACTOR";
    if (values->mappable && decision.values.count)
        stored_run_append_command(&listing->out, "  $ ", listing->run, listing->invocation,
                                  &decision);
    free(from);
}

static void append_cluster_text(struct value_listing *listing, const struct value_cluster *cluster)
{
    buf_add_char(&listing->out, '\n');
    for (size_t i = 0; i < cluster->count; i++) {
        const struct cluster_member *member = &cluster->members[i];
        add_value_cells(listing, member->value_index);
        buf_printf(&listing->scratch, member->is_ambiguous ? "? %s: left out" : "%s",
                   member->explanation);
        text_table_add_buf(&listing->table, &listing->scratch);
    }
    text_table_render(&listing->table, 2, &listing->out);
    add_merge_command(listing, cluster);
}

static void add_clusters(struct value_listing *listing)
{
    const struct cluster_list *clusters = &listing->values.clusters;
    size_t found = 0;
    buf_add_cstr(&listing->out, ", with ");
    buf_add_count_and_noun(&listing->out, clusters->list.count, "cluster");
    buf_add_cstr(&listing->out, " of similar ones.");
    buf_add_cstr(&listing->out,
                 clusters->list.count ? "\nNothing is merged until you run a command.\n" : "\n");
    for (size_t i = 0; i < clusters->list.count; i++)
        if (cluster_matches_search(listing, &clusters->list.items[i]) &&
            found++ < MAX_LISTED_CLUSTERS)
            append_cluster_text(listing, &clusters->list.items[i]);
    add_omitted_count(listing, found, MAX_LISTED_CLUSTERS);
}

static void print_values_text(struct value_listing *listing, bool similar)
{
    unicode_add_escaped_text(&listing->out, str_from_cstr(listing->values.column));
    buf_add_cstr(&listing->out, ": ");
    buf_add_count_and_noun(&listing->out, listing->values.count, "spelling");
    if (similar)
        add_clusters(listing);
    else
        add_values(listing);
    print_result(buf_get_str(&listing->out));
}

static bool print_extended_cluster(struct value_listing *listing, const char *spelling,
                                   struct error *error)
{
    const struct column_values *values = &listing->values;
    size_t number = 0;
    while (number < values->count &&
           !str_equal(values->spellings[number].text, str_from_cstr(spelling)))
        number++;
    if (number == values->count)
        return error_set(error, STATUS_USAGE,
                         "%s has no spelling \"%s\". To look for one, use --search in its place.",
                         values->column, spelling);
    struct cluster_list wide = values_extend_cluster(values, number);
    if (listing->invocation->options[OPTION_JSON]) {
        cJSON *item = build_cluster_json(listing, wide.list.items);
        print_json(item);
        cJSON_Delete(item);
    } else {
        buf_add_cstr(&listing->out, "The spellings like it, and its short forms:\n");
        append_cluster_text(listing, wide.list.items);
        print_result(buf_get_str(&listing->out));
    }
    clusters_free(&wide);
    return true;
}

static bool list_values(struct run *run, const struct invocation *invocation, struct error *error)
{
    struct value_listing listing = {.run = run, .invocation = invocation, .table.align = "rrll"};
    struct progress progress = print_get_progress();
    bool similar = invocation->options[OPTION_SIMILAR];
    unicode_add_folded_text(&listing.search, str_from_cstr(invocation->options[OPTION_SEARCH]));
    bool ok = values_read(run, invocation->operands.items[0], &progress, &listing.values, error);
    const char *spelling = invocation->operands.count > 1 ? invocation->operands.items[1] : nullptr;
    if (ok && (similar || spelling))
        ok = values_find_clusters(run, &progress, &listing.values, error);
    if (ok && spelling)
        ok = print_extended_cluster(&listing, spelling, error);
    else if (ok && invocation->options[OPTION_JSON])
        print_values_json(&listing, similar);
    else if (ok)
        print_values_text(&listing, similar);
    values_free(&listing.values);
    buf_free(&listing.search);
    buf_free(&listing.scratch);
    buf_free(&listing.out);
    return ok;
}

static enum status run_values(const struct invocation *invocation, struct error *error)
{
    mem_tune_for_batch_job();
    return stored_run_execute(invocation, error, list_values);
}

const struct command command_values = {
    .name = "values",
    .summary = "list a column's spellings, or cluster the similar ones",
    .examples = "rowcall values country\n"
                "rowcall values vendor --similar\n"
                "rowcall values terms 'Firm Fixed Price'",
    .usage = "COLUMN [--similar]\n"
             "COLUMN SPELLING",
    .description =
        "Lists each spelling in a column, most frequent first, with its row count over all fates, "
        "its amount and its cleaned value. The column does not have to be declared in the "
        "rules.\n\n"
        "--similar groups similar spellings into clusters, and prints the command that would merge "
        "each cluster. That command omits doubtful members. Nothing is merged until you run it.\n\n"
        "With a SPELLING, the output is the cluster of that spelling plus its short forms. A short "
        "form consists only of its words or their initials, such as FP or Fixed for Firm Fixed "
        "Price.",
    .options = {OPTION_SIMILAR, OPTION_SEARCH, OPTION_WORKSPACE, OPTION_RUN, OPTION_JSON},
    .min_operands = 1,
    .max_operands = 2,
    .run = run_values,
};
