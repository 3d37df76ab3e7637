#include "bundler/rewrite/shrink.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SMALLEST_PAGE = 4096 };

/* Offsets have to stay congruent to addresses, so only multiples of this can go. */
static uint64_t granule_of(const struct offpack_elf *elf)
{
	uint64_t granule = SMALLEST_PAGE;
	for (size_t i = 0; i < elf->segment_count; i++)
		granule = offpack_max(granule, elf->segments[i].p_align);
	return granule;
}

static bool overlaps(const GElf_Phdr *segment, struct offpack_extent extent)
{
	return segment->p_filesz &&
	       (offpack_extent_holds(extent, segment->p_offset) ||
		offpack_extent_holds((struct offpack_extent){segment->p_offset, segment->p_filesz},
				     extent.start));
}

/* Where the segment goes on after a section: at the next one, so that no segment starts with padding. */
static uint64_t next_in_segment(const struct offpack_elf *elf, const GElf_Phdr *segment, uint64_t offset)
{
	uint64_t next = segment->p_offset + segment->p_filesz;
	if (elf->header.e_phoff >= offset)
		next = offpack_min(next, elf->header.e_phoff);
	for (size_t i = 0; i < elf->section_count; i++)
		if (elf->sections[i].bytes.size && elf->sections[i].header.sh_offset >= offset)
			next = offpack_min(next, elf->sections[i].header.sh_offset);
	return next;
}

/* False if the hole is under anything but one PT_LOAD that starts before it and holds all of it. */
static bool describe_cut(const struct offpack_elf *elf, struct offpack_hole hole, struct offpack_cut *cut)
{
	*cut = (struct offpack_cut){.hole = hole};
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *segment = &elf->segments[i];
		if (!overlaps(segment, hole.extent))
			continue;
		if (cut->segment || segment->p_type != PT_LOAD || segment->p_offset >= hole.extent.start ||
		    !offpack_span_holds(elf->bytes, segment->p_offset, segment->p_filesz) ||
		    segment->p_offset + segment->p_filesz < offpack_extent_end(hole.extent))
			return false;
		cut->segment = segment;
	}

	const GElf_Shdr *section = &elf->sections[hole.section].header;
	uint64_t end = offpack_extent_end(hole.extent);
	const bool splits_section = end < section->sh_offset + section->sh_size;
	if (cut->segment) {

		end = splits_section ? end : next_in_segment(elf, cut->segment, end);
		cut->hole.extent.size = end - cut->hole.extent.start;
		cut->splits_segment = end - cut->segment->p_offset < cut->segment->p_memsz;
	}
	cut->resume = end;
	cut->rest_section = splits_section;
	return !splits_section ||
	       ((section->sh_flags & SHF_ALLOC) && elf->section_count + OFFPACK_MAX_CUTS < SHN_LORESERVE);
}

/* Keeps the largest, largest first. */
static void offer_cut(struct offpack_shrink *shrink, const struct offpack_cut *cut)
{
	size_t at = shrink->cut_count;
	shrink->cut_count += at < OFFPACK_MAX_CUTS;
	for (; at && shrink->cuts[at - 1].hole.extent.size < cut->hole.extent.size; at--)
		if (at < OFFPACK_MAX_CUTS)
			shrink->cuts[at] = shrink->cuts[at - 1];
	if (at < OFFPACK_MAX_CUTS)
		shrink->cuts[at] = *cut;
}

/* The largest cut that splits a segment also takes in the tables that the new headers evict. */
static bool try_cuts(struct offpack_shrink *shrink, uint64_t granule)
{
	struct offpack_cut *host = NULL;
	shrink->extra_segments = 0;
	for (size_t i = shrink->cut_count; i-- > 0;) {
		shrink->extra_segments += shrink->cuts[i].splits_segment;
		host = shrink->cuts[i].splits_segment ? &shrink->cuts[i] : host;
	}
	if (!offpack_plan_headroom(shrink->elf, shrink->extra_segments, &shrink->room))
		return false;
	if (!host)
		return true;
	if (host->hole.extent.size - granule < shrink->room.evicted_size)
		return false;
	const uint64_t address = host->segment->p_vaddr + (host->resume - host->segment->p_offset);
	host->resume = offpack_place_evicted(shrink->elf, &shrink->room, host->resume, address);
	return true;
}

static void drop_smallest_split(struct offpack_shrink *shrink)
{
	size_t at = shrink->cut_count - 1;
	while (!shrink->cuts[at].splits_segment)
		at--;
	shrink->cut_count--;
	memmove(&shrink->cuts[at], &shrink->cuts[at + 1], (shrink->cut_count - at) * sizeof shrink->cuts[0]);
}

static int compare_cuts(const void *left, const void *right)
{
	const uint64_t a = ((const struct offpack_cut *)left)->hole.extent.start;
	const uint64_t b = ((const struct offpack_cut *)right)->hole.extent.start;
	return (a > b) - (a < b);
}

static void report_waste(const struct offpack_rewriter *rewriter, const struct offpack_shrink *shrink,
			 const offpack_holes *holes, uint64_t granule)
{
	uint64_t freed = 0;
	uint64_t uncut = 0;
	for (size_t i = 0; i < holes->count; i++) {
		freed += holes->items[i].extent.size;
		uncut += holes->items[i].extent.size >= granule ? holes->items[i].extent.size : 0;
	}
	for (size_t i = 0; i < shrink->cut_count; i++)
		uncut -= offpack_min(uncut, shrink->cuts[i].hole.extent.size);
	if (uncut)
		offpack_warn(rewriter->reporter,
			     "%s: %" PRIu64
			     " freed bytes stay in the file as zeros, since its segments cannot be "
			     "split around them",
			     rewriter->file->path, uncut);
	else if (!shrink->cut_count && freed >= SMALLEST_PAGE)
		offpack_warn(rewriter->reporter,
			     "%s: %" PRIu64
			     " freed bytes stay in the file as zeros, since it can only shrink in "
			     "steps of %" PRIu64 " bytes",
			     rewriter->file->path, freed, granule);
}

void offpack_plan_shrink(const struct offpack_rewriter *rewriter, const struct offpack_elf *elf,
			 const offpack_holes *holes, struct offpack_shrink *shrink)
{
	const uint64_t granule = granule_of(elf);
	*shrink = (struct offpack_shrink){.elf = elf};
	for (size_t i = 0; i < holes->count; i++) {
		struct offpack_cut cut;
		if (holes->items[i].extent.size >= granule && describe_cut(elf, holes->items[i], &cut) &&
		    cut.hole.extent.size >= granule)
			offer_cut(shrink, &cut);
	}
	while (!try_cuts(shrink, granule))
		drop_smallest_split(shrink);

	for (size_t i = 0; i < elf->section_count; i++)
		if (elf->sections[i].header.sh_flags & SHF_ALLOC)
			shrink->first_extra_section = i + 1;
	qsort(shrink->cuts, shrink->cut_count, sizeof shrink->cuts[0], compare_cuts);
	for (size_t i = 0; i < shrink->cut_count; i++) {
		struct offpack_cut *cut = &shrink->cuts[i];
		cut->removed = (cut->resume - cut->hole.extent.start) / granule * granule;
		if (cut->rest_section)
			cut->rest_section = shrink->first_extra_section + shrink->extra_sections++;
	}
	report_waste(rewriter, shrink, holes, granule);
}
