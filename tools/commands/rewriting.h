/* What `prune` and `replace` share. */
#ifndef OFFPACK_COMMANDS_REWRITING_H
#define OFFPACK_COMMANDS_REWRITING_H

#include "bundler/rewrite/rewrite.h"
#include "tools/cli/cli.h"

/* Options with the command line's threads, limits and reporter, and the codec if it names one. */
enum offpack_status rewriting_options(struct cli *cli, const char *codec,
				      struct offpack_rewrite_options *options, struct offpack_error *err);

/* The members of a thin archive belong to others too, so what gets rewritten is an archive of copies. */
enum offpack_status rewriting_open(struct cli *cli, const char *path, const struct offpack_file **file,
				   struct offpack_error *err);

/* Writes the result with the input's mode bits, reads it back, and only then puts it in place. */
enum offpack_status rewriting_save(struct cli *cli, const char *path, const struct offpack_file *input,
				   const struct offpack_rewritten *rewritten, struct offpack_error *err);

#endif
