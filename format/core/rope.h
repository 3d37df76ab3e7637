/*
 * An output described as a list of pieces. Every writer builds one: its size is known before a byte is
 * written, it can be nested in another, and large payloads are only referred to until it is sent.
 *
 * Failure sticks: appending never reports a lack of memory; sending or flattening does.
 */
#ifndef OFFPACK_CORE_ROPE_H
#define OFFPACK_CORE_ROPE_H

#include "format/core/payload.h"

struct offpack_piece {
	uint64_t zeros; /* that come before the payload */
	struct offpack_payload payload;
};

/* Starts as {.arena = arena}. */
struct offpack_rope {
	struct offpack_arena *arena;
	uint64_t size;
	bool failed;
	OFFPACK_LIST(struct offpack_piece) pieces;
	uint8_t *room; /* where the next small copy goes */
	size_t room_size;
};

/* These copy what they are given. */
void offpack_rope_copy(struct offpack_rope *rope, struct offpack_span bytes);
void offpack_rope_text(struct offpack_rope *rope, const char *text); /* without its zero byte */
OFFPACK_PRINTF(2, 3) void offpack_rope_printf(struct offpack_rope *rope, const char *format, ...);
void offpack_rope_uint(struct offpack_rope *rope, uint64_t value, unsigned width); /* little-endian */
void offpack_rope_zeros(struct offpack_rope *rope, uint64_t count);
void offpack_rope_align(struct offpack_rope *rope, uint64_t alignment);

/* These borrow the bytes, which must outlive the rope. */
void offpack_rope_borrow(struct offpack_rope *rope, struct offpack_span bytes,
			 const struct offpack_file *file);
void offpack_rope_payload(struct offpack_rope *rope, const struct offpack_payload *payload); /* plain bytes */
void offpack_rope_append(struct offpack_rope *rope, const struct offpack_rope *tail);

enum offpack_status offpack_rope_send(const struct offpack_rope *rope, struct offpack_sink *sink,
				      struct offpack_error *err);

/* Joins the pieces in the rope's arena, with a zero byte after them. */
enum offpack_status offpack_rope_flatten(const struct offpack_rope *rope, struct offpack_span *bytes,
					 struct offpack_error *err);

#endif
