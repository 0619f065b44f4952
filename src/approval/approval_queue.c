#include "approval/approval_queue.h"

#include <inttypes.h>
#include <stdlib.h>

#include "approval/closing.h"
#include "approval/decision_details.h"
#include "base/timestamp.h"
#include "ops/replay.h"
#include "ops/run_builder/run_transaction.h"
#include "rules/bundle_diff.h"
#include "store/receipt/signing.h"

enum {
    LISTED_CHANGES_MAX = 5,     /* old and new values per decision */
    LISTED_RULE_LINES_MAX = 40, /* changed lines of the rules and tables */
};

struct queue_builder {
    struct workspace *workspace;
    const struct progress *progress;
    struct approval_queue *queue;
    struct history history;
};

const char *approval_get_state_name(enum approval_state state)
{
    static const char *const names[] = {
        [APPROVAL_WAITING] = "waiting",
        [APPROVAL_LAPSED] = "lapsed",
        [APPROVAL_APPROVED] = "approved",
        [APPROVAL_INVALID] = "invalid",
    };
    return names[state];
}

[[gnu::format(printf, 4, 5)]]
static void add_line(struct approval_queue *queue, struct approval_item *item, const char *label,
                     const char *format, ...)
{
    struct buf text = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    *ARENA_LIST_ADD(&queue->arena, item->lines) =
        (struct approval_line){label, arena_consume_buf(&queue->arena, &text)};
}

static struct id_list copy_ids(struct id_list ids, struct arena *arena)
{
    int64_t *items = arena_calloc(arena, ids.count, sizeof *items);
    for (size_t i = 0; i < ids.count; i++)
        items[i] = ids.items[i];
    return (struct id_list){items, ids.count};
}

static void add_detail_lines(struct approval_queue *queue, struct approval_item *item,
                             const struct decision_details *details)
{
    const struct journal_decision *decision = details->decision;
    add_line(queue, item, "Decision", "%" PRId64 ", %s: %s", decision->id,
             timestamp_format(decision->timestamp, TIMESTAMP_DAY).text, decision->description);
    if (*decision->note)
        add_line(queue, item, "Note", "%s", decision->note);
    LIST_EACH(change, details->changes) {
        const char *location = change->line
                                   ? arena_format_text(&queue->arena, "line %" PRIu32 "%s",
                                                       change->line, *change->subject ? ", " : "")
                                   : "";
        add_line(queue, item, change == details->changes.items ? "Change" : "",
                 "%s%s%s\"%s\" → \"%s\"", location, change->subject,
                 *location || *change->subject ? ": " : "", change->old_value, change->new_value);
    }
    if (details->change_count > details->changes.count)
        add_line(queue, item, "", "and %" PRIu64 " more",
                 details->change_count - details->changes.count);
    if (details->approval)
        add_line(queue, item, "Approved", "by %s, %s%s", details->approval->user,
                 timestamp_format(details->approval->timestamp, TIMESTAMP_MINUTE).text,
                 strcmp(details->approval->effect_sha256, item->effect_sha256) != 0
                     ? ", with another effect"
                     : "");
}

/* Describes `item->decisions`, which are ids in `decisions`. */
static bool add_decision_lines(struct queue_builder *builder, struct approval_item *item,
                               const struct decision_list *decisions, struct error *error)
{
    struct approval_queue *queue = builder->queue;
    struct decision_reader reader = {.workspace = builder->workspace,
                                     .history = &builder->history,
                                     .controls = &queue->controls,
                                     .decisions = decisions};
    item->title =
        arena_strdup(&queue->arena, decisions->items[item->decisions.items[0] - 1].description);
    bool ok = true;
    for (size_t i = 0; ok && i < item->decisions.count; i++) {
        struct decision_details details;
        ok = decision_reader_read_details(&reader, item->decisions.items[i], LISTED_CHANGES_MAX,
                                          &details, error);
        if (ok)
            add_detail_lines(queue, item, &details);
        decision_details_free(&details);
    }
    decision_reader_free(&reader);
    return ok;
}

static struct approval_item *add_item(struct approval_queue *queue, const char *author,
                                      struct id_list decisions)
{
    struct approval_item *item = ARENA_LIST_ADD(&queue->arena, queue->items);
    item->author = author;
    item->decisions = item->waiting = copy_ids(decisions, &queue->arena);
    item->effect = item->cause = item->effect_sha256 = "";
    return item;
}

