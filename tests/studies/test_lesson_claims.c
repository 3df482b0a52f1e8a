// What the built-in lessons say, against what their own runs show, on each kind of card and model.
// The figures are worked out here from the runs' JSON, and not by the lessons' formulas.
#include "tests/support/support.h"

#include "base/memory.h"
#include "studies/lessons/formula.h"
#include "studies/lessons/lesson.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define J_PER_TOKEN "energy.gpu.j_per_token"

typedef struct {
    const char *gpu, *model;
} Setup;

// Power-limited, consumer, very fast and AMD cards; large, tiny and mixture models.
static const Setup setups[] = {{"l4", "llama-3.1-8b"},
                               {"rtx-4090", "llama-3.2-1b"},
                               {"b200", "llama-3.1-8b"},
                               {"mi300x", "qwen3-30b-a3b"},
                               {"h100-sxm", "llama-3.1-70b"}};
// A hybrid keeps a state for each request, beside its tokens.
static const Setup hybrid = {"rtx-5090", "nemotron-nano-9b-v2"};

typedef struct {
    Document document;
    Text words; // all its sentences and titles
} Given;

// Such as "(2.50 + 1.33 x $0.12) / 1,940", from `at` to `end`.
static double calculate(const char *at, const char *end) {
    Text formula = {0};
    for (; at < end; at++)
        if (!strchr("$,", *at))
            text_add(&formula, "%c", *at == 'x' ? '*' : *at);
    double value = NAN;
    Error error;
    cr_assert(formula_value(&(Scope){0}, formula.chars, &value, &error), "%s", formula.chars);
    text_free(&formula);
    return value;
}

// Each sum in a worked answer, as a student would check it: from the figures as they are printed.
static void check_sums(const char *answer) {
    for (const char *equals = answer; (equals = strstr(equals + 1, " = "));) {
        const char *start = equals, *result = equals + 3,
                   *end = result + strspn(result, "$0123456789,.");
        while (strchr("0123456789,.$ x/+()", start[-1]))
            start--;
        while (!isdigit((unsigned char)end[-1]))
            end--;
        const char *point = memchr(result, '.', (size_t)(end - result));
        cr_assert_float_eq(calculate(start, equals), calculate(result, end),
                           0.5001 * pow(10, point ? (double)(point + 1 - end) : 0), "%s", answer);
    }
}

static Given give(const char *lesson, Setup setup) {
    Scenario overrides = {0};
    Given given = {0};
    Error error;
    cr_assert(scenario_set(&overrides, "gpu", setup.gpu, "--gpu", NULL, &error) &&
                  scenario_set(&overrides, "model", setup.model, "--model", NULL, &error) &&
                  lesson_give(lesson, &(LessonOptions){.overrides = &overrides, .flags = ""},
                              &given.document, &error),
              "%s on %s: %s", lesson, setup.gpu, error.message);
    text_add(&given.words, "%s\n", given.document.answer);
    for (size_t i = 0; i < given.document.block_count; i++)
        text_add(&given.words, "%s\n", given.document.blocks[i]->text);
    for (size_t i = 0; i < given.document.remarks.count; i++)
        text_add(&given.words, "%s\n", given.document.remarks.items[i]);
    cr_assert_not(strstr(given.words.chars, "n/a"), "%s", given.words.chars);
    for (size_t i = 0; i < given.document.block_count; i++)
        if (given.document.blocks[i]->role == ROLE_SOLUTION)
            check_sums(given.document.blocks[i]->text);
    scenario_free(&overrides);
    return given;
}

static void given_free(Given *given) {
    document_free(&given->document);
    text_free(&given->words);
}

static void check_setups(const char *lesson, size_t count, void (*check)(const Given *)) {
    for (size_t setup = 0; setup < count; setup++) {
        Given given = give(lesson, setups[setup]);
        check(&given);
        given_free(&given);
    }
}

static void says_only_if(const Given *given, const char *words, bool is_true) {
    cr_assert_eq(strstr(given->words.chars, words) != NULL, is_true, "\"%s\" should%s be in:\n%s",
                 words, is_true ? "" : " not", given->words.chars);
}

