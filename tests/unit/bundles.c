#include "unit/bundles.h"

#include <stdlib.h>

char *bundles_convert_quotes(const char *text)
{
    char *json = mem_strdup(text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return json;
}

bool bundles_parse_rules_text(struct bundle *bundle, const char *text, struct error *error)
{
    char *json = bundles_convert_quotes(text);
    bool ok = bundle_load_text(bundle, "feed.json", str_from_cstr(json), error);
    free(json);
    return ok;
}

struct rules *bundles_compile_rules_text(const char *text, struct error *error)
{
    struct bundle bundle;
    if (!bundles_parse_rules_text(&bundle, text, error))
        return nullptr;
    struct rules *rules = rules_compile(&bundle, error);
    bundle_free(&bundle);
    return rules;
}
