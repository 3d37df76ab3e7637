#include "format/foreign/sycl_requirements.h"

#include "format/foreign/facts.h"
#include "format/foreign/sycl_properties.h"
#include "format/target/aspects.h"
#include "format/target/entry_target.h"
#include "format/target/target.h"

#define ASPECTS "aspects"
#define SUB_GROUP "reqd_sub_group_size"
#define WORK_GROUP "reqd_work_group_size_uint64_t"
#define OLD_WORK_GROUP "reqd_work_group_size"
#define DIMENSIONS "work_group_num_dim"
#define COMPILE_TARGET "compile_target"

enum { MAX_DIMENSIONS = 3 };

/* Empty if there is no such pair. */
static struct offpack_span value_of(const offpack_sets *sets, const char *key)
{
	const struct offpack_pair *pair = offpack_find_pair(sets, OFFPACK_SYCL_REQUIREMENTS, key);
	return pair ? offpack_pair_bytes(pair) : (struct offpack_span){0};
}

static uint32_t number_of(const offpack_sets *sets, const char *key)
{
	struct offpack_cursor cursor = offpack_cursor_at(value_of(sets, key), 0);
	return (uint32_t)offpack_cursor_uint(&cursor, 4);
}

/* SYCL stores the real dimensions last first, and pads them with ones. */
static void read_work_group(const offpack_sets *sets, uint64_t sizes[MAX_DIMENSIONS])
{
	const bool is_wide = value_of(sets, WORK_GROUP).size;
	const unsigned width = is_wide ? 8 : 4;
	const struct offpack_span stored = value_of(sets, is_wide ? WORK_GROUP : OLD_WORK_GROUP);
	size_t count = (size_t)offpack_min(stored.size / width, MAX_DIMENSIONS);
	const uint32_t dimensions = number_of(sets, DIMENSIONS);
	while (dimensions && count > dimensions &&
	       offpack_read_le(stored.data + (count - 1) * width, width) == 1)
		count--;
	for (size_t i = 0; i < count; i++)
		sizes[i] = offpack_read_le(stored.data + (count - 1 - i) * width, width);
}

static enum offpack_status read_requirements(const offpack_sets *sets, struct offpack_arena *arena,
					     struct offpack_requirements *needs, struct offpack_error *err)
{
	*needs = (struct offpack_requirements){.stated = true, .sub_group_size = number_of(sets, SUB_GROUP)};
	read_work_group(sets, needs->work_group_size);
	const struct offpack_span aspects = value_of(sets, ASPECTS);
	if (aspects.size % 4)
		return offpack_corrupt(
			err, 0, OFFPACK_SYCL_REQUIREMENTS "/" ASPECTS " is not a list of 32-bit numbers");
	for (size_t at = 0; at < aspects.size; at += 4) {
		const char *name =
			offpack_aspect_name((uint32_t)offpack_read_le(aspects.data + at, 4), arena);
		OFFPACK_NEED(name && OFFPACK_PUSH(arena, &needs->aspects, name), err);
	}
	return OFFPACK_OK;
}

static enum offpack_status read_target(struct offpack_entry *entry, struct offpack_arena *arena,
				       struct offpack_error *err)
{
	const char *spelling = offpack_arena_text(arena, value_of(&entry->sets, COMPILE_TARGET));
	OFFPACK_NEED(spelling, err);
	return *spelling ? offpack_entry_set_target(entry, spelling, arena, err) : OFFPACK_OK;
}

enum offpack_status offpack_sycl_requirements_read(struct offpack_entry *entry, struct offpack_arena *arena,
						   struct offpack_error *err)
{
	if (!offpack_find_set(&entry->sets, OFFPACK_SYCL_REQUIREMENTS))
		return OFFPACK_OK;
	OFFPACK_TRY(read_requirements(&entry->sets, arena, &entry->requirements, err));
	return read_target(entry, arena, err);
}

static bool put_bytes(offpack_sets *sets, const char *key, struct offpack_span bytes,
		      struct offpack_arena *arena)
{
	struct offpack_pair pair;
	return offpack_sycl_byte_array(key, bytes, arena, &pair) &&
	       offpack_put_pair(sets, OFFPACK_SYCL_REQUIREMENTS, pair, arena);
}

static bool put_number(offpack_sets *sets, const char *key, uint32_t number, struct offpack_arena *arena)
{
	struct offpack_pair pair;
	return offpack_sycl_number(key, number, arena, &pair) &&
	       offpack_put_pair(sets, OFFPACK_SYCL_REQUIREMENTS, pair, arena);
}

static void remove_pair(offpack_sets *sets, const char *key)
{
	struct offpack_set *set = offpack_find_set(sets, OFFPACK_SYCL_REQUIREMENTS);
	struct offpack_pair *pair = offpack_find_pair(sets, OFFPACK_SYCL_REQUIREMENTS, key);
	if (set && pair) {
		set->pairs.count--;
		memmove(pair, pair + 1, (size_t)(set->pairs.items + set->pairs.count - pair) * sizeof *pair);
	}
}

