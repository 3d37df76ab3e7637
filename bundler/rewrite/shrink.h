/*
 * Cutting holes out of a linked file. Addresses stay as they are, so a segment, and a section, is split
 * around each hole that something follows.
 */
#ifndef OFFPACK_REWRITE_SHRINK_H
#define OFFPACK_REWRITE_SHRINK_H

#include "bundler/rewrite/headroom.h"
#include "bundler/rewrite/slots.h"

/* So many more program headers still leave the build ID in the first page. */
enum { OFFPACK_MAX_CUTS = 24 };

struct offpack_cut {
	struct offpack_hole hole; /* up to where the file's bytes go on */
	uint64_t resume;	  /* its end, or where the evicted tables start if they lie in it */
	uint64_t removed;	  /* a multiple of every segment's alignment */
	const GElf_Phdr *segment; /* NULL if the section is not loaded */
	bool splits_segment;
	size_t rest_section; /* the index for what the section holds after the hole; 0 if nothing */
};

struct offpack_shrink {
	const struct offpack_elf *elf;
	struct offpack_cut cuts[OFFPACK_MAX_CUTS]; /* in file order */
	size_t cut_count;
	size_t extra_segments;
	size_t extra_sections;
	/* They follow the last loaded section, whose index strip keeps, as the dynamic symbols need. */
	size_t first_extra_section;
	struct offpack_headroom room;
};

/* Chooses the largest holes that can be cut, and warns if a page or more of the others has to stay. */
void offpack_plan_shrink(const struct offpack_rewriter *rewriter, const struct offpack_elf *elf,
			 const offpack_holes *holes, struct offpack_shrink *shrink);

/* Makes a symbol of that section, with its value after packing, follow the plan. */
void offpack_shrink_symbol(const struct offpack_shrink *shrink, size_t section, GElf_Sym *symbol);

/* Appends the whole file. No other splice may be made after this. */
enum offpack_status offpack_write_shrunk(const struct offpack_shrink *shrink, struct offpack_splices *splices,
					 struct offpack_rope *out, struct offpack_error *err);

#endif
