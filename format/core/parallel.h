/* Independent jobs on several threads. */
#ifndef OFFPACK_CORE_PARALLEL_H
#define OFFPACK_CORE_PARALLEL_H

#include "format/core/error.h"

typedef enum offpack_status offpack_job_fn(void *user, size_t index, struct offpack_error *err);

/*
 * Runs job(user, 0) to job(user, count - 1), started in that order, on up to `threads` threads, this one
 * included. After a failure no more are started, and the error is that of the lowest index.
 */
enum offpack_status offpack_parallel(size_t count, uint32_t threads, offpack_job_fn *job, void *user,
				     struct offpack_error *err);

#endif
