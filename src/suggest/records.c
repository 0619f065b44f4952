/* records.c - suggestions for records that could not be decoded or split, or that may not be
 * data. */
#include <stdlib.h>

#include "base/unicode.h"
#include "formats/source_open.h"
#include "input/source.h"
#include "profile/layout/charset.h"
#include "suggest/suggestion_request.h"

typedef LIST(struct decision) fix_list;

/* Appends `cell` to `out`, replacing each U+FFFD with the next invalid byte of `*raw`, and advances
 * `*raw` past that byte. */
static void restore_invalid_bytes(struct buf *out, struct str cell, struct str *raw)
{
    while (cell.len) {
        int32_t character = unicode_decode_character(&cell);
        if (character != UNICODE_REPLACEMENT) {
            unicode_add_character(out, character);
            continue;
        }
        for (bool is_found = false; raw->len && !is_found;) {
            struct str rest = *raw;
            character = unicode_decode_character(raw);
            is_found = character < 0 || character == UNICODE_REPLACEMENT;
            if (is_found)
                buf_add_str(out, str_slice(rest, 0, rest.len - raw->len));
        }
    }
}

/* Appends to `fixes` a fix for each cell of `row` with invalid bytes, decoded from `encoding`. */
static void add_decoding_fixes(struct suggestion_request *request, const struct row *row,
                               const char *encoding, fix_list *fixes)
{
    struct arena *arena = &request->out->arena;
    const struct row_schema *schema = run_rows_get_schema(request->suggester->run->rows);
    struct row_location *location = arena_calloc(arena, 1, sizeof *location);
    struct str raw = row->record->raw;
    struct buf bytes = {};
    *location = row->location;
    for (size_t position = 0; position < row->record->count; position++, bytes.len = 0) {
        restore_invalid_bytes(&bytes, cell_get_text(row->record->cells[position]), &raw);
        if (unicode_is_valid(buf_get_str(&bytes)))
            continue;
        struct str text = charset_decode_text(arena, buf_get_str(&bytes), encoding);
        for (size_t field = 0; field < schema->field_count && unicode_is_valid(text); field++)
            if (row->positions[field] == position && !schema->fields[field].column->source)
                *LIST_ADD(*fixes) =
                    (struct decision){.kind = DECISION_FIX,
                                      .column = arena_strdup(arena, schema->fields[field].name),
                                      .value = arena_copy_str(arena, text).ptr,
                                      .rows = {.locations = location, .location_count = 1}};
    }
    buf_free(&bytes);
}

static void suggest_cell_decoding_fixes(struct suggestion_request *request, const char *encoding)
{
    fix_list fixes = {};
    const struct row *row;
    for (size_t i = 0;
         i < request_get_row_count(request) && (row = request_read_sample_row(request, i)); i++)
        add_decoding_fixes(request, row, encoding, &fixes);
    if (fixes.count) {
        buf_printf(&request->evidence,
                   "The rest of the file is UTF-8. A cell would read \"%s\". Check that it is "
                   "spelt right.",
                   request_truncate_text(request, str_from_cstr(fixes.items[0].value)));
        request_add_suggestion(request, request_format(request, "Read these cells as %s", encoding),
                               true, fixes.items, fixes.count);
    }
    free(fixes.items);
}

/* Returns true if the first file of `request->group` is detected as UTF-8, so that input.encoding
 * does not apply to that file. */
static bool is_utf8_file(struct suggestion_request *request)
{
    const struct job_input *input =
        &request->suggester->run->job.inputs[request->group->first_row.file];
    const struct source_request file = {
        .name = input->name, .path = input->path, .cache_prefix = input->cache};
    struct source_properties properties;
    request->failed |= !source_inspect_file(&properties, &file, request->error);
    bool is_utf8 = !properties.non_utf8_sample.len;
    source_free_properties(&properties);
    return is_utf8;
}

void suggest_encoding(struct suggestion_request *request)
{
    size_t files;
    const struct index_input *inputs = index_get_inputs(request->suggester->run->index, &files);
    if (strcmp(inputs[request->group->first_row.file].encoding, "utf-8") != 0)
        return;
    bool needs_cell_fixes = is_utf8_file(request);
    struct buf sample = {};
    const struct row *row;
    for (size_t i = 0;
         i < request_get_row_count(request) && (row = request_read_sample_row(request, i)); i++) {
        buf_add_str(&sample, row->record->raw);
        buf_add_char(&sample, '\n');
    }
    struct charset_guess detection = charset_detect(&request->out->arena, buf_get_str(&sample));
    for (size_t i = 0; i < (detection.is_confident ? 1 : detection.count); i++) {
        const char *encoding = detection.candidates[i].encoding;
        if (needs_cell_fixes) {
            suggest_cell_decoding_fixes(request, encoding);
            continue;
        }
        buf_printf(&request->evidence, "The text would read \"%s\". Check that it is spelt right.",
                   detection.candidates[i].example);
        request_add_single_suggestion(
            request, request_format(request, "Read the file as %s", encoding), true,
            (struct decision){.kind = DECISION_SET, .key = "input.encoding", .value = encoding});
    }
    buf_free(&sample);
}

