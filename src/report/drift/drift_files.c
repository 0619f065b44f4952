/* drift_files.c - detects per-file drift and absent recurring files.
 *
 * Files are matched across deliveries by a key: the base name with numbers and dates masked. If two
 * files of one delivery then have the same key, as for store_1.csv and store_2.csv, only dates are
 * masked in those names. */
#include "report/drift/drift_internal.h"

#include <assert.h>
#include <stdlib.h>

#include "base/dict.h"
#include "base/unicode.h"
#include "value/pattern.h"

#define YEAR "(?:19|20)\\d\\d"
#define GAP "[-_. ]?"
#define MONTH_NAME                                                                               \
    "(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|" \
    "sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
#define WEEKDAY "(?<![a-z])(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?(?![a-z])"
#define TIME "(?:[-_t ]?[0-2]\\d[-_:.]?[0-5]\\d(?:[-_:.]?[0-5]\\d+)?)?"
#define NUMERIC_DATE                                                                           \
    "(?<!\\d)(?:" YEAR GAP "(?:[01]\\d" GAP "[0-3]\\d" TIME "|[01]?\\d[-_.][0-3]?\\d|[01]\\d|" \
    "[wq]\\d\\d?)|(?:[0-3]\\d[0-3]\\d|[0-3]?\\d[-_.][0-3]?\\d[-_.])" YEAR TIME                 \
    "(?![-_.][01]\\d[-_.])|"                                                                   \
    "\\d\\d[-_.]\\d\\d[-_.]\\d\\d|\\d\\d[01]\\d[0-3]\\d|1\\d{9}(?:\\d{3})?)(?!\\d)"
#define NAMED_DATE                                                             \
    "(?:(?<!\\d)(?:" YEAR "|\\d\\d?)" GAP ")?" MONTH_NAME "(?:" GAP "(?:" YEAR \
    "|\\d\\d?)(?!\\d)){0,2}"
#define DATE NUMERIC_DATE "|" NAMED_DATE "|" WEEKDAY

enum {
    DELIVERY_COUNT_MAX = 1 + DRIFT_HISTORY, /* the current delivery has index 0 */
    FILE_FINDINGS_MAX = 100
};

/* The files that share one key. */
struct file_history {
    const struct report_input *inputs[DELIVERY_COUNT_MAX]; /* indexed by delivery; null if absent */
    bool is_ambiguous; /* some delivery has several files with this key */
};

struct file_index {
    struct dict keys;
    LIST(struct file_history) histories; /* by index in `keys` */
};

struct file_pairing {
    struct drift_subject deliveries[DELIVERY_COUNT_MAX];
    size_t delivery_count;
    struct pattern *date_pattern;
    struct pattern *variable_pattern; /* dates, numbers and hexadecimal ids */
    struct pattern_matcher *matcher;
    struct file_index broad_index; /* keyed by the name with `variable_pattern` masked */
    struct file_index index;
    struct buf folded_name;
    struct buf key;
};

/* Returns the base name of `input` in lower case, with "*" for each match of `pattern`. */
static struct str make_file_key(struct file_pairing *pairing, const struct report_input *input,
                                const struct pattern *pattern)
{
    const char *name = input->name;
    const char *slash = strrchr(name, '/');
    pairing->folded_name.len = pairing->key.len = 0;
    unicode_add_folded_text(&pairing->folded_name, str_from_cstr(slash ? slash + 1 : name));
    struct str rest = buf_get_str(&pairing->folded_name);
    if (str_ends_with(rest, STR(".gz")))
        rest.len -= STR(".gz").len;
    while (rest.len && pattern_match(pattern, pairing->matcher, rest) == PATTERN_MATCH) {
        struct str match = matcher_get_group(pairing->matcher, rest, 0);
        size_t offset = (size_t)(match.ptr - rest.ptr);
        buf_add_str(&pairing->key, str_slice(rest, 0, offset));
        buf_add_char(&pairing->key, '*');
        rest = str_slice(rest, offset + match.len, rest.len);
    }
    buf_add_str(&pairing->key, rest);
    return buf_get_str(&pairing->key);
}

