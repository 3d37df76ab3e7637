/* Giving an entry its target, from any spelling. */
#ifndef OFFPACK_TARGET_ENTRY_TARGET_H
#define OFFPACK_TARGET_ENTRY_TARGET_H

#include "format/model.h"

/*
 * For readers. Sets `target` and `triple`, and `kind` if the spelling is an entry ID that has one. Fails
 * only when memory is short: a spelling that does not parse is kept as written.
 */
enum offpack_status offpack_entry_set_target(struct offpack_entry *entry, const char *spelling,
					     struct offpack_arena *arena, struct offpack_error *err);

/* For what a user typed. A malformed spelling is OFFPACK_INVALID; a near miss of a known name warns. */
enum offpack_status offpack_check_target(const char *spelling, const struct offpack_reporter *reporter,
					 struct offpack_error *err);

/* The triple and the processor with its features ("" if none), as other formats want them. */
enum offpack_status offpack_entry_triple(const struct offpack_entry *entry, struct offpack_arena *arena,
					 const char **triple, const char **processor,
					 struct offpack_error *err);

/* The kind that clang's tools take for an image of this target: "hip", "sycl", "cuda" or "openmp". */
const char *offpack_usual_kind(const struct offpack_entry *entry);

/* The target, with PTX as compute_N even where its format has to say sm_N. NULL when memory is short. */
const char *offpack_exact_target(const struct offpack_entry *entry, struct offpack_arena *arena);

#endif
