#include "ui/term/keys.h"

#include <curses.h>

#define FN(name) FUNCTION_KEY(KEY_##name)

static const struct key_binding bindings[ACTION_COUNT] = {
    [ACTION_UP] = {{FN(UP), 'k'}, "Up", "Move up"},
    [ACTION_DOWN] = {{FN(DOWN), 'j'}, "Down", "Move down"},
    [ACTION_PAGE_UP] = {{FN(PPAGE)}, "Page up", "Move up a page"},
    [ACTION_PAGE_DOWN] = {{FN(NPAGE)}, "Page down", "Move down a page"},
    [ACTION_FIRST] = {{FN(HOME), 'g'}, "First", "Go to the first line"},
    [ACTION_LAST] = {{FN(END), 'G'}, "Last", "Go to the last line"},
    [ACTION_LEFT] = {{FN(LEFT), 'h'}, "Left", "Move left, or go to the previous tab"},
    [ACTION_RIGHT] = {{FN(RIGHT), 'l'}, "Right", "Move right, or go to the next tab"},
    [ACTION_NEXT_TAB] = {{'\t'}, "Next tab", "Go to the next tab; 1 to 9 select a tab directly"},
    [ACTION_PREVIOUS_TAB] = {{FN(BTAB)}, "Previous tab", "Go to the previous tab"},
    [ACTION_OPEN] = {{'\r'}, "Open", "Open this line"},
    [ACTION_BACK] = {{ESCAPE_KEY}, "Back", "Clear the marks, search or filter, or go back"},
    [ACTION_ACCEPT] = {{'a'}, "Accept", "Accept the suggestion and go to the next line"},
    [ACTION_SHOW_OPTIONS] = {{'o'}, "Options", "List all suggestions with their effects"},
    [ACTION_MAP] = {{'m'}, "Map", "Map this value, or the marked values, to another"},
    [ACTION_EDIT] = {{'e'}, "Edit", "Edit a cell or line, and check the new value"},
    [ACTION_DROP] = {{'d'}, "Drop", "Drop these rows, in this delivery or always"},
    [ACTION_WAIVE] = {{'w'}, "Waive", "Waive a range, pattern or check for these rows"},
    [ACTION_PREFER] = {{'p'}, "Prefer", "Keep this row instead of its duplicates"},
    [ACTION_PUBLISH] = {{'P'}, "Publish", "Publish a held run despite its holds"},
    [ACTION_EDIT_SETTING] = {{'='}, "Setting", "Change a setting of the rules, such as a maximum"},
    [ACTION_CATEGORIZE] = {{'n'}, "Categorize", "Start a category column from this text column"},
    [ACTION_EXAMPLE] = {{'E'}, "Example", "Record this cell and its result as an example"},
    [ACTION_SELECT] = {{' '}, "Mark", "Mark or unmark this line, to decide several at once"},
    [ACTION_SELECT_ALL] = {{'*', CONTROL_KEY('A')}, "Mark all", "Mark or unmark all listed lines"},
    [ACTION_SEARCH] = {{'/', CONTROL_KEY('F')}, "Search", "Search the list for text"},
    [ACTION_FILTER] = {{'f'}, "Filter", "Filter the list"},
    [ACTION_SORT] = {{'s'}, "Sort", "Change the sort order"},
    [ACTION_REGROUP] = {{'b'}, "Group by", "Change how the lines are grouped"},
    [ACTION_LIST_ROWS] = {{'L'}, "List rows", "List all rows of this tab, one by one"},
    [ACTION_KEEP_LIKE] = {{'+'}, "Like this", "List only the rows that have this cell's value"},
    [ACTION_EXCLUDE_LIKE] = {{'-'}, "Unlike this", "List only the rows that have another value"},
    [ACTION_TOTALS] = {{'t'}, "Totals", "Total the listed rows by a column or by month"},
    [ACTION_PROFILE] = {{'i'},
                        "Profile",
                        "Show this column's range, histogram and commonest values"},
    [ACTION_ALL_DELIVERIES] = {{'A'},
                               "All deliveries",
                               "Switch between this delivery and all deliveries"},
    [ACTION_SAVE] = {{'S'}, "Save", "Save this list as a CSV file"},
    [ACTION_COPY] = {{'y'}, "Copy", "Copy this cell to the clipboard"},
    [ACTION_HIDE_COLUMN] = {{'H'}, "Hide", "Hide this column"},
    [ACTION_PIN_COLUMN] = {{'!'}, "Pin", "Pin this column to the left edge, or unpin it"},
    [ACTION_WIDEN_COLUMN] = {{'>'}, "Widen", "Widen this column"},
    [ACTION_NARROW_COLUMN] = {{'<'}, "Narrow", "Narrow this column"},
    [ACTION_COLUMNS] = {{'C'}, "Columns", "Go to a column, show a hidden one, or reset the layout"},
    [ACTION_COMPARE] = {{'c'}, "Compare", "Compare this row with its duplicate"},
    [ACTION_FIND_NEAR] = {{'~'}, "Near", "Find rows that are nearly the same"},
    [ACTION_FIND_PAYMENTS] = {{'$'}, "Paid twice", "Find payments that may have been made twice"},
    [ACTION_SAME] = {{'Y'}, "Same", "These rows are the same thing: keep one"},
    [ACTION_DISTINCT] = {{'N'}, "Distinct", "These rows are not duplicates: keep all"},
    [ACTION_SKIP] = {{'.'}, "Skip", "Leave this group unanswered, and go to the next"},
    [ACTION_SPOT_CHECK] = {{'x'}, "Spot check", "Open a clean row, chosen at random"},
    [ACTION_RAW] = {{'v'}, "Raw", "Show this row in the original file"},
    [ACTION_GO_TO] = {{':', CONTROL_KEY('G')}, "Go to", "Go to any line of any input file"},
    [ACTION_REJECT] = {{'X'}, "Reject", "Reject another account's decisions, with a note"},
    [ACTION_SET_POLICY] = {{'%'}, "Policy", "Set the amount above which a second account approves"},
    [ACTION_CLOSE_PERIOD] = {{'K'}, "Close", "Close this delivery and all earlier ones"},
    [ACTION_REOPEN_PERIOD] = {{'O'}, "Reopen", "Reopen the newest closed period"},
    [ACTION_UNDO] = {{'u'}, "Undo", "Undo your most recent decision"},
    [ACTION_REDO] = {{'U', CONTROL_KEY('Y')}, "Redo", "Redo the decision that you last undid"},
    [ACTION_REPLAY] = {{'r'}, "Replay", "Preview your pending decisions, then apply them"},
    [ACTION_EXPORT] = {{'W'}, "Export", "Write a workbook, a web page or an audit pack"},
    [ACTION_IMPORT] = {{'I'}, "Import", "Import the corrections in an exported workbook"},
    [ACTION_PALETTE] = {{CONTROL_KEY('P'), ';'},
                        "Commands",
                        "Find any command by name, and run it"},
    [ACTION_HELP] = {{'?', FN(F(1))}, "Help", "Show the keys"},
    [ACTION_QUIT] = {{'q', CONTROL_KEY('C')}, "Quit", "Quit; every decision is already saved"},
};

