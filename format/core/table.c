#include "format/core/table.h"

#include <xxhash.h>

struct offpack_table_slot {
	struct offpack_span key;
	uint64_t hash; /* 0 marks an empty slot */
	uint64_t value;
};

static uint64_t hash_of(struct offpack_span key)
{
	return offpack_max(XXH3_64bits(key.data, key.size), 1);
}

/* The key's slot, or the empty one where it belongs. */
static struct offpack_table_slot *probe(const struct offpack_table *table, struct offpack_span key,
					uint64_t hash)
{
	for (uint64_t at = hash;; at++) {
		struct offpack_table_slot *slot = &table->slots[at & (table->capacity - 1)];
		if (!slot->hash || (slot->hash == hash && offpack_span_equal(slot->key, key)))
			return slot;
	}
}

static bool grow(struct offpack_table *table, struct offpack_arena *arena)
{
	struct offpack_table grown = {.count = table->count,
				      .capacity = table->capacity ? table->capacity * 2 : 16};
	grown.slots = OFFPACK_NEW_ARRAY(arena, struct offpack_table_slot, grown.capacity);
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < table->capacity; i++)
		if (table->slots[i].hash)
			*probe(&grown, table->slots[i].key, table->slots[i].hash) = table->slots[i];
	*table = grown;
	return true;
}

uint64_t *offpack_table_find(const struct offpack_table *table, struct offpack_span key)
{
	if (!table->count)
		return NULL;
	struct offpack_table_slot *slot = probe(table, key, hash_of(key));
	return slot->hash ? &slot->value : NULL;
}

uint64_t *offpack_table_insert(struct offpack_table *table, struct offpack_span key,
			       struct offpack_arena *arena)
{
	if (table->count >= table->capacity / 4 * 3 && !grow(table, arena))
		return NULL;
	const uint64_t hash = hash_of(key);
	struct offpack_table_slot *slot = probe(table, key, hash);
	if (!slot->hash) {
		*slot = (struct offpack_table_slot){.key = key, .hash = hash};
		table->count++;
	}
	return &slot->value;
}
