#include "traces/power/names.h"

#include "base/input/column_name.h"
#include "base/input/value.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const PowerName names[] = {
    {.name = "timestamp", .role = ROLE_TIME},
    {.name = "timestamp_ns", .role = ROLE_TIME},
    {.name = "timestamp_ms", .role = ROLE_TIME},
    {.name = "timestamp_s", .role = ROLE_TIME},
    {.name = "datetime", .role = ROLE_TIME},
    {.name = "time", .role = ROLE_TIME},
    {.name = "time_s", .role = ROLE_TIME},
    {.name = "time_ms", .role = ROLE_TIME},
    {.name = "query_time", .role = ROLE_TIME},
    {.name = "ts", .role = ROLE_TIME},
    {.name = "t", .role = ROLE_TIME},
    {.name = "epoch", .role = ROLE_TIME},
    {.name = "elapsed", .role = ROLE_TIME},
    {.name = "elapsed_s", .role = ROLE_TIME},
    {.name = "seconds", .role = ROLE_TIME},
    {.name = "date", .role = ROLE_DATE},
    {.name = "uuid", .role = ROLE_UUID},
    {.name = "gpu_uuid", .role = ROLE_UUID},
    {.name = "gpu_index", .role = ROLE_INDEX},
    {.name = "gpu", .role = ROLE_INDEX},
    {.name = "gpu_id", .role = ROLE_INDEX},
    {.name = "device_id", .role = ROLE_INDEX},
    {.name = "index", .role = ROLE_INDEX},
    {.name = "entity", .role = ROLE_INDEX},
    {.name = "pci.bus_id", .role = ROLE_INDEX},
    {.name = "device", .role = ROLE_INDEX},
    {.name = "serial", .role = ROLE_INDEX},
    {.name = "outlet", .role = ROLE_INDEX},
    {.name = "hostname", .role = ROLE_HOST},
    {.name = "host", .role = ROLE_HOST},
    {.name = "node", .role = ROLE_HOST},
    {.name = "server", .role = ROLE_HOST},
    {.name = "dcgm_url", .role = ROLE_EXPORTER},
    {.name = "instance", .role = ROLE_EXPORTER},
    {.name = "tile_id", .role = ROLE_TILE},
    {.name = "tile", .role = ROLE_TILE},
    {.name = "sub_dev", .role = ROLE_TILE},
    {.name = "GPU_I_ID", .role = ROLE_PARTITION},
    {.name = "gpu_instance_id", .role = ROLE_PARTITION},
    {.name = "gpu_partition_id", .role = ROLE_PARTITION},
    {.name = "partition_id", .role = ROLE_PARTITION},
    {.name = "xcp", .role = ROLE_PARTITION},
    {.name = "mig_id", .role = ROLE_PARTITION},
    {.name = "mig_uuid", .role = ROLE_PARTITION},
    {.name = "mig_instance", .role = ROLE_PARTITION},
    {.name = "mig", .role = ROLE_PARTITION},
    {.name = "task_name", .role = ROLE_RUN},
    {.name = "run_id", .role = ROLE_RUN},
    {.name = "experiment_id", .role = ROLE_RUN},
    {.name = "duration", .role = ROLE_DURATION},
    {.name = "duration_s", .role = ROLE_DURATION},
    {"power.draw", ROLE_POWER, "W", "nvidia-smi", false},
    {"power.draw.average", ROLE_POWER, "W", "nvidia-smi", true},
    {"power.draw.instant", ROLE_POWER, "W", "nvidia-smi", false},
    {"nvidia_smi_power_draw_watts", ROLE_POWER, "W", "nvidia-smi", false},
    {"pwr", ROLE_POWER, "W", "nvidia-smi", false},
    {"DCGM_FI_DEV_POWER_USAGE", ROLE_POWER, "W", "DCGM", false},
    {"DCGM_FI_DEV_POWER_USAGE_INSTANT", ROLE_POWER, "W", "DCGM", false},
    {"gpu_power_usage", ROLE_POWER, "W", "DCGM", false},
    {"Current Socket Graphics Package Power", ROLE_POWER, "W", "rocm-smi", false},
    {"Average Graphics Package Power", ROLE_POWER, "W", "rocm-smi", false},
    {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", ROLE_COUNTER, "mJ", "DCGM", false},
    {"TOTEC", ROLE_COUNTER, "mJ", "DCGM", false},
    {"telemetry_data.energy_consumption", ROLE_COUNTER, "MJ", "DCGM", false}, // AIPerf's
};

