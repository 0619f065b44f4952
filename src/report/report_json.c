#include "report/report_json.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/json_struct.h"

static const char *get_reason_code(unsigned value)
{
    return value < REASON_COUNT ? reason_get_info(value)->code : nullptr;
}

static const char *get_fate_name(unsigned value)
{
    return value < FATE_COUNT ? fate_get_name(value) : nullptr;
}

static const char *get_type_name(unsigned value)
{
    return value < TYPE_COUNT ? type_get_name(value) : nullptr;
}

static const char *get_step_name(unsigned value)
{
    return value < STEP_COUNT ? step_get_name(value) : nullptr;
}

static const char *get_hold_kind_name(unsigned value)
{
    return value < HOLD_KIND_COUNT ? hold_kind_get_name(value) : nullptr;
}

static const char *get_footer_result_name(unsigned value)
{
    static const char *const names[] = {
        [FOOTER_MATCHED] = "matched",
        [FOOTER_DIFFERS] = "differs",
        [FOOTER_NOT_CHECKED] = "not checked",
    };
    return value < COUNT_OF(names) ? names[value] : nullptr;
}

static const char *get_status_name(unsigned value)
{
    static const char *const names[] = {[RUN_PUBLISHED] = "published", [RUN_HELD] = "held"};
    return value < COUNT_OF(names) ? names[value] : nullptr;
}

/* Describes `member` of struct `tag`. Further arguments are designated initializers. */
#define FIELD(json_key, kind, tag, member, ...) \
    {.key = (json_key),                         \
     .type = JSON_FIELD_##kind,                 \
     .offset = offsetof(struct tag, member),    \
     __VA_ARGS__}
#define SCHEMA(item_type, ...)                         \
    {                                                  \
        sizeof(item_type), (const struct json_field[]) \
        {                                              \
            __VA_ARGS__                                \
            {                                          \
            }                                          \
        }                                              \
    }
#define OMITTED_IF_EMPTY .empty_form = JSON_EMPTY_OMITTED
#define NULL_IF_EMPTY .empty_form = JSON_EMPTY_AS_NULL

/* clang-format off */
static const struct json_schema number_schema = SCHEMA(uint64_t, {.type = JSON_FIELD_COUNT},);

static const struct json_schema count_schema = SCHEMA(struct report_count,
    FIELD(nullptr, COUNT, report_count, count),
);

static const struct json_schema amount_schema = SCHEMA(struct currency_amount,
    FIELD(nullptr, AMOUNT, currency_amount, sum),
);

static const struct json_schema column_amounts_schema = SCHEMA(struct report_column_amounts,
    FIELD(nullptr, MAP, report_column_amounts, amounts, .schema = &amount_schema),
);

static const struct json_schema total_schema = SCHEMA(struct report_total,
    FIELD("in", AMOUNT, report_total, in),
    FIELD("adjusted", AMOUNT, report_total, adjusted),
    FIELD("clean", AMOUNT, report_total, by_fate[FATE_CLEAN]),
    FIELD("quarantined", AMOUNT, report_total, by_fate[FATE_QUARANTINED]),
    FIELD("dropped", AMOUNT, report_total, by_fate[FATE_DROPPED]),
);

static const struct json_schema column_totals_schema = SCHEMA(struct report_column_totals,
    FIELD(nullptr, MAP, report_column_totals, currencies, .schema = &total_schema),
);

static const struct json_schema rows_schema = SCHEMA(struct report_rows,
    FIELD("in", COUNT, report_rows, in),
    FIELD("clean", COUNT, report_rows, by_fate[FATE_CLEAN]),
    FIELD("quarantined", COUNT, report_rows, by_fate[FATE_QUARANTINED]),
    FIELD("dropped", COUNT, report_rows, by_fate[FATE_DROPPED]),
);

static const struct json_schema reason_schema = SCHEMA(struct report_reason,
    FIELD("reason", ENUM, report_reason, reason, .get_name = get_reason_code),
    FIELD("column", TEXT, report_reason, column),
    FIELD("fate", ENUM, report_reason, fate, .get_name = get_fate_name),
    FIELD("rows", COUNT, report_reason, rows),
);

