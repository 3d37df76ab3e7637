/* Compression. A codec is one file and one row in codec.c. */
#ifndef OFFPACK_CORE_CODEC_H
#define OFFPACK_CORE_CODEC_H

#include "format/core/arena.h"

/* The first three numbers are those of the native format. */
enum offpack_codec {
	OFFPACK_CODEC_NONE,
	OFFPACK_CODEC_ZSTD, /* one frame that states its content size */
	OFFPACK_CODEC_ZLIB, /* with its usual header */
	OFFPACK_CODEC_LZ4   /* one raw block */
};

struct offpack_compression {
	enum offpack_codec codec;
	int32_t level; /* 0 picks the default */
};

const char *offpack_codec_name(enum offpack_codec codec);

int32_t offpack_codec_max_level(enum offpack_codec codec);

/* The level, with 0 replaced by the codec's default. */
int32_t offpack_compression_level(struct offpack_compression compression);

/* Parses "none", "zstd[:LEVEL]" or "zlib[:LEVEL]". */
enum offpack_status offpack_compression_parse(const char *text, struct offpack_compression *compression,
					      struct offpack_error *err);

/*
 * Compresses `plain` into memory from malloc(). Only zstd takes a `base`; others need an empty one.
 * Safe on any thread; the result depends on the arguments and the codec's version alone.
 */
enum offpack_status offpack_encode(struct offpack_compression compression, struct offpack_span plain,
				   struct offpack_span base, struct offpack_bytes *stored,
				   struct offpack_error *err);

/* Decodes all of `stored`, which must give exactly `size` bytes. */
enum offpack_status offpack_decode(enum offpack_codec codec, struct offpack_span stored,
				   struct offpack_span base, uint8_t *plain, size_t size,
				   struct offpack_error *err);

/* Decodes only the first `size` bytes, which no hash vouches for. */
enum offpack_status offpack_decode_start(enum offpack_codec codec, struct offpack_span stored, uint8_t *plain,
					 size_t size, struct offpack_error *err);

#endif
