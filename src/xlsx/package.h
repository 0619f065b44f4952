/* package.h - reads a workbook's zip archive, and parses its XML parts as event streams. */
#ifndef ROWCALL_XLSX_PACKAGE_H
#define ROWCALL_XLSX_PACKAGE_H

#include "base/dict.h"
#include "input/blob.h"

struct xlsx_package {
    const char *name; /* the file name for error messages */
    struct zip *zip;
    struct dict part_names; /* as from normalize_part_name */
    LIST(int64_t) entries;  /* zip entry index, by index in `part_names` */
    uint64_t limit;         /* the maximum total size of all decompressed parts */
    uint64_t decompressed_size;
};

/* Opens the zip archive `file`, which must outlive `package`. The caller closes `package` even on
 * failure. */
bool package_open(struct xlsx_package *package, const struct blob *file, const char *name,
                  struct error *error);
void package_close(struct xlsx_package *package);
bool package_has_part(const struct xlsx_package *package, const char *part);
bool package_report_corruption(const struct xlsx_package *package, const char *description,
                               struct error *error);
bool package_report_expansion_limit(const struct xlsx_package *package, struct error *error);

/* Tags are passed without their namespace prefix. A callback that sets `error` returns false. */
struct xml_handler {
    void *context;
    bool (*start)(void *context, const char *tag, const char **attributes, struct error *error);
    bool (*end)(void *context, const char *tag, struct error *error); /* optional */
    /* Optional. The element that a large part repeats; such a part is tokenized in parallel. */
    const char *repeated_tag;
    /* Callbacks may modify `text` and `done`. */
    struct buf *text; /* receives character data; null to discard the data */
    bool done;        /* set to true to stop parsing */
};

bool package_parse_part(struct xlsx_package *package, const char *part, struct xml_handler *handler,
                        struct error *error);

/* Returns the tag or attribute `name` without its namespace prefix. */
const char *xml_strip_namespace(const char *name);

/* Returns the value of `name` in `attributes`, ignoring namespace prefixes, or "" if absent. */
[[gnu::returns_nonnull]] const char *xml_get_attribute(const char **attributes, const char *name);

/* Returns true if the attribute `name` is "1" or "true". */
bool xml_attribute_is_true(const char **attributes, const char *name);

/* Returns true if `text` equals `literal`. Inline, because a sheet has millions of tags and most
 * differ in their first character. */
static inline bool xml_equals(const char *text, const char *literal)
{
    return text[0] == literal[0] && (literal[1] ? strcmp(text, literal) == 0 : !text[1]);
}

#endif
