/* drift_file_format.c - detects changes in the files' format and in the width of ids. */
#include "report/drift/drift_internal.h"

#include "base/dict.h"
#include "base/unicode.h"

enum {
    MAX_LISTED_NAMES = 5
};

enum file_property {
    PROPERTY_HEADER,
    PROPERTY_ENCODING,
    PROPERTY_DELIMITER,
    PROPERTY_FINAL_LINE_END,
    PROPERTY_COUNT,
};

static bool has_equal_property(const struct report_input *a, const struct report_input *b,
                               enum file_property property)
{
    if (property == PROPERTY_HEADER)
        return text_list_equal(a->header, b->header);
    if (property == PROPERTY_FINAL_LINE_END)
        return a->has_final_line_end == b->has_final_line_end;
    return property == PROPERTY_ENCODING ? strcmp(a->encoding, b->encoding) == 0
                                         : strcmp(a->delimiter, b->delimiter) == 0;
}

/* Counts the earlier deliveries with a file whose `property` equals that of `input`. */
static size_t count_matching_deliveries(const struct drift_context *context,
                                        const struct report_input *input,
                                        enum file_property property)
{
    size_t count = 0;
    for (size_t i = 0; i < context->count; i++) {
        const struct drift_subject *earlier = &context->earlier[i];
        size_t index = 0;
        while (index < earlier->input_count &&
               !has_equal_property(input, &earlier->inputs[index], property))
            index++;
        count += index < earlier->input_count;
    }
    return count;
}

/* Returns an earlier input that has the most frequent value of `property`, or null. Sets
 * `*max_count` to the number of deliveries with that value. */
static const struct report_input *find_baseline_input(const struct drift_context *context,
                                                      enum file_property property,
                                                      size_t *max_count)
{
    const struct report_input *baseline = nullptr;
    *max_count = 0;
    for (size_t i = 0; i < context->count; i++) {
        const struct report_input *input = context->earlier[i].inputs;
        size_t count = context->earlier[i].input_count
                           ? count_matching_deliveries(context, input, property)
                           : 0;
        if (count > *max_count) {
            baseline = input;
            *max_count = count;
        }
    }
    return baseline;
}

static void print_property(struct buf *out, const struct report_input *input,
                           enum file_property property)
{
    if (property == PROPERTY_HEADER) {
        for (size_t i = 0; i < input->header.count; i++)
            buf_printf(out, "%s%s", i ? ", " : "", input->header.items[i]);
    } else if (property == PROPERTY_ENCODING) {
        buf_add_cstr(out, input->encoding);
    } else if (property == PROPERTY_FINAL_LINE_END) {
        buf_add_cstr(out, input->has_final_line_end ? "present" : "absent");
    } else if (*input->delimiter && *input->delimiter != '\t') {
        buf_printf(out, "\"%s\"", input->delimiter);
    } else {
        buf_add_cstr(out, *input->delimiter ? "a tab" : "none");
    }
}

/* Appends `verb` to `out`, followed by up to MAX_LISTED_NAMES names of `header` that are absent
 * from `other`. Returns the first absent name, or null. */
static const char *describe_extra_columns(struct buf *out, const char *verb,
                                          struct text_list header, struct text_list other)
{
    struct dict known = {};
    LIST_EACH(name, other)
        dict_add_key(&known, str_from_cstr(*name));
    const char *first = nullptr;
    size_t count = 0;
    LIST_EACH(name, header) {
        if (dict_find_key(&known, str_from_cstr(*name)) != DICT_ABSENT)
            continue;
        if (count < MAX_LISTED_NAMES)
            buf_printf(out, "%s \"%s\"", count ? "," : verb, *name);
        first = count++ ? first : *name;
    }
    if (count > MAX_LISTED_NAMES)
        buf_printf(out, " and %zu more", count - MAX_LISTED_NAMES);
    dict_free(&known);
    return first;
}

/* Appends to `out` how the header `current` differs from `previous`. Returns the name of the first
 * added or removed column, or "". */
static const char *describe_header_change(struct buf *out, struct text_list previous,
                                          struct text_list current)
{
    const char *gained = describe_extra_columns(out, " has gained", current, previous);
    const char *lost =
        describe_extra_columns(out, gained ? " and lost" : " has lost", previous, current);
    buf_add_cstr(out, gained || lost ? "." : " has its columns in another order.");
    if (gained)
        return gained;
    return lost ? lost : "";
}

