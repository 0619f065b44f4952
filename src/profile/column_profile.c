#include "profile/column_profile.h"

#include <stdlib.h>

enum {
    HASH_BITS = 64,
    VALUE_BYTES_MAX = 96 /* a longer value sets frequency_table.overflowed */
};

void feature_count_set_example(struct feature_count *occurrence, struct str text,
                               struct row_location location)
{
    size_t len = text.len < PROFILE_EXAMPLE_MAX ? text.len : PROFILE_EXAMPLE_MAX;
    while (len < text.len && (text.ptr[len] & 0xC0) == 0x80)
        len--;
    memcpy(occurrence->example, text.ptr, len);
    occurrence->example[len] = '\0';
    occurrence->first = location;
}

void column_profile_extend_range(struct column_profile *profile, enum profile_extent extent,
                                 int number)
{
    struct integer_range *range = &profile->extents[extent];
    if (!range->seen || number < range->min)
        range->min = number;
    if (!range->seen || number > range->max)
        range->max = number;
    range->seen = true;
}

void frequency_table_free(struct frequency_table *frequencies)
{
    dict_free(&frequencies->texts);
    free(frequencies->counts.items);
    *frequencies = (struct frequency_table){};
}

static void set_table_overflowed(struct frequency_table *frequencies)
{
    frequency_table_free(frequencies);
    frequencies->overflowed = true;
}

void frequency_table_add(struct frequency_table *frequencies, struct str text, uint64_t count)
{
    if (frequencies->overflowed)
        return;
    size_t number = dict_add_key(&frequencies->texts, text);
    if (number == frequencies->counts.count)
        *LIST_ADD(frequencies->counts) = 0;
    frequencies->counts.items[number] += count;
    if (number == PROFILE_VALUES_MAX || text.len > VALUE_BYTES_MAX)
        set_table_overflowed(frequencies);
}

static void merge_frequency_tables(struct frequency_table *into, const struct frequency_table *from)
{
    if (from->overflowed)
        set_table_overflowed(into);
    for (size_t i = 0; i < from->counts.count; i++)
        frequency_table_add(into, from->texts.keys.items[i], from->counts.items[i]);
}

struct str frequency_table_get_mode(const struct frequency_table *frequencies, uint64_t *count)
{
    struct str best = STR("");
    *count = 0;
    for (size_t i = 0; i < frequencies->counts.count; i++) {
        struct str text = frequencies->texts.keys.items[i];
        uint64_t frequency = frequencies->counts.items[i];
        if (frequency > *count || (frequency == *count && str_compare(text, best) < 0)) {
            best = text;
            *count = frequency;
        }
    }
    return best;
}

static bool is_hash_sampled(const struct key_sample *sample, uint64_t hash)
{
    return sample->sampling_shift < HASH_BITS && hash <= UINT64_MAX >> sample->sampling_shift;
}

static void reduce_sample(struct key_sample *sample)
{
    for (;;) {
        size_t kept = 0;
        for (size_t i = 0; i < sample->keys.count; i++)
            if (is_hash_sampled(sample, sample->keys.items[i].key))
                sample->keys.items[kept++] = sample->keys.items[i];
        sample->keys.count = kept;
        if (kept <= PROFILE_KEYS_MAX)
            return;
        sample->sampling_shift++;
    }
}

void key_sample_add(struct key_sample *sample, struct str key, struct str raw)
{
    uint64_t hash = str_hash(key);
    if (!is_hash_sampled(sample, hash))
        return;
    *LIST_ADD(sample->keys) = (struct sampled_key){hash, str_hash(raw)};
    if (sample->keys.count > PROFILE_KEYS_MAX)
        reduce_sample(sample);
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t left = ((const struct sampled_key *)a)->key;
    uint64_t right = ((const struct sampled_key *)b)->key;
    return (left > right) - (left < right);
}

struct duplicate_summary key_sample_count_duplicates(struct key_sample *sample)
{
    struct duplicate_summary summary = {sample->keys.count, 0, true};
    struct sampled_key *keys = sample->keys.items;
    if (summary.sampled)
        qsort(keys, summary.sampled, sizeof *keys, compare_keys);
    for (size_t i = 0; i < summary.sampled; i++) {
        bool is_repeat = i && keys[i].key == keys[i - 1].key;
        summary.distinct += !is_repeat;
        summary.identical &= !is_repeat || keys[i].row == keys[i - 1].row;
    }
    return summary;
}

void column_profile_merge(struct column_profile *into, const struct column_profile *from)
{
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        struct feature_count *destination = &into->features[i];
        const struct feature_count *source = &from->features[i];
        uint64_t count = destination->count + source->count;
        if (source->count &&
            (!destination->count || row_location_is_before(source->first, destination->first)))
            *destination = *source;
        destination->count = count;
    }
    for (enum profile_extent extent = 0; extent < EXTENT_COUNT; extent++) {
        if (!from->extents[extent].seen)
            continue;
        column_profile_extend_range(into, extent, from->extents[extent].min);
        column_profile_extend_range(into, extent, from->extents[extent].max);
    }
    merge_frequency_tables(&into->text_values, &from->text_values);
    merge_frequency_tables(&into->currency_symbols, &from->currency_symbols);
    merge_frequency_tables(&into->affixes, &from->affixes);
    merge_frequency_tables(&into->balance_labels, &from->balance_labels);
    for (size_t i = 0; i < from->sample.keys.count; i++)
        *LIST_ADD(into->sample.keys) = from->sample.keys.items[i];
    if (from->sample.sampling_shift > into->sample.sampling_shift)
        into->sample.sampling_shift = from->sample.sampling_shift;
    reduce_sample(&into->sample);
}

void column_profile_free(struct column_profile *profile)
{
    frequency_table_free(&profile->text_values);
    frequency_table_free(&profile->currency_symbols);
    frequency_table_free(&profile->affixes);
    frequency_table_free(&profile->balance_labels);
    free(profile->sample.keys.items);
}
