/* Borrowed bytes, the one range check, and a cursor for reading little-endian records. */
#ifndef OFFPACK_CORE_SPAN_H
#define OFFPACK_CORE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define OFFPACK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct offpack_span {
	const uint8_t *data;
	size_t size;
};

static inline struct offpack_span offpack_span_of(const void *data, size_t size)
{
	return (struct offpack_span){data, size};
}

static inline struct offpack_span offpack_span_of_text(const char *text)
{
	return offpack_span_of(text, strlen(text));
}

/* Phrased so that no sum can wrap. */
static inline bool offpack_span_holds(struct offpack_span span, uint64_t offset, uint64_t size)
{
	return offset <= span.size && size <= span.size - offset;
}

static inline bool offpack_span_holds_array(struct offpack_span span, uint64_t offset, uint64_t count,
					    uint64_t item_size)
{
	uint64_t size = 0;
	return !__builtin_mul_overflow(count, item_size, &size) && offpack_span_holds(span, offset, size);
}

/* The range must have passed offpack_span_holds(). */
static inline struct offpack_span offpack_span_slice(struct offpack_span span, uint64_t offset, uint64_t size)
{
	return offpack_span_of(offset ? span.data + offset : span.data, (size_t)size);
}

static inline struct offpack_span offpack_span_from(struct offpack_span span, uint64_t offset)
{
	return offpack_span_slice(span, offset, span.size - offset);
}

static inline bool offpack_span_starts_with(struct offpack_span span, struct offpack_span prefix)
{
	return prefix.size <= span.size && (!prefix.size || memcmp(span.data, prefix.data, prefix.size) == 0);
}

static inline bool offpack_span_equal(struct offpack_span a, struct offpack_span b)
{
	return a.size == b.size && offpack_span_starts_with(a, b);
}

static inline struct offpack_span offpack_span_skip_zeros(struct offpack_span span)
{
	size_t zeros = 0;
	while (zeros < span.size && !span.data[zeros])
		zeros++;
	return offpack_span_from(span, zeros);
}

/* Little-endian, width 1 to 8, any alignment. */
static inline uint64_t offpack_read_le(const uint8_t *bytes, unsigned width)
{
	uint64_t value = 0;
#pragma GCC unroll 8
	for (unsigned i = 0; i < width; i++)
		value |= (uint64_t)bytes[i] << (8 * i);
	return value;
}

static inline void offpack_write_le(uint8_t *bytes, uint64_t value, unsigned width)
{
	for (unsigned i = 0; i < width; i++)
		bytes[i] = (uint8_t)(value >> (8 * i));
}

/* The alignment need not be a power of two. */
static inline uint64_t offpack_align_up(uint64_t value, uint64_t alignment)
{
	return value + (alignment - value % alignment) % alignment;
}

static inline uint64_t offpack_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t offpack_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Failure sticks: read a whole record, then test `overrun` once before using any value. */
struct offpack_cursor {
	struct offpack_span in;
	uint64_t pos;
	bool overrun;
};

static inline struct offpack_cursor offpack_cursor_at(struct offpack_span in, uint64_t pos)
{
	return (struct offpack_cursor){in, pos, false};
}

/* Empty once overrun. */
static inline struct offpack_span offpack_cursor_bytes(struct offpack_cursor *cursor, uint64_t size)
{
	cursor->overrun |= !offpack_span_holds(cursor->in, cursor->pos, size);
	if (cursor->overrun)
		return offpack_span_of(cursor->in.data, 0);
	cursor->pos += size;
	return offpack_span_slice(cursor->in, cursor->pos - size, size);
}

/* 0 once overrun. */
static inline uint64_t offpack_cursor_uint(struct offpack_cursor *cursor, unsigned width)
{
	const struct offpack_span bytes = offpack_cursor_bytes(cursor, width);
	return cursor->overrun ? 0 : offpack_read_le(bytes.data, width);
}

#endif
