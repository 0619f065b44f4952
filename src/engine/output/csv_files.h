/* csv_files.h - a run's three CSV files. clean.csv is hashed as it is written. */
#ifndef ROWCALL_ENGINE_OUTPUT_CSV_FILES_H
#define ROWCALL_ENGINE_OUTPUT_CSV_FILES_H

#include "engine/plan/plan.h"
#include "engine/stats/pass_stats.h"

/* The open files, indexed by fate. Zero-initialize before use. */
struct csv_files {
    struct csv_output_file {
        char *path;
        int fd;
    } files[ROW_FATE_COUNT];
    struct digest *digest;
};

/* Creates the three CSV files in `directory` and writes the headers of `plan`. */
bool csv_files_open(struct csv_files *csv_files, const struct plan *plan, const char *directory,
                    struct error *error);
/* csv_files_hash_lines and csv_files_write_lines must receive the same `lines`, and may run
 * concurrently. */
void csv_files_hash_lines(struct csv_files *csv_files, const struct buf lines[ROW_FATE_COUNT]);
bool csv_files_write_lines(struct csv_files *csv_files, const struct buf lines[ROW_FATE_COUNT],
                           struct error *error);
/* Syncs and closes `csv_files`, and stores the checksum of clean.csv in `stats`. */
bool csv_files_finish(struct csv_files *csv_files, struct pass_stats *stats, struct error *error);
/* Stores the checksums of the two reject files in `directory` in `stats`. This is not part of the
 * pass, so that a caller can overlap it with work that needs only one thread. */
bool csv_files_hash_rejects(const char *directory, struct pass_stats *stats, struct error *error);
/* Deletes the files of `csv_files`, if it was opened. */
bool csv_files_remove(const struct csv_files *csv_files, struct error *error);
void csv_files_free(struct csv_files *csv_files);

#endif
