#include "format/native/sketch.h"

#include <xxhash.h>

/* Even in a small image, one window in 32 tells enough. */
#define FIRST_CEILING (UINT32_MAX / 32)

static void insert(struct offpack_sketch *sketch, uint32_t hash)
{
	uint32_t low = 0;
	for (uint32_t high = sketch->count; low < high;) {
		const uint32_t middle = (low + high) / 2;
		if (sketch->hashes[middle] < hash)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < sketch->count && sketch->hashes[low] == hash)
		return;
	memmove(&sketch->hashes[low + 1], &sketch->hashes[low], (sketch->count - low) * sizeof hash);
	sketch->hashes[low] = hash;
	if (++sketch->count == OFFPACK_SKETCH_SIZE)
		sketch->ceiling = sketch->hashes[--sketch->count];
}

void offpack_sketch_bytes(struct offpack_span bytes, struct offpack_sketch *sketch)
{
	uint64_t gear[256];
	for (size_t i = 0; i < OFFPACK_COUNT(gear); i++) {
		const uint8_t byte = (uint8_t)i;
		gear[i] = XXH3_64bits(&byte, 1);
	}
	sketch->count = 0;
	sketch->ceiling = FIRST_CEILING;
	uint64_t ceiling = (uint64_t)sketch->ceiling << 32;
	uint64_t rolling = 0;
	/* Each step shifts by two bits, so a byte leaves the hash after 32 steps. */
#pragma GCC unroll 8
	for (size_t i = 0; i < bytes.size; i++) {
		rolling = rolling * 4 + gear[bytes.data[i]];
		if (__builtin_expect(rolling < ceiling, 0)) {
			insert(sketch, (uint32_t)(rolling >> 32));
			ceiling = (uint64_t)sketch->ceiling << 32;
		}
	}
}
