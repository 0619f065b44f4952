/* duplicates.c - resolves the decisions about duplicates, whose rows may be in several
 * deliveries. */
#include <inttypes.h>
#include <stdlib.h>

#include "decide/decide_internal.h"
#include "dedupe/keeper_rule.h"
#include "dedupe/row_description.h"

enum {
    LISTED_ROWS_MAX = 5
};

/* A row of a set, with its state in the current run of its delivery. */
struct set_member {
    size_t set;
    struct delivery_row row;
    const struct job_input *input;
    uint64_t fingerprint;
    enum fate fate;
    bool is_published;
    bool is_dropped_by_decision;
    bool is_replaced; /* by a row of another delivery; implies `is_dropped_by_decision` */
    struct currency_amount stake; /* `currency` is null if the row has no stake */
    /* The row that this row duplicates or conflicts with; line 0 if there is none. */
    struct delivery_row duplicate;
    enum reason duplicate_reason;
    struct str key;
};

typedef LIST(struct set_member) member_list;

struct answer_resolver {
    struct run *run;
    struct arena *arena;
    struct resolved_decision *resolved;
    member_list members;
    struct dict other_checksums; /* indexed like `resolved->other_inputs` */
    size_t set_count;
};

static bool report_member_error(struct answer_resolver *resolver, const struct set_member *member,
                                const char *message, struct error *error)
{
    struct buf location = {};
    delivery_rows_describe(&location, resolver->run, member->row);
    return error_set(error, STATUS_USAGE, "The row at %s %s",
                     arena_consume_buf(resolver->arena, &location), message);
}

static bool read_member(struct answer_resolver *resolver, struct delivery_row target,
                        struct set_member *member, struct error *error)
{
    struct run *owner = delivery_rows_get_run(resolver->run, target.delivery, error);
    const struct row *row = owner ? run_rows_read(owner->rows, target.location, error) : nullptr;
    if (!row)
        return false;
    const struct amount *stake = row_get_stake(run_rows_get_schema(owner->rows), row);
    *member = (struct set_member){.row = {target.delivery, row->location},
                                  .input = &owner->job.inputs[row->location.file],
                                  .fingerprint = row_compute_fingerprint(row),
                                  .fate = row->fate,
                                  .is_published = row->fate == FATE_CLEAN && !owner->record->held};
    if (!row->has_values)
        return report_member_error(resolver, member,
                                   "has no cells to compare. Name a line with a row on it.", error);
    if (row->has_key)
        member->key = arena_copy_str(resolver->arena, row->key);
    if (stake->present)
        member->stake = (struct currency_amount){
            arena_copy_str(resolver->arena, stake->currency).ptr, stake->number};
    const struct row_problem *last =
        row->problem_count ? &row->problems[row->problem_count - 1] : nullptr;
    if (!last)
        return true;
    member->is_replaced = last->reason == REASON_DUPLICATE && !last->value.len && !last->other.line;
    member->is_dropped_by_decision = last->reason == REASON_REVIEWER_DROPPED || member->is_replaced;
    member->duplicate_reason = last->reason;
    if (owner == resolver->run)
        return delivery_rows_find_duplicate(owner, last, &member->duplicate, error);
    member->duplicate = (struct delivery_row){target.delivery, last->other};
    return true;
}

static bool add_member(struct answer_resolver *resolver, size_t set, struct delivery_row row,
                       struct error *error)
{
    struct set_member member;
    if (!read_member(resolver, row, &member, error))
        return false;
    member.set = set;
    *LIST_ADD(resolver->members) = member;
    return true;
}

static int compare_member_rows(const void *left, const void *right)
{
    const struct delivery_row *a = &((const struct set_member *)left)->row;
    const struct delivery_row *b = &((const struct set_member *)right)->row;
    if (a->delivery != b->delivery)
        return a->delivery < b->delivery ? -1 : 1;
    return row_location_is_before(b->location, a->location) -
           row_location_is_before(a->location, b->location);
}

/* Adds a member for the `row` and `set` of each of `targets`, and frees `targets`. The rows are
 * read in input order, which is fastest. */
