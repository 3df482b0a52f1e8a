#include "studies/tune/deploy.h"

#include "scenarios/resolve.h"
#include "studies/tune/card_lines.h"
#include "studies/tune/machines.h"
#include "studies/tune/server_lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// A scenario on its machines.
typedef struct {
    const Scenario *scenario;
    const SimConfig *config;
    Machines *machines;
    size_t count;
} Plan;

static Plan plan_of(const Scenario *scenario, const SimConfig *config) {
    Plan plan = {.scenario = scenario, .config = config};
    plan.machines = machines_place(config, &plan.count);
    return plan;
}

PRINTF_LIKE(2) static void add_comment(Text *text, const char *format, ...) {
    Text raw = {0};
    TEXT_ADD_ARGUMENTS(&raw, format);
    text_add(text, "# ");
    text_add_printable(text, text_chars(&raw));
    text_add(text, "\n");
    text_free(&raw);
}

static Cards cards_of(const Plan *plan, const Berth *berth) {
    return (Cards){&plan->config->pools[berth->pool].deployment.gpu, berth->first_gpu, berth->gpus};
}

static void add_heading(const Plan *plan, const Machines *machines, Text *text) {
    if (machines != plan->machines)
        text_add(text, "\n");
    if (machines->count > 1)
        add_comment(text, "On each of machines %" PRId64 " to %" PRId64 ":", machines->first,
                    machines->first + machines->count - 1);
    else if (plan->count > 1)
        add_comment(text, "On machine %" PRId64 ":", machines->first);
}

static void describe_pool(const SimConfig *config, const PoolConfig *pool, Text *text) {
    const Engine *engine = &pool->deployment.engine;
    const bool is_named = config->pool_count > 1;
    add_comment(text, "%s%s%s%" PRId64 " replica%s in all, each on %" PRId64 " x %s, with %s%s%s",
                is_named ? "Pool " : "", is_named ? pool->name : "", is_named ? ": " : "",
                pool->replicas, pool->replicas == 1 ? "" : "s", pool_replica_gpus(pool),
                pool->deployment.gpu.name, engine->name, engine->version[0] ? " " : "",
                engine->version);
}

// A server goes to the background if any line follows it.
static void add_servers(const Plan *plan, const Machines *machines, const Berth *berth,
                        Text *text) {
    const PoolConfig *pool = &plan->config->pools[berth->pool];
    const bool is_alone = machines->berth_count == 1 && berth->servers == 1;
    Cards cards = cards_of(plan, berth);
    cards.count /= berth->servers;
    Notes unset = {0};
    if (machines->nodes_per_server > 1)
        add_comment(text, "A replica spans %" PRId64 " machines. %s", machines->nodes_per_server,
                    server_spanning_advice(pool));
    for (int64_t i = 0; i < berth->servers; i++, cards.first += cards.count) {
        server_add_line(plan->scenario, pool, cards,
                        is_alone ? -1 : (int32_t)(berth->first_server + i), text, &unset);
        text_add(text, is_alone && !plan->config->change_count ? "\n" : " &\n");
    }
    for (size_t i = 0; i < unset.count; i++)
        add_comment(text, "Not set by these commands: %s", unset.items[i]);
    notes_free(&unset);
}

static bool sets_cards(const Change *change) {
    return change->kind == CHANGE_POWER_CAP || change->kind == CHANGE_CLOCK;
}

static void add_change(const Plan *plan, const Berth *berth, const Change *change, Text *text) {
    const Cards cards = cards_of(plan, berth);
    if (change->kind == CHANGE_POWER_CAP) {
        cards_add_cap(cards, amount_of(change->value, cards.gpu->rated_w), text);
        return;
    }
    const double mhz = amount_of(change->value, cards.gpu->max_clock_mhz);
    cards_add_lock(cards,
                   isnan(mhz) ? NAN : gpu_clock_mhz(cards.gpu, gpu_nearest_clock(cards.gpu, mhz)),
                   text);
}

static void add_schedule(const Plan *plan, const Machines *machines, Text *text) {
    const SimConfig *config = plan->config;
    Ticks reached = -1;
    for (const Change *change = config->changes; change != config->changes + config->change_count;
         change++) {
        for (const Berth *berth = machines->berths;
             berth < machines->berths + machines->berth_count; berth++) {
            if (!sets_cards(change) || !change_reaches(change, berth->pool))
                continue;
            if (reached < 0)
                add_comment(text, "The schedule. Start it when the traffic starts.");
            reached = reached < 0 ? 0 : reached;
            if (change->at > reached)
                text_add(text, "sleep %s\n", number_exact(ticks_to_s(change->at - reached)).chars);
            reached = change->at;
            add_change(plan, berth, change, text);
        }
    }
}

