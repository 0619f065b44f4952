#include "suggest/patterns.h"

#include "base/text_table.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "suggest/suggestion_request.h"

enum {
    WORDS_MAX = 8,
    SHORT_WORD_BYTES = 3, /* tokens up to this length often occur inside other tokens */
    UNIVERSAL_WORD_PERCENT = 90,
    UNIVERSAL_WORD_VALUES_MIN = 12,
    LISTED_CHARACTERS_MAX = 36,
};

/* Summands of a candidate's rank. */
enum {
    RANK_LATER_WORD = 1, /* the pattern is not the value's first distinctive word */
    RANK_GENERIC_WORD = 2,
    RANK_INSIDE_WORD = 4,  /* it matches the middle of a word of some value */
    RANK_OTHER_TARGET = 8, /* it matches a value that is mapped to another target */
};

/* Tokens that banks and payment processors prepend to a payee's name. */
static const char generic_words[] =
    " ach achat at atm authorized automatic bacs bill bij by card carte cb checkcard compra con "
    "contactless credit crd crv dbt dd de debit deposit direct dd ec en faster fp fpi fpo from "
    "girocard gutschrift ideal izettle kartenzahlung lastschrift mastercard of on online order "
    "pago "
    "paiement pay payment paypal pin pmt pos pp prelevement prlv purchase recurring ref sepa so sp "
    "sq standing sumup tarjeta the to transaction transfer tst vir virement vis visa withdrawal "
    "www "
    "zettle ";

static bool is_token_byte(char byte)
{
    return ascii_is_letter(byte) || byte & 0x80 || byte == '&' || byte == '\'';
}

struct payee_word {
    struct str text;
    bool follows_digit; /* a digit occurs since the previous word */
};

/* Stores the alphabetic tokens of `value` in `words`, and returns the count. Letters adjacent to
 * digits are usually a reference code, and form a token only if they precede the digits and exceed
 * SHORT_WORD_BYTES. */
static size_t tokenize_value(struct str value, struct payee_word words[WORDS_MAX])
{
    size_t count = 0;
    bool follows_digit = false;
    for (size_t start = 0, end; start < value.len && count < WORDS_MAX; start = end + 1) {
        for (end = start; end < value.len && is_token_byte(value.ptr[end]);)
            end++;
        bool precedes_digit = end < value.len && ascii_is_digit(value.ptr[end]);
        if (end - start > (precedes_digit ? SHORT_WORD_BYTES : 1)) {
            words[count++] = (struct payee_word){str_slice(value, start, end), follows_digit};
            follows_digit = false;
        }
        follows_digit |= precedes_digit;
        while (end < value.len && (is_token_byte(value.ptr[end]) || ascii_is_digit(value.ptr[end])))
            end++;
    }
    return count;
}

bool patterns_apply_to_value(const struct column_rule *column, struct str value)
{
    struct payee_word words[WORDS_MAX];
    bool is_payee_column = column && column->origin == ORIGIN_COLUMN;
    if (column && ((column->spec.type != TYPE_TEXT && column->spec.type != TYPE_CATEGORY) ||
                   column->spec.gives_factor || column->spec.builtin))
        return false;
    for (size_t i = 0; column && column->spec.map && i < column->spec.map->rows.count; i++)
        is_payee_column |= column->spec.map->rows.items[i].match != MATCH_EXACT;
    bool has_digit = false;
    for (size_t i = 0; i < value.len; i++)
        has_digit |= ascii_is_digit(value.ptr[i]);
    return (is_payee_column || has_digit) && tokenize_value(value, words);
}

struct pattern_candidate patterns_evaluate_candidate(const struct pattern_scope *scope,
                                                     enum match_kind match, const char *text,
                                                     struct arena *arena)
{
    struct pattern_candidate candidate = {.match = match, .text = text};
    struct mapping mapping = {};
    struct pattern_matcher *matcher = matcher_new();
    struct buf scratch = {};
    uint32_t line;
    struct error ignored; /* an invalid pattern matches nothing */
    mapping_add_row(&mapping, &(struct mapping_row){.from = str_from_cstr(text), .match = match});
    bool is_valid = mapping_prepare_patterns(&mapping, &line, &ignored);
    for (size_t i = 0; is_valid && i < scope->value_count; i++) {
        const struct mapping_row *row = nullptr;
        if (mapping_match_text(&mapping, scope->values[i].text, matcher, &scratch, &row) !=
            PATTERN_MATCH)
            continue;
        row = nullptr;
        if (scope->table)
            mapping_match_text(scope->table, scope->values[i].text, matcher, &scratch, &row);
        /* A row with the same pattern is replaced. */
        if (row && row->match == match && str_equal_caseless(row->from, str_from_cstr(text)))
            row = nullptr;
        *ARENA_LIST_ADD(arena, candidate.hits) = (struct pattern_hit){i, row};
        candidate.new_count += !row;
    }
    buf_free(&scratch);
    matcher_free(matcher);
    mapping_free(&mapping);
    return candidate;
}

