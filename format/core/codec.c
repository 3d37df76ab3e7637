#include "format/core/codec.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/core/codec_ops.h"

static const struct offpack_codec_ops none_ops = {.name = "none"};

static const struct offpack_codec_ops *const codecs[] = {
	[OFFPACK_CODEC_NONE] = &none_ops,
	[OFFPACK_CODEC_ZSTD] = &offpack_zstd_ops,
	[OFFPACK_CODEC_ZLIB] = &offpack_zlib_ops,
	[OFFPACK_CODEC_LZ4] = &offpack_lz4_ops,
};

const char *offpack_codec_name(enum offpack_codec codec)
{
	return codecs[codec]->name;
}

int32_t offpack_codec_max_level(enum offpack_codec codec)
{
	return codecs[codec]->max_level;
}

int32_t offpack_compression_level(struct offpack_compression compression)
{
	return compression.level ? compression.level : codecs[compression.codec]->default_level;
}

static enum offpack_status parse_level(const char *text, struct offpack_compression *compression,
				       struct offpack_error *err)
{
	const struct offpack_codec_ops *ops = codecs[compression->codec];
	char *end = NULL;
	const long level = strtol(text, &end, 10);
	if (*end || level < 1 || level > ops->max_level)
		return offpack_fail(err, OFFPACK_INVALID, "'%s' is not a level of %s; use 1 to %" PRId32,
				    text, ops->name, ops->max_level);
	compression->level = (int32_t)level;
	return OFFPACK_OK;
}

enum offpack_status offpack_compression_parse(const char *text, struct offpack_compression *compression,
					      struct offpack_error *err)
{
	const char *colon = strchrnul(text, ':');
	const struct offpack_span name = offpack_span_of(text, (size_t)(colon - text));
	*compression = (struct offpack_compression){OFFPACK_CODEC_NONE, 0};
	if (strcmp(text, none_ops.name) == 0)
		return OFFPACK_OK;
	for (size_t i = 0; i < OFFPACK_COUNT(codecs); i++) {
		if (!codecs[i]->encode || !offpack_span_equal(name, offpack_span_of_text(codecs[i]->name)))
			continue;
		compression->codec = (enum offpack_codec)i;
		return *colon ? parse_level(colon + 1, compression, err) : OFFPACK_OK;
	}
	return offpack_fail(err, OFFPACK_INVALID,
			    "unknown codec '%s'; use none, zstd[:LEVEL] or zlib[:LEVEL]", text);
}

enum offpack_status offpack_encode(struct offpack_compression compression, struct offpack_span plain,
				   struct offpack_span base, struct offpack_bytes *stored,
				   struct offpack_error *err)
{
	const struct offpack_codec_ops *ops = codecs[compression.codec];
	*stored = (struct offpack_bytes){0};
	if (!ops->encode)
		return offpack_fail(err, OFFPACK_UNSUPPORTED, "cannot compress with '%s'", ops->name);
	struct offpack_buffer out = {.capacity = ops->bound(plain.size)};
	out.data = malloc(out.capacity);
	OFFPACK_NEED(out.data, err);
	const enum offpack_status status =
		ops->encode(plain, base, offpack_compression_level(compression), &out, err);
	void *trimmed = status ? NULL : realloc(out.data, out.size);
	if (!trimmed) {
		free(out.data);
		return status ? status : offpack_no_memory(err);
	}
	*stored = (struct offpack_bytes){trimmed, out.size, trimmed};
	return OFFPACK_OK;
}

static enum offpack_status decode(enum offpack_codec codec, struct offpack_span stored,
				  struct offpack_span base, bool whole, struct offpack_buffer out,
				  struct offpack_error *err)
{
	const struct offpack_codec_ops *ops = codecs[codec];
	if (!ops->decode)
		return offpack_fail(err, OFFPACK_INVALID, "the data is not compressed");
	OFFPACK_TRY(ops->decode(stored, base, whole, &out, err));
	if (out.size != out.capacity)
		return offpack_corrupt(err, 0, "the %s data ends after %zu of %zu bytes", ops->name, out.size,
				       out.capacity);
	return OFFPACK_OK;
}

enum offpack_status offpack_decode(enum offpack_codec codec, struct offpack_span stored,
				   struct offpack_span base, uint8_t *plain, size_t size,
				   struct offpack_error *err)
{
	return decode(codec, stored, base, true, (struct offpack_buffer){plain, size, 0}, err);
}

enum offpack_status offpack_decode_start(enum offpack_codec codec, struct offpack_span stored, uint8_t *plain,
					 size_t size, struct offpack_error *err)
{
	return decode(codec, stored, (struct offpack_span){0}, false, (struct offpack_buffer){plain, size, 0},
		      err);
}