static bool is_limited(const PoolConfig *pool) {
    return !isnan(pool->power_cap.value) || !isnan(pool->clock.value);
}

static void add_what_is_left(const SimConfig *config, Text *text) {
    for (const PoolConfig *pool = config->pools; pool < config->pools + config->pool_count; pool++)
        if (pool->max_replicas > pool->replicas && is_limited(pool))
            add_comment(text,
                        "%s%s may grow to %" PRId64
                        " replicas. Give each new one's GPUs the same cap and clock.",
                        config->pool_count > 1 ? "Pool " : "The fleet",
                        config->pool_count > 1 ? pool->name : "", pool->max_replicas);
    for (const Change *change = config->changes; change != config->changes + config->change_count;
         change++) {
        Text words = {0};
        change_format(config, change, &words);
        if (!sets_cards(change))
            add_comment(text, "Not set by these commands: at %ss, %s",
                        number_exact(ticks_to_s(change->at)).chars, text_chars(&words));
        text_free(&words);
    }
    if (config->site.row_policy.policy->row)
        add_comment(text, "Not set by these commands: row_policy = %s",
                    config->site.row_policy.policy->name);
}

static void add_limits(Cards cards, const PoolConfig *pool, Text *text) {
    cards_add_cap(cards, pool ? pool->power_cap.value : NAN, text);
    cards_add_lock(cards, pool ? pool->clock.value : NAN, text);
}

static void add_setup(const Plan *plan, bool with_cards, Text *text) {
    for (const Machines *machines = plan->machines; machines < plan->machines + plan->count;
         machines++) {
        add_heading(plan, machines, text);
        for (const Berth *berth = machines->berths;
             berth < machines->berths + machines->berth_count; berth++) {
            const PoolConfig *pool = &plan->config->pools[berth->pool];
            describe_pool(plan->config, pool, text);
            if (with_cards) {
                cards_add_persistence(cards_of(plan, berth), text);
                add_limits(cards_of(plan, berth), pool, text);
            }
            add_servers(plan, machines, berth, text);
        }
        if (with_cards)
            add_schedule(plan, machines, text);
    }
    if (with_cards)
        add_what_is_left(plan->config, text);
}

// Gives the cards that `plan` sets the limits that their pool has in `before`, which may be NULL.
static void add_card_resets(const Plan *plan, const SimConfig *before, Text *text) {
    for (const Machines *machines = plan->machines; machines < plan->machines + plan->count;
         machines++) {
        add_heading(plan, machines, text);
        for (const Berth *berth = machines->berths;
             berth < machines->berths + machines->berth_count; berth++) {
            const PoolConfig *pool = before ? &before->pools[berth->pool] : NULL;
            const bool is_same_card =
                pool && text_equal(pool->gpu, plan->config->pools[berth->pool].gpu);
            add_limits(cards_of(plan, berth), is_same_card ? pool : NULL, text);
        }
    }
}

static bool have_same_servers(const Plan *a, const Plan *b) {
    Text first = {0}, second = {0};
    add_setup(a, false, &first);
    add_setup(b, false, &second);
    const bool are_same = text_equal(text_chars(&first), text_chars(&second));
    text_free(&first);
    text_free(&second);
    return are_same;
}

static bool has_limits(const SimConfig *config) {
    for (size_t i = 0; i < config->pool_count; i++)
        if (is_limited(&config->pools[i]))
            return true;
    return false;
}

static void add_undo(const Plan *plan, const Scenario *start, Text *text) {
    SimConfig config;
    Error unused;
    if (!scenario_resolve(start, false, &config, NULL, &unused)) {
        add_card_resets(plan, NULL, text);
        add_comment(text, "Then stop the servers, and start those that you had before.");
        return;
    }
    Plan before = plan_of(start, &config);
    add_card_resets(plan, &config, text);
    if (!have_same_servers(plan, &before)) {
        add_comment(text, "Then stop the servers, and start those of the starting scenario:");
        add_setup(&before, has_limits(&config), text);
    }
    free(before.machines);
    config_free(&config);
}

Rollout rollout_plan(const Scenario *start, const Scenario *advised, const SimConfig *config) {
    Rollout rollout = {0};
    Plan plan = plan_of(advised, config);
    add_setup(&plan, true, &rollout.apply);
    add_undo(&plan, start, &rollout.undo);
    free(plan.machines);
    return rollout;
}

void rollout_free(Rollout *rollout) {
    text_free(&rollout->apply);
    text_free(&rollout->undo);
}
