/* What each container of the output has to hold, noted while the input's is at hand. */
#ifndef OFFPACK_REWRITE_EXPECTATIONS_H
#define OFFPACK_REWRITE_EXPECTATIONS_H

#include "bundler/rewrite/rewrite.h"

struct offpack_expected_answer {
	const struct offpack_query *device;
	const char *kernel; /* may be NULL */
	size_t entry;	    /* of the new container; SIZE_MAX for none */
};

struct offpack_expectation {
	struct offpack_span same_as; /* if not empty, the container is these bytes, and the rest is unused */
	bool vanishes;
	size_t entry_count;
	uint8_t (*hashes)[OFFPACK_HASH_SIZE];
	OFFPACK_LIST(struct offpack_expected_answer) answers;
};

struct offpack_expectations {
	const struct offpack_file *input;
	const struct offpack_limits *limits;
	OFFPACK_LIST(struct offpack_expectation) list; /* by container of the input */
};

/* Notes the hashes of `edited`, and the answers that the devices get from `original`. */
enum offpack_status offpack_expect(const struct offpack_contents *original, const bool *dropped,
				   const struct offpack_contents *edited,
				   const struct offpack_rewrite_options *options, struct offpack_arena *arena,
				   struct offpack_expectation *expectation, struct offpack_error *err);

#endif
