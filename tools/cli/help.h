/* Help, on standard output. */
#ifndef OFFPACK_CLI_HELP_H
#define OFFPACK_CLI_HELP_H

#include "tools/cli/cli.h"

void cli_print_overview(const struct cli_command *const *commands);
void cli_print_help(const struct cli_command *command);

#endif
