#include "profile/layout/charset.h"

#include <uchardet/uchardet.h>
#include <utf8proc.h>

#include "base/dict.h"
#include "base/unicode.h"
#include "input/decode.h"
#include "value/pattern.h"

enum {
    CONFIDENT_BYTES = 40, /* minimum non-ASCII bytes, in distinct words, for a reliable result */
    CONFIDENT_WESTERN_BYTES = 4, /* the minimum if all spellings are Western */
    EXAMPLE_BYTES = 24,          /* context bytes on each side of an example's character */
    INVALID_WEIGHT = 10,         /* anomalies counted for one invalid character */
    /* Text is not Western if at least one in this many non-ASCII words matches
     * `foreign_spelling`. */
    FOREIGN_WORD_RATIO = 8,
    FIRST_NON_LATIN = 0x370,
    FIRST_LATIN_ADDITIONAL = 0x1E00,
    LAST_LATIN_ADDITIONAL = 0x1EFF
};

static const char western_encoding[] = "windows-1252";
static const char central_encoding[] = "windows-1250";
static const char cell_separators[] = ",;\t|\"\r\n";

/* Maps an encoding detected by uchardet to the code page that extends it. uchardet returns the
 * narrowest encoding for a sample, but later files may use the additional characters. */
static const struct encoding_superset {
    const char *detected;
    const char *code_page;
    bool is_superset; /* If false, some letters differ and `detected` may be correct. */
} encoding_supersets[] = {
    {"iso-8859-1", western_encoding, true},
    {"iso-8859-15", western_encoding, false},
    {"iso-8859-2", central_encoding, false},
    {"iso-8859-7", "windows-1253", false},
    {"iso-8859-9", "windows-1254", true},
    {"iso-8859-8", "windows-1255", true},
    {"iso-8859-13", "windows-1257", false},
    {"iso-8859-11", "cp874", true},
    {"tis-620", "cp874", true},
    {"shift_jis", "cp932", true},
    {"euc-kr", "cp949", true},
    {"big5", "cp950", true},
    {"uhc", "cp949", true},
};

/* Candidate encodings tried after uchardet's result. */
static const char *const common_encodings[] = {western_encoding, central_encoding, "windows-1254",
                                               "windows-1251",   "gb18030",        "cp932",
                                               "cp949",          "cp950",          "windows-1253",
                                               "windows-1255",   "windows-1256",   "iso-8859-2"};
/* Encodings that are rare, or decode almost any bytes. Tried only if the text is not Western. */
static const char *const rare_encodings[] = {"windows-1257", "macintosh", "cp850", "cp852"};

/* Matches a character sequence that does not occur in Western languages, and results from decoding
 * another Latin code page as Windows-1252. Each comment lists the correctly decoded letters. */
static const char foreign_spelling[] =
    "(?i)[ðþ]|(?<=\\pL)ý|ý\\pL"                                            /* đ ğ š, ţ ş ž, ı */
    "|[ìù]\\pL|ò(?:[aeouk]|sk)|eò\\b|aò\\b"                                /* ě, ů, ň */
    "|è(?!s?\\b|(?:[^\\Waeiouk]{1,3}|[gq]u)e)|[aiouí]è[eií]?k|[aouáí]è\\b" /* č */
    "|[aeiouyáéí]ø|ø[aiáí]|\\b[pt]øe|øe[bzp]"                              /* ř */
    "|[aeiou]æ|æ[aiu]"                                                     /* ć */
    "|ê(?:[bdgkz]|c[^h]|s\\pL)|\\pL{3}iê\\b"                               /* ę */
    "|ñ(?![aeiouáéíóú])"                                                   /* ń */
    "|õ(?!e)|û(?![tlrmn]|\\b)|ã(?![oes]|\\b)|[bcdtz]ã\\b|â\\b"             /* ő, ű, ă, ā */
    "|œ(?![uidl])|(?<![aeiouy])ï|\\pL{2}[^\\Waeiouy]ë\\b|ç(?![aouãõâôûúáó]|\\b)" /* ś ď ė ē */
    "|\\pL[º¹³¼¾¿£¥ª¯]\\pL|[£¯ªº¥¼¾]\\pL{3}|\\pL{3}[³¹¿¾]"                       /* ş ą ł ź ľ ż */
    "|\\pL[‚„†‡ˆ‰‹ƒ]|(?-i)\\p{Ll}[ŠŒŽŸ]"; /* DOS and Macintosh letters */
/* Matches a letter that is common in Central European text, and has the same byte in
 * Windows-1252. */
static const char central_letter[] = "(?i)[šžý]";

/* Returns the encoding that uchardet detects in `sample`. The result's `detected` and `code_page`
 * are "" if detection fails. */
