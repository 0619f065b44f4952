#include "balance/extents.h"

#include <stdlib.h>

#include "base/dict.h"

/* The days of one chain in which a segment can overlap, precede or follow a segment of the job. */
struct chain_window {
    uint32_t first_day, last_day; /* of the job's segments */
    uint32_t previous_day;        /* the latest `last_day` before `first_day`; see balance.c */
    uint32_t next_day;            /* the earliest `first_day` after `last_day` */
    /* One segment without balances changes how the whole chain is matched. These are set once such
     * a segment outside the window is selected. */
    bool lacks_balance, lacks_row_balances;
};

struct chain_windows {
    struct dict chain_keys;
    LIST(struct chain_window) list; /* indexed like `chain_keys` */
};

static void add_own_extent(struct chain_windows *windows, const struct segment_extent *extent)
{
    size_t index = dict_add_key(&windows->chain_keys, extent->chain_key);
    if (index == windows->list.count)
        *LIST_ADD(windows->list) =
            (struct chain_window){.first_day = UINT32_MAX, .next_day = UINT32_MAX};
    struct chain_window *window = &windows->list.items[index];
    if (extent->first_day < window->first_day)
        window->first_day = extent->first_day;
    if (extent->last_day > window->last_day)
        window->last_day = extent->last_day;
}

static struct chain_window *find_window(const struct chain_windows *windows,
                                        const struct segment_extent *extent)
{
    size_t index = dict_find_key(&windows->chain_keys, extent->chain_key);
    return index == DICT_ABSENT ? nullptr : &windows->list.items[index];
}

static void narrow_window(struct chain_window *window, const struct segment_extent *extent)
{
    if (!window || !extent->has_balance)
        return;
    if (extent->last_day < window->first_day && extent->last_day > window->previous_day)
        window->previous_day = extent->last_day;
    if (extent->first_day > window->last_day && extent->first_day < window->next_day)
        window->next_day = extent->first_day;
}

/* Sets `*flag`, and returns whether it was clear. */
static bool set_flag_once(bool *flag)
{
    bool was_set = *flag;
    *flag = true;
    return !was_set;
}

static bool select_extent(struct chain_window *window, const struct segment_extent *extent)
{
    if (!window)
        return false;
    if (!extent->has_balance)
        return set_flag_once(&window->lacks_balance);
    if (extent->first_day > window->next_day)
        return !extent->has_row_balances && set_flag_once(&window->lacks_row_balances);
    return extent->last_day >= window->previous_day;
}

void extents_select_deliveries(const segment_extent_list *own, const segment_extent_list *others,
                               size_t count, bool *is_needed)
{
    struct chain_windows windows = {};
    LIST_EACH(extent, *own)
        add_own_extent(&windows, extent);
    for (size_t i = 0; i < count; i++)
        LIST_EACH(extent, others[i])
            narrow_window(find_window(&windows, extent), extent);
    for (size_t i = 0; i < count; i++)
        LIST_EACH(extent, others[i])
            is_needed[i] |= select_extent(find_window(&windows, extent), extent);
    dict_free(&windows.chain_keys);
    free(windows.list.items);
}
