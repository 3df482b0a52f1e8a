#include "tests/sim/naive_scheduler.h"

#include "base/memory.h"
#include "models/step.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    int32_t items[NAIVE_MOST_BLOCKS], count;
} List;

static void insert(List *list, int32_t at, int32_t item) {
    for (int32_t i = list->count++; i > at; i--)
        list->items[i] = list->items[i - 1];
    list->items[at] = item;
}

static void append(List *list, int32_t item) {
    insert(list, list->count, item);
}

static void discard(List *list, int32_t item) {
    int32_t kept = 0;
    for (int32_t i = 0; i < list->count; i++)
        if (list->items[i] != item)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

typedef struct {
    NaiveRequest *request;
    int32_t computed, generated, most_computed;
    int32_t grant;  // tokens to compute in this step
    bool is_prompt; // it has had no token since it was admitted
    List blocks;
} Job;

typedef struct {
    int32_t name; // of its contents; 0 if nobody else could ask for them
    int32_t users;
} Block;

typedef struct {
    const NaiveRules *rules;
    const Gpu *gpu;
    StepModel *model;
    Job jobs[NAIVE_MOST_REQUESTS];
    int32_t count, arrived;
    List running, waiting; // of jobs
    Block blocks[NAIVE_MOST_BLOCKS];
    List free_blocks; // the least recently used first
    Ticks now, step_began;
    double reserve;
    NaiveTotals totals;
} Server;

static int32_t known_tokens(const Job *job) {
    return job->request->input + job->generated;
}

static Job *running_job(Server *server, int32_t place) {
    return &server->jobs[server->running.items[place]];
}

// The KV cache.

static int32_t blocks_for(const Server *server, int32_t tokens) {
    return (tokens + server->rules->block_size - 1) / server->rules->block_size;
}

// A block is named after its place and the span that its last token lies in.
static int32_t block_name(const Server *server, const Job *job, int32_t place) {
    for (int span = 0; server->rules->caches_prefixes && span < NAIVE_SPANS; span++)
        if ((place + 1) * server->rules->block_size <= job->request->span_ends[span])
            return job->request->span_ids[span] * NAIVE_MOST_BLOCKS + place;
    return 0;
}

static void find_cached_blocks(const Server *server, const Job *job, List *hits) {
    hits->count = 0;
    for (int32_t place = 0; place < (known_tokens(job) - 1) / server->rules->block_size; place++) {
        const int32_t name = block_name(server, job, place);
        int32_t block = 0;
        while (name && block < server->rules->blocks && server->blocks[block].name != name)
            block++;
        if (!name || block == server->rules->blocks)
            return;
        append(hits, block);
    }
}

static void take_block(Server *server, Job *job, int32_t block) {
    if (server->blocks[block].users++ == 0)
        discard(&server->free_blocks, block);
    append(&job->blocks, block);
}

// Whole blocks can be shared as soon as they are scheduled.
static void allocate(Server *server, Job *job) {
    const int32_t tokens = job->computed + job->grant, size = server->rules->block_size;
    while (job->blocks.count < blocks_for(server, tokens)) {
        server->blocks[server->free_blocks.items[0]].name = 0;
        take_block(server, job, server->free_blocks.items[0]);
    }
    for (int32_t place = job->computed / size; place < tokens / size; place++)
        server->blocks[job->blocks.items[place]].name = block_name(server, job, place);
}

static void stop_running(Server *server, int32_t index) {
    List *held = &server->jobs[index].blocks;
    discard(&server->running, index);
    while (held->count) {
        const int32_t block = held->items[--held->count];
        if (--server->blocks[block].users == 0)
            append(&server->free_blocks, block);
    }
}

// Scheduling.

static bool is_less_urgent(const Server *server, int32_t a, int32_t b) {
    const int32_t gap = server->jobs[a].request->priority - server->jobs[b].request->priority;
    return gap ? gap > 0 : a > b;
}

static bool is_less_advanced(const Server *server, const Job *a, const Job *b) {
    if (server->rules->by_priority && a->request->priority != b->request->priority)
        return a->request->priority > b->request->priority;
    if (a->is_prompt != b->is_prompt)
        return a->is_prompt;
    return a->generated != b->generated ? a->generated < b->generated
                                        : a->request->input >= b->request->input;
}

static int32_t least_advanced(Server *server) {
    int32_t least = 0;
    for (int32_t i = 1; i < server->running.count; i++)
        if (is_less_advanced(server, running_job(server, i), running_job(server, least)))
            least = i;
    return server->running.items[least];
}

static int32_t choose_victim(Server *server) {
    if (server->rules->retracts_least_advanced)
        return least_advanced(server);
    int32_t victim = server->running.items[server->running.count - 1];
    for (int32_t i = 0; server->rules->by_priority && i < server->running.count; i++)
        if (is_less_urgent(server, server->running.items[i], victim))
            victim = server->running.items[i];
    return victim;
}

static void preempt(Server *server, int32_t index) {
    Job *job = &server->jobs[index];
    stop_running(server, index);
    job->most_computed = GREATER(job->most_computed, job->computed);
    job->computed = job->grant = 0;
    job->request->preemptions++;
    insert(&server->waiting, 0, index);
}

static int32_t blocks_wanted(Server *server) {
    int32_t blocks = 0;
    for (int32_t i = 0; i < server->running.count; i++) {
        const Job *job = running_job(server, i);
        blocks += blocks_for(server, job->computed + job->grant) - job->blocks.count;
    }
    return blocks;
}

// After a preemption: the share of their replies that the rest will have in 20 more steps.
static void estimate_reserve(Server *server) {
    double soon = 0, in_all = 0;
    for (int32_t i = 0; i < server->running.count; i++) {
        const Job *job = running_job(server, i);
        soon += job->is_prompt ? 0 : job->generated + 20;
        in_all += job->is_prompt ? 0 : job->request->output;
    }
    if (server->rules->reserve_decay > 0)
        server->reserve = fmax(fmin(soon / in_all, 1), server->rules->least_reserve);
}

// Gives the budget that is left, or 0 after a preemption, since such a step admits nobody.
static int32_t serve_running(Server *server) {
    int32_t budget = server->rules->token_budget;
    for (int32_t i = 0; i < server->running.count; i++) {
        Job *job = running_job(server, i);
        job->grant = LESSER(known_tokens(job) - job->computed, budget);
        if (job->is_prompt || !server->rules->prefills_first)
            budget -= job->grant;
    }
    for (; blocks_wanted(server) > server->free_blocks.count; budget = 0) {
        preempt(server, choose_victim(server));
        estimate_reserve(server);
    }
    for (int32_t i = 0; i < server->running.count; i++)
        allocate(server, running_job(server, i));
    return budget;
}

// Of those that had arrived by `time`; -1 if none had.
static int32_t first_in_line(const Server *server, Ticks time) {
    int32_t first = -1;
    for (int32_t i = 0; i < server->waiting.count; i++) {
        const int32_t other = server->waiting.items[i];
        if (server->jobs[other].request->arrival > time)
            continue;
        if (first < 0 ||
            (server->rules->by_priority &&
             (server->rules->retracts_least_advanced
                  ? server->jobs[other].request->priority < server->jobs[first].request->priority
                  : is_less_urgent(server, first, other))))
            first = other;
    }
    return first;
}

static bool holds_a_prompt(Server *server) {
    for (int32_t i = 0; i < server->running.count; i++)
        if (running_job(server, i)->is_prompt)
            return true;
    return false;
}

// A request's known tokens, and a share of those that it may yet compute. The last token of a reply
// is never computed.
static int32_t expected_tokens(const Server *server, const Job *job, double share) {
    const int32_t more = job->request->output - job->generated - 1;
    return known_tokens(job) + (int32_t)(share * LESSER(more, server->rules->reserve_tokens));
}

static int32_t reserved_blocks(Server *server) {
    int32_t blocks = 0;
    for (int32_t i = 0; server->rules->reserve > 0 && i < server->running.count; i++) {
        const Job *job = running_job(server, i);
        const double share = job->is_prompt ? 1 : server->reserve;
        blocks += blocks_for(server, expected_tokens(server, job, share)) - job->blocks.count;
    }
    return blocks;
}

static bool has_room(Server *server, int32_t tokens, const List *hits) {
    int32_t needed = blocks_for(server, tokens) + reserved_blocks(server);
    for (int32_t i = 0; i < hits->count; i++)
        needed -= server->blocks[hits->items[i]].users > 0;
    const double kept_free =
        server->running.count ? server->rules->watermark * server->rules->blocks : 0;
    return needed + kept_free <= server->free_blocks.count;
}

// Gives the tokens granted, or 0 if it must wait.
static int32_t admit(Server *server, int32_t index, int32_t budget) {
    const NaiveRules *rules = server->rules;
    Job *job = &server->jobs[index];
    List hits;
    find_cached_blocks(server, job, &hits);
    const int32_t cached = hits.count * rules->block_size, gap = known_tokens(job) - cached;
    const int32_t grant = rules->chunks ? LESSER(gap, budget) : gap;
    const bool may_overrun =
        (rules->prefills_first || rules->may_overrun) && !holds_a_prompt(server);
    const int32_t tokens = rules->reserve > 0 ? expected_tokens(server, job, 1)
                                              : cached + (rules->needs_whole_prompt ? gap : grant);
    if ((grant > budget && !may_overrun) || !has_room(server, tokens, &hits))
        return 0;
    discard(&server->waiting, index);
    append(&server->running, index);
    for (int32_t i = 0; i < hits.count; i++)
        take_block(server, job, hits.items[i]);
    job->computed = cached;
    job->grant = grant;
    job->is_prompt = true;
    allocate(server, job);
    if (job->request->first_scheduled < 0) {
        job->request->first_scheduled = server->now;
        job->request->cached = cached;
    }
    return grant;
}

static void schedule(Server *server) {
    const NaiveRules *rules = server->rules;
    const Ticks planned =
        rules->plans_ahead && server->running.count ? server->step_began : server->now;
    int32_t budget = serve_running(server);
    if (rules->drains_first && server->running.count)
        return;
    while (budget > 0 && server->waiting.count && server->running.count < rules->max_num_seqs) {
        const int32_t first = first_in_line(server, planned);
        const int32_t grant = first < 0 ? 0 : admit(server, first, budget);
        budget = grant ? budget - grant : 0;
    }
    if (rules->prefills_first && holds_a_prompt(server))
        for (int32_t i = 0; i < server->running.count; i++)
            running_job(server, i)->grant *= running_job(server, i)->is_prompt;
}

// A step.

typedef struct {
    Ticks ticks;
    double active_j, idle_w, mhz;
    int64_t tokens;
} Bill;

static StepShape describe(Server *server, int64_t *context) {
    StepShape shape = {0};
    for (int32_t i = 0; i < server->running.count; i++) {
        const Job *job = running_job(server, i);
        if (!job->grant)
            continue;
        *context += job->computed + job->grant;
        shape.tokens += job->grant;
        shape.sequences++;
        shape.prompts += job->is_prompt;
        shape.sampled_tokens += job->computed + job->grant == known_tokens(job);
        for (int32_t token = 1; job->is_prompt && token <= job->grant; token++)
            shape.attention_pairs += job->computed + token;
    }
    return shape;
}

// At the highest clock whose power is within the cap, or else the lowest. A step that only decodes
// has its rates rounded to whole ticks, as docs/architecture.md says; without that, an arrival
// would now and then fall on the other side of a step's end.
static Bill price_step(Server *server) {
    int64_t context = 0;
    const StepShape shape = describe(server, &context);
    StepWork work;
    step_work(server->model, &shape, &work);
    for (int32_t clock = gpu_clock_count(server->gpu) - 1;; clock--) {
        StepCost cost;
        step_cost(server->model, &work, clock, &cost);
        const Affine time = cost.time_s, energy = cost.active_j;
        const double mhz = gpu_clock_mhz(server->gpu, clock);
        const Bill bill = {
            .ticks = shape.prompts
                         ? ticks_from_s(time.fixed + time.per_token * (double)context)
                         : ticks_from_s(time.fixed) + ticks_from_s(time.per_token) * context,
            .active_j = energy.fixed + energy.per_token * (double)context,
            .idle_w = round(1e3 * gpu_idle_w(server->gpu, mhz)) / 1e3,
            .mhz = mhz,
            .tokens = shape.tokens};
        if (!clock || bill.idle_w + bill.active_j / ticks_to_s(bill.ticks) <= server->rules->cap_w)
            return bill;
    }
}

static void end_request(NaiveRequest *request, NaiveFate fate, Ticks time) {
    request->fate = fate;
    request->end = time;
}

static void emit_token(Server *server, int32_t index) {
    Job *job = &server->jobs[index];
    NaiveRequest *request = job->request;
    if (job->generated++) {
        const double gap_s = ticks_to_s(server->now - request->last_token);
        server->totals.gaps++;
        server->totals.gaps_s += gap_s;
        server->totals.longest_gap_s = fmax(server->totals.longest_gap_s, gap_s);
    } else {
        request->first_token = server->now;
    }
    request->last_token = server->now;
    job->is_prompt = false;
    if (job->generated == request->output) {
        stop_running(server, index);
        end_request(request, NAIVE_COMPLETED, server->now);
    }
}

static void count_step(Server *server, const Bill *bill) {
    NaiveTotals *totals = &server->totals;
    const double seconds = ticks_to_s(bill->ticks);
    totals->gpu_j += bill->active_j + bill->idle_w * seconds;
    totals->busy_s += seconds;
    totals->mhz_s += bill->mhz * seconds;
    totals->capped_s += bill->mhz < server->gpu->max_clock_mhz ? seconds : 0;
}

static void finish_step(Server *server, const Bill *bill) {
    List batch;
    batch.count = 0;
    for (int32_t i = 0; i < server->running.count; i++) {
        int32_t at = 0;
        while (at < i && server->jobs[batch.items[at]].request->tie_rank <
                             running_job(server, i)->request->tie_rank)
            at++;
        insert(&batch, at, server->running.items[i]);
    }
    for (int32_t i = 0; i < batch.count; i++) {
        Job *job = &server->jobs[batch.items[i]];
        const double joules = bill->active_j * job->grant / (double)bill->tokens;
        job->request->active_j += joules;
        server->totals.prefill_j += job->is_prompt ? joules : 0;
        for (int32_t token = 0; token < job->grant; token++)
            server->totals.recomputed += job->computed++ < job->most_computed;
        if (job->computed == known_tokens(job))
            emit_token(server, batch.items[i]);
    }
}

// The door.

static void time_out(Server *server, Ticks time) {
    const Ticks timeout = server->rules->queue_timeout;
    for (int32_t i = 0; timeout && i < server->arrived; i++) {
        NaiveRequest *request = server->jobs[i].request;
        if (!request->fate && request->first_scheduled < 0 && request->arrival + timeout <= time) {
            discard(&server->waiting, i);
            end_request(request, NAIVE_TIMED_OUT, request->arrival + timeout);
        }
    }
}

static void receive_until(Server *server, Ticks time) {
    const NaiveRules *rules = server->rules;
    for (; server->arrived < server->count; server->arrived++) {
        NaiveRequest *request = server->jobs[server->arrived].request;
        if (request->arrival > time)
            break;
        time_out(server, request->arrival);
        const int32_t beyond = server->running.count + server->waiting.count - rules->max_num_seqs;
        if (request->input + request->output > rules->max_model_len)
            end_request(request, NAIVE_TOO_LONG, request->arrival);
        else if (rules->max_queue_length >= 0 && beyond >= rules->max_queue_length)
            end_request(request, NAIVE_QUEUE_FULL, request->arrival);
        else
            append(&server->waiting, server->arrived);
    }
    time_out(server, time);
}

static void decay_reserve(Server *server) {
    bool decodes = false;
    for (int32_t i = 0; i < server->running.count; i++)
        decodes |= running_job(server, i)->grant && !running_job(server, i)->is_prompt;
    if (decodes)
        server->reserve =
            fmax(server->reserve - server->rules->reserve_decay, server->rules->least_reserve);
}

static void take_step(Server *server) {
    const Bill bill = price_step(server);
    const int32_t used = server->rules->blocks - server->free_blocks.count;
    server->totals.peak_blocks = GREATER(server->totals.peak_blocks, used);
    decay_reserve(server);
    server->step_began = server->now;
    server->now += bill.ticks;
    receive_until(server, server->now - 1);
    count_step(server, &bill);
    finish_step(server, &bill);
}

static void rest_until(Server *server, Ticks time) {
    server->totals.gpu_j +=
        gpu_idle_w(server->gpu, server->gpu->max_clock_mhz) * ticks_to_s(time - server->now);
    server->now = time;
    server->reserve = server->rules->reserve;
}

NaiveTotals naive_serve(const Deployment *deployment, const NaiveRules *rules,
                        NaiveRequest *requests, int32_t count) {
    Server *server = NEW(Server, 1);
    server->rules = rules;
    server->gpu = &deployment->gpu;
    server->model = step_model_new(deployment);
    server->count = count;
    server->reserve = rules->reserve;
    for (int32_t i = 0; i < count; i++) {
        requests[i].first_scheduled = requests[i].first_token = requests[i].last_token = -1;
        server->jobs[i].request = &requests[i];
    }
    for (int32_t block = 0; block < rules->blocks; block++)
        append(&server->free_blocks, block);
    while (server->arrived < count || server->running.count || server->waiting.count) {
        receive_until(server, server->now);
        schedule(server);
        if (server->running.count)
            take_step(server);
        else if (!server->waiting.count && server->arrived < count)
            rest_until(server, requests[server->arrived].arrival);
    }
    const NaiveTotals totals = server->totals;
    step_model_free(server->model);
    free(server);
    return totals;
}
