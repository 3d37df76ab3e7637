/* A file described as its original with some ranges replaced. What is not replaced is borrowed. */
#ifndef OFFPACK_REWRITE_SPLICE_H
#define OFFPACK_REWRITE_SPLICE_H

#include "format/core/rope.h"

struct offpack_splice {
	uint64_t offset;
	uint64_t size;
	size_t order;
	const struct offpack_rope *with;
};

/* Starts as {.bytes, .file, .arena}. */
struct offpack_splices {
	struct offpack_span bytes;
	const struct offpack_file *file; /* that maps `bytes`; may be NULL */
	struct offpack_arena *arena;
	OFFPACK_LIST(struct offpack_splice) list;
	size_t sorted_count;
};

/*
 * Replaces a range of the original. Gives the empty rope to fill with what takes its place, or NULL when
 * memory is short. A splice hides those that start inside it.
 */
struct offpack_rope *offpack_splice(struct offpack_splices *splices, uint64_t offset, uint64_t size);

/* Appends a range of the original, with the splices that lie wholly inside it. */
void offpack_splices_append(struct offpack_splices *splices, uint64_t offset, uint64_t size,
			    struct offpack_rope *out);

#endif
