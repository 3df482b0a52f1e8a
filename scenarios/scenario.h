// A scenario as the user gave it: assignments of text, in rising order of precedence, each with
// the place that it came from. scenarios/resolve.h turns it into a SimConfig.
#pragma once

#include "scenarios/settings.h"

#define BUILTIN_SCENARIOS "scenarios/builtin"
// The name of the one workload or pool of a scenario that names none.
#define DEFAULT_SECTION "default"
// The setting that stands for others. They are assigned as it is, so set it first.
#define VLLM_CONFIG "vllm_config"

typedef struct {
    SectionKind kind;
    char *section; // NULL reaches every section of its kind
    char *key;     // a setting's own spelling; or a time, or a metric, as written
    char *value;   // a path leads from the working folder
    char *origin;  // "a.ini:7", "--power-cap"
} Assignment;

typedef struct {
    SectionKind kind;
    char name[NAME_SIZE];
} NamedSection;

// Copies of traces that can be read only once, shared by scenarios. Starts zeroed.
typedef struct {
    struct Spool {
        char *path;
        int file;
    } * items;
    size_t count;
    struct TraceStore *traces; // their parsed rows, and those of other traces; may be NULL
} Spools;

// All zeros is the scenario of the defaults.
typedef struct {
    char *name; // the path or built-in name that it was loaded by; NULL for the defaults
    Assignment *assignments;
    size_t count;
    NamedSection *sections;
    size_t section_count;
    // For each model of a deployment file, the pools that take its requests, separated by spaces.
    Notes model_pools;
    Notes files;          // those read, the scenario's own first and then its bases
    Notes warnings;       // from reading them; scenario_resolve passes them on
    const Spools *spools; // not owned
} Scenario;

// Adds a file or a built-in scenario, with all that it extends. Free the scenario even on failure.
bool scenario_load(Scenario *scenario, const char *name_or_path, Error *error);
// The same from text, such as a lesson's; `path` is for messages and relative paths.
bool scenario_load_text(Scenario *scenario, const char *path, const char *content, Error *error);

// Sets "power_cap" in every section of its kind, or "NAME.power_cap" in one, after checking the
// name and the value. A relative path leads from the folder of the file `beside`, if not NULL.
bool scenario_set(Scenario *scenario, const char *key, const char *value, const char *origin,
                  const char *beside, Error *error);
// Adds changes such as "power_cap=400W load=2" at a time such as "60s". Resolving checks them.
void scenario_schedule(Scenario *scenario, const char *time, const char *changes,
                       const char *origin);
// Adds a named workload or pool, unless the scenario has it.
void scenario_declare(Scenario *scenario, SectionKind kind, const char *name);
// Adds an assignment unchecked.
void scenario_assign(Scenario *scenario, SectionKind kind, const char *section, const char *key,
                     const char *value, const char *origin);
// Adds the assignments of `overrides` after the scenario's own, and shares its spools.
void scenario_override(Scenario *scenario, const Scenario *overrides);
// The assignment that decides a key in a section, or in any section if `section` is NULL.
const Assignment *scenario_find(const Scenario *scenario, SectionKind kind, const char *section,
                                const char *key);

// Takes "power_cap: " off the front of a message, if the origin is a flag that names that setting.
void error_drop_repeated_name(Error *error, const char *origin);

// Reads standard input and pipes now, so that the scenario can run more than once.
bool scenario_spool(Scenario *scenario, Spools *spools, Error *error);
void spools_free(Spools *spools);

Scenario scenario_copy(const Scenario *scenario);
void scenario_free(Scenario *scenario);
