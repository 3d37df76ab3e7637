/* A container of the input, and what is to take its place. This is all that host files know of formats. */
#ifndef OFFPACK_REWRITE_CHANGE_H
#define OFFPACK_REWRITE_CHANGE_H

#include "format/core/rope.h"
#include "format/model.h"

struct offpack_extent {
	uint64_t start;
	uint64_t size;
};

static inline uint64_t offpack_extent_end(struct offpack_extent extent)
{
	return extent.start + extent.size;
}

static inline bool offpack_extent_holds(struct offpack_extent extent, uint64_t offset)
{
	return offset >= extent.start && offset - extent.start < extent.size;
}

struct offpack_range_move {
	struct offpack_extent from;
	struct offpack_extent to; /* empty if it is gone */
};

struct offpack_change {
	const char *where;
	struct offpack_span bytes;	 /* in the input */
	const struct offpack_rope *rope; /* NULL if the bytes stay */
	/* In place of a rope, for a section-style fat object: its new entries. `bytes` is then empty. */
	const struct offpack_contents *sections;
	/* Set if runtimes are given the start and end of parts of it. Offsets count from the container. */
	OFFPACK_LIST(struct offpack_range_move) ranges;
	bool refused; /* set by the rewriter: the rope could not be used safely */
};

struct offpack_changes {
	struct offpack_change *items; /* in file order */
	size_t count;
};

/* What every step of one rewrite needs. */
struct offpack_rewriter {
	const struct offpack_file *file;
	const struct offpack_reporter *reporter;
	struct offpack_arena *arena;
	uint64_t shortfall; /* set with OFFPACK_OVER_LIMIT when a container outgrows a linked file */
};

/* Each appends `bytes`, a part of the input that holds all of the changes, with those made. */
enum offpack_status offpack_rewrite_part(struct offpack_rewriter *rewriter, struct offpack_span bytes,
					 struct offpack_changes changes, struct offpack_rope *out,
					 struct offpack_error *err);
enum offpack_status offpack_rewrite_archive(struct offpack_rewriter *rewriter, struct offpack_span bytes,
					    struct offpack_changes changes, struct offpack_rope *out,
					    struct offpack_error *err);
enum offpack_status offpack_rewrite_elf(struct offpack_rewriter *rewriter, struct offpack_span bytes,
					struct offpack_changes changes, struct offpack_rope *out,
					struct offpack_error *err);

#endif
