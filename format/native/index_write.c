#include "format/native/index_write.h"

#include <xxhash.h>

#include "format/core/rope.h"
#include "format/core/table.h"
#include "format/native/layout.h"

struct kernel {
	const char *name;
	OFFPACK_LIST(uint32_t) images;
};

struct builder {
	struct offpack_arena *scratch;
	struct offpack_rope tables[NATIVE_TABLE_COUNT];
	struct offpack_table blob_offsets;   /* plus one */
	struct offpack_table kernel_numbers; /* plus one */
	OFFPACK_LIST(struct kernel) kernels;
	OFFPACK_LIST(uint32_t) unlisted;
	bool failed; /* memory was short */
};

static const uint32_t record_sizes[] = NATIVE_RECORD_SIZES;

static uint64_t record_count(const struct builder *builder, enum native_table table)
{
	return builder->tables[table].size / record_sizes[table];
}

static void put(struct builder *builder, enum native_table table, uint64_t value)
{
	offpack_rope_uint(&builder->tables[table], value, 4);
}

/* Refers to the next `count` records of `items`. */
static void put_range(struct builder *builder, enum native_table table, enum native_table items, size_t count)
{
	put(builder, table, record_count(builder, items));
	put(builder, table, count);
}

/* Equal blobs are stored once. */
static void put_blob(struct builder *builder, enum native_table table, struct offpack_span blob)
{
	struct offpack_rope *heap = &builder->tables[HEAP];
	uint64_t *known = offpack_table_insert(&builder->blob_offsets, blob, builder->scratch);
	builder->failed |= !known;
	if (known && !*known) {
		*known = heap->size + 1;
		offpack_rope_uint(heap, blob.size, 4);
		offpack_rope_copy(heap, blob);
		offpack_rope_zeros(heap, 1);
	}
	put(builder, table, known ? *known - 1 : 0);
}

static void put_text(struct builder *builder, enum native_table table, const char *text)
{
	put_blob(builder, table, offpack_span_of_text(text));
}

/* Records that the image holds the kernel, unless it has said so already. */
static bool add_kernel(struct builder *builder, const char *name, uint32_t image)
{
	uint64_t *number =
		offpack_table_insert(&builder->kernel_numbers, offpack_span_of_text(name), builder->scratch);
	if (!number ||
	    (!*number && !OFFPACK_PUSH(builder->scratch, &builder->kernels, (struct kernel){.name = name})))
		return false;
	if (!*number)
		*number = builder->kernels.count;
	struct kernel *kernel = &builder->kernels.items[*number - 1];
	if (kernel->images.count && kernel->images.items[kernel->images.count - 1] == image)
		return true;
	put(builder, NUMBERS, *number - 1);
	return OFFPACK_PUSH(builder->scratch, &kernel->images, image);
}

static void put_image_kernels(struct builder *builder, const struct offpack_entry *entry, uint32_t image)
{
	const uint64_t first = record_count(builder, NUMBERS);
	if (!entry->lists_kernels)
		builder->failed |= !OFFPACK_PUSH(builder->scratch, &builder->unlisted, image);
	for (size_t i = 0; entry->lists_kernels && i < entry->kernels.count; i++)
		builder->failed |= !add_kernel(builder, entry->kernels.items[i], image);
	put(builder, IMAGES, first);
	put(builder, IMAGES, record_count(builder, NUMBERS) - first);
}

static void put_set(struct builder *builder, const struct offpack_set *set)
{
	put_text(builder, SETS, set->name);
	put_range(builder, SETS, PROPERTIES, set->pairs.count);
	for (size_t i = 0; i < set->pairs.count; i++) {
		put_text(builder, PROPERTIES, set->pairs.items[i].key);
		put(builder, PROPERTIES, set->pairs.items[i].type);
		put_blob(builder, PROPERTIES, set->pairs.items[i].value);
	}
}

static void put_image(struct builder *builder, const struct offpack_entry *entry, uint32_t image)
{
	const struct offpack_requirements *needs = &entry->requirements;
	offpack_rope_zeros(&builder->tables[IMAGES], IMAGE_FLAGS);
	put(builder, IMAGES,
	    (entry->lists_kernels ? IMAGE_LISTS_KERNELS : 0U) |
		    (needs->stated ? IMAGE_REQUIREMENTS_STATED : 0U));
	put_text(builder, IMAGES, entry->kind);
	put_text(builder, IMAGES, entry->type);
	put_text(builder, IMAGES, entry->target);
	put_text(builder, IMAGES, entry->triple);
	put_image_kernels(builder, entry, image);
	put_range(builder, IMAGES, NUMBERS, needs->aspects.count);
	for (size_t i = 0; i < needs->aspects.count; i++)
		put_text(builder, NUMBERS, needs->aspects.items[i]);
	put_range(builder, IMAGES, SETS, entry->sets.count);
	for (size_t i = 0; i < entry->sets.count; i++)
		put_set(builder, &entry->sets.items[i]);
	put(builder, IMAGES, needs->sub_group_size);
	for (size_t i = 0; i < OFFPACK_COUNT(needs->work_group_size); i++)
		offpack_rope_uint(&builder->tables[IMAGES], needs->work_group_size[i], 8);
}

