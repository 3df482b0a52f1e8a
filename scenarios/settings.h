// The one settings table: the fields of sim/, traces/ and every policy, by section.
#pragma once

#include "sim/config/config.h"

typedef enum {
    SECTION_SCENARIO,
    SECTION_WORKLOAD,
    SECTION_POOL,
    SECTION_SITE,
    // The keys of these are times and metrics, not settings.
    SECTION_SCHEDULE,
    SECTION_EXPECT,
    SECTION_TOLERANCE,
    SECTION_KIND_COUNT,
} SectionKind;

extern const char *const section_names[SECTION_KIND_COUNT];

typedef struct {
    const Field *field;
    SectionKind section;
    size_t offset;        // of the struct that `field` describes, within the section's
    const Policy *policy; // that it belongs to, if any
    size_t table;         // where settings_next has reached
} Setting;

// Steps through every setting: for (Setting each = {0}; settings_next(&each);) ...
bool settings_next(Setting *setting);
// A misspelt name gets a suggestion. Any name that begins with SCRIPT_PREFIX is found too, though
// settings_next and setting_object know nothing of it; see scenarios/script_settings.h.
bool settings_find(const char *name, Setting *setting, Error *error);
// Finds only such names.
bool settings_find_parameter(const char *name, Setting *setting);

// The struct that the setting's field describes, given its section's RunConfig, TenantConfig,
// PoolConfig or SiteConfig. NULL for a setting of a policy that is not chosen.
void *setting_object(const Setting *setting, const void *section);
// Whether the text is a valid value, whatever the other settings are.
bool setting_check(const Setting *setting, const char *text, Error *error);

// A resolved configuration's sections, for the kinds that hold settings. A name is "" for
// [scenario] and [site].
size_t config_section_count(const SimConfig *config, SectionKind kind);
void *config_section(const SimConfig *config, SectionKind kind, size_t index);
const char *config_section_name(const SimConfig *config, SectionKind kind, size_t index);
