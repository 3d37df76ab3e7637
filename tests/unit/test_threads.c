/* Many threads select and load at once. Its worth is in running under ThreadSanitizer. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tests/unit/selection_samples.h"

enum { THREADS = 8, ROUNDS = 200 };

static const struct {
	const char *device, *image;
} cases[] = {
	{"sm_86", "sm_80"}, {"sm_90", "sm_90"}, {"sm_120", "compute_80"}, {"gfx1030", "gfx10-3-generic"}};

struct shared {
	struct offpack_container container;
	struct offpack_descriptor passing; /* comes and goes, as with dlopen and dlclose */
	pthread_barrier_t start;
};

struct worker {
	struct shared *shared;
	pthread_t thread;
	size_t number;
	size_t successes; /* cmocka's assertions are for the main thread only */
};

static bool selects_and_loads(const struct offpack_container *container, size_t n)
{
	const struct offpack_query query = {
		.struct_size = sizeof query, .target = cases[n].device, .kernel = "saxpy"};
	struct offpack_image image = {.struct_size = sizeof image};
	struct offpack_bytes bytes;
	struct offpack_error err;
	const enum offpack_status status = container ? offpack_select(container, &query, &image, &err)
						     : offpack_select_registered(&query, &image, &err);
	if (status || offpack_load(&image, &bytes, &err))
		return false;
	const bool right =
		offpack_span_starts_with(offpack_span_of_bytes(&bytes), offpack_span_of_text(cases[n].image));
	offpack_unload(&bytes);
	return right;
}

static void *work(void *user)
{
	struct worker *worker = user;
	pthread_barrier_wait(&worker->shared->start);
	for (size_t round = 0; round < ROUNDS; round++) {
		const size_t n = (round + worker->number) % OFFPACK_COUNT(cases);
		if (worker->number == 0)
			(round % 2 ? offpack_unregister : offpack_register)(&worker->shared->passing);
		worker->successes +=
			selects_and_loads(NULL, n) && selects_and_loads(&worker->shared->container, n);
	}
	return NULL;
}

static struct offpack_descriptor describe(struct offpack_span container)
{
	return (struct offpack_descriptor){OFFPACK_DESCRIPTOR_MAGIC, OFFPACK_DESCRIPTOR_VERSION,
					   container.data, NULL};
}

static void threads_share_a_container_and_the_registry(void **state)
{
	struct offpack_arena arena = {0};
	struct offpack_contents contents = {0};
	struct offpack_contents other = {0};
	(void)state;
	for (size_t i = 0; i < OFFPACK_COUNT(cases); i++)
		add_sample(&contents, cases[i].image, "saxpy", &arena);
	add_sample(&other, "sm_90", "other", &arena);
	const struct offpack_span bytes = write_sample(&contents, OFFPACK_CODEC_ZSTD, &arena);
	const struct offpack_descriptor descriptor = describe(bytes);
	struct shared shared = {.passing = describe(write_sample(&other, OFFPACK_CODEC_NONE, &arena))};
	assert_int_equal(offpack_open(&shared.container, bytes.data, bytes.size, NULL, NULL), OFFPACK_OK);
	assert_int_equal(pthread_barrier_init(&shared.start, NULL, THREADS), 0);
	offpack_register(&descriptor);

	struct worker workers[THREADS];
	for (size_t i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){.shared = &shared, .number = i};
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	for (size_t i = 0; i < THREADS; i++)
		assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
	for (size_t i = 0; i < THREADS; i++)
		assert_int_equal(workers[i].successes, ROUNDS);

	offpack_unregister(&descriptor);
	pthread_barrier_destroy(&shared.start);
	offpack_close(&shared.container);
	offpack_arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_container_and_the_registry)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