static struct encoding_superset detect_encoding(struct arena *arena, struct str sample)
{
    uchardet_t detector = uchardet_new();
    if (uchardet_handle_data(detector, sample.ptr, sample.len) != 0)
        mem_handle_exhaustion();
    uchardet_data_end(detector);
    struct buf folded = {};
    unicode_add_folded_text(&folded, str_from_cstr(uchardet_get_charset(detector)));
    uchardet_delete(detector);
    const char *name = arena_consume_buf(arena, &folded);
    for (size_t i = 0; i < COUNT_OF(encoding_supersets); i++)
        if (strcmp(encoding_supersets[i].detected, name) == 0)
            return encoding_supersets[i];
    return (struct encoding_superset){name, name, true};
}

struct str charset_decode_text(struct arena *arena, struct str sample, const char *encoding)
{
    struct blob from = BLOB_EMPTY;
    struct blob to = BLOB_EMPTY;
    struct error ignored;
    bool ok = *encoding && blob_open(&from, nullptr, sample, &ignored) &&
              blob_create(&to, nullptr, &ignored) &&
              decode_text(&from, encoding, &to, "", &ignored) && blob_finish(&to, &ignored);
    struct str text = ok ? arena_copy_str(arena, to.bytes) : STR("");
    blob_close(&from);
    blob_close(&to);
    return text;
}

static bool is_letter(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_MN;
}

static bool is_ascii_letter(int32_t character)
{
    return character < 0x80 && is_letter(character);
}

/* Returns true if `character` is an undecodable byte, a control character or a private-use
 * character. */
static bool is_invalid_character(int32_t character)
{
    return character < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC ||
           utf8proc_category(character) == UTF8PROC_CATEGORY_CO;
}

static bool is_latin_character(int32_t character)
{
    return character < FIRST_NON_LATIN ||
           (character >= FIRST_LATIN_ADDITIONAL && character <= LAST_LATIN_ADDITIONAL);
}

/* Returns true if the non-ASCII character `current`, between `previous` and `next`, is typical of
 * text decoded from the wrong encoding. */
static bool is_misdecoded_character(int32_t previous, int32_t current, int32_t next)
{
    utf8proc_category_t category = utf8proc_category(current);
    if (!is_letter(current))
        return is_letter(previous) && is_letter(next) && category != UTF8PROC_CATEGORY_PF &&
               category != UTF8PROC_CATEGORY_PD && category != UTF8PROC_CATEGORY_ZS &&
               category != UTF8PROC_CATEGORY_SK && is_latin_character(previous);
    if (category == UTF8PROC_CATEGORY_LU && is_letter(previous) &&
        (utf8proc_islower(previous) || utf8proc_islower(next)))
        return true;
    if (is_latin_character(current))
        return previous >= 0x80 && next >= 0x80;
    /* A caseless letter may have one adjacent ASCII letter, as after a Latin abbreviation. */
    int ascii_neighbors = is_ascii_letter(previous) + is_ascii_letter(next);
    return ascii_neighbors >
           (category == UTF8PROC_CATEGORY_LO && !(previous >= 'a' && previous <= 'z'));
}

/* Returns true if the weighted count of invalid and misdecoded characters in `text` is less than a
 * quarter of the count of non-ASCII characters. */
static bool is_plausible_text(struct str text)
{
    size_t non_ascii_count = 0;
    size_t anomaly_count = 0;
    int32_t previous = ' ';
    for (int32_t current = ' ', next; current; previous = current, current = next) {
        next = text.len ? unicode_decode_character(&text) : 0;
        next = next || !text.len ? next : ' ';
        if (current >= 0 && current < 0x80)
            continue;
        non_ascii_count++;
        anomaly_count += is_invalid_character(current)
                             ? INVALID_WEIGHT
                             : is_misdecoded_character(previous, current, next);
    }
    return anomaly_count * 4 < non_ascii_count;
}

/* Adds each word of `text` that is not ASCII to `words`. */
static void collect_non_ascii_words(struct dict *words, struct str text)
{
    for (size_t start = 0, end; start < text.len; start = end + 1) {
        for (end = start; end < text.len && (unsigned char)text.ptr[end] >= 'A';)
            end++;
        if (!unicode_is_ascii(str_slice(text, start, end)))
            dict_add_key(words, str_slice(text, start, end));
    }
}

static size_t count_non_ascii_in_distinct_words(struct str sample)
{
    struct dict words = {};
    size_t count = 0;
    collect_non_ascii_words(&words, sample);
    LIST_EACH(word, words.keys)
        for (size_t i = 0; i < word->len; i++)
            count += (unsigned char)word->ptr[i] >= 0x80;
    dict_free(&words);
    return count;
}

