/*
 * Linked into a copy of a program, this makes one call fail: the nth allocation if FAIL_ALLOCATION=n, the nth
 * call on a file if FAIL_FILE_CALL=n. At exit it prints how many there were, and how many blocks leaked.
 * It stands in front of glibc's allocator, so the allocations of zstd, zlib and glibc itself count too.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/types.h>

#include "format/offpack.h"

struct counter {
	atomic_long calls;
	long failing;
};

static struct counter allocations, file_calls;
static atomic_long live_blocks;

static bool fails(struct counter *counter, int reason)
{
	if (++counter->calls != counter->failing)
		return false;
	errno = reason;
	return true;
}

static void *count_block(void *block)
{
	live_blocks += block != NULL;
	return block;
}

static long setting(const char *name)
{
	const char *text = getenv(name);
	return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void)
{
	allocations.failing = setting("FAIL_ALLOCATION");
	file_calls.failing = setting("FAIL_FILE_CALL");
}

/* NOLINTBEGIN: the names are glibc's and the linker's */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);
void __libc_freeres(void);

__attribute__((destructor)) static void finish(void)
{
	__libc_freeres();
	fprintf(stderr, "allocations=%ld file_calls=%ld leaks=%ld\n", (long)allocations.calls,
		(long)file_calls.calls, (long)live_blocks);
}

OFFPACK_API void *malloc(size_t size)
{
	return fails(&allocations, ENOMEM) ? NULL : count_block(__libc_malloc(size));
}

OFFPACK_API void *calloc(size_t count, size_t size)
{
	return fails(&allocations, ENOMEM) ? NULL : count_block(__libc_calloc(count, size));
}

OFFPACK_API void *realloc(void *block, size_t size)
{
	if (!block)
		return malloc(size);
	return fails(&allocations, ENOMEM) ? NULL : __libc_realloc(block, size);
}

OFFPACK_API void free(void *block)
{
	live_blocks -= block != NULL;
	__libc_free(block);
}

/* CMakeLists.txt lists these for the linker. */
#define WRAP(type, name, failure, parameters, arguments)                            \
	type __real_##name parameters;                                              \
	type __wrap_##name parameters;                                              \
	type __wrap_##name parameters                                               \
	{                                                                           \
		return fails(&file_calls, EIO) ? failure : __real_##name arguments; \
	}

/* clang-format off */
WRAP(int, open64, -1, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(ssize_t, read, -1, (int fd, void *data, size_t size), (fd, data, size))
WRAP(void *, mmap64, MAP_FAILED, (void *at, size_t size, int rights, int flags, int fd, off_t offset),
     (at, size, rights, flags, fd, offset))
WRAP(ssize_t, write, -1, (int fd, const void *data, size_t size), (fd, data, size))
WRAP(ssize_t, copy_file_range, -1, (int in, off_t *from, int out, off_t *to, size_t size, unsigned flags),
     (in, from, out, to, size, flags))
WRAP(int, fchmod, -1, (int fd, mode_t mode), (fd, mode))
WRAP(int, fsync, -1, (int fd), (fd))
WRAP(int, close, -1, (int fd), (fd))
WRAP(int, mkdir, -1, (const char *path, mode_t mode), (path, mode))
WRAP(int, linkat, -1, (int from, const char *old, int to, const char *path, int flags),
     (from, old, to, path, flags))
WRAP(int, rename, -1, (const char *old, const char *path), (old, path))
WRAP(int, renameat2, -1, (int from, const char *old, int to, const char *path, unsigned flags),
     (from, old, to, path, flags))
/* clang-format on */
/* NOLINTEND */