static void add_property_finding(struct drift_context *context, enum file_property property,
                                 const struct report_input *baseline,
                                 const struct report_input *input)
{
    static const char *const labels[PROPERTY_COUNT] = {
        [PROPERTY_HEADER] = "header",
        [PROPERTY_ENCODING] = "encoding",
        [PROPERTY_DELIMITER] = "delimiter",
        [PROPERTY_FINAL_LINE_END] = "final line end",
    };
    const char *column = "";
    bool may_be_truncated = property == PROPERTY_FINAL_LINE_END && !input->has_final_line_end;
    print_property(&context->previous, baseline, property);
    print_property(&context->current, input, property);
    buf_printf(&context->message, "The %s of %s", labels[property], input->name);
    if (property == PROPERTY_HEADER)
        column = describe_header_change(&context->message, baseline->header, input->header);
    else
        buf_printf(&context->message, " was %s and is now %s.%s", buf_get_cstr(&context->previous),
                   buf_get_cstr(&context->current),
                   may_be_truncated ? " Was the file cut short?" : "");
    drift_add_finding(context, column, labels[property], input->name);
}

void drift_compare_file_format(struct drift_context *context)
{
    for (enum file_property property = 0; property < PROPERTY_COUNT; property++) {
        size_t max_count;
        const struct report_input *baseline = find_baseline_input(context, property, &max_count);
        for (size_t i = 0;
             baseline && max_count * 2 > context->count && i < context->subject.input_count; i++) {
            const struct report_input *input = &context->subject.inputs[i];
            /* Skip the count if `input` matches the preceding input, or `baseline` for index 0. */
            if (!has_equal_property(input, i ? input - 1 : baseline, property) &&
                count_matching_deliveries(context, input, property) < max_count) {
                add_property_finding(context, property, baseline, input);
                break;
            }
        }
    }
}

static size_t count_characters(const char *text)
{
    return unicode_count_characters((struct str){text, strlen(text)});
}

/* Returns the width of the ids in `column` if all have the same width, else 0. */
static size_t get_fixed_width(const struct report_column *column)
{
    size_t width = count_characters(column->shortest);
    return width == count_characters(column->longest) ? width : 0;
}

/* Returns a pointer to the trailing digits of `id`. */
static const char *find_trailing_digits(const char *id)
{
    const char *start = id + strlen(id);
    while (start > id && ascii_is_digit(start[-1]))
        start--;
    return start;
}

/* Returns true if the id `current` is one digit longer than `previous` because an unpadded counter
 * passed a power of ten. `latest` is the previous delivery's longest id. */
static bool is_counter_overflow(const char *previous, const char *current, const char *latest)
{
    const char *old = find_trailing_digits(previous);
    const char *new = find_trailing_digits(current);
    return *old > '0' && *new > '0' && strlen(new) == strlen(old) + 1 &&
           str_equal((struct str){previous, (size_t)(old - previous)},
                     (struct str){current, (size_t)(new - current)}) &&
           (*new == '1' || strlen(latest) == strlen(current));
}

/* Returns an id whose width is the majority fixed width in `earlier`, or null if there is no
 * majority or the sample is too small. Sets `*always` if every nonempty entry has that width. */
static const char *find_baseline_id(const struct drift_context *context,
                                    const struct report_column *const *earlier, bool *always)
{
    for (size_t i = 0; i < context->count; i++) {
        size_t width = get_fixed_width(earlier[i]);
        size_t present_count = 0;
        size_t match_count = 0;
        uint64_t ids = 0;
        for (size_t j = 0; width && j < context->count; j++) {
            present_count += *earlier[j]->shortest != '\0';
            if (get_fixed_width(earlier[j]) == width) {
                match_count++;
                ids += context->earlier_rows[j] - earlier[j]->empty;
            }
        }
        const char *id = earlier[i]->shortest;
        *always = match_count == present_count;
        if (match_count * 2 > present_count && (ids >= DRIFT_ROWS_MIN || (*id == '0' && width > 1)))
            return id;
    }
    return nullptr;
}

void drift_compare_width(struct drift_context *context, const struct report_column *column,
                         const struct report_column *const *earlier)
{
    bool always = false;
    const char *baseline =
        *column->shortest ? find_baseline_id(context, earlier, &always) : nullptr;
    if (!baseline)
        return;
    size_t width = count_characters(baseline);
    const char *shortest = column->shortest;
    const char *longest = column->longest;
    bool shorter = count_characters(shortest) < width;
    if (!shorter && (count_characters(longest) == width ||
                     is_counter_overflow(baseline, longest, earlier[0]->longest)))
        return;
    const char *example = shorter ? shortest : longest;
    buf_add_count_and_noun(&context->previous, width, "character");
    buf_printf(&context->current, "%zu", count_characters(shortest));
    if (!get_fixed_width(column))
        buf_printf(&context->current, " to %zu", count_characters(longest));
    buf_printf(&context->message, "%s%s%s was %s %s and is now %s (%s)%s", column->name,
               context->file ? " in " : "", context->file ? context->file : "",
               always ? "always" : "usually", buf_get_cstr(&context->previous),
               buf_get_cstr(&context->current), example,
               shorter && find_trailing_digits(example) == example ? ": leading zeros lost?" : ".");
    buf_add_char(&context->current, ' ');
    buf_add_noun(&context->current, count_characters(longest), "character");
    drift_add_finding(context, column->name, "width", example);
}
