/* balance_rule.c - infers the "balance" rule. Dry runs select the account column and the labels of
 * balance rows; each candidate is scored by its matching balances minus its balance breaks. */
#include "infer/infer_context.h"

enum {
    MAX_TRIAL_COUNT = 24,
    MAX_ACCOUNT_COUNT = 100,
    MAX_UNPROVED_CHAIN_COUNT = 8,
    MAX_UNPROVED_ROW_COUNT = 2, /* row limit for accepting a rule without a balance match */
};

struct balance_candidate {
    const struct inferred_column *column; /* null if balances occur only in labelled rows */
    const struct inferred_column *account;
    bool is_liability;
    bool uses_labels;
    bool keeps_rows;
    uint64_t match_count, break_count, balance_row_count;
};

struct balance_search {
    struct infer_context *inference;
    const char *path;
    struct error *error;
    cJSON *opening_labels, *closing_labels;
    struct balance_candidate best;
    size_t trial_count;
    bool is_best_compiled; /* true if the draft's rules and dry run use `best` */
    bool has_failed;
};

static void add_label(struct balance_search *search, struct str text)
{
    enum balance_side side;
    const char *label = vocabulary_find_balance_label(str_strip(text), &side);
    if (!label || !side)
        return;
    cJSON *labels = side == BALANCE_OPENING ? search->opening_labels : search->closing_labels;
    JSON_EACH(known, labels)
        if (strcmp(known->valuestring, label) == 0)
            return;
    json_append_text(labels, str_from_cstr(label));
}

static void collect_labels(struct balance_search *search)
{
    const struct infer_context *inference = search->inference;
    for (size_t i = 0; i + 1 < inference->head.first_row; i++)
        for (size_t j = 0; j < inference->head.rows.items[i].count; j++)
            add_label(search, cell_get_text(inference->head.rows.items[i].cells[j]));
    for (size_t i = 0; i < inference->profile.sparse_rows.count; i++)
        add_label(search, str_from_cstr(inference->profile.sparse_rows.items[i].label.example));
    FOR_COLUMNS(inference, column)
        for (size_t i = 0; i < column->profile->balance_labels.counts.count; i++)
            add_label(search, column->profile->balance_labels.texts.keys.items[i]);
}

static void write_rule(const struct balance_search *search,
                       const struct balance_candidate *candidate)
{
    struct infer_context *inference = search->inference;
    cJSON_DeleteItemFromObjectCaseSensitive(inference->trailing_keys, "balance");
    cJSON *rule = cJSON_AddObjectToObject(inference->trailing_keys, "balance");
    if (candidate->column)
        json_add_cstr(rule, "column", candidate->column->name);
    if (candidate->account)
        cJSON_AddItemToObject(rule, "account",
                              cJSON_CreateStringArray(&candidate->account->name, 1));
    FOR_COLUMNS(inference, column) {
        if (!type_is_date(column->type))
            continue;
        if (column != inference->main_date)
            json_add_cstr(rule, "date", inference->main_date->name);
        break;
    }
    if (candidate->is_liability)
        cJSON_AddTrueToObject(rule, "liability");
    if (candidate->keeps_rows)
        cJSON_AddTrueToObject(rule, "keep_rows");
    if (candidate->uses_labels && search->opening_labels->child)
        cJSON_AddItemToObject(rule, "opening", cJSON_Duplicate(search->opening_labels, true));
    if (candidate->uses_labels && search->closing_labels->child)
        cJSON_AddItemToObject(rule, "closing", cJSON_Duplicate(search->closing_labels, true));
}

static bool is_account_header(const struct inferred_column *column)
{
    static const char *const headers[] = {
        "account",  "account number", "account no",    "account name",       "account id",
        "konto",    "kontonummer",    "auftragskonto", "iban auftragskonto", "iban/bban",
        "rekening", "compte",         "cuenta",        "numéro de compte"};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (source_names_match(column->name, headers[i]))
            return true;
    return false;
}

static int64_t get_score(const struct balance_candidate *candidate)
{
    return (int64_t)candidate->match_count - (int64_t)candidate->break_count;
}

static bool has_matches_without_breaks(const struct balance_candidate *candidate)
{
    return candidate->match_count && !candidate->break_count;
}

/* Returns false if the matches of `candidate` may be coincidental. A guessed account column must
 * have fewer breaks than matches, and none if it gives more than MAX_UNPROVED_CHAIN_COUNT chains.
 */
static bool is_plausible_balance_candidate(const struct balance_candidate *candidate,
                                           const struct pass_stats *dry_run)
{
    if (!candidate->account || is_account_header(candidate->account))
        return candidate->match_count > 0;
    return dry_run->balances.count > MAX_UNPROVED_CHAIN_COUNT
               ? has_matches_without_breaks(candidate)
               : get_score(candidate) > 0;
}

