#include "tools/commands/commands.h"

const struct cli_command *const cli_commands[] = {
	&cli_unbundle_command,
	&cli_dump_command,
	&cli_verify_command,
	&cli_convert_command,
	&cli_diff_command,
	&cli_wrap_command,
	NULL,
};