/* Returns true if the pattern `source` matches at least one in FOREIGN_WORD_RATIO of the distinct
 * non-ASCII words of `text`. An undecodable word counts as a match. */
static bool has_frequent_match(struct str text, const char *source)
{
    struct error ignored;
    struct pattern *pattern = pattern_compile(source, false, &ignored);
    struct pattern_matcher *matcher = matcher_new();
    struct dict words = {};
    size_t match_count = 0;
    collect_non_ascii_words(&words, text);
    LIST_EACH(word, words.keys)
        match_count +=
            !unicode_is_valid(*word) || pattern_match(pattern, matcher, *word) == PATTERN_MATCH;
    bool is_frequent = match_count && match_count * FOREIGN_WORD_RATIO >= words.keys.count;
    dict_free(&words);
    matcher_free(matcher);
    pattern_free(pattern);
    return is_frequent;
}

static bool is_continuation_byte(char c)
{
    return (c & 0xC0) == 0x80;
}

/* Returns an excerpt of the cell of `text` that contains the first non-ASCII character after the
 * common prefix of `text` and `other`. */
static const char *extract_example(struct arena *arena, struct str text, struct str other)
{
    size_t index = 0;
    while (index < text.len && index < other.len && text.ptr[index] == other.ptr[index])
        index++;
    while (index < text.len && !(text.ptr[index] & 0x80))
        index++;
    size_t start = index;
    size_t end = index;
    while (start && !strchr(cell_separators, text.ptr[start - 1]) &&
           (index - start < EXAMPLE_BYTES || is_continuation_byte(text.ptr[start])))
        start--;
    while (end < text.len && !strchr(cell_separators, text.ptr[end]) &&
           (end - index < EXAMPLE_BYTES || is_continuation_byte(text.ptr[end])))
        end++;
    struct buf example = {};
    unicode_add_escaped_text(&example, str_slice(text, start, end));
    return arena_consume_buf(arena, &example);
}

struct charset_search {
    struct arena *arena;
    struct str sample;
    struct charset_guess guess;
    struct str texts[CHARSET_CANDIDATES_MAX]; /* the sample, decoded by each candidate */
};

/* Adds `encoding` to `search` if `search->sample` decodes to plausible text that differs from the
 * text of every earlier candidate. */
static void add_candidate(struct charset_search *search, const char *encoding)
{
    struct charset_guess *guess = &search->guess;
    if (guess->count == CHARSET_CANDIDATES_MAX)
        return;
    struct str text = charset_decode_text(search->arena, search->sample, encoding);
    for (size_t i = 0; i < guess->count; i++) {
        if (!str_equal(text, search->texts[i]))
            continue;
        /* Among code pages that yield the same `text`, prefer the most probable one for later
         * files. */
        if (encoding == western_encoding ||
            (encoding == central_encoding && guess->candidates[i].encoding == western_encoding &&
             has_frequent_match(text, central_letter)))
            guess->candidates[i].encoding = encoding;
        return;
    }
    if (is_plausible_text(text)) {
        search->texts[guess->count] = text;
        guess->candidates[guess->count++].encoding = encoding;
    }
}

struct charset_guess charset_detect(struct arena *arena, struct str sample)
{
    struct charset_search search = {.arena = arena, .sample = sample};
    struct charset_guess *guess = &search.guess;
    struct encoding_superset detected = detect_encoding(arena, sample);
    add_candidate(&search, detected.code_page);
    if (!detected.is_superset)
        add_candidate(&search, detected.detected);
    bool agrees_with_text = guess->count == 1;
    for (size_t i = 0; i < COUNT_OF(common_encodings); i++)
        add_candidate(&search, common_encodings[i]);
    bool is_western = guess->candidates[0].encoding == western_encoding;
    if (is_western && has_frequent_match(search.texts[0], foreign_spelling))
        is_western = agrees_with_text = false;
    for (size_t i = 0; !is_western && i < COUNT_OF(rare_encodings); i++)
        add_candidate(&search, rare_encodings[i]);
    guess->is_confident =
        agrees_with_text
            ? guess->count == 1 || is_western ||
                  count_non_ascii_in_distinct_words(sample) >= CONFIDENT_BYTES
            : is_western && (guess->count == 1 ||
                             count_non_ascii_in_distinct_words(sample) >= CONFIDENT_WESTERN_BYTES);
    if (!guess->count) {
        search.texts[0] = charset_decode_text(arena, sample, western_encoding);
        guess->candidates[guess->count++].encoding = western_encoding;
    }
    for (size_t i = 0; i < guess->count; i++)
        guess->candidates[i].example = extract_example(
            arena, search.texts[i], guess->is_confident ? STR("") : search.texts[!i]);
    return *guess;
}