static bool add_target_members(struct answer_resolver *resolver, member_list *targets,
                               struct error *error)
{
    if (targets->count)
        qsort(targets->items, targets->count, sizeof *targets->items, compare_member_rows);
    bool ok = true;
    LIST_EACH(target, *targets)
        if (target == targets->items || target[-1].set != target->set ||
            compare_member_rows(target - 1, target))
            ok = ok && add_member(resolver, target->set, target->row, error);
    free(targets->items);
    return ok;
}

/* Adds the rows that `selector` selects. Rows with the same key, or with the same duplicate, form
 * one set. */
static bool add_selected_members(struct answer_resolver *resolver,
                                 const struct row_selector *selector, struct error *error)
{
    selected_row_list selected = {};
    struct dict sets = {};
    member_list duplicates = {};
    bool ok = decide_select_rows(resolver->run, selector, resolver->arena, &selected, error);
    for (size_t i = 0; ok && i < selected.count; i++) {
        struct delivery_row row = {resolver->run->delivery->number, selected.items[i].location};
        if (!(ok = add_member(resolver, 0, row, error)))
            break;
        struct set_member *member = &resolver->members.items[resolver->members.count - 1];
        bool is_by_key = reason_is_duplicate(member->duplicate_reason) && member->key.len;
        struct str label = is_by_key ? member->key : STR_BYTES(member->duplicate);
        member->set =
            resolver->set_count + dict_add_key(&sets, selected.items[i].reason ? label : STR(""));
        if (selected.items[i].reason && member->duplicate.location.line)
            *LIST_ADD(duplicates) =
                (struct set_member){.set = member->set, .row = member->duplicate};
    }
    duplicates.count = ok ? duplicates.count : 0;
    ok = add_target_members(resolver, &duplicates, error) && ok;
    resolver->set_count += sets.keys.count;
    dict_free(&sets);
    free(selected.items);
    return ok;
}

static int compare_members(const void *left, const void *right)
{
    size_t a = ((const struct set_member *)left)->set;
    size_t b = ((const struct set_member *)right)->set;
    return a != b ? (a > b) - (a < b) : compare_member_rows(left, right);
}

/* Sorts the members by set, delivery and location, and removes repeats. */
static void sort_members(struct answer_resolver *resolver)
{
    struct set_member *members = resolver->members.items;
    size_t count = 0;
    if (resolver->members.count)
        qsort(members, resolver->members.count, sizeof *members, compare_members);
    for (size_t i = 0; i < resolver->members.count; i++)
        if (!count || compare_members(&members[count - 1], &members[i]))
            members[count++] = members[i];
    resolver->members.count = count;
}

static size_t find_set_end(const struct answer_resolver *resolver, size_t start)
{
    size_t end = start;
    while (end < resolver->members.count &&
           resolver->members.items[end].set == resolver->members.items[start].set)
        end++;
    return end;
}

/* Adds the duplicate of the member of each single-member set. For DECISION_DISTINCT, also adds each
 * member's duplicate in another delivery, so that both rows are retained. */
static bool add_implied_members(struct answer_resolver *resolver, struct error *error)
{
    sort_members(resolver);
    size_t count = resolver->members.count;
    for (size_t i = 0; i < count; i++) {
        const struct set_member *members = resolver->members.items;
        struct set_member member = members[i];
        bool is_alone = (!i || members[i - 1].set != member.set) &&
                        (i + 1 == count || members[i + 1].set != member.set);
        if (is_alone && !member.duplicate.location.line)
            return report_member_error(resolver, &member,
                                       "is no duplicate of another row. Name at least two lines.",
                                       error);
        bool crosses_deliveries = resolver->resolved->record.kind == DECISION_DISTINCT &&
                                  member.duplicate.location.line &&
                                  member.duplicate.delivery != member.row.delivery;
        if ((is_alone || crosses_deliveries) &&
            !add_member(resolver, member.set, member.duplicate, error))
            return false;
    }
    sort_members(resolver);
    return true;
}

/* Adds a row decision for `member`. If `is_located` is false, the decision applies to no input, and
 * only records the row's fingerprint. */
