// A server's flags, from the words of its command or from a YAML file of options.
#pragma once

#include "base/input/yaml_tree.h"
#include "scenarios/deployment/engine_flags.h"

// Both append entries named without their dashes. A bare word is the flag `model`, and a variable
// in the place of a flag has the name "". A secret is replaced by a variable named after its flag.
void flags_from_words(Dialect dialect, const Entry *words, size_t count, Entries *flags);
// Follows the engine's rules, with a note where that may surprise.
bool flags_from_yaml(Dialect dialect, const Node *map, const char *path, Entries *flags,
                     Notes *notes, Error *error);
// Appends " --name value", quoted for a shell, with `lead` in place of the first space.
void flag_add_words(Text *text, const char *lead, const Entry *flag);
