#include "query/rules/mapping_usage.h"

#include <stdlib.h>

#include "value/trim.h"

struct usage_counter {
    struct mapping_usage *usage;
    struct pattern_matcher *matcher;
    struct buf trimmed;
    struct buf scratch;
};

static size_t find_or_add_table(struct mapping_usage *usage, const struct column_rule *column)
{
    const struct mapping *mapping = column->spec.map;
    for (size_t i = 0; i < usage->tables.count; i++)
        if (strcmp(usage->tables.items[i].name, column->map_name) == 0 &&
            usage->tables.items[i].mapping->exact == mapping->exact)
            return i;
    *LIST_ADD(usage->tables) = (struct table_usage){
        column->map_name, column->name, mapping,
        arena_calloc(&usage->arena, mapping->rows.count, sizeof(struct entry_usage)),
        mapping->rows.count};
    return usage->tables.count - 1;
}

static void add_stake(struct mapping_usage *usage, struct entry_usage *entry,
                      const struct amount *stake)
{
    entry->has_unknown_amount |= stake->unreadable || stake->unit_unknown;
    if (stake->present && !stake->unreadable)
        currency_amount_list_add(&entry->stake, &usage->arena, stake->currency, stake->number);
}

static void count_row(void *context, size_t, const struct row_schema *schema, const struct row *row)
{
    struct usage_counter *counter = context;
    struct mapping_usage *usage = counter->usage;
    for (size_t i = 0; row->has_values && i < usage->preview->rules->columns.count; i++) {
        if (usage->table_indexes[i] == NONE || !(row->values[i].flags & VALUE_MAPPED))
            continue;
        struct table_usage *table = &usage->tables.items[usage->table_indexes[i]];
        const struct mapping_row *match;
        if (mapping_match_text(table->mapping, trim_text(row->values[i].trimmed, &counter->trimmed),
                               counter->matcher, &counter->scratch, &match) != PATTERN_MATCH)
            continue;
        struct entry_usage *entry = &table->entries[match - table->mapping->rows.items];
        if (row_location_equal(entry->last_location, row->location))
            continue;
        entry->last_location = row->location;
        table->unused_count -= !entry->row_count++;
        add_stake(usage, entry, row_get_stake(schema, row));
    }
}

bool mapping_usage_read(struct run *run, const struct progress *progress,
                        struct mapping_usage *usage, struct error *error)
{
    *usage = (struct mapping_usage){.preview = preview_open(run, nullptr, 0, error)};
    if (!usage->preview)
        return false;
    const struct rules *rules = usage->preview->rules;
    usage->table_indexes = arena_calloc(&usage->arena, rules->columns.count, sizeof(size_t));
    for (size_t i = 0; i < rules->columns.count; i++)
        usage->table_indexes[i] = rules->columns.items[i].spec.map
                                      ? find_or_add_table(usage, &rules->columns.items[i])
                                      : NONE;
    if (!usage->tables.count)
        return true;
    struct usage_counter counter = {.usage = usage, .matcher = matcher_new()};
    struct job job = usage->preview->job;
    struct pass_stats stats = {};
    job.threads = 1;
    job.progress = *progress;
    bool ok = pass_run(&job, &(struct pass_sink){.observe = count_row, .context = &counter}, &stats,
                       error);
    pass_stats_free(&stats);
    matcher_free(counter.matcher);
    buf_free(&counter.trimmed);
    buf_free(&counter.scratch);
    return ok;
}

void mapping_usage_free(struct mapping_usage *usage)
{
    preview_close(usage->preview);
    free(usage->tables.items);
    arena_free(&usage->arena);
    *usage = (struct mapping_usage){};
}

const struct table_usage *mapping_usage_find_table(const struct mapping_usage *usage,
                                                   const char *name)
{
    size_t column = rules_find_column(usage->preview->rules, name);
    return column == NONE || usage->table_indexes[column] == NONE
               ? nullptr
               : &usage->tables.items[usage->table_indexes[column]];
}

void mapping_usage_format_target(struct buf *out, const struct mapping_row *entry)
{
    buf_add_str(out, entry->to.len ? entry->to : STR("(no value)"));
    if (entry->has_factor) {
        buf_add_cstr(out, " × ");
        decimal_print(out, entry->factor);
    }
}
