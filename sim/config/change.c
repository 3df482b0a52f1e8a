#include "sim/config/change.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "sim/config/config.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const Field change_fields[] = {
    [CHANGE_POWER_CAP] = FIELD_AMOUNT(Change, "power_cap", value, UNIT_WATTS, 1, 1e5,
                                      .help = "A pool's cap; `none` lifts it"),
    [CHANGE_CLOCK] = FIELD_AMOUNT(Change, "clock", value, UNIT_MHZ, 1, 1e5,
                                  .help = "A pool's clock lock; `none` lifts it"),
    [CHANGE_MAX_NUM_SEQS] =
        FIELD_NUMBER(Change, "max_num_seqs", value.value, UNIT_NONE, 1, MOST_SEQUENCES,
                     .help = "A pool's batch limit; requests already running stay"),
    [CHANGE_REPLICAS] = FIELD_NUMBER(
        Change, "replicas", value.value, UNIT_NONE, 1, MOST_REPLICAS,
        .help = "A pool's replicas in service; new ones start cold, and the rest drain"),
    [CHANGE_LOAD] =
        FIELD_NUMBER(Change, "load", value.value, UNIT_FRACTION, 1e-4, 1e4,
                     .help = "A multiple of a workload's own rate, speed or concurrency"),
    [CHANGE_ROW_BUDGET] =
        FIELD_AMOUNT(Change, "row_budget", value, UNIT_WATTS, 1, 1e10,
                     .help = "Every row's budget; a percentage is of the row_budget setting"),
    [CHANGE_COOLING] = FIELD_NUMBER(Change, "cooling", value.value, UNIT_FRACTION, 0.01, 10,
                                    .help = "The share of every row's cooling that works"),
    [CHANGE_KIND_COUNT] = {0},
};

static const char *target_name(const SimConfig *config, const Change *change, size_t index) {
    if (change_is_for_pools(change))
        return index < config->pool_count ? config->pools[index].name : NULL;
    return change->kind == CHANGE_LOAD && index < config->tenant_count ? config->tenants[index].name
                                                                       : NULL;
}

static bool find_target(const SimConfig *config, const char *name, Change *change, Error *error) {
    const char *candidate = NULL;
    for (size_t i = 0; (candidate = target_name(config, change, i)); i++) {
        if (text_equal(candidate, name)) {
            change->target = (int32_t)i;
            return true;
        }
    }
    return FAIL(error, "nothing named '%s' has a %s; correct the name, or leave it out", name,
                change_fields[change->kind].name);
}

static bool find_kind(const char *key, Change *change, Error *error) {
    const Field *field = fields_find(change_fields, key);
    if (field) {
        change->kind = (ChangeKind)(field - change_fields);
        return true;
    }
    Suggestion suggestion = {.typed = key};
    Text advice = {0};
    for (field = change_fields; field->name; field++) {
        suggestion_offer(&suggestion, field->name);
        text_add(&advice, "%s%s", advice.length ? ", " : "A schedule can change: ", field->name);
    }
    suggestion_explain(&suggestion, "change", text_chars(&advice), error);
    text_free(&advice);
    return false;
}

static bool parse_parts(const SimConfig *config, char *text, Change *change, Error *error) {
    char *value = strchr(text, '=');
    if (!value)
        return FAIL(error, "cannot read '%s'; write SETTING=VALUE, such as power_cap=400W", text);
    *value++ = '\0';
    char *dot = strchr(text, '.');
    if (dot)
        *dot = '\0';
    if (!find_kind(dot ? dot + 1 : text, change, error) ||
        (dot && !find_target(config, text, change, error)))
        return false;
    const Field *field = &change_fields[change->kind];
    return field_parse(field, value, change, error) || FAIL_AT(error, "%s", field->name);
}

bool change_parse(const SimConfig *config, const char *text, Change *change, Error *error) {
    *change = (Change){.at = change->at, .target = CHANGE_ALL};
    char *copy = memory_copy_text(text);
    const bool ok = parse_parts(config, copy, change, error);
    free(copy);
    return ok && change_check(config, change, error);
}

static bool check_pool(const PoolConfig *pool, const Change *change, Error *error) {
    double watts = 0;
    int32_t clock = 0;
    if (change->kind == CHANGE_POWER_CAP)
        return pool_cap_w(pool, change->value, &watts, error);
    if (change->kind == CHANGE_CLOCK)
        return pool_clock(pool, change->value, &clock, error);
    const double count = change->value.value;
    if (count != floor(count) || count < 1)
        return FAIL(error, "%s: give a whole number from 1", change_fields[change->kind].name);
    if (change->kind != CHANGE_REPLICAS)
        return true;
    if (pool->autoscaler.policy->scale)
        return FAIL(error, "replicas: the autoscaler already sets this; keep one of the two");
    int64_t most = pool->max_replicas;
    if (most == FIELD_UNSET)
        most = pool->total_gpus == FIELD_UNSET ? MOST_REPLICAS
                                               : pool->total_gpus / pool_replica_gpus(pool);
    return count <= (double)most ||
           FAIL(error,
                "replicas: the pool has GPUs for %" PRId64 "; raise max_replicas or total_gpus",
                most);
}

bool change_check(const SimConfig *config, const Change *change, Error *error) {
    if (change->kind > CHANGE_CLOCK && isnan(change->value.value))
        return FAIL(error, "%s: give a number", change_fields[change->kind].name);
    if (change->kind > CHANGE_LOAD)
        return site_check_change(&config->site, change, error);
    for (size_t i = 0; change_is_for_pools(change) && i < config->pool_count; i++)
        if (change_reaches(change, i) && !check_pool(&config->pools[i], change, error))
            return false;
    return true;
}

void change_format(const SimConfig *config, const Change *change, Text *text) {
    const Field *field = &change_fields[change->kind];
    if (change->target != CHANGE_ALL)
        text_add(text, "%s.", target_name(config, change, (size_t)change->target));
    text_add(text, "%s=%s", field->name, field_is_set(field, change) ? "" : "none");
    field_format(field, change, text);
}

bool changes_hold(const Change *changes, size_t count, ChangeKind kind, size_t index) {
    for (size_t i = 0; i < count; i++)
        if (changes[i].kind == kind && change_reaches(&changes[i], index))
            return true;
    return false;
}

void changes_insert(Change **changes, size_t *count, const Change *change) {
    Change *place = APPEND(*changes, *count);
    for (; place > *changes && place[-1].at > change->at; place--)
        place[0] = place[-1];
    *place = *change;
}
