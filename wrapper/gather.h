/* Collecting the containers of a link's inputs, ready to be wrapped. */
#ifndef OFFPACK_WRAPPER_GATHER_H
#define OFFPACK_WRAPPER_GATHER_H

#include "wrapper/wrap.h"

typedef OFFPACK_LIST(struct offpack_contents) offpack_containers;

/* Appends the file's containers, which live as long as the arena. Damage or an unfit image is a failure. */
enum offpack_status offpack_gather(const struct offpack_file *file,
				   const struct offpack_wrap_options *options,
				   const struct offpack_limits *limits, struct offpack_arena *arena,
				   offpack_containers *containers, struct offpack_error *err);

bool offpack_has_device_image(const offpack_containers *containers);

#endif
