/* selection.h - a bit set of selected list items, by index. A zeroed selection is empty. */
#ifndef ROWCALL_UI_WIDGETS_SELECTION_H
#define ROWCALL_UI_WIDGETS_SELECTION_H

#include "base/buf.h"

constexpr size_t SELECTION_END = SIZE_MAX;

struct selection {
    struct buf bits;
    size_t count;
};

bool selection_contains(const struct selection *selection, size_t index);
void selection_set_bit(struct selection *selection, size_t index, bool selected);
/* Returns the smallest index in `selection` that is at least `index`, or SELECTION_END if none. */
size_t selection_find_next_index(const struct selection *selection, size_t index);
/* Frees the memory of `selection`, and leaves it empty. */
void selection_clear(struct selection *selection);

#endif
