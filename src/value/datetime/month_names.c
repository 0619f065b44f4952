#include "value/datetime/month_names.h"

#include <utf8proc.h>

#include "base/unicode.h"

enum {
    NAME_BYTES = 24,
    CHARACTER_BYTES = 4
};

/* Croatian, Czech and Polish are omitted: a name such as "listopad" is ambiguous among them. */
static const char *const names[] = {
    " januar jänner jän janvier janv enero ene janeiro gennaio gen januari ianuarie ian ocak oca "
    "января янв ",
    " februar février fevrier févr fevr fév fev febrero fevereiro febbraio februari februarie "
    "şubat şub февраля фев февр ",
    " märz maerz mär mrz mars marzo março maart mrt marts martie mart maret марта мар ",
    " avril avr abril abr aprile aprilie nisan nis апреля апр ",
    " mai mayo maio maggio mag mei maj mayıs мая май ",
    " juni juin junio junho giugno giu iunie iun haziran haz июня июн ",
    " juli juillet juil julio julho luglio lug iulie iul temmuz tem июля июл ",
    " août aout aoû agosto ago augustus augusti ağustos ağu agustus agu agt августа авг ",
    " septembre septiembre setiembre setembro settembre set septembrie eylül eyl сентября сен "
    "сент ",
    " oktober okt octobre octubre outubro out ottobre ott octombrie ekim eki октября окт ",
    " novembre noviembre novembro noiembrie noi kasım kas ноября ноя нояб ",
    " dezember dez décembre decembre déc diciembre dic dezembro dicembre desember des decembrie "
    "aralık ara декабря дек ",
};

bool month_names_consume_name(struct text_cursor *cursor, int *month)
{
    char needle[NAME_BYTES + CHARACTER_BYTES + 2] = " ";
    size_t len = 1;
    for (struct str rest = cursor_get_remaining_text(cursor); rest.len && len < NAME_BYTES;
         cursor->position = rest.ptr) {
        int32_t letter = utf8proc_tolower(unicode_decode_character(&rest));
        if (letter < 0 || utf8proc_category(letter) != UTF8PROC_CATEGORY_LL)
            break;
        len += (size_t)utf8proc_encode_char(letter, (utf8proc_uint8_t *)needle + len);
    }
    needle[len] = ' ';
    for (*month = 1; *month <= (int)COUNT_OF(names); ++*month)
        if (strstr(names[*month - 1], needle))
            return true;
    return false;
}
