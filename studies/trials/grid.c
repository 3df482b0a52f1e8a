#include "studies/trials/grid.h"

#include "base/memory.h"
#include "studies/trials/value_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_values(const void *first, const void *second) {
    const SettingValue *a = *(const SettingValue *const *)first;
    const SettingValue *b = *(const SettingValue *const *)second;
    if (isnan(a->number) || isnan(b->number))
        return isnan(a->number) && isnan(b->number) ? strcmp(a->text, b->text)
                                                    : (isnan(a->number) ? 1 : -1);
    if (a->is_share != b->is_share)
        return a->is_share ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

static bool has_order(const Variation *variation) {
    size_t numbers = 0, shares = 0, nones = 0;
    for (size_t i = 0; i < variation->count; i++) {
        numbers += isnan(variation->values[i].number) ? 0U : 1U;
        shares += variation->values[i].is_share;
        nones += text_same_name(variation->values[i].text, "none");
    }
    return numbers && numbers + nones == variation->count && (!shares || shares == numbers);
}

static bool put_in_order(Variation *variation, Error *error) {
    const size_t count = variation->count;
    const SettingValue **sorted = memory_new(count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &variation->values[i];
    qsort(sorted, count, sizeof(void *), compare_values);
    variation->is_ordered = has_order(variation);
    variation->order = NEW(size_t, 2 * count);
    bool ok = true;
    for (size_t rank = 0; rank < count; rank++) {
        const size_t index =
            variation->is_ordered ? (size_t)(sorted[rank] - variation->values) : rank;
        // The inverse is kept behind the order, for grid_rank.
        variation->order[rank] = index;
        variation->order[count + index] = rank;
        if (ok && rank && compare_values(&sorted[rank - 1], &sorted[rank]) == 0)
            ok = FAIL(error, "%s is there twice; keep one", sorted[rank]->text);
    }
    free(sorted);
    return ok;
}

static bool start_variation(Grid *grid, const char *key, Error *error) {
    const char *dot = strchr(key, '.'), *name = dot ? dot + 1 : key;
    Setting setting;
    if (!settings_find(name, &setting, error))
        return false;
    Variation *added = APPEND(grid->variations, grid->count);
    added->setting = setting;
    added->key = text_format("%.*s%s", (int)(name - key), key, setting.field->name);
    for (const Variation *other = grid->variations; other < added; other++)
        if (text_equal(other->key, added->key) || (!dot && other->setting.field == setting.field))
            return FAIL(error, "%s is already varied; give all its values in one --vary",
                        other->key);
    return true;
}

static bool finish_variation(Grid *grid, size_t most_points, Error *error) {
    double size = 1;
    for (size_t i = 0; i < grid->count; i++)
        size *= (double)grid->variations[i].count;
    if (size > (double)most_points)
        return FAIL(error, "the grid has %s points, and the limit is %s; take larger steps",
                    number_count(size).chars, number_count((double)most_points).chars);
    return put_in_order(&grid->variations[grid->count - 1], error);
}

// Finds what only a scenario can refuse, such as a section that it lacks.
static bool check_key(const Variation *variation, const Scenario *scenario, Error *error) {
    Scenario copy = scenario_copy(scenario);
    const bool ok = scenario_set(&copy, variation->key, "", variation->key, NULL, error);
    scenario_free(&copy);
    return ok;
}

bool grid_add(Grid *grid, const Scenario *scenario, const char *text, size_t most_points,
              Error *error) {
    char *copy = memory_copy_text(text), *values = copy;
    const char *key = text_trim(strsep(&values, "="));
    const bool ok = (values || FAIL(error, "write KEY=A,B,C or KEY=FROM:TO:STEP")) &&
                    start_variation(grid, key, error) &&
                    check_key(&grid->variations[grid->count - 1], scenario, error) &&
                    value_list_parse(values, &grid->variations[grid->count - 1], error) &&
                    finish_variation(grid, most_points, error);
    free(copy);
    if (ok)
        return true;
    char *origin = text_format(GRID_ORIGIN " %.200s", text);
    error_drop_repeated_name(error, origin);
    error_prefix(error, "%s", origin);
    free(origin);
    return false;
}

json_t *json_from_variation(const Variation *variation) {
    json_t *object = json_object(), *values = json_array(), *paths = json_array();
    for (const SettingValue *value = variation->values;
         value < variation->values + variation->count; value++) {
        json_array_append_new(values, json_from_text(value->text));
        if (variation->setting.field->type == FIELD_TYPE_PATH)
            json_array_append_new(paths, value->path ? json_from_text(value->path) : json_null());
    }
    json_put(object, "setting", json_from_text(variation->key));
    json_put(object, "values", values);
    json_put(object, "paths", paths);
    return object;
}

bool grid_add_stored(Grid *grid, const json_t *stored, size_t most_points, Error *error) {
    const char *key = json_string_value(json_object_get(stored, "setting"));
    const json_t *values = json_object_get(stored, "values");
    if (!key || !json_array_size(values))
        return FAIL(error, "a varied setting has no name or no values");
    if (!start_variation(grid, key, error))
        return false;
    Variation *variation = &grid->variations[grid->count - 1];
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *text = json_string_value(json_array_get(values, i));
        const char *path = json_string_value(json_array_get(json_object_get(stored, "paths"), i));
        if (!text)
            return FAIL(error, "a value of %s is not text", key);
        SettingValue value = setting_value(variation->setting.field, text);
        free(value.path);
        value.path = path ? memory_copy_text(path) : NULL;
        *APPEND(variation->values, variation->count) = value;
    }
    return finish_variation(grid, most_points, error);
}

