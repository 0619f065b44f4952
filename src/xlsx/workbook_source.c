#include "xlsx/workbook_source.h"

#include <assert.h>
#include <stdlib.h>

#include "input/header.h"
#include "input/limits.h"
#include "input/source_text.h"
#include "xlsx/sheet_union.h"

/* The result of examining a sheet's first rows. */
struct sheet_probe {
    bool is_done;
    bool has_header;
    bool has_rows; /* the sheet has rows below the header */
    bool is_selected;
    struct sheet_part sample;
};

struct workbook_reader {
    const struct source_request *request;
    const struct sheet_provider *provider;
    struct sheet_probe *probes; /* by sheet index */
    LIST(size_t) selection;     /* indexes of the sheets to read, in order */
    /* The header_find error of the sheet with the most required columns. */
    struct error header_error;
    size_t header_error_rank;
    struct arena arena;
};

/* Sets the text of `source` to the decoded sheet `text`, and reads `trailer` from `text`. */
static bool set_sheet_text(struct source *source, const char *sheet_name, struct blob *text,
                           struct sheet_trailer *trailer, struct error *error)
{
    source_text_attach_blob(source, text);
    source->transcoded = true;
    source->sheet = arena_strdup(&source->arena, sheet_name);
    source->ends_with_line_end = true;
    if (!sheet_text_read_trailer(text, trailer, &source->size, &source->arena, error))
        return false;
    source->unit_keys = trailer->unit_keys;
    source->unit_key_count = trailer->width;
    return true;
}

static bool find_header(struct source *source, const struct source_request *request,
                        size_t *matched, struct error *error)
{
    struct source_request named = *request;
    named.name =
        arena_format_text(&source->arena, "%s (sheet \"%s\")", request->name, source->sheet);
    return header_find(source, &named, source->unit_key_count, matched, error);
}

static const char *make_cache_tag(struct workbook_reader *reader, const struct xlsx_sheet *sheet,
                                  uint32_t row_limit)
{
    return arena_format_text(&reader->arena, "sheet text %d, options %d, rows %u, %s",
                             SHEET_TEXT_VERSION, reader->request->ignores_format_text, row_limit,
                             sheet->part);
}

/* Opens up to `row_limit` rows of the sheet `index` as `source`, without finding its header. */
static bool open_sheet(struct workbook_reader *reader, size_t index, uint32_t row_limit,
                       struct source *source, struct sheet_trailer *trailer, struct error *error)
{
    const struct xlsx_sheet *sheet = &reader->provider->sheets[index];
    const char *tag = make_cache_tag(reader, sheet, row_limit);
    struct blob text = BLOB_EMPTY;
    bool found;
    bool ok = source_text_open_cached(reader->request, tag, &text, &found, error);
    if (ok && !found)
        ok = source_text_create(reader->request, tag, &text, error) &&
             reader->provider->decode_sheet(reader->provider->context, index, row_limit, &text,
                                            error) &&
             blob_finish(&text, error);
    source->name = source->name ? source->name : reader->request->name;
    ok = ok && set_sheet_text(source, sheet->name, &text, trailer, error);
    blob_close(&text);
    return ok;
}

static bool probe_sheet(struct workbook_reader *reader, size_t index, struct error *error)
{
    struct sheet_probe *probe = &reader->probes[index];
    struct source *source = &probe->sample.source;
    size_t matched = 0;
    if (probe->is_done)
        return true;
    probe->is_done = true;
    if (!open_sheet(reader, index, INPUT_SHEET_SAMPLE_ROWS, source, &probe->sample.trailer, error))
        return false;
    bool is_found = find_header(source, reader->request, &matched, error);
    if (!is_found && error->status != STATUS_REFUSED)
        return false;
    probe->has_header = is_found || (matched && matched == reader->request->required_count);
    probe->has_rows = probe->sample.trailer.line_count > source->header_line;
    size_t rank = matched + (source->size ? 2 : 1);
    if (!probe->has_header && rank > reader->header_error_rank) {
        reader->header_error_rank = rank;
        reader->header_error = *error;
    }
    return true;
}

static bool is_ignored_sheet(const struct workbook_reader *reader, size_t index)
{
    struct text_list ignored = reader->request->ignored_sheets;
    for (size_t i = 0; i < ignored.count; i++)
        if (str_equal_caseless(str_from_cstr(ignored.items[i]),
                               str_from_cstr(reader->provider->sheets[index].name)))
            return true;
    return false;
}

static void select_sheet(struct workbook_reader *reader, size_t index)
{
    if (!reader->probes[index].is_selected)
        *LIST_ADD(reader->selection) = index;
    reader->probes[index].is_selected = true;
}

static bool report_ambiguous_sheets(const struct workbook_reader *reader, struct error *error)
{
    struct buf names = {};
    for (size_t i = 0; i < reader->selection.count; i++)
        header_append_name(&names, i, reader->provider->sheets[reader->selection.items[i]].name);
    error_set(error, STATUS_REFUSED,
              "%s has %zu sheets with the header: %s. Save the one to read as a file of its own.",
              reader->request->name, reader->selection.count, buf_get_cstr(&names));
    buf_free(&names);
    return false;
}

