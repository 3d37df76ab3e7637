#include "format/foreign/facts.h"

#include <inttypes.h>

bool offpack_is_fact_set(const char *name)
{
	return strcmp(name, OFFPACK_CLANG_FACTS) == 0 || strcmp(name, OFFPACK_LLVM_FACTS) == 0 ||
	       strcmp(name, OFFPACK_CUDA_FACTS) == 0;
}

bool offpack_keep_fact(struct offpack_entry *entry, const char *set, const char *key,
		       struct offpack_span value, struct offpack_arena *arena)
{
	/* The library promises a zero byte after every property. */
	const char *copy = offpack_arena_text(arena, value);
	const struct offpack_pair pair = {key, OFFPACK_PROPERTY_BYTES, offpack_span_of(copy, value.size)};
	return copy && offpack_put_pair(&entry->sets, set, pair, arena);
}

bool offpack_keep_number(struct offpack_entry *entry, const char *set, const char *key, uint64_t number,
			 struct offpack_arena *arena)
{
	const char *text = offpack_arena_printf(arena, "%" PRIu64, number);
	return text && offpack_keep_fact(entry, set, key, offpack_span_of_text(text), arena);
}

bool offpack_take_decimal(struct offpack_span *text, uint64_t *number)
{
	size_t digits = 0;
	*number = 0;
	for (; digits < text->size && text->data[digits] >= '0' && text->data[digits] <= '9'; digits++)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, text->data[digits] - '0', number))
			return false;
	*text = offpack_span_from(*text, digits);
	return digits > 0;
}

enum offpack_status offpack_recall_number(const struct offpack_entry *entry, const char *set, const char *key,
					  uint64_t max, uint64_t *number, struct offpack_error *err)
{
	const struct offpack_pair *pair = offpack_find_pair(&entry->sets, set, key);
	if (!pair)
		return OFFPACK_OK;
	struct offpack_span text = pair->value;
	if (!offpack_take_decimal(&text, number) || text.size || *number > max)
		return offpack_fail(err, OFFPACK_INVALID,
				    "property %s/%s must be a decimal number up to %" PRIu64, set, key, max);
	return OFFPACK_OK;
}

enum offpack_status offpack_recall_text(const struct offpack_entry *entry, const char *set, const char *key,
					struct offpack_arena *arena, const char **text,
					struct offpack_error *err)
{
	const struct offpack_pair *pair = offpack_find_pair(&entry->sets, set, key);
	if (pair) {
		*text = offpack_arena_text(arena, pair->value);
		OFFPACK_NEED(*text, err);
	}
	return OFFPACK_OK;
}
