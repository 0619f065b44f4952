#include "state/across.h"

#include "base/file.h"
#include "state/run.h"
#include "store/workspace/input_copy.h"

/* Sets `info->matches` to the delivery of each run that `run` was compared with. */
static bool assume_all_deliveries_match(struct workspace *workspace, const struct history *history,
                                        const struct journal_run *run, struct across_run_info *info,
                                        struct arena *arena, struct error *error)
{
    struct run_sources sources = {};
    if (!run->staged_directory &&
        !journal_read_run_sources(workspace->journal, run->number, arena, &sources, error))
        return false;
    for (size_t i = 0; i < sources.across.count; i++) {
        const struct journal_run *compared = &history->runs[sources.across.items[i] - 1];
        if (!compared->pruned)
            *ARENA_LIST_ADD(arena, info->matches) = compared->delivery;
    }
    return true;
}

const struct across_run_info *across_get_run_info(struct workspace *workspace,
                                                  const struct history *history,
                                                  const struct journal_run *run,
                                                  struct across_run_info *cache,
                                                  struct arena *arena, struct error *error)
{
    struct across_run_info *info =
        cache ? &cache[run->number - 1] : arena_calloc(arena, 1, sizeof *info);
    /* A missing run directory is reported separately, as the hold `altered`. */
    if (info->is_loaded || run->pruned ||
        !file_exists(run_job_get_directory(workspace, run, arena)))
        return info;
    struct report *report = run_load_report(workspace, run, error);
    if (!report)
        return nullptr;
    LIST_EACH(output, report->outputs)
        info->header_hash = str_hash_with_seed(info->header_hash, str_from_cstr(output->name));
    /* Version 0.1.0 did not report matches. */
    info->is_loaded = report->dedupe && report->dedupe->matched_deliveries.items;
    if (info->is_loaded) {
        LIST_EACH(match, report->dedupe->matched_deliveries)
            if (*match && *match <= history->delivery_count)
                *ARENA_LIST_ADD(arena, info->matches) = (int64_t)*match;
    } else {
        info->is_loaded = assume_all_deliveries_match(workspace, history, run, info, arena, error);
    }
    report_free(report);
    return info->is_loaded ? info : nullptr;
}

static bool is_delivery_published(const struct journal_delivery *delivery)
{
    return delivery->current && !delivery->current->held;
}

/* Returns the number of the first run of `delivery`, or 0 if it has none. */
static int64_t find_first_run(const struct history *history, int64_t delivery)
{
    for (size_t i = 0; i < history->run_count; i++)
        if (history->runs[i].delivery == delivery)
            return history->runs[i].number;
    return 0;
}

int64_t across_find_window_start(const struct history *history, struct across_range range)
{
    size_t index = (size_t)range.first_delivery - 1;
    for (size_t found = 0; index > 0 && found < range.window_size;)
        found += is_delivery_published(&history->deliveries[--index]);
    return (int64_t)index + 1;
}

bool across_select_runs(struct workspace *workspace, const struct history *history,
                        struct across_range range, struct across_run_info *cache,
                        struct arena *arena, struct id_list *runs, struct error *error)
{
    *runs = (struct id_list){};
    if (!range.window_size)
        return true;
    const struct journal_delivery *deliveries = history->deliveries;
    size_t window_start = (size_t)across_find_window_start(history, range) - 1;
    bool *selected = arena_calloc(arena, history->delivery_count + 1, sizeof *selected);
    for (size_t i = window_start; window_start > 0 && i < (size_t)range.last_delivery; i++) {
        if (!deliveries[i].current)
            continue;
        const struct across_run_info *info =
            across_get_run_info(workspace, history, deliveries[i].current, cache, arena, error);
        if (!info)
            return false;
        LIST_EACH(match, info->matches)
            selected[*match] = true;
    }
    int64_t window_first_run = find_first_run(history, (int64_t)window_start + 1);
    int64_t *numbers = arena_calloc(arena, history->delivery_count, sizeof *numbers);
    runs->items = numbers;
    for (size_t i = 0; i < history->delivery_count; i++)
        if (deliveries[i].number != range.first_delivery && deliveries[i].current &&
            (selected[i + 1] || deliveries[i].current->number >= window_first_run))
            numbers[runs->count++] = deliveries[i].current->number;
    return true;
}

/* Sets `*unaltered` if the clean.csv of `run` is unchanged. To limit I/O, the file is hashed only
 * if its size or modification time differs from `run->clean_fingerprint`. */
static bool check_run_unaltered(const struct workspace *workspace, const struct journal_run *run,
                                bool *unaltered, struct arena *arena, struct error *error)
{
    struct copied_file file = {.from = run_job_get_clean_path(workspace, run, arena)};
    *unaltered = run->pruned || run->held ||
                 strcmp(input_get_fingerprint(file.from, arena), run->clean_fingerprint) == 0;
    if (*unaltered)
        return true;
    if (!input_hash_files(&file, 1, error))
        return false;
    *unaltered = strcmp(file.sha256, run->clean_sha256) == 0;
    return true;
}