/* Adds to `reader->selection` each visible sheet that has the header and is not ignored. */
static bool select_sheets_by_header(struct workbook_reader *reader, struct error *error)
{
    size_t candidate_count = 0;
    size_t last_candidate = 0;
    for (size_t i = 0; i < reader->provider->sheet_count; i++) {
        if (!reader->provider->sheets[i].hidden && !is_ignored_sheet(reader, i)) {
            candidate_count++;
            last_candidate = i;
        }
    }
    if (!candidate_count && is_ignored_sheet(reader, 0))
        return error_set(error, STATUS_REFUSED,
                         "%s has no visible sheet that is not in input.ignore_sheets. Name the one "
                         "to read as input.sheet in the rules.",
                         reader->request->name);
    if (candidate_count <= 1) {
        select_sheet(reader, last_candidate);
        return true;
    }
    for (size_t i = 0; i < reader->provider->sheet_count; i++) {
        if (reader->provider->sheets[i].hidden || is_ignored_sheet(reader, i))
            continue;
        if (!probe_sheet(reader, i, error))
            return false;
        if (reader->probes[i].has_header)
            select_sheet(reader, i);
    }
    if (!reader->selection.count)
        *error = reader->header_error;
    return reader->selection.count;
}

/* Sets `reader->selection` to the first sheet that has the header and rows. Fails if several sheets
 * have the header, unless the request has `samples_unread_sheets`. */
static bool select_default_sheet(struct workbook_reader *reader, struct error *error)
{
    if (!select_sheets_by_header(reader, error))
        return false;
    if (reader->selection.count > 1 && !reader->request->samples_unread_sheets)
        return report_ambiguous_sheets(reader, error);
    size_t chosen = reader->selection.items[0];
    for (; reader->selection.count; reader->selection.count--) {
        size_t index = reader->selection.items[reader->selection.count - 1];
        reader->probes[index].is_selected = false;
        chosen = reader->probes[index].has_rows ? index : chosen;
    }
    select_sheet(reader, chosen);
    return true;
}

static bool select_sheets_by_name(struct workbook_reader *reader, const char *name,
                                  struct error *error)
{
    const struct sheet_provider *provider = reader->provider;
    if (strcmp(name, SOURCE_ALL_SHEETS) == 0)
        return select_sheets_by_header(reader, error);
    for (size_t i = 0; i < provider->sheet_count; i++) {
        if (str_equal_caseless(str_from_cstr(provider->sheets[i].name), str_from_cstr(name))) {
            select_sheet(reader, i);
            return true;
        }
    }
    struct buf names = {};
    for (size_t i = 0; i < provider->sheet_count; i++)
        header_append_name(&names, i, provider->sheets[i].name);
    error_set(error, STATUS_REFUSED,
              "%s has no sheet \"%s\". It has %s. Check that it is the right file, and the "
              "\"sheet\" in the rules.",
              reader->request->name, name, buf_get_cstr(&names));
    buf_free(&names);
    return false;
}

static bool select_sheets(struct workbook_reader *reader, struct error *error)
{
    struct text_list names = reader->request->sheets;
    for (size_t i = 0; i < names.count; i++)
        if (!select_sheets_by_name(reader, names.items[i], error))
            return false;
    return names.count || select_default_sheet(reader, error);
}

/* Opens entry `number` of `reader->selection` as `part`. A sheet after the first is treated as
 * headerless if at most one required column matches. */
static bool open_selected_sheet(struct workbook_reader *reader, size_t number,
                                struct sheet_part *part, struct error *error)
{
    size_t matched = 0;
    return open_sheet(reader, reader->selection.items[number], INPUT_SHEET_ROWS, &part->source,
                      &part->trailer, error) &&
           (find_header(&part->source, reader->request, &matched, error) ||
            (number && error->status == STATUS_REFUSED && matched <= 1 && !part->source.names));
}

static bool open_union(struct workbook_reader *reader, struct source *source, struct error *error)
{
    size_t count = reader->selection.count;
    struct sheet_part *parts = mem_calloc(count, sizeof *parts);
    struct source_sheet *sheets = arena_calloc(&source->arena, count, sizeof *sheets);
    struct buf tag = {};
    uint64_t line_count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const struct xlsx_sheet *sheet = &reader->provider->sheets[reader->selection.items[i]];
        ok = open_selected_sheet(reader, i, &parts[i], error);
        sheets[i] = (struct source_sheet){arena_strdup(&source->arena, sheet->name),
                                          (uint32_t)line_count + 1};
        line_count += parts[i].trailer.line_count;
        buf_printf(&tag, "%s\n", make_cache_tag(reader, sheet, INPUT_SHEET_ROWS));
    }
    source->sheets = sheets;
    source->sheet_count = count;
    struct blob text = BLOB_EMPTY;
    ok = ok && sheet_union_open(reader->request, buf_get_cstr(&tag), parts, count, &text, error) &&
         set_sheet_text(source, sheets->name, &text, &(struct sheet_trailer){}, error);
    blob_close(&text);
    for (size_t i = 0; i < count; i++)
        source_close(&parts[i].source);
    free(parts);
    buf_free(&tag);
    return ok;
}

