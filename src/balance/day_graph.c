#include "balance/day_graph.h"

#include <stdlib.h>

#include "base/dict.h"

struct graph_node {
    int128 balance;
    ptrdiff_t surplus; /* outgoing minus incoming edges */
    size_t parent;     /* union-find link */
    bool has_source;   /* root only: the component has a node with `surplus` > 0 */
};

struct day_graph {
    struct dict balances;
    struct graph_node *nodes;
};

static size_t intern_node(struct day_graph *graph, int128 balance)
{
    size_t count = graph->balances.keys.count;
    size_t node = dict_add_key(&graph->balances, STR_BYTES(balance));
    if (node == count)
        graph->nodes[node] = (struct graph_node){.balance = balance, .parent = node};
    return node;
}

static size_t find_root(struct graph_node *nodes, size_t node)
{
    while (nodes[node].parent != node)
        node = nodes[node].parent = nodes[nodes[node].parent].parent;
    return node;
}

static size_t count_breaks(struct day_graph *graph, size_t start_root)
{
    struct graph_node *nodes = graph->nodes;
    size_t count = 0;
    for (size_t i = 0; i < graph->balances.keys.count; i++) {
        if (nodes[i].surplus > 0) {
            count += (size_t)nodes[i].surplus;
            nodes[find_root(nodes, i)].has_source = true;
        }
    }
    for (size_t i = 0; i < graph->balances.keys.count; i++)
        count += nodes[i].parent == i && i != start_root && !nodes[i].has_source;
    return count;
}

/* Returns the index of the first edge in `edges` whose source node has a positive `surplus`. Falls
 * back to the first edge outside the component `start_root`, and then to `count`. */
static size_t find_unreached_edge(struct day_graph *graph, const struct balance_edge *edges,
                                  size_t count, size_t start_root)
{
    size_t outside = count;
    for (size_t i = 0; i < count; i++) {
        size_t from = intern_node(graph, edges[i].from);
        if (graph->nodes[from].surplus > 0)
            return i;
        if (outside == count && find_root(graph->nodes, from) != start_root)
            outside = i;
    }
    return outside;
}

/* Returns the balance nearest to `target` among the path ends (nodes with a negative `surplus`) in
 * the component `start_root`. */
static int128 find_nearest_path_end(struct day_graph *graph, size_t start_root, int128 target)
{
    int128 nearest = 0;
    int128 least_distance = -1;
    for (size_t i = 0; i < graph->balances.keys.count; i++) {
        int128 balance = graph->nodes[i].balance;
        int128 distance = balance < target ? target - balance : balance - target;
        if (graph->nodes[i].surplus < 0 && find_root(graph->nodes, i) == start_root &&
            (least_distance < 0 || distance < least_distance)) {
            least_distance = distance;
            nearest = balance;
        }
    }
    return nearest;
}

struct day_path day_graph_find_path(const struct balance_edge *edges, size_t count,
                                    const int128 *start)
{
    struct day_graph graph = {.nodes = mem_calloc(2 * count + 1, sizeof *graph.nodes)};
    struct graph_node *nodes = graph.nodes;
    for (size_t i = 0; i < count; i++) {
        size_t from = intern_node(&graph, edges[i].from);
        size_t to = intern_node(&graph, edges[i].to);
        nodes[from].surplus++;
        nodes[to].surplus--;
        size_t root = find_root(nodes, to);
        nodes[find_root(nodes, from)].parent = root;
    }
    struct day_path path = {
        .start = start ? *start : edges[find_unreached_edge(&graph, edges, count, SIZE_MAX)].from};
    size_t start_node = intern_node(&graph, path.start);
    size_t start_root = find_root(nodes, start_node);
    nodes[start_node].surplus--;
    path.break_count = count_breaks(&graph, start_root);
    if (path.break_count) {
        path.unreached_edge = find_unreached_edge(&graph, edges, count, start_root);
        path.dead_end = find_nearest_path_end(&graph, start_root, edges[path.unreached_edge].from);
    }
    dict_free(&graph.balances);
    free(nodes);
    return path;
}
