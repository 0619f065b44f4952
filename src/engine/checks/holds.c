#include "engine/checks/holds.h"

void holds_add(struct pass_stats *stats, struct hold hold, struct buf *message)
{
    struct arena *arena = &stats->arena;
    hold.message = arena_consume_buf(arena, message);
    hold.column = arena_strdup(arena, hold.column);
    hold.key = arena_format_text(arena, "%s:%s", hold_kind_get_name(hold.kind),
                                 hold.key ? hold.key : hold.message);
    *LIST_ADD(stats->holds) = hold;
}

static void add_location_prefix(struct buf *message, const struct job *job,
                                struct row_location location)
{
    buf_printf(message, "%s line %u: ", job->inputs[location.file].name, location.line);
}

/* The message and key of a hold. `key` is `message` without thousands separators, because stored
 * decisions identify the hold by that text. */
struct hold_text {
    struct buf message;
    struct buf key;
    size_t copied_length; /* bytes of `message` already converted into `key` */
};

static void copy_message_to_key(struct hold_text *text)
{
    buf_add_str(&text->key,
                str_slice(buf_get_str(&text->message), text->copied_length, text->message.len));
}

static void add_amount(struct hold_text *text, struct decimal amount)
{
    copy_message_to_key(text);
    decimal_print(&text->key, amount);
    decimal_print_money(&text->message, STR(""), amount);
    text->copied_length = text->message.len;
}

/* Appends a period to `text`, adds `hold` to `stats` with the message and key of `text`, and frees
 * `text`. */
static void add_hold_with_text(struct pass_stats *stats, struct hold hold, struct hold_text *text)
{
    buf_add_char(&text->message, '.');
    copy_message_to_key(text);
    hold.key = buf_get_cstr(&text->key);
    holds_add(stats, hold, &text->message);
    buf_free(&text->key);
}

void holds_add_footer_mismatch(struct pass_stats *stats, const struct job *job,
                               struct row_location location, const char *column,
                               struct decimal stated, struct decimal actual)
{
    struct hold_text text = {};
    add_location_prefix(&text.message, job, location);
    buf_add_cstr(&text.message, "the footer gives ");
    add_amount(&text, stated);
    if (*column)
        buf_printf(&text.message, " for %s, but the rows above it add up to ", column);
    else
        buf_add_cstr(&text.message, " as the number of rows, but those above it are ");
    add_amount(&text, decimal_widen(actual, stated.scale));
    add_hold_with_text(
        stats,
        (struct hold){.kind = HOLD_FOOTER,
                      .column = column,
                      .location = location,
                      .advice = "Rows may be missing: ask for the file again. If the footer is not "
                                "a total of these rows, set input.check_footer to false."},
        &text);
}

void holds_add_omitted_footer_count(struct pass_stats *stats, uint64_t count)
{
    struct buf message = {};
    buf_add_count_and_noun(&message, count, "more figure");
    buf_printf(&message, " in footers %s from the rows above.", count == 1 ? "differs" : "differ");
    holds_add(stats,
              (struct hold){.kind = HOLD_FOOTER,
                            .advice = "The report's list of footers has their lines."},
              &message);
}

void holds_add_total_row(struct pass_stats *stats, const struct job *job,
                         struct row_location location)
{
    struct buf message = {};
    add_location_prefix(&message, job, location);
    buf_add_cstr(&message, "this row contains mostly numbers, and they are the sums of the rows "
                           "above it. Posting it would count those twice.");
    holds_add(
        stats,
        (struct hold){
            .kind = HOLD_TOTAL,
            .location = location,
            .advice = "If it is a total, drop that line. If it is a row like the others, publish."},
        &message);
}

void holds_add_convention_change(struct pass_stats *stats, const struct job *job,
                                 const struct input_field *field,
                                 struct example_value disambiguated,
                                 struct example_value contradicting)
{
    bool is_date = type_is_date(field->column->spec.type);
    struct buf message = {};
    add_location_prefix(&message, job, contradicting.location);
    buf_printf(
        &message,
        "\"%.*s\" goes against the %s declared for %s, which decided how to read \"%.*s\" on "
        "line %u. The export may have changed its convention.",
        STR_ARG(contradicting.text), is_date ? "date order" : "decimal mark", field->name,
        STR_ARG(disambiguated.text), disambiguated.location.line);
    const char *advice = arena_format_text(
        &stats->arena,
        "If it has, set %s.%s. If this file really mixes both and the declared one is right for "
        "the doubtful values, set %s.mixed to true.",
        field->name, is_date ? "order" : "decimal", field->name);
    holds_add(stats,
              (struct hold){.kind = HOLD_CONVENTION,
                            .column = field->name,
                            .location = contradicting.location,
                            .advice = advice},
              &message);
}

