// The build lists the files of cli/commands/ in commands.inc.
#include "cli/command.h"

#define ENTRY(name) extern const Command name;
#include "commands.inc"
#undef ENTRY

const Command *const commands[] = {
#define ENTRY(name) &(name),
#include "commands.inc"
#undef ENTRY
    NULL,
};
