#include "audit/control_file.h"

#include <stdlib.h>

#include "base/dict.h"
#include "base/file.h"
#include "formats/source_open.h"
#include "input/record_reader.h"
#include "report/control_totals.h"
#include "report/report.h"
#include "report/report_json.h"

static bool is_blank_record(const struct record *record)
{
    return record->count == 1 && !record->raw.len;
}

static bool add_records(const struct source *source, struct control_totals *control,
                        struct error *error)
{
    struct record_reader *reader = record_reader_new();
    LIST(struct str) cells = {};
    struct record record;
    enum read_result result =
        record_reader_seek(reader, source, source->first, 0, error) ? READ_RECORD : READ_FAILED;
    while (result == READ_RECORD &&
           (result = record_reader_read_next(reader, &record, error)) == READ_RECORD) {
        if (record.start.line <= source->header_line || is_blank_record(&record))
            continue;
        cells.count = 0;
        for (size_t i = 0; i < record.count; i++)
            *LIST_ADD(cells) = str_strip(cell_get_text(record.cells[i]));
        control_totals_add_row(control, cells.items, cells.count);
    }
    free(cells.items);
    record_reader_free(reader);
    return result == READ_END;
}

/* Adds each header column of `source` that `outputs` lacks to `outputs`, with the type decimal.
 * Returns the first entry added, or null. */
static cJSON *add_candidate_columns(cJSON *outputs, const struct source *source)
{
    struct dict known = {};
    JSON_EACH(output, outputs)
        dict_add_key(&known, str_from_cstr(json_get_text(output, "name")));
    cJSON *first = nullptr;
    for (size_t i = 0; i < source->width; i++) {
        if (dict_find_key(&known, str_from_cstr(source->names[i])) != DICT_ABSENT)
            continue;
        cJSON *output = json_append_object(outputs);
        json_add_cstr(output, "name", source->names[i]);
        json_add_text(output, "type", STR("decimal"));
        first = first ? first : output;
    }
    dict_free(&known);
    return first;
}

static void remove_non_numeric_columns(cJSON *outputs, cJSON *candidate, cJSON *result)
{
    cJSON *totals = json_get_member(result, "totals");
    cJSON *unreadable = json_get_member(result, "unreadable");
    for (cJSON *next; candidate; candidate = next) {
        next = candidate->next;
        const char *name = json_get_text(candidate, "name");
        if (!json_get_member(unreadable, name) && cJSON_GetArraySize(json_get_member(totals, name)))
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(totals, name);
        cJSON_DeleteItemFromObjectCaseSensitive(unreadable, name);
        cJSON_Delete(cJSON_DetachItemViaPointer(outputs, candidate));
    }
}

static cJSON *read_source_totals(const struct source *source, cJSON *outputs, bool sum_all_numbers,
                                 struct error *error)
{
    cJSON *candidates =
        sum_all_numbers && outputs ? add_candidate_columns(outputs, source) : nullptr;
    struct str *header = mem_calloc(source->width + 1, sizeof *header);
    for (size_t i = 0; i < source->width; i++)
        header[i] = str_from_cstr(source->names[i]);
    struct arena arena = {};
    struct control_totals *control =
        control_totals_new(report_parse_outputs(outputs, &arena), header, source->width);
    free(header);
    bool ok = add_records(source, control, error);
    cJSON *result = control_totals_finish(control);
    arena_free(&arena);
    remove_non_numeric_columns(outputs, candidates, result);
    if (ok)
        return result;
    cJSON_Delete(result);
    return nullptr;
}

cJSON *control_totals_read_file(const char *path, cJSON *outputs, bool sum_all_numbers,
                                struct error *error)
{
    struct source source = {};
    struct source_request request = {.name = path_basename(path), .path = path};
    struct error cause;
    cJSON *result = source_open(&source, &request, &cause)
                        ? read_source_totals(&source, outputs, sum_all_numbers, &cause)
                        : nullptr;
    source_close(&source);
    if (!result && cause.status != STATUS_FAILED)
        return cJSON_CreateNull();
    if (!result)
        *error = cause;
    return result;
}

/* Appends an entry to `changes` unless `previous` equals `current`. `column` is null for the row
 * count. */
static void add_change(cJSON *changes, const char *column, const char *currency,
                       struct decimal previous, struct decimal current)
{
    struct decimal change = decimal_subtract(current, previous);
    if (!change.units)
        return;
    previous = decimal_widen(previous, change.scale);
    current = decimal_widen(current, change.scale);
    struct buf message = {};
    buf_printf(&message, "%s from ", column ? column : "rows");
    decimal_print_money(&message, str_from_cstr(currency), previous);
    buf_add_cstr(&message, " to ");
    decimal_print_money(&message, STR(""), current);
    buf_add_cstr(&message, change.units > 0 ? " (+" : " (");
    decimal_print_money(&message, STR(""), change);
    buf_add_char(&message, ')');
    cJSON *entry = json_append_object(changes);
    json_add_cstr(entry, "what", column ? "total" : "rows");
    json_add_cstr(entry, "column", column);
    json_add_cstr(entry, "currency", currency);
    json_add_amount(entry, "was", previous);
    json_add_amount(entry, "now", current);
    json_add_amount(entry, "change", change);
    json_add_text(entry, "message", buf_get_str(&message));
    buf_free(&message);
}

static void add_missing_column(cJSON *changes, const char *column)
{
    cJSON *entry = json_append_object(changes);
    char *message = mem_format_text("%s is no longer a column", column);
    json_add_text(entry, "what", STR("column"));
    json_add_cstr(entry, "column", column);
    json_add_cstr(entry, "message", message);
    free(message);
}

static void compare_column_totals(const cJSON *previous, const cJSON *current, cJSON *changes)
{
    struct dict currencies = {};
    size_t max_count = (size_t)cJSON_GetArraySize(previous) + (size_t)cJSON_GetArraySize(current);
    /* a previous and a current sum for each currency */
    struct decimal *sums = mem_calloc(2 * max_count + 1, sizeof *sums);
    const cJSON *operands[] = {previous, current};
    for (size_t operand = 0; operand < COUNT_OF(operands); operand++) {
        JSON_EACH(item, operands[operand]) {
            struct decimal sum;
            if (decimal_parse(str_from_cstr(item->valuestring), &sum))
                sums[2 * dict_add_key(&currencies, str_from_cstr(item->string)) + operand] = sum;
        }
    }
    for (size_t i = 0; i < currencies.keys.count; i++)
        add_change(changes, previous->string, currencies.keys.items[i].ptr, sums[2 * i],
                   sums[2 * i + 1]);
    free(sums);
    dict_free(&currencies);
}

void control_totals_compare(const cJSON *previous, const cJSON *current, cJSON *changes)
{
    add_change(changes, nullptr, "", (struct decimal){json_get_count(previous, "rows"), 0},
               (struct decimal){json_get_count(current, "rows"), 0});
    const cJSON *columns = json_get_member(previous, "totals");
    const cJSON *other = nullptr;
    JSON_EACH(column, columns) {
        /* Testing `other->next` first makes the loop linear if the column orders are equal. */
        other = other && other->next && strcmp(other->next->string, column->string) == 0
                    ? other->next
                    : json_get_member(json_get_member(current, "totals"), column->string);
        if (other)
            compare_column_totals(column, other, changes);
        else
            add_missing_column(changes, column->string);
    }
}
