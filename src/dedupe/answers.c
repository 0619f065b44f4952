#include "dedupe/answers.h"

#include <stdlib.h>

#include "base/sort.h"

struct answer_group {
    int64_t id; /* of the decision */
    enum row_action action;
    size_t parent; /* union-find link between "same" groups that share a row */
};

/* Assigns an index to each group of each decision, in order of first occurrence. */
struct group_table {
    struct dict labels;
    LIST(struct answer_group) groups;
    struct buf label;
};

static size_t add_group(struct group_table *table, const struct row_decision *row)
{
    table->label.len = 0;
    buf_add_bytes(&table->label, &row->id, sizeof row->id);
    buf_add_cstr(&table->label, row->column);
    size_t number = dict_add_key(&table->labels, buf_get_str(&table->label));
    if (number == table->groups.count)
        *LIST_ADD(table->groups) = (struct answer_group){row->id, row->action, number};
    return number;
}

static void free_group_table(struct group_table *table)
{
    dict_free(&table->labels);
    free(table->groups.items);
    buf_free(&table->label);
}

/* One row of `job->answers`, in the linked list of its fingerprint. */
struct answer_entry {
    size_t group;
    size_t next; /* or NONE */
};

struct answer_index {
    struct dict fingerprints;
    LIST(size_t) first_entries; /* indexed like `fingerprints` */
    struct answer_entry *entries;
};

struct answer_index *answer_index_new(const struct job *job)
{
    struct answer_index *index = mem_calloc(1, sizeof *index);
    struct group_table table = {};
    index->entries = mem_calloc(job->answer_count + 1, sizeof *index->entries);
    for (size_t i = 0; i < job->answer_count; i++) {
        size_t number = dict_add_key(&index->fingerprints, STR_BYTES(job->answers[i].fingerprint));
        if (number == index->first_entries.count)
            *LIST_ADD(index->first_entries) = NONE;
        index->entries[i] = (struct answer_entry){add_group(&table, &job->answers[i]),
                                                  index->first_entries.items[number]};
        index->first_entries.items[number] = i;
    }
    free_group_table(&table);
    return index;
}

void answer_index_free(struct answer_index *index)
{
    dict_free(&index->fingerprints);
    free(index->first_entries.items);
    free(index->entries);
    free(index);
}

static size_t find_first_entry(const struct answer_index *index, uint64_t fingerprint)
{
    size_t number = dict_find_key(&index->fingerprints, STR_BYTES(fingerprint));
    return number == DICT_ABSENT ? NONE : index->first_entries.items[number];
}

bool answer_index_has_row(const struct answer_index *index, uint64_t fingerprint)
{
    return find_first_entry(index, fingerprint) != NONE;
}

size_t answer_index_find_pair(const struct answer_index *index, uint64_t a, uint64_t b)
{
    const struct answer_entry *entries = index->entries;
    for (size_t i = find_first_entry(index, a); i != NONE; i = entries[i].next)
        for (size_t j = find_first_entry(index, b); j != NONE; j = entries[j].next)
            if (i != j && entries[i].group == entries[j].group)
                return i;
    return NONE;
}

/* An input row that belongs to a group. */
struct group_member {
    struct row_location location;
    size_t group; /* NONE if a later "distinct" decision has removed the row from a "same" group */
    const struct row_decision *decision; /* null if matched by fingerprint */
};

struct matched_record {
    struct row_location location;
    uint64_t fingerprint;
};

struct answer_context {
    const struct plan *plan;
    struct applied_answers *answers;
    struct group_table table;
    LIST(struct group_member) members;

    struct dict located_ids; /* ids of the decisions that apply by location */
    struct answer_index *index;
    bool *is_matched; /* indexed like `job->answers` */
    LIST(struct matched_record) block_matches[PIPELINE_SLOTS_MAX];

    struct dict first_key_indexes; /* (group, dedupe key) of the rows of "distinct" groups */
    LIST(struct row_location) first_key_locations;
    struct buf scratch;
    struct buf candidates;
};

