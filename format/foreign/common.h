/* What the readers of other tools' formats share, and what their writers do. */
#ifndef OFFPACK_FOREIGN_COMMON_H
#define OFFPACK_FOREIGN_COMMON_H

#include "format/formats.h"

/* Fails with "WHAT is cut short: N bytes are missing" unless the range lies in the first `limit` bytes. */
OFFPACK_PRINTF(5, 6)
enum offpack_status offpack_check_range(uint64_t limit, uint64_t offset, uint64_t size,
					struct offpack_error *err, const char *what, ...);

/* The dashes that bring a triple up to four fields, so that a processor can follow. */
const char *offpack_triple_padding(const char *triple);

/* What a format can hold of an entry, besides its target and bytes. */
struct offpack_capacity {
	const char *format;
	bool holds_kind;
	bool (*holds_pair)(const char *set, const struct offpack_pair *pair, uint32_t version); /* or NULL */
};

/* Says, in one warning, all that the entry loses. */
void offpack_warn_of_losses(const struct offpack_entry *entry, size_t index, struct offpack_capacity capacity,
			    const struct offpack_write_options *options);

/* For formats without host entries: true if this is one. Warns unless it is an empty placeholder. */
bool offpack_drops_host(const struct offpack_entry *entry, const char *format,
			const struct offpack_reporter *reporter);

#endif