void grid_free(Grid *grid) {
    for (size_t i = 0; i < grid->count; i++) {
        Variation *variation = &grid->variations[i];
        for (size_t value = 0; value < variation->count; value++)
            setting_value_free(&variation->values[value]);
        free(variation->values);
        free(variation->order);
        free(variation->key);
    }
    free(grid->variations);
    *grid = (Grid){0};
}

// The number of points that the variations from `first` on make.
static size_t size_from(const Grid *grid, size_t first) {
    size_t size = 1;
    for (size_t i = first; i < grid->count; i++)
        size *= grid->variations[i].count;
    return size;
}

size_t grid_size(const Grid *grid) {
    return size_from(grid, 0);
}

static size_t value_index(const Grid *grid, size_t point, size_t variation) {
    return point / size_from(grid, variation + 1) % grid->variations[variation].count;
}

const SettingValue *grid_value(const Grid *grid, size_t point, size_t variation) {
    return &grid->variations[variation].values[value_index(grid, point, variation)];
}

size_t grid_rank(const Grid *grid, size_t point, size_t variation) {
    const Variation *varied = &grid->variations[variation];
    return varied->order[varied->count + value_index(grid, point, variation)];
}

size_t grid_move(const Grid *grid, size_t point, size_t variation, size_t rank) {
    const size_t stride = size_from(grid, variation + 1);
    return point - stride * value_index(grid, point, variation) +
           stride * grid->variations[variation].order[rank];
}

static bool apply_values(const Grid *grid, size_t point, bool of_vllm_files, Scenario *scenario,
                         Error *error) {
    for (size_t i = 0; i < grid->count; i++) {
        const Variation *varied = &grid->variations[i];
        if (text_equal(varied->setting.field->name, VLLM_CONFIG) == of_vllm_files &&
            !scenario_set(scenario, varied->key, grid_value(grid, point, i)->text, GRID_ORIGIN,
                          NULL, error))
            return false;
    }
    return true;
}

static bool is_flag(const Assignment *assignment) {
    return text_starts_with(assignment->origin, "--");
}

// As in a single run, a vLLM file yields to the flags and so to the other varied settings.
bool grid_apply(const Grid *grid, size_t point, Scenario *scenario, Error *error) {
    const size_t given = scenario->count;
    if (!apply_values(grid, point, true, scenario, error))
        return false;
    for (size_t i = 0; scenario->count > given && i < given; i++) {
        const Assignment each = scenario->assignments[i];
        if (is_flag(&each) && each.kind == SECTION_POOL && !text_equal(each.key, VLLM_CONFIG))
            scenario_assign(scenario, each.kind, each.section, each.key, each.value, each.origin);
    }
    return apply_values(grid, point, false, scenario, error);
}

bool grid_overrides(const Grid *grid, const Assignment *assignment) {
    char *key =
        text_format("%s.%s", assignment->section ? assignment->section : "", assignment->key);
    bool overrides = false;
    for (size_t i = 0; i < grid->count && assignment->kind < SECTION_SCHEDULE; i++)
        overrides |= text_equal(grid->variations[i].key, assignment->key) ||
                     text_equal(grid->variations[i].key, key);
    free(key);
    return overrides;
}