/* Adds the item for `request`, of kind DECISION_POLICY or DECISION_REOPEN. */
static bool add_request_item(struct queue_builder *builder, const struct journal_decision *request,
                             struct error *error)
{
    struct approval_queue *queue = builder->queue;
    struct approval_item *item = add_item(queue, request->user, (struct id_list){&request->id, 1});
    struct buf effect = {};
    if (request->kind == DECISION_POLICY) {
        item->cause = "it loosens the policy";
        buf_printf(&effect, "sets the threshold to %s", request->value);
    } else if (closing_is_request_current(&queue->controls, request)) {
        cJSON *period = cJSON_Parse(closing_find_last_closed_period(&queue->controls)->body);
        item->cause = "it reopens a closed period";
        buf_add_cstr(&effect, "allows changes to ");
        closing_describe_totals(&effect, period, false);
        cJSON_Delete(period);
    } else {
        item->state = APPROVAL_INVALID;
        item->failure = STATUS_USAGE;
        buf_add_cstr(&effect, "That period is no longer the newest closed period.");
    }
    char *sha256 = arena_alloc_bytes(&queue->arena, SHA256_HEX_SIZE);
    digest_hash_bytes(buf_get_str(&effect), sha256);
    item->effect_sha256 = sha256;
    item->effect = arena_consume_buf(&queue->arena, &effect);
    return add_decision_lines(builder, item, &queue->decisions, error);
}

static void add_effect_lines(struct approval_queue *queue, struct approval_item *item,
                             const struct run_transaction *transaction)
{
    const struct gate *gate = &transaction->gate;
    if (gate->replaced_rules.files.count) {
        struct text_list lines = bundle_diff_list_lines(
            &gate->replaced_rules, gate_get_base_rules(transaction), &queue->arena);
        for (size_t i = 0; i < lines.count && i < LISTED_RULE_LINES_MAX; i++)
            add_line(queue, item, i ? "" : "Rules", "%s", lines.items[i]);
        if (lines.count > LISTED_RULE_LINES_MAX)
            add_line(queue, item, "", "and %zu more lines", lines.count - LISTED_RULE_LINES_MAX);
    }
    uint64_t row_count = 0;
    for (size_t i = 0; i < MOVEMENT_COUNT; i++)
        row_count += gate->effect.movements[i].row_count;
    for (size_t i = 0; i < gate->effect.example_count; i++)
        add_line(queue, item, i ? "" : "Rows", "%s", gate->effect.examples[i].text);
    if (row_count > gate->effect.example_count)
        add_line(queue, item, "", "and %" PRIu64 " more, none larger",
                 row_count - gate->effect.example_count);
    if (gate->earlier_amounts.list.count) {
        struct buf text = {};
        currency_sums_print(&text, gate->earlier_amounts.list.items,
                            gate->earlier_amounts.list.count, false);
        add_line(queue, item, "Earlier", "%s moved without approval; rowcall log lists it",
                 buf_get_cstr(&text));
        buf_free(&text);
    }
}

static bool add_assessed_item(struct queue_builder *builder, const char *author,
                              const struct run_transaction *transaction, struct error *error)
{
    struct approval_queue *queue = builder->queue;
    struct arena *arena = &queue->arena;
    const struct gate *gate = &transaction->gate;
    struct approval_item *item = add_item(queue, author, gate->subjects);
    struct buf effect = {};
    effect_describe(&effect, &gate->effect);
    item->effect = arena_consume_buf(arena, &effect);
    item->cause = arena_strdup(arena, gate->cause);
    item->effect_sha256 = arena_strdup(arena, gate->effect_sha256);
    item->has_unknown_amount = gate->effect.unknown_count;
    item->waiting = copy_ids(gate->waiting, arena);
    item->state = !gate->waiting.count ? APPROVAL_APPROVED
                  : gate->has_lapsed   ? APPROVAL_LAPSED
                                       : APPROVAL_WAITING;
    LIST_EACH(amount, gate->effect.amounts.list)
        *ARENA_LIST_ADD(arena, item->amounts) =
            (struct currency_amount){arena_strdup(arena, amount->currency), amount->sum};
    /* `transaction->decisions` has the undo records, but its states are already set to applied. */
    LIST_EACH(id, gate->subjects) {
        struct journal_decision *decision = &transaction->decisions.items[*id - 1];
        decision->state = decision_is_request(decision->kind) ? decision->state : DECISION_PENDING;
    }
    if (!add_decision_lines(builder, item, &transaction->decisions, error))
        return false;
    add_effect_lines(queue, item, transaction);
    return true;
}

static struct id_list list_pending_ids(struct approval_queue *queue, const char *author)
{
    int64_t *ids = arena_calloc(&queue->arena, queue->decisions.count, sizeof *ids);
    size_t count = 0;
    LIST_EACH(decision, queue->decisions)
        if (decision->state == DECISION_PENDING && strcmp(decision->user, author) == 0)
            ids[count++] = decision->id;
    return (struct id_list){ids, count};
}

/* Adds an item if the dry run of `author` needs approval. `request` may be null, and `pending`
 * lists the decisions that the dry run applies. */
