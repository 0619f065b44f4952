#include "input/header.h"

#include "input/column_names.h"
#include "input/limits.h"
#include "input/record_reader.h"

enum {
    MAX_LISTED_NAMES = 24,
    MAX_LISTED_NAME_BYTES = 40,
    GROUP_NAME_BYTES = 256, /* upper header cells this long do not span columns */
    /* Maximum number of unnamed worksheet columns after the last header cell. */
    EXTRA_COLUMNS_MAX = 64
};

/* A candidate header record for one delimiter. */
struct header_candidate {
    char delimiter;
    struct record_position start; /* of the header's first row; line 0 if there is no candidate */
    size_t width;
    size_t matched;
    /* the number of records with the most frequent width, or 0 if that width is 1 */
    size_t support;
};

struct header_search {
    struct source *source;
    const struct source_request *request;
    size_t max_width;
    struct record_reader *reader;
    struct column_names names;
    struct header_candidate best;
    struct arena joined; /* storage for the last joined two-row header */
};

static bool is_blank_record(const struct record *record)
{
    for (size_t i = 0; i < record->count; i++)
        if (str_strip(cell_get_text(record->cells[i])).len)
            return false;
    return true;
}

static bool has_required_names(const struct source_request *request)
{
    return request->required_count && !request->headerless;
}

/* Assigns column names from `record`, or `width` generated names for headerless input. Returns
 * the number of required columns found. */
static size_t count_matching_names(struct header_search *search, const struct record *record,
                                   size_t width)
{
    if (search->max_width > width)
        width = search->max_width < width + EXTRA_COLUMNS_MAX ? search->max_width
                                                              : width + EXTRA_COLUMNS_MAX;
    column_names_assign(&search->names, record->cells,
                        search->request->headerless ? 0 : record->count, width);
    size_t matched = 0;
    for (size_t i = 0, second_match; i < search->request->required_count; i++)
        matched += search->request->required_columns[i].optional ||
                   column_names_find(&search->names, &search->request->required_columns[i],
                                     &second_match) != DICT_ABSENT;
    return matched;
}

static bool has_all_required_columns(const struct header_search *search,
                                     const struct header_candidate *candidate)
{
    return candidate->start.line && candidate->matched == search->request->required_count;
}

static bool is_better_candidate(const struct header_search *search,
                                const struct header_candidate *candidate)
{
    const struct header_candidate *best = &search->best;
    if (!best->start.line || candidate->matched != best->matched)
        return candidate->matched >= best->matched;
    /* Prefer another delimiter to the comma on a tie, because commas also occur in numbers and free
     * text. */
    if (!has_required_names(search->request))
        return candidate->support > best->support ||
               (candidate->support && candidate->support == best->support &&
                best->delimiter == ',');
    if (has_all_required_columns(search, candidate) && candidate->start.line != best->start.line)
        return candidate->start.line < best->start.line;
    return candidate->width > best->width;
}

static void add_candidate(struct header_search *search, struct header_candidate candidate)
{
    if (is_better_candidate(search, &candidate))
        search->best = candidate;
}

static struct str get_stripped_cell(const struct record *record, size_t index)
{
    return index < record->count ? str_strip(cell_get_text(record->cells[index])) : STR("");
}

struct record header_join_rows(struct arena *arena, const struct record *upper,
                               const struct record *lower)
{
    struct record joined = *lower;
    joined.count = upper->count > lower->count ? upper->count : lower->count;
    struct cell *cells = arena_calloc(arena, joined.count, sizeof *cells);
    struct str group = {};
    for (size_t i = 0; i < joined.count; i++) {
        struct str top = get_stripped_cell(upper, i);
        struct str bottom = get_stripped_cell(lower, i);
        if (!top.len && bottom.len)
            top = str_slice(group, 0, group.len < GROUP_NAME_BYTES ? group.len : 0);
        group = bottom.len ? top : STR("");
        cells[i] = cell_wrap_str(str_from_cstr(arena_format_text(
            arena, "%.*s%s%.*s", STR_ARG(top), top.len && bottom.len ? " " : "", STR_ARG(bottom))));
    }
    joined.cells = cells;
    return joined;
}

/* Reads the next header candidate into `record`. For a two-row header, `record` contains the joined
 * rows, and both `record->start` and `search->reader` are positioned at the second row. */
static enum read_result read_header(struct header_search *search, struct record *record,
                                    struct error *error)
{
    enum read_result result = record_reader_read_next(search->reader, record, error);
    if (result != READ_RECORD || !search->request->has_two_header_rows ||
        search->request->headerless || is_blank_record(record))
        return result;
    arena_reset(&search->joined);
    struct record upper = header_join_rows(&search->joined, record, &(struct record){});
    result = record_reader_read_next(search->reader, record, error);
    if (result != READ_RECORD)
        return result;
    *record = header_join_rows(&search->joined, &upper, record);
    return record_reader_seek(search->reader, search->source, record->start, 0, error)
               ? READ_RECORD
               : READ_FAILED;
}