static void add_flags(struct applied_answers *answers, struct row_location location, unsigned flags)
{
    size_t index = dict_add_key(&answers->locations, STR_BYTES(location));
    if (index == answers->flags.count)
        *LIST_ADD(answers->flags) = 0;
    answers->flags.items[index] |= flags;
}

unsigned applied_answers_get_flags(const struct applied_answers *answers,
                                   struct row_location location)
{
    size_t index = answers->flags.count ? dict_find_key(&answers->locations, STR_BYTES(location))
                                        : DICT_ABSENT;
    return index == DICT_ABSENT ? 0 : answers->flags.items[index];
}

static void add_located_members(struct answer_context *context)
{
    const struct job *job = context->plan->job;
    for (const struct row_decision *row = job->decisions;
         job->decision_count && row < job->decisions + job->decision_count; row++) {
        if (row_decision_overrides_published(row))
            add_flags(context->answers, row->location, CANDIDATE_OVERRIDES_PUBLISHED);
        if (row->action != ROW_SAME && row->action != ROW_DISTINCT && row->action != ROW_REPLACE)
            continue;
        dict_add_key(&context->located_ids, STR_BYTES(row->id));
        *LIST_ADD(context->members) =
            (struct group_member){row->location, add_group(&context->table, row), row};
    }
}

static bool is_fingerprint_only_answer(const struct answer_context *context,
                                       const struct row_decision *answer)
{
    return dict_find_key(&context->located_ids, STR_BYTES(answer->id)) == DICT_ABSENT;
}

static bool match_block_records(void *opaque, size_t, size_t slot, const struct block *block,
                                struct record_reader *reader, struct error *error)
{
    struct answer_context *context = opaque;
    struct record record;
    context->block_matches[slot].count = 0;
    while (block_has_more_records(block, reader)) {
        if (!block_scan_read_record(reader, &record, error))
            return false;
        uint64_t fingerprint = row_compute_fingerprint(&(struct row){.record = &record});
        if (answer_index_has_row(context->index, fingerprint))
            *LIST_ADD(context->block_matches[slot]) =
                (struct matched_record){{block->file, record.start.line}, fingerprint};
    }
    return true;
}

/* Assigns each record of the block in `slot` to one unmatched row of each group that applies by
 * fingerprint. A decision on two identical rows therefore does not apply to a third. */
static bool add_fingerprint_members(void *opaque, size_t slot, struct error *)
{
    struct answer_context *context = opaque;
    const struct answer_entry *entries = context->index->entries;
    LIST_EACH(match, context->block_matches[slot]) {
        size_t previous_group = NONE;
        for (size_t i = find_first_entry(context->index, match->fingerprint); i != NONE;
             i = entries[i].next) {
            const struct row_decision *answer = &context->plan->job->answers[i];
            if (context->is_matched[i] || entries[i].group == previous_group ||
                !is_fingerprint_only_answer(context, answer))
                continue;
            context->is_matched[i] = true;
            previous_group = entries[i].group;
            *LIST_ADD(context->members) =
                (struct group_member){match->location, add_group(&context->table, answer), nullptr};
        }
    }
    return true;
}

static bool find_fingerprint_members(struct answer_context *context, struct block_scan *scan,
                                     struct error *error)
{
    const struct job *job = context->plan->job;
    bool has_remembered = false;
    for (size_t i = 0; i < job->answer_count && !has_remembered; i++)
        has_remembered = is_fingerprint_only_answer(context, &job->answers[i]);
    if (!has_remembered)
        return true;
    const struct block_scan_task task = {.stage = "Finding answered duplicates",
                                         .file_count = job->input_count,
                                         .context = context,
                                         .process = match_block_records,
                                         .ordered_stages = {add_fingerprint_members}};
    context->index = answer_index_new(job);
    context->is_matched = mem_calloc(job->answer_count, sizeof *context->is_matched);
    bool ok = block_scan_run(scan, &task, error);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++)
        free(context->block_matches[i].items);
    free(context->is_matched);
    answer_index_free(context->index);
    return ok;
}