static const json_t *group_of(const Given *given, const char *name) {
    return json_object_get(json_object_get(given->document.json, "runs"), name);
}

static double figure(const json_t *group, size_t run, const char *path) {
    return number_at(json_array_get(group, run), path);
}

static size_t last_of(const json_t *group) {
    return json_array_size(group) - 1;
}

static size_t least_of(const json_t *group, const char *path) {
    size_t least = 0;
    for (size_t i = 1; i <= last_of(group); i++)
        least = figure(group, i, path) < figure(group, least, path) ? i : least;
    return least;
}

static double ratio(const json_t *group, size_t run, size_t other, const char *path) {
    return figure(group, run, path) / figure(group, other, path);
}

static void check_u_curve(const Given *given) {
    const json_t *caps = group_of(given, "caps");
    const size_t best = least_of(caps, J_PER_TOKEN);
    const bool has_left = ratio(caps, 0, best, J_PER_TOKEN) >= 1.02,
               has_right = ratio(caps, last_of(caps), best, J_PER_TOKEN) >= 1.02;
    says_only_if(given, "show no U here", !has_left || !has_right);
    says_only_if(given, "The left arm is out of reach", !has_left);
    says_only_if(given, "The right arm is out of reach", !has_right);
    const size_t with_host = least_of(caps, "energy.node.j_per_token");
    says_only_if(given, "move the bottom",
                 with_host > best && ratio(caps, with_host, best, J_PER_TOKEN) >= 1.02);
    const char *parts = strstr(given->words.chars, "that part is ");
    cr_assert(parts, "%s", given->words.chars);
    const double fixed = strtod(parts + strlen("that part is "), NULL),
                 whole = strtod(strstr(parts, "token's ") + strlen("token's "), NULL),
                 rest = strtod(strstr(parts, "remains is ") + strlen("remains is "), NULL);
    cr_assert_float_eq(fixed + rest, whole, 0.02 * whole, "%s", parts);
}

Test(lesson_claims, a_u_is_claimed_only_where_there_is_one) {
    check_setups("u-curve", COUNT_OF(setups), check_u_curve);
}

static void check_phases(const Given *given) {
    const json_t *locks = group_of(given, "locks");
    size_t slow = 0;
    while (ratio(locks, slow, last_of(locks), "value") < 0.58)
        slow++;
    const double first = ratio(locks, slow, last_of(locks), "latency.ttft_ms.mean"),
                 later = ratio(locks, slow, last_of(locks), "latency.tpot_ms.mean");
    says_only_if(given, "the clock matters more to the first token", first > later + 0.02);
    says_only_if(given, "Why does the first token not suffer more?", first <= later + 0.02);
}

Test(lesson_claims, the_clock_is_said_to_matter_more_to_the_first_token_only_if_it_does) {
    check_setups("phases", COUNT_OF(setups), check_phases);
}

static void check_speculation(const Given *given) {
    const json_t *plain = group_of(given, "plain"), *drafted = group_of(given, "drafted");
    says_only_if(given, "nothing can guess for it", !drafted);
    size_t savings = 0;
    for (size_t i = 0; i < json_array_size(drafted); i++)
        savings += figure(drafted, i, J_PER_TOKEN) < figure(plain, i, J_PER_TOKEN);
    says_only_if(given, "It depends on the batch", savings && savings < json_array_size(drafted));
    says_only_if(given, "Not here", drafted && !savings);
}

Test(lesson_claims, speculation_depends_on_the_batch_only_if_it_changes_sign) {
    check_setups("speculation", COUNT_OF(setups), check_speculation);
}

static void check_money(const Given *given) {
    const json_t *busy = group_of(given, "busy");
    const size_t frugal = least_of(busy, "energy.facility.j_per_token"), top = last_of(busy);
    says_only_if(given, "Not while you pay",
                 ratio(busy, frugal, top, "energy.facility.j_per_token") < 0.99 &&
                     ratio(busy, frugal, top, "cost.per_million_tokens") > 1.005);
    const json_t *spare = group_of(given, "spare");
    assert_near(ratio(spare, 0, last_of(spare), "throughput.requests_per_s"), 1, 0.05);
}

