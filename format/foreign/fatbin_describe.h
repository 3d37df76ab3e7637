/* The header that a fatbin gives to an entry of the model. */
#ifndef OFFPACK_FOREIGN_FATBIN_DESCRIBE_H
#define OFFPACK_FOREIGN_FATBIN_DESCRIBE_H

#include "format/foreign/fatbin.h"

/*
 * Fills in all but the sizes and the codec: from the entry's facts if it has them, else from its image.
 * An image that a fatbin cannot hold is OFFPACK_INVALID.
 */
enum offpack_status offpack_fatbin_describe(const struct offpack_entry *entry, struct offpack_arena *arena,
					    struct offpack_fatbin_header *header, struct offpack_error *err);

#endif
