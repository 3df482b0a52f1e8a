#include "studies/lessons/formula.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_BRACKETS = 32 };

typedef struct {
    const Scope *scope;
    const char *at;
    int depth;
    Error *error;
    bool failed;
} Parser;

static size_t reference_length(const char *start) {
    size_t length = 0;
    while (isalnum((unsigned char)start[length]) ||
           (start[length] && strchr("_-.:", start[length])))
        length++;
    return length;
}

// The run of another group that stands where the scope's run does in its own.
static const Experiment *find_twin(const Scope *scope, const char *name) {
    const ExperimentGroup *other = NULL;
    Error unused;
    return experiments_find_group(scope->experiments, name, &other, &unused) &&
                   other->count == scope->group->count
               ? &other->experiments[scope->index]
               : NULL;
}

static const Experiment *find_relative(const Scope *scope, const char *name) {
    const Experiment *experiments = scope->group->experiments;
    if (!name)
        return &experiments[scope->index];
    if (text_equal(name, "previous"))
        return &experiments[scope->index - (scope->index > 0)];
    return find_twin(scope, name);
}

static bool find_experiment(const Scope *scope, const char *name, const Experiment **experiment,
                            Error *error) {
    if (name && experiments_find(scope->experiments, name, experiment, error))
        return true;
    *experiment = scope->group ? find_relative(scope, name) : NULL;
    return *experiment || (!name && FAIL(error, "say which run is meant, as in best:energy.gpu.j"));
}

static bool find_member(json_t **json, const char *key, Error *error) {
    json_t *member = json_object_get(*json, key);
    if (member) {
        *json = member;
        return true;
    }
    Suggestion suggestion = {.typed = key};
    const char *other = NULL;
    json_object_foreach(*json, other, member) suggestion_offer(&suggestion, other);
    suggestion_explain(&suggestion, "name", "See `fleetwatt list metrics`", error);
    return false;
}

static bool follow(const Scope *scope, const char *start, size_t length, json_t **json,
                   Error *error) {
    char *copy = text_format("%.*s", (int)length, start), *path = copy;
    const char *name = strchr(path, ':') ? strsep(&path, ":") : NULL;
    const Experiment *experiment = NULL;
    *json = name ? NULL : json_object_get(scope->experiments->values, path);
    if (*json) {
        free(copy);
        return true;
    }
    bool ok = find_experiment(scope, name, &experiment, error);
    *json = ok ? experiment->report : NULL;
    // A setting's key may itself hold a dot: settings.NAME.power_cap.
    while (ok && path)
        ok = find_member(json, strsep(&path, json_object_get(*json, path) ? "" : "."), error);
    free(copy);
    return ok || FAIL_AT(error, "%.*s", (int)length, start);
}

static bool take(Parser *parser, const char *symbol) {
    parser->at += strspn(parser->at, " \t");
    const bool is_next = !parser->failed && text_starts_with(parser->at, symbol);
    parser->at += is_next ? strlen(symbol) : 0;
    return is_next;
}

static double fail_expecting(Parser *parser, const char *wanted) {
    if (!parser->failed)
        error_set(parser->error, "expected %s at '%s'", wanted, parser->at);
    parser->failed = true;
    return NAN;
}

static double read_reference(Parser *parser) {
    const size_t length = reference_length(parser->at);
    json_t *json = NULL;
    parser->failed = !follow(parser->scope, parser->at, length, &json, parser->error);
    if (parser->failed || (!json_is_number(json) && !json_is_null(json)))
        return fail_expecting(parser, "a number, not text or a group of metrics,");
    parser->at += length;
    return json_is_null(json) ? NAN : json_number_value(json);
}

static double read_formula(Parser *parser);

static double to_digits(double value, int digits) {
    const double unit = pow(10, digits - 1 - floor(log10(fabs(value))));
    return value == 0  ? 0
           : unit >= 1 ? round(value * unit) / unit
                       : round(value * unit) * round(1 / unit);
}

// For a load that reads well.
static double tidy(double value) {
    return to_digits(value, 2);
}

// For a worked answer, which must come out the same on the student's calculator.
static double shown(double value) {
    return to_digits(value, 3);
}

// Plain brackets are the last of these.
typedef struct {
    const char *opening;
    double (*of_one)(double), (*of_two)(double, double);
} Function;

static const Function functions[] = {
    {"min(", .of_two = fmin},    {"max(", .of_two = fmax},    {"abs(", .of_one = fabs},
    {"round(", .of_one = round}, {"floor(", .of_one = floor}, {"ceil(", .of_one = ceil},
    {"tidy(", .of_one = tidy},   {"shown(", .of_one = shown}, {.opening = "("}};

static double read_arguments(Parser *parser, const Function *function) {
    if (++parser->depth > DEEPEST_BRACKETS)
        return fail_expecting(parser, "fewer brackets");
    double value = read_formula(parser);
    while (function->of_two && take(parser, ","))
        value = function->of_two(value, read_formula(parser));
    parser->depth--;
    if (!take(parser, ")"))
        return fail_expecting(parser, "')'");
    return function->of_one ? function->of_one(value) : value;
}

static double read_factor(Parser *parser) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (take(parser, functions[i].opening))
            return read_arguments(parser, &functions[i]);
    if (!parser->failed && isalpha((unsigned char)*parser->at))
        return read_reference(parser);
    char *end = NULL;
    const double value = strtod(parser->at, &end);
    if (end == parser->at)
        return fail_expecting(parser, "a number or a metric");
    parser->at = end;
    return value;
}

static double read_product(Parser *parser) {
    for (double value = read_factor(parser);;) {
        if (take(parser, "*"))
            value *= read_factor(parser);
        else if (take(parser, "/"))
            value /= read_factor(parser);
        else
            return value;
    }
}

static double read_sum(Parser *parser) {
    for (double value = read_product(parser);;) {
        if (take(parser, "+"))
            value += read_product(parser);
        else if (take(parser, "-"))
            value -= read_product(parser);
        else
            return value;
    }
}

static double read_comparison(Parser *parser) {
    const double value = read_sum(parser);
    if (take(parser, "<="))
        return value <= read_sum(parser);
    if (take(parser, ">="))
        return value >= read_sum(parser);
    if (take(parser, "<"))
        return value < read_sum(parser);
    return take(parser, ">") ? value > read_sum(parser) : value;
}

static double read_condition(Parser *parser) {
    for (double value = read_comparison(parser);;) {
        if (take(parser, "and "))
            value = read_comparison(parser) > 0 && value > 0;
        else if (take(parser, "or "))
            value = read_comparison(parser) > 0 || value > 0;
        else
            return value;
    }
}

static double read_formula(Parser *parser) {
    const double value = read_condition(parser);
    return !take(parser, "if ") || read_condition(parser) > 0 ? value : NAN;
}

bool formula_value(const Scope *scope, const char *formula, double *value, Error *error) {
    Parser parser = {scope, formula, .error = error};
    *value = read_formula(&parser);
    if (take(&parser, "") && *parser.at)
        fail_expecting(&parser, "an operator");
    if (!isfinite(*value))
        *value = NAN;
    return !parser.failed;
}

const char *formula_text(const Scope *scope, const char *formula) {
    json_t *json = NULL;
    Error unused;
    const size_t length = reference_length(formula);
    return !formula[length] && follow(scope, formula, length, &json, &unused)
               ? json_string_value(json)
               : NULL;
}
