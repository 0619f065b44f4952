#include "rules/bundle.h"

#include <stdlib.h>

#include "base/dict.h"
#include "base/file.h"
#include "rules/document.h"

#define RULES_COPY "rules.json"
/* The directory, in a bundle copy, for tables whose path is external or reserved. */
#define EXTERNAL_TABLE_DIRECTORY "outside/"

/* Returns `name` without "./" and repeated slashes, so that each table has one name. */
static char *normalize_path(const char *name)
{
    struct buf normalized = {};
    for (; *name; name++) {
        bool at_start = normalized.len ? normalized.ptr[normalized.len - 1] == '/' : false;
        if (name[0] == '.' && name[1] == '/' && (at_start || !normalized.len))
            name += strspn(name + 1, "/");
        else if (*name != '/' || !at_start)
            buf_add_char(&normalized, *name);
    }
    return buf_detach(&normalized);
}

static char *make_copy_name(const char *name, size_t number)
{
    bool inside = name[0] != '/' && !strstr(name, "../") &&
                  !str_starts_with(str_from_cstr(name), STR(RULES_COPY)) &&
                  !str_starts_with(str_from_cstr(name), STR("outside"));
    return inside ? mem_strdup(name)
                  : mem_format_text(EXTERNAL_TABLE_DIRECTORY "%zu-%s", number, path_basename(name));
}

static void free_file(struct bundle_file *file)
{
    free(file->name);
    free(file->path);
    free(file->copy_name);
    buf_free(&file->bytes);
}

struct bundle_file *bundle_find_table(const struct bundle *bundle, const char *name)
{
    char *normalized = normalize_path(name);
    size_t index = 1;
    while (index < bundle->files.count && strcmp(bundle->files.items[index].name, normalized) != 0)
        index++;
    free(normalized);
    return index < bundle->files.count ? &bundle->files.items[index] : nullptr;
}

char *bundle_make_table_path(const struct bundle *bundle, const char *name)
{
    const char *rules = bundle->files.items[0].path;
    return mem_format_text("%.*s%s", name[0] == '/' ? 0 : (int)(path_basename(rules) - rules),
                           rules, name);
}

struct bundle_file *bundle_add_table(struct bundle *bundle, const char *name)
{
    struct bundle_file table = {.name = normalize_path(name)};
    table.path = bundle_make_table_path(bundle, table.name);
    table.copy_name = make_copy_name(table.name, bundle->files.count);
    struct bundle_file *file = LIST_ADD(bundle->files);
    *file = table;
    return file;
}

static void collect_table_name(struct dict *names, const cJSON *object, const char *key)
{
    char *name = normalize_path(json_get_text(object, key));
    if (json_get_text(object, key)[0])
        dict_add_key(names, str_from_cstr(name));
    free(name);
}

/* Adds the path of each file that the rules `root` reference to `names`. */
static void collect_table_names(struct dict *names, const cJSON *root)
{
    JSON_EACH(column, json_get_member(root, "columns"))
        collect_table_name(names, column, "map");
    JSON_EACH(lookup, json_get_member(root, "lookups")) {
        collect_table_name(names, lookup, "table");
        JSON_EACH(column, json_get_member(lookup, "add"))
            collect_table_name(names, column, "map");
    }
    collect_table_name(names, root, "examples");
}

static bool load_file(struct bundle_file *file, size_t limit, struct error *error)
{
    if (file_load(file->path, limit, &file->bytes, error))
        return true;
    if (error->status == STATUS_REFUSED || !file_exists(file->path))
        error->status = STATUS_USAGE;
    return false;
}

static bool load_table(struct bundle *bundle, const char *name, bool from_copy, struct error *error)
{
    struct bundle_file *file = bundle_add_table(bundle, name);
    if (from_copy) {
        free(file->path);
        file->path = bundle_make_table_path(bundle, file->copy_name);
    }
    if (load_file(file, BUNDLE_TABLE_BYTES_MAX, error))
        return true;
    free_file(file);
    bundle->files.count--;
    return error_prefix(error, "%s names the table \"%s\"", bundle->files.items[0].path, name);
}

/* Sorts the tables of `bundle` in the order of `names`. Frees each unedited table that is absent
 * from `names`. */
static void reorder_tables(struct bundle *bundle, const struct dict *names)
{
    size_t count = bundle->files.count;
    struct bundle_file *sorted = mem_calloc(count, sizeof *sorted);
    size_t kept_count = names->keys.count + 1;
    sorted[0] = bundle->files.items[0];
    for (size_t i = 1; i < count; i++) {
        struct bundle_file file = bundle->files.items[i];
        size_t number = dict_find_key(names, str_from_cstr(file.name));
        file.unused = number == DICT_ABSENT;
        if (file.unused && !file.edited) {
            free_file(&file);
            continue;
        }
        size_t position = file.unused ? kept_count++ : number + 1;
        free(file.copy_name);
        file.copy_name = make_copy_name(file.name, position);
        sorted[position] = file;
    }
    free(bundle->files.items);
    bundle->files.items = sorted;
    bundle->files.capacity = count;
    bundle->files.count = kept_count;
}

/* Loads into `bundle` the tables referenced by the rules in `text`, and frees unreferenced,
 * unedited tables. If `from_copy` is true, reads each table from its `copy_name`. */
