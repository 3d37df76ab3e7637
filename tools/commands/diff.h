/* What `diff` remembers of a file: no image bytes, and each text once, however many images have it. */
#ifndef OFFPACK_COMMANDS_DIFF_H
#define OFFPACK_COMMANDS_DIFF_H

#include "format/core/table.h"
#include "tools/cli/cli.h"

/* Numbers the facts of both files. A fact is a kind, a kernel, a requirement or a property with its value. */
struct diff_facts {
	struct offpack_arena *arena;
	struct offpack_table numbers; /* plus one */
	offpack_names texts;
};

struct diff_image {
	size_t index;
	const char *member; /* or NULL */
	const char *kind;
	const char *code; /* type and target */
	uint64_t size;
	uint8_t hash[OFFPACK_HASH_SIZE];
	OFFPACK_LIST(size_t) facts;
	size_t first_kernel; /* the number of that fact, plus one; 0 without kernels */
	const struct diff_image *partner;
};

typedef OFFPACK_LIST(struct diff_image) diff_images;

/* Reports any damage itself. */
enum offpack_status diff_read(struct cli *cli, const char *path, bool deep, struct diff_facts *facts,
			      diff_images *images, struct offpack_error *err);

#endif
