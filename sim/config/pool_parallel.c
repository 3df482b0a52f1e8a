#include "sim/config/pool_parallel.h"

#include <inttypes.h>

bool pool_check_parallelism(const PoolConfig *pool, Notes *notes, Error *error) {
    const Deployment *deployment = &pool->deployment;
    const Llm *llm = &deployment->llm;
    if (deployment->pipeline_parallel_size > llm->layers)
        return FAIL(error,
                    "pipeline_parallel_size: each stage needs a layer, and %s has %" PRId64
                    "; give at most that",
                    llm->name, llm->layers);
    if (deployment->is_expert_parallel && !llm->experts)
        notes_add(notes, "enable_expert_parallel has no effect: %s has no experts.", llm->name);
    else if (deployment->is_expert_parallel && deployment_expert_cards(deployment) == 1)
        notes_add(notes, "enable_expert_parallel has no effect without tensor_parallel_size or "
                         "data_parallel_size.");
    return true;
}
