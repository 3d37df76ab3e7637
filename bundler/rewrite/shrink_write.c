#include "bundler/rewrite/shrink.h"

static uint64_t new_offset(const struct offpack_shrink *shrink, uint64_t offset)
{
	uint64_t removed = 0;
	for (size_t i = 0; i < shrink->cut_count && shrink->cuts[i].hole.extent.start < offset; i++)
		removed += offpack_min(shrink->cuts[i].removed, offset - shrink->cuts[i].hole.extent.start);
	return offset - removed;
}

static GElf_Word new_index(const struct offpack_shrink *shrink, size_t section)
{
	const bool follows = section >= shrink->first_extra_section && section < shrink->elf->section_count;
	return (GElf_Word)(section + (follows ? shrink->extra_sections : 0));
}

void offpack_shrink_symbol(const struct offpack_shrink *shrink, size_t section, GElf_Sym *symbol)
{
	const GElf_Shdr *header = &shrink->elf->sections[section].header;
	const uint64_t inside = symbol->st_value - header->sh_addr;
	symbol->st_shndx = (GElf_Section)new_index(shrink, symbol->st_shndx);
	if (inside > header->sh_size)
		return;
	const struct offpack_displaced *displaced = offpack_find_displaced(&shrink->room, section);
	if (displaced)
		symbol->st_value = displaced->address + inside;
	for (size_t i = 0; i < shrink->cut_count; i++) {
		const struct offpack_cut *cut = &shrink->cuts[i];
		if (cut->hole.section == section && cut->rest_section &&
		    header->sh_offset + inside >= offpack_extent_end(cut->hole.extent))
			symbol->st_shndx = (GElf_Section)cut->rest_section;
	}
}

static void advance_segment(GElf_Phdr *segment, uint64_t distance)
{
	segment->p_offset += distance;
	segment->p_vaddr += distance;
	segment->p_paddr += distance;
}

static void put_segment(const struct offpack_shrink *shrink, GElf_Phdr segment, struct offpack_rope *out)
{
	segment.p_offset = new_offset(shrink, segment.p_offset);
	offpack_elf_put_phdr(out, shrink->elf->layout, &segment);
}

/* A part that gets none of its segment's code need not be executable, and eu-elflint objects if it is. */
static void put_part(const struct offpack_shrink *shrink, GElf_Phdr part, struct offpack_rope *out)
{
	bool has_code = false;
	for (size_t i = 0; i < shrink->elf->section_count; i++) {
		const GElf_Shdr *section = &shrink->elf->sections[i].header;
		has_code |=
			(section->sh_flags & SHF_EXECINSTR) && section->sh_addr - part.p_vaddr < part.p_memsz;
	}
	if (!has_code)
		part.p_flags &= ~(GElf_Word)PF_X;
	put_segment(shrink, part, out);
}

static void put_loaded_parts(const struct offpack_shrink *shrink, const GElf_Phdr *segment,
			     struct offpack_rope *out)
{
	GElf_Phdr rest = *segment;
	for (size_t i = 0; i < shrink->cut_count; i++) {
		const struct offpack_cut *cut = &shrink->cuts[i];
		if (cut->segment != segment)
			continue;
		GElf_Phdr part = rest;
		part.p_filesz = part.p_memsz = cut->hole.extent.start - rest.p_offset;
		put_part(shrink, part, out);
		if (!cut->splits_segment)
			return;
		const uint64_t distance = cut->resume - rest.p_offset;
		advance_segment(&rest, distance);
		rest.p_filesz -= distance;
		rest.p_memsz -= distance;
	}
	if (rest.p_offset == segment->p_offset)
		put_segment(shrink, rest, out);
	else
		put_part(shrink, rest, out);
}

static void put_segments(const struct offpack_shrink *shrink, struct offpack_rope *out)
{
	const struct offpack_elf *elf = shrink->elf;
	for (size_t i = 0; i < elf->segment_count; i++) {
		GElf_Phdr segment = elf->segments[i];
		if (segment.p_type == PT_LOAD) {
			put_loaded_parts(shrink, &elf->segments[i], out);
			continue;
		}
		if (segment.p_type == PT_PHDR) {
			segment.p_filesz += shrink->extra_segments * OFFPACK_ELF_SIZE(elf->layout, Phdr);
			segment.p_memsz = segment.p_filesz;
		} else if (offpack_extent_holds(shrink->room.slid, segment.p_offset)) {
			advance_segment(&segment, shrink->room.slide);
		}
		put_segment(shrink, segment, out);
	}
}