static bool has_backslash_escape(struct str raw)
{
    for (size_t i = 1; i < raw.len; i++)
        if (raw.ptr[i - 1] == '\\' && raw.ptr[i] && strchr("\"'" SOURCE_DELIMITERS, raw.ptr[i]))
            return true;
    return false;
}

void suggest_backslash_escape(struct suggestion_request *request)
{
    const struct row *row;
    for (size_t i = 0;
         !request->rules->input.quoting.uses_backslash && i < request_get_row_count(request) &&
         (row = request_read_sample_row(request, i));
         i++) {
        if (!has_backslash_escape(row->record->raw))
            continue;
        buf_printf(&request->evidence, "Line %u has a backslash before a quote or a delimiter.",
                   row->location.line);
        request_add_single_suggestion(
            request, "Read a backslash as an escape character", true,
            (struct decision){.kind = DECISION_SET, .key = "input.escape", .value = "\\"});
        return;
    }
}

void suggest_ignoring_preamble(struct suggestion_request *request)
{
    buf_add_cstr(&request->evidence,
                 "Right if that table is a summary or other data. Later deliveries "
                 "ignore it too.");
    request_add_single_suggestion(
        request, "Ignore tables above the header", true,
        (struct decision){.kind = DECISION_SET, .key = "input.check_preamble", .value = "false"});
}

/* Returns true if two adjacent cells of `record`, such as 1 and 200.00, could be one number split
 * at a thousands separator. */
static bool has_possible_split_number(const struct record *record)
{
    for (size_t i = 1; i < record->count; i++) {
        struct str before = cell_get_text(record->cells[i - 1]);
        struct str after = cell_get_text(record->cells[i]);
        size_t digits = 0;
        while (digits < after.len && ascii_is_digit(after.ptr[digits]))
            digits++;
        if (digits == 3 && before.len && ascii_is_digit(before.ptr[before.len - 1]))
            return true;
    }
    return false;
}

/* The widths of a group's rows, compared with the header. */
struct row_widths {
    size_t header;         /* column count of the header */
    size_t shorter;        /* cell count of a row that is too short, or 0 */
    size_t longer;         /* cell count of a row that is too long, or 0 */
    const char *last_text; /* the name of the last column, or null unless its type is text */
    bool split_number;
};

static void measure_row_width(struct suggestion_request *request, const struct row *row,
                              struct row_widths *widths)
{
    const struct row_schema *schema = run_rows_get_schema(request->suggester->run->rows);
    size_t cells = row->record->count;
    widths->header = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        if (row->positions[i] == NONE || row->positions[i] < widths->header)
            continue;
        widths->header = row->positions[i] + 1;
        bool is_text = schema->fields[i].column->spec.type == TYPE_TEXT;
        widths->last_text = is_text ? schema->fields[i].name : nullptr;
    }
    if (cells < widths->header)
        widths->shorter = cells;
    if (cells > widths->header && row->record->cells[cells - 1].len) {
        widths->longer = cells;
        widths->split_number |= has_possible_split_number(row->record);
    }
}

void suggest_width_handling(struct suggestion_request *request)
{
    const struct input_rules *input = &request->rules->input;
    struct row_widths widths = {};
    const struct row *row;
    for (size_t i = 0;
         i < request_get_row_count(request) && (row = request_read_sample_row(request, i)); i++)
        measure_row_width(request, row, &widths);
    if (widths.shorter && !input->pad_short_rows) {
        buf_printf(
            &request->evidence,
            "A row has %zu of the %zu cells. Padding is right only if those that it lacks are "
            "the last ones.",
            widths.shorter, widths.header);
        request_add_single_suggestion(
            request, "Pad short rows with empty cells", true,
            (struct decision){.kind = DECISION_SET, .key = "input.short_rows", .value = "pad"});
    }
    if (widths.longer && widths.last_text && !widths.split_number && !input->join_long_rows) {
        buf_printf(&request->evidence,
                   "A row has %zu cells, not %zu. Joining is right only if the surplus belongs to "
                   "the last column.",
                   widths.longer, widths.header);
        request_add_single_suggestion(
            request, request_format(request, "Join surplus cells to %s", widths.last_text), true,
            (struct decision){.kind = DECISION_SET, .key = "input.long_rows", .value = "join"});
    }
}

void suggest_footer_drop(struct suggestion_request *request)
{
    /* Each suspected footer row must be reviewed individually. */
    if (request->group->row_count > 1)
        return;
    struct row_location *location = arena_calloc(&request->out->arena, 1, sizeof *location);
    struct row_selector rows = {.locations = location, .location_count = 1};
    *location = request->group->first_row;
    buf_add_cstr(&request->evidence,
                 "The first cell reads like the label of a total, but the row has "
                 "other text, or a number that does not parse.");
    request_add_single_suggestion(request, "Drop it as a total line", true,
                                  (struct decision){.kind = DECISION_DROP, .rows = rows});
}
