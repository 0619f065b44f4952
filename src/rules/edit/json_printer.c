#include "rules/edit/json_printer.h"

#include "rules/edit/edit.h"

static void print_compact_json(struct buf *out, const cJSON *value)
{
    char *text = cJSON_PrintUnformatted(value);
    buf_add_cstr(out, text);
    cJSON_free(text);
}

void json_printer_add_key(struct buf *out, const char *key)
{
    cJSON *string = cJSON_CreateStringReference(key);
    print_compact_json(out, string);
    cJSON_Delete(string);
    buf_add_str(out, STR(": "));
}

void json_printer_add_inline_value(struct buf *out, const cJSON *value)
{
    bool is_object = cJSON_IsObject(value);
    if (!is_object && !cJSON_IsArray(value)) {
        print_compact_json(out, value);
        return;
    }
    buf_add_char(out, is_object ? '{' : '[');
    JSON_EACH(member, value) {
        if (is_object)
            json_printer_add_key(out, member->string);
        json_printer_add_inline_value(out, member);
        buf_add_cstr(out, member->next ? ", " : "");
    }
    buf_add_char(out, is_object ? '}' : ']');
}

void json_printer_add_top_level_value(struct buf *out, const cJSON *value, const char *line_end)
{
    if (!cJSON_IsArray(value) || !cJSON_IsObject(value->child)) {
        json_printer_add_inline_value(out, value);
        return;
    }
    buf_add_char(out, '[');
    JSON_EACH(item, value) {
        buf_printf(out, "%s    ", line_end);
        json_printer_add_inline_value(out, item);
        buf_add_cstr(out, item->next ? "," : "");
    }
    buf_printf(out, "%s  ]", line_end);
}

void edit_print_rules(struct buf *out, const cJSON *rules)
{
    buf_add_str(out, STR("{\n"));
    JSON_EACH(member, rules) {
        buf_add_str(out, STR("  "));
        json_printer_add_key(out, member->string);
        json_printer_add_top_level_value(out, member, "\n");
        buf_add_cstr(out, member->next ? ",\n" : "\n");
    }
    buf_add_str(out, STR("}\n"));
}
