/* html_page.c - the HTML export: one self-contained file that runs no scripts and loads no
 * resources. */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "export/html/charts.h"

#define HTML_PROLOGUE                                                         \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n" \
    "<meta name=\"generator\" content=\"rowcall\">\n"

enum {
    WIDE_COLUMN_COUNT = 7,  /* minimum for a smaller font */
    EXPANDED_ROWS_MAX = 15, /* per table; further rows are collapsed */
    ROWS_MAX = 1000
};

static const char html_head[] = HTML_PROLOGUE
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    "*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:62em;"
    "margin:0 auto;padding:2.5em 1.5em;font-variant-numeric:tabular-nums}\n"
    "h1,li,.card,.bars span{overflow-wrap:anywhere}\n"
    "h1{font-size:1.8em;margin:0}\n"
    "h2{font-size:1.2em;margin:2em 0 .6em;color:#28415e;break-after:avoid}\n"
    "p{margin:.3em 0}ul{margin:0;padding-left:1.2em}\n"
    ".note,small,summary,.legend,.top{color:#5a6472;font-size:.88em}\n"
    ".warning{background:#b3261e;color:#fff;font-weight:600;padding:.8em 1em;margin-top:1em;"
    "border-radius:6px}\n"
    ".clean{--c:#2a7f62}.quarantined{--c:#e09a1f}.dropped{--c:#a4adba}.held{--c:#b3261e}\n"
    "i{background:var(--c)}\n"
    "i.held{background:repeating-linear-gradient(45deg,var(--c) 0 4px,#f3c9c6 4px 7px)}\n"
    ".cards{display:flex;flex-wrap:wrap;gap:1em;margin-top:1.6em}\n"
    ".card{flex:1 1 12em;background:#f4f6f9;border-top:4px solid var(--c);padding:.8em 1em}\n"
    ".card h3{margin:0;font-size:1em}.card b{font-size:1.9em}.card p{margin:0}\n"
    ".bars{display:grid;grid-template-columns:fit-content(25%) 1fr auto;gap:.5em 1em;"
    "align-items:center}\n"
    ".bars small{text-align:right}\n"
    ".bar{display:flex;gap:1px;height:1.5em}.bar i{min-width:3px}\n"
    ".legend{text-align:center;margin:.8em 0}\n"
    ".legend i{display:inline-block;width:.8em;height:.8em;margin:0 .4em 0 1.2em}\n"
    ".top{margin:0;border-bottom:1px dashed #c9d0da}\n"
    ".trend{display:flex;justify-content:space-around;gap:.5%;height:11em;margin-bottom:2em;"
    "border-bottom:1px solid #5a6472}\n"
    ".trend div{flex:0 1 5em;display:flex;flex-direction:column-reverse;position:relative}\n"
    ".trend i{min-height:2px}\n"
    ".trend small{position:absolute;top:100%;width:100%;text-align:center;font-size:.75em}\n"
    ".scroll{overflow-x:auto}\n"
    "table{border-collapse:collapse;width:100%}tr{break-inside:avoid}\n"
    "th,td{text-align:left;vertical-align:top;padding:.35em .6em;border-bottom:1px solid #e3e7ed}\n"
    "th{font-size:.88em;border-bottom:2px solid #28415e}\n"
    "td{white-space:pre-wrap;unicode-bidi:isolate}\n"
    ".wide{font-size:.85em}.wide td{overflow-wrap:anywhere;min-width:5em}\n"
    ".n{text-align:right;white-space:nowrap}.zero{color:#8a94a3}\n"
    "summary{cursor:pointer;padding:.5em .6em}\n"
    "</style>\n";

static void add_element(struct buf *out, const char *start_tag, const char *text,
                        const char *end_tag)
{
    if (!text)
        return;
    buf_add_cstr(out, start_tag);
    html_append_escaped(out, text);
    buf_add_cstr(out, end_tag);
}

static void add_row(struct buf *out, const struct document_section *section,
                    const struct document_cell *cells)
{
    buf_add_cstr(out, "<tr>");
    for (size_t i = 0; i < section->headings.count; i++) {
        if (cells[i].text) {
            add_element(out, section->headings.items[i][0] == '>' ? "<td class=\"n\">" : "<td>",
                        cells[i].text, "</td>");
            continue;
        }
        buf_printf(out, "<td class=\"n%s\">", cells[i].number.units ? "" : " zero");
        decimal_print_money(out, STR(""), cells[i].number);
        buf_add_cstr(out, "</td>");
    }
    buf_add_cstr(out, "</tr>\n");
}

