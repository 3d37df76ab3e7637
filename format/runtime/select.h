/* Searching containers for the best image, and saying why there is none. Allocates nothing. */
#ifndef OFFPACK_RUNTIME_SELECT_H
#define OFFPACK_RUNTIME_SELECT_H

#include "format/core/error.h"

/* offpack_select() over several containers. Among equal images, that of the earlier container wins. */
enum offpack_status offpack_select_among(const struct offpack_container *const *containers, size_t count,
					 const struct offpack_query *query, struct offpack_image *image,
					 struct offpack_error *err);

#endif
