/* file_checks.h - checks that concern a whole file: footer totals, a change of number or date
 * convention, and a second header.
 *
 * Each worker fills a file_check_block, and the checker processes the blocks in input order. */
#ifndef ROWCALL_PASS_CHECKS_FILE_CHECKS_H
#define ROWCALL_PASS_CHECKS_FILE_CHECKS_H

#include "pass/checks/file_check_block.h"

struct file_checker;

/* Returns a checker that appends footers and holds to `stats`. */
struct file_checker *file_checker_new(const struct plan *plan, struct pass_stats *stats);
void file_checker_process_block(struct file_checker *checker,
                                const struct file_check_block *block_results);
/* Adds the holds for the last file of `checker`, and one hold for all footer mismatches beyond
 * FOOTER_HOLDS_MAX. Must be called after the last block. */
void file_checker_finish(struct file_checker *checker);
void file_checker_free(struct file_checker *checker);

#endif
