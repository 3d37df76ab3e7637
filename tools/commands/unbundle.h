/* Which entries `unbundle` takes, and where they go. */
#ifndef OFFPACK_COMMANDS_UNBUNDLE_H
#define OFFPACK_COMMANDS_UNBUNDLE_H

#include "format/core/table.h"
#include "tools/commands/survey.h"

struct unbundle {
	struct survey survey;
	const struct offpack_file *file;

	/* At most one of the first three. With none, every device image is wanted. */
	const char *spelling; /* of --target */
	bool wants_host;
	bool has_index;
	bool has_container;
	uint64_t index;
	uint64_t container;
	struct offpack_entry target; /* what the spelling means */

	size_t matches;
	size_t entries_seen;	     /* one past the last index */
	offpack_names other_targets; /* for the message if nothing matches */
	struct offpack_table known_targets;
};

bool unbundle_wants_container(const struct unbundle *job, const struct offpack_found *found);

/* Decides on a container's nth entry, and keeps the counts above. */
enum offpack_status unbundle_consider(struct unbundle *job, const struct offpack_found *found, size_t n,
				      bool *wanted, struct offpack_error *err);

/* Says why nothing matched. */
enum offpack_status unbundle_no_match(const struct unbundle *job, struct offpack_error *err);

enum offpack_status unbundle_write(const struct unbundle *job, const char *path,
				   const struct offpack_rope *rope, struct offpack_error *err);
enum offpack_status unbundle_write_entry(const struct unbundle *job, const char *path,
					 const struct offpack_found *found, size_t n,
					 struct offpack_error *err);

/* The object without its embedded containers; empty if the file is no fat object. */
enum offpack_status unbundle_fat_host(const struct unbundle *job, struct offpack_rope *host,
				      struct offpack_error *err);

enum offpack_status unbundle_to_directory(struct unbundle *job, const char *path, bool with_manifest,
					  struct offpack_error *err);

#endif
