/* The symbols that name containers, or sections that move. */
#ifndef OFFPACK_REWRITE_SYMBOLS_H
#define OFFPACK_REWRITE_SYMBOLS_H

#include "bundler/rewrite/shrink.h"

/* Freezes the slots that a symbol points into, and notes the sections whose end has a name. */
enum offpack_status offpack_survey_symbols(struct offpack_slots *slots, struct offpack_error *err);

/* Once the slots are packed, splices in the symbols that change. `shrink` is NULL for an object. */
enum offpack_status offpack_update_symbols(const struct offpack_slots *slots,
					   const struct offpack_shrink *shrink,
					   struct offpack_splices *splices, struct offpack_error *err);

#endif
