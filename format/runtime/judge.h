/* The one selection rule: whether a device can run an image, and how that image ranks. Allocates nothing. */
#ifndef OFFPACK_RUNTIME_JUDGE_H
#define OFFPACK_RUNTIME_JUDGE_H

#include "format/target/target.h"

struct offpack_device {
	struct offpack_query query; /* of this release */
	struct offpack_target target;
};

/* Takes a caller's query, checks it and parses its target. */
enum offpack_status offpack_device_of(const struct offpack_query *query, struct offpack_device *device,
				      struct offpack_error *err);

enum offpack_lack {
	OFFPACK_LACKS_NOTHING,
	OFFPACK_LACKS_ASPECT,
	OFFPACK_LACKS_SUB_GROUP_SIZE,
	OFFPACK_LACKS_WORK_GROUP_SIZE
};

struct offpack_judgement {
	struct offpack_fit fit;
	enum offpack_lack lack; /* the first; looked for only if the target fits */
	const char *aspect;	/* the one that is lacking */
	uint64_t requirement_count;
};

struct offpack_judgement offpack_judge(const struct offpack_device *device,
				       const struct offpack_image *image);

static inline bool offpack_judged_runnable(const struct offpack_judgement *judgement)
{
	return !judgement->fit.mismatch && !judgement->lack;
}

/* Negative if `a` is the better; 0 leaves it to file order. The first leaves out how specific they are. */
int offpack_compare_nearness(const struct offpack_judgement *a, const struct offpack_judgement *b);
int offpack_compare_judgements(const struct offpack_judgement *a, const struct offpack_judgement *b);

/* Whether the image is of the kind that the query wants. Host entries are wanted only by name. */
bool offpack_is_wanted(const struct offpack_device *device, const struct offpack_image *image);

/* The work-items in the image's required work-group, up to UINT64_MAX; 0 if it requires none. */
uint64_t offpack_work_group_items(const struct offpack_image *image);

/* Appends, for example, "requires aspect fp64, which the device lacks". */
void offpack_append_lack(struct offpack_error *err, const struct offpack_device *device,
			 const struct offpack_image *image, const struct offpack_judgement *judgement);

#endif
