#include "rules/edit/key_path.h"

#include "base/name_suggester.h"
#include "input/source.h"
#include "rules/compile/validate.h"

/* Returns true if any string in `names`, a string or an array, normalizes to `key`. */
static bool has_matching_name(const cJSON *names, struct str key, struct buf *scratch)
{
    if (cJSON_IsString(names)) {
        scratch->len = 0;
        source_append_name_key(scratch, str_from_cstr(names->valuestring));
        return str_equal(buf_get_str(scratch), key);
    }
    JSON_EACH(name, names)
        if (has_matching_name(name, key, scratch))
            return true;
    return false;
}

/* Finds the column `name` in `root` as rules_find_column does, and sets `*entry` to its index. If
 * the column is absent, sets `*entry` to the column count and returns false. */
static bool find_column(const cJSON *root, struct str name, size_t *entry)
{
    static const char *const name_keys[] = {"name", "aliases", "as"};
    const cJSON *columns = json_get_member(root, "columns");
    const cJSON *column = nullptr;
    struct buf key = {};
    struct buf scratch = {};
    source_append_name_key(&key, name);
    for (size_t i = 0; i < COUNT_OF(name_keys) && !column; i++) {
        column = columns ? columns->child : nullptr;
        for (*entry = 0; column && !has_matching_name(json_get_member(column, name_keys[i]),
                                                      buf_get_str(&key), &scratch);
             ++*entry)
            column = column->next;
    }
    buf_free(&key);
    buf_free(&scratch);
    return column != nullptr;
}

static bool parse_option(struct key_path *path, struct str name, struct error *error)
{
    path->option = key_find(path->top->section, name);
    return path->option || validate_report_unknown_key(path->top->section, name, error);
}

static bool report_unknown_column(const cJSON *root, const struct key_path *path,
                                  struct error *error)
{
    struct name_suggester suggester = {.input = path->column};
    JSON_EACH(column, json_get_member(root, "columns")) {
        name_suggester_add_candidate(&suggester, json_get_text(column, "name"));
        name_suggester_add_candidate(&suggester, json_get_text(column, "as"));
    }
    if (suggester.best)
        return error_set(error, STATUS_USAGE, "there is no column \"%.*s\". Did you mean \"%s\"?",
                         STR_ARG(path->column), suggester.best);
    return error_set(error, STATUS_USAGE,
                     "the rules do not declare a column \"%.*s\". Set its type first.",
                     STR_ARG(path->column));
}

static bool parse_column(struct key_path *path, const cJSON *root, struct str name,
                         struct str option, struct error *error)
{
    *path = (struct key_path){.top = key_find(&section_top, STR("columns")),
                              .has_entry = true,
                              .column = str_strip(name)};
    bool declared = find_column(root, name, &path->entry);
    if (!parse_option(path, option, error))
        return false;
    if (str_equal(option, STR("name")))
        return error_set(error, STATUS_USAGE,
                         "a column is known by its name. For another header set \"aliases\", and "
                         "for another name in clean.csv set \"as\".");
    return declared || (path->column.len && key_applies_to_type(path->option, TYPE_TEXT)) ||
           report_unknown_column(root, path, error);
}

/* Parses `rest`, which is N or N.option, into `path`. */
static bool parse_entry(struct key_path *path, const cJSON *root, const char *rest,
                        struct error *error)
{
    size_t len = strcspn(rest, ".");
    int count = cJSON_GetArraySize(json_get_member(root, path->top->name));
    uint64_t number;
    if (!str_to_uint((struct str){rest, len}, &number) || number < 1 ||
        number > (uint64_t)count + 1)
        return error_set(
            error, STATUS_USAGE,
            "the entries of \"%s\" are numbered from 1: it has %d, so %s.%d would add one.",
            path->top->name, count, path->top->name, count + 1);
    path->has_entry = true;
    path->entry = number - 1;
    return !rest[len] || parse_option(path, str_from_cstr(rest + len + 1), error);
}

/* Returns true if `name` in the key `name`.`option` denotes a column rather than the section `top`.
 * A column may be called "input" or "limits", so `option` disambiguates. */
static bool is_column_reference(const struct rule_key *top, const cJSON *root, struct str name,
                                struct str option)
{
    size_t entry;
    if (!top->section || top->section == &section_column)
        return true;
    if (!key_find(&section_column, option))
        return false;
    return find_column(root, name, &entry) ||
           (str_equal(name, str_from_cstr(top->name)) && !key_find(top->section, option));
}

static bool parse_path(struct key_path *path, const cJSON *root, const char *key,
                       struct error *error)
{
    struct str first = {key, strcspn(key, ".")};
    *path = (struct key_path){.top = key_find(&section_top, first)};
    const char *dot = strrchr(key, '.');
    if (!dot && !path->top && key_find(&section_column, first))
        return error_set(error, STATUS_USAGE, "say which column it is for, as in COLUMN.%s.", key);
    if (!dot)
        return path->top ||
               (validate_report_unknown_key(&section_top, first, error), error_return_false());
    struct str name = {key, (size_t)(dot - key)};
    if (!path->top || is_column_reference(path->top, root, name, str_from_cstr(dot + 1)))
        return parse_column(path, root, name, str_from_cstr(dot + 1), error);
    const char *rest = key + first.len + 1;
    return path->top->kind == KIND_OBJECT ? parse_option(path, str_from_cstr(rest), error)
                                          : parse_entry(path, root, rest, error);
}

bool key_path_parse(struct key_path *path, const cJSON *root, const char *key, struct error *error)
{
    return parse_path(path, root, key, error) || error_prefix(error, "%s", key);
}

const cJSON *key_path_get_parent(const struct key_path *path, const cJSON *root)
{
    const cJSON *top = json_get_member(root, path->top->name);
    return path->has_entry ? cJSON_GetArrayItem(top, (int)path->entry) : top;
}

const cJSON *key_path_get_value(const struct key_path *path, const cJSON *root)
{
    const cJSON *parent = key_path_get_parent(path, root);
    return path->option ? json_get_member(parent, path->option->name) : parent;
}

char *key_path_format(const struct key_path *path, const cJSON *root)
{
    const cJSON *parent = key_path_get_parent(path, root);
    struct buf out = {};
    if (path->column.len)
        buf_add_str(&out, parent ? str_from_cstr(json_get_text(parent, "name")) : path->column);
    else
        buf_add_cstr(&out, path->top->name);
    if (path->has_entry && !path->column.len)
        buf_printf(&out, ".%zu", path->entry + 1);
    if (path->option)
        buf_printf(&out, ".%s", path->option->name);
    return buf_detach(&out);
}

static bool are_paths_equal(const struct key_path *a, const struct key_path *b, const cJSON *root)
{
    return a->top == b->top && a->has_entry == b->has_entry && a->entry == b->entry &&
           a->option == b->option &&
           (key_path_get_parent(a, root) || str_equal_caseless(a->column, b->column));
}

const cJSON *key_path_find_question(const struct key_path *path, const cJSON *root)
{
    JSON_EACH(question, json_get_member(root, "questions")) {
        struct key_path question_path;
        struct error ignored;
        if (parse_path(&question_path, root, json_get_text(question, "key"), &ignored) &&
            are_paths_equal(path, &question_path, root))
            return question;
    }
    return nullptr;
}
