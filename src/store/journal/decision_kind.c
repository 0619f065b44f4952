#include "store/journal/decision_kind.h"

static const struct decision_kind_info kinds[DECISION_KIND_COUNT] = {
    [DECISION_MAP] = {"map", DECISION_SCOPE_RULES, .needs_preview = true},
    [DECISION_UNMAP] = {"unmap", DECISION_SCOPE_RULES, .needs_preview = true},
    [DECISION_SET] = {"set", DECISION_SCOPE_RULES, .sets_key = true, .needs_preview = true},
    [DECISION_UNSET] = {"unset", DECISION_SCOPE_RULES, .sets_key = true, .needs_preview = true},
    [DECISION_DROP_ALWAYS] = {"drop-always", DECISION_SCOPE_RULES, .needs_note = true,
                              .needs_preview = true},
    [DECISION_EXAMPLE] = {"example", DECISION_SCOPE_RULES, .needs_preview = true},
    [DECISION_FIX] = {"fix", DECISION_SCOPE_ROWS, ROW_FIX, .needs_preview = true},
    [DECISION_REPAIR] = {"repair", DECISION_SCOPE_ROWS, ROW_FIX, .needs_note = true},
    [DECISION_DROP] = {"drop", DECISION_SCOPE_ROWS, ROW_DROP, .needs_note = true},
    [DECISION_WAIVE] = {"waive", DECISION_SCOPE_ROWS, ROW_WAIVE, .needs_note = true,
                        .needs_preview = true},
    [DECISION_PREFER] = {"prefer", DECISION_SCOPE_ROWS, .row_action = ROW_PREFER},
    [DECISION_SAME] = {"same", DECISION_SCOPE_ROWS, .row_action = ROW_SAME},
    [DECISION_DISTINCT] = {"distinct", DECISION_SCOPE_ROWS, .row_action = ROW_DISTINCT},
    [DECISION_PUBLISH] = {"publish", DECISION_SCOPE_DELIVERY, .needs_note = true,
                          .needs_approval = true},
    [DECISION_DISMISS] = {"dismiss", DECISION_SCOPE_DELIVERY, .needs_note = true},
    [DECISION_UNDO] = {.name = "undo", .scope = DECISION_SCOPE_DECISION},
    [DECISION_POLICY] = {.name = "policy", .scope = DECISION_SCOPE_REQUEST},
    [DECISION_REOPEN] = {.name = "reopen", .scope = DECISION_SCOPE_REQUEST},
    [DECISION_RERUN] = {.name = "rerun", .scope = DECISION_SCOPE_REQUEST},
};

const struct decision_kind_info *decision_get_kind_info(enum decision_kind kind)
{
    return &kinds[kind];
}
