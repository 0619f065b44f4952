#include "similarity/linkage/record_set.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "base/sort.h"

enum {
    FIELD_THREADS_MAX = 2, /* each thread allocates two copies of a column */
    /* A sequential id exceeds its predecessor in at least this percentage of the records. */
    SERIAL_PERCENT_MIN = 90,
    SERIAL_RECORDS_MIN = 3,
    /* Maximum average number of records per term in a text field that identifies entities. */
    RECORDS_PER_NAME_MAX = 3,
};

/* Returns true if `field` is a unique code that increases with the record, such as a row number. */
static bool is_sequential_id(const struct field *field)
{
    size_t count = field->column->cells.count;
    if (field->kind != FIELD_CODE || field->term_count != count + 1 || count < SERIAL_RECORDS_MIN)
        return false;
    size_t increase_count = 0;
    for (size_t record = 1; record < count; record++) {
        uint32_t previous = field_get_term(field, record - 1);
        uint32_t current = field_get_term(field, record);
        increase_count += current > previous || strlen(field_get_text(field, current)) >
                                                    strlen(field_get_text(field, previous));
    }
    return increase_count * 100 >= (count - 1) * SERIAL_PERCENT_MIN;
}

/* Returns the expected information of a cell of `field` in bits, or a negative number if `field`
 * is empty. Requested fields and the stake rank above all others. */
static double get_priority(const struct field *field)
{
    if (field->role != LINKAGE_OPTIONAL)
        return (double)UINT32_MAX;
    if (field->column->is_stake && field->filled_count)
        return (double)UINT16_MAX;
    return field->filled_count ? field_get_expected_bits(field) : -1;
}

/* Returns the index of the field of `kind` with the highest priority, or FIELD_NONE. */
static size_t find_highest_priority_field(const struct record_set *set, enum field_kind kind)
{
    size_t best = FIELD_NONE;
    for (size_t i = 0; i < set->field_count; i++)
        if (set->fields[i].kind == kind &&
            (best == FIELD_NONE ||
             get_priority(&set->fields[i]) > get_priority(&set->fields[best])))
            best = i;
    return best;
}

/* Returns true if `set` lists people or organizations: it has an email address, or two text fields
 * that are mostly distinct, such as a name and an address. */
static bool has_entity_fields(const struct record_set *set)
{
    size_t name_count = 0;
    for (const struct field *field = set->fields; field < set->fields + set->field_count; field++)
        if (field->kind == FIELD_TEXT &&
            (field->term_count - 1) * RECORDS_PER_NAME_MAX > set->record_count)
            name_count += field->column->type == TYPE_EMAIL ? 2 : 1;
    return name_count >= 2;
}

/* Sets `set->date_field` if the records are transactions. Without requested columns, transactions
 * must have equal amounts to match. */
static void detect_transactions(struct record_set *set)
{
    size_t money = find_highest_priority_field(set, FIELD_MONEY);
    if (money == FIELD_NONE)
        money = find_highest_priority_field(set, FIELD_NUMBER);
    set->date_field = FIELD_NONE;
    for (size_t i = 0; i < set->field_count; i++)
        if (set->fields[i].role == LINKAGE_WINDOW)
            set->date_field = i;
    if (set->date_field != FIELD_NONE || money == FIELD_NONE ||
        (set->fields[money].role != LINKAGE_EXACT && has_entity_fields(set)))
        return;
    set->date_field = find_highest_priority_field(set, FIELD_DATE);
    for (size_t i = 0; i < set->field_count; i++)
        if (set->date_field != FIELD_NONE && !set->is_user_defined &&
            set->fields[i].kind == set->fields[money].kind &&
            (i == money || set->fields[money].filled_count * 10 < (size_t)set->record_count * 9))
            set->fields[i].role =
                LINKAGE_EXACT; /* If field `money` is often empty, debits and credits have separate
                                  columns, so every field of its kind must match exactly. */
}

