/* A record is stored as a length-prefixed key followed by a length-prefixed value. In a run, each
 * record also has a length prefix. */
#include "base/external_sort.h"

#include <endian.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/pipeline.h"
#include "base/sort.h"
#include "base/spool.h"
#include "base/varint.h"

enum {
    RUN_BYTES = 2 << 20,
    PREFETCH_DISTANCE = 8,
    READ_BYTES = 32 << 10,
    PROGRESS_INTERVAL = 1 << 14,
};

struct run_writer {
    struct buf records;
    LIST(uint32_t) offsets; /* of each record in `records` */
    size_t common_length;   /* of the prefix that all keys share */
    struct buf sorted_records;
};

struct sorted_run {
    uint64_t prefix; /* of `key`, after the prefix that all runs share; UINT64_MAX at the end */
    bool is_finished;
    struct str key; /* of the current record */
    struct str value;
    struct buf window;
    size_t window_position; /* of the next record */
    uint64_t offset;        /* of the first byte in the spool that was not read */
    uint64_t end_offset;
};

struct external_sort {
    struct run_writer *writers[PIPELINE_THREADS_MAX];

    pthread_mutex_t lock; /* guards the remaining members */
    struct spool spool;
    LIST(struct sorted_run) runs;
    struct buf common_prefix; /* of the keys of `runs` */
    uint64_t record_count;
    struct error error;
};

struct external_sort *external_sort_new(void)
{
    struct external_sort *sort = mem_calloc(1, sizeof *sort);
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++)
        sort->writers[i] = mem_calloc_cache_aligned(1, sizeof *sort->writers[i]);
    pthread_mutex_init(&sort->lock, nullptr);
    return sort;
}

static void clear_writer(struct run_writer *writer)
{
    buf_free(&writer->records);
    buf_free(&writer->sorted_records);
    free(writer->offsets.items);
    *writer = (struct run_writer){};
}

void external_sort_free(struct external_sort *sort)
{
    if (!sort)
        return;
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        clear_writer(sort->writers[i]);
        free(sort->writers[i]);
    }
    LIST_EACH(run, sort->runs) {
        buf_free(&run->window);
    }
    free(sort->runs.items);
    buf_free(&sort->common_prefix);
    spool_free(&sort->spool);
    pthread_mutex_destroy(&sort->lock);
    free(sort);
}

static size_t count_common_bytes(struct str a, struct str b)
{
    size_t count = 0;
    while (count < a.len && count < b.len && a.ptr[count] == b.ptr[count])
        count++;
    return count;
}

/* Returns the 8 bytes at `offset` of `key`, padded with zeros, as a big-endian number. */
static uint64_t load_key_prefix(struct str key, size_t offset)
{
    uint64_t prefix = 0;
    if (key.len - offset >= sizeof prefix)
        memcpy(&prefix, key.ptr + offset, sizeof prefix);
    else
        memcpy(&prefix, key.ptr + offset, key.len - offset);
    return be64toh(prefix);
}

static struct str get_record_key(const struct run_writer *writer, uint32_t offset)
{
    const char *cursor = writer->records.ptr + offset;
    return varint_read_text(&cursor);
}

static uint64_t get_record_prefix(const void *context, uint32_t offset)
{
    const struct run_writer *writer = context;
    return load_key_prefix(get_record_key(writer, offset), writer->common_length);
}

static int compare_records(const void *left, const void *right, void *writer)
{
    return str_compare(get_record_key(writer, *(const uint32_t *)left),
                       get_record_key(writer, *(const uint32_t *)right));
}

static void sort_records(struct run_writer *writer)
{
    uint32_t *offsets = writer->offsets.items;
    size_t count = writer->offsets.count;
    sort_by_key(offsets, count, get_record_prefix, writer);
    writer->sorted_records.len = 0;
    for (size_t start = 0, end = 1; start < count; start = end++) {
        __builtin_prefetch(writer->records.ptr +
                           offsets[min_size(start + PREFETCH_DISTANCE, count - 1)]);
        uint64_t prefix = get_record_prefix(writer, offsets[start]);
        while (end < count && get_record_prefix(writer, offsets[end]) == prefix)
            end++;
        if (end - start > 1)
            qsort_r(offsets + start, end - start, sizeof *offsets, compare_records, writer);
        for (size_t i = start; i < end; i++) {
            const char *record = writer->records.ptr + offsets[i];
            const char *cursor = record;
            varint_read_text(&cursor);
            varint_read_text(&cursor);
            varint_append_text(&writer->sorted_records,
                               (struct str){record, (size_t)(cursor - record)});
        }
    }
}