static struct row_decision *add_duplicate_decision(struct answer_resolver *resolver,
                                                   const struct set_member *member, bool is_located)
{
    struct resolved_decision *resolved = resolver->resolved;
    struct row_decision decision = {
        .action = decision_get_kind_info(resolved->record.kind)->row_action,
        .location = member->row.location,
        .fingerprint = member->fingerprint,
        .column = arena_format_text(resolver->arena, "%zu", member->set + 1),
        .value = ""};
    if (is_located && member->row.delivery == resolver->run->delivery->number)
        return memcpy(LIST_ADD(resolved->rows), &decision, sizeof decision);
    const char *sha256 = is_located ? member->input->sha256 : "";
    decision.location.file =
        (uint32_t)dict_add_key(&resolver->other_checksums, str_from_cstr(sha256));
    if (decision.location.file == resolved->other_inputs.count)
        ARENA_LIST_ADD(resolver->arena, resolved->other_inputs)->sha256 = sha256;
    return memcpy(ARENA_LIST_ADD(resolver->arena, resolved->other_rows), &decision,
                  sizeof decision);
}

/* Drops `member` in favor of `keeper`, which is in another delivery. */
static void add_replaced_row(struct answer_resolver *resolver, const struct set_member *member,
                             const struct set_member *keeper)
{
    struct buf description = {};
    dedupe_describe_row(&description,
                        (struct described_row){str_from_cstr(keeper->input->name),
                                               keeper->row.location.line, keeper->row.delivery});
    struct row_decision *decision = add_duplicate_decision(resolver, member, true);
    decision->action = ROW_REPLACE;
    decision->reason = REASON_DUPLICATE;
    decision->result = arena_consume_buf(resolver->arena, &description);
    if (member->is_published && member->row.delivery != resolver->run->delivery->number)
        *ARENA_LIST_ADD(resolver->arena, resolver->resolved->withdrawn_stakes) = member->stake;
}

static bool check_not_dropped(struct answer_resolver *resolver, const struct set_member *member,
                              struct error *error)
{
    return !member->is_dropped_by_decision ||
           report_member_error(resolver, member,
                               "was dropped by a decision. Undo that decision and replay first; "
                               "rowcall explain shows its number.",
                               error);
}

/* Adds the row decisions of a DECISION_SAME for the `count` `members`. If they span deliveries, the
 * first published row is the keeper, because it may have been posted downstream. */
static bool resolve_same_set(struct answer_resolver *resolver, const struct set_member *members,
                             size_t count, struct error *error)
{
    bool has_one_delivery = members[0].row.delivery == members[count - 1].row.delivery;
    const struct set_member *keeper = nullptr;
    for (size_t i = 0; i < count && !keeper; i++)
        keeper = members[i].is_published ? &members[i] : nullptr;
    if (!has_one_delivery && !keeper)
        return error_set(error, STATUS_USAGE,
                         "None of these rows is published, so none can stay for the others. "
                         "Publish one of them first, or drop the others.");
    for (size_t i = 0; i < count; i++)
        if (has_one_delivery || &members[i] == keeper)
            add_duplicate_decision(resolver, &members[i], has_one_delivery);
        else
            add_replaced_row(resolver, &members[i], keeper);
    return true;
}

static bool has_key_in_other_delivery(const struct set_member *members, size_t count,
                                      const struct set_member *member)
{
    if (members[0].row.delivery == members[count - 1].row.delivery)
        return false;
    for (size_t i = 0; i < count; i++)
        if (members[i].row.delivery != member->row.delivery &&
            str_equal(members[i].key, member->key))
            return true;
    return false;
}