void holds_add_second_header(struct pass_stats *stats, const struct job *job,
                             struct row_location location)
{
    struct buf message = {};
    add_location_prefix(&message, job, location);
    buf_add_cstr(&message, "this is a second header, with other columns, another order or another "
                           "delimiter, so the rows below it would be misread.");
    holds_add(stats,
              (struct hold){.kind = HOLD_HEADER,
                            .location = location,
                            .advice = "Split the file at that line, and clean the parts together."},
              &message);
}

void holds_add_other_table(struct pass_stats *stats, const struct job *job,
                           struct row_location location, const char *header,
                           enum table_evidence evidence)
{
    static const char *const descriptions[] = {
        [TABLE_EVIDENCE_HEADER] = "this looks like a second header, of another table",
        [TABLE_EVIDENCE_TITLE] = "this looks like the title of a table that is not booked",
        [TABLE_EVIDENCE_CELLS] = "another table seems to start here, with other kinds of cells",
        [TABLE_EVIDENCE_TOTAL] = "another table seems to start here, below the file's total",
        [TABLE_EVIDENCE_SUM] =
            "a summary table seems to start here, with the same sum as the rows above"};
    struct buf message = {};
    add_location_prefix(&message, job, location);
    buf_printf(&message, "%s, and rows of that table would be published as rows of the first.",
               descriptions[evidence]);
    holds_add(
        stats,
        (struct hold){.kind = HOLD_HEADER,
                      .location = location,
                      .key = arena_format_text(&stats->arena, HOLD_KEY_OTHER_TABLE "%s", header),
                      .advice = "To leave that table out, add the line's cells, joined by "
                                "commas, to input.skip_tables. To read it, save it as a file "
                                "of its own. If the line is data, publish this run."},
        &message);
}

void holds_add_key_change(struct pass_stats *stats, const char *column)
{
    struct buf message = {};
    if (stats->holds.count)
        return;
    buf_printf(&message,
               "The key (%s) has changed since another delivery was published, and the current "
               "rules cannot read that delivery, so its rows cannot be compared with these.",
               column);
    holds_add(
        stats,
        (struct hold){.kind = HOLD_ACROSS,
                      .column = column,
                      .advice = "Check that no row repeats one of that delivery, then publish."},
        &message);
}

static uint64_t count_rows_for_limit(const struct pass_stats *stats, const struct limit_rule *limit)
{
    if (!limit->column && limit->reason)
        return stats->rows_by_reason[limit->reason];
    if (!limit->column)
        return limit->is_ratio ? stats->quarantined_data_rows : stats->rows[FATE_QUARANTINED];
    uint64_t rows = 0;
    for (size_t i = 0; i < stats->reasons.count; i++) {
        const struct reason_stats *reason = &stats->reasons.items[i];
        if ((limit->reason ? reason->reason == limit->reason : reason->fate == FATE_QUARANTINED) &&
            strcmp(reason->column, limit->column) == 0)
            rows += reason->rows;
    }
    return rows;
}

static bool is_limit_exceeded(const struct limit_rule *limit, uint64_t rows,
                              uint64_t data_row_count)
{
    if (!limit->is_ratio)
        return rows > limit->max_rows;
    struct decimal allowed = {limit->max_share.units * data_row_count, limit->max_share.scale};
    return decimal_compare((struct decimal){rows, 0}, allowed) > 0;
}

static void print_percent(struct buf *out, struct decimal ratio)
{
    decimal_print(out, decimal_trim_zeros((struct decimal){ratio.units * 100, ratio.scale}));
    buf_add_char(out, '%');
}

static void add_most_frequent_reason(struct buf *message, const struct pass_stats *stats)
{
    for (size_t i = 0; i < stats->reasons.count; i++) {
        const struct reason_stats *reason = &stats->reasons.items[i];
        if (reason->fate != FATE_QUARANTINED)
            continue;
        buf_printf(message, " The commonest cause is \"%s\"%s%s.",
                   reason_get_info(reason->reason)->label, *reason->column ? " in " : "",
                   reason->column);
        return;
    }
}

