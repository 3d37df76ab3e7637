#include "format/foreign/sycl_properties.h"

#include <inttypes.h>

#include "format/core/table.h"
#include "format/foreign/facts.h"

enum { BIT_COUNT_SIZE = 8, DIGIT_BITS = 6 };

/* Base64's alphabet, but SYCL fills each digit from the low bits up, and does not pad. */
static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

struct offpack_span offpack_pair_bytes(const struct offpack_pair *pair)
{
	if (pair->type != OFFPACK_PROPERTY_BITS)
		return pair->value;
	return offpack_span_from(pair->value, offpack_min(BIT_COUNT_SIZE, pair->value.size));
}

bool offpack_sycl_byte_array(const char *key, struct offpack_span bytes, struct offpack_arena *arena,
			     struct offpack_pair *pair)
{
	uint8_t *value = OFFPACK_NEW_ARRAY(arena, uint8_t, (uint64_t)bytes.size + BIT_COUNT_SIZE + 1);
	if (!value)
		return false;
	offpack_write_le(value, (uint64_t)bytes.size * 8, BIT_COUNT_SIZE);
	if (bytes.size)
		memcpy(value + BIT_COUNT_SIZE, bytes.data, bytes.size);
	*pair = (struct offpack_pair){key, OFFPACK_PROPERTY_BITS, {value, BIT_COUNT_SIZE + bytes.size}};
	return true;
}

bool offpack_sycl_number(const char *key, uint32_t number, struct offpack_arena *arena,
			 struct offpack_pair *pair)
{
	uint8_t *value = OFFPACK_NEW_ARRAY(arena, uint8_t, sizeof number + 1);
	if (!value)
		return false;
	offpack_write_le(value, number, sizeof number);
	*pair = (struct offpack_pair){key, OFFPACK_PROPERTY_UINT32, {value, sizeof number}};
	return true;
}

struct parser {
	struct offpack_arena *arena;
	offpack_sets *sets;
	/* These map a name to its position plus 1. */
	struct offpack_table set_positions;
	OFFPACK_LIST(struct offpack_table) key_positions;
	uint64_t current; /* the set being read, plus 1 */
};

static uint64_t *position_of(struct parser *parser, struct offpack_table *table, const char *name)
{
	return offpack_table_insert(table, offpack_span_of_text(name), parser->arena);
}

/* Indexes the sets that have been added since the last call. */
static bool index_sets(struct parser *parser)
{
	for (size_t i = parser->key_positions.count; i < parser->sets->count; i++) {
		const struct offpack_set *set = &parser->sets->items[i];
		uint64_t *position = position_of(parser, &parser->set_positions, set->name);
		if (!position ||
		    !OFFPACK_PUSH(parser->arena, &parser->key_positions, (struct offpack_table){0}))
			return false;
		*position = i + 1;
		for (size_t k = 0; k < set->pairs.count; k++) {
			position =
				position_of(parser, &parser->key_positions.items[i], set->pairs.items[k].key);
			if (!position)
				return false;
			*position = k + 1;
		}
	}
	return true;
}

static enum offpack_status read_set(struct parser *parser, struct offpack_span line,
				    struct offpack_error *err)
{
	const uint8_t *end = memrchr(line.data, ']', line.size);
	if (!end)
		return offpack_corrupt(err, 0, "the name of the set lacks its closing ']'");
	if (end != line.data + line.size - 1)
		return offpack_corrupt(err, 0,
				       "text follows the set's ']'; end the line there, with LF or CRLF");
	const struct offpack_span name = offpack_span_slice(line, 1, (size_t)(end - line.data) - 1);
	const uint64_t *known = offpack_table_find(&parser->set_positions, name);
	parser->current = known ? *known : parser->sets->count + 1;
	if (known)
		return OFFPACK_OK;
	const struct offpack_set set = {.name = offpack_arena_text(parser->arena, name)};
	OFFPACK_NEED(set.name && OFFPACK_PUSH(parser->arena, parser->sets, set) && index_sets(parser), err);
	return OFFPACK_OK;
}

static enum offpack_status read_byte_array(struct offpack_span digits, struct offpack_arena *arena,
					   struct offpack_pair *pair, struct offpack_error *err)
{
	uint8_t *value = OFFPACK_NEW_ARRAY(arena, uint8_t, (uint64_t)digits.size + 1);
	OFFPACK_NEED(value, err);
	size_t size = 0;
	uint32_t pending = 0;
	unsigned pending_bits = 0;
	for (size_t i = 0; i < digits.size; i++) {
		const char *digit = memchr(alphabet, digits.data[i], sizeof alphabet - 1);
		if (!digit)
			return offpack_corrupt(
				err, 0, "the value of '%s' holds '%c', which is not one of A-Za-z0-9+/",
				pair->key, digits.data[i]);
		pending |= (uint32_t)(digit - alphabet) << pending_bits;
		pending_bits += DIGIT_BITS;
		if (pending_bits >= 8) {
			value[size++] = (uint8_t)pending;
			pending >>= 8;
			pending_bits -= 8;
		}
	}
	if (size < BIT_COUNT_SIZE ||
	    offpack_read_le(value, BIT_COUNT_SIZE) > (uint64_t)(size - BIT_COUNT_SIZE) * 8)
		return offpack_corrupt(err, 0, "the value of '%s' is shorter than its count of bits says",
				       pair->key);
	pair->type = OFFPACK_PROPERTY_BITS;
	pair->value = offpack_span_of(value, size);
	return OFFPACK_OK;
}

