/* source_text.h - the steps of opening a source that all input formats share. */
#ifndef ROWCALL_INPUT_SOURCE_TEXT_H
#define ROWCALL_INPUT_SOURCE_TEXT_H

#include "input/blob.h"
#include "input/source.h"

/* Opens the cached text for `tag` as `copy`. Sets `*found` to true if the cache file exists and
 * `request->known_encoding` is set; otherwise opens nothing. */
bool source_text_open_cached(const struct source_request *request, const char *tag,
                             struct blob *copy, bool *found, struct error *error);
/* Creates `copy`, to which the caller writes the cached text for `tag`. */
bool source_text_create(const struct source_request *request, const char *tag, struct blob *copy,
                        struct error *error);
/* Writes the decompressed contents of `from` to `to`. `name` is for error messages. */
typedef bool decompress_function(const struct blob *from, struct blob *to, const char *name,
                                 struct error *error);
/* Replaces `file` with its cached copy for `tag`, which `decompress` creates. If `decompress` is
 * null, the copy is converted to UTF-8 from the encoding `tag`. */
bool source_text_convert(const struct source_request *request, const char *tag,
                         decompress_function *decompress, struct blob *file, struct error *error);
/* Sets `source->encoding`, and replaces `file` with its text in UTF-8. */
bool source_text_decode(struct source *source, const struct source_request *request,
                        struct blob *file, struct error *error);
/* Sets the text of `source` to `text`, and moves ownership of `text->owned` to `source`. */
void source_text_attach_blob(struct source *source, struct blob *text);

/* Implementations of input_format.transcode; see format.h. */
bool source_open_delimited_text(struct source *source, const struct source_request *request,
                                struct blob *file, struct error *error);
bool source_open_workbook(struct source *source, const struct source_request *request,
                          struct blob *file, struct error *error);

#endif
