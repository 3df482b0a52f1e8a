#include "sim/replica/reserve.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <math.h>

static const SchedulerRules *rules_of(const Reserve *reserve) {
    return &reserve->config->deployment.engine.rules;
}

// A pool that only prefills generates no replies.
Reserve reserve_new(const PoolConfig *config) {
    const double share = config->deployment.engine.rules.reply_reserve;
    return (Reserve){
        .config = config, .is_kept = share > 0 && config->decode_index < 0, .share = share};
}

static double least_share(const SchedulerRules *rules) {
    return fmin(rules->least_reply_reserve, rules->reply_reserve); // fmin passes over an unset one
}

static double share_after(const Reserve *reserve, int64_t steps) {
    const SchedulerRules *rules = rules_of(reserve);
    const double least = least_share(rules);
    const double fall = (rules->reply_reserve - least) / (double)rules->reply_reserve_steps;
    return fmax(reserve->share - fall * (double)(steps - reserve->since), least);
}

bool reserve_is_falling(const Reserve *reserve, int64_t steps) {
    return share_after(reserve, steps) > least_share(rules_of(reserve));
}

static int64_t final_pages(const Reserve *reserve, const Sequence *sequence) {
    const Request *request = &sequence->request;
    return kv_pages_for(&reserve->config->kv,
                        request->input_tokens + request->output_tokens + reserve->config->drafts);
}

void reserve_count(Reserve *reserve, const Sequence *sequence, int32_t sign) {
    reserve->final_pages += sign * final_pages(reserve, sequence);
}

bool reserve_surely_fits(const Reserve *reserve, const Sequence *newcomer, int64_t pages) {
    return reserve->final_pages + final_pages(reserve, newcomer) <= pages;
}

// The share of their replies that the decoders will have in 20 more steps, as SGLang reckons it.
OUT_OF_LINE void reserve_after_preemption(Reserve *reserve, const Batch *batch, int64_t steps) {
    enum { STEPS_AHEAD = 20 };
    int64_t soon = 0, in_all = 0;
    if (!(least_share(rules_of(reserve)) < rules_of(reserve)->reply_reserve))
        return;
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        for (const Sequence *each = batch->decoding[priority].first; each; each = each->next) {
            soon += batch_generated(batch, each) + STEPS_AHEAD;
            in_all += each->request.output_tokens;
        }
    }
    reserve->share = soon < in_all ? (double)soon / (double)in_all : 1;
    reserve->since = steps;
}

// A reply's last token is never computed, so it takes no room.
static int64_t expected_tokens(const Reserve *reserve, const Sequence *sequence, int64_t generated,
                               double share) {
    const int64_t more = LESSER(sequence->request.output_tokens - generated - 1,
                                rules_of(reserve)->reply_reserve_tokens);
    return sequence->request.input_tokens + generated + reserve->config->drafts +
           (int64_t)(share * (double)more);
}

int64_t reserve_newcomer_tokens(const Reserve *reserve, const Sequence *newcomer) {
    return expected_tokens(reserve, newcomer, newcomer->generated, 1);
}

OUT_OF_LINE int64_t reserve_pages(const Reserve *reserve, const Batch *batch, int64_t steps) {
    const KvLayout *kv = &batch->kv;
    const double share = share_after(reserve, steps);
    int64_t pages = 0;
    for (const Sequence *each = batch->prefilling.first; each; each = each->next)
        pages += kv_pages_for(kv, reserve_newcomer_tokens(reserve, each)) -
                 kv_pages_for(kv, each->computed + each->grant);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        for (const Sequence *each = batch->decoding[priority].first; each; each = each->next) {
            const int64_t generated = batch_generated(batch, each);
            pages += kv_pages_for(kv, expected_tokens(reserve, each, generated, share)) -
                     kv_pages_for(kv, expected_tokens(reserve, each, generated, 0));
        }
    }
    return pages;
}