static const struct {
    int key;
    const char *name;
} key_names[] = {
    {FN(UP), "↑"},       {FN(DOWN), "↓"},         {FN(LEFT), "←"},    {FN(RIGHT), "→"},
    {FN(PPAGE), "PgUp"}, {FN(NPAGE), "PgDn"},     {FN(HOME), "Home"}, {FN(END), "End"},
    {'\t', "Tab"},       {FN(BTAB), "Shift-Tab"}, {'\r', "Enter"},    {ESCAPE_KEY, "Esc"},
    {' ', "Space"},      {FN(F(1)), "F1"},
};

const struct key_binding *keys_get_binding(enum action action)
{
    return &bindings[action];
}

enum action keys_find_action(int key)
{
    for (enum action action = ACTION_NONE; key && action < ACTION_COUNT; action++)
        for (size_t i = 0; i < BINDING_KEYS_MAX; i++)
            if (bindings[action].keys[i] == key)
                return action;
    return ACTION_NONE;
}

void keys_format_name(struct buf *out, int key)
{
    for (size_t i = 0; i < COUNT_OF(key_names); i++) {
        if (key_names[i].key == key) {
            buf_add_cstr(out, key_names[i].name);
            return;
        }
    }
    if (key < ' ')
        buf_printf(out, "Ctrl-%c", '@' + key);
    else
        buf_add_char(out, (char)key);
}

void keys_format_action_keys(struct buf *out, enum action action)
{
    const int *keys = bindings[action].keys;
    for (size_t i = 0; i < BINDING_KEYS_MAX && keys[i]; i++) {
        if (i)
            buf_add_char(out, ' ');
        keys_format_name(out, keys[i]);
    }
}
