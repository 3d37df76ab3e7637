#include "format/core/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Under AddressSanitizer every allocation is its own block, so that overruns are seen. */
#if defined(__SANITIZE_ADDRESS__) || defined(OFFPACK_SEPARATE_ALLOCATIONS)
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 16 * 1024 };
#endif

enum { FIRST_LIST_SIZE = 64, HUGE_PAGE_SIZE = 2 * 1024 * 1024 };

/* Also the head of each block of memory, with no `release`. */
struct offpack_cleanup {
	alignas(max_align_t) struct offpack_cleanup *older;
	void (*release)(void *);
	void *resource;
};

static uint8_t *add_block(struct offpack_arena *arena, size_t size)
{
	struct offpack_cleanup *block = calloc(1, sizeof *block + size);
	if (!block)
		return NULL;
	block->older = arena->cleanups;
	arena->cleanups = block;
	return (uint8_t *)(block + 1);
}

void offpack_arena_free(struct offpack_arena *arena)
{
	/* The arena may itself live in its own memory. */
	struct offpack_cleanup *cleanup = arena->cleanups;
	*arena = (struct offpack_arena){0};
	for (const struct offpack_cleanup *each = cleanup; each; each = each->older)
		if (each->release)
			each->release(each->resource);
	while (cleanup) {
		struct offpack_cleanup *older = cleanup->older;
		free(cleanup);
		cleanup = older;
	}
}

bool offpack_arena_defer(struct offpack_arena *arena, void (*release)(void *), void *resource)
{
	if (!add_block(arena, 0)) {
		release(resource);
		return false;
	}
	arena->cleanups->release = release;
	arena->cleanups->resource = resource;
	return true;
}

void *offpack_arena_array(struct offpack_arena *arena, uint64_t count, size_t item_size)
{
	size_t size = 0;
	if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX - sizeof *arena->cleanups)
		return NULL;
	if (size + 1 > BLOCK_SIZE / 4)
		return add_block(arena, size);
	size = (size_t)offpack_align_up(offpack_max(size, 1), alignof(max_align_t));
	if (size > arena->left) {
		uint8_t *block = add_block(arena, BLOCK_SIZE);
		if (!block)
			return NULL;
		arena->next = block;
		arena->left = BLOCK_SIZE;
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

char *offpack_arena_text(struct offpack_arena *arena, struct offpack_span bytes)
{
	char *text = OFFPACK_NEW_ARRAY(arena, char, (uint64_t)bytes.size + 1);
	if (text && bytes.size)
		memcpy(text, bytes.data, bytes.size);
	return text;
}

char *offpack_arena_vprintf(struct offpack_arena *arena, const char *format, va_list arguments)
{
	va_list again;
	va_copy(again, arguments);
	const int length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	char *text = length < 0 ? NULL : OFFPACK_NEW_ARRAY(arena, char, (uint64_t)length + 1);
	if (text)
		vsnprintf(text, (size_t)length + 1, format, arguments);
	return text;
}

char *offpack_arena_printf(struct offpack_arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = offpack_arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}

bool offpack_list_reserve(struct offpack_arena *arena, void *items_address, size_t count, size_t *capacity,
			  size_t item_size)
{
	if (count < *capacity)
		return true;
	const uint64_t wanted = count ? (uint64_t)count * 2 : 1 + FIRST_LIST_SIZE / item_size;
	void *grown = offpack_arena_array(arena, wanted, item_size);
	if (!grown)
		return false;
	void *items = NULL;
	memcpy(&items, items_address, sizeof items);
	if (count)
		memcpy(grown, items, count * item_size);
	memcpy(items_address, &grown, sizeof grown);
	*capacity = (size_t)wanted;
	return true;
}

bool offpack_names_contain(const offpack_names *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i], name) == 0)
			return true;
	return false;
}

void *offpack_allocate_large(size_t size)
{
	uint8_t *memory = malloc(size);
	const size_t skipped = -(uintptr_t)memory % HUGE_PAGE_SIZE;
	if (memory && size >= skipped + HUGE_PAGE_SIZE)
		madvise(memory + skipped, (size - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
	return memory;
}
