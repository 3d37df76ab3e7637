/*
 * Entry IDs as the bundlers compare them. A bundler hands back what was stored for a target, so this is
 * stricter than selection: the vendor counts, and no processor stands in for another.
 */
#ifndef OFFPACK_PERSONALITIES_BUNDLER_ID_H
#define OFFPACK_PERSONALITIES_BUNDLER_ID_H

#include "format/core/table.h"

enum { ID_ARCHITECTURE, ID_VENDOR, ID_SYSTEM, ID_ENVIRONMENT, ID_TRIPLE_FIELDS };

struct bundle_id {
	const char *text; /* as written */
	const char *kind;
	const char *triple[ID_TRIPLE_FIELDS]; /* "unknown" where empty or absent */
	const char *processor;		      /* "" if none */
	const char *features;		      /* ":sramecc-:xnack+", or "" */
};

/* Takes every spelling of LLVM 14 to 22 and DPC++, and any other text. Fails only when memory is short. */
enum offpack_status bundle_id_parse(const char *text, struct offpack_arena *arena, struct bundle_id *id,
				    struct offpack_error *err);

/* For what a user typed. `kinds` ends with NULL. */
enum offpack_status bundle_id_check(const struct bundle_id *id, const char *const *kinds,
				    struct offpack_error *err);

/* The spelling that LLVM 22 stores; NULL when memory is short. */
const char *bundle_id_normalize(const struct bundle_id *id, struct offpack_arena *arena);

bool bundle_id_is_host(const struct bundle_id *id);
bool bundle_id_is_hip(const struct bundle_id *id);

enum { ID_NO_FIT = 0, ID_EXACT_FIT = 1 << 30 };

/* How well a stored entry serves a request. The more features it names, the better. */
uint32_t bundle_id_fit(const struct bundle_id *stored, const struct bundle_id *wanted, bool hip_is_openmp);

/* IDs that may share a bundle. Starts as {.arena = arena}. */
struct bundle_id_set {
	struct offpack_arena *arena;
	struct offpack_table spellings;	 /* normalized */
	struct offpack_table processors; /* to 1 + the place in `firsts` */
	OFFPACK_LIST(struct bundle_id) firsts;
};

/* Refuses a repeat, and a feature that only some IDs of a processor name: a device could run either. */
enum offpack_status bundle_id_set_add(struct bundle_id_set *set, const struct bundle_id *id,
				      struct offpack_error *err);

#endif
