/* Choosing which image to compress against which. */
#ifndef OFFPACK_NATIVE_BASES_H
#define OFFPACK_NATIVE_BASES_H

#include "format/core/arena.h"
#include "format/native/sketch.h"

/*
 * Sets bases[i] to one more than the number of image i's base, or to 0. A base has no base. An image with an
 * empty sketch takes no part. The time grows with count * log(count). False when memory is short.
 */
bool offpack_choose_bases(const struct offpack_sketch *sketches, uint32_t count, uint32_t *bases,
			  struct offpack_arena *arena);

#endif
