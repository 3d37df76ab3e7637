#include "format/foreign/fatbin_describe.h"

#include "format/foreign/facts.h"
#include "format/image_type.h"
#include "format/target/target.h"

enum { CUBIN_MAJOR = 1, FIRST_SM_WITH_COMPAT = 100 };

/* Where the few fields that are needed here lie in a 64-bit ELF header and section header. */
enum { ELF_ABI_VERSION = 8, ELF_SECTIONS = 40, ELF_SECTION_COUNT = 60, ELF_NAMES_INDEX = 62 };
enum { SECTION_NAME = 0, SECTION_OFFSET = 24, SECTION_SIZE = 32, SECTION_HEADER_SIZE = 64 };

/* 0 if the field is not there. */
static uint64_t field_at(struct offpack_span bytes, uint64_t offset, unsigned width)
{
	struct offpack_cursor cursor = offpack_cursor_at(bytes, offset);
	return offpack_cursor_uint(&cursor, width);
}

/* Empty if the range is not there. */
static struct offpack_span range_at(struct offpack_span bytes, uint64_t offset, uint64_t size)
{
	struct offpack_cursor cursor = offpack_cursor_at(bytes, offset);
	return offpack_cursor_bytes(&cursor, size);
}

static struct offpack_span section_bytes(struct offpack_span elf, struct offpack_span headers, uint64_t index)
{
	const uint64_t at = index * SECTION_HEADER_SIZE;
	return range_at(elf, field_at(headers, at + SECTION_OFFSET, 8),
			field_at(headers, at + SECTION_SIZE, 8));
}

static struct offpack_span compat_section(struct offpack_span cubin)
{
	static const char name[] = ".nv.compat";
	const uint64_t count = field_at(cubin, ELF_SECTION_COUNT, 2);
	const struct offpack_span headers =
		range_at(cubin, field_at(cubin, ELF_SECTIONS, 8), count * SECTION_HEADER_SIZE);
	const struct offpack_span names = section_bytes(cubin, headers, field_at(cubin, ELF_NAMES_INDEX, 2));
	for (uint64_t i = 0; i < count; i++) {
		const uint64_t name_at = field_at(headers, i * SECTION_HEADER_SIZE + SECTION_NAME, 4);
		if (offpack_span_equal(range_at(names, name_at, sizeof name),
				       offpack_span_of(name, sizeof name)))
			return section_bytes(cubin, headers, i);
	}
	return (struct offpack_span){0};
}

static bool parse_version(struct offpack_span text, uint64_t *fields)
{
	if (!offpack_take_decimal(&text, &fields[OFFPACK_FATBIN_MAJOR]) || !text.size || text.data[0] != '.')
		return false;
	text = offpack_span_from(text, 1);
	return offpack_take_decimal(&text, &fields[OFFPACK_FATBIN_MINOR]) &&
	       offpack_max(fields[OFFPACK_FATBIN_MAJOR], fields[OFFPACK_FATBIN_MINOR]) <= UINT16_MAX;
}

static enum offpack_status learn_from_ptx(struct offpack_span ptx, uint64_t *fields,
					  struct offpack_error *err)
{
	const struct offpack_span directive = offpack_span_of_text(".version");
	const struct offpack_span text = offpack_ptx_skip_comments(ptx);
	if (!offpack_span_starts_with(text, directive) ||
	    !parse_version(offpack_ptx_skip_comments(offpack_span_from(text, directive.size)), fields))
		return offpack_fail(err, OFFPACK_INVALID, "the PTX does not start with .version MAJOR.MINOR");
	return OFFPACK_OK;
}

static enum offpack_status learn_from_cubin(struct offpack_span cubin, struct offpack_arena *arena,
					    uint64_t *fields, struct offpack_span *extra,
					    struct offpack_error *err)
{
	fields[OFFPACK_FATBIN_MAJOR] = CUBIN_MAJOR;
	fields[OFFPACK_FATBIN_MINOR] = field_at(cubin, ELF_ABI_VERSION, 1);
	const struct offpack_span compat = compat_section(cubin);
	if (fields[OFFPACK_FATBIN_SM] < FIRST_SM_WITH_COMPAT || !compat.size)
		return OFFPACK_OK;
	uint8_t *copy = OFFPACK_NEW_ARRAY(arena, uint8_t, (uint64_t)compat.size + 1);
	OFFPACK_NEED(copy, err);
	memcpy(copy + 1, compat.data, compat.size);
	*extra = offpack_span_of(copy, compat.size + 1);
	fields[OFFPACK_FATBIN_FLAGS] |= OFFPACK_FATBIN_HAS_COMPAT;
	return OFFPACK_OK;
}

