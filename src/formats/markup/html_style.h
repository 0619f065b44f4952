/* html_style.h - detects hidden HTML elements. */
#ifndef ROWCALL_FORMATS_MARKUP_HTML_STYLE_H
#define ROWCALL_FORMATS_MARKUP_HTML_STYLE_H

#include "base/dict.h"
#include "formats/markup/html_parser.h"

/* Adds to `selectors` each selector of the style sheet `css` that hides its elements. Rules within
 * an at-rule such as @media are ignored. */
void html_style_add_hiding_selectors(struct dict *selectors, struct str css);
/* Returns true if `tag` is hidden by its `hidden` or `style` attribute, or by one of `selectors`
 * of the form .CLASS, TAG.CLASS, #ID or TAG#ID. */
bool html_style_is_hidden(const struct dict *selectors, const struct html_tag *tag);

#endif
