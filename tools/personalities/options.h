/*
 * Command lines as LLVM's tools read them: one dash or two, `-name=value` or `-name value`, `-flag=false`,
 * and @files. The result is the same struct cli that offpack's own commands get.
 */
#ifndef OFFPACK_PERSONALITIES_OPTIONS_H
#define OFFPACK_PERSONALITIES_OPTIONS_H

#include "tools/cli/cli.h"

/* Every personality has these, so its own options leave the numbers free. */
enum { LLVM_OPTION_HELP = -1, LLVM_OPTION_VERSION = -2 };

/* `tables` ends with NULL. */
enum offpack_status llvm_parse_arguments(struct cli *cli, const struct cli_option *const *tables, int argc,
					 char **argv, struct offpack_error *err);

void llvm_print_options(const struct cli_option *const *tables);

/* The flag's last setting, or `unset`. */
bool llvm_flag(const struct cli *cli, int id, bool unset);

/* Decimal, hexadecimal or octal. */
bool llvm_parse_integer(const char *text, int64_t min, int64_t max, int64_t *number);

/* Leaves `number` as it is if the option is absent. */
enum offpack_status llvm_integer(const struct cli *cli, int id, int64_t min, int64_t max, int64_t *number,
				 struct offpack_error *err);

/* Appends every value of the option. With `split`, each is a comma-separated list. */
enum offpack_status llvm_values(const struct cli *cli, int id, bool split, offpack_names *values,
				struct offpack_error *err);

/* Finds `value` among `choices`, which end with NULL. `what` names it in the error. */
enum offpack_status llvm_choose(const char *what, const char *value, const char *const *choices,
				size_t *index, struct offpack_error *err);

#endif