static void add_file(struct file_index *index, struct str key, size_t delivery,
                     const struct report_input *input)
{
    size_t key_index = dict_add_key(&index->keys, key);
    if (key_index == index->histories.count)
        *LIST_ADD(index->histories) = (struct file_history){};
    struct file_history *history = &index->histories.items[key_index];
    history->is_ambiguous |= history->inputs[delivery] != nullptr;
    history->inputs[delivery] = input;
}

static void pair_files(struct file_pairing *pairing)
{
    struct file_index *broad = &pairing->broad_index;
    for (size_t i = 0; i < pairing->delivery_count; i++) {
        for (size_t j = 0; j < pairing->deliveries[i].input_count; j++) {
            const struct report_input *input = &pairing->deliveries[i].inputs[j];
            add_file(broad, make_file_key(pairing, input, pairing->variable_pattern), i, input);
        }
    }
    for (size_t i = 0; i < pairing->delivery_count; i++) {
        for (size_t j = 0; j < pairing->deliveries[i].input_count; j++) {
            const struct report_input *input = &pairing->deliveries[i].inputs[j];
            struct str key = make_file_key(pairing, input, pairing->variable_pattern);
            if (broad->histories.items[dict_find_key(&broad->keys, key)].is_ambiguous)
                key = make_file_key(pairing, input, pairing->date_pattern);
            add_file(&pairing->index, key, i, input);
        }
    }
}

static bool has_multiple_inputs(const struct drift_subject *delivery)
{
    return delivery->input_count > 1;
}

/* Returns true if any file of the current delivery in `pairing` was in an earlier delivery. */
static bool has_recurring_file(const struct file_pairing *pairing)
{
    for (size_t i = 0; i < pairing->index.histories.count; i++) {
        const struct file_history *history = &pairing->index.histories.items[i];
        for (size_t j = 1; history->inputs[0] && j < pairing->delivery_count; j++)
            if (history->inputs[j])
                return true;
    }
    return false;
}

/* Adds a finding to `context` for the absent file of `history` if the file was present in most
 * earlier deliveries. Adds none if the file has DRIFT_PATTERN_DELIVERIES or more earlier gaps. */
static void check_absent_file(struct drift_context *context, const struct file_pairing *pairing,
                              const struct file_history *history)
{
    const struct report_input *latest = nullptr;
    size_t present_count = 0;
    size_t gap_count = 0;
    size_t latest_index = 0;
    for (size_t i = 1; i < pairing->delivery_count; i++) {
        if (!history->inputs[i] || !has_multiple_inputs(&pairing->deliveries[i]))
            continue;
        latest_index = latest ? latest_index : i;
        latest = latest ? latest : history->inputs[i];
        gap_count = i - latest_index - present_count++;
    }
    if (present_count * 2 <= context->count || gap_count >= DRIFT_PATTERN_DELIVERIES)
        return;
    context->file = latest->name;
    buf_add_cstr(&context->previous, "present");
    buf_add_cstr(&context->current, "absent");
    buf_printf(&context->message, "No file like %s arrived. It was in ", context->file);
    if (context->count > 1)
        buf_printf(&context->message, "%zu of the last %zu deliveries.", present_count,
                   context->count);
    else
        buf_add_cstr(&context->message, "the last delivery.");
    drift_add_finding(context, "", "absent file", context->file);
    context->file = nullptr;
}

/* Appends to `findings` the drift of `history->inputs[0]` relative to the earlier inputs. */
static void compare_file(struct arena *arena, report_drift_list *findings,
                         const struct file_pairing *pairing, const struct file_history *history)
{
    const struct report_input *input = history->inputs[0];
    if (!input || !input->stats || history->is_ambiguous)
        return;
    struct drift_context context = {.subject = {input->stats, input, 1},
                                    .file = input->name,
                                    .findings = findings,
                                    .arena = arena};
    for (size_t i = 1; i < pairing->delivery_count; i++)
        if (history->inputs[i] && history->inputs[i]->stats)
            context.earlier[context.count++] =
                (struct drift_subject){history->inputs[i]->stats, history->inputs[i], 1};
    if (context.count)
        drift_compare_with_history(&context);
}

