#include "pass/checks/label_words.h"

#include <pthread.h>

enum {
    WORD_BYTES_MAX = 24,
    TITLE_BYTES_MAX = 48,
    LETTER_BITS = 5,
    LETTER_MASK = (1 << LETTER_BITS) - 1,
    PREFIX_HASH_COUNT = 1 << 3 * LETTER_BITS
};

/* Keywords that are frequent in column names, each enclosed in spaces. */
static const char column_words[] =
    " account address amount balance category city client code color colour comment"
    " company cost count country currency customer date day department description destination"
    " details email fee gift guest host id item key kind label location manager meeting memo"
    " month name note number organisation organization owner party payee period person phone"
    " price product project purpose qty quantity rate reason ref reference region role sku"
    " status subject supplier team title type unit value vendor year"
    " action activity agent author brand class contact donor employee event group level"
    " merchant minister model office origin outcome position priority recipient result sender"
    " service size source state task topic user venue"
    " anzahl artikel beschreibung betrag datum konto menge ort preis"
    " adresse libellé montant nom prix produit ville"
    " cantidad ciudad concepto fecha importe nombre precio producto"
    " data descrizione importo nome valor bedrag naam omschrijving ";

/* Placeholders for a missing value in a data row, each enclosed in spaces. */
static const char placeholder_words[] =
    " n/a na nan nil none null missing pending tba tbd unknown ";

static const char connecting_words[] = " by first for last no of to ";

static const char unbooked_words[] =
    " pending scheduled upcoming planned forecast projected budgeted declined failed"
    " rejected cancelled canceled uncleared unposted vorgemerkte geplante attente pendientes ";

static const char entry_words[] =
    " transactions payments items entries charges transfers orders umsätze ";

/* Indexed by hash_prefix: a mask with the bit of each length that such a word of `column_words`
 * has, in the singular or plural. */
static uint32_t word_lengths[PREFIX_HASH_COUNT];

/* Returns true if the space-separated `words` contain `word`, ignoring ASCII case. */
static bool contains_keyword(const char *words, struct str word)
{
    char needle[WORD_BYTES_MAX + 3] = " ";
    if (!word.len || word.len > WORD_BYTES_MAX)
        return false;
    for (size_t i = 0; i < word.len; i++)
        needle[i + 1] = ascii_lower(word.ptr[i]);
    needle[word.len + 1] = ' ';
    return strstr(words, needle) != nullptr;
}

/* Removes the leading letters from `*text`, with the byte that follows, and returns the letters. */
static inline struct str pop_word(struct str *text)
{
    size_t length = 0;
    while (length < text->len && (ascii_is_letter(text->ptr[length]) || text->ptr[length] & 0x80))
        length++;
    struct str word = str_slice(*text, 0, length);
    *text = str_slice(*text, length + (length < text->len), text->len);
    return word;
}

static bool is_column_word(struct str word)
{
    bool is_plural = word.len && ascii_lower(word.ptr[word.len - 1]) == 's';
    return contains_keyword(column_words, word) ||
           (is_plural && contains_keyword(column_words, str_slice(word, 0, word.len - 1)));
}

static bool is_unbooked_word(struct str word)
{
    return contains_keyword(unbooked_words, word);
}

/* Matches the words of `text` with `is_keyword`. The `neutral_words` do not prevent an exact match.
 */
static enum name_match match_words(struct str text, bool (*is_keyword)(struct str word),
                                   const char *neutral_words)
{
    bool has_keyword = false;
    bool has_other_word = false;
    while (text.len && !(has_keyword && has_other_word)) {
        struct str word = pop_word(&text);
        bool is_match = is_keyword(word);
        has_keyword |= is_match;
        has_other_word |= word.len && !is_match && !contains_keyword(neutral_words, word);
    }
    return !has_keyword ? NAME_MATCH_NONE : has_other_word ? NAME_MATCH_PARTIAL : NAME_MATCH_EXACT;
}

enum name_match label_match_column_name(struct str text)
{
    return text.len && memchr(text.ptr, '_', text.len)
               ? NAME_MATCH_EXACT
               : match_words(text, is_column_word, connecting_words);
}

/* Returns a case-insensitive hash of the first 3 bytes of `text`, which has at least 2. A third
 * byte that is not an ASCII letter is ignored. */
static size_t hash_prefix(struct str text)
{
    size_t third = text.len > 2 && ascii_is_letter(text.ptr[2]) ? text.ptr[2] & LETTER_MASK : 0;
    return ((size_t)(text.ptr[0] & LETTER_MASK) << LETTER_BITS |
            (size_t)(text.ptr[1] & LETTER_MASK))
               << LETTER_BITS |
           third;
}

static void index_word_lengths(void)
{
    for (struct str rest = str_from_cstr(&column_words[1]); rest.len;) {
        struct str word = pop_word(&rest);
        word_lengths[hash_prefix(word)] |= 3U << word.len;
    }
}

bool label_starts_with_column_word(struct str text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_word_lengths);
    uint32_t lengths = text.len < 2 ? 0 : word_lengths[hash_prefix(text)];
    if (!lengths)
        return false;
    struct str word = pop_word(&text);
    return word.len <= WORD_BYTES_MAX && lengths >> word.len & 1 && is_column_word(word);
}

bool label_is_placeholder(struct str text)
{
    return contains_keyword(placeholder_words, text);
}

enum name_match label_match_unbooked_title(struct str text)
{
    return text.len > TITLE_BYTES_MAX ? NAME_MATCH_NONE
                                      : match_words(text, is_unbooked_word, entry_words);
}
