/* The input is a rules file, a table, a key and a value, separated by NUL bytes. Every table name
 * resolves to the input table, so no file is read from disk. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "rules/document.h"
#include "rules/edit/edit.h"
#include "rules/rules.h"

static struct str consume_input_field(struct str *rest)
{
    const char *end = memchr(rest->ptr, '\0', rest->len);
    struct str part = {rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = str_slice(*rest, part.len + (end != nullptr), rest->len);
    return part;
}

static void add_tables(struct bundle *bundle, const cJSON *list, const char *key, struct str table)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, list)
        if (!bundle_find_table(bundle, json_get_text(item, key)))
            buf_add_str(&bundle_add_table(bundle, json_get_text(item, key))->bytes, table);
}

static bool check_bundle_compiles(const struct bundle *bundle)
{
    struct error error = {};
    struct rules *rules = rules_compile(bundle, &error);
    if (!rules && (error.status != STATUS_USAGE || !error.message[0]))
        abort();
    rules_free(rules);
    return rules != nullptr;
}

/* Sets `key` to `value` in `bundle` and undoes the edit. Aborts if valid rules become invalid. */
static void check_edit(struct bundle *bundle, const char *key, const char *value)
{
    struct error error;
    bool was_good = check_bundle_compiles(bundle);
    /* Skip keys for which `value` could be a file path. */
    if (strstr(key, "map") || strstr(key, "lookups") || strstr(key, "columns"))
        return;
    char *record = edit_create_key_undo_record(bundle, key, &error);
    if (record && edit_set_key(bundle, key, value, &error)) {
        check_bundle_compiles(bundle);
        bool undone = edit_apply_undo_record(bundle, record, &error);
        if (was_good && !(undone && check_bundle_compiles(bundle)))
            abort();
    }
    free(record);
    if (edit_add_mapping_rows(bundle, key, &(struct map_row){value, key, .factor = "1.5"}, 1,
                              &error))
        check_bundle_compiles(bundle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str rest = {size ? (const char *)data : "", size};
    struct str text = consume_input_field(&rest);
    struct str table = consume_input_field(&rest);
    struct json_document document;
    struct bundle bundle;
    struct error error;
    if (!document_parse(&document, "fuzz", text, &error))
        return 0;
    if (!bundle_load_text(&bundle, "/dev/null/rules.json", STR("{}"), &error))
        abort();
    add_tables(&bundle, json_get_member(document.root, "columns"), "map", table);
    add_tables(&bundle, json_get_member(document.root, "lookups"), "table", table);
    if (!bundle_set_rules(&bundle, text, &error))
        abort();
    char *key = str_dup(consume_input_field(&rest));
    char *value = str_dup(rest);
    check_edit(&bundle, key, value);
    free(key);
    free(value);
    bundle_free(&bundle);
    document_free(&document);
    return 0;
}
