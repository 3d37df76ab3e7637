/* What each codec provides to codec.c. */
#ifndef OFFPACK_CORE_CODEC_OPS_H
#define OFFPACK_CORE_CODEC_OPS_H

#include "format/core/codec.h"

struct offpack_buffer {
	uint8_t *data;
	size_t capacity;
	size_t size; /* how much was produced */
};

struct offpack_codec_ops {
	const char *name;
	int32_t default_level;
	int32_t max_level;
	size_t (*bound)(size_t plain_size);
	enum offpack_status (*encode)(struct offpack_span plain, struct offpack_span base, int32_t level,
				      struct offpack_buffer *out, struct offpack_error *err);
	/* With `whole`, the stream must end exactly where `stored` does. Without, stop when `out` is full. */
	enum offpack_status (*decode)(struct offpack_span stored, struct offpack_span base, bool whole,
				      struct offpack_buffer *out, struct offpack_error *err);
};

extern const struct offpack_codec_ops offpack_zstd_ops, offpack_zlib_ops, offpack_lz4_ops;

#endif
