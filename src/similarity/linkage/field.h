/* field.h - a column prepared for comparison: its distinct normalized values, called terms. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_FIELD_H
#define ROWCALL_SIMILARITY_LINKAGE_FIELD_H

#include "similarity/linkage/linkage.h"
#include "similarity/tokenized_text.h"

enum field_kind {
    FIELD_TEXT,
    FIELD_CODE, /* mostly digits: an invoice number, phone number or postal code */
    FIELD_DATE,
    FIELD_NUMBER, /* only equality is meaningful */
    FIELD_MONEY,  /* like FIELD_NUMBER */
};

constexpr uint32_t TERM_MISSING = 0;
constexpr int32_t DAY_UNKNOWN = INT32_MIN;

struct term {
    uint64_t bigrams; /* a Bloom filter of the pairs of adjacent letters */
    uint32_t offset;  /* in `text` of the field */
    uint32_t record_count;
};

struct field {
    const struct linkage_column *column;
    enum linkage_role role;
    enum field_kind kind;
    /* In lexicographic order, ignoring spaces. The first is TERM_MISSING. */
    struct term *terms;
    size_t term_count;
    struct buf text;        /* the NUL-terminated terms; words are separated by one space */
    uint32_t *term_indexes; /* indexed like `column->texts` */
    int32_t *days;          /* by term: days since 1970 or DAY_UNKNOWN; null unless FIELD_DATE */
    /* By word hash: the saturating count of terms with that word. Null unless FIELD_TEXT. */
    uint16_t *word_counts;
    size_t word_mask;
    size_t filled_count; /* records whose term is not TERM_MISSING */
    double entropy;      /* of the terms, in bits */
};

/* Initializes `field` from `column`, which must outlive it, and frees `column->texts`. */
void field_init(struct field *field, struct linkage_column *column);
void field_free(struct field *field);

static inline const char *field_get_text(const struct field *field, uint32_t term)
{
    return field->text.ptr + field->terms[term].offset;
}

static inline uint32_t field_get_term(const struct field *field, size_t record)
{
    return field->term_indexes[field->column->cells.items[record]];
}

/* Returns the expected information of a cell of `field`, in bits. */
static inline double field_get_expected_bits(const struct field *field)
{
    return field->entropy * (double)field->filled_count / (double)field->column->cells.count;
}

/* Returns true if `field` is a code that never repeats, and so may differ between duplicates. */
static inline bool field_may_be_id(const struct field *field)
{
    return field->kind == FIELD_CODE && field->term_count > field->filled_count;
}

/* Sets the letters of `tokens` to those of `term`. */
void field_load_letters(const struct field *field, uint32_t term, struct tokenized_text *tokens);
/* Sets the letters and words of `tokens` to those of `term`. Words are weighted by inverse
 * frequency in `field`, which must be FIELD_TEXT. */
void field_load_tokens(const struct field *field, uint32_t term, struct tokenized_text *tokens);

/* Returns a sort key for `term` that is independent of its first letters: the hash of its least
 * frequent word that occurs more than once in `field`, or else its reversed letters. `field` must
 * be FIELD_TEXT. */
uint64_t field_get_alternate_key(const struct field *field, uint32_t term);

#endif
