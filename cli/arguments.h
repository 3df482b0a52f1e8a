// The command line, read into an Invocation.
#pragma once

#include "cli/command.h"

// `arguments` are those after the command's name, and end with NULL. Free it even on failure.
bool arguments_parse(const Command *command, char **arguments, Invocation *invocation,
                     Error *error);
void invocation_free(Invocation *invocation);

// The command's own options and the common ones that it takes, from 0; then NULL.
const Option *command_option(const Command *command, size_t index);