static void add_rows(struct buf *out, const struct document_section *section, size_t start,
                     size_t end)
{
    size_t width = section->headings.count;
    if (!width) {
        buf_add_cstr(out, "<ul>\n");
        for (size_t i = start; i < end; i++)
            add_element(out, "<li>", section->cells.items[i].text, "</li>\n");
        buf_add_cstr(out, "</ul>\n");
        return;
    }
    buf_printf(out, "<div class=\"scroll%s\"><table>\n<thead><tr>",
               width >= WIDE_COLUMN_COUNT ? " wide" : "");
    for (size_t i = 0; i < width; i++) {
        const char *heading = section->headings.items[i];
        add_element(out, heading[0] == '>' ? "<th class=\"n\">" : "<th>", heading + 1, "</th>");
    }
    buf_add_cstr(out, "</tr></thead>\n");
    for (size_t i = start; i < end; i++)
        add_row(out, section, &section->cells.items[i * width]);
    buf_add_cstr(out, "</table></div>\n");
}

static void add_section(struct buf *out, const struct export_document *document,
                        enum section_id section_id)
{
    const struct document_section *section = &document->sections[section_id];
    size_t rows = section->cells.count / export_document_count_columns(section);
    if (!rows)
        return;
    add_element(out, "<h2>", section->title, "</h2>\n");
    if (section_id == SECTION_DELIVERIES)
        charts_add_trend(out, document);
    size_t expanded_count =
        document->source->add_audit_sections || rows < EXPANDED_ROWS_MAX + EXPANDED_ROWS_MAX / 3
            ? rows
            : EXPANDED_ROWS_MAX;
    add_rows(out, section, 0, expanded_count);
    if (rows > expanded_count) {
        buf_add_cstr(out, "<details><summary>");
        buf_add_count(out, rows - expanded_count);
        buf_add_cstr(out, " more</summary>\n");
        add_rows(out, section, expanded_count, rows < ROWS_MAX ? rows : ROWS_MAX);
        if (rows > ROWS_MAX)
            buf_add_cstr(out, "<p class=\"note\">An exported workbook has the rest.</p>\n");
        buf_add_cstr(out, "</details>\n");
    }
    add_element(out, "<p class=\"note\">", section->note, "</p>\n");
}

static void render_page(struct buf *out, const struct export_document *document)
{
    buf_add_cstr(out, html_head);
    add_element(out, "<meta name=\"keywords\" content=\"", document->reference, "\">\n");
    add_element(out, "<title>", document->title, "</title>\n</head>\n<body>\n");
    add_element(out, "<h1>", document->title, "</h1>\n");
    add_element(out, "<p class=\"note\">", document->subtitle, "</p>\n");
    add_element(out, "<p class=\"warning\">", document->warning, "</p>\n");
    for (enum section_id section_id = SECTION_HOLDS; section_id < DOCUMENT_SECTION_COUNT;
         section_id++) {
        if (section_id == SECTION_RECONCILIATION)
            charts_add_fate_summary(out, document);
        add_section(out, document, section_id);
    }
    buf_add_cstr(out, "</body>\n</html>\n");
}

bool export_render_html(const struct export_source *source, struct buf *out, struct error *error)
{
    struct export_document document;
    bool ok = export_document_build(&document, source, error);
    if (ok)
        render_page(out, &document);
    export_document_free(&document);
    return ok;
}

bool export_write_html(const struct export_source *source, const char *path, const char *name,
                       struct error *error)
{
    struct buf page = {};
    bool ok = export_render_html(source, &page, error);
    int fd = ok ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    ok = ok && (fd >= 0 || error_errno(error, "cannot write %s", name)) &&
         file_write(fd, name, buf_get_str(&page), error);
    if (fd >= 0 && close(fd) != 0 && ok)
        ok = error_errno(error, "cannot write %s", name);
    buf_free(&page);
    return ok;
}

bool export_is_generated_html(const char *path)
{
    struct error ignored;
    char start[sizeof HTML_PROLOGUE - 1];
    size_t bytes_read;
    int fd = file_open(path, &ignored);
    if (fd < 0)
        return false;
    bool ok = file_read_at_offset(fd, path, 0, start, sizeof start, &bytes_read, &ignored);
    close(fd);
    return ok && str_equal((struct str){start, bytes_read}, STR(HTML_PROLOGUE));
}