static bool vllm_file_sets(const Variation *varied, size_t value, const Scenario *scenario,
                           const Assignment *given) {
    Scenario copy = scenario_copy(scenario);
    Error unused;
    scenario_set(&copy, varied->key, varied->values[value].text, GRID_ORIGIN, NULL, &unused);
    const bool sets = scenario_find(&copy, given->kind, given->section, given->key) >=
                      copy.assignments + scenario->count;
    scenario_free(&copy);
    return sets;
}

bool grid_may_override(const Grid *grid, const Scenario *scenario, const Assignment *given) {
    for (const Variation *each = grid->variations; each != grid->variations + grid->count; each++) {
        const bool can = text_equal(each->setting.field->name, VLLM_CONFIG) &&
                         given->kind == SECTION_POOL && !is_flag(given);
        for (size_t value = 0; can && value < each->count; value++)
            if (vllm_file_sets(each, value, scenario, given))
                return true;
    }
    return grid_overrides(grid, given);
}

// Whether changes such as "big.power_cap=400W load=2" reach a varied setting.
static bool changes_reach(const char *changes, const Variation *varied) {
    char *copy = memory_copy_text(changes), *rest = NULL;
    bool reaches = false;
    for (char *word = strtok_r(copy, " \t,", &rest); word; word = strtok_r(NULL, " \t,", &rest)) {
        word[strcspn(word, "=")] = '\0';
        const bool both_are_scoped = strchr(word, '.') && strchr(varied->key, '.');
        reaches |= both_are_scoped ? text_same_name(word, varied->key)
                                   : field_of_key(word) == varied->setting.field;
    }
    free(copy);
    return reaches;
}

const Assignment *grid_find_rescheduled(const Variation *varied, const Scenario *scenario) {
    for (size_t i = 0; i < scenario->count; i++)
        if (scenario->assignments[i].kind == SECTION_SCHEDULE &&
            changes_reach(scenario->assignments[i].value, varied))
            return &scenario->assignments[i];
    return NULL;
}

static bool is_autoscaled(const Variation *varied, const Scenario *scenario) {
    const char *dot = strrchr(varied->key, '.');
    char *pool = dot ? text_format("%.*s", (int)(dot - varied->key), varied->key) : NULL;
    const Assignment *autoscaler = scenario_find(scenario, SECTION_POOL, pool, "autoscaler");
    free(pool);
    return text_equal(varied->setting.field->name, "replicas") && autoscaler &&
           autoscaler->value[0] && !text_same_name(autoscaler->value, "none");
}

void grid_note_overrides(const Grid *grid, const Scenario *scenario, Notes *warnings) {
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *given = &scenario->assignments[i];
        if (is_flag(given) && grid_overrides(grid, given) && !text_equal(given->key, VLLM_CONFIG))
            notes_add(warnings, "%s has no effect, since --vary sets %s.", given->origin,
                      given->key);
    }
    for (size_t i = 0; i < grid->count; i++) {
        const Assignment *change = grid_find_rescheduled(&grid->variations[i], scenario);
        if (change)
            notes_add(warnings,
                      "The varied %s has no effect from %s on, when the schedule replaces it (%s).",
                      grid->variations[i].key, change->key, change->origin);
        else if (is_autoscaled(&grid->variations[i], scenario))
            notes_add(warnings,
                      "The varied %s has no effect once the autoscaler acts, since it is only the "
                      "size at the start. Vary the autoscaler's own settings.",
                      grid->variations[i].key);
    }
}

char *grid_label(const Grid *grid, size_t point) {
    Text label = {0};
    for (size_t i = 0; i < grid->count; i++)
        text_add(&label, "%s%s=%s", i ? ", " : "", grid->variations[i].key,
                 grid_value(grid, point, i)->text);
    return text_take(&label);
}

json_t *json_from_point(const Grid *grid, size_t point) {
    json_t *settings = json_object();
    for (size_t i = 0; i < grid->count; i++)
        json_put(settings, grid->variations[i].key, json_from_value(grid_value(grid, point, i)));
    return settings;
}

void table_add_point(Table *table, const Grid *grid, size_t point) {
    for (size_t i = 0; i < grid->count; i++) {
        const SettingValue *value = grid_value(grid, point, i);
        if (isnan(value->number))
            table_add_text(table, "%s", value->text);
        else
            table_add_shown(table, value->number, "%s", value->text);
    }
}

void table_add_settings(Table *table, json_t *settings) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(settings, key, value) {
        if (json_is_string(value))
            table_add_text(table, "%s", json_string_value(value));
        else
            table_add_number(table, json_number_value(value));
    }
}
