/* A view of a native container's index. Opening checks all of it, so the accessors cannot fail. */
#ifndef OFFPACK_NATIVE_INDEX_H
#define OFFPACK_NATIVE_INDEX_H

#include "format/core/error.h"
#include "format/core/span.h"

struct offpack_index_table {
	const uint8_t *records;
	uint32_t count;
	uint32_t record_size;
};

struct offpack_index {
	struct offpack_index_table images, sets, properties, kernels, slots;
	struct offpack_span heap;
};

/* An array of 32-bit numbers in the heap. */
struct offpack_index_list {
	const uint8_t *items;
	uint32_t count;
};

static inline uint32_t offpack_index_item(struct offpack_index_list list, uint32_t n)
{
	return (uint32_t)offpack_read_le(list.items + (size_t)4 * n, 4);
}

/* Kernels are numbered from 0 to index->kernels.count - 1, in order of first appearance. */
const char *offpack_index_kernel_name(const struct offpack_index *index, uint32_t kernel);

/* The images that list a kernel, ascending, found by hashing its name. Empty if it is unknown. */
struct offpack_index_list offpack_index_images_of(const struct offpack_index *index, const char *kernel);

/* The images that have no kernel list, ascending. Host entries are among them. */
struct offpack_index_list offpack_index_unlisted_images(const struct offpack_index *index);

#endif
