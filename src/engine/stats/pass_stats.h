/* pass_stats.h - the statistics of a finished pass. `pass_stats.arena` owns all strings. */
#ifndef ROWCALL_ENGINE_STATS_PASS_STATS_H
#define ROWCALL_ENGINE_STATS_PASS_STATS_H

#include "base/digest.h"
#include "engine/checks/hold_kind.h"
#include "engine/job.h"
#include "engine/row/merge.h"
#include "input/source.h"

enum pass_step {
    STEP_READ,
    STEP_NON_DATA,
    STEP_FIXES,
    STEP_TRIM,
    STEP_MAP,
    STEP_MISSING,
    STEP_PARSE,
    STEP_CHECKS, /* includes lookups and derived columns */
    STEP_DEDUPE,
    STEP_LIMITS,
    STEP_COUNT,
};

const char *step_get_name(enum pass_step step);

struct step_stats {
    uint64_t rows_in;
    uint64_t rows_out; /* a row is removed by the first step that rejects it */
    uint64_t changed;  /* number of cells that this step changed */
    /* Cells that this step emptied; for the first step, cells that were empty in the input. */
    uint64_t emptied;
};

struct input_stats {
    const char *name;
    const char *sha256;
    const char *encoding;
    const char *sheet; /* name of the first sheet read; null unless the input is a workbook */
    const struct source_sheet *sheets; /* empty unless several sheets are read */
    size_t sheet_count;
    char delimiter; /* 0 for a workbook */
    uint32_t header_line;
    uint32_t lines;
    bool ends_with_line_end;
    struct text_list header;
    struct pass_stats
        *file_stats; /* statistics of this file; null unless files are counted separately */
};

/* Sums for one currency: `in` + `adjusted` equals the sum of `by_fate`. A blanked amount counts
 * as dropped. */
struct currency_total {
    const char *currency;
    struct decimal in;
    struct decimal adjusted;
    struct decimal by_fate[ROW_FATE_COUNT];
    struct decimal rounded;                      /* net change caused by "round" */
    struct decimal rejected_by_step[STEP_COUNT]; /* Sum of the rows that each step rejected. */
};

/* A number column of clean.csv. */
struct number_stats {
    const char *name;
    bool is_stake;
    uint64_t unreadable;
    LIST(struct currency_total) totals; /* sorted by currency */
};

struct token_count {
    const char *token;
    uint64_t count;
};

/* Cell counts for one input column, over data rows of every fate. */
struct column_stats {
    const char *name;
    enum value_type type;
    uint64_t changed; /* cells that were fixed, trimmed, mapped, rewritten or blanked */
    uint64_t fixed;
    uint64_t trimmed;
    uint64_t mapped;
    uint64_t rewritten;
    uint64_t blanked;
    uint64_t empty;                   /* Cells without a value, including missing tokens. */
    LIST(struct token_count) missing; /* The missing tokens that occurred, as written. */
    /* For an id column: a shortest and a longest value; null if the column has no value. */
    const char *shortest;
    const char *longest;
};

struct reason_stats {
    enum reason reason;
    const char *column; /* column or check name; "" for the whole row */
    enum fate fate;     /* the rows' fate, or FATE_BLANKED */
    uint64_t rows;
};

enum footer_result {
    FOOTER_MATCHED,
    FOOTER_DIFFERS,
    FOOTER_NOT_CHECKED,
};

struct footer_stats {
    struct row_location location;
    enum footer_result result;
};

/* The result of the balance check for one account and currency. */
struct balance_stats {
    const char *account; /* "" if balance.account is not set */
    const char *currency;
    bool has_balance; /* `opening` and `closing` are known */
    struct decimal opening, movement, closing;
    enum footer_result result;
    uint64_t match_count, break_count; /* comparisons that succeeded and failed */
};

/* The number of data rows, of every fate, that one rule changed, matched, filled or failed. */
struct rule_stats {
    const char *rule;   /* the rule's key, such as "size.replace.1" or "checks.2" */
    const char *effect; /* such as "replaced" */
    uint64_t rows;
};

/* The number of rows of a lookup table that no data row matched. */
struct unmatched_stats {
    const char *table;
    uint64_t rows;
};

/* A cause for holding the run. */
struct hold {
    enum hold_kind kind;
    const char *key;              /* Identifies the cause; stable across runs. */
    const char *column;           /* "" if the hold applies to no column */
    struct row_location location; /* line 0 if the hold applies to no row */
    const char *message;          /* the cause, with its values */
    const char *advice;           /* the message that suggests a fix */
};

/* Zero-initialize before use. */
struct pass_stats {
    uint64_t rows_in;
    uint64_t rows[ROW_FATE_COUNT];
    uint64_t data_rows;
    uint64_t quarantined_data_rows;
    /* A row is counted once per reason, even if the reason occurs in several columns. */
    uint64_t rows_by_reason[REASON_COUNT];
    bool has_total_row;       /* a footer or a possible total row was compared with the sums */
    bool has_secondary_table; /* a file has the header of another table, with or without a hold */
    struct step_stats steps[STEP_COUNT];
    LIST(struct input_stats) inputs;
    LIST(struct number_stats) numbers;
    LIST(struct column_stats) columns;
    LIST(struct reason_stats) reasons; /* sorted by descending row count */
    LIST(struct footer_stats) footers;
    LIST(struct balance_stats) balances;
    bool has_overlap; /* the balance check decided the fate of a row */
    ARENA_LIST(struct rule_stats) rule_counts;
    ARENA_LIST(struct unmatched_stats) unmatched;
    LIST(struct hold) holds;
    struct cell_fill_list fills;        /* the cells that dedupe.merge filled */
    LIST(struct output_column) outputs; /* the columns of clean.csv */
    /* Checksum of the CSV file of each fate; "" if it was not computed. See csv_files.h. */
    char file_sha256[ROW_FATE_COUNT][SHA256_HEX_SIZE];
    struct arena arena;
};

void pass_stats_free(struct pass_stats *stats);

#endif
