/* day_graph.h - tests whether some permutation of one day's rows has consistent balances.
 *
 * Each row is an edge from the preceding balance to the resulting balance. Such a permutation
 * exists if the graph has an Eulerian path. */
#ifndef ROWCALL_BALANCE_DAY_GRAPH_H
#define ROWCALL_BALANCE_DAY_GRAPH_H

#include "base/decimal.h"

struct balance_edge {
    int128 from, to;
};

struct day_path {
    size_t break_count; /* minimum number of discontinuities over all edge orders */
    int128 start;
    /* Valid if `break_count` is not 0. `unreached_edge` is the index of an edge that follows a
     * break; `dead_end` is the last balance of the path from `start`. */
    size_t unreached_edge;
    int128 dead_end;
};

/* Returns the path through `edges` with the fewest breaks. `count` is the number of edges, and must
 * be positive. `start` points to the day's opening balance, or is null if unknown. */
struct day_path day_graph_find_path(const struct balance_edge *edges, size_t count,
                                    const int128 *start);

#endif
