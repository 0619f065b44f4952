/* Fuzzes html_transcode with the `size` bytes at `data`, without format detection. */
#include "formats/markup/html.h"
#include "fuzz/fuzz.h"
#include "fuzz/transcoded.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_check_transcoded(&(struct input_format){.transcode = html_transcode},
                          (struct str){(const char *)data, size});
    return 0;
}
