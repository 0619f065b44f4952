/* keys.c - suggestions for missing lookup keys and duplicate keys. */
#include <stdlib.h>

#include "query/keepers/keepers.h"
#include "state/groups.h"
#include "suggest/suggestion_request.h"

enum {
    ZEROS_MAX = 18,                /* maximum count of leading zeros to restore */
    FUZZY_LOOKUP_KEYS_MAX = 20000, /* larger lookups are not searched for similar keys */
    KEY_MATCHES_MAX = 3,
    DISTINCT_ROWS_MAX = 20,
};

static bool is_digits(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!ascii_is_digit(text.ptr[i]))
            return false;
    return text.len > 0;
}

/* Returns the index of the first lookup on `request->column`, or NONE. */
static size_t find_lookup(const struct suggestion_request *request)
{
    for (size_t i = 0; i < request->rules->lookups.count; i++)
        if (lookup_has_plain_key(&request->rules->lookups.items[i]) &&
            request->rules->lookups.items[i].columns[0] == request->column->output)
            return i;
    return NONE;
}

typedef bool key_predicate(struct suggestion_request *request, struct str key);

/* Returns `value` with leading zeros adjusted to satisfy `predicate`. Returns an empty string
 * unless exactly one zero count satisfies `predicate`. */
static struct str restore_leading_zeros(struct suggestion_request *request, struct str value,
                                        key_predicate *predicate)
{
    struct str found = {};
    if (!is_digits(value))
        return found;
    while (value.len > 1 && value.ptr[0] == '0')
        value = str_slice(value, 1, value.len);
    struct str padded =
        str_from_cstr(request_format(request, "%0*d%.*s", ZEROS_MAX, 0, STR_ARG(value)));
    for (size_t from = 0; from <= ZEROS_MAX; from++) {
        struct str key = str_slice(padded, from, padded.len);
        if (!predicate(request, key))
            continue;
        if (found.len)
            return STR("");
        found = key;
    }
    return found;
}

static bool is_lookup_key(struct suggestion_request *request, struct str key)
{
    return dict_find_key(&request->rules->lookups.items[find_lookup(request)].keys, key) !=
           DICT_ABSENT;
}

static struct str restore_lookup_key(struct suggestion_request *request, struct str value)
{
    return restore_leading_zeros(request, value, is_lookup_key);
}

static bool matches_column_pattern(struct suggestion_request *request, struct str key)
{
    const struct spec_variant *variant = context_get_spec_variant(
        request->suggester, STR_BYTES(request->field), &request->column->spec);
    return variant->reader && !spec_variant_parse(variant, key).reason;
}

static struct str restore_pattern_key(struct suggestion_request *request, struct str value)
{
    return restore_leading_zeros(request, value, matches_column_pattern);
}

/* Returns the width to which `solve` pads the sampled values of `group`, or 0 if no value is padded
 * or the widths differ. Stores the first padded value's original text in `*example`. */
static size_t find_padding_width(struct suggestion_request *request, const struct group *group,
                                 target_resolver *solve, struct str *example)
{
    const struct group *requested_group = request->group;
    size_t count = group->value_count < SAMPLE_VALUES_MAX ? group->value_count : SAMPLE_VALUES_MAX;
    size_t width = 0;
    bool has_one_width = true;
    request->group = group;
    for (size_t i = 0; i < count; i++) {
        struct str value =
            request_get_value(request, groups_get_sample_index(i, count, group->value_count));
        size_t length = solve(request, value).len;
        if (length <= value.len)
            continue;
        has_one_width &= !width || width == length;
        *example = width ? *example : value;
        width = length;
    }
    request->group = requested_group;
    return has_one_width ? width : 0;
}

/* Returns true if padding to `width` would change a sampled clean value or a key of the column's
 * lookup. */
static bool has_valid_short_id(struct suggestion_request *request, size_t width)
{
    size_t lookup = find_lookup(request);
    if (lookup != NONE)
        LIST_EACH(key, request->rules->lookups.items[lookup].keys.keys)
            if (key->len < width && is_digits(*key))
                return true;
    for (size_t i = 0; i < request_sample_clean_rows(request); i++) {
        struct str id = context_get_clean_cell(request->suggester, i, request->field)->text;
        if (id.len < width && is_digits(id))
            return true;
    }
    return false;
}

/* Returns the width to which `solve` pads several values with the problem of `request->group`, or 0
 * if there is none or it would change a valid id. Each reason has only one `solve`. */
static size_t get_problem_padding_width(struct suggestion_request *request, target_resolver *solve)
{
    struct problem_evidence *problem = request_get_problem_evidence(request);
    if (problem && !problem->has_padding_width && problem->group.value_count > 1) {
        size_t width = find_padding_width(request, &problem->group, solve, &(struct str){});
        problem->padding_width = has_valid_short_id(request, width) ? 0 : width;
        problem->has_padding_width = !request->failed;
    }
    return problem ? problem->padding_width : 0;
}