static uint64_t get_member_sort_key(const void *context, uint32_t index)
{
    return row_location_get_sort_key(((const struct group_member *)context)[index].location);
}

static void sort_members(struct answer_context *context)
{
    size_t count = context->members.count;
    uint32_t *order = sort_new_index_array(count);
    sort_by_key(order, count, get_member_sort_key, context->members.items);
    struct group_member *sorted = mem_calloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = context->members.items[order[i]];
    free(order);
    free(context->members.items);
    context->members.items = sorted;
    context->members.capacity = count;
}

/* Returns the index after the last member that has the location of the member at `start`. */
static size_t find_row_end(const struct answer_context *context, size_t start)
{
    const struct group_member *members = context->members.items;
    size_t end = start + 1;
    while (end < context->members.count &&
           row_location_equal(members[end].location, members[start].location))
        end++;
    return end;
}

static bool has_action(const struct answer_context *context, const struct group_member *member,
                       enum row_action action)
{
    return member->group != NONE && context->table.groups.items[member->group].action == action;
}

static size_t find_root_group(struct answer_group *groups, size_t group)
{
    while (groups[group].parent != group)
        group = groups[group].parent = groups[groups[group].parent].parent;
    return group;
}

/* Merges the "same" groups of the members [`start`, `end`), which belong to one row. The row is
 * first removed from a "same" group if a later "distinct" group contains both the row and an
 * earlier row of that "same" group. `seen_pairs` records the pairs of groups that share a row. */
static void join_row_groups(struct answer_context *context, size_t start, size_t end,
                            struct dict *seen_pairs)
{
    struct group_member *members = context->members.items;
    struct answer_group *groups = context->table.groups.items;
    size_t first_group = NONE;
    for (size_t i = start; i < end; i++) {
        for (size_t j = start; j < end && has_action(context, &members[i], ROW_SAME); j++) {
            const size_t pair[] = {members[i].group, members[j].group};
            size_t known_count = seen_pairs->keys.count;
            if (has_action(context, &members[j], ROW_DISTINCT) &&
                groups[pair[1]].id > groups[pair[0]].id &&
                dict_add_key(seen_pairs, STR_BYTES(pair)) < known_count)
                members[i].group = NONE;
        }
        if (!has_action(context, &members[i], ROW_SAME))
            continue;
        if (first_group == NONE)
            first_group = find_root_group(groups, members[i].group);
        groups[find_root_group(groups, members[i].group)].parent = first_group;
    }
}

/* Exempts `row` from the dedupe rule if another row of the "distinct" `group` has the same key. */
static void add_distinct_row(struct answer_context *context, size_t group, const struct row *row)
{
    context->scratch.len = 0;
    buf_add_bytes(&context->scratch, &group, sizeof group);
    buf_add_str(&context->scratch, row->key);
    size_t index = dict_add_key(&context->first_key_indexes, buf_get_str(&context->scratch));
    if (index == context->first_key_locations.count) {
        *LIST_ADD(context->first_key_locations) = row->location;
        return;
    }
    add_flags(context->answers, context->first_key_locations.items[index], CANDIDATE_DISTINCT);
    add_flags(context->answers, row->location, CANDIDATE_DISTINCT);
}