typedef struct {
    const char *name;
    PowerRole role;
    double size;
} PowerUnit;

static const PowerUnit units[] = {
    {"W", ROLE_POWER, 1},
    {"watt", ROLE_POWER, 1},
    {"watts", ROLE_POWER, 1},
    {"milliwatts", ROLE_POWER, 1e-3},
    {"microwatts", ROLE_POWER, 1e-6},
    {"uW", ROLE_POWER, 1e-6},
    {"kilowatts", ROLE_POWER, 1e3},
    {"millijoules", ROLE_COUNTER, 1e-3},
    {"microjoules", ROLE_COUNTER, 1e-6},
    {"mW", ROLE_POWER, 1e-3},
    {"kW", ROLE_POWER, 1e3},
    {"MW", ROLE_POWER, 1e6},
    {"J", ROLE_COUNTER, 1},
    {"joules", ROLE_COUNTER, 1},
    {"mJ", ROLE_COUNTER, 1e-3},
    {"uJ", ROLE_COUNTER, 1e-6},
    {"kJ", ROLE_COUNTER, 1e3},
    {"MJ", ROLE_COUNTER, 1e6},
    {"Wh", ROLE_COUNTER, 3.6e3},
    {"kWh", ROLE_COUNTER, 3.6e6},
    {"MWh", ROLE_COUNTER, 3.6e9},
};

const PowerName *power_name_find(const char *name) {
    const uint64_t whole = column_name_hash(name), stem = column_stem_hash(name);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint64_t known = column_name_hash(names[i].name);
        if (known == whole || known == stem)
            return &names[i];
    }
    return NULL;
}

int power_name_rank(const PowerName *name) {
    return (int)(name - names);
}

// Letter case tells milli from mega, and is otherwise free: "mw" is milliwatts.
double power_unit_size(const char *unit, PowerRole role) {
    double size = 0;
    for (const PowerUnit *each = units; each < units + COUNT_OF(units); each++)
        if (each->role == role && (size == 0 || *unit == 'M') && !strcasecmp(unit, each->name))
            size = each->size;
    return size;
}

static const char *stated_unit(const char *name, PowerRole role) {
    const UnitText bracketed = column_name_unit(name);
    const char *word = *bracketed.chars ? bracketed.chars : name + column_name_last_word(name);
    const size_t length = strlen(name);
    // "power_kW" ends in the word "W".
    const char *after_underscore = strrchr(name, '_');
    if (!*bracketed.chars && after_underscore && name + length - after_underscore <= 4)
        word = after_underscore + 1;
    const double size = power_unit_size(word, role);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].role == role && units[i].size == size)
            return units[i].name;
    return "";
}

typedef struct {
    char chars[128];
} Stem;

// Grafana may put a series' labels after its name.
static Stem stem_of(const char *name) {
    Stem stem = {""};
    memcpy(stem.chars, name, LESSER(strcspn(name, "{"), sizeof stem.chars - 1));
    return stem;
}

const char *power_name_unit(const char *name, PowerRole role) {
    const PowerName *known = power_name_find(name);
    Stem stem = stem_of(name);
    if (text_ends_with(stem.chars, "_total")) // as Prometheus ends a counter's name
        stem.chars[strlen(stem.chars) - strlen("_total")] = '\0';
    const char *stated =
        stated_unit(strchr(name, '{') || strlen(name) < sizeof stem ? stem.chars : name, role);
    if (*stated)
        return stated;
    if (role == ROLE_COUNTER && text_mentions(name, "DCGM_FI_DEV_TOTAL_ENERGY"))
        return "mJ";
    return known && known->role == role && known->unit ? known->unit : "";
}

