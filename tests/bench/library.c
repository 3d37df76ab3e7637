/*
 * library open|select|load FILE TARGET [KERNEL]...: repeats one call of liboffpack, taking the kernels in
 * turn, and prints the nanoseconds that it takes. The image that the last query chose is left in `out`.
 */
#include <err.h>
#include <offpack.h>
#include <stdio.h>
#include <string.h>

#include "tests/bench/clock.h"

enum { DURATION = 50 * 1000 * 1000, FIRST_KERNEL = 4 };

struct state {
	const char *path;
	struct offpack_container container;
	struct offpack_query query;
	struct offpack_image image;
	struct offpack_error error;
};

static void check(const struct state *state, enum offpack_status status)
{
	if (status)
		errx(1, "%s", state->error.text);
}

static void open_once(struct state *state)
{
	struct offpack_container container;
	check(state, offpack_open_path(&container, state->path, NULL, &state->error));
	offpack_close(&container);
}

static void select_once(struct state *state)
{
	check(state, offpack_select(&state->container, &state->query, &state->image, &state->error));
}

static void load_once(struct state *state)
{
	struct offpack_bytes bytes;
	check(state, offpack_load(&state->image, &bytes, &state->error));
	offpack_unload(&bytes);
}

static double time_calls(void (*call)(struct state *), struct state *state, char **kernels, int count)
{
	const uint64_t start = nanoseconds();
	double calls = 0;
	do {
		for (int i = 0; i < count; i++) {
			state->query.kernel = kernels[i];
			call(state);
		}
		calls += count;
	} while (nanoseconds() - start < DURATION);
	return (double)(nanoseconds() - start) / calls;
}

static void save_image(struct state *state)
{
	struct offpack_bytes bytes;
	check(state, offpack_load(&state->image, &bytes, &state->error));
	FILE *out = fopen("out", "wb");
	if (!out || fwrite(bytes.data, 1, bytes.size, out) != bytes.size || fclose(out) != 0)
		err(1, "out");
	offpack_unload(&bytes);
}

int main(int argc, char **argv)
{
	if (argc < FIRST_KERNEL)
		errx(2, "usage: library open|select|load FILE TARGET [KERNEL]...");
	struct state state = {
		.path = argv[2],
		.query = {.struct_size = sizeof state.query, .target = argv[3]},
		.image = {.struct_size = sizeof state.image},
	};
	check(&state, offpack_open_path(&state.container, state.path, NULL, &state.error));
	select_once(&state);
	void (*const call)(struct state *) = strcmp(argv[1], "open") == 0     ? open_once
					     : strcmp(argv[1], "select") == 0 ? select_once
									      : load_once;
	/* With no kernel named, the one query takes the NULL that ends argv. */
	const int count = argc > FIRST_KERNEL ? argc - FIRST_KERNEL : 1;
	printf("%.1f\n", time_calls(call, &state, argv + FIRST_KERNEL, count));
	save_image(&state);
	offpack_close(&state.container);
	return 0;
}
