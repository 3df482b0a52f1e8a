#include "studies/tune/checkpoint.h"

#include "base/memory.h"
#include "models/hub_id.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// TensorRT-LLM takes its format from the checkpoint alone.
static bool takes_format_flag(const Deployment *deployment) {
    return deployment->engine.flags != FLAGS_TRTLLM;
}

// The other engines make FP8 weights as they load 16-bit ones.
static bool can_serve(WeightFormat stored, const Deployment *deployment) {
    const WeightFormat wanted = deployment->weight_format;
    return stored == wanted ||
           (stored == FORMAT_NONE && wanted == FORMAT_FP8 && takes_format_flag(deployment));
}

static WeightFormat format_of(const char *id, const Llm *llm) {
    const int named = hub_id_format(id);
    return named == FIELD_UNSET ? llm->format : (WeightFormat)named;
}

// The right format counts most, then the very model that was named, and then a model that chats.
static int merit_of(const char *id, const Deployment *deployment) {
    const Llm *llm = &deployment->llm;
    const char *name = path_base_name(id);
    const size_t length = strlen(llm->name);
    const bool is_named =
        strncasecmp(name, llm->name, length) == 0 && (!name[length] || name[length] == '-');
    const bool chats = text_mentions(name, "instruct") || text_mentions(name, "-chat") ||
                       text_mentions(name, "-it");
    const WeightFormat stored = format_of(id, llm);
    return 8 * can_serve(stored, deployment) + 4 * (stored == deployment->weight_format) +
           2 * is_named + chats;
}

// The first of the best; NULL if the model has no ids.
static char *catalog_id(const Deployment *deployment) {
    char *ids = memory_copy_text(deployment->llm.hub_ids), *rest = NULL;
    const char *best = NULL;
    for (const char *id = strtok_r(ids, " ", &rest); id; id = strtok_r(NULL, " ", &rest))
        if (!best || merit_of(id, deployment) > merit_of(best, deployment))
            best = id;
    char *copy = best ? memory_copy_text(best) : NULL;
    free(ids);
    return copy;
}

// A hub id, or a checkpoint's folder; NULL for a catalog name or a model file.
static char *own_id(const char *model) {
    if (text_equal(model, "config.json"))
        return memory_copy_text(".");
    if (text_ends_with(model, "/config.json"))
        return text_format("%.*s", (int)(strrchr(model, '/') - model), model);
    return strchr(model, '/') && !text_ends_with(model, ".ini") && !text_ends_with(model, ".json")
               ? memory_copy_text(model)
               : NULL;
}

// The pool's name keeps two pools' checkpoints apart. Only harmless characters reach the quotes.
static char *variable_for(const PoolConfig *pool) {
    const WeightFormat format = pool->deployment.weight_format;
    Text word = {0};
    text_add(&word, "\"${CHECKPOINT");
    for (const char *at = pool->name; *at && !text_equal(pool->name, "default"); at++)
        text_add(&word, "%s%c", at == pool->name ? "_" : "",
                 isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    text_add(&word, ":?name a checkpoint of ");
    for (const char *at = pool->deployment.llm.name; *at; at++)
        text_add(&word, "%c", isalnum((unsigned char)*at) || strchr("-._", *at) ? *at : ' ');
    text_add(&word, " in %s%s}\"", format == FORMAT_NONE ? "16 bits" : weight_format_names[format],
             format == FORMAT_INT4 ? ", made by AWQ" : "");
    return text_take(&word);
}

Checkpoint checkpoint_of(const PoolConfig *pool) {
    const Deployment *deployment = &pool->deployment;
    char *id = own_id(pool->model);
    const bool is_own = id != NULL;
    id = is_own ? id : catalog_id(deployment);
    const WeightFormat wanted = deployment->weight_format;
    const WeightFormat stored =
        is_own || !id ? deployment->llm.format : format_of(id, &deployment->llm);
    Checkpoint checkpoint = {.needs_quantization = takes_format_flag(deployment) &&
                                                   wanted != FORMAT_NONE &&
                                                   (stored != wanted || !id)};
    if (id && can_serve(stored, deployment)) {
        Text word = {0};
        text_add_shell_word(&word, "", id);
        checkpoint.word = text_take(&word);
    } else {
        checkpoint.word = variable_for(pool);
    }
    free(id);
    return checkpoint;
}

char *checkpoint_of_draft(const PoolConfig *pool) {
    if (!pool->speculative_model[0] || !pool_has_drafter(pool))
        return NULL;
    char *id = own_id(pool->speculative_model);
    return id ? id : catalog_id(&pool->draft);
}
