#include "tools/commands/commands.h"

const struct cli_command *const cli_commands[] = {
	NULL,
};
