/* The steps of bundling that the command and liboffpack-toolchain share. */
#ifndef OFFPACK_BUNDLER_COMPOSE_H
#define OFFPACK_BUNDLER_COMPOSE_H

#include "format/formats.h"

/* Fills in what a new entry lacks from its bytes, and warns if it still has no target. */
enum offpack_status offpack_infer(struct offpack_entry *entry, const char *path,
				  const struct offpack_reporter *reporter, struct offpack_arena *arena,
				  struct offpack_error *err);

/* Appends the container; if `fat_host` is not NULL, that object with the container inside. */
enum offpack_status offpack_compose(const struct offpack_contents *contents,
				    const struct offpack_format *format,
				    const struct offpack_write_options *options,
				    const struct offpack_file *fat_host, struct offpack_rope *out,
				    struct offpack_error *err);

#endif
