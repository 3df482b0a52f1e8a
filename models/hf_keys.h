// Looks up the keys of a config.json, and remembers which were asked for, so that no other key
// that shapes the model can pass unseen.
#pragma once

#include "base/error.h"
#include "base/json_member.h"

#include <stdint.h>

typedef struct {
    const char *path;
    const json_t *root;
    const json_t *shape; // the language model's part
    const char *type;
    json_t *asked; // an object, used as a set of keys
    Notes *notes;
    Error *error;
    bool failed; // the first fault sticks
} HfConfig;

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define REFUSE(config, ...)                                                                        \
    (void)((config)->failed || (error_set((config)->error, __VA_ARGS__), (config)->failed = true))

// NULL if it is absent or null.
const json_t *hf_member(HfConfig *config, const char *key);
// The whole number under the first of the keys that is there; 0 if none is.
int64_t hf_optional(HfConfig *config, const char *const *keys);
int64_t hf_needed(HfConfig *config, const char *const *keys);
// The same, for a value from inside the key's own.
int64_t hf_whole_number(HfConfig *config, const char *key, const json_t *value);
// Whether model_type begins with one of these.
bool hf_type_is(const HfConfig *config, const char *const *families);
void hf_refuse_key(HfConfig *config, const char *key, const char *meaning);

// Of the keys that nobody asked for, refuses those that may change the shape, and notes the rest.
void hf_check_unread_keys(HfConfig *config);