/* Suggests "pad" if several values of the column lack leading zeros and need the same width. */
static void suggest_pad_width(struct suggestion_request *request, target_resolver *solve,
                              const char *match_target, bool is_guess)
{
    enum value_type type = request->column->spec.type;
    struct str example = {};
    size_t width = type == TYPE_ID || type == TYPE_TEXT
                       ? find_padding_width(request, request->group, solve, &example)
                       : 0;
    if (!width || get_problem_padding_width(request, solve) != width)
        return;
    struct decision decisions[] = {
        request_make_set_decision(request, "type", "id"),
        request_make_set_decision(request, "pad", request_format(request, "%zu", width))};
    buf_printf(&request->evidence,
               "%s would be %s, which matches %s. Spreadsheets drop leading zeros.", example.ptr,
               solve(request, example).ptr, match_target);
    request_add_suggestion(
        request, request_format(request, "Pad %s to %zu digits", request->column->name, width),
        is_guess, decisions + (type == TYPE_ID), COUNT_OF(decisions) - (type == TYPE_ID));
}

static void suggest_zero_padding(struct suggestion_request *request, target_resolver *solve,
                                 const char *match_target, bool is_guess)
{
    suggest_pad_width(request, solve, match_target, is_guess);
    if (request->group->value_count > 1) {
        buf_printf(&request->evidence, "With other leading zeros, these match %s: ", match_target);
        request_suggest_mappings(request, solve, "by restoring zeros", is_guess);
        request->evidence.len = 0;
        return;
    }
    struct str value = request->values[0];
    struct str key = solve(request, value);
    if (!key.len)
        return;
    struct decision decision = request_make_map_decision(request, value, key, nullptr);
    buf_printf(&request->evidence, "%s matches %s. Spreadsheets drop leading zeros.",
               decision.value, match_target);
    const char *title = request_format(request, "%s → %s", value.ptr, decision.value);
    request_add_suggestion(request, title, is_guess, &decision, 1)->short_label = decision.value;
}

void suggest_leading_zeros(struct suggestion_request *request)
{
    /* Always a guess: the pattern determines the width, but the missing digit may be nonzero. */
    if (request->column->spec.type == TYPE_ID)
        suggest_zero_padding(request, restore_pattern_key, "the pattern", true);
}

void suggest_lookup_key(struct suggestion_request *request)
{
    size_t number = find_lookup(request);
    if (number == NONE || type_is_number(request->column->spec.type) ||
        request->column->spec.gives_factor)
        return;
    const struct lookup_rule *lookup = &request->rules->lookups.items[number];
    suggest_zero_padding(request, restore_lookup_key, lookup->table_name, false);
    if (request->group->value_count > 1 || is_digits(request->values[0]) ||
        lookup->keys.keys.count > FUZZY_LOOKUP_KEYS_MAX)
        return;
    struct spelling_match matches[KEY_MATCHES_MAX];
    size_t count =
        fuzzy_matcher_suggest_targets(context_get_lookup_matcher(request->suggester, number),
                                      request->values[0], matches, KEY_MATCHES_MAX);
    /* Keys that differ by one letter are often both valid, and the table may be outdated. */
    request_suggest_spellings(request, matches, count,
                              count && str_equal_caseless(matches[0].target, request->values[0]));
}

void suggest_lookup_keep_rule(struct suggestion_request *request)
{
    static const char *const keeps[] = {"first", "last"};
    size_t number = find_lookup(request);
    for (size_t i = 0; number != NONE && i < COUNT_OF(keeps); i++) {
        const char *table = request->rules->lookups.items[number].table_name;
        buf_printf(&request->evidence,
                   "%s has rows for \"%s\" that disagree. It is best to correct it.", table,
                   request_truncate_text(request, request->values[0]));
        request_add_single_suggestion(
            request, request_format(request, "Use the %s of such rows in %s", keeps[i], table),
            true,
            (struct decision){.kind = DECISION_SET,
                              .key = request_format(request, "lookups.%zu.keep", number + 1),
                              .value = keeps[i]});
    }
}

static void compare_row_with_keeper(struct suggestion_request *request, const struct row *row,
                                    struct duplicate_comparison *comparison)
{
    int64_t delivery = request->suggester->run->delivery->number;
    struct delivery_row pair[] = {{delivery, row->location}, {delivery, {}}};
    for (size_t i = 0; i < row->problem_count; i++)
        if (row->problems[i].reason == REASON_DUPLICATE)
            pair[1].location = row->problems[i].other;
    if (!pair[1].location.line || row->problem_count > 1 || !row->has_key)
        return;
    request->failed = !duplicate_comparison_read(request->suggester->run, pair, COUNT_OF(pair),
                                                 comparison, request->error);
    bool differ = false;
    for (size_t i = 0; i < comparison->column_count; i++)
        differ |= comparison->differs[i];
    request->suggester->retries.compared_count++;
    request->suggester->retries.identical_count += !differ;
}

/* Samples all quarantined duplicates into `request->suggester->retries`, not only `request->group`,
 * because the setting applies to every key. */