static enum offpack_status learn_from_image(const struct offpack_payload *payload,
					    struct offpack_arena *arena, uint64_t *fields,
					    struct offpack_span *extra, struct offpack_error *err)
{
	struct offpack_bytes bytes;
	OFFPACK_TRY(offpack_payload_load(payload, &bytes, err));
	const struct offpack_span image = offpack_span_of_bytes(&bytes);
	const enum offpack_status status = fields[OFFPACK_FATBIN_KIND] == OFFPACK_FATBIN_PTX
						   ? learn_from_ptx(image, fields, err)
						   : learn_from_cubin(image, arena, fields, extra, err);
	offpack_payload_unload(payload, &bytes);
	return status;
}

/* Empty if there is no such fact. */
static struct offpack_span fact(const struct offpack_entry *entry, const char *key)
{
	const struct offpack_pair *pair = offpack_find_pair(&entry->sets, OFFPACK_CUDA_FACTS, key);
	return pair ? pair->value : (struct offpack_span){0};
}

static enum offpack_status build_header(const struct offpack_entry *entry, struct offpack_arena *arena,
					struct offpack_fatbin_header *header, struct offpack_error *err)
{
	uint64_t *fields = header->fields;
	const bool is_ptx = strcmp(entry->type, "ptx") == 0;
	if (!is_ptx && strcmp(entry->type, "cubin") != 0)
		return offpack_fail(
			err, OFFPACK_INVALID,
			"a fatbin holds cubins and PTX, and this image's type is %s; use another format",
			entry->type);
	fields[OFFPACK_FATBIN_KIND] = is_ptx ? OFFPACK_FATBIN_PTX : OFFPACK_FATBIN_CUBIN;
	fields[OFFPACK_FATBIN_FLAGS] = OFFPACK_FATBIN_USUAL_FLAGS;
	OFFPACK_TRY(offpack_recall_number(entry, OFFPACK_CUDA_FACTS, "flags", UINT64_MAX,
					  &fields[OFFPACK_FATBIN_FLAGS], err));
	struct offpack_span extra = fact(entry, is_ptx ? "options" : "compat");
	if (is_ptx) {
		extra = offpack_span_of(offpack_arena_text(arena, extra), extra.size + 1);
		OFFPACK_NEED(extra.data, err);
	}
	if (!parse_version(fact(entry, "version"), fields))
		OFFPACK_TRY(learn_from_image(&entry->payload, arena, fields, &extra, err));
	return offpack_fatbin_set_tail(header, fact(entry, "ident"), extra, arena, err);
}

enum offpack_status offpack_fatbin_describe(const struct offpack_entry *entry, struct offpack_arena *arena,
					    struct offpack_fatbin_header *header, struct offpack_error *err)
{
	*header = (struct offpack_fatbin_header){0};
	uint64_t *fields = header->fields;
	const struct offpack_span kept = fact(entry, "header");
	if (kept.size) {
		OFFPACK_TRY(offpack_within(offpack_fatbin_read_header(kept, header, err), err,
					   "property cuda/header"));
		if (offpack_fatbin_is_opaque(header))
			return OFFPACK_OK;
	}

	struct offpack_target target;
	OFFPACK_TRY(offpack_target_parse(entry->target, &target, err));
	if (target.family != OFFPACK_FAMILY_NVIDIA || !target.number)
		return offpack_fail(err, OFFPACK_INVALID,
				    "a fatbin holds only images for an NVIDIA processor, such as sm_90; use "
				    "another format");
	fields[OFFPACK_FATBIN_SM] = target.number;
	if (!kept.size)
		OFFPACK_TRY(build_header(entry, arena, header, err));
	fields[OFFPACK_FATBIN_FLAGS] &= ~(uint64_t)OFFPACK_FATBIN_SUFFIXES;
	if (target.suffix)
		fields[OFFPACK_FATBIN_FLAGS] |=
			target.suffix == 'a' ? OFFPACK_FATBIN_SUFFIX_A : OFFPACK_FATBIN_SUFFIX_F;
	return OFFPACK_OK;
}
