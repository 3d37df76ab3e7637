#include "bundler/compose.h"

#include "bundler/embed.h"
#include "bundler/inspect.h"

enum offpack_status offpack_infer(struct offpack_entry *entry, const char *path,
				  const struct offpack_reporter *reporter, struct offpack_arena *arena,
				  struct offpack_error *err)
{
	struct offpack_entry inspected = *entry;
	OFFPACK_TRY(offpack_within(offpack_inspect(&inspected, true, arena, err), err, "%s", path));
	if (offpack_entry_is_host(entry)) {
		entry->type = inspected.type;
		entry->target = inspected.target;
		return OFFPACK_OK;
	}
	*entry = inspected;
	if (strcmp(entry->target, "unknown") == 0)
		offpack_warn(reporter,
			     "%s does not say what it runs on, so no device will get it; add --target", path);
	return OFFPACK_OK;
}

enum offpack_status offpack_compose(const struct offpack_contents *contents,
				    const struct offpack_format *format,
				    const struct offpack_write_options *options,
				    const struct offpack_file *fat_host, struct offpack_rope *out,
				    struct offpack_error *err)
{
	if (!fat_host)
		return format->write(contents, options, out, err);
	struct offpack_rope container = {.arena = out->arena};
	OFFPACK_TRY(format->write(contents, options, &container, err));
	return offpack_embed(fat_host, format->name, &container, out, err);
}