static const struct json_schema column_schema = SCHEMA(struct report_column,
    FIELD("type", ENUM, report_column, type, .get_name = get_type_name),
    FIELD("changed", COUNT, report_column, changed),
    FIELD("fixed", COUNT, report_column, fixed),
    FIELD("trimmed", COUNT, report_column, trimmed),
    FIELD("mapped", COUNT, report_column, mapped),
    FIELD("rewritten", COUNT, report_column, rewritten),
    FIELD("blanked", COUNT, report_column, blanked),
    FIELD("empty", COUNT, report_column, empty),
    FIELD("missing", MAP, report_column, missing, .schema = &count_schema),
    FIELD("shortest", TEXT, report_column, shortest, OMITTED_IF_EMPTY),
    FIELD("longest", TEXT, report_column, longest, OMITTED_IF_EMPTY),
);

static const struct json_schema file_column_schema = SCHEMA(struct report_column,
    FIELD("changed", COUNT, report_column, changed),
    FIELD("empty", COUNT, report_column, empty),
    FIELD("shortest", TEXT, report_column, shortest, OMITTED_IF_EMPTY),
    FIELD("longest", TEXT, report_column, longest, OMITTED_IF_EMPTY),
);

static const struct json_schema file_stats_schema = SCHEMA(struct report_stats,
    FIELD("data_rows", COUNT, report_stats, data_rows),
    FIELD("totals", MAP, report_stats, totals, .schema = &column_totals_schema),
    FIELD("reasons", ARRAY, report_stats, reasons, .schema = &reason_schema),
    FIELD("columns", MAP, report_stats, columns, .schema = &file_column_schema),
);

static const struct json_schema sheet_schema = SCHEMA(struct report_sheet,
    FIELD("name", TEXT, report_sheet, name),
    FIELD("first_line", COUNT, report_sheet, first_line),
);

static const struct json_schema input_schema = SCHEMA(struct report_input,
    FIELD("name", TEXT, report_input, name),
    FIELD("sha256", TEXT, report_input, sha256),
    FIELD("encoding", TEXT, report_input, encoding),
    FIELD("delimiter", TEXT, report_input, delimiter),
    FIELD("sheet", TEXT, report_input, sheet, OMITTED_IF_EMPTY),
    FIELD("sheets", ARRAY, report_input, sheets, .schema = &sheet_schema, OMITTED_IF_EMPTY),
    FIELD("header_line", COUNT, report_input, header_line),
    FIELD("lines", COUNT, report_input, lines),
    FIELD("final_line_end", BOOL, report_input, has_final_line_end),
    FIELD("header", TEXT_LIST, report_input, header),
    FIELD("data_rows", FLATTENED, report_input, stats,
          .schema = &file_stats_schema, OMITTED_IF_EMPTY),
);

static const struct json_schema output_schema = SCHEMA(struct report_output,
    FIELD("name", TEXT, report_output, name),
    FIELD("type", ENUM, report_output, type, .get_name = get_type_name),
    FIELD("currency", TEXT, report_output, currency, OMITTED_IF_EMPTY),
    FIELD("currency_column", TEXT, report_output, currency_column, OMITTED_IF_EMPTY),
);

static const struct json_schema step_schema = SCHEMA(struct report_step,
    FIELD("step", ENUM, report_step, step, .get_name = get_step_name),
    FIELD("rows_in", COUNT, report_step, rows_in),
    FIELD("rows_out", COUNT, report_step, rows_out),
    FIELD("changed", COUNT, report_step, changed),
    FIELD("emptied", COUNT, report_step, emptied),
    FIELD("empty", COUNT, report_step, empty),
    FIELD("totals", MAP, report_step, totals, .schema = &column_amounts_schema),
);

static const struct json_schema dedupe_schema = SCHEMA(struct report_dedupe,
    FIELD("key", TEXT_LIST, report_dedupe, key),
    FIELD("keep", TEXT, report_dedupe, keep),
    FIELD("across", COUNT, report_dedupe, across),
    FIELD("matched_deliveries", ARRAY, report_dedupe, matched_deliveries,
          .schema = &number_schema, OMITTED_IF_EMPTY),
);

