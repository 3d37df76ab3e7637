/* What a module of LLVM 5 or later defines. Function bodies are never read. */
#ifndef OFFPACK_BUNDLER_BITCODE_MODULE_H
#define OFFPACK_BUNDLER_BITCODE_MODULE_H

#include "bundler/bitcode/stream.h"

struct offpack_bitcode_symbol {
	struct offpack_span name;
	uint64_t address_space; /* of a variable; otherwise 0 */
};

typedef OFFPACK_LIST(struct offpack_bitcode_symbol) offpack_bitcode_symbols;
typedef OFFPACK_LIST(struct offpack_span) offpack_bitcode_arrays;

/* Appends the definitions that other modules can link to, in LLVM's order: functions, variables, aliases. */
enum offpack_status offpack_bitcode_exports(struct offpack_span bitcode, struct offpack_arena *arena,
					    offpack_bitcode_symbols *symbols, struct offpack_error *err);

/* Appends a copy of each constant byte array that starts with `magic`, which is at most 8 bytes long. */
enum offpack_status offpack_bitcode_find_arrays(struct offpack_span bitcode, struct offpack_span magic,
						struct offpack_arena *arena, offpack_bitcode_arrays *arrays,
						struct offpack_error *err);

#endif
