/* Fuzzes json_source_transcode with the `size` bytes at `data`, without format detection. */
#include "formats/json/json_source.h"
#include "fuzz/fuzz.h"
#include "fuzz/transcoded.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_check_transcoded(&(struct input_format){.transcode = json_source_transcode},
                          (struct str){(const char *)data, size});
    return 0;
}
