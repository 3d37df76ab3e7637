#include "tools/commands/describe.h"

#include <inttypes.h>

#include "format/core/rope.h"
#include "format/target/aspects.h"
#include "tools/cli/report.h"

enum { BIT_COUNT_SIZE = 8, MAX_SHOWN_BYTES = 32 };

enum layout { LAYOUT_UNKNOWN, LAYOUT_ASPECTS, LAYOUT_UINT32S, LAYOUT_UINT64S, LAYOUT_FLAGS };

/* SYCL's byte arrays whose meaning is known. */
static const struct {
	const char *set;
	const char *key; /* NULL: every key */
	enum layout layout;
} layouts[] = {
	{"SYCL/device requirements", "aspects", LAYOUT_ASPECTS},
	{"SYCL/device requirements", "reqd_work_group_size_uint64_t", LAYOUT_UINT64S},
	{"SYCL/device requirements", "reqd_work_group_size", LAYOUT_UINT32S},
	{"SYCL/device requirements", "fixed_target", LAYOUT_UINT32S},
	{"SYCL/specialization constants", NULL, LAYOUT_UINT32S},
	{"SYCL/device globals", NULL, LAYOUT_UINT32S},
	{"SYCL/host pipes", NULL, LAYOUT_UINT32S},
	{"SYCL/kernel param opt", NULL, LAYOUT_FLAGS},
};

static enum layout layout_of(const char *set, const char *key)
{
	for (size_t i = 0; i < OFFPACK_COUNT(layouts); i++)
		if (strcmp(layouts[i].set, set) == 0 && (!layouts[i].key || strcmp(layouts[i].key, key) == 0))
			return layouts[i].layout;
	return LAYOUT_UNKNOWN;
}

bool describe_is_text(struct offpack_span bytes)
{
	for (size_t length = 0; bytes.size; bytes = offpack_span_from(bytes, length)) {
		length = cli_printable_length(bytes);
		if (!length)
			return false;
	}
	return true;
}

struct property_value describe_value(const struct offpack_pair *pair)
{
	const struct offpack_span bytes = pair->value;
	if (pair->type == OFFPACK_PROPERTY_UINT32 && bytes.size == sizeof(uint32_t))
		return (struct property_value){VALUE_NUMBER, offpack_read_le(bytes.data, sizeof(uint32_t)),
					       bytes};
	if (pair->type == OFFPACK_PROPERTY_BITS && bytes.size >= BIT_COUNT_SIZE)
		return (struct property_value){VALUE_BITS, offpack_read_le(bytes.data, BIT_COUNT_SIZE),
					       offpack_span_from(bytes, BIT_COUNT_SIZE)};
	return (struct property_value){describe_is_text(bytes) ? VALUE_TEXT : VALUE_BYTES, 0, bytes};
}

static void add_bytes(struct offpack_rope *out, struct offpack_span bytes)
{
	if (describe_is_text(bytes)) {
		offpack_rope_text(out, "\"");
		offpack_rope_copy(out, bytes);
		offpack_rope_text(out, "\"");
		return;
	}
	offpack_rope_text(out, "hex ");
	for (size_t i = 0; i < offpack_min(bytes.size, MAX_SHOWN_BYTES); i++)
		offpack_rope_printf(out, "%02x", bytes.data[i]);
	if (bytes.size > MAX_SHOWN_BYTES)
		offpack_rope_printf(out, "... (%zu bytes)", bytes.size);
}

static void add_numbers(struct offpack_rope *out, struct offpack_span bytes, unsigned width, bool are_aspects)
{
	offpack_rope_text(out, "[");
	for (size_t at = 0; at < bytes.size; at += width) {
		const uint64_t number = offpack_read_le(bytes.data + at, width);
		const char *name = are_aspects ? offpack_aspect_name((uint32_t)number, out->arena) : NULL;
		out->failed |= are_aspects && !name;
		offpack_rope_text(out, at ? ", " : "");
		if (name)
			offpack_rope_text(out, name);
		else
			offpack_rope_printf(out, "%" PRIu64, number);
	}
	offpack_rope_text(out, "]");
}

static void add_flags(struct offpack_rope *out, struct property_value value)
{
	offpack_rope_text(out, value.number ? "bits " : "no bits");
	for (uint64_t i = 0; i < value.number; i++)
		offpack_rope_text(out, value.bytes.data[i / 8] >> (i % 8) & 1 ? "1" : "0");
}

static void add_array(struct offpack_rope *out, struct property_value value, enum layout layout)
{
	const unsigned width = layout == LAYOUT_UINT64S ? sizeof(uint64_t) : sizeof(uint32_t);
	if (layout == LAYOUT_FLAGS && value.number <= (uint64_t)value.bytes.size * 8)
		add_flags(out, value);
	else if (layout != LAYOUT_UNKNOWN && layout != LAYOUT_FLAGS && value.bytes.size % width == 0)
		add_numbers(out, value.bytes, width, layout == LAYOUT_ASPECTS);
	else
		add_bytes(out, value.bytes);
}

static const char *text_of(const struct offpack_rope *rope)
{
	struct offpack_span text = {0};
	return offpack_rope_flatten(rope, &text, NULL) == OFFPACK_OK ? (const char *)text.data : NULL;
}

const char *describe_property(const char *set, const struct offpack_pair *pair, struct offpack_arena *arena)
{
	struct offpack_arena scratch = {0};
	struct offpack_rope out = {.arena = &scratch};
	const struct property_value value = describe_value(pair);
	if (value.form == VALUE_NUMBER)
		offpack_rope_printf(&out, "%" PRIu64, value.number);
	else if (value.form == VALUE_BITS)
		add_array(&out, value, layout_of(set, pair->key));
	else
		add_bytes(&out, value.bytes);
	const char *text = text_of(&out);
	if (text)
		text = offpack_arena_printf(arena, "%s/%s = %s", set, pair->key, text);
	offpack_arena_free(&scratch);
	return text;
}

const char *describe_requirements(const struct offpack_requirements *requirements,
				  struct offpack_arena *arena)
{
	const uint64_t *group = requirements->work_group_size;
	struct offpack_rope out = {.arena = arena};
	for (size_t i = 0; i < requirements->aspects.count; i++)
		offpack_rope_printf(&out, "%s%s", i ? ", " : "", requirements->aspects.items[i]);
	if (requirements->sub_group_size)
		offpack_rope_printf(&out, "%ssub-group %" PRIu32, out.size ? ", " : "",
				    requirements->sub_group_size);
	if (group[0])
		offpack_rope_printf(&out, "%swork-group %" PRIu64, out.size ? ", " : "", group[0]);
	for (size_t i = 1; i < OFFPACK_COUNT(requirements->work_group_size) && group[i]; i++)
		offpack_rope_printf(&out, "x%" PRIu64, group[i]);
	return text_of(&out);
}

const char *describe_compression(const struct offpack_payload *payload, struct offpack_arena *arena)
{
	if (payload->codec == OFFPACK_CODEC_NONE)
		return "";
	const char *detail = payload->stream ? " shared" : payload->base ? " delta" : "";
	return offpack_arena_printf(arena, "%s%s", offpack_codec_name(payload->codec), detail);
}