bool across_remove_altered_runs(const struct workspace *workspace, const struct history *history,
                                struct across_run_info *cache, struct id_list *runs,
                                struct id_list *altered, struct arena *arena, struct error *error)
{
    struct id_list all_runs = *runs;
    int64_t *valid_numbers = arena_calloc(arena, all_runs.count, sizeof *valid_numbers);
    int64_t *altered_numbers = arena_calloc(arena, all_runs.count, sizeof *altered_numbers);
    *runs = (struct id_list){valid_numbers, 0};
    *altered = (struct id_list){altered_numbers, 0};
    for (size_t i = 0; i < all_runs.count; i++) {
        int64_t index = all_runs.items[i] - 1;
        bool unaltered = cache && cache[index].is_unaltered;
        if (!unaltered &&
            !check_run_unaltered(workspace, &history->runs[index], &unaltered, arena, error))
            return false;
        if (cache)
            cache[index].is_unaltered = unaltered;
        *(unaltered ? &valid_numbers[runs->count++] : &altered_numbers[altered->count++]) =
            all_runs.items[i];
    }
    return true;
}

const char *across_format_hold_key(enum hold_kind kind, struct str checksums, struct arena *arena)
{
    char sha256[SHA256_HEX_SIZE];
    digest_hash_bytes(checksums, sha256);
    return arena_format_text(arena, "%s %s", hold_kind_get_name(kind), sha256);
}

void across_add_matched_deliveries(struct report *report, const struct report *superseded_report,
                                   bool *matched, size_t delivery_count)
{
    struct report_dedupe *dedupe = report->dedupe;
    if (!dedupe || !dedupe->across)
        return;
    if (superseded_report && superseded_report->dedupe)
        LIST_EACH(match, superseded_report->dedupe->matched_deliveries)
            if (*match <= delivery_count)
                matched[*match] = true;
    dedupe->matched_deliveries.items = arena_calloc(&report->arena, 1, sizeof(uint64_t));
    for (size_t delivery = 1; delivery <= delivery_count; delivery++)
        if (matched[delivery])
            *ARENA_LIST_ADD(&report->arena, dedupe->matched_deliveries) = delivery;
}

static const cJSON *find_column_entry(const cJSON *document, const char *name)
{
    JSON_EACH(entry, json_get_member(document, "columns"))
        if (strcmp(json_get_text(entry, "name"), name) == 0)
            return entry;
    return nullptr;
}

/* A rules bundle and its parsed rules file. */
struct rules_version {
    const struct bundle *bundle;
    cJSON *document;
};

/* Returns whether the column at `column_index` and its mapping table, currency column and sign
 * column are equal in `old` and `current`. */
static bool is_same_column(const struct rules_version *old, const struct rules_version *current,
                           const struct rules *rules, size_t column_index)
{
    const struct column_rule *key_column = &rules->columns.items[column_index];
    const size_t indexes[] = {column_index, key_column->currency_column, key_column->sign_column};
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        if (indexes[i] == NONE)
            continue;
        const struct column_rule *column = &rules->columns.items[indexes[i]];
        if (!cJSON_Compare(find_column_entry(old->document, column->name),
                           find_column_entry(current->document, column->name), true) ||
            (column->map_name &&
             !bundle_has_same_table(old->bundle, current->bundle, column->map_name)))
            return false;
    }
    return true;
}

void across_compare_rules(struct earlier_delivery *earlier, const struct bundle *old_bundle,
                          const struct bundle *bundle, const struct rules *rules)
{
    struct rules_version old = {old_bundle, bundle_parse_rules(old_bundle)};
    struct rules_version current = {bundle, bundle_parse_rules(bundle)};
    const cJSON *old_sheet = json_get_member(json_get_member(old.document, "input"), "sheet");
    const cJSON *sheet = json_get_member(json_get_member(current.document, "input"), "sheet");
    earlier->sheet_changed = old_sheet && sheet && !cJSON_Compare(old_sheet, sheet, true);
    earlier->rules_changed = !bundle_has_same_content(old_bundle, bundle);
    for (size_t i = 0; i < rules->dedupe.key_count && !earlier->key_changed; i++) {
        const struct output_column *output = &rules->outputs.items[rules->dedupe.key[i]];
        earlier->key_changed = output->kind <= OUTPUT_RAW
                                   ? !is_same_column(&old, &current, rules, output->owner)
                                   : earlier->rules_changed;
    }
    cJSON_Delete(old.document);
    cJSON_Delete(current.document);
}
