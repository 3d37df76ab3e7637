/*
 * launch OUTPUT COMMAND...: runs the command with its standard output in OUTPUT, then prints its time in
 * nanoseconds and its peak memory in KiB. A child starts with the peak of whoever spawned it, so that has to
 * be a small program, and not Python.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/clock.h"

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: launch OUTPUT COMMAND...");
	const int report = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	const int output = open(argv[1], O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (report < 0 || output < 0 || dup2(output, STDOUT_FILENO) < 0)
		err(2, "%s", argv[1]);

	pid_t child = 0;
	int status = 0;
	struct rusage usage;
	const uint64_t start = nanoseconds();
	if (posix_spawn(&child, argv[2], NULL, NULL, argv + 2, environ) ||
	    wait4(child, &status, 0, &usage) < 0)
		errx(2, "cannot run %s", argv[2]);
	dprintf(report, "%" PRIu64 " %ld\n", nanoseconds() - start, usage.ru_maxrss);
	return status != 0;
}
