#include <lz4.h>

#include "format/core/codec_ops.h"

static enum offpack_status decode(struct offpack_span stored, struct offpack_span base, bool whole,
				  struct offpack_buffer *out, struct offpack_error *err)
{
	(void)base;
	if (stored.size > LZ4_MAX_INPUT_SIZE || out->capacity > LZ4_MAX_INPUT_SIZE)
		return offpack_corrupt(err, 0, "bad LZ4 data: larger than a block can be");
	const char *from = (const char *)stored.data;
	char *to = (char *)out->data;
	const int capacity = (int)out->capacity;
	const int size = whole ? LZ4_decompress_safe(from, to, (int)stored.size, capacity)
			       : LZ4_decompress_safe_partial(from, to, (int)stored.size, capacity, capacity);
	if (size < 0)
		return offpack_corrupt(err, 0, "bad LZ4 data");
	out->size = (size_t)size;
	return OFFPACK_OK;
}

const struct offpack_codec_ops offpack_lz4_ops = {.name = "lz4", .decode = decode};
