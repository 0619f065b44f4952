/* fuzz.h - the entry point that each fuzz target defines. */
#ifndef ROWCALL_TESTS_FUZZ_H
#define ROWCALL_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Tests the `size` bytes at `data`. Returns 0, or aborts if an invariant is violated. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
