// The engines' flags, declared once for reading deployment files and for printing launch lines.
#pragma once

#include "base/input/entries.h"

typedef enum { DIALECT_VLLM, DIALECT_SGLANG, DIALECT_TRTLLM, DIALECT_COUNT } Dialect;

typedef struct {
    const char *engine;  // in the catalog
    const char *program; // up to the model
    const char *config;  // the flags that name a YAML file of further options
    int port;            // by default
} DialectFacts;
extern const DialectFacts dialects[DIALECT_COUNT];

typedef enum {
    STYLE_PLAIN,
    STYLE_LENGTH, // 32k or 32K; -1 or auto leaves it to the engine
    STYLE_SWITCH,
    STYLE_WORD, // one of the engine's words for our choices
} FlagStyle;

// Not a setting: engine_rules.h turns it into data_parallel_size.
#define ATTENTION_DP "attention_dp"

typedef struct {
    const char *setting;
    FlagStyle style;
    // For each dialect, its names separated by spaces, the usual one first; NULL if it has none.
    // "!name" turns the setting off, and "outer.inner" is a member of a map.
    const char *names[DIALECT_COUNT];
} EngineFlag;

// NULL if the flag is not modelled. Names have no leading dashes.
const EngineFlag *engine_flag_named(Dialect dialect, const char *name);
// vLLM and SGLang take the start of a flag for the whole: mem-frac is mem-fraction-static. Gives a
// copy to free, of the name itself unless it starts just one of the flags that we read.
char *engine_flag_in_full(Dialect dialect, const char *name);
// The setting's value, to be freed by the caller: "" leaves it unset, and NULL means that this
// value is not modelled.
char *engine_flag_read(const EngineFlag *row, Dialect dialect, const Entry *flag);
// Adds the flag that gives the setting this value, if one is needed. False if there is none.
bool engine_flag_write(Dialect dialect, const char *setting, const char *value, Entries *flags);

// Whether some of a map's members are modelled, so that it is read member by member.
bool engine_flag_is_map(Dialect dialect, const char *name);
// Whether the flag takes no value, or several.
bool engine_flag_is_switch(Dialect dialect, const char *name);
bool engine_flag_is_list(const char *name);
// Whether a flag cannot change how requests are served: a port, a log level, a parser.
bool engine_flag_is_harmless(const Entry *flag);
// Whether an engine reads the variable, and whether that can change how requests are served.
bool engine_reads_variable(const char *name);
bool engine_variable_is_harmless(const char *name);
// Whether the name is in a list of patterns separated by spaces. Case, and '-' for '_', are free.
bool name_matches(const char *patterns, const char *name);