static bool includes(const offpack_names *all, const offpack_names *some)
{
	for (size_t i = 0; i < some->count; i++)
		if (!offpack_names_contain(all, some->items[i]))
			return false;
	return true;
}

static enum offpack_status write_aspects(const offpack_names *aspects, struct offpack_arena *arena,
					 offpack_sets *sets, struct offpack_error *err)
{
	uint8_t *numbers = OFFPACK_NEW_ARRAY(arena, uint8_t, (uint64_t)aspects->count * 4);
	OFFPACK_NEED(numbers, err);
	for (size_t i = 0; i < aspects->count; i++) {
		uint32_t number = 0;
		if (!offpack_aspect_number(aspects->items[i], &number)) {
			offpack_error_set(
				err, OFFPACK_INVALID, 0,
				"SYCL has no aspect '%s' (write aspect_N for one newer than offpack)",
				aspects->items[i]);
			offpack_append_aspect_hint(err, aspects->items[i]);
			return OFFPACK_INVALID;
		}
		offpack_write_le(numbers + 4 * i, number, 4);
	}
	OFFPACK_NEED(put_bytes(sets, ASPECTS, offpack_span_of(numbers, aspects->count * 4), arena), err);
	return OFFPACK_OK;
}

static bool write_work_group(const uint64_t sizes[MAX_DIMENSIONS], struct offpack_arena *arena,
			     offpack_sets *sets)
{
	uint32_t count = 0;
	while (count < MAX_DIMENSIONS && sizes[count])
		count++;
	remove_pair(sets, OLD_WORK_GROUP);
	if (!count) {
		remove_pair(sets, WORK_GROUP);
		remove_pair(sets, DIMENSIONS);
		return true;
	}
	uint8_t stored[MAX_DIMENSIONS * 8];
	for (size_t i = 0; i < MAX_DIMENSIONS; i++)
		offpack_write_le(stored + 8 * i, i < count ? sizes[count - 1 - i] : 1, 8);
	return put_bytes(sets, WORK_GROUP, offpack_span_of(stored, sizeof stored), arena) &&
	       put_number(sets, DIMENSIONS, count, arena);
}

/* Only an image for a named Intel processor needs the key: its target spec does not say which. */
static enum offpack_status write_target(const struct offpack_entry *entry, struct offpack_arena *arena,
					offpack_sets *sets, struct offpack_error *err)
{
	struct offpack_entry said = *entry;
	OFFPACK_TRY(read_target(&said, arena, err));
	const bool disagrees = strcmp(said.target, entry->target) != 0;
	if (!disagrees && value_of(sets, COMPILE_TARGET).size)
		return OFFPACK_OK;
	struct offpack_target target;
	if (offpack_target_parse(entry->target, &target, NULL) == OFFPACK_OK && target.processor[0] &&
	    (target.family == OFFPACK_FAMILY_INTEL_GPU || target.family == OFFPACK_FAMILY_INTEL_CPU))
		OFFPACK_NEED(put_bytes(sets, COMPILE_TARGET, offpack_span_of_text(target.name), arena), err);
	else if (disagrees)
		remove_pair(sets, COMPILE_TARGET);
	return OFFPACK_OK;
}

static bool copy_sets(const offpack_sets *from, struct offpack_arena *arena, offpack_sets *sets)
{
	*sets = (offpack_sets){0};
	for (size_t i = 0; i < from->count; i++) {
		const struct offpack_set *set = &from->items[i];
		if (offpack_is_fact_set(set->name))
			continue;
		struct offpack_set copy = {.name = set->name};
		for (size_t k = 0; k < set->pairs.count; k++)
			if (!OFFPACK_PUSH(arena, &copy.pairs, set->pairs.items[k]))
				return false;
		if (!OFFPACK_PUSH(arena, sets, copy))
			return false;
	}
	return true;
}

enum offpack_status offpack_sycl_requirements_write(const struct offpack_entry *entry,
						    struct offpack_arena *arena, offpack_sets *sets,
						    struct offpack_error *err)
{
	const struct offpack_requirements *needs = &entry->requirements;
	struct offpack_requirements said;
	OFFPACK_NEED(copy_sets(&entry->sets, arena, sets), err);
	OFFPACK_TRY(read_requirements(sets, arena, &said, err));
	if (!includes(&said.aspects, &needs->aspects) || !includes(&needs->aspects, &said.aspects))
		OFFPACK_TRY(write_aspects(&needs->aspects, arena, sets, err));
	if (memcmp(said.work_group_size, needs->work_group_size, sizeof said.work_group_size) != 0)
		OFFPACK_NEED(write_work_group(needs->work_group_size, arena, sets), err);
	if (said.sub_group_size && !needs->sub_group_size)
		remove_pair(sets, SUB_GROUP);
	else if (said.sub_group_size != needs->sub_group_size)
		OFFPACK_NEED(put_number(sets, SUB_GROUP, needs->sub_group_size, arena), err);
	return write_target(entry, arena, sets, err);
}
