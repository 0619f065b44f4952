/* lexer.h - splits OFX into tags and text. One lexer handles both SGML and XML, because some files
 * have SGML after an XML header, and both syntaxes may contain unescaped & and <. */
#ifndef ROWCALL_FORMATS_OFX_LEXER_H
#define ROWCALL_FORMATS_OFX_LEXER_H

#include "formats/statement/input.h"

enum ofx_token_kind {
    OFX_START_TAG,
    OFX_END_TAG,
    OFX_END_OF_FILE
};

/* Zero-initialize before use, and release `name` and `text` with buf_free. */
struct ofx_token {
    enum ofx_token_kind kind;
    uint64_t offset;
    bool is_self_closing;
    struct buf name; /* in upper case */
    struct buf text; /* up to the next tag, with entities and CDATA sections resolved */
};

/* Reads the next tag of `input`, and the text that follows the tag, into `token`. */
bool ofx_read_token(struct statement_input *input, struct ofx_token *token);

#endif
