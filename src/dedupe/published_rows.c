#include "dedupe/published_rows.h"

#include <stdlib.h>

#include "dedupe/keeper_rule.h"
#include "engine/checks/holds.h"
#include "engine/row/evaluate_rules.h"

static const size_t *find_output_positions(struct published_rows *published,
                                           const struct source *source)
{
    const struct row_schema *schema = &published->plan->schema;
    size_t *positions = arena_calloc(&published->arena, schema->output_count, sizeof *positions);
    struct dict names = {};
    size_t *first_positions =
        arena_calloc(&published->arena, source->width, sizeof *first_positions);
    for (size_t i = source->width; i-- > 0;)
        first_positions[dict_add_key(&names, str_from_cstr(source->names[i]))] = i;
    for (size_t i = 0; i < schema->output_count; i++) {
        size_t index = dict_find_key(&names, str_from_cstr(schema->outputs[i].name));
        positions[i] = index == DICT_ABSENT ? NONE : first_positions[index];
    }
    dict_free(&names);
    return positions;
}

static size_t find_key_width(const struct plan *plan, const size_t *positions, bool key_changed,
                             struct pass_stats *stats)
{
    const struct dedupe_rule *dedupe = &plan->rules->dedupe;
    size_t width = 0;
    for (size_t i = 0; i < dedupe->key_count; i++) {
        size_t output = plan->outputs[dedupe->key[i]];
        if (positions[output] == NONE) {
            if (!key_changed && stats)
                holds_add_key_change(stats, plan->schema.outputs[output].name);
            return 0;
        }
        width = positions[output] < width ? width : positions[output] + 1;
    }
    return width;
}

void published_rows_init(struct published_rows *published, const struct plan *plan,
                         struct pass_stats *stats)
{
    size_t first_source = plan->job->input_count;
    *published = (struct published_rows){.plan = plan};
    published->files =
        arena_calloc(&published->arena, plan->source_count, sizeof *published->files);
    published->is_single_cell_key =
        plan->rules->dedupe.key_count == 1 &&
        plan->rules->outputs.items[plan->rules->dedupe.key[0]].type != TYPE_DECIMAL;
    for (size_t i = first_source; i < plan->source_count; i++) {
        if (!plan->job->delivered[i - first_source].clean_path)
            continue;
        published->files[i].positions = find_output_positions(published, &plan->sources[i]);
        published->files[i].key_width =
            find_key_width(plan, published->files[i].positions,
                           plan->job->delivered[i - first_source].key_changed, stats);
    }
    for (size_t output = 0; first_source < plan->source_count && output < plan->schema.output_count;
         output++) {
        bool is_in_all_files = true;
        for (size_t i = first_source; i < plan->source_count; i++)
            is_in_all_files &=
                !published->files[i].positions || published->files[i].positions[output] != NONE;
        if (is_in_all_files && !keeper_is_location_output(&plan->schema, output))
            *LIST_ADD(published->shared_outputs) = output;
    }
}

void published_rows_free(struct published_rows *published)
{
    free(published->shared_outputs.items);
    arena_free(&published->arena);
}

static struct str get_cell_text(const struct record *record, size_t position)
{
    return position < record->count ? cell_get_text(record->cells[position]) : STR("");
}

struct str published_rows_get_key(const struct published_rows *published, uint32_t file,
                                  const struct record *record, struct cleaner *cleaner)
{
    if (published->is_single_cell_key)
        return get_cell_text(record, published->files[file].key_width - 1);
    const struct plan *plan = published->plan;
    const struct dedupe_rule *dedupe = &plan->rules->dedupe;
    struct buf *key = &cleaner->key;
    key->len = 0;
    for (size_t i = 0; i < dedupe->key_count; i++) {
        size_t output = plan->outputs[dedupe->key[i]];
        struct str cell = get_cell_text(record, published->files[file].positions[output]);
        cell = row_key_normalize_cell(&plan->schema, output, cell);
        if (dedupe->key_count == 1 || (!cell.len && dedupe->scope != DEDUPE_BETWEEN_FILES))
            return cell;
        key_append_cell(key, i, cell);
    }
    return buf_get_str(key);
}

uint64_t published_rows_hash_record(const struct published_rows *published, uint32_t file,
                                    const struct record *record)
{
    const size_t *positions = published->files[file].positions;
    uint64_t hash = 0;
    for (size_t i = 0; i < published->shared_outputs.count; i++)
        hash = str_hash_with_seed(
            hash, get_cell_text(record, positions[published->shared_outputs.items[i]]));
    return hash;
}

uint64_t published_rows_hash_row(const struct published_rows *published, const struct row *row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < published->shared_outputs.count; i++)
        hash = str_hash_with_seed(hash, row->outputs[published->shared_outputs.items[i]]);
    return hash;
}

static bool has_same_outputs(const struct row_schema *left, const struct row_schema *right)
{
    bool is_same = left->output_count == right->output_count;
    for (size_t i = 0; is_same && i < left->output_count; i++)
        is_same = strcmp(left->outputs[i].name, right->outputs[i].name) == 0;
    return is_same;
}

uint64_t published_rows_hash_reread_row(const struct published_rows *published,
                                        const struct row_schema *schema, const struct row *row)
{
    return has_same_outputs(&published->plan->schema, schema)
               ? keeper_hash_identity(schema, row)
               : published_rows_hash_shared_columns(published, schema, row);
}

uint64_t published_rows_hash_shared_columns(const struct published_rows *published,
                                            const struct row_schema *schema, const struct row *row)
{
    const struct row_schema *job_schema = &published->plan->schema;
    uint64_t hash = 0;
    for (size_t i = 0; i < published->shared_outputs.count; i++) {
        size_t output = row_schema_find_output(
            schema, job_schema->outputs[published->shared_outputs.items[i]].name);
        hash = str_hash_with_seed(hash, output == NONE ? STR("") : row->outputs[output]);
    }
    return hash;
}

bool published_rows_find_location(const struct earlier_delivery *earlier,
                                  struct row_location location, bool *found, struct error *error)
{
    return published_rows_find_ordinal(earlier, location, found, &(uint64_t){}, error);
}

bool published_rows_find_ordinal(const struct earlier_delivery *earlier,
                                 struct row_location location, bool *found, uint64_t *ordinal,
                                 struct error *error)
{
    uint64_t low = 0;
    for (uint64_t high = earlier->clean_row_count; low < high && !*found;) {
        uint64_t middle = *ordinal = low + (high - low) / 2;
        struct row_location clean_location;
        if (!earlier->locate(earlier->context, middle, &clean_location, error))
            return false;
        *found = row_location_equal(clean_location, location);
        if (row_location_is_before(clean_location, location))
            low = middle + 1;
        else
            high = middle;
    }
    return true;
}

bool published_rows_find_location_in_superseded_run(const struct job *job,
                                                    struct row_location location, bool *found,
                                                    struct error *error)
{
    const struct earlier_delivery *superseded = job->superseded;
    if (!superseded)
        return true;
    /* File indexes can differ if the same files are delivered again under other names. */
    const char *sha256 = job->inputs[location.file].sha256;
    for (size_t i = 0;
         i < job->input_count && strcmp(superseded->job->inputs[location.file].sha256, sha256) != 0;
         i++)
        location.file = (uint32_t)i;
    return published_rows_find_location(superseded, location, found, error);
}
