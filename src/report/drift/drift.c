#include "report/drift/drift.h"

#include <math.h>
#include <stdlib.h>

#include "report/drift/drift_internal.h"
#include "report/report.h"

enum {
    SIZE_FACTOR = 2,
    RATIO_FACTOR = 10,
};

/* Two sizes are similar if the larger divided by the smaller is below this value. */
static const double SIMILARITY_FACTOR = 1.5;

void drift_add_finding(struct drift_context *context, const char *column, const char *metric,
                       const char *example)
{
    struct arena *arena = context->arena;
    *ARENA_LIST_ADD(arena, *context->findings) = (struct report_drift){
        .file = arena_strdup(arena, context->file),
        .column = arena_strdup(arena, column),
        .metric = arena_strdup(arena, metric),
        .previous = arena_copy_str(arena, buf_get_str(&context->previous)).ptr,
        .current = arena_copy_str(arena, buf_get_str(&context->current)).ptr,
        .example = arena_strdup(arena, example),
        .message = arena_copy_str(arena, buf_get_str(&context->message)).ptr,
    };
    context->previous.len = context->current.len = context->message.len = 0;
}

/* Returns the index of the median of the `count` `values`. If `count` is even, selects the middle
 * value closer to `current`. */
static size_t find_median_index(const double *values, size_t count, double current)
{
    size_t best = count;
    for (size_t i = 0; i < count; i++) {
        size_t below = 0;
        size_t above = 0;
        for (size_t j = 0; j < count; j++) {
            below += values[j] < values[i];
            above += values[j] > values[i];
        }
        if (below <= count / 2 && above <= count / 2 &&
            (best == count || fabs(values[i] - current) < fabs(values[best] - current)))
            best = i;
    }
    return best < count ? best : 0;
}

/* Returns true if `a` and `b` differ in sign or by at least `factor`. */
static bool differs_by_factor(double a, double b, double factor)
{
    return (a != 0 || b != 0) &&
           (a * b <= 0 || fabs(a) >= factor * fabs(b) || fabs(b) >= factor * fabs(a));
}

/* Returns true if `current` is outside the range of `sizes` by at least `factor`. */
static bool is_outside_baseline_range(const struct drift_context *context, const double *sizes,
                                      double current, double factor)
{
    for (size_t i = 0; i < context->count; i++)
        if (sizes[i] * sizes[0] <= 0 || !differs_by_factor(sizes[i], current, factor) ||
            (sizes[i] < current) != (sizes[0] < current))
            return false;
    return true;
}

/* Returns true if `current` is outside the range of `sizes` by at least `factor`. If `sizes` has
 * few outliers, also returns true if `current` differs from `baseline` by `factor` and is not a
 * recurring size. */
static bool has_size_drifted(const struct drift_context *context, const double *sizes,
                             double baseline, double current, double factor)
{
    size_t outlier_count = 0;
    size_t similar_count = 0;
    for (size_t i = 0; i < context->count; i++) {
        outlier_count += differs_by_factor(sizes[i], baseline, factor);
        similar_count += !differs_by_factor(sizes[i], current, SIMILARITY_FACTOR) &&
                         differs_by_factor(sizes[i], baseline, SIMILARITY_FACTOR);
    }
    return is_outside_baseline_range(context, sizes, current, factor) ||
           (differs_by_factor(current, baseline, factor) && outlier_count * 3 <= context->count &&
            similar_count < DRIFT_PATTERN_DELIVERIES);
}

static void append_comparison(struct drift_context *context)
{
    if (context->file)
        buf_printf(&context->message, " in %s", context->file);
    buf_printf(&context->message, " %s %s and is now %s.",
               context->count > 1 ? "was usually" : "was", buf_get_cstr(&context->previous),
               buf_get_cstr(&context->current));
}

/* Adds a finding to `context` if the row count has drifted. Returns the drift factor for totals,
 * which is higher below DRIFT_ROWS_MIN rows because small deliveries vary more. */
static double compare_row_counts(struct drift_context *context)
{
    double current = (double)context->row_count;
    double sizes[DRIFT_HISTORY] = {};
    for (size_t i = 0; i < context->count; i++)
        sizes[i] = (double)context->earlier_rows[i];
    size_t median_index = find_median_index(sizes, context->count, current);
    if (fmax(current, sizes[median_index]) < DRIFT_ROWS_MIN)
        return RATIO_FACTOR;
    if (has_size_drifted(context, sizes, sizes[median_index], current, SIZE_FACTOR)) {
        buf_add_count(&context->previous, context->earlier_rows[median_index]);
        buf_add_count(&context->current, context->row_count);
        buf_add_cstr(&context->message, "The number of rows");
        append_comparison(context);
        drift_add_finding(context, "", "rows", "");
    }
    return SIZE_FACTOR;
}

