#include "unit/reading.h"
#include "formats/source_open.h"

#include <stdio.h>

enum {
    REQUIRED_COLUMNS_MAX = 8
};

struct source_request reading_make_request(struct str bytes, const char *columns)
{
    static char list[256];
    static const char *aliases[REQUIRED_COLUMNS_MAX];
    static struct required_column required[REQUIRED_COLUMNS_MAX];
    assert_true(snprintf(list, sizeof list, "%s", columns ? columns : "") < (int)sizeof list);
    size_t count = 0;
    for (char *rest = columns ? list : nullptr; rest; count++) {
        char *alias = strsep(&rest, ",");
        const char *name = strsep(&alias, "=");
        aliases[count] = alias;
        required[count] = (struct required_column){name, &aliases[count], alias != nullptr, false};
    }
    return (struct source_request){
        .name = "in", .bytes = bytes, .required_columns = required, .required_count = count};
}

static void add_record(struct buf *out, const struct record *record)
{
    static const char *const faults[] = {"", "Q", "E"};
    buf_printf(out, "%s%u%s", out->len ? " " : "", record->start.line, faults[record->fault]);
    for (size_t i = 0; i < record->count; i++) {
        buf_add_cstr(out, i ? "|" : ":");
        buf_add_cstr(out, record->cells[i].flags & CELL_NUMBER ? "#" : "");
        buf_add_str(out, cell_get_text(record->cells[i]));
    }
}

static bool add_records(struct buf *out, const struct source *source, struct error *error)
{
    struct record_reader *reader = record_reader_new();
    assert_true(record_reader_seek(reader, source, source->first, 0, error));
    struct record record;
    enum read_result result;
    while ((result = record_reader_read_next(reader, &record, error)) == READ_RECORD)
        add_record(out, &record);
    record_reader_free(reader);
    return result == READ_END;
}

static bool add_header(struct buf *out, const struct source *source, struct error *)
{
    buf_printf(out, "%u %c", source->header_line, source->sheet ? '=' : source->delimiter);
    buf_add_cstr(out, source->sheet);
    for (size_t i = 0; i < source->width; i++)
        buf_printf(out, "%c%s", i ? '|' : ' ', source->names[i]);
    return true;
}

static const char *format_source(const struct source_request *request,
                                 bool (*add)(struct buf *, const struct source *, struct error *))
{
    static struct buf out;
    out.len = 0;
    struct source source;
    struct error error;
    if (!source_open(&source, request, &error) || !add(&out, &source, &error)) {
        out.len = 0;
        buf_printf(&out, "exit %d: %s", (int)error.status, error.message);
    } else if (add == add_header) {
        for (size_t i = 0; i < request->required_count; i++)
            buf_printf(&out, " @%zu", source.positions[i]);
    }
    source_close(&source);
    return buf_get_cstr(&out);
}

const char *reading_format_records(struct source_request request)
{
    return format_source(&request, add_records);
}

const char *reading_format_header(struct source_request request)
{
    return format_source(&request, add_header);
}
