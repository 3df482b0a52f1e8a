#include "studies/check/gate.h"

#include "base/memory.h"
#include "studies/check/record.h"
#include "studies/trials/settings_diff.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool gate_follow_part(const Case *each, MetricPath *path) {
    if (!path->part[0])
        return true;
    Notes before = {0}, now = {0};
    record_parts(each->earlier, path->kind, &before);
    record_parts(each->record, path->kind, &now);
    bool is_there = notes_hold(&now, path->part) || !notes_hold(&before, path->part);
    for (size_t i = 0; !is_there && i < LESSER(before.count, now.count); i++) {
        is_there = text_equal(before.items[i], path->part) && !notes_hold(&before, now.items[i]);
        if (is_there)
            snprintf(path->part, sizeof path->part, "%s", now.items[i]);
    }
    notes_free(&before);
    notes_free(&now);
    return is_there;
}

// Whether one of the bounds on the same subject stops every value that this end of `old` stopped.
static bool end_is_kept(const Bound *old, const Rules *now, bool is_high) {
    const double sign = is_high ? 1 : -1, limit = is_high ? old->high : old->low;
    for (size_t i = 0; i < now->expectation_count; i++) {
        const Bound *bound = &now->expectations[i].bound;
        const double gained = sign * ((is_high ? bound->high : bound->low) - limit);
        // "0.5s" and "500ms" may differ in the last bit.
        const bool is_equal = fabs(gained) <= 1e-12 * fabs(limit);
        if (bounds_share_subject(old, bound) &&
            (is_equal ? bound->is_strict || !old->is_strict : gained < 0))
            return true;
    }
    return isinf(limit);
}

static void object_to_bound(Case *each, const Bound *old, const Rules *now) {
    Text before = {0}, after = {0};
    bound_describe(old, &before);
    for (size_t i = 0; i < now->expectation_count; i++) {
        if (!bounds_share_subject(old, &now->expectations[i].bound))
            continue;
        char *limit = bound_limit_text(&now->expectations[i].bound);
        text_add(&after, "%s%s", after.length ? " and " : "loosened to ", limit);
        free(limit);
    }
    notes_add(&each->objections, "the bound %s is %s", before.chars,
              after.length ? after.chars : "gone");
    text_free(&before);
    text_free(&after);
}

void gate_compare_bounds(Case *each, const Rules *earlier, const Rules *now) {
    for (size_t i = 0; i < earlier->expectation_count; i++) {
        Bound old = earlier->expectations[i].bound;
        gate_follow_part(each, &old.metric);
        gate_follow_part(each, &old.divisor);
        if (!end_is_kept(&old, now, false) || !end_is_kept(&old, now, true))
            object_to_bound(each, &old, now);
    }
}

bool gate_is_looser(const Tolerance *earlier, const Tolerance *now, double before) {
    if (isnan(earlier->amount) || isnan(now->amount))
        return !isnan(earlier->amount);
    if (earlier->is_share == now->is_share)
        return now->amount > earlier->amount;
    return now->amount * (now->is_share ? fabs(before) : 1) >
           earlier->amount * (earlier->is_share ? fabs(before) : 1);
}

typedef enum { EASIER_NEVER, EASIER_HIGHER, EASIER_LOWER, EASIER_PERHAPS } Easier;

// Unset is taken as infinite.
static const struct {
    const char *name;
    Easier easier;
} directions[] = {
    {"slo_ttft", EASIER_HIGHER},       {"slo_tpot", EASIER_HIGHER},
    {"slo_e2e", EASIER_HIGHER},        {"defer_deadline", EASIER_HIGHER},
    {"warmup", EASIER_HIGHER},         {"peak_window", EASIER_HIGHER},
    {"request_rate", EASIER_LOWER},    {"speedup", EASIER_LOWER},
    {"max_concurrency", EASIER_LOWER}, {"num_prompts", EASIER_LOWER},
    {"duration", EASIER_LOWER},        {"loops", EASIER_LOWER},
    {"steady_state", EASIER_PERHAPS},  {"priority", EASIER_NEVER},
    {"trace", EASIER_NEVER}, // its contents count, and not its name
};

// Any other setting that shapes the requests may make them easier to serve.
static Easier easier_way(const Field *field) {
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (text_equal(directions[i].name, field->name))
            return directions[i].easier;
    return fields_find(workload_fields, field->name) ? EASIER_PERHAPS : EASIER_NEVER;
}

static bool has_moved(const Case *each) {
    return json_differ_in(each->earlier, each->record, "metrics");
}

