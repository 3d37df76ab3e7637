/*
 * The offloading steps of a compiler driver, done in-process.
 *
 *	driver compile FAT.o HOST.o [TARGET IMAGE]...	after the host and device compilers have run
 *	driver link IMAGES.o FILE...			before the linker runs
 */
#include <offpack-toolchain.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void warn(void *user, const char *text)
{
	(void)user;
	fprintf(stderr, "driver: warning: %s\n", text);
}

static int finish(enum offpack_status status, const struct offpack_error *error)
{
	if (status != OFFPACK_OK)
		fprintf(stderr, "driver: error: %s\n", error->text);
	return status != OFFPACK_OK;
}

/* Makes a fat object, which build systems can archive and link like any other. */
static int compile(const char *output, const char *host, char *const *pairs, size_t count)
{
	struct offpack_new_image *images = calloc(count, sizeof *images);
	if (!images)
		return 1;
	for (size_t i = 0; i < count; i++) {
		images[i].struct_size = sizeof images[i];
		images[i].target = pairs[2 * i];
		images[i].input.path = pairs[2 * i + 1];
	}
	const struct offpack_bundle_request request = {
		.struct_size = sizeof request,
		.flags = OFFPACK_BUNDLE_EMBED,
		.images = images,
		.image_count = count,
		.host.path = host,
		.output.path = output,
		.warn = warn,
	};
	struct offpack_error error;
	const enum offpack_status status = offpack_bundle(&request, &error);
	free(images);
	return finish(status, &error);
}

/* Gathers the images of all the link's objects and archives into one more object for the linker. */
static int prepare_link(const char *output, char *const *paths, size_t count)
{
	struct offpack_input *inputs = calloc(count, sizeof *inputs);
	if (!inputs)
		return 1;
	for (size_t i = 0; i < count; i++)
		inputs[i].path = paths[i];
	const struct offpack_wrap_request request = {
		.struct_size = sizeof request,
		.inputs = inputs,
		.input_count = count,
		.output.path = output,
		.warn = warn,
	};
	struct offpack_error error;
	const enum offpack_status status = offpack_wrap(&request, &error);
	free(inputs);
	return finish(status, &error);
}

int main(int argc, char **argv)
{
	if (argc >= 6 && argc % 2 == 0 && strcmp(argv[1], "compile") == 0)
		return compile(argv[2], argv[3], argv + 4, (size_t)(argc - 4) / 2);
	if (argc >= 4 && strcmp(argv[1], "link") == 0)
		return prepare_link(argv[2], argv + 3, (size_t)(argc - 3));
	fputs("usage: driver compile FAT.o HOST.o [TARGET IMAGE]...\n"
	      "       driver link IMAGES.o FILE...\n",
	      stderr);
	return 2;
}
