#include "ops/run_builder/resent_rows.h"

#include "input/csv/csv_reader.h"

enum {
    /* Bounds the work for a feed whose deliveries all have the same row count and stake. The search
     * stops once it has reached both limits. */
    RESENT_RUNS_MAX = 8,
    RESENT_ROWS_MAX = 1000000
};

/* Returns an order-independent hash of the rows of the file at `path`, without the columns among
 * the first `width` that are locations. Returns 0 if the file is unreadable, which verify reports.
 */
static uint64_t hash_rows(const char *path, const bool *is_location, size_t width)
{
    struct csv_reader reader = {};
    struct csv_cells cells = {};
    struct str row = {};
    struct error ignored;
    uint64_t sum = 0;
    bool ok = csv_reader_open(&reader, path, &ignored);
    while (ok && (ok = csv_reader_read_row(&reader, &row, &ignored)) && row.len) {
        csv_reader_split_row(row, &cells);
        uint64_t hash = 0;
        for (size_t i = 0; i < cells.list.count; i++)
            if (i >= width || !is_location[i])
                hash = str_hash_with_seed(hash, cells.list.items[i]);
        sum += hash;
    }
    csv_reader_close(&reader);
    csv_cells_free(&cells);
    return ok ? sum : 0;
}

/* Returns the sum of the clean stake of `run` over all currencies. */
static struct decimal sum_clean_stake(const struct journal_run *run)
{
    struct decimal sum = {};
    for (size_t i = 0; i < run->total_count; i++)
        sum = decimal_add(sum, run->totals[i].by_fate[FATE_CLEAN]);
    return sum;
}

const struct journal_run *resent_rows_find_run(struct run_transaction *transaction,
                                               const struct run_builder *builder)
{
    size_t width = builder->stats.outputs.count;
    bool *is_location = arena_calloc(&transaction->arena, width, sizeof *is_location);
    LIST_EACH(column, transaction->rules->columns)
        is_location[column->output] =
            column->origin == ORIGIN_FILE || column->origin == ORIGIN_LINE;
    struct decimal stake = {};
    LIST_EACH(number, builder->stats.numbers)
        for (size_t i = 0; number->is_stake && i < number->totals.count; i++)
            stake = decimal_add(stake, number->totals.items[i].by_fate[FATE_CLEAN]);
    uint64_t hash = 0;
    size_t compared_count = 0;
    for (size_t i = transaction->history.delivery_count;
         i-- && (compared_count < RESENT_RUNS_MAX ||
                 compared_count * builder->stats.rows[FATE_CLEAN] < RESENT_ROWS_MAX);) {
        const struct journal_run *run = transaction->history.deliveries[i].current;
        if (!run || run->held || run->delivery == builder->delivery->number ||
            run->rows[FATE_CLEAN] != builder->stats.rows[FATE_CLEAN] ||
            decimal_compare(sum_clean_stake(run), stake) != 0)
            continue;
        if (!compared_count++)
            hash = hash_rows(run_transaction_get_clean_path(transaction, builder->record),
                             is_location, width);
        if (hash &&
            hash == hash_rows(run_transaction_get_clean_path(transaction, run), is_location, width))
            return run;
    }
    return nullptr;
}