struct pattern_search {
    const struct pattern_scope *scope;
    struct pattern_scope required; /* the values that every candidate must match */
    const char *target;
    pattern_candidate_list candidates;
    struct arena *arena;
};

static bool is_listed_generic_word(struct str word, struct arena *arena)
{
    return strcasestr(generic_words, arena_format_text(arena, " %.*s ", STR_ARG(word)));
}

/* Returns whether a word that occurs in `count` of `total_count` values distinguishes none. */
static bool is_universal_word(size_t count, size_t total_count)
{
    return count >= UNIVERSAL_WORD_VALUES_MIN &&
           count * 100 >= total_count * UNIVERSAL_WORD_PERCENT;
}

static bool is_generic_token(const struct pattern_search *search, struct str word)
{
    if (is_listed_generic_word(word, search->arena))
        return true;
    const char *text = arena_copy_str(search->arena, word).ptr;
    size_t count = 0;
    for (size_t i = 0; i < search->scope->value_count; i++)
        count += strcasestr(search->scope->values[i].text.ptr, text) != nullptr;
    return is_universal_word(count, search->scope->value_count + search->scope->omitted_count);
}

static int compute_hit_rank(const struct pattern_search *search,
                            const struct pattern_candidate *candidate)
{
    int rank = 0;
    LIST_EACH(hit, candidate->hits) {
        const char *value = search->scope->values[hit->value_index].text.ptr;
        const char *found = strcasestr(value, candidate->text);
        if (found && found > value && ascii_is_letter(found[-1]))
            rank |= RANK_INSIDE_WORD;
        if (hit->earlier_row && search->target &&
            !str_equal_caseless(hit->earlier_row->to, str_from_cstr(search->target)))
            rank |= RANK_OTHER_TARGET;
    }
    return rank;
}

/* Inserts the pattern for `match` and `text` into `search->candidates`, which is sorted by
 * ascending rank and then by descending hit count. */
static void add_candidate(struct pattern_search *search, enum match_kind match, struct str text,
                          int rank)
{
    bool is_short = text.len <= SHORT_WORD_BYTES && unicode_is_ascii(text);
    const char *pattern =
        is_short ? arena_format_text(search->arena, "%s%.*s(?![a-z])",
                                     match == MATCH_PREFIX ? "^" : "\\b", STR_ARG(text))
                 : arena_copy_str(search->arena, text).ptr;
    const char *description =
        is_short
            ? arena_format_text(search->arena, "%s the word \"%.*s\"",
                                match == MATCH_PREFIX ? "starts with" : "contains", STR_ARG(text))
            : nullptr;
    match = is_short ? MATCH_REGEX : match;
    if ((is_short && !is_token_byte(text.ptr[0])) ||
        patterns_evaluate_candidate(&search->required, match, pattern, search->arena).hits.count <
            search->required.value_count)
        return;
    struct pattern_candidate candidate =
        patterns_evaluate_candidate(search->scope, match, pattern, search->arena);
    if (rank == RANK_LATER_WORD && candidate.hits.count <= search->required.value_count)
        return;
    candidate.description = description;
    candidate.rank = rank | compute_hit_rank(search, &candidate);
    struct pattern_candidate *slot = ARENA_LIST_ADD(search->arena, search->candidates);
    for (; slot > search->candidates.items &&
           (slot[-1].rank > candidate.rank ||
            (slot[-1].rank == candidate.rank && slot[-1].hits.count < candidate.hits.count));
         slot--)
        *slot = slot[-1];
    *slot = candidate;
}

