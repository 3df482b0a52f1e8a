// Help, made from the commands' descriptors and the settings table.
#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_write_overview(FILE *stream);
void help_write_command(const Command *command, FILE *stream);
// For `fleetwatt help NAME`, where NAME is a command, a topic or a setting.
bool help_write_about(const char *name, FILE *stream, Error *error);
