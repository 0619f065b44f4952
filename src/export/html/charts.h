/* charts.h - the charts of the HTML export, in HTML and CSS without scripts or external files. */
#ifndef ROWCALL_EXPORT_HTML_CHARTS_H
#define ROWCALL_EXPORT_HTML_CHARTS_H

#include "export/document.h"

/* Appends `text` to `out`, escaped for use in an element or a quoted attribute. */
void html_append_escaped(struct buf *out, const char *text);

/* Appends to `out` a card for each fate of `document`, and a stacked bar for the row counts and for
 * each currency. */
void charts_add_fate_summary(struct buf *out, const struct export_document *document);
/* Appends to `out` a column chart with one column per run in `document->trend`. */
void charts_add_trend(struct buf *out, const struct export_document *document);

#endif
