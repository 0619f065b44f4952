#include "similarity/keywords.h"

#include <pthread.h>

#include "base/dict.h"
#include "similarity/tokenized_text.h"
#include "value/builtin.h"

/* Every word of every text is looked up, by a hash that is already computed. A dict would hash it
 * again and probe more slots, which makes clustering of free text over 5% slower. */
enum {
    KEYWORD_SLOT_BITS = 10, /* the table is sparse, so that most lookups end at the first slot */
    KEYWORD_SLOT_COUNT = 1 << KEYWORD_SLOT_BITS,
};

/* Each word of a list ends with a space. */
static const struct {
    enum keyword_flag flag;
    const char *words;
} keyword_lists[] = {
    {KEYWORD_STOP_WORD, "and the of und "},
    {KEYWORD_ORDER_SENSITIVE, "to from per not non "},
    {KEYWORD_NEGATION, "no not non never without "},
    {KEYWORD_NAME_MODIFIER,
     "new old north south east west northern southern eastern western upper lower "},
    {KEYWORD_EXCLUSION, "except excluding excl "},
    {KEYWORD_LEGAL_FORM_PREFIX, "limited "},
};

/* The spellings of each legal form, without internal spaces. */
static const char *const legal_forms[] = {
    "inc incorporated ",
    "corp corporation ",
    "llc limitedliabilitycompany ",
    "ltd limited ",
    "llp ",
    "lp limitedpartnership ",
    "plc ",
    "co company ",
    "pty pvt pte ",
    "gmbh ",
    "ag ",
    "kg ",
    "sa ",
    "sarl ",
    "srl ",
    "bv ",
    "nv ",
    "oy ",
};

/* Written once, by build_keyword_tables. */
static struct {
    uint64_t hashes[KEYWORD_SLOT_COUNT]; /* an open-addressing hash table; 0 for an empty slot */
    struct keyword keywords[KEYWORD_SLOT_COUNT];
    struct dict names;          /* of countries and currencies */
    LIST(uint64_t) code_hashes; /* by index in `names` */
} keyword_tables;
static pthread_once_t keyword_tables_once = PTHREAD_ONCE_INIT;

static size_t find_keyword_slot(uint64_t hash)
{
    size_t slot = hash >> (64 - KEYWORD_SLOT_BITS);
    while (keyword_tables.hashes[slot] && keyword_tables.hashes[slot] != hash)
        slot = (slot + 1) % KEYWORD_SLOT_COUNT;
    return slot;
}

static void add_keywords(const char *words, struct keyword keyword)
{
    int32_t letters[TOKENIZED_CHARACTERS_MAX];
    for (size_t len = 0; *words; words++) {
        if (*words != ' ') {
            letters[len++] = (unsigned char)*words;
            continue;
        }
        uint64_t hash = letters_compute_hash((struct letter_span){letters, len});
        size_t slot = find_keyword_slot(hash);
        keyword_tables.hashes[slot] = hash;
        keyword_tables.keywords[slot].flags |= keyword.flags;
        keyword_tables.keywords[slot].legal_form |= keyword.legal_form;
        len = 0;
    }
}

static void add_builtin_names(enum builtin_kind builtin)
{
    struct builtin_table table = builtin_get_table(builtin);
    for (const struct builtin_row *row = table.rows; row < table.rows + table.count; row++)
        if (dict_add_key(&keyword_tables.names, str_from_cstr(row->spelling)) ==
            keyword_tables.code_hashes.count)
            *LIST_ADD(keyword_tables.code_hashes) = str_hash(str_from_cstr(row->code));
}

static void build_keyword_tables(void)
{
    for (size_t i = 0; i < COUNT_OF(keyword_lists); i++)
        add_keywords(keyword_lists[i].words,
                     (struct keyword){.flags = (uint8_t)keyword_lists[i].flag});
    for (size_t i = 0; i < COUNT_OF(legal_forms); i++)
        add_keywords(legal_forms[i], (struct keyword){.legal_form = (uint8_t)(i + 1)});
    add_builtin_names(BUILTIN_COUNTRIES);
    add_builtin_names(BUILTIN_CURRENCIES);
}

struct keyword keywords_find_word(uint64_t hash)
{
    pthread_once(&keyword_tables_once, build_keyword_tables);
    return keyword_tables.keywords[find_keyword_slot(hash)];
}

uint64_t keywords_find_code_hash(struct str folded)
{
    pthread_once(&keyword_tables_once, build_keyword_tables);
    size_t index = dict_find_key(&keyword_tables.names, folded);
    return index == DICT_ABSENT ? 0 : keyword_tables.code_hashes.items[index];
}