bool power_name_is_limit(const char *name) {
    return column_name_has(
        stem_of(name).chars,
        "limit cap max min peak factor mode violation management state status brake "
        "apparent reactive tdp budget profile percent pct throttle resolution");
}

bool power_name_is_gpu(const char *name) {
    return text_mentions(name, "gpu") || column_name_has(name, "nvidia nvml smi graphics");
}

bool power_name_is_other_part(const char *name) {
    return (text_mentions(name, "cpu") || column_name_has(name, "ram dram rapl")) &&
           !power_name_is_gpu(name);
}

// The energy of one step is no running total.
#define STEP_WORDS "delta diff interval step increment incremental"

bool power_name_is_energy(const char *name) {
    return column_name_has(stem_of(name).chars, "energy") && !power_name_is_limit(name) &&
           !column_name_has(stem_of(name).chars,
                            "per rate price cost source efficiency " STEP_WORDS);
}

#define DEVICE_WORDS                                                                               \
    "gpu device dev card accelerator adapter die gcd outlet minor bdf pci rank npu xpu hpu "
#define HOST_WORDS "host hostname node nodename server machine "
#define ID_WORDS "id idx index no nr num number serial bus uuid amd nvidia cuda physical local "

PowerRole power_label_guess(const char *name) {
    if (column_name_has(name, DEVICE_WORDS) && column_name_has_only(name, DEVICE_WORDS ID_WORDS) &&
        !strpbrk(name, "0123456789") && !column_name_is(name, "num_gpu"))
        return ROLE_INDEX;
    if (column_name_has(name, HOST_WORDS) &&
        column_name_has_only(name, HOST_WORDS ID_WORDS "name kubernetes") &&
        !strpbrk(name, "0123456789"))
        return ROLE_HOST;
    const bool is_time =
        column_name_has(name,
                        "timestamp ts time datetime unixtime walltime elapsed uptime monotonic") ||
        text_mentions(name, "timestamp") ||
        (column_name_has(name, "t epoch unix offset") && column_name_time_unit(name)) ||
        (strlen(name) > 2 && time_unit_named(name) && time_unit_named(name) <= TICKS_PER_S);
    const bool is_length =
        column_name_has(name, "delta diff interval step per gpu cpu busy zone response");
    return is_time && !is_length ? ROLE_TIME : ROLE_NONE;
}

size_t power_card_length(const char *name) {
    bool has_number = false;
    for (const char *at = name; *at; has_number |= is_digit(*at++)) {
        const bool starts_word = at > name && !isalpha((unsigned char)at[-1]);
        const bool is_profile = is_digit(*at) && at[1] == 'g' && at[2] == '.' && is_digit(at[3]);
        const bool is_instance = strncasecmp(at, "mig", 3) == 0 || text_starts_with(at, "GPU_I") ||
                                 (strncasecmp(at, "gi", 2) == 0 && !isalpha((unsigned char)at[2]));
        if (has_number && starts_word && (is_profile || is_instance)) {
            while (strchr(" -_/:([", at[-1]))
                at--;
            return (size_t)(at - name);
        }
    }
    return 0;
}

#define SAMPLING_WORDS "average avg mean current cur instant instantaneous inst now "

bool power_names_are_variants(const char *a, const char *b) {
    return (column_name_has(a, SAMPLING_WORDS) || column_name_has(b, SAMPLING_WORDS)) &&
           column_name_hash_without(a, SAMPLING_WORDS) ==
               column_name_hash_without(b, SAMPLING_WORDS);
}

bool power_names_differ_in_digits(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a || *a == '{') // Grafana's labels follow
            return *a == *b;
    }
}

// "PCIe" splits into "pc" and "ie".
#define PART_WORDS "memory mem hbm vram process pcie pc ie slot chip core "

bool power_name_is_part(const char *name) {
    return column_name_has(stem_of(name).chars, PART_WORDS);
}