static void sample_quarantined_duplicates(struct suggestion_request *request)
{
    struct index *index = request->suggester->run->index;
    struct group_query query = {
        .level = LEVEL_REASON, .fate = FATE_QUARANTINED, .reason = REASON_DUPLICATE};
    struct group_list list = {};
    struct group all;
    struct duplicate_comparison comparison = {};
    const struct group *requested_group = request->group;
    const struct row *row;
    request->suggester->retries.sampled = true;
    request->failed = !index_list_groups(index, &query, &list, request->error) ||
                      (list.count && !index_read_group(index, group_list_get_id(&list, 0),
                                                       &request->out->arena, &all, request->error));
    request->group = &all;
    for (size_t i = 0; list.count && !request->failed && i < request_get_row_count(request) &&
                       (row = request_read_sample_row(request, i));
         i++)
        compare_row_with_keeper(request, row, &comparison);
    request->group = requested_group;
    duplicate_comparison_free(&comparison);
    free(list.ids);
}

void suggest_duplicate_drop(struct suggestion_request *request)
{
    const struct dedupe_rule *dedupe = &request->rules->dedupe;
    const struct retry_sample *retries = &request->suggester->retries;
    if (request->group->fate != FATE_QUARANTINED || dedupe->losers != FATE_QUARANTINED)
        return;
    if (!retries->sampled)
        sample_quarantined_duplicates(request);
    if (!retries->compared_count)
        return;
    struct decision decisions[2] = {
        {.kind = DECISION_SET, .key = "dedupe.losers", .value = "drop"}};
    size_t count = 1;
    if (retries->identical_count < retries->compared_count) {
        buf_printf(
            &request->evidence,
            "Of %zu compared with the row that was kept, %zu would be lost though different. "
            "\"rowcall keepers\" shows what each keeper rule means in money.",
            retries->compared_count, retries->compared_count - retries->identical_count);
        request_add_suggestion(request, "Drop every row that loses to another", true, decisions,
                               count);
        return;
    }
    /* Only a sample was compared. Unsetting the keeper rule ensures that no differing row is
     * dropped. */
    if (dedupe->keep)
        decisions[count++] = (struct decision){.kind = DECISION_UNSET, .key = "dedupe.keep"};
    buf_printf(
        &request->evidence,
        "Each one compared (%zu) is identical to the row that was kept. Rows that share a key "
        "but differ would all be quarantined.",
        retries->compared_count);
    request_add_suggestion(request, "Drop identical retries", false, decisions, count);
}

/* Suggests a DECISION_PREFER if `request->group` has one row and that row conflicts with another
 * delivery. Returns whether the group's first row has such a conflict. */
static bool suggest_published_row_replacement(struct suggestion_request *request)
{
    const struct row *row = request_read_sample_row(request, 0);
    const char *other = row && row->problem_count
                            ? row->problems[row->problem_count - 1].other_description
                            : nullptr;
    if (!other || request->group->row_count > 1)
        return other != nullptr;
    struct row_location *location = arena_calloc(&request->out->arena, 1, sizeof *location);
    *location = row->location;
    buf_printf(&request->evidence, "This row has the key of %s, but other values.", other);
    request_add_single_suggestion(
        request, "Replace the earlier row with this one", true,
        (struct decision){.kind = DECISION_PREFER,
                          .rows = {.locations = location, .location_count = 1}});
    return true;
}

static void suggest_keep_settings(struct suggestion_request *request)
{
    keeper_rule_list rules = {};
    keepers_list_rules(request->rules, &request->out->arena, &rules);
    for (size_t i = 0; i < rules.count; i++) {
        const struct keeper_rule *rule = &rules.items[i];
        if (rule->is_current || (rule->by && !rule->by_date))
            continue;
        buf_add_cstr(
            &request->evidence,
            "These rows share a key but differ, and the file does not show which is right. "
            "\"rowcall keepers\" shows what each rule means in money.");
        request_add_suggestion(request, request_format(request, "Keep the %s", rule->description),
                               true, rule->decisions, rule->decision_count);
    }
    free(rules.items);
}

/* Suggests a DECISION_DISTINCT if `request->group` has one key and at most DISTINCT_ROWS_MAX
 * rows. */
static void suggest_distinct_rows(struct suggestion_request *request)
{
    const struct group *group = request->group;
    if (group->value_count > 1 || group->member_count > DISTINCT_ROWS_MAX)
        return;
    struct row_location *locations =
        arena_calloc(&request->out->arena, group->member_count, sizeof *locations);
    for (size_t i = 0; i < group->member_count && !request->failed; i++)
        request->failed = !index_read_member(request->suggester->run->index, group, i,
                                             &locations[i], request->error);
    buf_add_cstr(&request->evidence, "Right if these are separate records that share a key.");
    request_add_single_suggestion(
        request, "Keep all: they are distinct", true,
        (struct decision){.kind = DECISION_DISTINCT,
                          .rows = {.locations = locations, .location_count = group->member_count}});
}

void suggest_keeper_rule(struct suggestion_request *request)
{
    if (!request->rules->dedupe.key_count)
        return;
    /* No keeper rule applies to a row that another delivery published. */
    if (!suggest_published_row_replacement(request) && !request->rules->dedupe.keep)
        suggest_keep_settings(request);
    suggest_distinct_rows(request);
}