static bool search_header_by_names(struct header_search *search, struct error *error)
{
    struct record record;
    for (size_t i = 0; i < INPUT_HEADER_RECORDS; i++) {
        if (has_all_required_columns(search, &search->best) &&
            record_reader_get_position(search->reader).line > search->best.start.line)
            break;
        struct record_position start = record_reader_get_position(search->reader);
        enum read_result result = read_header(search, &record, error);
        if (result != READ_RECORD)
            return result == READ_END;
        if (!is_blank_record(&record))
            add_candidate(search, (struct header_candidate){
                                      search->source->delimiter, start, record.count,
                                      count_matching_names(search, &record, record.count), 0});
    }
    return true;
}

/* Returns the most frequent of the `count` entries in `widths`, or the larger width on a tie. Sets
 * `*support` to the occurrence count of that width. */
static size_t find_most_frequent_width(const size_t *widths, size_t count, size_t *support)
{
    size_t best = 0;
    *support = 0;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        for (size_t j = i; j < count; j++)
            same += widths[j] == widths[i];
        if (same > *support || (same == *support && widths[i] > best)) {
            best = widths[i];
            *support = same;
        }
    }
    return best;
}

/* Adds a candidate for the current delimiter to `search`, scored by the number of records with the
 * same width. Used if there are no required names. */
static bool search_header_by_widths(struct header_search *search, struct error *error)
{
    struct header_candidate candidate = {.delimiter = search->source->delimiter};
    size_t widths[INPUT_HEADER_RECORDS];
    size_t count = 0;
    struct record record;
    enum read_result result = READ_RECORD;
    for (size_t i = 0;
         i < INPUT_HEADER_RECORDS &&
         !input_sample_is_full(count, record_reader_get_position(search->reader).offset) &&
         (result = record_reader_read_next(search->reader, &record, error)) == READ_RECORD;
         i++) {
        if (is_blank_record(&record))
            continue;
        if (!count)
            candidate.start = record.start;
        widths[count++] = record.count;
    }
    if (count) {
        size_t typical_width = find_most_frequent_width(widths, count, &candidate.support);
        candidate.width = search->request->headerless ? typical_width : widths[0];
        if (typical_width == 1 || candidate.width == 1)
            candidate.support = 0;
        if (search->request->headerless)
            candidate.matched = count_matching_names(search, &(struct record){}, typical_width);
        add_candidate(search, candidate);
    }
    return result != READ_FAILED;
}

/* Searches for the header with each candidate delimiter, and stores the result in `search->best`.
 * Ignores a limit that is exceeded with one delimiter if another delimiter yields the header. */
static bool search_delimiters(struct header_search *search, struct error *error)
{
    struct source *source = search->source;
    char requested = (char)(source->transcoded ? 0 : search->request->delimiter);
    struct str delimiters =
        requested || source->transcoded ? (struct str){&requested, 1} : STR(SOURCE_DELIMITERS);
    bool within_limits = true;
    for (size_t i = 0; i < delimiters.len; i++) {
        source->delimiter = delimiters.ptr[i];
        if (!record_reader_seek(search->reader, source, source->first, 0, error))
            return false;
        if (has_required_names(search->request) ? search_header_by_names(search, error)
                                                : search_header_by_widths(search, error))
            continue;
        if (error->status != STATUS_REFUSED)
            return false;
        within_limits = false;
    }
    source->delimiter = search->best.delimiter;
    return within_limits || (has_all_required_columns(search, &search->best) &&
                             (has_required_names(search->request) || search->best.support));
}

void header_append_name(struct buf *out, size_t index, const char *name)
{
    if (index >= MAX_LISTED_NAMES) {
        buf_add_cstr(out, index == MAX_LISTED_NAMES ? " and more" : "");
        return;
    }
    size_t len = strnlen(name, MAX_LISTED_NAME_BYTES);
    while ((name[len] & 0xC0) == 0x80)
        len--;
    buf_printf(out, "%s\"%.*s%s\"", index ? ", " : "", (int)len, name, name[len] ? "..." : "");
}

static const char *get_missing_column_advice(const struct header_search *search,
                                             const struct record *record)
{
    if (!search->source->transcoded && memchr(record->raw.ptr, 0, record->raw.len))
        return "It does not look like text. If it is UTF-16 with no byte-order mark, put "
               "\"encoding\": \"utf-16le\" under \"input\" in the rules.";
    if (record->fault == RECORD_BAD_ENCODING)
        return "Some of that line does not decode: name the file's encoding under \"input\" in the "
               "rules, such as \"encoding\": \"windows-1252\".";
    if (search->source->json_keys)
        return "Check that it is the right file. If a key was renamed, add the new name to its "
               "\"aliases\" in the rules. If the export omits empty keys, set \"optional\": true.";
    if (search->request->headerless)
        return "Check that it is the right file, and the \"delimiter\" in the rules.";
    return "Check that it is the right file. If a column was renamed, add the new name to its "
           "\"aliases\" in the rules.";
}