Test(lesson_claims, money_differs_from_energy_only_where_it_is_said_to) {
    check_setups("money", COUNT_OF(setups), check_money);
}

static void check_floor(const Given *given) {
    const json_t *loads = group_of(given, "loads");
    const size_t busy = last_of(loads);
    cr_assert_lt(figure(loads, busy, "latency.queue_ms.mean"),
                 0.25 * figure(loads, busy, "latency.e2e_ms.mean"));
    cr_assert_gt(figure(loads, 0, "energy.idle.j"), 0.5 * figure(loads, 0, "energy.gpu.j"));
    says_only_if(given, "overloaded", false);
}

Test(lesson_claims, the_floor_lesson_goes_from_idle_to_busy_without_overload) {
    check_setups("floor", COUNT_OF(setups), check_floor);
}

static void check_governors(const Given *given) {
    const json_t *governors = group_of(given, "governors");
    cr_assert_gt(figure(governors, 1, "slo.attainment"), 0.95, "the lock does not keep the SLO");
    bool is_beaten = false;
    for (size_t i = 2; i <= last_of(governors); i++)
        is_beaten |=
            ratio(governors, i, 1, "energy.gpu.j") < 0.99 &&
            figure(governors, i, "slo.attainment") > figure(governors, 0, "slo.attainment") - 0.01;
    says_only_if(given, "The best governor that keeps it", is_beaten);
}

// The faster setups serve too many requests for a quick test.
Test(lesson_claims, the_best_lock_keeps_the_slo) {
    check_setups("governors", 1, check_governors);
}

// The L4 works below its top clock, where its context tax is less than when it waits.
Test(lesson_claims, floor_and_idle_give_the_cards_own_idle_draw) {
    Given lessons[] = {give("floor", setups[0]), give("idle", setups[0])};
    const json_t *rest = shell_json("fleetwatt run --gpu l4 --num-prompts 2 --request-rate 0.00001 "
                                    "--burstiness inf --format json");
    const double floor_w =
        number_at(rest, "energy.split.floor_j") / number_at(rest, "time.duration_s");
    for (size_t i = 0; i < COUNT_OF(lessons); i++) {
        const char *draws = strstr(lessons[i].words.chars, "a card draws ");
        cr_assert_float_eq(strtod(draws + strlen("a card draws "), NULL),
                           number_at(rest, "power.gpu.mean_w"), 0.06, "%s", draws);
        says_only_if(&lessons[i],
                     keep(text_format(i ? "floor of %.3g W" : "%.3g W is its floor", floor_w)),
                     true);
        given_free(&lessons[i]);
    }
}

Test(lesson_claims, a_batch_is_as_large_as_it_is_said_to_be) {
    const Setup tight[] = {hybrid, setups[0]};
    for (size_t i = 0; i < COUNT_OF(tight); i++) {
        Given given = give("batching", tight[i]);
        const json_t *batches = group_of(&given, "batches");
        assert_near(figure(batches, last_of(batches), "batch.mean"),
                    figure(batches, last_of(batches), "value"), 0.05);
        given_free(&given);
    }
}

static void check_locks(const Given *given) {
    const json_t *caps = group_of(given, "caps"), *locks = group_of(given, "locks");
    says_only_if(given, "No cap that we tried does as well",
                 figure(caps, least_of(caps, J_PER_TOKEN), J_PER_TOKEN) >=
                     1.03 * figure(locks, least_of(locks, J_PER_TOKEN), J_PER_TOKEN));
}

Test(lesson_claims, a_lock_is_said_to_beat_every_cap_only_if_it_does) {
    check_setups("locks", 3, check_locks);
}

Test(lesson_claims, levers_do_not_widen_weights_that_are_narrow_already) {
    const Outcome outcome =
        shell("fleetwatt learn levers --gpu a10g --model gpt-oss-20b --duration 1min");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    assert_contains(outcome.out, "The weights are left as they are");
}
