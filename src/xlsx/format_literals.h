/* format_literals.h - the literal text of a workbook's number format: a currency, a unit, Dr or Cr,
 * or the fixed characters of an identifier. The syntax is that of ECMA-376 part 1, 18.8.31. */
#ifndef ROWCALL_XLSX_FORMAT_LITERALS_H
#define ROWCALL_XLSX_FORMAT_LITERALS_H

#include "base/arena.h"
#include "base/buf.h"

enum {
    FORMAT_SECTION_MAX = 4,
    FORMAT_AFFIX_MAX = 255 /* bytes */
};

/* The strings are never null, and contain no control character or double quote. */
struct format_section {
    const char *prefix;
    const char *suffix;
    const char *debit_credit; /* an indicator such as " Dr" or " Cr"; or "" */
    const char *pattern; /* for format_literals_fill_pattern; "" if no literal is between digits */
    char comparison[3];  /* the operator of a condition such as [>=1000]; or "" */
    double threshold;
    bool has_digits; /* false if the section replaces the number, as "-" does for zero */
};

struct format_literals {
    struct format_section sections[FORMAT_SECTION_MAX];
    size_t section_count;
    const struct format_section *text_section; /* null if text cells get no literal */
    /* The first section's prefix and suffix, without spaces: equal for equal currencies. */
    const char *unit;
};

/* Returns the literals of the format `code`, allocated in `arena`, or null if `code` has no
 * literals. */
const struct format_literals *format_literals_parse(const char *code, struct arena *arena);
/* Returns the literals of the built-in format `format_id`, or null. Built-in currency formats are
 * locale-dependent, so the result has a `unit` but no prefix. */
const struct format_literals *format_literals_get_by_format_id(uint64_t format_id);

/* Returns the section of `literals` that applies to `number`. Sets `*omits_minus` to true if the
 * section's `debit_credit` replaces the sign. */
const struct format_section *format_literals_select_section(const struct format_literals *literals,
                                                            double number, bool *omits_minus);

/* Appends `pattern` to `out`, with the digit placeholders replaced by `digits`. */
void format_literals_fill_pattern(struct buf *out, const char *pattern, struct str digits);

#endif
