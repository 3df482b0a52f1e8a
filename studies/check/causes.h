// What differs between a case and its earlier record, sorted by whose doing it is. It decides
// whether a moved figure can be laid to the user's change.
#pragma once

#include "studies/check/suite.h"

// Each holds phrases, to be joined into a sentence.
typedef struct {
    Notes program;    // "another revision of the physics"
    Notes inputs;     // what describes the world: "another trace", "another version of card.ini"
    Notes settings;   // the user's: "replicas from 4 to 16"
    Notes scripts;    // files that are part of the deployment: "policy.lua"
    Notes unmodelled; // a server's keys that came or went: "--max-loras 4 (added)"
    const char *edited_input; // one of those inputs that is no trace, or NULL; not owned
    bool may_be_unset; // the record cannot say whether a new default is a line that was deleted
} Causes;

// Fills a zeroed `causes`.
void causes_find(const Case *each, Causes *causes);
void causes_free(Causes *causes);
// "a, b and c", cut short after eight. The caller frees it.
char *phrases_joined(const Notes *phrases);
