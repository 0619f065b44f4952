#include "state/report_entry.h"

#include <string.h>

struct hold report_entry_get_hold(const struct run *run, const struct report_hold *entry)
{
    struct row_location location = {0, (uint32_t)entry->line};
    for (uint32_t file = 0; file < run->job.input_count; file++)
        if (strcmp(run->job.inputs[file].name, entry->file) == 0)
            location.file = file;
    return (struct hold){.kind = entry->kind,
                         .key = entry->key,
                         .column = entry->column,
                         .location = location,
                         .message = entry->message,
                         .advice = entry->advice};
}