static bool resolve_distinct_set(struct answer_resolver *resolver, const struct set_member *members,
                                 size_t count, struct error *error)
{
    for (const struct set_member *member = members; member < members + count; member++) {
        bool is_own = member->row.delivery == resolver->run->delivery->number;
        /* Rows without a key are compared with each other too. */
        bool shares_key = resolver->run->rules->dedupe.key_count &&
                          has_key_in_other_delivery(members, count, member);
        if (is_own && !check_not_dropped(resolver, member, error))
            return false;
        /* A published row of another delivery needs no rerun, unless it shares its key. */
        bool is_located = is_own || shares_key || member->fate != FATE_CLEAN;
        struct row_decision *decision = add_duplicate_decision(resolver, member, is_located);
        if (shares_key)
            decision->reason =
                member->is_published ? REASON_ALREADY_DELIVERED : REASON_DUPLICATE_CONFLICT;
    }
    return true;
}

static void describe_answer(struct answer_resolver *resolver, struct buf *description)
{
    size_t count = resolver->members.count;
    buf_add_cstr(description, "Treat ");
    if (resolver->set_count > 1 || count > LISTED_ROWS_MAX)
        buf_add_count_and_noun(description, count, "row");
    for (size_t i = 0; resolver->set_count == 1 && count <= LISTED_ROWS_MAX && i < count; i++) {
        buf_add_cstr(description, text_list_get_separator(i, count, " and "));
        delivery_rows_describe(description, resolver->run, resolver->members.items[i].row);
    }
    if (resolver->set_count > 1) {
        buf_add_cstr(description, " in ");
        buf_add_count_and_noun(description, resolver->set_count, "group");
    }
    buf_add_cstr(description, resolver->resolved->record.kind == DECISION_SAME ? " as the same"
                                                                               : " as distinct");
}

static bool add_requested_members(struct answer_resolver *resolver, const struct decision *decision,
                                  struct error *error)
{
    if (!decision->set_count)
        return add_selected_members(resolver, &decision->rows, error);
    member_list targets = {};
    for (size_t set = 0; set < decision->set_count; set++)
        for (size_t i = 0; i < decision->sets[set].count; i++)
            *LIST_ADD(targets) =
                (struct set_member){.set = set, .row = decision->sets[set].rows[i]};
    resolver->set_count = decision->set_count;
    return add_target_members(resolver, &targets, error);
}

bool decide_resolve_answer(struct run *run, const struct decision *decision, struct arena *arena,
                           struct resolved_decision *resolved, struct buf *description,
                           struct error *error)
{
    struct answer_resolver resolver = {.run = run, .arena = arena, .resolved = resolved};
    bool ok =
        add_requested_members(&resolver, decision, error) && add_implied_members(&resolver, error);
    for (size_t start = 0, end = 0; ok && start < resolver.members.count; start = end) {
        end = find_set_end(&resolver, start);
        ok = (decision->kind == DECISION_SAME ? resolve_same_set : resolve_distinct_set)(
            &resolver, &resolver.members.items[start], end - start, error);
    }
    if (ok)
        describe_answer(&resolver, description);
    resolved->record.row_count = resolver.members.count;
    free(resolver.members.items);
    dict_free(&resolver.other_checksums);
    return ok;
}

/* Sets `*has_conflict` if `other`, a DECISION_PREFER for the key of `member`, prefers another row
 * of the same delivery, or is pending for another delivery whose keys are compared. */
static bool check_preference_conflict(struct run *run, const struct journal_decision *other,
                                      const struct set_member *member, struct arena *arena,
                                      bool *has_conflict, struct error *error)
{
    row_decision_list rows = {};
    bool ok = decide_list_row_decisions(run, other, arena, &rows, error);
    *has_conflict = other->state == DECISION_PENDING && run->rules->dedupe.across;
    LIST_EACH(row, rows)
        if (row->action == ROW_PREFER)
            *has_conflict = !row_location_equal(row->location, member->row.location);
    free(rows.items);
    return ok;
}

