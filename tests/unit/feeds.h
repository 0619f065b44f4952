/* feeds.h - seeded random deliveries with defects, and jobs that clean them. */
#ifndef ROWCALL_TESTS_FEEDS_H
#define ROWCALL_TESTS_FEEDS_H

#include "pass/pass.h"
#include "unit/support.h"

/* Two generated CSV files in the working directory that contain invalid rows, and the rules and job
 * that clean the files. */
struct feed {
    struct job job;
    struct job_input inputs[2];
    struct rules *rules;
};

/* Initializes `feed` and writes its files, generated from `seed`. `dedupe` is the contents of the
 * rules' "dedupe" object, with ' instead of ". */
void feed_generate_files(struct feed *feed, uint64_t seed, const char *dedupe);
void feed_free(struct feed *feed);

#endif
