/* category.c - the category type: one of a list of values, written in the list's spelling. */
#include <stdlib.h>

#include "base/unicode.h"
#include "value/builtin.h"
#include "value/currency.h"
#include "value/trim.h"
#include "value/type.h"

/* Adds `text` to `spellings` unless a case variant is present. `text` must outlive `spellings`. */
static void add_spelling(struct spelling_set *spellings, struct str text, struct buf *scratch)
{
    scratch->len = 0;
    unicode_add_folded_text(scratch, text);
    if (dict_add_key(&spellings->folded, buf_get_str(scratch)) == spellings->first.count)
        *LIST_ADD(spellings->first) = text;
}

static const struct str *find_spelling(const struct spelling_set *spellings, struct str folded)
{
    size_t number = dict_find_key(&spellings->folded, folded);
    return number == DICT_ABSENT ? nullptr : &spellings->first.items[number];
}

static void free_spellings(struct spelling_set *spellings)
{
    dict_free(&spellings->folded);
    free(spellings->first.items);
}

bool category_prepare(const struct value_spec *spec, struct prepared_spec *prepared, struct error *)
{
    struct buf scratch = {};
    struct dict *exact = &prepared->exact_values;
    for (size_t i = 0; i < spec->values.count; i++) {
        size_t number =
            dict_add_key(exact, trim_text(str_from_cstr(spec->values.items[i]), &scratch));
        add_spelling(&prepared->values, exact->keys.items[number], &scratch);
    }
    for (size_t i = 0; spec->map && i < spec->map->rows.count; i++)
        add_spelling(&prepared->targets, spec->map->rows.items[i].to, &scratch);
    buf_free(&scratch);
    return true;
}

void category_release(struct prepared_spec *prepared)
{
    dict_free(&prepared->exact_values);
    free_spellings(&prepared->values);
    free_spellings(&prepared->targets);
}

static struct str find_listed_spelling(struct value_reader *reader, struct str text, bool mapped)
{
    const struct prepared_spec *prepared = reader->prepared;
    size_t exact = dict_find_key(&prepared->exact_values, text);
    if (exact != DICT_ABSENT)
        return prepared->exact_values.keys.items[exact];
    if (currency_is_pence(text))
        return mapped ? STR("GBp") : STR("");
    struct str folded = reader_fold_case(reader, text);
    const struct str *listed = find_spelling(&prepared->values, folded);
    const char *code = listed ? nullptr : builtin_find_code(reader->spec->builtin, folded);
    /* If `gives_factor` is set, an unmapped cell must not match `targets`, because the cell would
     * have no factor. */
    if (!listed && !code && (mapped || !reader->spec->gives_factor))
        listed = find_spelling(&prepared->targets, folded);
    return listed ? *listed : str_from_cstr(code);
}

static bool needs_no_quotes(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.ptr[i] < ' ' || text.ptr[i] == ',' || text.ptr[i] == '"')
            return false;
    return true;
}

enum reason category_read(struct value_reader *reader, struct str text,
                          const struct value_context *, struct value *value)
{
    value->text = find_listed_spelling(reader, text, value->flags & VALUE_MAPPED);
    if (needs_no_quotes(value->text))
        value->flags |= VALUE_NEEDS_NO_QUOTING;
    const struct currency *currency =
        reader->spec->gives_scale ? currency_find(value->text) : nullptr;
    if (currency && currency->digits != MONEY_SCALE)
        value->flags |= VALUE_CHANGES_SCALE;
    return value->text.len ? REASON_NONE : REASON_UNMAPPED;
}