static bool check_single_preference(struct answer_resolver *resolver,
                                    const struct set_member *member, struct error *error)
{
    struct decision_list list;
    if (!journal_read_decisions(resolver->run->workspace->journal, resolver->arena, &list, error))
        return false;
    LIST_EACH(other, list) {
        bool has_conflict = false;
        if (other->kind != DECISION_PREFER || !other->values.count ||
            (other->state != DECISION_PENDING && other->state != DECISION_APPLIED) ||
            !str_equal(member->key, str_from_cstr(other->values.items[0])))
            continue;
        if (!check_preference_conflict(resolver->run, other, member, resolver->arena, &has_conflict,
                                       error))
            return false;
        if (has_conflict)
            return error_set(error, STATUS_USAGE,
                             "This conflicts with decision %" PRId64 " by %s, for the same key: %s."
                             " If both rows are real, use decide distinct. To keep this row"
                             " instead, run rowcall undo %" PRId64 " first.",
                             other->id, other->user, other->description, other->id);
    }
    return true;
}

/* Fails if, under the pending decisions, `member` has a different key or another problem. This
 * prevents withdrawing the published row without a replacement. */
static bool check_replacement_is_valid(struct answer_resolver *resolver,
                                       const struct set_member *member, struct error *error)
{
    struct preview *preview = preview_open(resolver->run, nullptr, 0, error);
    struct run_rows *rows =
        preview ? run_rows_open(&preview->job, resolver->run->index, error) : nullptr;
    const struct row *row = rows ? run_rows_read(rows, member->row.location, error) : nullptr;
    bool ok = row && ((keeper_is_eligible(row) && str_equal(row->key, member->key)) ||
                      report_member_error(resolver, member,
                                          "cannot replace a published row while it has another "
                                          "problem or a pending change of its key. Fix it and "
                                          "replay first.",
                                          error));
    run_rows_close(rows);
    preview_close(preview);
    return ok;
}

/* Makes the preference for `member` withdraw the published row `member->duplicate`. */
static bool replace_published_row(struct answer_resolver *resolver, const struct set_member *member,
                                  struct buf *description, struct error *error)
{
    struct set_member published;
    if (member->duplicate_reason == REASON_ALREADY_DELIVERED)
        return report_member_error(resolver, member,
                                   "equals a published row, so it corrects nothing. If both are "
                                   "real, use decide distinct.",
                                   error);
    if (!read_member(resolver, member->duplicate, &published, error))
        return false;
    if (published.is_replaced && member->duplicate_reason == REASON_DUPLICATE)
        return report_member_error(resolver, member,
                                   "is a copy of a row that a decision has replaced. To restore "
                                   "that row, undo the decision; rowcall log lists it.",
                                   error);
    const struct run *run = resolver->run;
    if (published.is_replaced &&
        run->history.deliveries[published.row.delivery - 1].current->number > run->record->number)
        return error_set(error, STATUS_USAGE,
                         "The published row of this key has been replaced since this run. Run "
                         "rowcall replay --run %" PRId64 ", and then decide in the new run.",
                         run->record->number);
    if (!published.is_published)
        return true;
    if (!check_replacement_is_valid(resolver, member, error))
        return false;
    resolver->resolved->rows.items[0].reason = REASON_DUPLICATE_CONFLICT;
    add_replaced_row(resolver, &published, member);
    description->len -= strlen(" to its duplicates");
    buf_add_cstr(description, ", and withdraw ");
    delivery_rows_describe(description, resolver->run, published.row);
    return true;
}

bool decide_resolve_preference(struct run *run, struct arena *arena,
                               struct resolved_decision *resolved, struct buf *description,
                               struct error *error)
{
    struct answer_resolver resolver = {.run = run, .arena = arena, .resolved = resolved};
    struct set_member member;
    struct delivery_row row = {run->delivery->number, resolved->rows.items[0].location};
    buf_add_cstr(description, " to its duplicates");
    /* With this scope, each occurrence of a key is a row of its own. */
    if (run->rules->dedupe.scope == DEDUPE_BETWEEN_FILES)
        return true;
    bool ok = read_member(&resolver, row, &member, error) &&
              check_not_dropped(&resolver, &member, error) &&
              (!member.key.len || check_single_preference(&resolver, &member, error));
    if (ok && member.key.len && reason_is_duplicate(member.duplicate_reason) &&
        member.duplicate.location.line && member.duplicate.delivery != row.delivery)
        ok = replace_published_row(&resolver, &member, description, error);
    dict_free(&resolver.other_checksums);
    return ok;
}
