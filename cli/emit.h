// The checks on --html that can be made before any work is done.
#pragma once

#include "cli/command.h"

// Fails if the page could not be written, or would replace an input or another output.
bool invocation_check_page(const Invocation *invocation, Error *error);
// The folder that --html names, for a command that can fill one; or NULL.
const char *invocation_page_folder(const Invocation *invocation);
