// A tournament over numbered slots: which holds the least key, the lowest number winning a tie.
// Keys change more often than the winner is asked for, so only keys climb, and the winner is found
// by following its key down. Neither way has a branch to mispredict. Each match has four players,
// which halves the rounds for little more work in each.
#pragma once

#include "base/memory.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t *keys; // keys[1] is the least, keys[i] that of keys[4 * i] and the next three
    size_t leaves; // a power of four; slot i is keys[leaves + i]
} MinTree;

// Every key starts as INT64_MAX.
MinTree min_tree_new(size_t slots);
void min_tree_free(MinTree *tree);
// The lowest slot whose key is below `limit`, or -1.
int32_t min_tree_first_below(const MinTree *tree, int64_t limit);

static inline int64_t min_tree_least_key(const MinTree *tree) {
    return tree->keys[1];
}

// The lowest slot whose key is at most `most`. There must be one.
static inline int32_t min_tree_first_within(const MinTree *tree, int64_t most) {
    size_t at = 1;
    while (at < tree->leaves) {
        at *= 4;
        at += 2 * (size_t)(LESSER(tree->keys[at], tree->keys[at + 1]) > most);
        at += tree->keys[at] > most;
    }
    return (int32_t)(at - tree->leaves);
}

static inline int32_t min_tree_least_slot(const MinTree *tree) {
    return min_tree_first_within(tree, min_tree_least_key(tree));
}

static inline void min_tree_set(MinTree *tree, int32_t slot, int64_t key) {
    int64_t *keys = tree->keys;
    size_t at = tree->leaves + (size_t)slot;
    for (; at > 1; at /= 4) {
        keys[at] = key;
        const int64_t *match = &keys[at / 4 * 4];
        const int64_t left = LESSER(match[0], match[1]), right = LESSER(match[2], match[3]);
        key = LESSER(left, right);
    }
    keys[1] = key;
}
