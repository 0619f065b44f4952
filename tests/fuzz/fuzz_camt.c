/* Fuzzes camt_transcode with the `size` bytes at `data`, without format detection. */
#include "formats/camt/camt.h"
#include "fuzz/fuzz.h"
#include "fuzz/statement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_check_statement(&(struct input_format){.transcode = camt_transcode},
                         (struct str){(const char *)data, size});
    return 0;
}
