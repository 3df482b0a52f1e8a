// A policy script as it was read: its text, and its parameters with the values that they were
// given.
#pragma once

#include "base/field.h"

// A parameter's setting is its name after this.
#define SCRIPT_PREFIX "script_"

// Instructions and time are for each call, and memory is for each pool.
enum {
    SCRIPT_SOURCE_BYTES = 1 << 20,
    SCRIPT_INSTRUCTIONS = 10000000,
    SCRIPT_CPU_S = 5,
    SCRIPT_MEMORY_BYTES = 64 << 20,
    SCRIPT_STRING_BYTES = 64 << 10,
    SCRIPT_PARAMETERS = 100,
};

typedef enum { HOOK_BATCH, HOOK_GOVERN, HOOK_ROUTE, HOOK_SCALE, HOOK_COUNT } Hook;

typedef enum { PARAMETER_NUMBER, PARAMETER_BOOLEAN, PARAMETER_TEXT } ParameterType;

typedef struct {
    char name[NAME_SIZE];
    ParameterType type;
    double number;
    bool is_true;
    char text[256];
} Parameter;

// All zeros is no script.
typedef struct {
    char *source;
    Parameter *parameters; // in order of name
    size_t parameter_count;
    bool has[HOOK_COUNT];
    bool is_random;
    bool is_quiet; // print writes nothing
} ScriptConfig;

// From the end of a name such as quiet_w, hold_s or low_mhz.
Unit parameter_unit(const char *name);
// Describes the member that holds its value, under the parameter's own name.
Field parameter_field(const Parameter *parameter);
// NULL if there is none. Letter case, and '-' for '_', are free.
Parameter *script_parameter(const ScriptConfig *script, const char *name);
void script_config_free(ScriptConfig *script);
