// A command is one file, cli/commands/command_NAME.c, that defines a `const Command` of that name.
#pragma once

#include "report/document/document.h"
#include "scenarios/scenario.h"

typedef enum {
    STATUS_DONE = 0,
    STATUS_FAILED_CHECK = 1, // or nothing met the requirements
    STATUS_BAD_INPUT = 2,    // or bad usage, or a failed write
    STATUS_INTERRUPTED = 130,
} ExitStatus;

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN } OutputFormat;

// A flag that is not a setting. A table of them ends with {0}.
typedef struct {
    const char *name;  // "requests-csv"
    const char *value; // for help: "FILE"; NULL for a switch
    const char *help;
    bool repeats;
    Field field; // optional, and nameless: where invocation_bind puts the value
} Option;

typedef struct {
    const char *name;
    const char *value; // "" for a switch
    bool is_setting;
} Flag;

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    int rank;             // its place in the help, lowest first
    const char *operands; // for help: "[SCENARIO]"
    size_t least_operands, most_operands;
    const char *summary;                    // the question that it answers
    const char *examples;                   // lines
    const Option *options, *shared_options; // its own, and a table that other commands take too
    bool takes_settings;                    // a flag for each, and --set and --at
    bool writes_html;                       // --html
    bool streams_traces; // it is no study of many runs, so it keeps no rows in memory
    bool writes_folder;  // with no operand, --html may name a folder, which it fills itself
    // With STATUS_BAD_INPUT, `error` says why.
    ExitStatus (*run)(Invocation *invocation, Error *error);
    // Optional. Called in place of `run` if the arguments are wrong, with those that are right.
    void (*on_bad_usage)(const Invocation *invocation, const Error *error);
} Command;

struct Invocation {
    const Command *command;
    OutputFormat format;
    const char **operands;
    size_t operand_count;
    Flag *flags; // in order
    size_t flag_count;
    bool wants_help;
    Spools spools;
};

// Ends with NULL.
extern const Command *const commands[];

// "--power-cap" for power_cap. The caller frees it.
char *flag_spelling(const char *setting);

// An option's value; "" for a switch; NULL if it was not given.
const char *invocation_value(const Invocation *invocation, const char *name);
// The same for each use of an option that repeats, from 0.
const char *invocation_value_at(const Invocation *invocation, const char *name, size_t index);
// Parses each option that has a field into `object`. One that was not given takes its fallback, or
// else is left alone.
bool invocation_bind(const Invocation *invocation, const Option *options, void *object,
                     Error *error);
// Leaves `value` alone if the option was not given.
bool invocation_integer(const Invocation *invocation, const char *name, int64_t least, int64_t most,
                        int64_t *value, Error *error);

// Loads a scenario, or the defaults if `name` is NULL, and applies the flags. Free it even on
// failure.
bool invocation_scenario(Invocation *invocation, const char *name, Scenario *scenario,
                         Error *error);
// Counts the files that the scenario names as inputs, though a run may never open them, and fails
// if the option names an input. An OutputFile refuses that too, but only once the work is done.
bool invocation_check_output(const Invocation *invocation, const char *option,
                             const Scenario *scenario, Error *error);
// Writes the page if one is wanted, the warnings to stderr and the result to stdout.
bool invocation_emit(const Invocation *invocation, Document *document, Error *error);
