/* Finding the addresses that linked machine code computes, which no relocation records any longer. */
#ifndef OFFPACK_REWRITE_MACHINE_CODE_H
#define OFFPACK_REWRITE_MACHINE_CODE_H

#include "format/core/span.h"

typedef void offpack_address_fn(void *user, uint64_t address);

/*
 * Reports what the usual position-independent sequences of x86-64 and AArch64 would yield if `code` lay at
 * `address`. This matches patterns and does not disassemble, so now and then it reports too much.
 */
void offpack_find_computed_addresses(uint16_t machine, struct offpack_span code, uint64_t address,
				     offpack_address_fn *report, void *user);

#endif
