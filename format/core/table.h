/* A hash table from byte strings to numbers, for work that must not grow with the square of its input. */
#ifndef OFFPACK_CORE_TABLE_H
#define OFFPACK_CORE_TABLE_H

#include "format/core/arena.h"

/* Starts as {0}. It cannot be walked, so its order never reaches an output. */
struct offpack_table {
	struct offpack_table_slot *slots;
	size_t count;
	size_t capacity;
};

/* The key's value, or NULL. The pointer lasts until the next insertion. */
uint64_t *offpack_table_find(const struct offpack_table *table, struct offpack_span key);

/* The key's value, which starts as 0; NULL when memory is short. The key is borrowed, not copied. */
uint64_t *offpack_table_insert(struct offpack_table *table, struct offpack_span key,
			       struct offpack_arena *arena);

#endif
