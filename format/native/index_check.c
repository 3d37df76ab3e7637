/* Opening an index: one pass, in time that follows its size, after which every reference is known to hold. */
#include <inttypes.h>

#include "format/core/limits.h"
#include "format/native/index.h"
#include "format/native/layout.h"

struct checker {
	const struct offpack_index *index;
	/* Records that ranges have claimed. Ranges that overlapped could make a small index list a lot. */
	uint64_t sets, properties, numbers;
	const uint8_t *bad; /* the first field that failed */
	const char *fault;
};

static bool require(struct checker *checker, bool holds, const uint8_t *field, const char *fault)
{
	if (!holds && !checker->bad) {
		checker->bad = field;
		checker->fault = fault;
	}
	return !checker->bad;
}

static bool check_blob(struct checker *checker, const uint8_t *field)
{
	const struct offpack_index_table *heap = &checker->index->heap;
	struct offpack_cursor cursor =
		offpack_cursor_at(offpack_span_of(heap->records, heap->count), offpack_index_u32(field));
	offpack_cursor_bytes(&cursor, offpack_cursor_uint(&cursor, 4));
	const bool ended = offpack_cursor_uint(&cursor, 1) == 0;
	return require(checker, ended && !cursor.overrun, field, "a string does not end inside the heap");
}

/* Empty if it is bad. */
static struct offpack_index_range check_range(struct checker *checker, const uint8_t *field,
					      const struct offpack_index_table *table, uint64_t *claimed)
{
	const struct offpack_index_range range = offpack_index_range(field);
	*claimed += range.count;
	const bool holds = (uint64_t)range.first + range.count <= table->count && *claimed <= table->count;
	return require(checker, holds, field, "a range does not fit its table")
		       ? range
		       : (struct offpack_index_range){0};
}

static struct offpack_index_list check_list(struct checker *checker, const uint8_t *field)
{
	const struct offpack_index_table *numbers = &checker->index->numbers;
	const struct offpack_index_range range = check_range(checker, field, numbers, &checker->numbers);
	return (struct offpack_index_list){offpack_index_record(numbers, range.first), range.count};
}

static void check_image_list(struct checker *checker, const uint8_t *field)
{
	const struct offpack_index_list list = check_list(checker, field);
	for (uint32_t i = 0; i < list.count; i++) {
		const uint32_t image = offpack_index_item(list, i);
		require(checker,
			image < checker->index->images.count &&
				(!i || image > offpack_index_item(list, i - 1)),
			field, "a list of images is out of range or out of order");
	}
}

static void check_image(struct checker *checker, const uint8_t *record)
{
	for (size_t field = IMAGE_KIND; field <= IMAGE_TRIPLE; field += 4)
		check_blob(checker, record + field);
	const struct offpack_index_list kernels = check_list(checker, record + IMAGE_KERNELS);
	for (uint32_t i = 0; i < kernels.count; i++)
		require(checker, offpack_index_item(kernels, i) < checker->index->kernels.count,
			record + IMAGE_KERNELS, "an image lists a kernel that does not exist");
	const struct offpack_index_list aspects = check_list(checker, record + IMAGE_ASPECTS);
	for (size_t i = 0; i < aspects.count; i++)
		check_blob(checker, aspects.items + 4 * i);
	check_range(checker, record + IMAGE_SETS, &checker->index->sets, &checker->sets);
}

static void check_set(struct checker *checker, const uint8_t *record)
{
	check_blob(checker, record + SET_NAME);
	check_range(checker, record + SET_PROPERTIES, &checker->index->properties, &checker->properties);
}

static void check_property(struct checker *checker, const uint8_t *record)
{
	if (!check_blob(checker, record + PROPERTY_KEY) || !check_blob(checker, record + PROPERTY_VALUE))
		return;
	const size_t size = offpack_index_blob(checker->index, record + PROPERTY_VALUE).size;
	const uint32_t type = offpack_index_u32(record + PROPERTY_TYPE);
	require(checker, offpack_pair_is_well_sized(type, size), record + PROPERTY_VALUE,
		"a property's size does not suit its type");
}