bool power_name_is_part_of(const char *part, const char *whole) {
    static const char left_out[] =
        PART_WORDS SAMPLING_WORDS "gpu total board card socket package draw usage";
    return power_name_is_part(part) && !power_name_is_part(whole) &&
           column_name_hash_without(stem_of(part).chars, left_out) ==
               column_name_hash_without(stem_of(whole).chars, left_out);
}

double power_limit_w(const char *name, const char *text) {
    if (!text_mentions(name, "power") || !column_name_has(name, "limit cap tdp max") ||
        column_name_has(name, "percent pct throttle violation") || strchr(name, '%'))
        return NAN;
    Decimal number;
    const char *unit = NULL;
    if (decimal_scan(text, DECIMAL_POINT, &number, &unit) != SCAN_OK)
        return NAN;
    unit += strspn(unit, " ");
    unit = *unit ? unit : stated_unit(name, ROLE_POWER);
    return decimal_to_double(number) * (*unit ? power_unit_size(unit, ROLE_POWER) : 1);
}

bool power_text_is_blank(const char *text) {
    return value_is_missing(text) || text_equal(text, "-1") || text_equal(text, "-1.0") ||
           (!is_digit(*text) &&
            column_name_has(
                text, "unknown unsupported supported unavailable available err error inf nil"));
}

PowerRole power_name_guess(const char *name) {
    const Stem stem = stem_of(name);
    if (power_name_is_limit(name))
        return ROLE_NONE;
    if (*power_name_unit(stem.chars, ROLE_COUNTER))
        return column_name_has(stem.chars, STEP_WORDS) ? ROLE_NONE : ROLE_COUNTER;
    const bool has_other_unit = *column_name_unit(stem.chars).chars;
    return *stated_unit(stem.chars, ROLE_POWER) || text_mentions(stem.chars, "watt") ||
                   (text_mentions(stem.chars, "power") && !has_other_unit)
               ? ROLE_POWER
               : ROLE_NONE;
}

PowerRole power_series_guess(const char *name) {
    const bool may_be = text_mentions(name, "power") || text_mentions(name, "energy");
    const bool is_whole_card = !column_name_has(name, "memory mem hbm vram process module");
    return may_be && is_whole_card && power_name_is_gpu(name) ? power_name_guess(name) : ROLE_NONE;
}

bool power_name_is_total(const char *name) {
    return (text_mentions(name, "total") && !text_mentions(name, "DCGM_FI")) ||
           column_name_has(name, "sum");
}

// A field of 16 or 32 bits, all set, as it is or divided down from milli or micro.
static bool is_all_ones(double number) {
    static const double marks[] = {0xffff, 0xffffffff, 0xffffffff / 1e3, 0xffffffff / 1e6};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (fabs(number / marks[i] - 1) < 2e-6)
            return true;
    return false;
}

bool power_value(double number, const char *unit, PowerRole role, double *value, Error *error) {
    // DCGM marks a missing value with numbers from 2^31 - 16, 2^47 or 2^63 - 16, by its type.
    static const double least_blank_w = 0x1p31 - 16, least_blank_j = 0x1p63 / 1e3 * 0.999;
    const bool is_power = role == ROLE_POWER;
    const double size = is_power && !*unit ? 1 : power_unit_size(unit, role);
    if (size == 0 && *unit)
        return FAIL(error, "'%.30s' is no unit of %s; name the right column with --%s-column", unit,
                    is_power ? "power" : "energy", is_power ? "power" : "energy");
    if (size == 0)
        return FAIL(error, "the counter has no unit; end its name in one, as in energy_mJ");
    if (number < 0 && number != -1 && number != -99 && number != -999 && number != -9999)
        return FAIL(error, "%g is below zero; write N/A for a missing reading", number);
    *value = number * size;
    if (number < 0 || (is_power && *value > MOST_GPU_W && is_all_ones(number)) ||
        *value >= (is_power ? least_blank_w : least_blank_j) ||
        (number >= 0x1p47 && number < 0x1p47 + 16))
        *value = NAN;
    return true;
}
