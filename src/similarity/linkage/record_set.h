/* record_set.h - the fields that a search compares, and the term of each record in each. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_RECORD_SET_H
#define ROWCALL_SIMILARITY_LINKAGE_RECORD_SET_H

#include "similarity/linkage/field.h"

constexpr size_t FIELD_NONE = SIZE_MAX;
/* The partition of a record that matches no other, because it lacks its exact cells or its date. */
constexpr uint32_t PARTITION_NONE = UINT32_MAX;

struct record_set {
    struct field fields[LINKAGE_COLUMNS_MAX]; /* in table order */
    size_t field_count;
    uint32_t record_count;
    uint32_t *terms; /* by record, then by field */
    /* By record. Records are in one partition if their exact fields are equal. */
    uint32_t *partitions;
    uint32_t *order; /* the records, by partition and then by day */
    /* The index of the date field if the records are transactions, else FIELD_NONE. */
    size_t date_field;
    int32_t first_day, last_day; /* the range of `date_field` */
    uint32_t window_days;        /* UINT32_MAX without a window */
    bool is_user_defined;        /* some column has a role other than LINKAGE_OPTIONAL */
};

/* Initializes `set` from `table`, which must outlive it. The caller frees `set`, also after
 * `progress` cancels. */
bool record_set_init(struct record_set *set, struct linkage_table *table,
                     const struct progress *progress, struct error *error);
void record_set_free(struct record_set *set);

static inline const uint32_t *record_set_get_terms(const struct record_set *set, uint32_t record)
{
    return set->terms + (size_t)record * set->field_count;
}

/* `set->date_field` must not be FIELD_NONE. */
static inline int32_t record_set_get_day(const struct record_set *set, uint32_t record)
{
    return set->fields[set->date_field].days[record_set_get_terms(set, record)[set->date_field]];
}

/* Returns true if `field` is compared approximately. */
static inline bool field_is_compared(const struct field *field)
{
    return field->role == LINKAGE_OPTIONAL || field->role == LINKAGE_COMPARED;
}

#endif
