/* format.h - the table of input formats. A file is identified by its content, never by its name. */
#ifndef ROWCALL_FORMATS_FORMAT_H
#define ROWCALL_FORMATS_FORMAT_H

#include "input/source_text.h"

/* The start of a file, for format detection. */
struct format_probe {
    struct str bytes;
    /* `bytes` without the byte-order mark, NUL bytes and leading whitespace, so that an ASCII
     * signature also matches in UTF-16 and UTF-32. */
    struct str text;
};

/* An input format. Supported formats set `decompress`, or both `list_tables` and `transcode`.
 * Unsupported formats set `advice` for the error message. */
struct input_format {
    const char *description; /* noun phrase for the message "FILE is ..." */
    struct str magic;        /* the file's first bytes; used if `detect` is null */
    bool (*detect)(const struct format_probe *probe);

    decompress_function *decompress;
    /* Stores the sheet names or encoding sample of `file` in `properties`. */
    bool (*list_tables)(struct source_properties *properties, const struct blob *file,
                        const char *name, struct error *error);
    /* Sets the text of `source` to the table that `request` selects in `file`, and finds the
     * header. May replace `file` with another blob, which the caller closes. */
    bool (*transcode)(struct source *source, const struct source_request *request,
                      struct blob *file, struct error *error);
    const char *advice;
};

/* Returns the format of `file`. For an unsupported format, returns null and sets `error` to a
 * message with `name`, the format and the next step. */
const struct input_format *format_find(const struct blob *file, const char *name,
                                       struct error *error);

/* Opens the file of `request` as `file`, decompressed if necessary, and returns its format; or
 * returns null and sets `error`. The caller closes `file` even on failure. */
const struct input_format *format_open_file(const struct source_request *request, struct blob *file,
                                            struct error *error);

/* Implementations of input_format.list_tables. */
bool source_inspect_delimited_text(struct source_properties *properties, const struct blob *file,
                                   const char *name, struct error *error);
bool source_inspect_workbook(struct source_properties *properties, const struct blob *file,
                             const char *name, struct error *error);

#endif
