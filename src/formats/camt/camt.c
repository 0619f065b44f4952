#include "formats/camt/camt.h"

#include <stdlib.h>

#include "formats/camt/report.h"
#include "formats/statement/transcode.h"
#include "input/limits.h"
#include "input/xml/xml_parser.h"

enum {
    /* Maximum input bytes between two parser events. expat buffers a whole tag or comment. */
    MARKUP_BYTES_MAX = 16 * STATEMENT_FIELD_BYTES
};

static const char *const report_paths[] = {
    "/BkToCstmrStmt/Stmt",    "/BkToCstmrAcctRpt/Rpt",    "/BkToCstmrDbtCdtNtfctn/Ntfctn",
    "/BkToCstmrStmtV01/Stmt", "/BkToCstmrAcctRptV01/Rpt", "/BkToCstmrDbtCdtNtfctnV01/Ntfctn"};

struct camt_parser {
    struct statement_input *input;
    struct statement_writer *writer;
    XML_Parser expat;
    uint64_t start_offset; /* offset of the first byte passed to expat */
    uint64_t event_offset;
    bool has_failed;
    bool has_report;
    size_t depth;
    struct buf path;            /* the local names of the open elements, each after a slash */
    struct buf text;            /* character data since the last tag */
    struct camt_report *report; /* null outside a report */
    size_t report_path_length;
};

static uint64_t update_event_offset(struct camt_parser *parser)
{
    XML_Index index = XML_GetCurrentByteIndex(parser->expat);
    if (index >= 0)
        parser->event_offset = parser->start_offset + (uint64_t)index;
    return parser->event_offset;
}

static void stop_parser_on_failure(struct camt_parser *parser, bool ok)
{
    if (ok)
        return;
    parser->has_failed = true;
    XML_StopParser(parser->expat, XML_FALSE);
}

static struct str get_report_relative_path(const struct camt_parser *parser)
{
    return str_slice(buf_get_str(&parser->path), parser->report_path_length, parser->path.len);
}

static bool start_element(struct camt_parser *parser, struct str name, const char **attributes)
{
    struct camt_element element = {.offset = update_event_offset(parser)};
    if (++parser->depth > INPUT_XML_DEPTH || parser->path.len > STATEMENT_FIELD_BYTES)
        return statement_report_corruption(parser->input, element.offset,
                                           "the XML is nested deeper than the limit");
    if (!parser->report && str_ends_with(buf_get_str(&parser->path), STR("/Document")) &&
        !str_starts_with(name, STR("BkToCstmr")) && !str_equal(name, STR("Document")))
        return statement_report_unsupported_element(
            parser->input, element.offset, "a message other than camt.052, camt.053 or camt.054",
            name);
    buf_add_char(&parser->path, '/');
    buf_add_str(&parser->path, name);
    parser->text.len = 0;
    element.path = get_report_relative_path(parser);
    if (str_equal(name, STR("Ntry")) && !(parser->report && str_equal(element.path, STR("/Ntry"))))
        return statement_report_corruption(parser->input, element.offset,
                                           "an entry (Ntry) is not directly inside a statement");
    if (parser->report) {
        for (; *attributes; attributes += 2)
            if (strcmp(attributes[0], "Ccy") == 0)
                element.currency = str_from_cstr(attributes[1]);
        return camt_report_start_element(parser->report, &element);
    }
    for (size_t i = 0; i < COUNT_OF(report_paths) && !parser->report; i++) {
        if (str_ends_with(buf_get_str(&parser->path), str_from_cstr(report_paths[i]))) {
            parser->report = camt_report_new(parser->input, parser->writer);
            parser->report_path_length = parser->path.len;
            parser->has_report = true;
        }
    }
    return true;
}

static bool end_element(struct camt_parser *parser, struct str name)
{
    struct camt_element element = {.path = get_report_relative_path(parser),
                                   .offset = update_event_offset(parser),
                                   .text = str_strip(buf_get_str(&parser->text))};
    bool ok = true;
    if (parser->report && element.path.len) {
        ok = camt_report_end_element(parser->report, &element);
    } else if (parser->report) {
        ok = camt_report_finish(parser->report, element.offset);
        camt_report_free(parser->report);
        parser->report = nullptr;
        parser->report_path_length = 0;
    }
    parser->depth--;
    parser->path.len -= name.len + 1;
    parser->text.len = 0;
    return ok;
}