/* Returns a copy of `sample` with the width of `source`, allocated in `source->arena`. */
static const struct source *copy_sample(struct source *source, const struct source *sample)
{
    struct source *copy = arena_calloc(&source->arena, 1, sizeof *copy);
    *copy = (struct source){.name = source->name,
                            .transcoded = true,
                            .first = sample->first,
                            .size = sample->size,
                            .width = source->width,
                            .text_path = arena_strdup_or_null(&source->arena, sample->text_path),
                            .text = arena_copy_str(&source->arena, sample->text),
                            .identity = sample->identity};
    return copy;
}

/* Replaces the sample of the sheet `index` with all its rows, unless the sample has the header and
 * a row. A table may start at any row. */
static bool extend_sample(struct workbook_reader *reader, size_t index, struct error *error)
{
    struct sheet_probe *probe = &reader->probes[index];
    if (probe->has_header && probe->has_rows && !reader->request->headerless)
        return true;
    uint32_t header_line = probe->sample.source.header_line;
    source_close(&probe->sample.source);
    if (!open_sheet(reader, index, INPUT_SHEET_ROWS, &probe->sample.source, &probe->sample.trailer,
                    error))
        return false;
    probe->has_rows = probe->sample.trailer.line_count > header_line;
    return true;
}

static bool sample_unread_sheets(struct workbook_reader *reader, struct source *source,
                                 struct error *error)
{
    size_t count = reader->provider->sheet_count;
    struct unread_sheet *unread = arena_calloc(&source->arena, count, sizeof *unread);
    source->unread_sheets = unread;
    for (size_t i = 0; i < count; i++) {
        const struct xlsx_sheet *sheet = &reader->provider->sheets[i];
        const struct sheet_probe *probe = &reader->probes[i];
        if (probe->is_selected || is_ignored_sheet(reader, i))
            continue;
        if (!probe_sheet(reader, i, error) || !extend_sample(reader, i, error))
            return false;
        if (probe->has_rows)
            unread[source->unread_sheet_count++] = (struct unread_sheet){
                .name = arena_strdup(&source->arena, sheet->name),
                .is_hidden = sheet->hidden,
                .has_header = probe->has_header && !reader->request->headerless,
                .sample = copy_sample(source, &probe->sample.source)};
    }
    return true;
}

static int compare_indexes(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

static bool open_selection(struct workbook_reader *reader, struct source *source,
                           struct error *error)
{
    const struct sheet_provider *provider = reader->provider;
    size_t *indexes = reader->selection.items;
    size_t count = reader->selection.count;
    assert(indexes && count);
    if (provider->finish_text)
        qsort(indexes, count, sizeof *indexes, compare_indexes);
    return (count > 1 ? open_union(reader, source, error)
                      : open_sheet(reader, indexes[0], INPUT_SHEET_ROWS, source,
                                   &(struct sheet_trailer){}, error)) &&
           (!provider->finish_text ||
            provider->finish_text(provider->context, indexes, count, source, error));
}

bool workbook_source_open_sheets(struct source *source, const struct source_request *request,
                                 const struct sheet_provider *provider, struct error *error)
{
    /* The request's reader must not keep a reference to a temporary source. */
    struct source_request sheet_request = *request;
    sheet_request.reader = nullptr;
    struct workbook_reader reader = {.request = &sheet_request, .provider = provider};
    size_t matched;
    reader.probes = mem_calloc(provider->sheet_count, sizeof *reader.probes);
    bool ok = select_sheets(&reader, error) && open_selection(&reader, source, error) &&
              find_header(source, request, &matched, error) &&
              (!request->samples_unread_sheets || sample_unread_sheets(&reader, source, error));
    for (size_t i = 0; i < provider->sheet_count; i++)
        source_close(&reader.probes[i].sample.source);
    free(reader.probes);
    free(reader.selection.items);
    arena_free(&reader.arena);
    return ok;
}

static bool decode_worksheet(void *context, size_t index, uint32_t row_limit, struct blob *to,
                             struct error *error)
{
    struct xlsx_workbook *workbook = context;
    return xlsx_decode_sheet(workbook, &workbook->sheets.items[index], row_limit, to, error);
}

bool source_open_workbook(struct source *source, const struct source_request *request,
                          struct blob *file, struct error *error)
{
    struct xlsx_workbook workbook;
    bool ok = xlsx_open(&workbook, file, request->name, error);
    workbook.ignores_format_text = request->ignores_format_text;
    source->encoding = "xlsx";
    const struct sheet_provider provider = {&workbook, workbook.sheets.items, workbook.sheets.count,
                                            .decode_sheet = decode_worksheet};
    ok = ok && workbook_source_open_sheets(source, request, &provider, error);
    xlsx_close(&workbook);
    return ok;
}
