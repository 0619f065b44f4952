/* report.h - the result of a run. docs/formats.md defines the members of report.json.
 *
 * A report owns all memory that its members reference. String members are never null. */
#ifndef ROWCALL_REPORT_REPORT_H
#define ROWCALL_REPORT_REPORT_H

#include "base/currency_sums.h"
#include "base/json.h"
#include "engine/stats/pass_stats.h"

enum {
    REPORT_FORMAT = 1
};

/* In a list that report.json stores as an object, the first member of an item is its key. */
struct report_count {
    const char *name;
    uint64_t count;
};

struct report_column_amounts {
    const char *name;
    currency_amount_list amounts;
};

/* The totals of one column in one currency. */
struct report_total {
    const char *currency;
    struct decimal in;
    struct decimal adjusted;
    struct decimal by_fate[ROW_FATE_COUNT];
};

struct report_column_totals {
    const char *name;
    ARENA_LIST(struct report_total) currencies;
};

typedef ARENA_LIST(struct report_column_totals) report_totals_list;

struct report_rows {
    uint64_t in;
    uint64_t by_fate[ROW_FATE_COUNT];
};

struct report_reason {
    enum reason reason;
    const char *column;
    enum fate fate;
    uint64_t rows;
};

/* The cell counts of a column. Per-file statistics store only `changed`, `empty`, `shortest` and
 * `longest`. */
struct report_column {
    const char *name;
    enum value_type type;
    uint64_t changed;
    uint64_t fixed;
    uint64_t trimmed;
    uint64_t mapped;
    uint64_t rewritten;
    uint64_t blanked;
    uint64_t empty;
    ARENA_LIST(struct report_count) missing; /* cell count for each missing-value token */
    const char *shortest;                    /* the shortest id; "" unless the column has ids */
    const char *longest;
};

/* The statistics that drift detection compares, of a delivery or of one file. */
struct report_stats {
    uint64_t data_rows;
    report_totals_list totals;
    ARENA_LIST(struct report_reason) reasons;
    ARENA_LIST(struct report_column) columns;
};

struct report_sheet {
    const char *name;
    uint64_t first_line;
};

struct report_input {
    const char *name;
    const char *sha256;
    const char *encoding;
    const char *delimiter;
    /* the sheet's name; "" unless the input is a workbook */
    const char *sheet;
    ARENA_LIST(struct report_sheet) sheets; /* empty unless several sheets are read */
    uint64_t header_line;
    uint64_t lines;
    bool has_final_line_end;
    struct text_list header;
    struct report_stats *stats; /* per-file statistics; null if not recorded */
};

/* A column of clean.csv. */
struct report_output {
    const char *name;
    enum value_type type;
    const char *currency;        /* the fixed currency code, or "" */
    const char *currency_column; /* name of the column with each row's currency, or "" */
};

typedef ARENA_LIST(struct report_output) report_output_list;

struct report_step {
    enum pass_step step;
    uint64_t rows_in;
    uint64_t rows_out;
    uint64_t changed;
    uint64_t emptied;
    uint64_t empty;
    ARENA_LIST(struct report_column_amounts) totals;
};

struct report_dedupe {
    struct text_list key;
    const char *keep; /* a description of the keeper rule */
    uint64_t across;
    ARENA_LIST(uint64_t) matched_deliveries; /* delivery ids; null `items` if not recorded */
};

struct report_footer {
    const char *file;
    uint64_t line;
    enum footer_result result;
};

/* The result of the balance check for one account and currency. */
struct report_balance {
    const char *account;
    const char *currency;
    struct decimal *opening, *closing; /* null if the input has no balance */
    struct decimal movement;
    enum footer_result result;
};

struct report_hold {
    enum hold_kind kind;
    const char *key;
    const char *column;
    const char *file; /* "" if `line` is 0 */
    uint64_t line;
    const char *message;
    const char *advice;
};

