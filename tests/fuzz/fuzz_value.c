/* The first input byte selects a type and its options, and the remaining bytes are a cell.
 * FUZZ_TYPE, if set, overrides the type. */
#include <stdlib.h>

#include "base/unicode.h"
#include "fuzz/fuzz.h"
#include "unit/values.h"

static size_t select_spec_index(size_t number)
{
    for (enum value_type type = 0; type < TYPE_COUNT; type++)
        if (str_equal(str_from_cstr(getenv("FUZZ_TYPE")), str_from_cstr(type_get_name(type))))
            return number - number % TYPE_COUNT + type;
    return number;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct str cell = {(const char *)data + 1, size - 1};
    struct value_spec spec = values_get_spec(select_spec_index(data[0] % values_count_specs()));
    struct error error;
    if (!unicode_is_valid(cell))
        return 0;
    if (!spec_prepare(&spec, &error))
        abort();
    struct value_reader *reader = value_reader_new(&spec);
    if (!values_check_invariants(&spec, reader, cell))
        abort();
    value_reader_free(reader);
    spec_release(&spec);
    return 0;
}
