/* two_row_header.h - detects a header that spans two rows. */
#ifndef ROWCALL_PROFILE_LAYOUT_TWO_ROW_HEADER_H
#define ROWCALL_PROFILE_LAYOUT_TWO_ROW_HEADER_H

#include "profile/layout/head_sample.h"

/* Extends the selected header of `head` by the row above or below it, if both name the columns. */
void two_row_header_detect(struct head_sample *head);

#endif