static bool report_missing_columns(struct header_search *search, const struct record *record,
                                   struct error *error)
{
    const struct source_request *request = search->request;
    struct buf missing = {};
    size_t count = 0;
    for (size_t i = 0, second_match; i < request->required_count; i++)
        if (!request->required_columns[i].optional &&
            column_names_find(&search->names, &request->required_columns[i], &second_match) ==
                DICT_ABSENT)
            header_append_name(&missing, count++, request->required_columns[i].name);
    struct buf found = {};
    for (size_t i = 0; i < search->names.width; i++)
        header_append_name(&found, i, search->names.names[i]);
    const char *location =
        search->source->json_keys
            ? "Its objects have"
            : arena_format_text(&search->source->arena, "Line %u has", record->start.line);
    error_set(error, STATUS_REFUSED, "%s is missing the column%s %s. %s %s. %s", request->name,
              count == 1 ? "" : "s", buf_get_cstr(&missing), location, buf_get_cstr(&found),
              get_missing_column_advice(search, record));
    buf_free(&missing);
    buf_free(&found);
    return false;
}

static bool locate_required_columns(struct header_search *search, struct error *error)
{
    const struct source_request *request = search->request;
    struct source *source = search->source;
    size_t *positions = arena_calloc(&source->arena, request->required_count, sizeof *positions);
    for (size_t i = 0, second_match; i < request->required_count; i++) {
        positions[i] =
            column_names_find(&search->names, &request->required_columns[i], &second_match);
        if (second_match != DICT_ABSENT)
            return error_set(error, STATUS_REFUSED,
                             "%s, line %u: both \"%s\" and \"%s\" could be the column \"%s\". In "
                             "the rules, leave only the right one as its name or in its "
                             "\"aliases\".",
                             request->name, search->best.start.line,
                             search->names.names[positions[i]], search->names.names[second_match],
                             request->required_columns[i].name);
    }
    source->positions = positions;
    return true;
}

static void copy_names(struct source *source, const struct column_names *names)
{
    bool *unnamed = arena_calloc(&source->arena, names->width, sizeof *unnamed);
    source->names =
        (const char **)arena_calloc(&source->arena, names->width, sizeof *source->names);
    for (size_t i = 0; i < names->width; i++) {
        source->names[i] = arena_strdup(&source->arena, names->names[i]);
        unnamed[i] = names->unnamed[i];
    }
    source->unnamed = unnamed;
    source->width = names->width;
}

static bool apply_best_candidate(struct header_search *search, struct error *error)
{
    struct source *source = search->source;
    if (!search->best.start.line)
        return error_set(error, STATUS_REFUSED,
                         "%s is empty, or starts with %d empty lines. Check that the export "
                         "finished, and fetch it again.",
                         search->request->name, INPUT_HEADER_RECORDS);
    struct record record;
    if (!record_reader_seek(search->reader, source, search->best.start, 0, error))
        return false;
    enum read_result result = read_header(search, &record, error);
    if (result != READ_RECORD)
        return result == READ_END &&
               error_set(error, STATUS_REFUSED, "%s has one row, but input.header_rows is 2.",
                         search->request->name);
    if (count_matching_names(search, &record, search->best.width) < search->request->required_count)
        return report_missing_columns(search, &record, error);
    source->header_line = search->request->headerless ? 0 : record.start.line;
    source->preamble_end = source->header_line ? search->best.start.line : 0;
    copy_names(source, &search->names);
    return locate_required_columns(search, error);
}

bool header_assign_names(struct source *source, const struct source_request *request,
                         const struct cell *cells, size_t count, struct error *error)
{
    struct source_request named_request = *request;
    named_request.headerless = false;
    struct header_search search = {source, &named_request, .best.start.line = 1};
    const struct record record = {.cells = cells, .count = count, .raw = STR("")};
    bool ok = count_matching_names(&search, &record, count) == request->required_count ||
              report_missing_columns(&search, &record, error);
    if (ok)
        copy_names(source, &search.names);
    ok = ok && locate_required_columns(&search, error);
    column_names_free(&search.names);
    return ok;
}

bool header_find(struct source *source, const struct source_request *request, size_t max_width,
                 size_t *matched, struct error *error)
{
    struct header_search search = {source, request, max_width,
                                   .reader =
                                       request->reader ? request->reader : record_reader_new()};
    bool ok = search_delimiters(&search, error) && apply_best_candidate(&search, error);
    *matched = search.best.matched;
    if (!request->reader)
        record_reader_free(search.reader);
    column_names_free(&search.names);
    arena_free(&search.joined);
    return ok;
}
