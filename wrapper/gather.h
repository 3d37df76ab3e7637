/* Collecting the containers of a link's inputs, ready to be wrapped. */
#ifndef OFFPACK_WRAPPER_GATHER_H
#define OFFPACK_WRAPPER_GATHER_H

#include "wrapper/wrap.h"

/* Starts as {0}. */
struct offpack_gathered {
	OFFPACK_LIST(struct offpack_contents) containers;
	offpack_names places; /* where each was found, for messages; containers that the caller appends last
				 have none */
};

/* Appends the file's containers, which live as long as the arena. Damage or an unfit image is a failure. */
enum offpack_status offpack_gather(const struct offpack_file *file,
				   const struct offpack_wrap_options *options,
				   const struct offpack_limits *limits, struct offpack_arena *arena,
				   struct offpack_gathered *gathered, struct offpack_error *err);

bool offpack_has_device_image(const struct offpack_gathered *gathered);

/*
 * Passes on the status of wrapping. Payloads are checked as they stream out, far from their file's name, so
 * after damage this finds the payload again and says where it is.
 */
enum offpack_status offpack_locate_damage(enum offpack_status status, const struct offpack_gathered *gathered,
					  struct offpack_error *err);

#endif