/* Returns the element of `items` named `name`, or null. Each of the `count` elements has `size`
 * bytes and a name pointer as first member. The search starts at `*cursor`, so matching two lists
 * with the same order takes linear time. */
static const void *find_element_by_name(const void *items, size_t count, size_t size,
                                        const char *name, size_t *cursor)
{
    for (size_t i = 0; i < count; i++) {
        size_t index = (*cursor + i) % count;
        const void *item = (const char *)items + index * size;
        if (strcmp(*(const char *const *)item, name) == 0) {
            *cursor = index + 1;
            return item;
        }
    }
    return nullptr;
}

#define FIND_NAMED_ITEM(list, name, cursor) \
    find_element_by_name((list).items, (list).count, sizeof *(list).items, name, cursor)

static struct decimal get_input_total(const struct report_column_totals *column,
                                      const char *currency)
{
    const struct report_total *total = column ? report_find_total(column, currency) : nullptr;
    return total ? total->in : (struct decimal){};
}

static void compare_total(struct drift_context *context, const struct report_column_totals *column,
                          const struct report_column_totals *const *earlier, const char *currency,
                          double factor)
{
    struct decimal totals[DRIFT_HISTORY] = {};
    double sizes[DRIFT_HISTORY] = {};
    for (size_t i = 0; i < context->count; i++) {
        totals[i] = get_input_total(earlier[i], currency);
        sizes[i] = decimal_to_double(totals[i]);
    }
    struct decimal current = get_input_total(column, currency);
    size_t median_index = find_median_index(sizes, context->count, decimal_to_double(current));
    if (!totals[median_index].units ||
        !has_size_drifted(context, sizes, sizes[median_index], decimal_to_double(current), factor))
        return;
    decimal_print_money(&context->previous, str_from_cstr(currency), totals[median_index]);
    decimal_print_money(&context->current, str_from_cstr(currency),
                        decimal_widen(current, totals[median_index].scale));
    buf_printf(&context->message, "The total of %s", column->name);
    append_comparison(context);
    drift_add_finding(context, column->name, "total", "");
}

/* Adds a finding to `context` for each total that drifted by `factor`. Skips a currency with a zero
 * clean total in both the current and the previous delivery, such as an unmapped code. */
static void compare_totals(struct drift_context *context, double factor)
{
    size_t cursors[DRIFT_HISTORY] = {};
    LIST_EACH(column, context->subject.stats->totals) {
        const struct report_column_totals *earlier[DRIFT_HISTORY] = {};
        for (size_t i = 0; i < context->count; i++)
            earlier[i] =
                FIND_NAMED_ITEM(context->earlier[i].stats->totals, column->name, &cursors[i]);
        struct dict currencies = {};
        const struct report_column_totals *latest[] = {column, earlier[0]};
        for (size_t i = 0; i < COUNT_OF(latest) && latest[i]; i++)
            LIST_EACH(total, latest[i]->currencies)
                if (total->by_fate[FATE_CLEAN].units)
                    dict_add_key(&currencies, str_from_cstr(total->currency));
        LIST_EACH(currency, currencies.keys)
            compare_total(context, column, earlier, currency->ptr, factor);
        dict_free(&currencies);
    }
}

static void print_percentage(struct buf *out, double ratio)
{
    double percent = ratio * 100;
    int decimals = percent > 0 && percent < 10 ? 1 - (int)floor(log10(percent)) : 0;
    buf_printf(out, "%.*f%%", decimals, percent);
}

/* Compares `rows` with the counts in `earlier`, each as a ratio of its delivery's rows. On drift,
 * sets `context->previous` and `context->current` and returns true. */
static bool check_ratio_drift(struct drift_context *context, uint64_t rows, const uint64_t *earlier)
{
    if (!context->row_count)
        return false;
    double current = (double)rows / (double)context->row_count;
    double ratios[DRIFT_HISTORY] = {};
    for (size_t i = 0; i < context->count; i++)
        ratios[i] =
            context->earlier_rows[i] ? (double)earlier[i] / (double)context->earlier_rows[i] : 0;
    size_t median_index = find_median_index(ratios, context->count, current);
    /* The larger ratio must correspond to at least DRIFT_ROWS_MIN rows in the smaller delivery. */
    double sample_size =
        fmin((double)context->row_count, (double)context->earlier_rows[median_index]);
    bool is_significant = current > ratios[median_index]
                              ? rows >= DRIFT_ROWS_MIN
                              : round(ratios[median_index] * sample_size) >= DRIFT_ROWS_MIN;
    if (!is_significant || !differs_by_factor(current, ratios[median_index], RATIO_FACTOR))
        return false;
    print_percentage(&context->previous, ratios[median_index]);
    print_percentage(&context->current, current);
    buf_add_cstr(&context->current, " (");
    buf_add_count_and_noun(&context->current, rows, "row");
    buf_add_char(&context->current, ')');
    return true;
}

