#include "format/native/index.h"

#include <xxhash.h>

#include "format/native/layout.h"

static struct offpack_index_list list_at(const struct offpack_index *index, const uint8_t *field)
{
	const struct offpack_index_range range = offpack_index_range(field);
	return (struct offpack_index_list){offpack_index_record(&index->numbers, range.first), range.count};
}

const char *offpack_index_kernel_name(const struct offpack_index *index, uint32_t kernel)
{
	return offpack_index_text(index, offpack_index_record(&index->kernels, kernel) + KERNEL_NAME);
}

const char *offpack_index_image_kernel(const struct offpack_index *index, uint32_t image, size_t n)
{
	const struct offpack_index_list list =
		list_at(index, offpack_index_record(&index->images, image) + IMAGE_KERNELS);
	return n < list.count ? offpack_index_kernel_name(index, offpack_index_item(list, (uint32_t)n))
			      : NULL;
}

const char *offpack_index_image_aspect(const struct offpack_index *index, uint32_t image, size_t n)
{
	const struct offpack_index_list list =
		list_at(index, offpack_index_record(&index->images, image) + IMAGE_ASPECTS);
	return n < list.count ? offpack_index_text(index, list.items + 4 * n) : NULL;
}

struct offpack_pair offpack_index_pair(const struct offpack_index *index, uint32_t property)
{
	const uint8_t *record = offpack_index_record(&index->properties, property);
	const uint32_t type = offpack_index_u32(record + PROPERTY_TYPE);
	return (struct offpack_pair){
		.key = offpack_index_text(index, record + PROPERTY_KEY),
		.type = type <= OFFPACK_PROPERTY_BITS ? (enum offpack_property_type)type
						      : OFFPACK_PROPERTY_BYTES,
		.value = offpack_index_blob(index, record + PROPERTY_VALUE),
	};
}

struct offpack_index_list offpack_index_images_of(const struct offpack_index *index, const char *kernel)
{
	const struct offpack_span name = offpack_span_of_text(kernel);
	const uint32_t start = (uint32_t)XXH3_64bits(name.data, name.size);
	for (uint32_t step = 0; step < index->slots.count; step++) {
		const uint32_t at = (start + step) & (index->slots.count - 1);
		const uint32_t slot = offpack_index_u32(offpack_index_record(&index->slots, at));
		if (!slot)
			break;
		const uint8_t *record = offpack_index_record(&index->kernels, slot - 1);
		if (offpack_span_equal(offpack_index_blob(index, record + KERNEL_NAME), name))
			return list_at(index, record + KERNEL_IMAGES);
	}
	return (struct offpack_index_list){0};
}

struct offpack_index_list offpack_index_unlisted_images(const struct offpack_index *index)
{
	/* A closed container has no directory. */
	return index->directory ? list_at(index, index->directory + DIRECTORY_UNLISTED)
				: (struct offpack_index_list){0};
}
