/*
 * Linked with many wrapped objects. Their containers are unreadable while the constructors run, so touching
 * one is a crash. With an argument, it then prints how many are registered.
 */
#include <err.h>
#include <offpack.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

extern const struct offpack_descriptor first_descriptor, last_descriptor;

static void protect_containers(int protection)
{
	const size_t page = (size_t)getpagesize();
	const char *first = first_descriptor.container;
	const char *last = last_descriptor.container;
	first += page - (uintptr_t)first % page;
	last -= (uintptr_t)last % page;
	if (first >= last || mprotect((void *)first, (size_t)(last - first), protection) != 0)
		errx(1, "cannot protect the containers");
}

static void hide_containers(void)
{
	protect_containers(PROT_NONE);
}

__attribute__((used,
	       section(".preinit_array"))) static void (*const before_constructors)(void) = hide_containers;

static int count_one(void *user, const struct offpack_container *container)
{
	*(size_t *)user += offpack_image_count(container);
	return 0;
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc == 1)
		return 0;
	protect_containers(PROT_READ);
	size_t count = 0;
	const enum offpack_status status = offpack_visit_registered(count_one, &count, NULL);
	printf("%zu\n", count);
	return status != OFFPACK_OK;
}
