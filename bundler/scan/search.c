#include "bundler/scan/search.h"

#include "format/formats.h"

/* The first two bytes of each binary format's magic. They only spare the format table most questions. */
static bool may_start_magic(const uint8_t *bytes)
{
	static const uint8_t second_after[UINT8_MAX + 1] = {
		[0x89] = 'O',  /* native */
		['_'] = '_',   /* clang bundle */
		['C'] = 'C',   /* compressed clang bundle */
		[0x10] = 0xFF, /* OffloadBinary */
		[0x50] = 0xED, /* NVIDIA fatbin */
	};

	return (second_after[bytes[0]] == bytes[1]) & (bytes[1] != 0);
}

size_t offpack_search_magic(struct offpack_trail *trail, size_t from)
{
	const struct offpack_span bytes = trail->bytes;

	for (size_t at = from; at + 1 < bytes.size;) {
		offpack_trail_reach(trail, at);
		for (const uint64_t end = offpack_min(bytes.size - 1, (uint64_t)at + OFFPACK_TRAIL_STEP);
		     at < end; at++)
			if (may_start_magic(bytes.data + at) &&
			    offpack_format_of(offpack_span_from(bytes, at)))
				return at;
	}
	return bytes.size;
}

size_t offpack_search_past_zeros(struct offpack_trail *trail, size_t from)
{
	size_t at = from;
	size_t left = 0;

	while (at < trail->bytes.size && !left) {
		const struct offpack_span step = offpack_span_slice(
			trail->bytes, at, offpack_min(trail->bytes.size - at, OFFPACK_TRAIL_STEP));
		offpack_trail_reach(trail, at);
		left = offpack_span_skip_zeros(step).size;
		at += step.size - left;
	}
	return at;
}
