#include "format/foreign/common.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "format/foreign/facts.h"

enum { MAX_NAMED_KEYS = 4, MAX_WHAT = 256 };

enum offpack_status offpack_check_range(uint64_t limit, uint64_t offset, uint64_t size,
					struct offpack_error *err, const char *what, ...)
{
	uint64_t end = 0;
	const bool wraps = __builtin_add_overflow(offset, size, &end);
	if (!wraps && end <= limit)
		return OFFPACK_OK;
	char name[MAX_WHAT];
	va_list arguments;
	va_start(arguments, what);
	vsnprintf(name, sizeof name, what, arguments);
	va_end(arguments);
	if (wraps)
		return offpack_corrupt(err, offpack_min(offset, limit), "%s has an impossible offset or size",
				       name);
	return offpack_corrupt(err, offpack_min(offset, limit), "%s is cut short: %" PRIu64 " %s missing",
			       name, end - limit, end - limit == 1 ? "byte is" : "bytes are");
}

const char *offpack_triple_padding(const char *triple)
{
	const char *padding = "---";
	for (; *triple && *padding; triple++)
		padding += *triple == '-';
	return padding;
}

/* The list is built in an error's text, which cuts it off at a length fit for a message. */
static const char *separator(const struct offpack_error *list)
{
	return list->text[0] ? "; " : "";
}

static void list_requirements(const struct offpack_requirements *needs, struct offpack_error *list)
{
	for (size_t i = 0; i < needs->aspects.count; i++)
		offpack_error_append(list, "%s%s%s", i ? ", " : separator(list), i ? "" : "requirements ",
				     needs->aspects.items[i]);
	if (needs->sub_group_size)
		offpack_error_append(list, "%sthe required sub-group size", separator(list));
	if (needs->work_group_size[0])
		offpack_error_append(list, "%sthe required work-group size", separator(list));
}

static void list_set(const struct offpack_set *set, struct offpack_capacity capacity, uint32_t version,
		     struct offpack_error *list)
{
	/* Facts other than a fatbin's are only matters of spelling and layout. */
	if (offpack_is_fact_set(set->name) &&
	    (strcmp(set->name, OFFPACK_CUDA_FACTS) != 0 || strcmp(set->name, capacity.format) == 0))
		return;
	size_t lost = 0;
	for (size_t i = 0; i < set->pairs.count; i++) {
		const struct offpack_pair *pair = &set->pairs.items[i];
		if (capacity.holds_pair && capacity.holds_pair(set->name, pair, version))
			continue;
		if (lost < MAX_NAMED_KEYS)
			offpack_error_append(list, "%s%s%s/%s", lost ? ", " : separator(list),
					     lost ? "" : "properties ", set->name, pair->key);
		lost++;
	}
	if (lost > MAX_NAMED_KEYS)
		offpack_error_append(list, " and %zu more", lost - MAX_NAMED_KEYS);
	if (!set->pairs.count)
		offpack_error_append(list, "%sthe empty property set %s", separator(list), set->name);
}

void offpack_warn_of_losses(const struct offpack_entry *entry, size_t index, struct offpack_capacity capacity,
			    const struct offpack_write_options *options)
{
	struct offpack_error list = {0};
	if (!capacity.holds_kind && strcmp(entry->kind, "none") != 0)
		offpack_error_append(&list, "the kind %s", entry->kind);
	if (entry->kernels.count)
		offpack_error_append(&list, "%sthe list of kernel names", separator(&list));
	list_requirements(&entry->requirements, &list);
	for (size_t i = 0; i < entry->sets.count; i++)
		list_set(&entry->sets.items[i], capacity, options->version, &list);
	if (list.text[0])
		offpack_warn(options->reporter, "image %zu (%s): the %s format drops %s", index,
			     entry->target, capacity.format, list.text);
}

bool offpack_drops_host(const struct offpack_entry *entry, const char *format,
			const struct offpack_reporter *reporter)
{
	if (!offpack_entry_is_host(entry))
		return false;
	if (entry->payload.size)
		offpack_warn(reporter, "the %s format drops the host object (%" PRIu64 " bytes)", format,
			     entry->payload.size);
	return true;
}