static void check_limit(struct pass_stats *stats, const struct limit_rule *limit,
                        const char *advice)
{
    uint64_t rows = count_rows_for_limit(stats, limit);
    uint64_t data_row_count = stats->data_rows;
    if (!is_limit_exceeded(limit, rows, data_row_count))
        return;
    struct buf message = {};
    buf_add_count(&message, rows);
    buf_add_cstr(&message, " of ");
    buf_add_count_and_noun(&message, data_row_count, "row");
    if (data_row_count) {
        /* Rounded up, so that a ratio just above the limit is not printed as equal to the limit. */
        buf_add_cstr(&message, " (");
        print_percent(
            &message,
            (struct decimal){((int128)rows * 10000 + data_row_count - 1) / data_row_count, 4});
        buf_add_char(&message, ')');
    }
    if (limit->reason)
        buf_printf(&message, " %s %s (%s)", rows == 1 ? "has" : "have",
                   reason_get_info(limit->reason)->code, reason_get_info(limit->reason)->label);
    else
        buf_printf(&message, " %s quarantined", rows == 1 ? "is" : "are");
    if (limit->column)
        buf_printf(&message, " in %s", limit->column);
    buf_add_cstr(&message, "; the limit is ");
    if (limit->is_ratio)
        print_percent(&message, limit->max_share);
    else
        buf_add_count_and_noun(&message, limit->max_rows, "row");
    buf_add_char(&message, '.');
    if (!limit->reason && !limit->column)
        add_most_frequent_reason(&message, stats);
    const char *key = arena_format_text(&stats->arena, "%s:%s",
                                        limit->reason ? reason_get_info(limit->reason)->code : "",
                                        limit->column ? limit->column : "");
    holds_add(
        stats,
        (struct hold){.kind = HOLD_LIMIT, .key = key, .column = limit->column, .advice = advice},
        &message);
}

static void check_expected_total(struct pass_stats *stats, const char *column,
                                 struct decimal expected)
{
    const struct number_stats *number = stats->numbers.items;
    while (strcmp(number->name, column) != 0)
        number++;
    struct decimal actual = {};
    for (size_t i = 0; i < number->totals.count; i++)
        actual = decimal_add(actual, number->totals.items[i].in);
    if (decimal_compare(actual, expected) == 0)
        return;
    struct hold_text text = {};
    buf_printf(&text.message, "%s was expected to total ", column);
    add_amount(&text, expected);
    buf_add_cstr(&text.message, ", but comes to ");
    add_amount(&text, actual);
    if (number->unreadable) {
        buf_add_cstr(&text.message, " without ");
        buf_add_count_and_noun(&text.message, number->unreadable, "unreadable amount");
    }
    add_hold_with_text(
        stats,
        (struct hold){.kind = HOLD_EXPECT,
                      .column = column,
                      .advice = "Check that the file is complete, and that the expected total is "
                                "for this file."},
        &text);
}

void holds_check_limits(struct pass_stats *stats, const struct job *job)
{
    const struct rules *rules = job->rules;
    static const struct limit_rule default_limit = {.is_ratio = true, .max_share = {5, 1}};
    if (!rules->has_limits)
        check_limit(
            stats, &default_limit,
            "The rules may not fit this file. Review the rows, or set limits in the rules.");
    for (size_t i = 0; i < rules->limits.count; i++)
        check_limit(stats, &rules->limits.items[i], "Review those rows, then replay.");
    for (size_t i = 0; i < job->expectation_count; i++) {
        const struct expectation *expectation = &job->expectations[i];
        check_expected_total(stats, rules->outputs.items[expectation->output].name,
                             expectation->total);
    }
}

/* Adds `sign`, which is 1 or UINT64_MAX, times the row counts of `part` to `total`. */
static void add_row_counts(struct pass_stats *total, const struct pass_stats *part, uint64_t sign)
{
    total->data_rows += sign * part->data_rows;
    total->quarantined_data_rows += sign * part->quarantined_data_rows;
    for (size_t i = 0; i < ROW_FATE_COUNT; i++)
        total->rows[i] += sign * part->rows[i];
    for (size_t i = 0; i < REASON_COUNT; i++)
        total->rows_by_reason[i] += sign * part->rows_by_reason[i];
    LIST_EACH(reason, part->reasons)
        *LIST_ADD(total->reasons) = (struct reason_stats){reason->reason, reason->column,
                                                          reason->fate, sign * reason->rows};
}

struct pass_stats holds_recheck_limits(const struct pass_stats *stats,
                                       const struct pass_stats *removed,
                                       const struct pass_stats *added, const struct rules *rules)
{
    struct pass_stats result = {};
    add_row_counts(&result, stats, 1);
    add_row_counts(&result, added, 1);
    add_row_counts(&result, removed, UINT64_MAX);
    LIST_EACH(hold, stats->holds)
        if (hold->kind != HOLD_LIMIT)
            *LIST_ADD(result.holds) = *hold;
    holds_check_limits(&result, &(struct job){.rules = rules});
    return result;
}
