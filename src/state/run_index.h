/* run_index.h - opens a stored run's index.db, and rebuilds a missing index from the stored
 * input. */
#ifndef ROWCALL_STATE_RUN_INDEX_H
#define ROWCALL_STATE_RUN_INDEX_H

#include "state/run.h"

/* Name of the file in the run directory that stores the SHA-256 of a rebuilt index.db. The file
 * exists only if the checksum differs from the receipt, for example after an SQLite upgrade. */
#define REBUILT_INDEX_CHECKSUM "index.rebuilt"

/* Opens the index of `run`, whose job must be complete. Without write access, a missing index is
 * rebuilt in a scratch directory. */
struct index *run_index_open(struct run *run, struct error *error);

/* Rebuilds the index.db of `record` if the file is missing. Returns false on failure and discards
 * the error; a later attempt to open the index reports the error. */
bool run_index_restore(struct workspace *workspace, const struct journal_run *record);

#endif
