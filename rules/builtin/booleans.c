/* Written by generate.py from its own list; see README.md. */
/* clang-format off */
#include "value/builtin_tables.h"

const struct builtin_row table_booleans[] = {
    {"0", "false"},
    {"1", "true"},
    {"f", "false"},
    {"falsch", "false"},
    {"false", "false"},
    {"faux", "false"},
    {"ja", "true"},
    {"n", "false"},
    {"nee", "false"},
    {"nein", "false"},
    {"no", "false"},
    {"non", "false"},
    {"não", "false"},
    {"off", "false"},
    {"on", "true"},
    {"oui", "true"},
    {"si", "true"},
    {"sim", "true"},
    {"sí", "true"},
    {"t", "true"},
    {"true", "true"},
    {"vrai", "true"},
    {"wahr", "true"},
    {"y", "true"},
    {"yes", "true"},
};
const size_t table_booleans_count = COUNT_OF(table_booleans);
