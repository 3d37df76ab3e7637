/* Native containers for the tests of selection. Include it after cmocka.h. */
#ifndef OFFPACK_TESTS_SELECTION_SAMPLES_H
#define OFFPACK_TESTS_SELECTION_SAMPLES_H

#include "format/formats.h"

/* Its bytes are its target's name, many times over. A NULL kernel leaves it without a list. */
static inline struct offpack_entry *add_sample(struct offpack_contents *contents, const char *target,
					       const char *kernel, struct offpack_arena *arena)
{
	struct offpack_entry *entry = offpack_add_entry(contents, arena);
	struct offpack_rope rope = {.arena = arena};
	struct offpack_span bytes;
	assert_non_null(entry);
	for (int i = 0; i < 64; i++)
		offpack_rope_text(&rope, target);
	assert_int_equal(offpack_rope_flatten(&rope, &bytes, NULL), OFFPACK_OK);
	entry->target = target;
	entry->payload = offpack_plain_payload(bytes, NULL);
	entry->lists_kernels = kernel != NULL;
	assert_true(!kernel || OFFPACK_PUSH(arena, &entry->kernels, kernel));
	return entry;
}

static inline struct offpack_span write_sample(const struct offpack_contents *contents,
					       enum offpack_codec codec, struct offpack_arena *arena)
{
	const struct offpack_write_options options = {.compression = {.codec = codec}};
	const struct offpack_format *format = NULL;
	struct offpack_rope rope = {.arena = arena};
	struct offpack_span bytes;
	assert_int_equal(offpack_format_to_write("native", &format, NULL), OFFPACK_OK);
	assert_int_equal(format->write(contents, &options, &rope, NULL), OFFPACK_OK);
	assert_int_equal(offpack_rope_flatten(&rope, &bytes, NULL), OFFPACK_OK);
	return bytes;
}

#endif
