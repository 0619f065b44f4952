#include "balance/entry.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/digits.h"

void balance_block_reset(struct balance_block *block, uint32_t file)
{
    block->file = file;
    block->entries.count = 0;
    block->scale = 0;
    block->previous_chain = CHAIN_UNKNOWN;
    dict_clear(&block->chain_keys);
}

uint64_t balance_block_hash(const struct balance_block *block, uint64_t seed)
{
    LIST_EACH(entry, block->entries) {
        const int128 fields[] = {entry->amount,
                                 entry->balance,
                                 row_location_get_sort_key(entry->location),
                                 entry->day,
                                 entry->chain,
                                 entry->side,
                                 entry->has_amount,
                                 entry->has_balance,
                                 entry->is_unreadable,
                                 entry->has_unknown_unit,
                                 entry->is_header,
                                 entry->is_duplicate,
                                 entry->is_dropped_by_reviewer,
                                 entry->is_optional,
                                 block->scale};
        seed = str_hash_with_seed(seed, STR_BYTES(fields));
    }
    LIST_EACH(key, block->chain_keys.keys)
        seed = str_hash_with_seed(seed, *key);
    return seed;
}

void balance_block_free(struct balance_block *block)
{
    free(block->entries.items);
    dict_free(&block->chain_keys);
    buf_free(&block->key);
}

struct decimal balance_units_to_decimal(int128 units, int scale)
{
    return decimal_widen(decimal_trim_zeros((struct decimal){units, DECIMAL_SCALE_MAX}), scale);
}

static inline int128 convert_to_units(struct balance_block *block, const struct decimal *number)
{
    if (number->scale > block->scale)
        block->scale = number->scale;
    return number->units * digits_powers_of_ten[DECIMAL_SCALE_MAX - number->scale];
}

/* Returns `text`, a cleaned date or datetime that starts with YYYY-MM-DD, as the integer YYYYMMDD,
 * or 0 if `text` is empty. */
static inline uint32_t parse_day(struct str text)
{
    static const unsigned char digit_offsets[] = {0, 1, 2, 3, 5, 6, 8, 9};
    uint32_t day = 0;
    if (text.len < ISO_DATE_LENGTH)
        return 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < COUNT_OF(digit_offsets); i++)
        day = day * 10 + (uint32_t)(text.ptr[digit_offsets[i]] - '0');
    return day;
}

static void begin_key(struct balance_block *block, struct str currency)
{
    block->key.len = 0;
    buf_add_str(&block->key, currency);
}

static void append_account_cell(struct balance_block *block, struct str cell)
{
    buf_add_char(&block->key, '\0');
    buf_add_str(&block->key, cell);
}

/* Returns the index of `block->key` in `block->chain_keys`, adding the key if it is new. */
static uint32_t intern_key(struct balance_block *block)
{
    struct str key = block->key.len ? buf_get_str(&block->key) : STR("");
    if (block->previous_chain == CHAIN_UNKNOWN ||
        !str_equal(key, block->chain_keys.keys.items[block->previous_chain]))
        block->previous_chain = (uint32_t)dict_add_key(&block->chain_keys, key);
    return block->previous_chain;
}

static uint32_t find_row_chain(struct balance_block *block, const struct cleaner *cleaner,
                               const struct amount *amount)
{
    const struct plan *plan = cleaner->plan;
    const struct balance_rule *rule = &plan->rules->balance;
    bool has_account = !rule->account_count;
    begin_key(block, amount->currency);
    for (size_t i = 0; i < rule->account_count; i++) {
        size_t output = plan->outputs[rule->account[i]];
        if (cleaner_has_failed_output(cleaner, output))
            return CHAIN_UNKNOWN;
        has_account |= cleaner->outputs[output].len > 0;
        append_account_cell(block, cleaner->outputs[output]);
    }
    bool is_anchor = cleaner->stated_balance.present;
    return amount->unit_unknown || (is_anchor && !has_account && cleaner->balance_side)
               ? CHAIN_UNKNOWN
               : intern_key(block);
}

/* Sets the flags of `entry` from the reasons of `cleaner->row`. Returns false if the row has
 * REASON_SKIPPED, which excludes the row from the balance check. */
static bool set_entry_flags(struct balance_entry *entry, const struct cleaner *cleaner)
{
    const struct row *row = &cleaner->row;
    entry->is_quarantined = row->fate == FATE_QUARANTINED;
    entry->is_optional = cleaner->dropped_by != nullptr;
    entry->is_dropped_by_reviewer = cleaner->dropped_by != nullptr;
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        if (problem->reason == REASON_SKIPPED)
            return false;
        entry->is_header |= problem->reason == REASON_REPEATED_HEADER;
        entry->is_duplicate |= reason_is_duplicate(problem->reason);
        entry->is_optional |= problem->reason == REASON_DUPLICATE && problem->other.line &&
                              problem->other.file == row->location.file;
    }
    return true;
}

static void set_entry_values(struct balance_block *block, struct balance_entry *entry,
                             const struct cleaner *cleaner)
{
    const struct plan *plan = cleaner->plan;
    const struct balance_rule *rule = &plan->rules->balance;
    const struct amount *amount = &cleaner->amounts[plan->outputs[rule->amount]];
    const struct amount *balance =
        rule->column == NONE ? &(struct amount){} : &cleaner->amounts[plan->outputs[rule->column]];
    entry->is_unreadable = amount->unreadable || (amount->present && amount->unit_unknown);
    entry->has_amount = amount->present && !entry->is_unreadable;
    entry->has_balance = balance->present && entry->has_amount && !balance->unit_unknown;
    entry->has_unknown_unit =
        amount->present && balance->present && balance->unit_unknown && amount->unit_unknown;
    if (entry->has_amount || entry->has_unknown_unit)
        entry->amount = convert_to_units(block, &amount->number) * (rule->is_liability ? -1 : 1);
    if (entry->has_balance || entry->has_unknown_unit)
        entry->balance = convert_to_units(block, &balance->number);
    if (entry->has_amount)
        entry->chain = find_row_chain(block, cleaner, amount);
    if (entry->has_amount && entry->chain == CHAIN_UNKNOWN)
        entry->is_unreadable = true;
}

