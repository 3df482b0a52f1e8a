#include "base/containers/min_tree.h"

#include <stdlib.h>

MinTree min_tree_new(size_t slots) {
    MinTree tree = {.leaves = 1};
    while (tree.leaves < slots)
        tree.leaves *= 4;
    tree.keys = NEW(int64_t, 2 * tree.leaves);
    for (size_t at = 0; at < 2 * tree.leaves; at++)
        tree.keys[at] = INT64_MAX;
    return tree;
}

void min_tree_free(MinTree *tree) {
    free(tree->keys);
    *tree = (MinTree){0};
}

int32_t min_tree_first_below(const MinTree *tree, int64_t limit) {
    return min_tree_least_key(tree) < limit ? min_tree_first_within(tree, limit - 1) : -1;
}