static bool is_easier(const Case *each, Easier easier, const json_t *before, const json_t *now) {
    const double from = json_is_number(before) ? json_number_value(before) : INFINITY;
    const double to = json_is_number(now) ? json_number_value(now) : INFINITY;
    if (easier == EASIER_PERHAPS)
        return (before || now) && !json_equal(before, now) && has_moved(each);
    return (easier == EASIER_HIGHER && to > from) || (easier == EASIER_LOWER && to < from);
}

// `was` and `is` name a workload then and now, or are NULL for the settings of the whole run.
static void compare_settings(Case *each, const char *was, const char *is) {
    const bool is_lone = !is || text_equal(is, DEFAULT_SECTION);
    for (Setting setting = {0}; settings_next(&setting);) {
        const char *name = setting.field->name;
        const json_t *before = record_setting(each->earlier, was, name);
        const json_t *now = record_setting(each->record, is, name);
        const Easier easier = easier_way(setting.field);
        if ((setting.section == SECTION_WORKLOAD) != (was != NULL) ||
            !(record_gives(each->earlier, name) || record_gives(each->record, name)) ||
            !is_easier(each, easier, before, now))
            continue;
        char *from = setting_value_shown(before, name), *to = setting_value_shown(now, name);
        notes_add(&each->objections, "%s%s%s went from %s to %s, which %s easier to pass",
                  is_lone ? "" : is, is_lone ? "" : ".", name, from, to,
                  easier == EASIER_PERHAPS ? "may be" : "is");
        free(from);
        free(to);
    }
}

static void compare_workload(Case *each, const char *was, const char *is) {
    const json_t *before = json_object_get(json_object_get(each->earlier, "traces"), was);
    const json_t *now = json_object_get(json_object_get(each->record, "traces"), is);
    if (is_easier(each, EASIER_PERHAPS, before, now))
        notes_add(&each->objections,
                  "the workload '%s' has another trace, which may be easier to pass", is);
    compare_settings(each, was, is);
}

static void compare_parts(Case *each, PartKind kind) {
    Notes names = {0};
    record_parts(each->earlier, kind, &names);
    for (size_t i = 0; i < names.count; i++) {
        MetricPath path = {.kind = kind};
        snprintf(path.part, sizeof path.part, "%s", names.items[i]);
        if (!gate_follow_part(each, &path))
            notes_add(&each->objections, "the %s '%s' is gone, and its guards with it",
                      part_kind_names[kind], names.items[i]);
        else if (kind == PART_WORKLOAD)
            compare_workload(each, names.items[i], path.part);
    }
    notes_free(&names);
}

// The scheduled changes that befall the fleet, as opposed to those that it makes.
static void list_events(const json_t *record, Notes *events) {
    const json_t *schedule = record_setting(record, NULL, "schedule");
    for (size_t i = 0; json_is_string(json_array_get(schedule, i)); i++) {
        const char *line = json_string_value(json_array_get(schedule, i));
        for (Change change = {0}; change.kind < CHANGE_KIND_COUNT; change.kind++) {
            char *key = text_format("%s=", change_fields[change.kind].name);
            if (!change_is_for_pools(&change) && strstr(line, key))
                notes_add(events, "%s", line);
            free(key);
        }
    }
}

static void compare_events(Case *each) {
    Notes before = {0}, now = {0};
    list_events(each->earlier, &before);
    list_events(each->record, &now);
    for (size_t i = 0; i < before.count; i++)
        if (!notes_hold(&now, before.items[i]))
            notes_add(&each->objections, "'%s' is gone from the schedule", before.items[i]);
    for (size_t i = 0; i < now.count; i++)
        if (!notes_hold(&before, now.items[i]))
            notes_add(&each->objections, "'%s' is new in the schedule, and may be easier to pass",
                      now.items[i]);
    notes_free(&before);
    notes_free(&now);
}

static bool array_holds(const json_t *array, const json_t *item) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), item))
            return true;
    return false;
}

// Changes that leave every figure as it was, and may yet break the service.
static void compare_the_unseen(Case *each) {
    if (each->trial.refusal && json_is_true(json_object_get(each->earlier, "starts")))
        notes_add(&each->objections, "%s", each->trial.refusal);
    const json_t *before = record_setting(each->earlier, NULL, "schedule"),
                 *now = record_setting(each->record, NULL, "schedule");
    for (size_t i = (size_t)json_integer_value(json_object_get(each->record, "changes_made"));
         i < json_array_size(now); i++)
        if (!array_holds(before, json_array_get(now, i)))
            notes_add(&each->objections,
                      "'%s' is new in the schedule, and untested, since the run ends before it",
                      json_string_value(json_array_get(now, i)));
}

void gate_compare_conditions(Case *each) {
    compare_the_unseen(each);
    compare_settings(each, NULL, NULL);
    for (PartKind kind = 0; kind < PART_KIND_COUNT; kind++)
        compare_parts(each, kind);
    compare_events(each);
}