static void compare_cell_counts(struct drift_context *context, const char *column,
                                const char *metric, uint64_t count, const uint64_t *earlier_counts)
{
    if (!check_ratio_drift(context, count, earlier_counts))
        return;
    buf_printf(&context->message, "The share of %s values in %s", metric, column);
    append_comparison(context);
    drift_add_finding(context, column, metric, "");
}

static void compare_columns(struct drift_context *context)
{
    static const struct report_column absent_column = {.name = "", .shortest = "", .longest = ""};
    size_t cursors[DRIFT_HISTORY] = {};
    LIST_EACH(column, context->subject.stats->columns) {
        const struct report_column *earlier[DRIFT_HISTORY] = {};
        uint64_t empty_counts[DRIFT_HISTORY] = {};
        uint64_t changed_counts[DRIFT_HISTORY] = {};
        for (size_t i = 0; i < context->count; i++) {
            earlier[i] =
                FIND_NAMED_ITEM(context->earlier[i].stats->columns, column->name, &cursors[i]);
            earlier[i] = earlier[i] ? earlier[i] : &absent_column;
            empty_counts[i] = earlier[i]->empty;
            changed_counts[i] = earlier[i]->changed;
        }
        if (earlier[0] == &absent_column)
            continue; /* a new column, which the header comparison reports */
        drift_compare_width(context, column, earlier);
        compare_cell_counts(context, column->name, "missing", column->empty, empty_counts);
        compare_cell_counts(context, column->name, "changed", column->changed, changed_counts);
    }
}

/* Row counts of one reason in one column, summed over fates. */
struct reason_counts {
    enum reason reason;
    const char *column;
    /* index 0 is the current delivery; the rest are earlier ones */
    uint64_t rows[1 + DRIFT_HISTORY];
};

struct reason_table {
    struct dict keys;
    LIST(struct reason_counts) counts;
};

static void count_reasons(struct reason_table *table, const struct report_stats *stats,
                          size_t delivery_index)
{
    LIST_EACH(item, stats->reasons) {
        struct reason_counts new_counts = {item->reason, item->column, {}};
        char *key = mem_format_text("%u:%s", new_counts.reason, new_counts.column);
        size_t index = dict_add_key(&table->keys, str_from_cstr(key));
        free(key);
        if (index >= table->counts.count)
            *LIST_ADD(table->counts) = new_counts;
        table->counts.items[index].rows[delivery_index] += item->rows;
    }
}

static void compare_reasons(struct drift_context *context)
{
    struct reason_table table = {};
    count_reasons(&table, context->subject.stats, 0);
    for (size_t i = 0; i < context->count; i++)
        count_reasons(&table, context->earlier[i].stats, 1 + i);
    for (size_t i = 0; i < table.counts.count; i++) {
        const struct reason_counts *counts = &table.counts.items[i];
        enum reason reason = counts->reason;
        /* Skip reasons caused by review decisions, which are independent of the input data. */
        if (reason == REASON_REVIEWER_DROPPED || reason == REASON_STALE_DECISION ||
            !check_ratio_drift(context, counts->rows[0], counts->rows + 1))
            continue;
        buf_printf(&context->message, "The share of \"%s\"%s%s", reason_get_info(reason)->label,
                   *counts->column ? " in " : "", counts->column);
        append_comparison(context);
        drift_add_finding(context, counts->column, reason_get_info(reason)->code, "");
    }
    free(table.counts.items);
    dict_free(&table.keys);
}

void drift_free_buffers(struct drift_context *context)
{
    buf_free(&context->previous);
    buf_free(&context->current);
    buf_free(&context->message);
}

void drift_compare_with_history(struct drift_context *context)
{
    context->row_count = context->subject.stats->data_rows;
    for (size_t i = 0; i < context->count; i++)
        context->earlier_rows[i] = context->earlier[i].stats->data_rows;
    drift_compare_file_format(context);
    compare_totals(context, compare_row_counts(context));
    compare_columns(context);
    compare_reasons(context);
    drift_free_buffers(context);
}

static struct drift_subject make_drift_subject(const struct report *report)
{
    return (struct drift_subject){&report->stats, report->inputs.items, report->inputs.count};
}

void drift_add_findings(struct report *report, const struct report *const *earlier, size_t count)
{
    if (!count)
        return;
    struct drift_context context = {
        .subject = make_drift_subject(report),
        .findings = &report->drift,
        .arena = &report->arena,
        .count = count < DRIFT_HISTORY ? count : DRIFT_HISTORY,
    };
    for (size_t i = 0; i < context.count; i++)
        context.earlier[i] = make_drift_subject(earlier[i]);
    drift_compare_with_history(&context);
    drift_compare_files(&context);
}