static void apply_row_answers(struct answer_context *context, size_t start, size_t end,
                              const struct row *row)
{
    const struct row_decision *replacement = nullptr;
    size_t same_group = NONE;
    for (size_t i = start; i < end; i++) {
        const struct group_member *member = &context->members.items[i];
        if (member->decision && member->decision->action == ROW_REPLACE) {
            replacement = member->decision;
        } else if (has_action(context, member, ROW_SAME)) {
            same_group = find_root_group(context->table.groups.items, member->group);
        } else if (has_action(context, member, ROW_DISTINCT) && row->has_values) {
            add_distinct_row(context, member->group, row);
            if (member->decision && member->decision->reason)
                add_flags(context->answers, row->location,
                          CANDIDATE_DISTINCT | CANDIDATE_OVERRIDES_PUBLISHED);
        }
    }
    if (replacement && replacement->fingerprint == row_compute_fingerprint(row)) {
        *LIST_ADD(context->answers->replaced_rows) = replacement;
        add_flags(context->answers, row->location, CANDIDATE_SUPERSEDED);
    } else if (same_group != NONE) {
        struct duplicate_candidate candidate = duplicate_candidate_make(context->plan, row);
        duplicate_candidate_write(&context->candidates, &candidate, STR_BYTES(same_group));
        duplicate_candidate_write_payload(&context->candidates, context->plan, &candidate, row);
    }
}

static bool read_member_rows(struct answer_context *context, struct cleaner *cleaner,
                             struct record_reader *reader, struct error *error)
{
    struct dict seen_pairs = {};
    for (size_t start = 0; start < context->members.count; start = find_row_end(context, start))
        join_row_groups(context, start, find_row_end(context, start), &seen_pairs);
    dict_free(&seen_pairs);
    size_t file = NONE;
    for (size_t start = 0; start < context->members.count; start = find_row_end(context, start)) {
        struct row_location location = context->members.items[start].location;
        const struct source *source = &context->plan->sources[location.file];
        if (file != location.file && !record_reader_seek(reader, source, source->first, 0, error))
            return false;
        file = location.file;
        if (!record_reader_skip_to_line(reader, location.line, error))
            return false;
        /* After a rule change, no record may start at `location`. */
        struct record_position position = record_reader_get_position(reader);
        if (position.offset >= source->size || position.line != location.line)
            continue;
        if (!cleaner_process_next_record(cleaner, location.file, reader, nullptr, error))
            return false;
        if (cleaner->row.has_values && cleaner->row.fate != FATE_DROPPED)
            apply_row_answers(context, start, find_row_end(context, start), &cleaner->row);
    }
    return true;
}

static void resolve_same_groups(struct answer_context *context)
{
    struct applied_answers *answers = context->answers;
    struct dedupe_rule rule = context->plan->rules->dedupe;
    rule.keep = rule.keep == KEEP_UNSTATED ? KEEP_FIRST : rule.keep;
    rule.scope = DEDUPE_ALL_ROWS;
    answers->resolver = (struct duplicate_resolver){.dedupe = &rule, .ignores_conflicts = true};
    duplicate_resolver_process_candidates(&answers->resolver, buf_get_str(&context->candidates));
    answers->resolver.dedupe = nullptr;
    LIST_EACH(result, answers->resolver.results) {
        add_flags(answers, result->location, CANDIDATE_SUPERSEDED);
        add_flags(answers, result->other, CANDIDATE_GROUP_KEEPER);
    }
}

bool answers_apply(struct block_scan *scan, struct cleaner *cleaner,
                   struct applied_answers *answers, struct error *error)
{
    struct answer_context context = {.plan = cleaner->plan, .answers = answers};
    add_located_members(&context);
    bool ok = find_fingerprint_members(&context, scan, error);
    if (ok && context.members.count) {
        sort_members(&context);
        ok = read_member_rows(&context, cleaner, scan->readers[0], error);
    }
    if (ok && context.candidates.len)
        resolve_same_groups(&context);
    free_group_table(&context.table);
    free(context.members.items);
    dict_free(&context.located_ids);
    dict_free(&context.first_key_indexes);
    free(context.first_key_locations.items);
    buf_free(&context.scratch);
    buf_free(&context.candidates);
    return ok;
}

void applied_answers_free(struct applied_answers *answers)
{
    dict_free(&answers->locations);
    free(answers->flags.items);
    free(answers->replaced_rows.items);
    duplicate_resolver_free(&answers->resolver);
}
