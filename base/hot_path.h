// For the few functions that every request passes through.
#pragma once

#include <stddef.h>

// Inlines all that a function calls, but for what is marked OUT_OF_LINE.
#define HOT_PATH __attribute__((flatten))
#define OUT_OF_LINE __attribute__((noinline))

// Starts to bring an object into the processor's cache, and does not wait for it.
static inline __attribute__((always_inline)) void prefetch(const void *object, size_t bytes) {
    enum { CACHE_LINE_BYTES = 64 };
#pragma GCC unroll 16
    for (size_t at = 0; at < bytes; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)object + at);
}
