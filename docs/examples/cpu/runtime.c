/*
 * A small runtime whose device is the CPU. It reads the CPU's features, picks the best registered image of a
 * kernel, loads it, runs it and checks the result. Arguments name features to do without, such as "avx2".
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memfd_create() */
#endif
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <offpack.h>

#include "kernel.h"

#define FEATURE(name, level)                              \
	{                                                 \
		name, level, __builtin_cpu_supports(name) \
	}

enum { MAX_ASPECTS = 16, COUNT = 1000 };

struct device {
	const char *target;
	const char *aspects[MAX_ASPECTS]; /* ends with NULL */
};

static bool is_listed(const char *name, char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names != NULL;
}

/* The level of a CPU is the highest for which it has every feature. */
static struct device describe_cpu(char *const *without)
{
	static const char *const levels[] = {NULL, "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
	const struct {
		const char *name;
		int level;
		bool present;
	} features[] = {FEATURE("ssse3", 2),	FEATURE("sse4.2", 2),	FEATURE("popcnt", 2),
			FEATURE("avx2", 3),	FEATURE("fma", 3),	FEATURE("bmi", 3),
			FEATURE("bmi2", 3),	FEATURE("avx512f", 4),	FEATURE("avx512bw", 4),
			FEATURE("avx512cd", 4), FEATURE("avx512dq", 4), FEATURE("avx512vl", 4)};
	struct device device = {0};
	size_t count = 0;
	int level = 4;
	for (size_t i = 0; i < sizeof features / sizeof features[0]; i++) {
		if (features[i].present && !is_listed(features[i].name, without))
			device.aspects[count++] = features[i].name;
		else if (features[i].level <= level)
			level = features[i].level - 1;
	}
	device.target = levels[level];
	return device;
}

static void explain(void *user, const struct offpack_image *image, enum offpack_verdict verdict,
		    const char *reason)
{
	(void)user;
	printf("  %c %-10s %s\n", verdict == OFFPACK_VERDICT_CHOSEN ? '*' : ' ', image->target, reason);
}

/* The "driver": an image is a shared object, which the dynamic linker loads from memory. */
static void *load_module(const struct offpack_bytes *code)
{
	char path[32];
	const int fd = memfd_create("image", MFD_CLOEXEC);
	if (fd < 0)
		return NULL;
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	void *module =
		write(fd, code->data, code->size) == (ssize_t)code->size ? dlopen(path, RTLD_NOW) : NULL;
	close(fd);
	return module;
}

static bool launch(void *module)
{
	static float x[COUNT];
	static float y[COUNT];
	saxpy_fn *kernel = (saxpy_fn *)dlsym(module, "saxpy");
	vector_unit_fn *unit = (vector_unit_fn *)dlsym(module, "vector_unit");
	if (!kernel || !unit)
		return false;
	for (size_t i = 0; i < COUNT; i++) {
		x[i] = (float)i;
		y[i] = 1;
	}
	kernel(COUNT, 2, x, y);
	for (size_t i = 0; i < COUNT; i++)
		if (y[i] != (float)(2 * i + 1))
			return false;
	printf("saxpy ran with %s: all %d results are right\n", unit(), COUNT);
	return true;
}

int main(int argc, char **argv)
{
	(void)argc;
	const struct device cpu = describe_cpu(argv + 1);
	const struct offpack_query query = {.struct_size = sizeof query,
					    .target = cpu.target,
					    .aspects = cpu.aspects,
					    .kernel = "saxpy",
					    .explain = explain};
	struct offpack_image image = {.struct_size = sizeof image};
	struct offpack_bytes code;
	struct offpack_error error;

	printf("this CPU is %s\n", cpu.target);
	if (offpack_select_registered(&query, &image, &error) || offpack_load(&image, &code, &error)) {
		fprintf(stderr, "%s\n", error.text);
		return 1;
	}
	void *module = load_module(&code);
	offpack_unload(&code);
	if (!module || !launch(module)) {
		fprintf(stderr, "the %s image did not load, or gave a wrong result\n", image.target);
		return 1;
	}
	return dlclose(module);
}