/* Evaluates `candidate` in a dry run. Stores `candidate` in `search->best` if it is the first valid
 * candidate, or is plausible and exceeds the best score by at least `margin`. */
static void try_candidate(struct balance_search *search, struct balance_candidate candidate,
                          int margin)
{
    const struct pass_stats *dry_run = &search->inference->draft->dry_run;
    if (search->has_failed || search->trial_count == MAX_TRIAL_COUNT)
        return;
    write_rule(search, &candidate);
    search->is_best_compiled = false;
    if (!infer_run_rules(search->inference, search->path, search->error)) {
        /* An invalid rule or an exceeded account limit rejects only this candidate. */
        search->has_failed =
            search->error->status != STATUS_USAGE && search->error->status != STATUS_REFUSED;
        return;
    }
    candidate.match_count = candidate.break_count = 0;
    candidate.balance_row_count = dry_run->rows_by_reason[REASON_BALANCE_ROW];
    for (size_t i = 0; i < dry_run->balances.count; i++) {
        candidate.match_count += dry_run->balances.items[i].match_count;
        candidate.break_count += dry_run->balances.items[i].break_count;
    }
    if (!search->trial_count++ || (is_plausible_balance_candidate(&candidate, dry_run) &&
                                   get_score(&candidate) >= get_score(&search->best) + margin)) {
        search->best = candidate;
        search->is_best_compiled = true;
    }
}

static bool is_account_column_candidate(const struct inferred_column *column)
{
    const struct frequency_table *values = &column->profile->text_values;
    return column->rule && column->type != TYPE_MONEY && !type_is_date(column->type) &&
           !column->is_currency_column && !values->overflowed &&
           values->counts.count <= MAX_ACCOUNT_COUNT &&
           (values->counts.count > 1 || column->type == TYPE_ID);
}

/* Evaluates `base` with different account and liability settings, until a candidate has
 * matches and no breaks. */
static void evaluate_candidate_variants(struct balance_search *search,
                                        struct balance_candidate base)
{
    struct infer_context *inference = search->inference;
    struct balance_candidate candidate = base;
    try_candidate(search, base, 1);
    /* An account column is kept even if the file has one account, because a later file may have
     * several. */
    FOR_COLUMNS(inference, column) {
        candidate.account = column;
        if (column->rule && is_account_header(column))
            try_candidate(search, candidate, 0);
    }
    candidate = search->best.column == base.column ? search->best : base;
    candidate.is_liability = !base.is_liability;
    if (!has_matches_without_breaks(&search->best))
        try_candidate(search, candidate, 1);
    candidate = search->best.column == base.column ? search->best : base;
    FOR_COLUMNS(inference, column) {
        candidate.account = column;
        if (base.column && !has_matches_without_breaks(&search->best) &&
            is_account_column_candidate(column))
            try_candidate(search, candidate, 1);
    }
}

/* Returns true if `candidate` has more than two balance rows, and at least as many breaks. Such
 * rows are transactions whose amount is missing or is in another column. */
static bool has_transactions_without_amounts(const struct balance_candidate *candidate)
{
    return candidate->balance_row_count > 2 &&
           candidate->break_count >= candidate->balance_row_count;
}

/* Collects the first and the last row that have values. */
struct edge_scan {
    size_t label_field;
    struct edge_row {
        bool is_present, is_balance_row;
        struct decimal stake;
        struct buf label;
    } rows[2];
};

static void record_edge_row(void *context, size_t, const struct row_schema *schema,
                            const struct row *row)
{
    struct edge_scan *scan = context;
    bool is_balance_row = row->problem_count && row->problems[0].reason == REASON_BALANCE_ROW;
    if (!row->has_values || (row->fate == FATE_DROPPED && !is_balance_row))
        return;
    struct edge_row *edge = &scan->rows[scan->rows[0].is_present];
    edge->is_present = true;
    edge->is_balance_row = is_balance_row;
    edge->stake = row_get_stake(schema, row)->number;
    edge->label.len = 0;
    buf_add_str(&edge->label, str_strip(cell_get_text(row->cells[scan->label_field])));
}

/* Returns true if the only balance row is the first or last row. If the amount of the opposite edge
 * row equals the sum of all other amounts, adds that row's label to `search->closing_labels`. */
static bool accept_single_opening_row(struct balance_search *search)
{
    struct infer_context *inference = search->inference;
    const struct pass_stats *dry_run = &inference->draft->dry_run;
    struct edge_scan scan = {.label_field = NONE};
    size_t field = 0;
    FOR_COLUMNS(inference, column) {
        if (column->rule && column->profile->balance_labels.counts.count)
            scan.label_field = field;
        field += column->rule != nullptr;
    }
    if (search->best.balance_row_count != 1 || dry_run->balances.count != 1 ||
        scan.label_field == NONE)
        return false;
    infer_scan_rows(inference, record_edge_row, &scan);
    const struct edge_row *other = &scan.rows[scan.rows[0].is_balance_row];
    bool is_edge = scan.rows[0].is_balance_row || scan.rows[1].is_balance_row;
    if (is_edge && other->label.len && other->stake.units && dry_run->rows[FATE_CLEAN] > 1 &&
        decimal_compare(decimal_add(other->stake, other->stake),
                        dry_run->balances.items[0].closing) == 0)
        json_append_text(search->closing_labels, buf_get_str(&other->label));
    buf_free(&scan.rows[0].label);
    buf_free(&scan.rows[1].label);
    return is_edge;
}

