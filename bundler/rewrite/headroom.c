#include "bundler/rewrite/headroom.h"

/* Nothing that moves may need more. */
enum { ALIGNMENT = 8 };

/*
 * patchelf adds headers of its own. It moves what they overwrite, but stops looking at the first section
 * that is out of their way, so those that follow an evicted one have to be out of their way too.
 */
enum { SPARE_HEADERS = 4 };

/* The tables that the loader finds only through a dynamic entry. */
static const struct {
	uint32_t type;
	int64_t tag;
} tables[] = {{SHT_HASH, DT_HASH},	    {SHT_GNU_HASH, DT_GNU_HASH}, {SHT_DYNSYM, DT_SYMTAB},
	      {SHT_STRTAB, DT_STRTAB},	    {SHT_GNU_versym, DT_VERSYM}, {SHT_GNU_verdef, DT_VERDEF},
	      {SHT_GNU_verneed, DT_VERNEED}};

static const uint8_t *dynamic_entry_of(const struct offpack_elf *elf, const GElf_Shdr *section)
{
	const struct offpack_elf_section *dynamic = offpack_elf_find_type(elf, SHT_DYNAMIC);
	const size_t size = OFFPACK_ELF_SIZE(elf->layout, Dyn);
	for (size_t at = 0; dynamic && offpack_span_holds(dynamic->bytes, at, size); at += size) {
		const GElf_Dyn entry = offpack_elf_read_dyn(elf->layout, dynamic->bytes.data + at);
		for (size_t i = 0; i < OFFPACK_COUNT(tables); i++)
			if (tables[i].type == section->sh_type && tables[i].tag == entry.d_tag &&
			    entry.d_un.d_ptr == section->sh_addr)
				return dynamic->bytes.data + at;
	}
	return NULL;
}

/* The first section with bytes at or after an offset, or NULL. */
static const struct offpack_elf_section *section_from(const struct offpack_elf *elf, uint64_t offset)
{
	const struct offpack_elf_section *first = NULL;
	for (size_t i = 0; i < elf->section_count; i++) {
		const struct offpack_elf_section *section = &elf->sections[i];
		if (section->bytes.size && section->header.sh_offset + section->bytes.size > offset &&
		    (!first || section->header.sh_offset < first->header.sh_offset))
			first = section;
	}
	return first;
}

static bool can_displace(const struct offpack_headroom *room, const struct offpack_elf_section *section)
{
	return section && room->count < OFFPACK_MAX_DISPLACED && (section->header.sh_flags & SHF_ALLOC) &&
	       section->header.sh_addralign <= ALIGNMENT;
}

static uint64_t end_of(const struct offpack_elf_section *section)
{
	return section->header.sh_offset + section->bytes.size;
}

static bool is_loaded_up_to(const struct offpack_elf *elf, uint64_t end)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *segment = &elf->segments[i];
		if (segment->p_type == PT_LOAD && segment->p_offset <= elf->header.e_phoff &&
		    end - segment->p_offset <= segment->p_filesz)
			return true;
	}
	return false;
}

/* The notes slide as one, since a segment may span several. Gives the section that follows them. */
static const struct offpack_elf_section *slide_notes(const struct offpack_elf *elf,
						     const struct offpack_elf_section *next,
						     struct offpack_headroom *room)
{
	room->slid.start = next->header.sh_offset;
	room->slide = offpack_align_up(room->end - room->slid.start, ALIGNMENT);
	while (can_displace(room, next) &&
	       (next->header.sh_type == SHT_NOTE || !strcmp(next->name, ".interp"))) {
		room->displaced[room->count++] = (struct offpack_displaced){
			(size_t)(next - elf->sections), next->header.sh_offset + room->slide,
			next->header.sh_addr + room->slide};
		room->slid.size = end_of(next) - room->slid.start;
		room->end = end_of(next) + room->slide;
		next = section_from(elf, end_of(next));
	}
	room->slid_count = room->count;
	return next;
}

bool offpack_plan_headroom(const struct offpack_elf *elf, size_t extra, struct offpack_headroom *room)
{
	const uint64_t entry_size = OFFPACK_ELF_SIZE(elf->layout, Phdr);
	const uint64_t table_end = elf->header.e_phoff + elf->segment_count * entry_size;
	*room = (struct offpack_headroom){.end = table_end + extra * entry_size};
	if (!extra)
		return true;

	const struct offpack_elf_section *next = section_from(elf, table_end);
	if (!next || next->header.sh_offset < table_end || elf->segment_count + extra >= PN_XNUM)
		return false;
	if (next->header.sh_offset < room->end)
		next = slide_notes(elf, next, room);

	const uint64_t needed = room->end;
	const bool evicts = next && next->header.sh_offset < needed;
	const uint64_t wanted = offpack_max(needed, table_end + (extra + SPARE_HEADERS) * entry_size);
	while (evicts && can_displace(room, next) && next->header.sh_offset < wanted &&
	       dynamic_entry_of(elf, &next->header)) {
		room->displaced[room->count++].section = (size_t)(next - elf->sections);
		room->evicted_size += offpack_align_up(next->bytes.size, ALIGNMENT);
		room->end = offpack_max(room->end, end_of(next));
		next = section_from(elf, end_of(next));
	}
	room->evicted_size += evicts ? ALIGNMENT : 0;
	return next && next->header.sh_offset >= room->end && is_loaded_up_to(elf, room->end);
}

uint64_t offpack_place_evicted(const struct offpack_elf *elf, struct offpack_headroom *room, uint64_t offset,
			       uint64_t address)
{
	for (size_t i = room->count; i-- > room->slid_count;) {
		struct offpack_displaced *table = &room->displaced[i];
		const uint64_t size = elf->sections[table->section].bytes.size;
		const uint64_t step = size + (address - size) % ALIGNMENT;
		table->offset = offset -= step;
		table->address = address -= step;
	}
	return offset;
}

const struct offpack_displaced *offpack_find_displaced(const struct offpack_headroom *room, size_t section)
{
	for (size_t i = 0; i < room->count; i++)
		if (room->displaced[i].section == section)
			return &room->displaced[i];
	return NULL;
}

void offpack_append_displaced(const struct offpack_elf *elf, const struct offpack_headroom *room,
			      size_t first, size_t end, uint64_t origin, struct offpack_splices *splices,
			      struct offpack_rope *out)
{
	for (size_t i = first; i < end; i++) {
		const struct offpack_elf_section *section = &elf->sections[room->displaced[i].section];
		offpack_rope_zeros(out, room->displaced[i].offset - origin - out->size);
		offpack_splices_append(splices, section->header.sh_offset, section->bytes.size, out);
	}
}

enum offpack_status offpack_update_dynamic(const struct offpack_elf *elf, const struct offpack_headroom *room,
					   struct offpack_splices *splices, struct offpack_error *err)
{
	for (size_t i = room->slid_count; i < room->count; i++) {
		const uint8_t *place =
			dynamic_entry_of(elf, &elf->sections[room->displaced[i].section].header);
		GElf_Dyn entry = offpack_elf_read_dyn(elf->layout, place);
		entry.d_un.d_ptr = room->displaced[i].address;
		struct offpack_rope *with = offpack_splice(splices, offpack_elf_offset_of(elf, place),
							   OFFPACK_ELF_SIZE(elf->layout, Dyn));
		OFFPACK_NEED(with, err);
		offpack_elf_put_dyn(with, elf->layout, &entry);
	}
	return OFFPACK_OK;
}
