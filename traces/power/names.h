// What the columns and keys of power logs mean, and their units.
#pragma once

#include "base/error.h"

// Assumed: well above the 1,400 W of the largest cards.
#define MOST_GPU_W 2500.0

typedef enum {
    ROLE_TIME,
    ROLE_DATE, // beside a time of day
    ROLE_UUID,
    ROLE_INDEX,
    ROLE_HOST,
    ROLE_EXPORTER,
    ROLE_TILE,      // a part of a card that reports only its own power, as Intel's do
    ROLE_PARTITION, // a MIG instance or the like, which shows the power of its whole card
    ROLE_RUN,       // a tracker's run, whose energy counts from its own start
    ROLE_DURATION,  // since that start
    ROLE_POWER,
    ROLE_COUNTER,
    ROLE_NONE,
} PowerRole;

typedef struct {
    const char *name;
    PowerRole role;
    const char *unit; // where the name fixes one
    const char *tool; // that writes this name, and only for GPUs
    bool is_averaged; // over a second
} PowerName;

// NULL for a name that is not known. Of two with one role, the lower address is the better.
const PowerName *power_name_find(const char *name);
// Its place among the known names, from 0.
int power_name_rank(const PowerName *name);
// ROLE_POWER or ROLE_COUNTER for a home-made name such as "n1_watts", and otherwise ROLE_NONE.
PowerRole power_name_guess(const char *name);
// The same for a Prometheus metric, which must say that it is a GPU's.
PowerRole power_series_guess(const char *name);
// ROLE_TIME, ROLE_INDEX or ROLE_HOST for a name such as "DeviceId", and otherwise ROLE_NONE.
PowerRole power_label_guess(const char *name);
// A name such as "gpu_energy", whether or not it gives a unit.
bool power_name_is_energy(const char *name);
// Whether the name says that it is a GPU's, or that it is some other part's.
bool power_name_is_gpu(const char *name);
bool power_name_is_other_part(const char *name);
// Where a name goes on from its card to a MIG instance, as "GPU 0 MIG 3" and "gpu0 1g.10gb" do; 0
// if it does not.
size_t power_card_length(const char *name);
// Whether both are one device's reading, as power_w and avg_power_w are.
bool power_names_are_variants(const char *a, const char *b);
// As the names of two devices do: n1_w and n2_w.
bool power_names_differ_in_digits(const char *a, const char *b);
// Whether it names a part of a card, such as its memory.
bool power_name_is_part(const char *name);
// Whether `whole` includes `part`, as gpu_power_w does gpu_memory_power_w.
bool power_name_is_part_of(const char *part, const char *whole);
// The watts of a power limit, going by its name and its text; NaN for anything else.
double power_limit_w(const char *name, const char *text);
// What loggers write where they have no reading: N/A, Unknown Error, -1.
bool power_text_is_blank(const char *text);
// The unit that a name ends in or stands for; "" if there is none.
const char *power_name_unit(const char *name, PowerRole role);
// A cap, a rating or the like, and not what is drawn.
bool power_name_is_limit(const char *name);
bool power_name_is_total(const char *name);

// Watts or joules in one `unit`; 0 if it is no unit of that role.
double power_unit_size(const char *unit, PowerRole role);
// Gives watts or joules, or NaN for a number that marks a missing value. Power without a unit
// is in watts. The error names no place.
bool power_value(double number, const char *unit, PowerRole role, double *value, Error *error);
