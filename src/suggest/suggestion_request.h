/* suggestion_request.h - request state and helper functions for building suggestions. Internal to
 * src/suggest. */
#ifndef ROWCALL_SUGGEST_SUGGESTION_REQUEST_H
#define ROWCALL_SUGGEST_SUGGESTION_REQUEST_H

#include "base/json.h"
#include "decide/preview.h"
#include "suggest/suggest.h"
#include "value/unit_suffix.h"

enum {
    SAMPLE_VALUES_MAX = 24,       /* values of a group on which a setting is tried */
    SAMPLE_ROWS_MAX = 24,         /* rows of a group that are read */
    SAMPLE_CLEAN_ROWS_MAX = 512,  /* clean rows that serve as the baseline */
    SUGGESTED_MAPPINGS_MAX = 100, /* values that one suggestion maps */
};

/* A declared column's cell in a clean row. */
struct clean_cell {
    struct str trimmed;
    struct str text; /* the cleaned text; empty if the cell has no value */
    struct decimal number;
};

/* The effect of a spec variant on one sampled clean cell. */
struct clean_cell_result {
    bool is_valid;     /* true if the cell parses and matches the variant's convention */
    bool is_unchanged; /* true if the variant gives the same cleaned text */
};

/* A column's spec with one setting changed. */
struct spec_variant {
    struct value_spec spec;
    struct clean_cell_result *clean_results; /* indexed by clean row; null until needed */
    struct value_reader *reader;             /* null if the spec is invalid */
};

/* The result of comparing sampled quarantined duplicates with the corresponding keepers. */
struct retry_sample {
    bool sampled;
    size_t compared_count;
    size_t identical_count;
};

/* The units of the sampled failing cells of a column. */
struct unit_sample {
    struct unit_suffix cells[SAMPLE_ROWS_MAX];
    size_t count;
};

/* The group of all rows with one fate, reason and column, and the evidence that its subgroups
 * share. Each suggester fills its own members on first use. */
struct problem_evidence {
    struct group group;
    struct unit_sample units;
    bool has_padding_width;
    size_t padding_width; /* 0 if "pad" does not suit the column */
    /* The case-folded spellings of the exact rows of the column's table, each followed by a NUL,
     * and the end offset of each row. */
    struct str folded_spellings;
    size_t *spelling_ends;
    size_t spelling_count;
};

struct suggestion_context {
    struct run *run;
    bool has_clean_rows;
    size_t clean_row_count;
    struct clean_cell *clean_cells; /* in row-major order */
    /* Indexed by column, then by lookup; null until needed. */
    struct fuzzy_matcher **matchers;
    struct dict variant_keys;
    LIST(struct spec_variant *) variants;
    LIST(struct problem_evidence *) problems;
    /* The rules after the pending decisions, loaded on first use. Null if they cannot be applied.
     */
    struct preview *pending_preview;
    bool is_pending_preview_loaded;
    struct pattern_matcher *pattern_matcher;
    struct retry_sample retries;
    struct buf scratch;
    struct arena arena;
};

/* After a failure, `failed` is set and no further rows are returned, so suggesters need not
 * check for errors. */
struct suggestion_request {
    struct suggestion_context *suggester;
    const struct rules *rules;
    struct suggestions *out;
    const struct group *group;        /* the current group, with one reason and one column */
    size_t field;                     /* index in `rules->columns`; valid only if `column` is set */
    const struct column_rule *column; /* null unless the column is declared */
    /* Values sampled at even intervals from `group`, largest total first. */
    struct str values[SAMPLE_VALUES_MAX];
    size_t value_count;
    /* Indexed like `values` after request_load_row_values; otherwise null. */
    struct value_context *contexts;
    struct buf evidence; /* evidence text of the next suggestion */
    bool failed;
    struct error *error;
};

/* Defined in suggest.c. */

/* Clears `suggestions`, and returns a new request that appends to `suggestions`. */
struct suggestion_request request_create(struct suggestion_context *suggester,
                                         struct suggestions *suggestions, struct error *error);
/* Adds the suggestions for the first SUBGROUPS_MAX groups of `parts`. */
void request_add_group_suggestions(struct suggestion_request *request,
                                   const struct group_list *parts);
/* Frees the buffers of `request`. Returns false if `request->failed` is set. */
bool request_finish(struct suggestion_request *request);

/* Defined in suggestion_request.c. */

/* Formats a string that is allocated in the arena of the request's `out` list. */
#define request_format(ask, ...) arena_format_text(&(ask)->out->arena, __VA_ARGS__)
/* Returns a copy of `text`, truncated for display. */
const char *request_truncate_text(struct suggestion_request *request, struct str text);
/* Returns the value of `request->group` at `index`, NUL-terminated. */
struct str request_get_value(struct suggestion_request *request, uint64_t index);
/* Returns the number of rows that request_read_sample_row can return. */
size_t request_get_row_count(const struct suggestion_request *request);
/* These functions read a row by sample `index` or by `location`. The row is valid until the next
 * read. Both return null if `request->failed` is set. */
const struct row *request_read_sample_row(struct suggestion_request *request, size_t index);
const struct row *request_read_row(struct suggestion_request *request,
                                   struct row_location location);

/* Replaces `request->values` with the cells of the group's sampled rows, which request_try_variant
 * then reads with each row's currency and factor. */
void request_load_row_values(struct suggestion_request *request);

struct decision request_make_map_decision(struct suggestion_request *request, struct str from,
                                          struct str to, const char *factor);
/* Returns a decision that sets `option` of `request->column` to `value`. */
struct decision request_make_set_decision(struct suggestion_request *request, const char *option,
                                          const char *value);