static bool accept_best_candidate(struct balance_search *search)
{
    const struct balance_candidate *best = &search->best;
    const struct balance_proof *proof = &search->inference->proof;
    if (best->column && best->column == proof->balance && proof->is_certain)
        return true;
    if (!search->trial_count || has_transactions_without_amounts(best))
        return false;
    if (best->match_count)
        return best->match_count >= best->break_count;
    if (!best->column)
        return search->closing_labels->child ? best->break_count == 1
                                             : accept_single_opening_row(search);
    return !best->break_count &&
           search->inference->draft->dry_run.data_rows <= MAX_UNPROVED_ROW_COUNT;
}

/* Removes the "drop_values" question of each column whose balance labels are all opening or closing
 * labels. */
static void remove_label_questions(struct infer_context *inference)
{
    FOR_COLUMNS(inference, column) {
        const struct frequency_table *labels = &column->profile->balance_labels;
        bool has_sides = labels->counts.count > 0;
        for (size_t i = 0; i < labels->counts.count; i++) {
            enum balance_side side;
            has_sides &= vocabulary_find_balance_label(labels->texts.keys.items[i], &side) && side;
        }
        const char *key = infer_format(inference, "%s.drop_values", column->name);
        for (cJSON *question = inference->questions->child; has_sides && question;
             question = question->next) {
            if (strcmp(json_get_text(question, "key"), key) == 0) {
                cJSON_Delete(cJSON_DetachItemViaPointer(inference->questions, question));
                break;
            }
        }
    }
}

static void apply_best_balance_candidate(struct balance_search *search)
{
    struct infer_context *inference = search->inference;
    struct balance_candidate *best = &search->best;
    best->keeps_rows = has_transactions_without_amounts(best);
    if (best->uses_labels)
        remove_label_questions(inference);
    search->is_best_compiled &= !best->uses_labels && !best->keeps_rows;
    write_rule(search, best);
    infer_add_row_finding(
        inference, "Balance check",
        best->column ? infer_format(inference, "by %s", best->column->name) : "opening to closing",
        best->break_count ? infer_format(inference, "it has %s",
                                         infer_format_plural(inference, best->break_count, "break"))
        : best->match_count ? "the amounts lead to every stated balance"
                            : "later files are checked against this one")
        ->warning = best->break_count > 0;
}

static void search_candidates(struct balance_search *search)
{
    const struct balance_proof *proof = &search->inference->proof;
    bool has_column = false;
    FOR_COLUMNS(search->inference, column) {
        if (column->type != TYPE_MONEY || !(column->roles & ROLE_BALANCE) || column->is_in_stake ||
            !inferred_column_get_count(column, FEATURE_NONZERO) ||
            (proof->is_certain && column != proof->balance) ||
            has_matches_without_breaks(&search->best))
            continue;
        has_column = true;
        evaluate_candidate_variants(
            search,
            (struct balance_candidate){.column = column, .is_liability = proof->orientation < 0});
    }
    struct balance_candidate labelled = search->best;
    labelled.uses_labels = true;
    if (!has_column && search->opening_labels->child && search->closing_labels->child)
        evaluate_candidate_variants(search, labelled);
    else if (search->opening_labels->child || (has_column && search->closing_labels->child))
        try_candidate(search, labelled, 1);
}

bool infer_balance_rule(struct infer_context *inference, const char *path, struct error *error)
{
    if (!inference->main_date || !json_get_member(inference->trailing_keys, "stake"))
        return true;
    struct balance_search search = {
        inference, path, error, cJSON_CreateArray(), cJSON_CreateArray(), .is_best_compiled = true};
    collect_labels(&search);
    search_candidates(&search);
    if (accept_best_candidate(&search)) {
        apply_best_balance_candidate(&search);
    } else if (json_get_member(inference->trailing_keys, "balance")) {
        cJSON_DeleteItemFromObjectCaseSensitive(inference->trailing_keys, "balance");
        search.is_best_compiled = false;
        if (search.best.break_count)
            infer_add_row_finding(inference, "Balance check", "none",
                                  "the balance does not follow from the amounts")
                ->warning = true;
    }
    cJSON_Delete(search.opening_labels);
    cJSON_Delete(search.closing_labels);
    return !search.has_failed &&
           (search.is_best_compiled || infer_run_rules(inference, path, error));
}