void balance_block_add_row(struct balance_block *block, const struct cleaner *cleaner)
{
    const struct row *row = &cleaner->row;
    const struct balance_rule *rule = &cleaner->plan->rules->balance;
    struct balance_entry entry = {.location = row->location, .chain = CHAIN_UNKNOWN};
    if (row->problem_count && !set_entry_flags(&entry, cleaner))
        return;
    if (row->has_values && rule->date != NONE)
        entry.day = parse_day(cleaner->outputs[cleaner->plan->outputs[rule->date]]);
    if (cleaner->stated_balance.present) {
        entry.side = cleaner->balance_side;
        entry.has_balance = true;
        entry.balance = convert_to_units(block, &cleaner->stated_balance.number);
        if (row->has_values)
            entry.chain = find_row_chain(block, cleaner, &cleaner->stated_balance);
    } else if (row->has_values) {
        set_entry_values(block, &entry, cleaner);
    } else {
        entry.is_unreadable = row->is_data;
    }
    /* A dropped row with an unknown amount does not suppress a mismatch, and a dropped balance row
     * is ignored. */
    if (entry.is_dropped_by_reviewer && (entry.is_unreadable || !entry.has_amount))
        return;
    if (entry.has_amount || entry.has_balance || entry.is_unreadable || entry.is_header)
        *LIST_ADD(block->entries) = entry;
}

/* Returns the field index for `rules_output`, an index into `plan->rules->outputs`. On the fast
 * path, every output belongs to a field. */
static size_t get_output_field(const struct plan *plan, size_t rules_output)
{
    return plan->schema.outputs[plan->outputs[rules_output]].owner;
}

void balance_exclude_balance_rows(struct fast_path *fast_path)
{
    const struct plan *plan = fast_path->plan;
    fast_path->rows &=
        ~fast_path->fields[get_output_field(plan, plan->rules->balance.amount)].empty_rows;
}

static uint32_t find_batch_chain(struct balance_block *block, const struct fast_path *fast_path,
                                 struct record_batch_column currencies, size_t row)
{
    const struct plan *plan = fast_path->plan;
    const struct balance_rule *rule = &plan->rules->balance;
    begin_key(block, cell_get_text(record_batch_get_cell(currencies, row)));
    for (size_t i = 0; i < rule->account_count; i++)
        append_account_cell(block,
                            fast_path_get_output(fast_path, plan->outputs[rule->account[i]], row));
    return intern_key(block);
}

void balance_block_add_batch(struct balance_block *block, const struct fast_path *fast_path,
                             size_t from, size_t to)
{
    const struct plan *plan = fast_path->plan;
    const struct balance_rule *rule = &plan->rules->balance;
    size_t amount_field = get_output_field(plan, rule->amount);
    size_t date_output = rule->date == NONE ? NONE : plan->outputs[rule->date];
    struct cell storage;
    const struct record_batch_column currencies =
        fast_path_get_currencies(fast_path, amount_field, &storage);
    const struct decimal *amounts = fast_path->fields[amount_field].numbers;
    const struct value_batch *balances = &fast_path->fields[get_output_field(plan, rule->column)];
    bool has_one_chain = !rule->account_count && !currencies.width;
    bool is_liability = rule->is_liability;
    struct row_location location = {block->file, fast_path->batch.start.line + (uint32_t)from};
    uint32_t chain = CHAIN_UNKNOWN;
    uint32_t day = 0;
    struct str previous_date = {};
    bool previous_has_balance = false;
    if (block->entries.count + (to - from) > block->entries.capacity)
        block->entries.items =
            mem_grow_array(block->entries.items, &block->entries.capacity,
                           block->entries.count + (to - from), sizeof *block->entries.items);
    struct balance_entry *entry = block->entries.items + block->entries.count;
    block->entries.count += to - from;
    for (size_t row = from; row < to; row++, entry++, location.line++) {
        bool has_balance = !(balances->empty_rows & bitset_make_single_bit(row));
        uint32_t previous_chain = chain;
        struct str date = date_output == NONE ? (struct str){}
                                              : fast_path_get_output(fast_path, date_output, row);
        bool is_same_day = day && date.len >= ISO_DATE_LENGTH &&
                           !memcmp(date.ptr, previous_date.ptr, ISO_DATE_LENGTH);
        if (row == from || !has_one_chain)
            chain = find_batch_chain(block, fast_path, currencies, row);
        if (!is_same_day)
            day = parse_day(date);
        /* Stored in place: copying a 128-bit temporary stalls on store forwarding. */
        *entry = (struct balance_entry){.location = location,
                                        .day = day,
                                        .chain = chain,
                                        .has_amount = true,
                                        .has_balance = has_balance};
        entry->amount = convert_to_units(block, &amounts[row]);
        if (is_liability)
            entry->amount = -entry->amount;
        if (has_balance)
            entry->balance = convert_to_units(block, &balances->numbers[row]);
        if (is_same_day && chain == previous_chain && has_balance && previous_has_balance)
            entry->adjacent_orders = balance_entry_get_adjacent_orders(entry - 1, entry);
        previous_date = date;
        previous_has_balance = has_balance;
    }
}