static struct str make_finding_key(struct buf *subject, const struct report_drift *finding)
{
    subject->len = 0;
    buf_printf(subject, "%s:%s", finding->metric, finding->column);
    return buf_get_str(subject);
}

/* Appends up to FILE_FINDINGS_MAX of `file_findings` to `context->findings`. Skips duplicates of a
 * delivery-level finding: entries with equal `metric` and `column` that occur for multiple files,
 * or whose `file` equals that finding's `example`. */
static void add_file_findings(struct drift_context *context, const report_drift_list *file_findings)
{
    struct dict subjects = {};
    struct buf subject = {};
    LIST(struct subject_count {
        const char *example;
        size_t file_count;
    })
    counts = {};
    LIST_EACH(finding, *context->findings)
        if (dict_add_key(&subjects, make_finding_key(&subject, finding)) == counts.count)
            *LIST_ADD(counts) = (struct subject_count){finding->example, 0};
    LIST_EACH(finding, *file_findings) {
        size_t index = dict_find_key(&subjects, make_finding_key(&subject, finding));
        if (index < counts.count)
            counts.items[index].file_count++;
    }
    size_t added_count = 0;
    LIST_EACH(finding, *file_findings) {
        size_t index = dict_find_key(&subjects, make_finding_key(&subject, finding));
        bool is_repeat =
            index < counts.count && (counts.items[index].file_count > 1 ||
                                     strcmp(counts.items[index].example, finding->file) == 0);
        if (!is_repeat && added_count++ < FILE_FINDINGS_MAX)
            *ARENA_LIST_ADD(context->arena, *context->findings) = *finding;
    }
    free(counts.items);
    dict_free(&subjects);
    buf_free(&subject);
}

static void free_index(struct file_index *index)
{
    dict_free(&index->keys);
    free(index->histories.items);
}

void drift_compare_files(struct drift_context *context)
{
    struct file_pairing pairing = {.deliveries = {context->subject},
                                   .delivery_count = 1 + context->count};
    bool has_history = false;
    for (size_t i = 0; i < context->count; i++) {
        pairing.deliveries[1 + i] = context->earlier[i];
        has_history |= has_multiple_inputs(&context->earlier[i]);
    }
    if (!has_history)
        return;
    struct error error;
    pairing.date_pattern = pattern_compile(DATE, false, &error);
    pairing.variable_pattern = pattern_compile(
        "(?<![a-z0-9])(?=[a-f]*\\d)[0-9a-f]{8,}(?:-[0-9a-f]{4,12})*(?![a-z0-9])|" DATE "|\\d+",
        false, &error);
    assert(pairing.date_pattern && pairing.variable_pattern);
    pairing.matcher = matcher_new();
    pair_files(&pairing);

    /* With one earlier delivery and no recurring key, file names may be unique per delivery. */
    bool are_names_stable = context->count > 1 || has_recurring_file(&pairing);
    report_drift_list file_findings = {};
    struct drift_context absences = {
        .findings = &file_findings, .arena = context->arena, .count = context->count};
    for (size_t i = 0; are_names_stable && i < pairing.index.histories.count; i++)
        if (!pairing.index.histories.items[i].inputs[0])
            check_absent_file(&absences, &pairing, &pairing.index.histories.items[i]);
    for (size_t i = 0; i < pairing.index.histories.count; i++)
        compare_file(context->arena, &file_findings, &pairing, &pairing.index.histories.items[i]);
    add_file_findings(context, &file_findings);

    drift_free_buffers(&absences);
    free_index(&pairing.broad_index);
    free_index(&pairing.index);
    buf_free(&pairing.folded_name);
    buf_free(&pairing.key);
    matcher_free(pairing.matcher);
    pattern_free(pairing.date_pattern);
    pattern_free(pairing.variable_pattern);
}
