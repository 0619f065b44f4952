#include "ui/widgets/selection.h"

#include <limits.h>

bool selection_contains(const struct selection *selection, size_t index)
{
    return index / CHAR_BIT < selection->bits.len &&
           (unsigned char)selection->bits.ptr[index / CHAR_BIT] >> index % CHAR_BIT & 1;
}

void selection_set_bit(struct selection *selection, size_t index, bool selected)
{
    if (selection_contains(selection, index) == selected)
        return;
    while (selection->bits.len <= index / CHAR_BIT)
        buf_add_char(&selection->bits, 0);
    char *byte = &selection->bits.ptr[index / CHAR_BIT];
    *byte = (char)(*byte ^ 1 << index % CHAR_BIT);
    selection->count = selected ? selection->count + 1 : selection->count - 1;
}

size_t selection_find_next_index(const struct selection *selection, size_t index)
{
    for (; index / CHAR_BIT < selection->bits.len; index++)
        if (selection_contains(selection, index))
            return index;
    return SELECTION_END;
}

void selection_clear(struct selection *selection)
{
    buf_free(&selection->bits);
    *selection = (struct selection){};
}
