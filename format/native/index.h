/* A view of a native container's index. Opening checks all of it, so the accessors cannot fail. */
#ifndef OFFPACK_NATIVE_INDEX_H
#define OFFPACK_NATIVE_INDEX_H

#include "format/model.h"

struct offpack_index_table {
	const uint8_t *records;
	uint32_t count;
	uint32_t record_size;
};

struct offpack_index {
	const uint8_t *directory;
	struct offpack_index_table images, sets, properties, kernels, slots, numbers, heap;
};

/* Checks every reference in the index. Where the payloads lie is the container's business. */
enum offpack_status offpack_index_open(struct offpack_index *index, struct offpack_span bytes,
				       const struct offpack_limits *limits, struct offpack_error *err);

struct offpack_index_range {
	uint32_t first;
	uint32_t count;
};

static inline const uint8_t *offpack_index_record(const struct offpack_index_table *table, uint32_t n)
{
	return table->records + (size_t)table->record_size * n;
}

/* These take the address of a field in a record. */
static inline uint32_t offpack_index_u32(const uint8_t *field)
{
	return (uint32_t)offpack_read_le(field, 4);
}

static inline struct offpack_index_range offpack_index_range(const uint8_t *field)
{
	return (struct offpack_index_range){offpack_index_u32(field), offpack_index_u32(field + 4)};
}

static inline struct offpack_span offpack_index_blob(const struct offpack_index *index, const uint8_t *field)
{
	const uint8_t *blob = index->heap.records + offpack_index_u32(field);
	return offpack_span_of(blob + 4, offpack_index_u32(blob));
}

static inline const char *offpack_index_text(const struct offpack_index *index, const uint8_t *field)
{
	return (const char *)offpack_index_blob(index, field).data;
}

/* A range of the table of numbers. */
struct offpack_index_list {
	const uint8_t *items;
	uint32_t count;
};

static inline uint32_t offpack_index_item(struct offpack_index_list list, uint32_t n)
{
	return (uint32_t)offpack_read_le(list.items + (size_t)4 * n, 4);
}

/* The nth of an image's kernels or required aspects; NULL past the last. */
const char *offpack_index_image_kernel(const struct offpack_index *index, uint32_t image, size_t n);
const char *offpack_index_image_aspect(const struct offpack_index *index, uint32_t image, size_t n);

struct offpack_pair offpack_index_pair(const struct offpack_index *index, uint32_t property);

/* Kernels are numbered from 0 to index->kernels.count - 1, in order of first appearance. */
const char *offpack_index_kernel_name(const struct offpack_index *index, uint32_t kernel);

/* The images that list a kernel, ascending, found by hashing its name. Empty if it is unknown. */
struct offpack_index_list offpack_index_images_of(const struct offpack_index *index, const char *kernel);

/* The images that have no kernel list, ascending. Host entries are among them. */
struct offpack_index_list offpack_index_unlisted_images(const struct offpack_index *index);

#endif
