#include "ui/widgets/column_ranking.h"

#include <stdlib.h>

#include "base/sort.h"
#include "ui/term/text.h"

enum column_rank {
    RANK_FAILING,
    RANK_STAKE,
    RANK_ESSENTIAL,
    RANK_DATE,
    RANK_NAME,
    RANK_ALSO_FAILING,
    RANK_VARYING,
    RANK_SPARSE, /* empty in most rows */
    RANK_CONSTANT,
    RANK_EMPTY,
};

enum {
    NAME_LETTERS_MIN = 3,  /* the minimum mean number of letters in a name */
    NAME_LETTERS_MAX = 30, /* more letters do not make a column more likely to be a name */
};

/* Header keywords of counterparty name columns, in tiers of descending likelihood. */
static const char *const name_keywords[][20] = {
    {"supplier", "vendor", "payee", "merchant", "counterpart", "counter party", "beneficiar",
     "bénéficiaire", "begünstigt", "empfänger", "recipient", "payer", "creditor", "lieferant",
     "fournisseur", "proveedor", "customer", "client"},
    {"name", "naam", "nombre"},
    {"descri", "narrative", "memo", "details", "libellé", "verwendungszweck", "omschrijving",
     "concepto", "particulars"},
};

void column_sample_add_cell(struct column_sample *sample, struct str text, bool is_failed)
{
    uint64_t hash = str_hash(text);
    if (!sample->cell_count++)
        sample->first_hash = hash;
    sample->is_varying |= hash != sample->first_hash;
    sample->filled_count += text.len > 0;
    sample->failed_count += is_failed;
    for (size_t i = 0; i < min_size(text.len, NAME_LETTERS_MAX); i++) {
        sample->digit_count += ascii_is_digit(text.ptr[i]);
        sample->letter_count += ascii_is_letter(text.ptr[i]) || (unsigned char)text.ptr[i] >= 0x80;
    }
}

static enum column_rank get_base_rank(const struct column_sample *sample)
{
    if (!sample->filled_count)
        return sample->failed_count ? RANK_ALSO_FAILING : RANK_EMPTY;
    if (sample->is_stake)
        return RANK_STAKE;
    if (!sample->is_varying && sample->cell_count > 1)
        return sample->failed_count ? RANK_ALSO_FAILING : RANK_CONSTANT;
    if (sample->is_essential)
        return RANK_ESSENTIAL;
    return sample->failed_count                            ? RANK_ALSO_FAILING
           : sample->filled_count * 4 < sample->cell_count ? RANK_SPARSE
                                                           : RANK_VARYING;
}

/* Returns a score for `sample` as the counterparty name column; 0 if it is unsuitable. */
static size_t get_name_score(const struct column_sample *sample)
{
    if (type_is_number(sample->type) || type_is_date(sample->type) || sample->type == TYPE_ID ||
        sample->letter_count < NAME_LETTERS_MIN * sample->filled_count ||
        sample->letter_count < sample->digit_count)
        return 0;
    size_t tier_score = sample->type == TYPE_NAME ? COUNT_OF(name_keywords) : 0;
    for (size_t tier = COUNT_OF(name_keywords); tier-- > 0;)
        for (const char *const *keyword = name_keywords[tier]; *keyword; keyword++)
            if (text_contains_caseless(str_from_cstr(sample->name), str_from_cstr(*keyword)))
                tier_score = COUNT_OF(name_keywords) - tier;
    size_t mean_letter_count = sample->letter_count / sample->cell_count;
    /* Columns in one keyword tier have equal scores, so the first is selected. */
    return tier_score ? tier_score * (NAME_LETTERS_MAX + 1) : mean_letter_count;
}

static uint64_t get_rank(const void *ranks, uint32_t index)
{
    return ((const enum column_rank *)ranks)[index];
}

uint32_t *column_ranking_sort(const struct column_sample *samples, size_t count)
{
    enum column_rank *ranks = mem_calloc(count, sizeof *ranks);
    size_t failing = count;
    size_t date = count;
    size_t name = count;
    size_t best_name_score = 0;
    for (size_t i = 0; i < count; i++) {
        ranks[i] = get_base_rank(&samples[i]);
        if (samples[i].failed_count > (failing < count ? samples[failing].failed_count : 0))
            failing = i;
        if (ranks[i] != RANK_VARYING && ranks[i] != RANK_ALSO_FAILING)
            continue;
        if (date == count && type_is_date(samples[i].type))
            date = i;
        size_t name_score = get_name_score(&samples[i]);
        if (name_score > best_name_score) {
            best_name_score = name_score;
            name = i;
        }
    }
    if (name < count)
        ranks[name] = RANK_NAME;
    if (date < count)
        ranks[date] = RANK_DATE;
    if (failing < count)
        ranks[failing] = RANK_FAILING;
    uint32_t *order = sort_new_index_array(count);
    sort_by_key(order, count, get_rank, ranks);
    free(ranks);
    return order;
}
