#include "rules/edit/table_file.h"

#include <iconv.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/file.h"
#include "base/unicode.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    STEM_BYTES_MAX = 64
};

static bool is_alphanumeric(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

/* Returns `name` with only letters of any script, digits, _ and -. Each run of other characters
 * becomes one _. */
static char *make_safe_file_stem(struct str name)
{
    struct buf stem = {};
    bool after_separator = false;
    while (name.len && stem.len < STEM_BYTES_MAX) {
        int32_t character = unicode_decode_character(&name);
        bool keep =
            character == '_' || (character == '-' && stem.len) || is_alphanumeric(character);
        if (keep && after_separator && stem.len)
            buf_add_char(&stem, '_');
        if (keep)
            unicode_add_character(&stem, character);
        after_separator = !keep;
    }
    if (!stem.len)
        buf_add_str(&stem, STR("column"));
    return buf_detach(&stem);
}

bool table_file_is_blank(struct str bytes, const char *header)
{
    if (str_starts_with(bytes, STR(BYTE_ORDER_MARK)))
        bytes = str_slice(bytes, strlen(BYTE_ORDER_MARK), bytes.len);
    /* An edit may have appended columns to the header. */
    return str_starts_with(bytes, (struct str){header, strlen(header) - 1}) &&
           memchr(bytes.ptr, '\n', bytes.len) == bytes.ptr + bytes.len - 1;
}

/* Returns true if `name` is available for a new table in `bundle`. An existing file `name` is
 * reused only if it has no rows, because other rules files may reference it. */
static bool is_name_available(const struct bundle *bundle, const char *name, const char *header)
{
    const struct bundle_file *known = bundle_find_table(bundle, name);
    if (known)
        return known->unused && table_file_is_blank(buf_get_str(&known->bytes), header);
    char *path = bundle_make_table_path(bundle, name);
    struct buf bytes = {};
    struct error ignored;
    bool is_available = !file_exists(path) || (file_load(path, STEM_BYTES_MAX, &bytes, &ignored) &&
                                               table_file_is_blank(buf_get_str(&bytes), header));
    buf_free(&bytes);
    free(path);
    return is_available;
}

static char *choose_table_path(const struct bundle *bundle, struct str name, const char *header)
{
    char *stem = make_safe_file_stem(name);
    char *path = mem_format_text("tables/%s.csv", stem);
    for (size_t number = 2; !is_name_available(bundle, path, header); number++) {
        free(path);
        path = mem_format_text("tables/%s-%zu.csv", stem, number);
    }
    free(stem);
    return path;
}

struct bundle_file *table_file_create(struct key_editor *editor, struct bundle *bundle,
                                      struct str name, const char *header)
{
    char *path = choose_table_path(bundle, name, header);
    cJSON *value = cJSON_CreateString(path);
    bool ok = key_editor_set_value(editor, value) && key_editor_remove_questions(editor);
    if (ok && !bundle_find_table(bundle, path))
        buf_add_cstr(&bundle_add_table(bundle, path)->bytes, header);
    ok = ok && bundle_set_rules(bundle, buf_get_str(&editor->document.text), editor->error);
    struct bundle_file *file = ok ? bundle_find_table(bundle, path) : nullptr;
    if (file)
        file->edited = true;
    cJSON_Delete(value);
    free(path);
    return file;
}

bool table_file_check_plain_csv(const struct source *source, const struct bundle_file *file,
                                const char *key, struct error *error)
{
    return (source->delimiter && !str_starts_with(buf_get_str(&file->bytes), STR("\x1F\x8B"))) ||
           error_set(error, STATUS_USAGE,
                     "%s is not plain CSV, so rowcall cannot change it. Edit it yourself, or save "
                     "it as CSV and name that file in \"%s\".",
                     file->path, key);
}

/* Appends `text` to `out` in `encoding`. Returns false if `encoding` cannot represent `text`. */
static bool encode_text(struct buf *text, const char *encoding, struct buf *out)
{
    iconv_t converter = iconv_open(encoding, "UTF-8");
    if ((intptr_t)converter == -1)
        return false;
    char *from = text->ptr;
    size_t remaining = text->len;
    /* a character with shift sequences takes at most eight bytes */
    size_t capacity = (remaining + 2) * sizeof(uint64_t);
    char *to = buf_reserve(out, capacity);
    bool ok = iconv(converter, &from, &remaining, &to, &capacity) == 0 &&
              iconv(converter, nullptr, nullptr, &to, &capacity) == 0;
    iconv_close(converter);
    if (ok)
        out->len = (size_t)(to - out->ptr);
    return ok;
}

void table_file_encode_text(const struct source *source, const char *header, struct buf *text,
                            struct buf *out)
{
    bool is_non_utf8 = strcmp(source->encoding, "utf-8") != 0;
    if (is_non_utf8 && encode_text(text, source->encoding, out))
        return;
    bool is_new = str_equal(source->text, str_from_cstr(header));
    if ((is_non_utf8 || is_new) && !unicode_is_ascii(buf_get_str(text)))
        buf_add_str(out, STR(BYTE_ORDER_MARK));
    buf_add_str(out, buf_get_str(text));
}

void table_file_swap_bytes(struct bundle_file *file, struct buf *bytes)
{
    struct buf previous = file->bytes;
    file->edited |= !str_equal(buf_get_str(bytes), buf_get_str(&previous));
    file->bytes = *bytes;
    *bytes = previous;
}