typedef ARENA_LIST(struct report_hold) report_hold_list;

struct report_question {
    const char *key;
    const char *text;
    struct text_list answers;
    struct text_list meanings;
};

struct report_drift {
    const char *file; /* the file's name; "" for the whole delivery */
    const char *column;
    const char *metric;
    const char *previous;
    const char *current;
    const char *example;
    const char *message;
};

typedef ARENA_LIST(struct report_drift) report_drift_list;

struct report_duration {
    const char *stage;
    double seconds;
};

enum run_status {
    RUN_PUBLISHED,
    RUN_HELD,
};

/* The run that a rerun supersedes. */
struct report_previous_run {
    int64_t run;
    enum run_status status;
    struct report_rows rows;
    report_totals_list totals;
};

/* The members of a report that do not come from the pass. */
struct report_metadata {
    int64_t run;
    int64_t supersedes; /* id of the superseded run; 0 for none */
    int64_t delivery;
    bool dry_run;
    bool previews_clean;   /* the dry run is of `clean`, not of `replay`; not serialized */
    const char *directory; /* the run directory, formatted for display */
    const char *time;      /* ISO 8601, in UTC */
    const char *user;
    const char *origin;
    const char *rules_name;
    struct text_list accepted_holds; /* hold keys accepted by `publish`; not serialized */
};

struct report {
    uint64_t format;
    const char *version;
    struct report_metadata metadata;
    enum run_status status;
    ARENA_LIST(struct report_input) inputs;
    report_output_list outputs;
    struct report_rows rows;
    struct report_stats stats;
    const char *clean_sha256;
    const char *stake; /* the stake column's name, or "" */
    ARENA_LIST(struct report_count) unreadable;
    ARENA_LIST(struct report_column_amounts) rounding;
    ARENA_LIST(struct report_step) steps;
    struct report_dedupe *dedupe; /* null if the rules have no dedupe key */
    ARENA_LIST(struct report_footer) footers;
    ARENA_LIST(struct report_balance) balances;
    ARENA_LIST(struct rule_stats) rule_counts;
    ARENA_LIST(struct unmatched_stats) unmatched;
    report_hold_list holds;
    report_hold_list accepted_holds;
    ARENA_LIST(struct report_question) questions;
    report_drift_list drift;
    ARENA_LIST(struct report_duration) durations;
    struct report_previous_run *previous_run; /* null unless the run is a rerun */
    cJSON *moved;                             /* the result of diff_files, or null */
    struct arena arena;
};

/* Frees `report`, which may be null. */
void report_free(struct report *report);

static inline bool report_is_held(const struct report *report)
{
    return report->status == RUN_HELD;
}

/* Returns the entry of `totals` for the column `name`, or an entry with no currencies. */
const struct report_column_totals *report_find_totals(const report_totals_list *totals,
                                                      const char *name);
/* Returns the total of `column` in `currency`, or null. */
const struct report_total *report_find_total(const struct report_column_totals *column,
                                             const char *currency);
const struct report_column_totals *report_get_stake_totals(const struct report *report);
/* Appends to `out` the non-zero stake totals of `report` for `fate`: "USD 1,200.00, EUR 5.00". */
void report_print_money(struct buf *out, const struct report *report, enum fate fate);
/* Appends `balance` to `out` as "DE12: EUR 500.00 - 41.68 = 458.32". If the sum differs from
 * `balance->closing`, also appends `balance->closing`. */
void report_print_balance(struct buf *out, const struct report_balance *balance);
/* Returns the name of `balance->result`: "matched", "differs" or "not checked". */
const char *report_get_balance_result(const struct report_balance *balance);
/* Returns STATUS_REFUSED if `report` is held, STATUS_ATTENTION if `strict` is true and there are
 * quarantined rows or drift, and otherwise STATUS_OK. */
enum status report_get_exit_status(const struct report *report, bool strict);

#endif