/* Returns a decision that appends `items` to the list or object `option`, preserving other
 * pending additions. Takes ownership of `items`. */
struct decision request_make_append_decision(struct suggestion_request *request, const char *option,
                                             cJSON *items);
/* Adds a suggestion with `request->evidence`, and clears `request->evidence`. `decisions` is
 * copied; the strings must outlive `request->out`. */
struct suggestion *request_add_suggestion(struct suggestion_request *request, const char *title,
                                          bool is_guess, const struct decision *decisions,
                                          size_t count);
void request_add_single_suggestion(struct suggestion_request *request, const char *title,
                                   bool is_guess, struct decision decision);

/* The result of parsing the group's values with a spec variant. */
struct variant_result {
    struct spec_variant *variant; /* owned by the context */
    size_t parsed_count;          /* count of values that parse, including out-of-range values */
    size_t passed_count;
    struct str from; /* the first value that parses, and its cleaned text */
    struct str to;
    struct decimal number;
};

/* Parses `request->values` with `spec`. `option` and `setting` form the cache key of the spec
 * variant. */
struct variant_result request_try_variant(struct suggestion_request *request, const char *option,
                                          const char *setting, const struct value_spec *spec);
/* Parses `text` with `variant`, without a row's currency or sign. */
struct value spec_variant_parse(const struct spec_variant *variant, struct str text);
bool value_matches_convention(const struct value *value);
/* Appends the example of `result` to `request->evidence`, such as: "$5" would be 5.00. Also appends
 * `result->parsed_count` if not all of `request->values` parse. */
void request_describe_result(struct suggestion_request *request,
                             const struct variant_result *result);

/* Defined in suggestion_context.c. */

/* Returns the evidence for the fate, reason and column of `request->group`, which the context owns.
 * Returns null if `request->failed` is set. */
struct problem_evidence *request_get_problem_evidence(struct suggestion_request *request);
/* Returns whether a suggestion for several values must omit `value`, so that it does not repeat or
 * override a pending mapping. */
bool request_omits_value(struct suggestion_request *request, struct str value);
/* Loads the sample of clean rows on first use, and returns its size. */
size_t request_sample_clean_rows(struct suggestion_request *request);
const struct clean_cell *context_get_clean_cell(const struct suggestion_context *suggester,
                                                size_t row, size_t field);
struct spec_variant *context_get_spec_variant(struct suggestion_context *suggester, struct str key,
                                              const struct value_spec *spec);
/* Returns the effect of `variant` on `request->column` in each sampled clean row. */
const struct clean_cell_result *request_evaluate_clean_rows(struct suggestion_request *request,
                                                            struct spec_variant *variant);
/* Returns the matcher over the possible mapping targets of column `field`. */
struct fuzzy_matcher *context_get_column_matcher(struct suggestion_context *suggester,
                                                 size_t field);
/* Returns the matcher over the keys of the lookup at index `lookup`. */
struct fuzzy_matcher *context_get_lookup_matcher(struct suggestion_context *suggester,
                                                 size_t lookup);

/* Suggestion functions, dispatched by reason in suggest.c. A function that reads cells requires
 * `request->column`. */

void suggest_spelling(struct suggestion_request *request);
void suggest_missing_token(struct suggestion_request *request);
void suggest_unit(struct suggestion_request *request);
void suggest_unit_removal(struct suggestion_request *request);
void suggest_pattern_mapping(struct suggestion_request *request);

void suggest_notation(struct suggestion_request *request);
void suggest_negative_indicator(struct suggestion_request *request);
void suggest_precision(struct suggestion_request *request);
void suggest_currency(struct suggestion_request *request);

void suggest_decimal_separator(struct suggestion_request *request);
void suggest_date_order(struct suggestion_request *request);
void suggest_date_format(struct suggestion_request *request);
void suggest_placeholder_handling(struct suggestion_request *request);

void suggest_range_extension(struct suggestion_request *request);
void suggest_pattern_removal(struct suggestion_request *request);

/* Applies to a group of any reason. */
void suggest_group_repair(struct suggestion_request *request);

void suggest_encoding(struct suggestion_request *request);
void suggest_backslash_escape(struct suggestion_request *request);
void suggest_ignoring_preamble(struct suggestion_request *request);
void suggest_width_handling(struct suggestion_request *request);
void suggest_footer_drop(struct suggestion_request *request);

void suggest_hidden_row_handling(struct suggestion_request *request);
/* Suggests sheet settings for a `hold` of kind HOLD_UNREAD_TABLE. `request->group` is null. */
void suggest_unread_sheet_settings(struct suggestion_request *request, const struct hold *hold);

void suggest_leading_zeros(struct suggestion_request *request);
void suggest_lookup_key(struct suggestion_request *request);
void suggest_lookup_keep_rule(struct suggestion_request *request);
void suggest_duplicate_drop(struct suggestion_request *request);
void suggest_keeper_rule(struct suggestion_request *request);

/* Defined in possible_duplicates.c. */

void suggest_duplicate_answers(struct suggestion_request *request);

/* Defined in spellings.c. */

/* Suggests mapping `request->values[0]` to each of the `count` `matches`. If `trusted` is false,
 * every suggestion is a guess. */
void request_suggest_spellings(struct suggestion_request *request,
                               const struct spelling_match *matches, size_t count, bool trusted);

/* Returns the confident mapping target for `value`, or an empty string. */
typedef struct str target_resolver(struct suggestion_request *request, struct str value);
/* Adds one suggestion that maps the first SUGGESTED_MAPPINGS_MAX values of `request->group` to the
 * targets returned by `solve`. `title_suffix` is appended to the title. */
void request_suggest_mappings(struct suggestion_request *request, target_resolver *solve,
                              const char *title_suffix, bool is_guess);

#endif
