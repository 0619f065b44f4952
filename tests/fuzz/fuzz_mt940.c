/* Fuzzes mt940_transcode with the `size` bytes at `data`, without format detection. */
#include "formats/mt940/mt940.h"
#include "fuzz/fuzz.h"
#include "fuzz/statement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_check_statement(&(struct input_format){.transcode = mt940_transcode},
                         (struct str){(const char *)data, size});
    return 0;
}
