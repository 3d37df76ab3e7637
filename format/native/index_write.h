/* Building a native index from the model. */
#ifndef OFFPACK_NATIVE_INDEX_WRITE_H
#define OFFPACK_NATIVE_INDEX_WRITE_H

#include "format/model.h"

struct offpack_new_index {
	struct offpack_span bytes;
	uint8_t *images; /* its image records, whose fields before IMAGE_FLAGS are left for the caller */
};

enum offpack_status offpack_build_index(const struct offpack_contents *contents, struct offpack_arena *arena,
					struct offpack_new_index *index, struct offpack_error *err);

#endif