static const struct json_schema footer_schema = SCHEMA(struct report_footer,
    FIELD("file", TEXT, report_footer, file),
    FIELD("line", COUNT, report_footer, line),
    FIELD("result", ENUM, report_footer, result, .get_name = get_footer_result_name),
);

static const struct json_schema decimal_schema = SCHEMA(struct decimal,
    {.type = JSON_FIELD_AMOUNT},
);

static const struct json_schema balance_schema = SCHEMA(struct report_balance,
    FIELD("account", TEXT, report_balance, account),
    FIELD("currency", TEXT, report_balance, currency),
    FIELD("opening", POINTER, report_balance, opening, .schema = &decimal_schema, NULL_IF_EMPTY),
    FIELD("movement", AMOUNT, report_balance, movement),
    FIELD("closing", POINTER, report_balance, closing, .schema = &decimal_schema, NULL_IF_EMPTY),
    FIELD("result", ENUM, report_balance, result, .get_name = get_footer_result_name),
);

static const struct json_schema rule_count_schema = SCHEMA(struct rule_stats,
    FIELD("rule", TEXT, rule_stats, rule),
    FIELD("effect", TEXT, rule_stats, effect),
    FIELD("rows", COUNT, rule_stats, rows),
);

static const struct json_schema unmatched_schema = SCHEMA(struct unmatched_stats,
    FIELD("table", TEXT, unmatched_stats, table),
    FIELD("rows", COUNT, unmatched_stats, rows),
);

static const struct json_schema hold_schema = SCHEMA(struct report_hold,
    FIELD("kind", ENUM, report_hold, kind, .get_name = get_hold_kind_name),
    FIELD("key", TEXT, report_hold, key),
    FIELD("column", TEXT, report_hold, column),
    FIELD("file", TEXT, report_hold, file),
    FIELD("line", COUNT, report_hold, line),
    FIELD("message", TEXT, report_hold, message),
    FIELD("advice", TEXT, report_hold, advice),
);

static const struct json_schema question_schema = SCHEMA(struct report_question,
    FIELD("key", TEXT, report_question, key),
    FIELD("text", TEXT, report_question, text),
    FIELD("answers", TEXT_LIST, report_question, answers),
    FIELD("meanings", TEXT_LIST, report_question, meanings),
);

static const struct json_schema drift_schema = SCHEMA(struct report_drift,
    FIELD("file", TEXT, report_drift, file),
    FIELD("column", TEXT, report_drift, column),
    FIELD("what", TEXT, report_drift, metric),
    FIELD("was", TEXT, report_drift, previous),
    FIELD("now", TEXT, report_drift, current),
    FIELD("example", TEXT, report_drift, example),
    FIELD("message", TEXT, report_drift, message),
);

static const struct json_schema duration_schema = SCHEMA(struct report_duration,
    FIELD(nullptr, NUMBER, report_duration, seconds),
);

static const struct json_schema previous_run_schema = SCHEMA(struct report_previous_run,
    FIELD("run", COUNT, report_previous_run, run),
    FIELD("status", ENUM, report_previous_run, status, .get_name = get_status_name),
    FIELD("rows", STRUCT, report_previous_run, rows, .schema = &rows_schema),
    FIELD("totals", MAP, report_previous_run, totals, .schema = &column_totals_schema),
);

