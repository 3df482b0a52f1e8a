#include "scenarios/settings.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char *const section_names[] = {"scenario", "workload", "pool",     "site",
                                     "schedule", "expect",   "tolerance"};

static const Setting tables[] = {
    {.field = run_fields, .section = SECTION_SCENARIO},
    {.field = workload_fields,
     .section = SECTION_WORKLOAD,
     .offset = offsetof(TenantConfig, workload)},
    {.field = tenant_fields, .section = SECTION_WORKLOAD},
    {.field = deferral_fields,
     .section = SECTION_WORKLOAD,
     .offset = offsetof(TenantConfig, deferral)},
    {.field = pool_fields, .section = SECTION_POOL},
    {.field = gpu_price_fields, .section = SECTION_POOL},
    {.field = site_fields, .section = SECTION_SITE},
    {.field = bill_fields, .section = SECTION_SITE, .offset = offsetof(SiteConfig, bill)},
    {.field = sensor_fields, .section = SECTION_SITE, .offset = offsetof(SiteConfig, sensor)},
};

// A policy's settings live beside the choice of it.
static Setting policy_table(const Policy *policy) {
    const char *chooser = policy_kind_names[policy->kind];
    const Field *in_pool = fields_find(pool_fields, chooser);
    const Field *choice = in_pool ? in_pool : fields_find(site_fields, chooser);
    return (Setting){.field = policy->fields,
                     .section = in_pool ? SECTION_POOL : SECTION_SITE,
                     .offset = choice->offset + offsetof(PolicyChoice, settings),
                     .policy = policy};
}

bool settings_next(Setting *setting) {
    if (setting->field && (++setting->field)->name)
        return true;
    size_t table = setting->field ? setting->table + 1 : 0;
    if (table < COUNT_OF(tables)) {
        *setting = tables[table];
    } else {
        while (policies[table - COUNT_OF(tables)] && !policies[table - COUNT_OF(tables)]->fields)
            table++;
        if (!policies[table - COUNT_OF(tables)])
            return false;
        *setting = policy_table(policies[table - COUNT_OF(tables)]);
    }
    setting->table = table;
    return true;
}

// Only the script knows whether a parameter without a unit is a number, a switch or text.
static bool take_any_value(const char *text, void *member, Error *error) {
    (void)text, (void)member, (void)error;
    return true;
}

static Field new_parameter_field(const char *name) {
    static const FieldCodec any_value = {.syntax = "VALUE", .parse = take_any_value};
    const Unit unit = parameter_unit(name + strlen(SCRIPT_PREFIX));
    if (unit == UNIT_NONE)
        return (Field)FIELD_CUSTOM(Parameter, name, text, &any_value);
    return (Field)FIELD_NUMBER(Parameter, name, number, unit, -INFINITY, INFINITY);
}

// Fields are compared by address, so each name gets one, which lasts as long as the process.
static const Field *parameter_field_named(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct Known {
        char name[NAME_SIZE];
        Field field;
        struct Known *next;
    } * first;
    pthread_mutex_lock(&lock);
    struct Known *known = first;
    while (known && !text_equal(known->name, name))
        known = known->next;
    if (!known) {
        known = NEW(struct Known, 1);
        known->field = new_parameter_field(memcpy(known->name, name, NAME_SIZE));
        known->next = first;
        first = known;
    }
    pthread_mutex_unlock(&lock);
    return &known->field;
}

bool settings_find_parameter(const char *name, Setting *setting) {
    char plain[NAME_SIZE] = "";
    size_t length = 0;
    for (; length + 1 < NAME_SIZE &&
           (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] == '-');
         length++)
        plain[length] = (char)(name[length] == '-' ? '_' : tolower((unsigned char)name[length]));
    if (name[length] || length <= strlen(SCRIPT_PREFIX) || !text_starts_with(plain, SCRIPT_PREFIX))
        return false;
    *setting = (Setting){.field = parameter_field_named(plain), .section = SECTION_POOL};
    return true;
}

bool settings_find(const char *name, Setting *setting, Error *error) {
    if (settings_find_parameter(name, setting))
        return true;
    for (*setting = (Setting){0}; settings_next(setting);)
        if (text_same_name(setting->field->name, name))
            return true;
    Suggestion suggestion = {.typed = name};
    for (Setting each = {0}; settings_next(&each);)
        suggestion_offer(&suggestion, each.field->name);
    suggestion_explain(&suggestion, "setting", "See `fleetwatt list settings`", error);
    return false;
}

void *setting_object(const Setting *setting, const void *section) {
    char *object = (char *)section + setting->offset;
    if (!setting->policy)
        return object;
    const PolicyChoice *choice = (const void *)(object - offsetof(PolicyChoice, settings));
    return choice->policy == setting->policy ? object : NULL;
}

bool setting_check(const Setting *setting, const char *text, Error *error) {
    const Field *field = setting->field;
    void *scratch = memory_new(1, field->offset + field->size);
    const bool ok = field_parse(field, text, scratch, error);
    free(scratch);
    return ok || FAIL_AT(error, "%s", field->name);
}

size_t config_section_count(const SimConfig *config, SectionKind kind) {
    return kind == SECTION_WORKLOAD ? config->tenant_count
           : kind == SECTION_POOL   ? config->pool_count
                                    : 1;
}

void *config_section(const SimConfig *config, SectionKind kind, size_t index) {
    switch (kind) {
    case SECTION_WORKLOAD:
        return &config->tenants[index];
    case SECTION_POOL:
        return &config->pools[index];
    case SECTION_SITE:
        return (void *)&config->site;
    default:
        return (void *)&config->run;
    }
}

const char *config_section_name(const SimConfig *config, SectionKind kind, size_t index) {
    return kind == SECTION_WORKLOAD ? config->tenants[index].name
           : kind == SECTION_POOL   ? config->pools[index].name
                                    : "";
}
