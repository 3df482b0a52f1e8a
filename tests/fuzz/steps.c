#include "tests/fuzz/steps.h"

#include "models/catalog.h"
#include "models/step.h"
#include "tests/fuzz/harness.h"

#include <math.h>

Deployment fuzz_deployment(void) {
    static Deployment usual; // loaded once, as it takes longer than most inputs
    Error error = {0};
    if (!usual.tensor_parallel_size++)
        REQUIRE(catalog_load_gpu("h100-sxm", &usual.gpu, &error) &&
                    catalog_load_llm("llama-3.1-8b", &usual.llm, &error) &&
                    catalog_load_engine("vllm", &usual.engine, &error),
                "%s", error.message);
    usual.tensor_parallel_size = 1;
    return usual;
}

static void check_figure(const char *name, Affine figure) {
    const double value = affine_at(&figure, 1000, (double[EDGE_COUNT]){1000, 1000});
    REQUIRE(isfinite(value) && value >= 0, "a step's %s is %g", name, value);
}

static void check_step(const Deployment *deployment, const StepShape *shape) {
    const Gpu *gpu = &deployment->gpu;
    StepModel *model = step_model_new_without_ladder(deployment);
    StepWork work;
    step_work(model, shape, &work);
    const int32_t clocks = gpu_clock_count(gpu);
    REQUIRE(clocks >= 1 && clocks <= MOST_CLOCKS, "%d clocks", clocks);
    for (int32_t half = 0; half <= 2; half++) {
        const ClockTerms terms =
            step_clock_terms(model, gpu, gpu_clock_mhz(gpu, (clocks - 1) * half / 2));
        StepCost cost;
        step_cost_with(model, &work, &terms, &cost);
        check_figure("time", cost.time_s);
        check_figure("energy", cost.active_j);
    }
    step_model_free(model);
}

void fuzz_check_steps(Deployment *deployment) {
    deployment->weight_format = deployment->llm.format;
    for (int64_t cards = 1; cards <= 2; cards++) {
        deployment->tensor_parallel_size = cards;
        Error error = {0};
        if (!fuzz_check(deployment_check(deployment, NULL, &error), &error))
            continue;
        REQUIRE(deployment_weight_bytes(deployment) > 0, "the weights take no memory");
        check_step(deployment, &(StepShape){.tokens = 1, .sequences = 1, .sampled_tokens = 1});
        check_step(deployment, &(StepShape){2048, 8, 1, 8, 2e6, {1e5, 1e6}, 0});
    }
}