static bool load_tables(struct bundle *bundle, struct str text, bool from_copy, struct error *error)
{
    struct json_document document;
    if (!document_parse(&document, bundle->files.items[0].path, text, error))
        return false;
    struct dict names = {};
    collect_table_names(&names, document.root);
    size_t previous_count = bundle->files.count;
    bool ok = true;
    for (size_t i = 0; ok && i < names.keys.count; i++)
        if (!bundle_find_table(bundle, names.keys.items[i].ptr))
            ok = load_table(bundle, names.keys.items[i].ptr, from_copy, error);
    if (ok)
        reorder_tables(bundle, &names);
    while (!ok && bundle->files.count > previous_count)
        free_file(&bundle->files.items[--bundle->files.count]);
    dict_free(&names);
    document_free(&document);
    return ok;
}

static struct bundle_file *init_bundle(struct bundle *bundle, const char *rules_path)
{
    *bundle = (struct bundle){};
    struct bundle_file *file = LIST_ADD(bundle->files);
    *file = (struct bundle_file){.name = mem_strdup(path_basename(rules_path)),
                                 .path = mem_strdup(rules_path),
                                 .copy_name = mem_strdup(RULES_COPY)};
    return file;
}

static bool read_bundle_files(struct bundle *bundle, const char *path, bool from_copy,
                              struct error *error)
{
    struct bundle_file *rules = init_bundle(bundle, path);
    if (load_file(rules, DOCUMENT_BYTES_MAX, error) &&
        load_tables(bundle, buf_get_str(&rules->bytes), from_copy, error))
        return true;
    bundle_free(bundle);
    return false;
}

bool bundle_read(struct bundle *bundle, const char *rules_path, struct error *error)
{
    return read_bundle_files(bundle, rules_path, false, error);
}

bool bundle_read_copy(struct bundle *bundle, const char *directory, struct error *error)
{
    char *path = mem_format_text("%s/" RULES_COPY, directory);
    bool ok = read_bundle_files(bundle, path, true, error);
    free(path);
    return ok;
}

bool bundle_load_text(struct bundle *bundle, const char *rules_path, struct str text,
                      struct error *error)
{
    buf_add_str(&init_bundle(bundle, rules_path)->bytes, text);
    if (load_tables(bundle, text, false, error))
        return true;
    bundle_free(bundle);
    return false;
}

bool bundle_set_rules(struct bundle *bundle, struct str text, struct error *error)
{
    if (str_equal(text, buf_get_str(&bundle->files.items[0].bytes)))
        return true;
    if (!load_tables(bundle, text, false, error))
        return false;
    struct bundle_file *rules = &bundle->files.items[0];
    rules->bytes.len = 0;
    buf_add_str(&rules->bytes, text);
    rules->edited = true;
    return true;
}

void bundle_clone(struct bundle *copy, const struct bundle *bundle)
{
    *copy = (struct bundle){};
    for (size_t i = 0; i < bundle->files.count; i++) {
        struct bundle_file file = bundle->files.items[i];
        file.name = mem_strdup(file.name);
        file.path = mem_strdup(file.path);
        file.copy_name = mem_strdup(file.copy_name);
        file.bytes = (struct buf){};
        buf_add_str(&file.bytes, buf_get_str(&bundle->files.items[i].bytes));
        *LIST_ADD(copy->files) = file;
    }
}

void bundle_free(struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->files.count; i++)
        free_file(&bundle->files.items[i]);
    free(bundle->files.items);
    *bundle = (struct bundle){};
}

bool bundle_save_copy(const struct bundle *bundle, const char *directory, struct error *error)
{
    bool ok = file_make_directory(directory, error);
    for (size_t i = 0; ok && i < bundle->files.count; i++) {
        const struct bundle_file *file = &bundle->files.items[i];
        char *path = mem_format_text("%s/%s", directory, file->copy_name);
        ok = path_for_each_parent(path, strlen(directory), file_make_directory, error) &&
             file_save(path, buf_get_str(&file->bytes), error) &&
             path_for_each_parent(path, strlen(directory), file_sync, error);
        free(path);
    }
    return ok && file_sync(directory, error);
}

void bundle_compute_digest(const struct bundle *bundle, char hex[SHA256_HEX_SIZE])
{
    struct digest *digest = digest_start();
    for (size_t i = 0; i < bundle->files.count; i++) {
        char part[SHA256_HEX_SIZE];
        if (bundle->files.items[i].unused)
            continue;
        digest_hash_bytes(buf_get_str(&bundle->files.items[i].bytes), part);
        digest_add_bytes(digest, str_from_cstr(part));
    }
    digest_finish(digest, hex);
}

bool bundle_has_same_table(const struct bundle *left, const struct bundle *right, const char *name)
{
    const struct bundle_file *left_table = bundle_find_table(left, name);
    const struct bundle_file *right_table = bundle_find_table(right, name);
    if (!left_table || !right_table)
        return left_table == right_table;
    return str_equal(buf_get_str(&left_table->bytes), buf_get_str(&right_table->bytes));
}

cJSON *bundle_parse_rules(const struct bundle *bundle)
{
    struct str text = buf_get_str(&bundle->files.items[0].bytes);
    return cJSON_ParseWithLength(text.ptr, text.len);
}

bool bundle_has_same_content(const struct bundle *left, const struct bundle *right)
{
    char left_digest[SHA256_HEX_SIZE];
    char right_digest[SHA256_HEX_SIZE];
    bundle_compute_digest(left, left_digest);
    bundle_compute_digest(right, right_digest);
    return strcmp(left_digest, right_digest) == 0;
}