static struct str join_range(const char *start, struct str last)
{
    return (struct str){start, (size_t)(last.ptr - start) + last.len};
}

/* Adds the candidates that begin at or before `words[0]`, most specific first. `value_start` is
 * null if the text before `words[0]` contains a digit, and is therefore not a stable prefix. */
static void add_name_candidates(struct pattern_search *search, const char *value_start,
                                const struct payee_word *words, size_t count)
{
    bool has_second_word = count > 1 && !words[1].follows_digit;
    for (size_t last = 1 + has_second_word; last--;) {
        if (value_start)
            add_candidate(search, MATCH_PREFIX, join_range(value_start, words[last].text), 0);
        if (!last || !value_start || value_start != words->text.ptr)
            add_candidate(search, MATCH_CONTAINS, join_range(words->text.ptr, words[last].text), 0);
    }
}

pattern_candidate_list patterns_find_candidates(const struct pattern_scope *scope,
                                                struct text_list values, const char *target,
                                                struct arena *arena)
{
    struct spelling_count *required = arena_calloc(arena, values.count, sizeof *required);
    for (size_t i = 0; i < values.count; i++)
        required[i].text = str_from_cstr(values.items[i]);
    struct pattern_search search = {
        scope, {.values = required, .value_count = values.count}, target, {}, arena};
    struct payee_word words[WORDS_MAX];
    size_t count = tokenize_value(required->text, words);
    const char *value_start = required->text.ptr;
    bool has_name = false;
    for (size_t i = 0; i < count; i++) {
        bool is_generic = is_generic_token(&search, words[i].text);
        value_start = words[i].follows_digit ? nullptr : value_start;
        if (!is_generic && !has_name)
            add_name_candidates(&search, value_start, words + i, count - i);
        else if (!has_name && value_start)
            add_candidate(&search, MATCH_PREFIX, join_range(value_start, words[i].text),
                          RANK_GENERIC_WORD);
        else if (!is_generic && words[i].text.len > SHORT_WORD_BYTES)
            add_candidate(&search, MATCH_CONTAINS, words[i].text, RANK_LATER_WORD);
        has_name |= !is_generic;
    }
    return search.candidates;
}

void patterns_describe_candidate(struct buf *out, const struct pattern_candidate *candidate)
{
    static const char *const verbs[MATCH_KIND_COUNT] = {"equals", "starts with", "contains",
                                                        "matches"};
    if (candidate->description)
        buf_add_cstr(out, candidate->description);
    else
        buf_printf(out, "%s \"%s\"", verbs[candidate->match], candidate->text);
}

void patterns_format_hits(struct buf *out, const struct pattern_candidate *candidate,
                          const struct column_values *values, size_t line_limit)
{
    struct text_table table = {.align = "lrrl"};
    struct buf cell = {};
    for (size_t i = 0; i < candidate->hits.count && i < line_limit; i++) {
        const struct pattern_hit *hit = &candidate->hits.items[i];
        struct currency_sums sums = {};
        truncate_append_text(&cell, values->spellings[hit->value_index].text,
                             LISTED_CHARACTERS_MAX);
        text_table_add_buf(&table, &cell);
        buf_add_count_and_noun(&cell, values->spellings[hit->value_index].rows, "row");
        text_table_add_buf(&table, &cell);
        values_add_stake_sums(values, hit->value_index, &sums);
        currency_sums_print(&cell, sums.list.items, sums.list.count, false);
        currency_sums_free(&sums);
        text_table_add_buf(&table, &cell);
        if (hit->earlier_row)
            buf_printf(&cell, "stays %s (line %u)",
                       hit->earlier_row->to.len ? hit->earlier_row->to.ptr : "empty",
                       hit->earlier_row->line);
        text_table_add_buf(&table, &cell);
    }
    text_table_render(&table, 2, out);
    if (candidate->hits.count > line_limit)
        buf_printf(out, "  and %zu more\n", candidate->hits.count - line_limit);
    buf_free(&cell);
}

/* Returns the non-empty target shared by all table rows that `candidate` matches, or null. */
static const char *find_common_target(const struct pattern_candidate *candidate)
{
    const struct mapping_row *first = nullptr;
    LIST_EACH(hit, candidate->hits) {
        first = first ? first : hit->earlier_row;
        if (!hit->earlier_row || !str_equal(hit->earlier_row->to, first->to))
            return nullptr;
    }
    return first && first->to.len ? first->to.ptr : nullptr;
}

