#include "rules/schema.h"
#include "cli/command.h"
#include "cli/output/print.h"

static enum status run_schema(const struct invocation *, struct error *)
{
    cJSON *schema = schema_create();
    print_json(schema);
    cJSON_Delete(schema);
    return STATUS_OK;
}

const struct command command_schema = {
    .name = "schema",
    .summary = "print the JSON Schema of rules files, for an editor",
    .examples = "rowcall schema > rules.schema.json",
    .usage = "",
    .description = "Add \"$schema\": \"rules.schema.json\" to a rules file, and an editor can "
                   "complete and describe its keys. rowcall-rules(5) also describes them.",
    .run = run_schema,
};
