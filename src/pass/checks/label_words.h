/* label_words.h - recognizes the words of column names, section titles and placeholders. */
#ifndef ROWCALL_PASS_CHECKS_LABEL_WORDS_H
#define ROWCALL_PASS_CHECKS_LABEL_WORDS_H

#include "base/str.h"

enum name_match {
    NAME_MATCH_NONE,
    NAME_MATCH_PARTIAL, /* one word is a keyword, as in the column name "Mexico City" */
    NAME_MATCH_EXACT,   /* all words are, or a column name has an underscore */
};

enum name_match label_match_column_name(struct str text);
/* Returns true if `text` starts with a word that is frequent in column names. The function is fast
 * enough to call for every row. */
bool label_starts_with_column_word(struct str text);
/* Returns true if `text` stands for a missing value, such as "n/a". */
bool label_is_placeholder(struct str text);
/* Matches `text` with titles of rows that are not booked: "Pending payments" matches exactly. */
enum name_match label_match_unbooked_title(struct str text);

#endif
