/* Opening a native container and selecting from it must not allocate, whatever the outcome. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tests/unit/selection_samples.h"

static volatile size_t allocations;

/* NOLINTBEGIN: the allocators' own names */
/* A sanitizer owns malloc and has a hook. Without one, glibc lets a program stand in front of malloc. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) || \
	__has_feature(thread_sanitizer)
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
					      void (*on_free)(const volatile void *));

static void on_malloc(const volatile void *block, size_t size)
{
	(void)block;
	(void)size;
	allocations++;
}

static void on_free(const volatile void *block)
{
	(void)block;
}

__attribute__((constructor)) static void install_hooks(void)
{
	__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

OFFPACK_API void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

OFFPACK_API void *calloc(size_t count, size_t size)
{
	allocations++;
	return __libc_calloc(count, size);
}

OFFPACK_API void *realloc(void *block, size_t size)
{
	allocations++;
	return __libc_realloc(block, size);
}
#endif
/* NOLINTEND */

static void count_candidate(void *user, const struct offpack_image *image, enum offpack_verdict verdict,
			    const char *reason)
{
	(void)image;
	(void)reason;
	((size_t *)user)[verdict]++;
}

static void selecting_allocates_nothing(void **state)
{
	static const char *const no_aspects[] = {NULL};
	static const struct {
		const char *target, *kernel;
		enum offpack_status status;
	} rows[] = {
		{"sm_90", "saxpy", OFFPACK_OK},
		{"sm_90", "saxyp", OFFPACK_UNKNOWN_KERNEL},
		{"gfx90a:xnak+", "saxpy", OFFPACK_NO_IMAGE},
		{"spir64", "saxpy", OFFPACK_UNMET},
	};
	struct offpack_arena arena = {0};
	struct offpack_contents contents = {0};
	(void)state;
	add_sample(&contents, "compute_80", "saxpy", &arena);
	add_sample(&contents, "sm_90", "saxpy", &arena);
	struct offpack_entry *doubles = add_sample(&contents, "spir64", "saxpy", &arena);
	assert_true(OFFPACK_PUSH(&arena, &doubles->requirements.aspects, "fp64"));
	const struct offpack_span bytes = write_sample(&contents, OFFPACK_CODEC_ZSTD, &arena);

	struct offpack_container container;
	struct offpack_image image = {.struct_size = sizeof image};
	struct offpack_error err;
	size_t verdicts[OFFPACK_VERDICT_UNMET + 1] = {0};
	const size_t before = allocations;
	assert_int_equal(offpack_open(&container, bytes.data, bytes.size, NULL, &err), OFFPACK_OK);
	for (size_t i = 0; i < OFFPACK_COUNT(rows); i++) {
		const struct offpack_query query = {.struct_size = sizeof query,
						    .target = rows[i].target,
						    .kernel = rows[i].kernel,
						    .aspects = no_aspects,
						    .explain = count_candidate,
						    .user = verdicts};
		assert_int_equal(offpack_select(&container, &query, &image, &err), rows[i].status);
	}
	assert_int_equal(allocations, before);
	assert_memory_equal(verdicts, ((size_t[]){1, 1, 0, 6, 1}), sizeof verdicts);

	/* Decoding must allocate, which shows that the counter works. */
	struct offpack_bytes code;
	assert_int_equal(offpack_load(&image, &code, &err), OFFPACK_OK);
	assert_true(allocations > before);
	offpack_unload(&code);
	offpack_close(&container);
	offpack_arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(selecting_allocates_nothing)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
