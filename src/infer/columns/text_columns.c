/* text_columns.c - recognises IBANs and numbers with a unit in columns that would be text. */
#include "infer/column_scan.h"
#include "value/unit_suffix.h"

enum {
    IBAN_LENGTH_MIN = 15,
    VALID_IBAN_PERCENT_MIN = 90,
    UNIT_CELLS_MIN = 3,
};

struct iban_scan {
    struct trial_reader trial;
    uint64_t cell_count;
    uint64_t valid_count;
    bool has_other_text;
};

static bool has_iban_prefix(struct str cell)
{
    return cell.len >= IBAN_LENGTH_MIN && ascii_is_letter(cell.ptr[0]) &&
           ascii_is_letter(cell.ptr[1]) && ascii_is_digit(cell.ptr[2]) &&
           ascii_is_digit(cell.ptr[3]);
}

static void count_iban_cell(void *context, struct str cell, const struct row *)
{
    struct iban_scan *scan = context;
    scan->cell_count++;
    scan->valid_count += candidate_reader_accepts_cell(&scan->trial, cell);
    scan->has_other_text |= !has_iban_prefix(cell);
}

/* A column that also has other account numbers remains text, because those rows are valid. */
static bool try_iban_type(struct infer_context *inference, struct inferred_column *column)
{
    if (!column_scan_matches_majority(inference, column, has_iban_prefix))
        return false;
    struct iban_scan scan = {.trial.spec = spec_get_defaults(TYPE_IBAN)};
    candidate_reader_open(&scan.trial);
    column_scan_read_cells(inference, column, count_iban_cell, &scan);
    candidate_reader_close(&scan.trial);
    /* In a short file, one invalid IBAN is tolerated regardless of the percentage. */
    bool is_mostly_valid = scan.valid_count * 100 >= scan.cell_count * VALID_IBAN_PERCENT_MIN ||
                           (scan.valid_count > 2 && scan.valid_count + 1 == scan.cell_count);
    if (scan.has_other_text || !scan.valid_count || !is_mostly_valid)
        return false;
    inferred_column_replace_type(
        column, TYPE_IBAN,
        infer_format(inference, "the check digits are right in %s",
                     infer_format_plural(inference, scan.valid_count, "value")));
    return true;
}

/* The decimal separators that are tried; 0 leaves the key unset. */
static const char decimal_separators[] = {0, '.', ','};

struct unit_scan {
    struct trial_reader trials[COUNT_OF(decimal_separators)];
    bool has_failed[COUNT_OF(decimal_separators)];
    struct buf unit; /* of the first cell */
    uint64_t cell_count;
    bool has_other_text;
};

static bool has_unit(struct str cell)
{
    return unit_suffix_split_cell(cell).unit.len;
}

static void count_unit_cell(void *context, struct str cell, const struct row *)
{
    struct unit_scan *scan = context;
    struct unit_suffix parts = unit_suffix_split_cell(cell);
    if (!scan->cell_count++)
        buf_add_str(&scan->unit, parts.unit);
    bool has_leading_zero =
        parts.number.len > 1 && parts.number.ptr[0] == '0' && ascii_is_digit(parts.number.ptr[1]);
    scan->has_other_text |= !parts.unit.len || has_leading_zero ||
                            !unit_suffix_is_equal(buf_get_str(&scan->unit), parts.unit);
    for (size_t i = 0; !scan->has_other_text && i < COUNT_OF(scan->trials); i++)
        scan->has_failed[i] |= !candidate_reader_accepts_cell(&scan->trials[i], parts.number);
}

static void try_unit_removal(struct infer_context *inference, struct inferred_column *column)
{
    if (column->type != TYPE_TEXT || column->roles & (ROLE_REFERENCE | ROLE_DATE) ||
        (column->roles & ROLE_MONEY && !(column->roles & ROLE_MEASURE)) ||
        !column_scan_matches_majority(inference, column, has_unit))
        return;
    struct unit_scan scan = {};
    for (size_t i = 0; i < COUNT_OF(scan.trials); i++) {
        scan.trials[i].spec = spec_get_defaults(TYPE_DECIMAL);
        scan.trials[i].spec.decimal = decimal_separators[i];
        candidate_reader_open(&scan.trials[i]);
    }
    column_scan_read_cells(inference, column, count_unit_cell, &scan);
    for (size_t i = 0; i < COUNT_OF(scan.trials); i++)
        candidate_reader_close(&scan.trials[i]);
    bool is_unambiguous = !scan.has_failed[0] || scan.has_failed[1] != scan.has_failed[2];
    if (!scan.has_other_text && scan.cell_count >= UNIT_CELLS_MIN && is_unambiguous) {
        inferred_column_replace_type(
            column, TYPE_DECIMAL,
            infer_format(inference, "all %s end in the unit \"%s\", which is removed",
                         infer_format_plural(inference, scan.cell_count, "value"),
                         buf_get_cstr(&scan.unit)));
        cJSON_AddItemToObject(column->rule, "replace",
                              unit_suffix_create_replacements(buf_get_str(&scan.unit)));
        if (scan.has_failed[1] != scan.has_failed[2])
            inferred_column_set_key(column, "decimal", scan.has_failed[1] ? "," : ".");
    }
    buf_free(&scan.unit);
}

void infer_text_columns(struct infer_context *inference)
{
    FOR_COLUMNS(inference, column)
        if (inferred_column_is_plain_text(column) && !try_iban_type(inference, column))
            try_unit_removal(inference, column);
}
