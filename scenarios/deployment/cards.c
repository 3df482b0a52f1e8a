#include "scenarios/deployment/service.h"

#include "base/memory.h"
#include "models/catalog.h"
#include "scenarios/deployment/engine_flags.h"

#include <ctype.h>
#include <stdlib.h>

// Labels are matched with a dash for each run of other signs, and one at either end. Besides the
// drivers' names, they are the machine types of AWS, Google Cloud and Azure. The first match wins.
static const struct {
    const char *card, *labels;
} cards[] = {
    {"h100-pcie", "*-h100-*pcie-*"},
    {"h100-nvl", "*-h100-*nvl-* *-nc*-h100-v5-*"},
    {"h100-sxm", "*-h100-* -p5-* -a3-highgpu-* -a3-megagpu-*"},
    {"h200-nvl", "*-h200-*nvl-*"},
    {"h200-sxm", "*-h200-* -p5e-* -p5en-* -a3-ultragpu-*"},
    {NULL, "*-a100-*40gb-* *-tesla-a100-"}, // half the memory of the catalog's
    {"a100-pcie", "*-a100-*pcie-* *-nc*-a100-v4-*"},
    {"a100-sxm", "*-a100-* -p4de-* -a2-ultragpu-*"},
    {"gb200", "*-gb200-* -a4x-highgpu-*"},
    {"gb300", "*-gb300-*"},
    {"b200", "*-b200-* -a4-highgpu-*"},
    {"b300", "*-b300-*"},
    {"l40s", "*-l40s-* -g6e-*"},
    {"l4", "*-l4-* -g6-* -g2-standard-*"},
    {"a10g", "*-a10g-* -g5-*"},
    {"rtx-4090", "*-rtx-4090-*"},
    {"rtx-5090", "*-rtx-5090-*"},
    {"rtx-pro-6000", "*-rtx-pro-6000-*"},
    {"mi300x", "*-mi300x-*"},
    {"mi325x", "*-mi325x-*"},
    {"mi355x", "*-mi355x-*"},
};

const char *card_for_label(const char *label) {
    char *words = text_format("-%.100s-", label);
    for (char *at = words; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? *at : '-');
    size_t i = 0;
    while (i < COUNT_OF(cards) && !name_matches(cards[i].labels, words))
        i++;
    free(words);
    return i < COUNT_OF(cards) && cards[i].card && catalog_has_gpu(cards[i].card) ? cards[i].card
                                                                                  : NULL;
}