/* Describes the section's bytes from `start` up to its next cut. */
static void put_section(const struct offpack_shrink *shrink, size_t index, uint64_t start,
			struct offpack_rope *out)
{
	GElf_Shdr header = shrink->elf->sections[index].header;
	const uint64_t skipped = start - header.sh_offset;
	header.sh_offset = start;
	header.sh_addr += skipped;
	header.sh_size -= skipped;
	header.sh_link = new_index(shrink, header.sh_link);
	if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA || (header.sh_flags & SHF_INFO_LINK))
		header.sh_info = new_index(shrink, header.sh_info);
	if (skipped)
		header.sh_addralign = offpack_min(header.sh_addralign, skipped & -skipped);
	for (size_t i = 0; i < shrink->cut_count; i++) {
		const struct offpack_hole *hole = &shrink->cuts[i].hole;
		if (hole->section == index && hole->extent.start >= start)
			header.sh_size = offpack_min(header.sh_size, hole->extent.start - start);
	}

	const struct offpack_displaced *displaced = offpack_find_displaced(&shrink->room, index);
	if (displaced) {
		header.sh_offset = displaced->offset;
		header.sh_addr = displaced->address;
	}
	header.sh_offset = new_offset(shrink, header.sh_offset);
	offpack_elf_put_shdr(out, shrink->elf->layout, &header);
}

static void put_sections(const struct offpack_shrink *shrink, struct offpack_rope *out)
{
	for (size_t i = 0; i < shrink->first_extra_section; i++)
		put_section(shrink, i, shrink->elf->sections[i].header.sh_offset, out);
	for (size_t i = 0; i < shrink->cut_count; i++) {
		const struct offpack_cut *cut = &shrink->cuts[i];
		if (cut->rest_section)
			put_section(shrink, cut->hole.section, offpack_extent_end(cut->hole.extent), out);
	}
	for (size_t i = shrink->first_extra_section; i < shrink->elf->section_count; i++)
		put_section(shrink, i, shrink->elf->sections[i].header.sh_offset, out);
}

static enum offpack_status splice_cuts(const struct offpack_shrink *shrink, struct offpack_splices *splices,
				       struct offpack_error *err)
{
	for (size_t i = 0; i < shrink->cut_count; i++) {
		const struct offpack_cut *cut = &shrink->cuts[i];
		const struct offpack_extent hole = cut->hole.extent;
		struct offpack_rope *with = offpack_splice(splices, hole.start, hole.size);
		OFFPACK_NEED(with, err);
		if (cut->resume != offpack_extent_end(hole))
			offpack_append_displaced(shrink->elf, &shrink->room, shrink->room.slid_count,
						 shrink->room.count, hole.start + cut->removed, splices,
						 with);
		offpack_rope_zeros(with, hole.size - cut->removed - with->size);
	}
	return OFFPACK_OK;
}

static enum offpack_status splice_segments(const struct offpack_shrink *shrink,
					   struct offpack_splices *splices, struct offpack_error *err)
{
	const uint64_t start = shrink->elf->header.e_phoff;
	struct offpack_rope head = {.arena = splices->arena};
	put_segments(shrink, &head);
	offpack_append_displaced(shrink->elf, &shrink->room, 0, shrink->room.slid_count, start, splices,
				 &head);
	offpack_rope_zeros(&head, shrink->room.end - start - head.size);

	struct offpack_rope *with = offpack_splice(splices, start, head.size);
	OFFPACK_NEED(with, err);
	*with = head;
	return OFFPACK_OK;
}

enum offpack_status offpack_write_shrunk(const struct offpack_shrink *shrink, struct offpack_splices *splices,
					 struct offpack_rope *out, struct offpack_error *err)
{
	const struct offpack_elf *elf = shrink->elf;
	if (!shrink->cut_count) {
		offpack_splices_append(splices, 0, elf->bytes.size, out);
		return OFFPACK_OK;
	}
	OFFPACK_TRY(offpack_update_dynamic(elf, &shrink->room, splices, err));
	OFFPACK_TRY(splice_cuts(shrink, splices, err));
	OFFPACK_TRY(splice_segments(shrink, splices, err));

	/* A section header table that has to grow and does not end the file goes there. */
	GElf_Ehdr header = elf->header;
	const uint64_t table_size = elf->section_count * OFFPACK_ELF_SIZE(elf->layout, Shdr);
	const bool table_moves = shrink->extra_sections && header.e_shoff + table_size != elf->bytes.size;
	const uint64_t end = new_offset(shrink, elf->bytes.size);
	header.e_shoff = table_moves ? offpack_align_up(end, OFFPACK_ELF_SIZE(elf->layout, Addr))
				     : new_offset(shrink, header.e_shoff);
	header.e_phoff = new_offset(shrink, header.e_phoff);
	header.e_phnum = (GElf_Half)(header.e_phnum + shrink->extra_segments);
	header.e_shstrndx = (GElf_Half)new_index(shrink, header.e_shstrndx);
	header.e_shnum = (GElf_Half)(header.e_shnum + shrink->extra_sections);

	struct offpack_rope *start = offpack_splice(splices, 0, OFFPACK_ELF_SIZE(elf->layout, Ehdr));
	struct offpack_rope *table = offpack_splice(splices, elf->header.e_shoff, table_size);
	OFFPACK_NEED(start && table, err);
	offpack_elf_put_ehdr(start, elf->layout, &header);
	if (table_moves)
		offpack_rope_zeros(table, table_size);
	else
		put_sections(shrink, table);

	offpack_splices_append(splices, 0, elf->bytes.size, out);
	if (table_moves) {
		offpack_rope_zeros(out, header.e_shoff - end);
		put_sections(shrink, out);
	}
	return OFFPACK_OK;
}
