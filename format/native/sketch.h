/* A small sample of an image's content, from which the overlap of two images can be estimated. */
#ifndef OFFPACK_NATIVE_SKETCH_H
#define OFFPACK_NATIVE_SKETCH_H

#include "format/core/span.h"

enum { OFFPACK_SKETCH_SIZE = 512 };

/* The distinct hashes below `ceiling` among those of all its 32-byte windows, ascending. */
struct offpack_sketch {
	uint32_t ceiling;
	uint32_t count;
	uint32_t hashes[OFFPACK_SKETCH_SIZE];
};

void offpack_sketch_bytes(struct offpack_span bytes, struct offpack_sketch *sketch);

#endif
