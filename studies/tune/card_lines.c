#include "studies/tune/card_lines.h"

#include <inttypes.h>
#include <math.h>

static bool is_amd(Cards cards) {
    return cards.gpu->vendor == VENDOR_AMD;
}

static void add_numbers(Cards cards, const char *separator, Text *text) {
    for (int64_t i = 0; i < cards.count; i++)
        text_add(text, "%s%" PRId64, i ? separator : "", cards.first + i);
}

PRINTF_LIKE(3) static void add_nvidia(Cards cards, Text *text, const char *format, ...) {
    text_add(text, "sudo nvidia-smi -i ");
    add_numbers(cards, ",", text);
    TEXT_ADD_ARGUMENTS(text, format);
}

PRINTF_LIKE(4)
static void add_amd(Cards cards, Text *text, const char *verb, const char *format, ...) {
    text_add(text, "sudo amd-smi %s -g ", verb);
    add_numbers(cards, " ", text);
    TEXT_ADD_ARGUMENTS(text, format);
}

void cards_add_persistence(Cards cards, Text *text) {
    if (!is_amd(cards))
        add_nvidia(cards, text, " -pm 1\n");
}

void cards_add_cap(Cards cards, double watts, Text *text) {
    if (!is_amd(cards)) {
        add_nvidia(cards, text, " -pl %g\n", isnan(watts) ? cards.gpu->rated_w : watts);
    } else if (isnan(watts)) {
        add_amd(cards, text, "reset", " --power-cap\n");
    } else {
        // ROCm 7 is reported to want the limit's name.
        add_amd(cards, text, "set", " -o %.0f || ", watts);
        add_amd(cards, text, "set", " -o ppt0 %.0f\n", watts);
    }
}

void cards_add_lock(Cards cards, double mhz, Text *text) {
    if (is_amd(cards) && isnan(mhz))
        add_amd(cards, text, "reset", " --clocks\n");
    else if (is_amd(cards))
        add_amd(cards, text, "set", " -L sclk max %.0f\n", mhz);
    else if (isnan(mhz))
        add_nvidia(cards, text, " -rgc\n");
    else
        add_nvidia(cards, text, " -lgc %.0f,%.0f\n", mhz, mhz);
}

// CUDA numbers the cards as nvidia-smi does only if it is told to.
void cards_add_visibility(Cards cards, Text *text) {
    text_add(text, is_amd(cards) ? "HIP_VISIBLE_DEVICES="
                                 : "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=");
    add_numbers(cards, ",", text);
    text_add(text, " ");
}
