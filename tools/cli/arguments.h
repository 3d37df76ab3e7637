/* Parsing a command's options and operands. */
#ifndef OFFPACK_CLI_ARGUMENTS_H
#define OFFPACK_CLI_ARGUMENTS_H

#include "tools/cli/cli.h"

/* The options that every command takes. Ends with {0}. */
extern const struct cli_option cli_common_options[];

/* The default number of threads. */
uint32_t cli_allowed_cpus(void);

/* Fills in `cli` from the words that follow the name of cli->command. */
enum offpack_status cli_parse(struct cli *cli, const char *const *words, size_t count, bool *wants_help,
			      struct offpack_error *err);

#endif
