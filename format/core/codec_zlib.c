#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

#include "format/core/codec_ops.h"

static size_t bound(size_t plain_size)
{
	return compressBound(plain_size);
}

static enum offpack_status encode(struct offpack_span plain, struct offpack_span base, int32_t level,
				  struct offpack_buffer *out, struct offpack_error *err)
{
	(void)base;
	uLongf size = out->capacity;
	/* With a valid level and a buffer of the bound, only memory can fail. */
	OFFPACK_NEED(compress2(out->data, &size, plain.data, plain.size, level) == Z_OK, err);
	out->size = size;
	return OFFPACK_OK;
}

/* zlib counts in 32 bits, so large buffers go in turns. */
static int inflate_all(z_stream *stream, struct offpack_span stored, bool whole, struct offpack_buffer *out)
{
	int result = Z_OK;
	stream->next_in = stored.data;
	stream->next_out = out->data;
	while (result == Z_OK && (whole || stream->total_out < out->capacity)) {
		stream->avail_in = (uInt)offpack_min(stored.size - stream->total_in, UINT_MAX);
		stream->avail_out = (uInt)offpack_min(out->capacity - stream->total_out, UINT_MAX);
		result = inflate(stream, Z_NO_FLUSH);
	}
	out->size = stream->total_out;
	return result;
}

static enum offpack_status decode(struct offpack_span stored, struct offpack_span base, bool whole,
				  struct offpack_buffer *out, struct offpack_error *err)
{
	(void)base;
	z_stream stream = {0};
	OFFPACK_NEED(inflateInit(&stream) == Z_OK, err);
	const int result = inflate_all(&stream, stored, whole, out);
	const z_stream last = stream;
	inflateEnd(&stream);
	OFFPACK_NEED(result != Z_MEM_ERROR, err);
	if (result != Z_OK && result != Z_STREAM_END)
		return offpack_corrupt(err, 0, "bad zlib data: %s",
				       last.msg ? last.msg
						: "it is cut short, or longer than its stated size");
	if (whole && last.total_in != stored.size)
		return offpack_corrupt(err, 0, "bad zlib data: stray bytes follow it");
	return OFFPACK_OK;
}

const struct offpack_codec_ops offpack_zlib_ops = {"zlib", 6, 9, bound, encode, decode};