static bool add_rerun_item(struct queue_builder *builder, const char *author,
                           const struct journal_decision *request, struct id_list pending,
                           struct error *error)
{
    struct approval_queue *queue = builder->queue;
    struct rerun_plan plan = gate_parse_plan(builder->workspace, request, &queue->arena);
    struct run_transaction transaction = {.workspace = builder->workspace,
                                          .key_path = signing_disabled,
                                          .dry_run = true,
                                          .user = author,
                                          .progress = *builder->progress};
    size_t initial_count = queue->items.count;
    struct error failure;
    bool ok = true;
    if (replay_simulate_plan(&transaction, &plan, &failure)) {
        ok = !transaction.gate.cause || !transaction.gate.subjects.count ||
             add_assessed_item(builder, author, &transaction, error);
    } else if ((ok = progress_report(builder->progress, "Calculating the effect", 1, error))) {
        struct approval_item *item = add_item(
            queue, author, pending.count || !request ? pending : (struct id_list){&request->id, 1});
        item->state = APPROVAL_INVALID;
        item->failure = failure.status;
        item->effect = arena_strdup(&queue->arena, failure.message);
        ok = add_decision_lines(builder, item, &queue->decisions, error);
    }
    if (request && queue->items.count > initial_count)
        queue->items.items[initial_count].rerun_request = request->id;
    run_transaction_free(&transaction);
    return ok;
}

static bool add_author_items(struct queue_builder *builder, const char *author, struct error *error)
{
    struct approval_queue *queue = builder->queue;
    const struct journal_decision *request =
        controls_find_request(&queue->decisions, DECISION_RERUN, author);
    struct id_list pending = list_pending_ids(queue, author);
    if (!gate_parse_plan(builder->workspace, request, &queue->arena).is_clean)
        return add_rerun_item(builder, author, request, pending, error);
    return add_rerun_item(builder, author, request, (struct id_list){}, error) &&
           (!pending.count || add_rerun_item(builder, author, nullptr, pending, error));
}

bool approval_queue_read(struct workspace *workspace, const struct progress *progress,
                         struct approval_queue *queue, struct error *error)
{
    *queue = (struct approval_queue){};
    struct queue_builder builder = {.workspace = workspace, .progress = progress, .queue = queue};
    bool ok =
        controls_read(workspace, &queue->arena, &queue->controls, error) &&
        (!queue->controls.events.count ||
         (journal_read_decisions(workspace->journal, &queue->arena, &queue->decisions, error) &&
          journal_read_history(workspace->journal, &queue->arena, &builder.history, error)));
    struct dict authors = {};
    for (size_t i = 0; ok && i < queue->decisions.count; i++) {
        const struct journal_decision *decision = &queue->decisions.items[i];
        size_t known_count = authors.keys.count;
        if (decision->state != DECISION_PENDING && decision->state != DECISION_REQUESTED)
            continue;
        if (decision->kind == DECISION_POLICY || decision->kind == DECISION_REOPEN)
            ok = add_request_item(&builder, decision, error);
        else if (queue->controls.has_policy &&
                 dict_add_key(&authors, str_from_cstr(decision->user)) == known_count)
            ok = add_author_items(&builder, decision->user, error);
    }
    dict_free(&authors);
    return ok;
}

void approval_queue_free(struct approval_queue *queue)
{
    arena_free(&queue->arena);
    *queue = (struct approval_queue){};
}

size_t approval_queue_count_unapproved_items(const struct approval_queue *queue)
{
    size_t count = 0;
    LIST_EACH(item, queue->items)
        count += item->state != APPROVAL_APPROVED;
    return count;
}

static void add_ids_json(cJSON *object, const char *key, struct id_list ids)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    LIST_EACH(id, ids)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)*id));
}

cJSON *approval_queue_serialize(const struct approval_queue *queue)
{
    cJSON *list = cJSON_CreateArray();
    LIST_EACH(item, queue->items) {
        cJSON *object = json_append_object(list);
        add_ids_json(object, "decisions", item->decisions);
        add_ids_json(object, "waiting", item->waiting);
        json_add_cstr(object, "author", item->author);
        json_add_cstr(object, "state", approval_get_state_name(item->state));
        json_add_cstr(object, "what", item->title);
        json_add_cstr(object, "effect", item->effect);
        json_add_cstr(object, "cause", item->cause);
        json_add_cstr(object, "effect_sha256", item->effect_sha256);
        cJSON_AddItemToObject(object, "amounts",
                              currency_sums_build_json(item->amounts.items, item->amounts.count));
        cJSON *details = cJSON_AddArrayToObject(object, "details");
        LIST_EACH(line, item->lines) {
            cJSON *entry = json_append_object(details);
            json_add_cstr(entry, "label", line->label);
            json_add_cstr(entry, "text", line->text);
        }
    }
    return list;
}
