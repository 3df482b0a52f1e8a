// A Hugging Face config.json, with hf_quant_config.json above "%%".
#include "tests/fuzz/harness.h"

#include "models/hf_config.h"
#include "tests/fuzz/steps.h"

#include <string.h>

void fuzz_one(const FuzzInput *input) {
    if (*input->options)
        fuzz_file("hf_quant_config.json", input->options, strlen(input->options));
    const char *path = fuzz_file("config.json", input->bytes, input->size);
    Deployment served = fuzz_deployment();
    Notes notes = {0};
    Error error = {0};
    if (fuzz_check(hf_config_load(path, &served.llm, &notes, &error), &error)) {
        fuzz_check_fields(llm_fields, &served.llm, sizeof served.llm);
        fuzz_check_steps(&served);
    }
    notes_free(&notes);
}
