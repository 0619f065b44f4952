#include "value/pattern.h"

#include <pcre2.h>
#include <stdlib.h>

enum {
    MATCH_STEPS_MAX = 1000000,
    MATCH_MEMORY_KIB = 16 << 10,
    INITIAL_STACK_BYTES = 32 << 10,
    GROUP_COUNT = 10
};

struct pattern {
    pcre2_code *code;
    bool jit;
    char *source;
};

struct pattern_matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    size_t groups; /* capture group count of the last match, including group 0 */
};

struct pattern *pattern_compile(const char *source, bool anchored, struct error *error)
{
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C;
    if (anchored)
        options |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    int error_code = 0;
    size_t error_offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options,
                                     &error_code, &error_offset, nullptr);
    if (!code) {
        PCRE2_UCHAR message[256] = "";
        if (error_code == PCRE2_ERROR_HEAP_FAILED)
            mem_handle_exhaustion();
        pcre2_get_error_message(error_code, message, sizeof message);
        error_write(error, STATUS_USAGE, "\"%s\" is not a valid pattern: %s, at character %zu.",
                    source, (const char *)message, error_offset);
        return nullptr;
    }
    struct pattern *pattern = mem_alloc(sizeof *pattern);
    /* If JIT compilation is unavailable, PCRE2's interpreter gives the same results. */
    size_t machine_code = 0;
    if (pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0)
        pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &machine_code);
    *pattern = (struct pattern){code, machine_code > 0, mem_strdup(source)};
    return pattern;
}

const char *pattern_get_source(const struct pattern *pattern)
{
    return pattern->source;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    free(pattern->source);
    free(pattern);
}

struct pattern_matcher *matcher_new(void)
{
    struct pattern_matcher *matcher = mem_calloc(1, sizeof *matcher);
    matcher->data = pcre2_match_data_create(GROUP_COUNT, nullptr);
    matcher->context = pcre2_match_context_create(nullptr);
    if (!matcher->data || !matcher->context)
        mem_handle_exhaustion();
    pcre2_set_match_limit(matcher->context, MATCH_STEPS_MAX);
    pcre2_set_heap_limit(matcher->context, MATCH_MEMORY_KIB);
    return matcher;
}

void matcher_free(struct pattern_matcher *matcher)
{
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    free(matcher);
}

static int execute_match(const struct pattern *pattern, struct pattern_matcher *matcher,
                         struct str text)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)(text.len ? text.ptr : "");
    if (pattern->jit)
        return pcre2_jit_match(pattern->code, subject, text.len, 0, 0, matcher->data,
                               matcher->context);
    return pcre2_match(pattern->code, subject, text.len, 0, 0, matcher->data, matcher->context);
}

enum pattern_result pattern_match(const struct pattern *pattern, struct pattern_matcher *matcher,
                                  struct str text)
{
    int result = execute_match(pattern, matcher, text);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT && !matcher->stack) {
        matcher->stack =
            pcre2_jit_stack_create(INITIAL_STACK_BYTES, (size_t)MATCH_MEMORY_KIB << 10, nullptr);
        if (!matcher->stack)
            mem_handle_exhaustion();
        pcre2_jit_stack_assign(matcher->context, nullptr, matcher->stack);
        result = execute_match(pattern, matcher, text);
    }
    if (result < 0)
        return result == PCRE2_ERROR_NOMATCH ? PATTERN_MISMATCH : PATTERN_LIMIT_EXCEEDED;
    matcher->groups = result ? (size_t)result : GROUP_COUNT;
    return PATTERN_MATCH;
}

struct str matcher_get_group(const struct pattern_matcher *matcher, struct str text, size_t group)
{
    const size_t *bounds = pcre2_get_ovector_pointer(matcher->data);
    if (group >= matcher->groups || bounds[2 * group] == PCRE2_UNSET)
        return STR("");
    return str_slice(text, bounds[2 * group], bounds[2 * group + 1]);
}

size_t pattern_get_group_count(const struct pattern *pattern)
{
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

bool pattern_check_replacement(const struct pattern *pattern, const char *replacement,
                               struct error *error)
{
    size_t group_count = pattern_get_group_count(pattern);
    if (group_count >= GROUP_COUNT)
        return error_set(error, STATUS_USAGE,
                         "the pattern has more than %d groups. Write (?:...) for those that the "
                         "replacement does not use.",
                         GROUP_COUNT - 1);
    for (const char *sign = replacement; (sign = strchr(sign, '$')); sign += 2) {
        bool has_braces = sign[1] == '{';
        const char *digit = sign + 1 + has_braces;
        if (sign[1] != '$' && !(ascii_is_digit(*digit) && (size_t)(*digit - '0') <= group_count &&
                                (has_braces ? digit[1] == '}' : !ascii_is_digit(digit[1]))))
            return error_set(error, STATUS_USAGE,
                             "in \"%s\", a $ does not name one of the pattern's %zu groups. Write "
                             "$1 or ${1} for a group, and $$ for a dollar sign.",
                             replacement, group_count);
    }
    return true;
}

enum pattern_result pattern_replace(const struct pattern *pattern, struct pattern_matcher *matcher,
                                    struct str text, const char *replacement, struct buf *out)
{
    enum pattern_result result = pattern_match(pattern, matcher, text);
    if (result != PATTERN_MATCH)
        return result;
    uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY |
                       PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_NO_UTF_CHECK;
    /* On PCRE2_ERROR_NOMEMORY, `length` receives the capacity that the result needs. */
    size_t length = text.len + strlen(replacement) + 1;
    int status = PCRE2_ERROR_NOMEMORY;
    for (int attempt = 0;
         attempt < 2 && status == PCRE2_ERROR_NOMEMORY && length <= PATTERN_RESULT_BYTES_MAX;
         attempt++)
        status = pcre2_substitute(pattern->code, (PCRE2_SPTR)(text.len ? text.ptr : ""), text.len,
                                  0, options, matcher->data, matcher->context,
                                  (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED,
                                  (PCRE2_UCHAR *)buf_reserve(out, length), &length);
    out->len += status < 0 ? 0 : length;
    return status < 0 ? PATTERN_LIMIT_EXCEEDED : PATTERN_MATCH;
}