static void put_kernel(struct builder *builder, const struct kernel *kernel)
{
	put_text(builder, KERNELS, kernel->name);
	put_range(builder, KERNELS, NUMBERS, kernel->images.count);
	for (size_t i = 0; i < kernel->images.count; i++)
		put(builder, NUMBERS, kernel->images.items[i]);
}

/* At most half full, so that a search ends soon. */
static void put_slots(struct builder *builder)
{
	size_t count = builder->kernels.count ? 2 : 0;
	while (count / 2 < builder->kernels.count)
		count *= 2;
	uint32_t *slots = OFFPACK_NEW_ARRAY(builder->scratch, uint32_t, count);
	builder->failed |= !slots;
	for (size_t i = 0; slots && i < builder->kernels.count; i++) {
		const char *name = builder->kernels.items[i].name;
		uint64_t at = XXH3_64bits(name, strlen(name));
		while (slots[at & (count - 1)])
			at++;
		slots[at & (count - 1)] = (uint32_t)i + 1;
	}
	for (size_t i = 0; slots && i < count; i++)
		put(builder, SLOTS, slots[i]);
}

static void put_directory(struct builder *builder, struct offpack_rope *out)
{
	offpack_rope_uint(out, NATIVE_TABLE_COUNT, 4);
	offpack_rope_uint(out, record_count(builder, NUMBERS), 4);
	offpack_rope_uint(out, builder->unlisted.count, 4);
	for (size_t i = 0; i < builder->unlisted.count; i++)
		put(builder, NUMBERS, builder->unlisted.items[i]);
	uint64_t offset = DIRECTORY_TABLES + NATIVE_TABLE_COUNT * DIRECTORY_ROW_SIZE;
	for (enum native_table table = IMAGES; table < NATIVE_TABLE_COUNT; table++) {
		offpack_rope_uint(out, offset, 4);
		offpack_rope_uint(out, record_count(builder, table), 4);
		offpack_rope_uint(out, record_sizes[table], 4);
		offset += builder->tables[table].size;
	}
}

static enum offpack_status build(struct builder *builder, const struct offpack_contents *contents,
				 struct offpack_arena *arena, struct offpack_new_index *index,
				 struct offpack_error *err)
{
	for (size_t i = 0; i < NATIVE_TABLE_COUNT; i++)
		builder->tables[i].arena = builder->scratch;
	for (size_t i = 0; i < contents->entries.count; i++)
		put_image(builder, &contents->entries.items[i], (uint32_t)i);
	for (size_t i = 0; i < builder->kernels.count; i++)
		put_kernel(builder, &builder->kernels.items[i]);
	put_slots(builder);

	struct offpack_rope whole = {.arena = builder->scratch};
	put_directory(builder, &whole);
	const size_t images_offset = (size_t)whole.size;
	for (size_t i = 0; i < NATIVE_TABLE_COUNT; i++)
		offpack_rope_append(&whole, &builder->tables[i]);
	if (whole.size > UINT32_MAX)
		return offpack_fail(err, OFFPACK_OVER_LIMIT,
				    "the names and properties need an index of over 4 GiB");
	uint8_t *bytes = OFFPACK_NEW_ARRAY(arena, uint8_t, whole.size);
	OFFPACK_NEED(bytes && !builder->failed, err);
	*index =
		(struct offpack_new_index){offpack_span_of(bytes, (size_t)whole.size), bytes + images_offset};
	struct offpack_buffer_sink buffer = offpack_buffer_sink(bytes);
	return offpack_rope_send(&whole, &buffer.sink, err);
}

enum offpack_status offpack_build_index(const struct offpack_contents *contents, struct offpack_arena *arena,
					struct offpack_new_index *index, struct offpack_error *err)
{
	struct offpack_arena scratch = {0};
	struct builder builder = {.scratch = &scratch};
	const enum offpack_status status = build(&builder, contents, arena, index, err);
	offpack_arena_free(&scratch);
	return status;
}