static void write_run(struct external_sort *sort, struct run_writer *writer)
{
    struct str common_prefix = str_slice(get_record_key(writer, 0), 0, writer->common_length);
    sort_records(writer);
    pthread_mutex_lock(&sort->lock);
    if (!sort->runs.count)
        buf_add_str(&sort->common_prefix, common_prefix);
    sort->common_prefix.len = count_common_bytes(buf_get_str(&sort->common_prefix), common_prefix);
    uint64_t offset = spool_get_size(&sort->spool);
    if (!sort->error.status &&
        spool_append_bytes(&sort->spool, buf_get_str(&writer->sorted_records), &sort->error))
        *LIST_ADD(sort->runs) =
            (struct sorted_run){.offset = offset, .end_offset = spool_get_size(&sort->spool)};
    sort->record_count += writer->offsets.count;
    pthread_mutex_unlock(&sort->lock);
    writer->records.len = writer->offsets.count = 0;
}

void external_sort_add_record(struct external_sort *sort, size_t worker, struct str key,
                              struct str value)
{
    struct run_writer *writer = sort->writers[worker];
    writer->common_length = writer->offsets.count
                                ? count_common_bytes(key, str_slice(get_record_key(writer, 0), 0,
                                                                    writer->common_length))
                                : key.len;
    *LIST_ADD(writer->offsets) = (uint32_t)writer->records.len;
    varint_append_text(&writer->records, key);
    varint_append_text(&writer->records, value);
    if (writer->records.len >= RUN_BYTES)
        write_run(sort, writer);
}

/* Reads from the spool until the window of `run` has `length` unconsumed bytes, or the rest of the
 * run. */
static bool fill_window(const struct external_sort *sort, struct sorted_run *run, size_t length,
                        struct error *error)
{
    size_t available = run->window.len - run->window_position;
    if (available >= length || run->offset == run->end_offset)
        return true;
    if (available)
        memmove(run->window.ptr, run->window.ptr + run->window_position, available);
    run->window.len = available;
    run->window_position = 0;
    size_t read_length = min_size((length > READ_BYTES ? length : READ_BYTES) - available,
                                  run->end_offset - run->offset);
    run->offset += read_length;
    return spool_read_bytes(&sort->spool, run->offset - read_length, read_length, &run->window,
                            error);
}

static bool read_next_record(const struct external_sort *sort, struct sorted_run *run,
                             struct error *error)
{
    if (!fill_window(sort, run, VARINT_BYTES_MAX, error))
        return false;
    run->is_finished = run->window_position == run->window.len;
    if (run->is_finished) {
        run->prefix = UINT64_MAX;
        return true;
    }
    const char *cursor = run->window.ptr + run->window_position;
    size_t length = varint_read_number(&cursor);
    run->window_position = (size_t)(cursor - run->window.ptr);
    if (!fill_window(sort, run, length, error))
        return false;
    cursor = run->window.ptr + run->window_position;
    run->window_position += length;
    run->key = varint_read_text(&cursor);
    run->value = varint_read_text(&cursor);
    run->prefix = load_key_prefix(run->key, sort->common_prefix.len);
    return true;
}

/* Returns `a` or `b`, whichever has the smaller current key. */
static struct sorted_run *select_smaller_run(struct sorted_run *a, struct sorted_run *b)
{
    if (__builtin_expect(a->prefix != b->prefix, 1))
        return a->prefix < b->prefix ? a : b;
    return b->is_finished || (!a->is_finished && str_compare(a->key, b->key) <= 0) ? a : b;
}

bool external_sort_merge_runs(struct external_sort *sort, external_sort_visitor *visit,
                              void *context, const struct progress *progress, struct error *error)
{
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        if (sort->writers[i]->offsets.count)
            write_run(sort, sort->writers[i]);
        clear_writer(sort->writers[i]);
    }
    if (sort->error.status) {
        *error = sort->error;
        return false;
    }
    /* A tournament tree: node `i` is the smaller of the nodes 2 `i` and 2 `i` + 1. */
    size_t count = sort->runs.count;
    struct sorted_run **tree = mem_calloc(2 * count, sizeof(struct sorted_run *));
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = read_next_record(sort, tree[count + i] = &sort->runs.items[i], error);
    for (size_t node = count; ok && node-- > 1;)
        tree[node] = select_smaller_run(tree[2 * node], tree[2 * node + 1]);
    for (uint64_t index = 0; ok && index < sort->record_count; index++) {
        struct sorted_run *run = tree[1];
        ok = ((index + 1) % PROGRESS_INTERVAL ||
              progress_report(progress, "Sorting", (double)index / (double)sort->record_count,
                              error)) &&
             visit(context, run->key, run->value, error) && read_next_record(sort, run, error);
        for (size_t node = count + (size_t)(run - sort->runs.items); ok && node > 1; node /= 2)
            tree[node / 2] = run = select_smaller_run(run, tree[node ^ 1]);
    }
    free(tree);
    return ok;
}
