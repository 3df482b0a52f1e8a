#include "cli/command.h"
#include "studies/inspect/listings.h"

static ExitStatus list(Invocation *invocation, Error *error) {
    Document document = {0};
    const bool ok = listing_describe(invocation->operands[0], &document, error) &&
                    invocation_emit(invocation, &document, error);
    document_free(&document);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_list = {
    .name = "list",
    .rank = 200,
    .operands = "gpus|models|engines|policies|scenarios|settings|metrics",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "What is built in?",
    .run = list,
};
