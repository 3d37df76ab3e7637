/* offpack driver-dir: where the links to the personalities are. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/commands/commands.h"
#include "tools/personalities/options.h"

static const char *const dialects[] = {"llvm", "dpcpp", NULL};

/* From the program's directory: when installed, and in the build tree. They are usually the same. */
static const char *const places[] = {OFFPACK_INSTALLED_DRIVERS, "../libexec/offpack"};

static enum offpack_status run(struct cli *cli, struct offpack_error *err)
{
	size_t dialect = 0;
	if (cli->operands.count != 1)
		return cli_usage(err, "name one compiler: llvm or dpcpp");
	OFFPACK_TRY(llvm_choose("compiler", cli->operands.items[0], dialects, &dialect, err));

	char program[PATH_MAX];
	if (!realpath("/proc/self/exe", program))
		return offpack_fail_errno(err, "follow", "/proc/self/exe");
	const int length = (int)(basename(program) - program);
	for (size_t i = 0; i < OFFPACK_COUNT(places); i++) {
		char found[PATH_MAX];
		const char *path = offpack_arena_printf(cli->arena, "%.*s%s/%s", length, program, places[i],
							dialects[dialect]);
		OFFPACK_NEED(path, err);
		if (realpath(path, found)) {
			puts(found);
			return OFFPACK_OK;
		}
	}
	return offpack_fail(err, OFFPACK_IO,
			    "cannot find %.*s%s/%s; install offpack whole, with cmake --install", length,
			    program, places[0], dialects[dialect]);
}

const struct cli_command cli_driver_dir_command = {
	.name = "driver-dir",
	.summary = "print the directory that puts offpack under a compiler",
	.usage = "llvm|dpcpp",
	.description = "Prints a directory of links through which offpack stands in for a compiler's\n"
		       "offload tools. Give it to the compiler with -B. The compiler's own files do not\n"
		       "change.\n"
		       "\n"
		       "llvm is for clang 14, 19 and 22: clang-offload-bundler, clang-offload-packager,\n"
		       "llvm-offload-binary and llvm-offload-wrapper. dpcpp is for icpx:\n"
		       "clang-offload-bundler, clang-offload-wrapper and clang-offload-extract.\n",
	.examples = "clang -B\"$(offpack driver-dir llvm)\" --offload-arch=gfx90a -c kernel.hip\n"
		    "icpx -B\"$(offpack driver-dir dpcpp)\" -fsycl main.cpp\n",
	.options = (const struct cli_option[]){{0}},
	.run = run,
};
