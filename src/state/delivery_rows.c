#include "state/delivery_rows.h"

#include <inttypes.h>
#include <stdlib.h>

#include "dedupe/row_description.h"

static struct run *open_other_run(struct run *run, int64_t delivery, struct error *error)
{
    for (size_t i = 0; i < run->other_runs.count; i++)
        if (run->other_runs.items[i]->delivery->number == delivery)
            return run->other_runs.items[i];
    if (delivery < 1 || delivery > (int64_t)run->history.delivery_count) {
        error_set(error, STATUS_USAGE,
                  "There is no delivery %" PRId64 ": the last is %zu. rowcall status lists them.",
                  delivery, run->history.delivery_count);
        return nullptr;
    }
    struct run *other =
        run_open(run->workspace, run->history.deliveries[delivery - 1].current->number, error);
    if (other)
        *LIST_ADD(run->other_runs) = other;
    return other;
}

struct run *delivery_rows_get_run(struct run *run, int64_t delivery, struct error *error)
{
    struct run *result =
        delivery == run->delivery->number ? run : open_other_run(run, delivery, error);
    return result && run_get_rows(result, error) ? result : nullptr;
}

static size_t find_input(const struct job_input *inputs, size_t count, struct str name)
{
    for (size_t i = 0; i < count; i++)
        if (str_equal(name, str_from_cstr(inputs[i].name)))
            return i;
    return NONE;
}

/* Sets `*delivery` to the newest delivery with an input called `name`. Leaves `*delivery` unchanged
 * if `run` has that input or no delivery matches. */
static bool find_delivery_with_file(struct run *run, struct str name, int64_t *delivery,
                                    struct error *error)
{
    if (find_input(run->job.inputs, run->job.input_count, name) != NONE)
        return true;
    struct arena arena = {};
    bool ok = true;
    bool found = false;
    for (size_t i = run->history.delivery_count; ok && !found && i-- > 0;) {
        struct run_sources sources;
        ok = journal_read_run_sources(run->workspace->journal,
                                      run->history.deliveries[i].current->number, &arena, &sources,
                                      error);
        found = ok && find_input(sources.inputs, sources.input_count, name) != NONE;
        *delivery = found ? (int64_t)i + 1 : *delivery;
    }
    arena_free(&arena);
    return ok;
}

bool delivery_rows_parse_location(struct run *run, const char *text, struct delivery_row *row,
                                  struct error *error)
{
    char *location = mem_strdup(text);
    char *separator = strrchr(location, '@');
    const char *colon = strrchr(text, ':');
    uint64_t number = 0;
    bool ok = true;
    row->delivery = run->delivery->number;
    if (separator && str_to_uint(str_from_cstr(separator + 1), &number) && number <= INT64_MAX) {
        *separator = '\0';
        row->delivery = (int64_t)number;
    } else if (colon) {
        ok = find_delivery_with_file(run, (struct str){text, (size_t)(colon - text)},
                                     &row->delivery, error);
    }
    const struct run *owner = ok ? delivery_rows_get_run(run, row->delivery, error) : nullptr;
    ok = owner && run_parse_location(owner, location, &row->location, error);
    free(location);
    return ok;
}

bool delivery_rows_find_duplicate(struct run *run, const struct row_problem *problem,
                                  struct delivery_row *other, struct error *error)
{
    struct described_row described;
    *other = (struct delivery_row){run->delivery->number, problem->other};
    if (problem->other.line || !dedupe_parse_described_row(problem->other_description, &described))
        return true;
    const struct run *owner = delivery_rows_get_run(run, described.delivery, error);
    size_t file =
        owner ? find_input(owner->job.inputs, owner->job.input_count, described.file_name) : NONE;
    if (file != NONE)
        *other = (struct delivery_row){described.delivery, {(uint32_t)file, described.line}};
    return owner != nullptr;
}

void delivery_rows_describe(struct buf *out, struct run *run, struct delivery_row row)
{
    if (row.delivery == run->delivery->number) {
        run_describe_location(out, run, row.location);
        return;
    }
    struct error error;
    const struct run *owner = delivery_rows_get_run(run, row.delivery, &error);
    const char *name = owner ? owner->job.inputs[row.location.file].name : "";
    dedupe_describe_row(
        out, (struct described_row){str_from_cstr(name), row.location.line, row.delivery});
}
