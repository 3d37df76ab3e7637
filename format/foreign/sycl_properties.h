/* SYCL's property text: "[set]" lines, each followed by "key=type|value" lines. */
#ifndef OFFPACK_FOREIGN_SYCL_PROPERTIES_H
#define OFFPACK_FOREIGN_SYCL_PROPERTIES_H

#include "format/core/rope.h"
#include "format/model.h"

/*
 * Merges the text into `sets`. A repeated set continues the first; a repeated key keeps its place and takes
 * the last value. An error starts with "line N: ".
 */
enum offpack_status offpack_sycl_properties_read(struct offpack_span text, struct offpack_arena *arena,
						 offpack_sets *sets, struct offpack_error *err);

/* Plain bytes become a byte array. Fails on a name that the text cannot hold. */
enum offpack_status offpack_sycl_properties_write(const offpack_sets *sets, struct offpack_rope *out,
						  struct offpack_error *err);

/* A pair's value, without the count of bits if it is a byte array. */
struct offpack_span offpack_pair_bytes(const struct offpack_pair *pair);

/* Makes a byte array that holds a copy of `bytes`; false when memory is short. */
bool offpack_sycl_byte_array(const char *key, struct offpack_span bytes, struct offpack_arena *arena,
			     struct offpack_pair *pair);

/* Makes a 32-bit number; false when memory is short. */
bool offpack_sycl_number(const char *key, uint32_t number, struct offpack_arena *arena,
			 struct offpack_pair *pair);

#endif