static enum offpack_status read_value(struct offpack_span text, struct offpack_arena *arena,
				      struct offpack_pair *pair, struct offpack_error *err)
{
	if (offpack_span_starts_with(text, offpack_span_of_text("2|")))
		return read_byte_array(offpack_span_from(text, 2), arena, pair, err);
	if (!offpack_span_starts_with(text, offpack_span_of_text("1|")))
		return offpack_corrupt(
			err, 0, "the value of '%s' must start with 1| (a number) or 2| (bytes)", pair->key);
	uint64_t number = 0;
	text = offpack_span_from(text, 2);
	if (!offpack_take_decimal(&text, &number) || text.size)
		return offpack_corrupt(err, 0, "the value of '%s' is not a decimal number", pair->key);
	/* DPC++ also keeps the low 32 bits. */
	OFFPACK_NEED(offpack_sycl_number(pair->key, (uint32_t)number, arena, pair), err);
	return OFFPACK_OK;
}

static enum offpack_status read_pair(struct parser *parser, struct offpack_span line,
				     struct offpack_error *err)
{
	const uint8_t *equals = memchr(line.data, '=', line.size);
	if (!equals || equals == line.data)
		return offpack_corrupt(err, 0, "expected [SET] or KEY=TYPE|VALUE");
	if (!parser->current)
		return offpack_corrupt(err, 0, "a property comes before the first [SET] line");
	const size_t key_size = (size_t)(equals - line.data);
	struct offpack_pair pair = {
		.key = offpack_arena_text(parser->arena, offpack_span_slice(line, 0, key_size))};
	OFFPACK_NEED(pair.key, err);
	OFFPACK_TRY(read_value(offpack_span_from(line, key_size + 1), parser->arena, &pair, err));

	struct offpack_set *set = &parser->sets->items[parser->current - 1];
	uint64_t *position = position_of(parser, &parser->key_positions.items[parser->current - 1], pair.key);
	OFFPACK_NEED(position, err);
	if (*position) {
		set->pairs.items[*position - 1] = pair;
		return OFFPACK_OK;
	}
	OFFPACK_NEED(OFFPACK_PUSH(parser->arena, &set->pairs, pair), err);
	*position = set->pairs.count;
	return OFFPACK_OK;
}

static enum offpack_status read_line(struct parser *parser, struct offpack_span line,
				     struct offpack_error *err)
{
	if (memchr(line.data, 0, line.size))
		return offpack_corrupt(err, 0, "it holds a zero byte; property text must be ASCII or UTF-8");
	while (line.size && strchr(" \t\r\n", line.data[line.size - 1]))
		line.size--;
	if (!line.size)
		return OFFPACK_OK;
	return line.data[0] == '[' ? read_set(parser, line, err) : read_pair(parser, line, err);
}

enum offpack_status offpack_sycl_properties_read(struct offpack_span text, struct offpack_arena *arena,
						 offpack_sets *sets, struct offpack_error *err)
{
	const struct offpack_span byte_order_mark = offpack_span_of_text("\xEF\xBB\xBF");
	if (offpack_span_starts_with(text, byte_order_mark))
		text = offpack_span_from(text, byte_order_mark.size);
	struct parser parser = {.arena = arena, .sets = sets};
	OFFPACK_NEED(index_sets(&parser), err);
	for (size_t number = 1; text.size; number++) {
		const uint8_t *newline = memchr(text.data, '\n', text.size);
		const size_t size = newline ? (size_t)(newline - text.data) + 1 : text.size;
		OFFPACK_TRY(offpack_within(read_line(&parser, offpack_span_slice(text, 0, size), err), err,
					   "line %zu", number));
		text = offpack_span_from(text, size);
	}
	return OFFPACK_OK;
}

static void write_digits(struct offpack_span bytes, struct offpack_rope *out)
{
	for (size_t at = 0; at < bytes.size; at += 3) {
		const unsigned width = (unsigned)offpack_min(3, bytes.size - at);
		const uint64_t group = offpack_read_le(bytes.data + at, width);
		for (unsigned i = 0; i <= width; i++)
			offpack_rope_uint(out, (uint8_t)alphabet[(group >> (i * DIGIT_BITS)) % 64], 1);
	}
}

static enum offpack_status write_pair(struct offpack_pair pair, struct offpack_rope *out,
				      struct offpack_error *err)
{
	if (!pair.key[0] || pair.key[0] == '[' || strpbrk(pair.key, "=\r\n"))
		return offpack_fail(err, OFFPACK_INVALID, "SYCL's property text cannot hold the key '%s'",
				    pair.key);
	if (pair.type == OFFPACK_PROPERTY_UINT32 && pair.value.size == sizeof(uint32_t)) {
		offpack_rope_printf(out, "%s=1|%" PRIu64 "\n", pair.key,
				    offpack_read_le(pair.value.data, sizeof(uint32_t)));
		return OFFPACK_OK;
	}
	if (pair.type != OFFPACK_PROPERTY_BITS)
		OFFPACK_NEED(offpack_sycl_byte_array(pair.key, pair.value, out->arena, &pair), err);
	offpack_rope_printf(out, "%s=2|", pair.key);
	write_digits(pair.value, out);
	offpack_rope_text(out, "\n");
	return OFFPACK_OK;
}

enum offpack_status offpack_sycl_properties_write(const offpack_sets *sets, struct offpack_rope *out,
						  struct offpack_error *err)
{
	for (size_t i = 0; i < sets->count; i++) {
		const struct offpack_set *set = &sets->items[i];
		if (strpbrk(set->name, "\r\n"))
			return offpack_fail(err, OFFPACK_INVALID,
					    "SYCL's property text cannot hold the set '%s'", set->name);
		offpack_rope_printf(out, "[%s]\n", set->name);
		for (size_t k = 0; k < set->pairs.count; k++)
			OFFPACK_TRY(write_pair(set->pairs.items[k], out, err));
	}
	return OFFPACK_OK;
}
