// The subjects under which help and the reference list the settings.
#pragma once

#include "scenarios/settings.h"

typedef struct {
    const char *name, *summary;
    const char *page; // under docs/, where the manual explains it
} Topic;

// In reading order. Ends with {0}.
extern const Topic topics[];

// NULL if there is none.
const Topic *topic_find(const char *name);
// That of the nearest field above it that names one. A policy's settings go with the setting that
// chooses the policy.
const Topic *topic_of(const Setting *setting);
// As settings_next, for the settings of one topic.
bool topic_next(const Topic *topic, Setting *setting);
