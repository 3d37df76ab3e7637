/*
 * What a format records about an entry that the model has no field for. A reader keeps it in a property set
 * named after the format, and that format's writer uses it again, even after a trip through a native
 * container. Whoever gives an entry other bytes should drop its "cuda" set, which describes the old ones.
 */
#ifndef OFFPACK_FOREIGN_FACTS_H
#define OFFPACK_FOREIGN_FACTS_H

#include "format/model.h"

#define OFFPACK_CLANG_FACTS "clang"
#define OFFPACK_LLVM_FACTS "llvm"
#define OFFPACK_CUDA_FACTS "cuda"

bool offpack_is_fact_set(const char *name);

/* These give false when memory is short. Bytes are copied; numbers are kept as decimal text. */
bool offpack_keep_fact(struct offpack_entry *entry, const char *set, const char *key,
		       struct offpack_span value, struct offpack_arena *arena);
bool offpack_keep_number(struct offpack_entry *entry, const char *set, const char *key, uint64_t number,
			 struct offpack_arena *arena);

/* These leave the result alone if there is no such fact. */
enum offpack_status offpack_recall_number(const struct offpack_entry *entry, const char *set, const char *key,
					  uint64_t max, uint64_t *number, struct offpack_error *err);
enum offpack_status offpack_recall_text(const struct offpack_entry *entry, const char *set, const char *key,
					struct offpack_arena *arena, const char **text,
					struct offpack_error *err);

/* Reads the decimal digits that start `text`, and steps past them. False if there are none, or too many. */
bool offpack_take_decimal(struct offpack_span *text, uint64_t *number);

#endif