static const struct json_schema report_schema = SCHEMA(struct report,
    FIELD("rowcall", COUNT, report, format),
    FIELD("version", TEXT, report, version),
    FIELD("run", COUNT, report, metadata.run),
    FIELD("supersedes", COUNT, report, metadata.supersedes, NULL_IF_EMPTY),
    FIELD("delivery", COUNT, report, metadata.delivery),
    FIELD("status", ENUM, report, status, .get_name = get_status_name),
    FIELD("dry_run", BOOL, report, metadata.dry_run),
    FIELD("folder", TEXT, report, metadata.directory),
    FIELD("time", TEXT, report, metadata.time),
    FIELD("user", TEXT, report, metadata.user),
    FIELD("origin", TEXT, report, metadata.origin),
    FIELD("rules", TEXT, report, metadata.rules_name),
    FIELD("inputs", ARRAY, report, inputs, .schema = &input_schema),
    FIELD("outputs", ARRAY, report, outputs, .schema = &output_schema),
    FIELD("rows", STRUCT, report, rows, .schema = &rows_schema),
    FIELD("data_rows", COUNT, report, stats.data_rows),
    FIELD("clean_sha256", TEXT, report, clean_sha256),
    FIELD("stake", TEXT, report, stake, NULL_IF_EMPTY),
    FIELD("totals", MAP, report, stats.totals, .schema = &column_totals_schema),
    FIELD("unreadable", MAP, report, unreadable, .schema = &count_schema),
    FIELD("rounding", MAP, report, rounding, .schema = &column_amounts_schema),
    FIELD("reasons", ARRAY, report, stats.reasons, .schema = &reason_schema),
    FIELD("steps", ARRAY, report, steps, .schema = &step_schema),
    FIELD("columns", MAP, report, stats.columns, .schema = &column_schema),
    FIELD("dedupe", POINTER, report, dedupe, .schema = &dedupe_schema, NULL_IF_EMPTY),
    FIELD("footers", ARRAY, report, footers, .schema = &footer_schema),
    FIELD("balances", ARRAY, report, balances, .schema = &balance_schema, OMITTED_IF_EMPTY),
    FIELD("rule_counts", ARRAY, report, rule_counts, .schema = &rule_count_schema, OMITTED_IF_EMPTY),
    FIELD("unmatched", ARRAY, report, unmatched, .schema = &unmatched_schema, OMITTED_IF_EMPTY),
    FIELD("held", ARRAY, report, holds, .schema = &hold_schema),
    FIELD("published_despite", ARRAY, report, accepted_holds, .schema = &hold_schema),
    FIELD("questions", ARRAY, report, questions, .schema = &question_schema),
    FIELD("drift", ARRAY, report, drift, .schema = &drift_schema),
    FIELD("seconds", MAP, report, durations, .schema = &duration_schema),
    FIELD("before", POINTER, report, previous_run,
          .schema = &previous_run_schema, OMITTED_IF_EMPTY),
    FIELD("moved", TREE, report, moved, OMITTED_IF_EMPTY),
);
/* clang-format on */

const char *report_get_balance_result(const struct report_balance *balance)
{
    return get_footer_result_name(balance->result);
}

cJSON *report_serialize_json(const struct report *report)
{
    return json_struct_write(&report_schema, report);
}

struct report *report_parse_json(const cJSON *json)
{
    struct report *report = mem_calloc(1, sizeof *report);
    json_struct_read(&report_schema, json, &report->arena, report);
    return report;
}

report_output_list report_parse_outputs(const cJSON *outputs, struct arena *arena)
{
    report_output_list list = {};
    JSON_EACH(output, outputs)
        json_struct_read(&output_schema, output, arena, ARENA_LIST_ADD(arena, list));
    return list;
}

bool report_save(const struct report *report, const char *directory, struct error *error)
{
    char *path = mem_format_text("%s/report.json", directory);
    cJSON *json = report_serialize_json(report);
    char *printed = cJSON_Print(json);
    char *text = mem_format_text("%s\n", printed);
    bool ok = file_save(path, str_from_cstr(text), error);
    free(text);
    free(printed);
    cJSON_Delete(json);
    free(path);
    return ok;
}

struct report *report_load(const char *directory, struct error *error)
{
    char *path = mem_format_text("%s/report.json", directory);
    cJSON *json = json_load(path, error);
    struct report *report = json ? report_parse_json(json) : nullptr;
    if (report && report->format > REPORT_FORMAT) {
        error_write(error, STATUS_REFUSED,
                    "%s was written by a newer rowcall (%s). Upgrade to read it.", path,
                    report->version);
        report_free(report);
        report = nullptr;
    }
    cJSON_Delete(json);
    free(path);
    return report;
}
