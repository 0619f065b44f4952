#include "query/rows/query_totals.h"

#include <endian.h>
#include <stdlib.h>

#include "base/external_sort.h"
#include "base/unicode.h"
#include "query/rows/query_aggregator.h"

enum {
    PROGRESS_INTERVAL = 1 << 14
};

bool query_totals_add_key(struct query_totals *totals, const struct query_table *table,
                          const char *source, struct error *error)
{
    struct query_key key;
    if (!query_key_compile(table, arena_strdup(&totals->arena, source), &key, error))
        return false;
    *LIST_ADD(totals->keys) = key;
    return true;
}

void query_totals_add_columns(struct query_totals *totals, const struct query_table *table,
                              bool is_stake_only)
{
    for (size_t i = QUERY_FIRST_DATA_COLUMN; i < table->columns.count; i++)
        if (table->columns.items[i].is_stake)
            *LIST_ADD(totals->columns) = i;
    for (size_t i = QUERY_FIRST_DATA_COLUMN; !is_stake_only && i < table->columns.count; i++)
        if (!table->columns.items[i].is_stake && type_is_number(table->columns.items[i].type))
            *LIST_ADD(totals->columns) = i;
}

void query_totals_free(struct query_totals *totals)
{
    LIST_EACH(key, totals->keys) {
        expr_free(key->expr);
    }
    free(totals->keys.items);
    free(totals->columns.items);
    query_groups_free(&totals->groups);
    arena_free(&totals->arena);
    *totals = (struct query_totals){};
}

void query_totals_format_summary(struct buf *out, const struct query_totals *totals,
                                 const struct query_group *group, const struct query_table *table)
{
    size_t stake_count = 0;
    while (stake_count < totals->columns.count &&
           table->columns.items[totals->columns.items[stake_count]].is_stake)
        stake_count++;
    buf_add_count_and_noun(out, group->row_count, "row");
    for (size_t i = 0; i < stake_count; i++) {
        const struct query_sums *sums = &group->sums[i];
        if (sums->amounts.count && stake_count > 1)
            buf_printf(out, " · %s ", table->columns.items[totals->columns.items[i]].name);
        else if (sums->amounts.count)
            buf_add_cstr(out, " · ");
        currency_sums_print(out, sums->amounts.items, sums->amounts.count, false);
        if (sums->unreadable_count) {
            buf_add_cstr(out, " · ");
            buf_add_count_and_noun(out, sums->unreadable_count, "unreadable amount");
        }
    }
}

static void add_row_to_totals(void *context, size_t worker, size_t,
                              struct query_evaluator *evaluator)
{
    query_aggregator_add_row(context, worker, evaluator);
}

bool query_totals_compute(struct query_totals *totals, const struct query_table *table,
                          const struct query_filter *filter, const struct progress *progress,
                          struct error *error)
{
    bool *is_column_used = mem_calloc(table->columns.count, sizeof *is_column_used);
    struct query_aggregator *aggregator = query_aggregator_new(totals, is_column_used);
    bool ok = query_scan_run(&(struct query_scan){.table = table,
                                                  .filter = filter,
                                                  .is_column_used = is_column_used,
                                                  .stage = "Totalling",
                                                  .progress = progress,
                                                  .context = aggregator,
                                                  .visit_row = add_row_to_totals},
                             error) &&
              query_aggregator_finish(aggregator, progress, error);
    query_aggregator_free(aggregator);
    free(is_column_used);
    return ok;
}

static bool contains_folded_text(const struct query_groups *groups, const struct query_group *group,
                                 struct str folded, struct buf *scratch)
{
    for (size_t i = 0; i < groups->key_count; i++)
        if (unicode_contains_folded_text(group->texts[i], folded, scratch))
            return true;
    return false;
}

/* Returns a number whose ascending order is the `order` of `group`, apart from ties. */
static uint64_t get_group_rank(const struct query_groups *groups, const struct query_group *group,
                               enum query_group_order order)
{
    if (order == GROUP_ORDER_KEYS)
        return 0;
    if (order == GROUP_ORDER_ROWS || !groups->column_count)
        return ~group->row_count;
    uint64_t max_bits = 0; /* non-negative doubles are ordered like their bits */
    LIST_EACH(amount, group->sums[0].amounts) {
        double magnitude = decimal_to_double(decimal_abs(amount->sum));
        uint64_t bits;
        memcpy(&bits, &magnitude, sizeof bits);
        max_bits = bits > max_bits ? bits : max_bits;
    }
    return ~max_bits;
}

static bool add_sorted_group(void *groups, struct str, struct str value, struct error *error)
{
    return query_groups_add_group(groups, value, error);
}

bool query_totals_select_groups(struct query_groups *selected, const struct query_groups *groups,
                                struct str search, enum query_group_order order,
                                const struct progress *progress, struct error *error)
{
    struct external_sort *sort = external_sort_new();
    struct query_group_reader reader = {.groups = groups};
    struct buf folded = {};
    struct buf scratch = {};
    unicode_add_folded_text(&folded, search);
    query_groups_reset(selected, groups->key_count, groups->column_count);
    bool ok = true;
    for (size_t index = 0; ok && index < groups->count; index++) {
        const struct query_group *group = query_group_reader_read_group(&reader, index, error);
        ok = group &&
             (index % PROGRESS_INTERVAL ||
              progress_report(progress, "Reading", (double)index / (double)groups->count, error));
        if (!ok || !contains_folded_text(groups, group, buf_get_str(&folded), &scratch))
            continue;
        const uint64_t key[] = {htobe64(get_group_rank(groups, group, order)), htobe64(index)};
        scratch.len = 0;
        query_groups_serialize_group(&scratch, groups, group);
        external_sort_add_record(sort, 0, STR_BYTES(key), buf_get_str(&scratch));
    }
    ok = ok && external_sort_merge_runs(sort, add_sorted_group, selected, progress, error) &&
         query_groups_flush_page(selected, error);
    buf_free(&folded);
    buf_free(&scratch);
    query_group_reader_free(&reader);
    external_sort_free(sort);
    return ok;
}