static void assign_partitions(struct record_set *set)
{
    struct dict keys = {};
    set->partitions = mem_calloc(set->record_count, sizeof *set->partitions);
    for (uint32_t record = 0; record < set->record_count; record++) {
        uint32_t key[LINKAGE_COLUMNS_MAX];
        size_t key_count = 0;
        bool has_value = false;
        for (size_t i = 0; i < set->field_count; i++) {
            if (set->fields[i].role != LINKAGE_EXACT)
                continue;
            key[key_count] = record_set_get_terms(set, record)[i];
            has_value |= key[key_count++] != TERM_MISSING;
        }
        if ((key_count && !has_value) ||
            (set->window_days != UINT32_MAX && record_set_get_day(set, record) == DAY_UNKNOWN))
            set->partitions[record] = PARTITION_NONE;
        else if (key_count == 1)
            set->partitions[record] = key[0];
        else if (key_count)
            set->partitions[record] = (uint32_t)dict_add_key(
                &keys, (struct str){(const char *)key, key_count * sizeof *key});
    }
    dict_free(&keys);
}

static uint64_t get_order_key(const void *context, uint32_t record)
{
    const struct record_set *set = context;
    int64_t day = set->date_field == FIELD_NONE ? 0 : record_set_get_day(set, record);
    return (uint64_t)set->partitions[record] << 32 | (uint64_t)(day - INT32_MIN);
}

static void find_date_range(struct record_set *set)
{
    const struct field *field = &set->fields[set->date_field];
    set->first_day = INT32_MAX;
    set->last_day = INT32_MIN;
    for (const int32_t *day = field->days; day < field->days + field->term_count; day++) {
        if (*day != DAY_UNKNOWN && *day < set->first_day)
            set->first_day = *day;
        if (*day > set->last_day)
            set->last_day = *day;
    }
}

struct field_builder {
    struct linkage_table *table;
    struct field *fields; /* by column */
    const struct progress *progress;
};

static bool build_field(void *context, size_t worker, size_t index, struct error *error)
{
    const struct field_builder *builder = context;
    field_init(&builder->fields[index], &builder->table->columns.items[index]);
    return worker || progress_report(builder->progress, "Normalizing columns",
                                     (double)index / (double)builder->table->columns.count, error);
}

/* Moves at most LINKAGE_COLUMNS_MAX of the `count` `fields` to `set`, by priority, and frees the
 * others. Optional fields that are empty or sequential ids are not moved. */
static void select_fields(struct record_set *set, struct field *fields, size_t count)
{
    for (struct field *field = fields; field < fields + count; field++) {
        size_t rank = 0;
        for (size_t i = 0; i < count && count > LINKAGE_COLUMNS_MAX; i++)
            rank += get_priority(&fields[i]) > get_priority(field) ||
                    (get_priority(&fields[i]) == get_priority(field) && &fields[i] < field);
        if (rank >= LINKAGE_COLUMNS_MAX || get_priority(field) < 0 ||
            (field->role == LINKAGE_OPTIONAL && is_sequential_id(field)))
            field_free(field);
        else
            set->fields[set->field_count++] = *field;
    }
}

bool record_set_init(struct record_set *set, struct linkage_table *table,
                     const struct progress *progress, struct error *error)
{
    *set = (struct record_set){.window_days = UINT32_MAX};
    LIST_EACH(column, table->columns) {
        set->record_count = (uint32_t)column->cells.count;
        set->is_user_defined |= column->role != LINKAGE_OPTIONAL;
        if (column->role == LINKAGE_WINDOW)
            set->window_days = table->window_days;
    }
    size_t count = table->columns.count;
    struct field_builder builder = {table, mem_calloc(count, sizeof *builder.fields), progress};
    bool ok = pipeline_for_each(count, pipeline_limit_threads(FIELD_THREADS_MAX), build_field,
                                &builder, error);
    for (size_t i = 0; !ok && i < count; i++)
        field_free(&builder.fields[i]);
    if (ok)
        select_fields(set, builder.fields, count);
    free(builder.fields);
    if (!ok)
        return false;
    set->terms = mem_calloc((size_t)set->record_count * set->field_count, sizeof *set->terms);
    mem_advise_huge_pages(set->terms,
                          (size_t)set->record_count * set->field_count * sizeof *set->terms);
    for (size_t record = 0; record < set->record_count; record++)
        for (size_t i = 0; i < set->field_count; i++)
            set->terms[record * set->field_count + i] = field_get_term(&set->fields[i], record);
    detect_transactions(set);
    if (set->date_field != FIELD_NONE)
        find_date_range(set);
    assign_partitions(set);
    set->order = sort_new_index_array(set->record_count);
    sort_by_key(set->order, set->record_count, get_order_key, set);
    return true;
}

void record_set_free(struct record_set *set)
{
    for (size_t i = 0; i < set->field_count; i++)
        field_free(&set->fields[i]);
    free(set->terms);
    free(set->partitions);
    free(set->order);
}
