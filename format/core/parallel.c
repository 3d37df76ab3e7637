#include "format/core/parallel.h"

#include <pthread.h>

#include "format/core/span.h"

enum { MAX_THREADS = 256 };

struct work {
	offpack_job_fn *job;
	void *user;
	pthread_mutex_t lock; /* over all below */
	size_t next;
	size_t end; /* the count, or the lowest index that failed */
	enum offpack_status status;
	struct offpack_error *err;
};

static void *run_jobs(void *argument)
{
	struct work *work = argument;
	pthread_mutex_lock(&work->lock);
	while (work->next < work->end) {
		const size_t index = work->next++;
		pthread_mutex_unlock(&work->lock);
		struct offpack_error err = {0};
		const enum offpack_status status = work->job(work->user, index, &err);
		pthread_mutex_lock(&work->lock);
		if (status && index < work->end) {
			work->end = index;
			work->status = status;
			if (work->err)
				*work->err = err;
		}
	}
	pthread_mutex_unlock(&work->lock);
	return NULL;
}

enum offpack_status offpack_parallel(size_t count, uint32_t threads, offpack_job_fn *job, void *user,
				     struct offpack_error *err)
{
	struct work work = {
		.job = job, .user = user, .lock = PTHREAD_MUTEX_INITIALIZER, .end = count, .err = err};
	pthread_t helpers[MAX_THREADS];
	const uint64_t wanted = offpack_min(offpack_min(threads, count), MAX_THREADS);
	size_t started = 0;
	/* A thread that cannot start only costs time. */
	while (started + 1 < wanted && pthread_create(&helpers[started], NULL, run_jobs, &work) == 0)
		started++;
	run_jobs(&work);
	while (started)
		pthread_join(helpers[--started], NULL);
	pthread_mutex_destroy(&work.lock);
	return work.status;
}