static struct str get_local_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return str_from_cstr(colon ? colon + 1 : name);
}

/* expat may call a handler after XML_StopParser, so each handler checks `has_failed`. */
static void handle_start_tag(void *context, const char *name, const char **attributes)
{
    struct camt_parser *parser = context;
    if (!parser->has_failed)
        stop_parser_on_failure(parser, start_element(parser, get_local_name(name), attributes));
}

static void handle_end_tag(void *context, const char *name)
{
    struct camt_parser *parser = context;
    if (!parser->has_failed)
        stop_parser_on_failure(parser, end_element(parser, get_local_name(name)));
}

static void handle_text(void *context, const char *text, int length)
{
    struct camt_parser *parser = context;
    uint64_t offset = update_event_offset(parser);
    if (parser->has_failed || !parser->report)
        return;
    buf_add_bytes(&parser->text, text, (size_t)length);
    stop_parser_on_failure(parser, parser->text.len <= STATEMENT_FIELD_BYTES ||
                                       statement_report_long_field(parser->input, offset));
}

/* Rejects any DOCTYPE, which prevents internal and external entity declarations. */
static void handle_doctype(void *context, const char *, const char *, const char *, int)
{
    struct camt_parser *parser = context;
    stop_parser_on_failure(parser, statement_report_unsupported_element(
                                       parser->input, update_event_offset(parser),
                                       "a document type declaration", STR("<!DOCTYPE>")));
}

static bool report_malformed_xml(struct camt_parser *parser, bool is_at_end)
{
    enum XML_Error code = XML_GetErrorCode(parser->expat);
    uint64_t offset = update_event_offset(parser);
    if (code == XML_ERROR_NO_MEMORY)
        mem_handle_exhaustion();
    if (is_at_end && (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN))
        return statement_report_corruption(parser->input, offset,
                                           "the file ends before </Document>");
    return statement_report_error(
        parser->input, offset,
        "the XML is damaged: %s. Fetch the file again. If it is not in the "
        "encoding that it declares, set input.encoding in the rules.",
        XML_ErrorString(code));
}

static bool parse_xml_input(struct camt_parser *parser)
{
    struct statement_input *input = parser->input;
    struct str bytes;
    if (!statement_input_peek(input, &bytes))
        return false;
    /* expat rejects whitespace before the XML declaration. */
    for (size_t i = 0; i < bytes.len && (unsigned char)bytes.ptr[i] <= ' '; i++)
        input->offset++;
    parser->start_offset = parser->event_offset = input->offset;
    do {
        if (input->offset - parser->event_offset > MARKUP_BYTES_MAX)
            return statement_report_long_field(input, parser->event_offset);
        if (!statement_input_peek(input, &bytes))
            return false;
        input->offset += bytes.len;
        if (XML_Parse(parser->expat, bytes.ptr, (int)bytes.len, !bytes.len) != XML_STATUS_OK)
            return !parser->has_failed && report_malformed_xml(parser, !bytes.len);
    } while (bytes.len);
    return parser->has_report ||
           statement_report_error(
               input, parser->start_offset,
               "the file has no camt.052, camt.053 or camt.054 statement. Ask for one "
               "of those, or for CSV.");
}

static bool parse_camt(struct statement_input *input, struct statement_writer *writer)
{
    /* The input is already decoded, so its XML declaration is overridden. */
    static const struct xml_callbacks callbacks = {handle_start_tag, handle_end_tag, handle_text,
                                                   handle_doctype};
    struct camt_parser parser = {.input = input, .writer = writer};
    parser.expat = xml_parser_new("UTF-8", &callbacks, &parser);
    bool ok = parse_xml_input(&parser);
    XML_ParserFree(parser.expat);
    camt_report_free(parser.report);
    buf_free(&parser.path);
    buf_free(&parser.text);
    return ok;
}

bool camt_transcode(struct source *source, const struct source_request *request, struct blob *file,
                    struct error *error)
{
    return statement_transcode(parse_camt, source, request, file, error);
}