static void fold_table_spellings(struct problem_evidence *problem, const struct mapping *table,
                                 struct arena *arena)
{
    struct buf text = {};
    problem->spelling_ends = arena_calloc(arena, table->rows.count + 1, sizeof(size_t));
    for (size_t i = 0; i < table->rows.count; i++) {
        if (table->rows.items[i].match == MATCH_EXACT) {
            unicode_add_folded_text(&text, table->rows.items[i].from);
            buf_add_char(&text, '\0');
            problem->spelling_count++;
        }
        problem->spelling_ends[i] = text.len;
    }
    problem->folded_spellings = arena_copy_str(arena, buf_get_str(&text));
    buf_free(&text);
}

/* Returns the scope of the exact rows of the column's table that contain `word`, which may be
 * empty. */
static struct pattern_scope select_table_spellings(struct suggestion_request *request,
                                                   const struct problem_evidence *problem,
                                                   struct str word)
{
    const struct mapping *table = request->column->spec.map;
    struct buf *folded_word = &request->suggester->scratch;
    folded_word->len = 0;
    unicode_add_folded_text(folded_word, word);
    ARENA_LIST(struct spelling_count) spellings = {};
    struct str text = problem->folded_spellings;
    for (size_t row = 0, offset = 0; offset < text.len; offset = problem->spelling_ends[row]) {
        const char *found = memmem(text.ptr + offset, text.len - offset, buf_get_cstr(folded_word),
                                   folded_word->len);
        if (!found)
            break;
        while (problem->spelling_ends[row] <= (size_t)(found - text.ptr))
            row++;
        *ARENA_LIST_ADD(&request->out->arena, spellings) =
            (struct spelling_count){table->rows.items[row].from, 1};
    }
    return (struct pattern_scope){spellings.items, spellings.count, table,
                                  problem->spelling_count - spellings.count};
}

/* Returns the best pattern for `request->values[0]` among the exact rows of the column's table, or
 * null. Only a pattern of rank 0 has all its hits: it contains the value's first distinctive word.
 */
static const struct pattern_candidate *find_best_table_candidate(struct suggestion_request *request,
                                                                 struct problem_evidence *problem)
{
    struct arena *arena = &request->out->arena;
    if (!problem->spelling_ends)
        fold_table_spellings(problem, request->column->spec.map, &request->suggester->arena);
    struct payee_word words[WORDS_MAX];
    struct str word = STR("");
    for (size_t i = tokenize_value(request->values[0], words); i--;)
        word = is_listed_generic_word(words[i].text, arena) ? word : words[i].text;
    struct pattern_scope scope = select_table_spellings(request, problem, word);
    if (is_universal_word(scope.value_count, problem->spelling_count))
        scope = select_table_spellings(request, problem, STR(""));
    const struct text_list values = {&request->values[0].ptr, 1};
    return scope.value_count ? patterns_find_candidates(&scope, values, nullptr, arena).items
                             : nullptr;
}

void suggest_pattern_mapping(struct suggestion_request *request)
{
    const struct mapping *table = request->column->spec.map;
    if (!table || request->value_count != 1 ||
        !patterns_apply_to_value(request->column, request->values[0]))
        return;
    struct problem_evidence *problem = request_get_problem_evidence(request);
    const struct pattern_candidate *best =
        problem ? find_best_table_candidate(request, problem) : nullptr;
    const char *target = best && !best->rank ? find_common_target(best) : nullptr;
    if (!target)
        return;
    struct decision decision = request_make_map_decision(request, str_from_cstr(best->text),
                                                         str_from_cstr(target), nullptr);
    decision.match = best->match;
    buf_add_cstr(&request->evidence, "The table maps ");
    buf_add_count_and_noun(&request->evidence, best->hits.count, "such value");
    buf_printf(&request->evidence, " to %s, as with \"%s\".", target,
               request_truncate_text(request, best->hits.items->earlier_row->from));
    struct buf title = {};
    buf_add_cstr(&title, "Map whatever ");
    patterns_describe_candidate(&title, best);
    buf_printf(&title, " to %s", target);
    request_add_single_suggestion(request, arena_consume_buf(&request->out->arena, &title),
                                  best->hits.count == 1, decision);
}
