#include "xlsx/xlsx.h"

#include <stdlib.h>

#include "base/dict.h"
#include "base/file.h"
#include "input/limits.h"

enum {
    NAME_BYTES_MAX = 1024
};

/* The workbook, worksheet and table targets in the relationships of one package part. */
struct part_relationships {
    struct xlsx_workbook *workbook;
    struct str directory; /* the part's directory, with a trailing slash */
    const char *main_part;
    struct dict sheet_ids;
    LIST(const char *) sheet_parts;
};

static bool report_sheet_limit(const struct xlsx_workbook *workbook, struct error *error)
{
    return error_set(error, STATUS_REFUSED,
                     "%s has more sheets than the limit of %d. Copy the one that you need into a "
                     "new workbook.",
                     workbook->package.name, INPUT_SHEETS);
}

static bool has_long_attribute_value(const char **attributes)
{
    for (; attributes[0]; attributes += 2)
        if (strlen(attributes[1]) > NAME_BYTES_MAX)
            return true;
    return false;
}

static const char *resolve_target(struct part_relationships *relationships, const char *target)
{
    bool absolute = target[0] == '/' || target[0] == '\\';
    char *part = mem_format_text("%.*s%s", absolute ? 0 : (int)relationships->directory.len,
                                 relationships->directory.ptr, target + absolute);
    for (char *cursor = part; (cursor = strchr(cursor, '\\'));)
        *cursor = '/';
    const char *copy = arena_strdup(&relationships->workbook->arena, part);
    free(part);
    return copy;
}

static bool handle_relationship(void *context, const char *tag, const char **attributes,
                                struct error *error)
{
    struct part_relationships *relationships = context;
    struct xlsx_workbook *workbook = relationships->workbook;
    if (!xml_equals(tag, "Relationship") || has_long_attribute_value(attributes))
        return true;
    /* Only the last component of the type URI is the same in Strict and Transitional files. */
    const char *type = path_basename(xml_get_attribute(attributes, "Type"));
    const char *target = xml_get_attribute(attributes, "Target");
    if (xml_equals(type, "officeDocument") && !relationships->main_part)
        relationships->main_part = resolve_target(relationships, target);
    else if (xml_equals(type, "sharedStrings") && !workbook->strings_part)
        workbook->strings_part = resolve_target(relationships, target);
    else if (xml_equals(type, "styles") && !workbook->styles_part)
        workbook->styles_part = resolve_target(relationships, target);
    else if (xml_equals(type, "worksheet") &&
             dict_add_key(&relationships->sheet_ids,
                          str_from_cstr(xml_get_attribute(attributes, "Id"))) ==
                 relationships->sheet_parts.count)
        *LIST_ADD(relationships->sheet_parts) = resolve_target(relationships, target);
    return relationships->sheet_parts.count <= INPUT_SHEETS || report_sheet_limit(workbook, error);
}

static bool read_relationships(struct part_relationships *relationships, const char *part,
                               struct error *error)
{
    const char *name = path_basename(part);
    relationships->directory = (struct str){part, (size_t)(name - part)};
    const char *list = arena_format_text(&relationships->workbook->arena, "%.*s_rels/%s.rels",
                                         STR_ARG(relationships->directory), name);
    struct xml_handler handler = {.context = relationships, .start = handle_relationship};
    return !package_has_part(&relationships->workbook->package, list) ||
           package_parse_part(&relationships->workbook->package, list, &handler, error);
}

static bool add_sheet(struct part_relationships *relationships, const char **attributes,
                      struct error *error)
{
    struct xlsx_workbook *workbook = relationships->workbook;
    size_t link = dict_find_key(&relationships->sheet_ids,
                                str_from_cstr(xml_get_attribute(attributes, "id")));
    /* Chart and macro sheets have other relationship types. */
    if (link == DICT_ABSENT)
        return true;
    if (has_long_attribute_value(attributes))
        return package_report_corruption(&workbook->package, "a sheet's name is too long", error);
    const char *state = xml_get_attribute(attributes, "state");
    *LIST_ADD(workbook->sheets) =
        (struct xlsx_sheet){arena_strdup(&workbook->arena, xml_get_attribute(attributes, "name")),
                            relationships->sheet_parts.items[link],
                            xml_equals(state, "hidden") || xml_equals(state, "veryHidden")};
    return workbook->sheets.count <= INPUT_SHEETS || report_sheet_limit(workbook, error);
}

static bool handle_workbook_tag(void *context, const char *tag, const char **attributes,
                                struct error *error)
{
    struct part_relationships *relationships = context;
    if (xml_equals(tag, "workbookPr"))
        relationships->workbook->from_1904 |= xml_attribute_is_true(attributes, "date1904");
    if (xml_equals(tag, "calcPr"))
        relationships->workbook->needs_calculation =
            xml_attribute_is_true(attributes, "fullCalcOnLoad");
    return !xml_equals(tag, "sheet") || add_sheet(relationships, attributes, error);
}

static bool report_unsupported_package(const struct part_relationships *relationships,
                                       struct error *error)
{
    const struct xlsx_package *package = &relationships->workbook->package;
    if (!relationships->main_part && !package_has_part(package, "mimetype"))
        return error_set(error, STATUS_REFUSED,
                         "%s is a zip file, not a workbook. Unpack it, and name the files in it.",
                         package->name);
    return error_set(error, STATUS_REFUSED,
                     "%s is not an .xlsx workbook. If it is a spreadsheet, open it and save it as "
                     ".xlsx.",
                     package->name);
}

static bool read_sheets(struct part_relationships *relationships, struct error *error)
{
    if (!read_relationships(relationships, "", error))
        return false;
    if (!relationships->main_part ||
        str_ends_with(str_from_cstr(relationships->main_part), STR(".bin")))
        return report_unsupported_package(relationships, error);
    struct xml_handler handler = {.context = relationships, .start = handle_workbook_tag};
    return read_relationships(relationships, relationships->main_part, error) &&
           package_parse_part(&relationships->workbook->package, relationships->main_part, &handler,
                              error) &&
           (relationships->workbook->sheets.count ||
            report_unsupported_package(relationships, error));
}

bool xlsx_open(struct xlsx_workbook *workbook, const struct blob *file, const char *name,
               struct error *error)
{
    *workbook = (struct xlsx_workbook){};
    struct part_relationships relationships = {.workbook = workbook};
    bool ok =
        package_open(&workbook->package, file, name, error) && read_sheets(&relationships, error);
    dict_free(&relationships.sheet_ids);
    free((void *)relationships.sheet_parts.items);
    return ok;
}

void xlsx_close(struct xlsx_workbook *workbook)
{
    package_close(&workbook->package);
    free(workbook->sheets.items);
    free(workbook->styles.items);
    free(workbook->string_ends.items);
    buf_free(&workbook->strings);
    arena_free(&workbook->arena);
}
