/* Somewhere that bytes go in order: a file, a buffer, a hash, a compressor. */
#ifndef OFFPACK_CORE_SINK_H
#define OFFPACK_CORE_SINK_H

#include "format/core/file.h"

/* Embed this as the first member of your own struct. */
struct offpack_sink {
	enum offpack_status (*write)(struct offpack_sink *sink, struct offpack_span bytes,
				     struct offpack_error *err);
	/* Optional. Takes the start of `bytes` from the file without reading it, and says how much. */
	size_t (*copy)(struct offpack_sink *sink, const struct offpack_file *file, struct offpack_span bytes);
};

/* Sends the bytes in pieces, releasing each from `file`, which may be NULL. */
enum offpack_status offpack_sink_send(struct offpack_sink *sink, struct offpack_span bytes,
				      const struct offpack_file *file, struct offpack_error *err);

/* Fills a buffer that is known to be large enough. */
struct offpack_buffer_sink {
	struct offpack_sink sink;
	uint8_t *next;
};

struct offpack_buffer_sink offpack_buffer_sink(uint8_t *buffer);

#endif
