/* Compressed clang bundles: a header, then a whole bundle as one zlib or zstd stream. */
#ifndef OFFPACK_FOREIGN_CCOB_H
#define OFFPACK_FOREIGN_CCOB_H

#include "format/formats.h"

#define OFFPACK_CCOB_MAGIC "CCOB"

enum { OFFPACK_CCOB_ZLIB = 0, OFFPACK_CCOB_ZSTD = 1 };
enum { OFFPACK_CCOB_NEWEST = 3, OFFPACK_CCOB_HASH_SIZE = 8 };

/* Its entries' payloads all lie in one stream, and contents->version is the CCOB's. */
extern const struct offpack_format offpack_ccob_format;

/* Gives what the CCOB at the start of source->bytes holds, as a payload. Nothing is decoded yet. */
enum offpack_status offpack_ccob_open(const struct offpack_source *source, struct offpack_arena *arena,
				      struct offpack_payload *plain, struct offpack_error *err);

/*
 * Compresses any rope with LLVM's settings. Of the options it takes the compression (zstd or zlib), threads
 * and version: 1 to 3, by default 2 unless the sizes need 3.
 */
enum offpack_status offpack_ccob_write(const struct offpack_rope *plain,
				       const struct offpack_write_options *options, struct offpack_rope *out,
				       struct offpack_error *err);

/* Of the two size fields. Version 1 lacks the first of them, the total size. */
static inline unsigned offpack_ccob_size_width(uint32_t version)
{
	return version < 3 ? 4 : 8;
}

static inline unsigned offpack_ccob_header_size(uint32_t version)
{
	const unsigned magic_version_method = 8;
	return magic_version_method + offpack_ccob_size_width(version) * (version > 1 ? 2 : 1) +
	       OFFPACK_CCOB_HASH_SIZE;
}

#endif
