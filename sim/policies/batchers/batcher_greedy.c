#include "sim/view.h"

const Policy batcher_greedy = {
    .kind = POLICY_BATCHER,
    .name = "greedy",
    .help = "Admits each request as soon as the batch limits and the cache allow, as engines do",
};