static void check_kernel(struct checker *checker, const uint8_t *record)
{
	check_blob(checker, record + KERNEL_NAME);
	check_image_list(checker, record + KERNEL_IMAGES);
}

static void check_slot(struct checker *checker, const uint8_t *record)
{
	require(checker, offpack_index_u32(record) <= checker->index->kernels.count, record,
		"a slot names a kernel that does not exist");
}

static void check_table(struct checker *checker, const struct offpack_index_table *table,
			void (*check)(struct checker *, const uint8_t *))
{
	for (uint32_t i = 0; i < table->count && !checker->bad; i++)
		check(checker, offpack_index_record(table, i));
}

static enum offpack_status read_directory(struct offpack_index *index, struct offpack_span bytes,
					  struct offpack_error *err)
{
	static const uint32_t record_sizes[] = NATIVE_RECORD_SIZES;
	struct offpack_index_table *const tables[] = {&index->images,  &index->sets,  &index->properties,
						      &index->kernels, &index->slots, &index->numbers,
						      &index->heap};
	struct offpack_cursor cursor = offpack_cursor_at(bytes, DIRECTORY_TABLE_COUNT);
	const uint64_t table_count = offpack_cursor_uint(&cursor, 4);
	if (table_count < NATIVE_TABLE_COUNT ||
	    !offpack_span_holds_array(bytes, DIRECTORY_TABLES, table_count, DIRECTORY_ROW_SIZE))
		return offpack_corrupt(err, NATIVE_HEADER_SIZE,
				       "the index has no room for its tables, or lacks some");
	cursor.pos = DIRECTORY_TABLES;
	for (size_t i = 0; i < NATIVE_TABLE_COUNT; i++) {
		const uint64_t offset = offpack_cursor_uint(&cursor, 4);
		const uint32_t count = (uint32_t)offpack_cursor_uint(&cursor, 4);
		const uint32_t size = (uint32_t)offpack_cursor_uint(&cursor, 4);
		const bool size_suits = i < SLOTS ? size >= record_sizes[i] : size == record_sizes[i];
		if (!size_suits || !offpack_span_holds_array(bytes, offset, count, size))
			return offpack_corrupt(err, NATIVE_HEADER_SIZE + cursor.pos - DIRECTORY_ROW_SIZE,
					       "table %zu has a bad record size, or does not fit the index",
					       i);
		*tables[i] = (struct offpack_index_table){bytes.data + offset, count, size};
	}
	index->directory = bytes.data;
	return OFFPACK_OK;
}

enum offpack_status offpack_index_open(struct offpack_index *index, struct offpack_span bytes,
				       const struct offpack_limits *limits, struct offpack_error *err)
{
	OFFPACK_TRY(read_directory(index, bytes, err));
	OFFPACK_TRY(offpack_check_image_count(limits, index->images.count, err));
	struct checker checker = {.index = index};
	const uint32_t slots = index->slots.count;
	require(&checker, (slots & (slots - 1)) == 0 && slots >= index->kernels.count,
		bytes.data + DIRECTORY_TABLES + SLOTS * DIRECTORY_ROW_SIZE, "the number of slots is wrong");
	check_image_list(&checker, bytes.data + DIRECTORY_UNLISTED);
	check_table(&checker, &index->images, check_image);
	check_table(&checker, &index->sets, check_set);
	check_table(&checker, &index->properties, check_property);
	check_table(&checker, &index->kernels, check_kernel);
	check_table(&checker, &index->slots, check_slot);
	if (!checker.bad)
		return OFFPACK_OK;
	const uint64_t offset = NATIVE_HEADER_SIZE + (uint64_t)(checker.bad - bytes.data);
	return offpack_corrupt(err, offset, "bad index at byte %" PRIu64 ": %s", offset, checker.fault);
}
