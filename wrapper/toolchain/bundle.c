#include "bundler/compose.h"
#include "format/runtime/container.h"
#include "format/target/aspects.h"
#include "format/target/entry_target.h"
#include "wrapper/toolchain/call.h"

/* The items of a caller's array are as far apart as the first one's struct_size says. */
static enum offpack_status import_item(void *ours, size_t our_size, const void *array, uint64_t n,
				       struct offpack_error *err)
{
	uint64_t stride = 0;
	if (!array)
		return offpack_fail(err, OFFPACK_INVALID, "an array with a count above 0 is NULL");
	memcpy(&stride, array, sizeof stride);
	return offpack_import_struct(ours, our_size, (const uint8_t *)array + (size_t)(n * stride), err);
}

static enum offpack_status add_properties(const struct offpack_new_image *image, struct offpack_entry *entry,
					  struct offpack_arena *arena, struct offpack_error *err)
{
	for (uint64_t i = 0; i < image->property_count; i++) {
		struct offpack_property given;
		OFFPACK_TRY(import_item(&given, sizeof given, image->properties, i, err));
		if (!given.key || (given.size && !given.value) || given.size > PTRDIFF_MAX ||
		    given.type > OFFPACK_PROPERTY_BITS ||
		    !offpack_pair_is_well_sized((uint32_t)given.type, (size_t)given.size))
			return offpack_fail(err, OFFPACK_INVALID,
					    "a property needs a key, and a value that suits its type");
		const struct offpack_pair pair = {
			given.key, (enum offpack_property_type)given.type,
			offpack_span_of(given.size ? given.value : "", (size_t)given.size)};
		OFFPACK_NEED(offpack_put_pair(&entry->sets, given.set ? given.set : OFFPACK_DEFAULT_SET, pair,
					      arena),
			     err);
	}
	return OFFPACK_OK;
}

static enum offpack_status add_requirements(struct offpack_call *call, const struct offpack_new_image *image,
					    struct offpack_requirements *needs, struct offpack_error *err)
{
	const uint64_t *group = image->work_group_size;
	if (image->sub_group_size > UINT32_MAX || (group[1] && !group[0]) || (group[2] && !group[1]))
		return offpack_fail(
			err, OFFPACK_INVALID,
			"sub_group_size must fit in 32 bits, and only the last of work_group_size may be 0");
	needs->sub_group_size = (uint32_t)image->sub_group_size;
	memcpy(needs->work_group_size, group, sizeof needs->work_group_size);
	needs->stated = image->aspects != NULL;
	for (const char *const *aspect = image->aspects; aspect && *aspect; aspect++) {
		offpack_check_aspect(*aspect, &call->reporter);
		if (!offpack_names_contain(&needs->aspects, *aspect))
			OFFPACK_NEED(OFFPACK_PUSH(&call->arena, &needs->aspects, *aspect), err);
	}
	return OFFPACK_OK;
}

static enum offpack_status describe(struct offpack_call *call, const struct offpack_new_image *image,
				    struct offpack_entry *entry, struct offpack_error *err)
{
	if (image->target) {
		OFFPACK_TRY(offpack_check_target(image->target, &call->reporter, err));
		OFFPACK_TRY(offpack_entry_set_target(entry, image->target, &call->arena, err));
	}
	if (image->kind && *image->kind)
		entry->kind = image->kind;
	entry->lists_kernels = image->kernels != NULL;
	for (const char *const *kernel = image->kernels; kernel && *kernel; kernel++)
		OFFPACK_NEED(OFFPACK_PUSH(&call->arena, &entry->kernels, *kernel), err);
	OFFPACK_TRY(add_requirements(call, image, &entry->requirements, err));
	return add_properties(image, entry, &call->arena, err);
}

static enum offpack_status add_entry(struct offpack_call *call, const struct offpack_new_image *image,
				     struct offpack_contents *contents, struct offpack_error *err)
{
	const struct offpack_file *file = NULL;
	OFFPACK_TRY(offpack_call_open(call, &image->input, &file, err));
	struct offpack_entry *entry = offpack_add_entry(contents, &call->arena);
	OFFPACK_NEED(entry, err);
	entry->payload = offpack_plain_payload(file->bytes, file);
	OFFPACK_TRY(offpack_within(describe(call, image, entry, err), err, "%s", file->path));
	return offpack_infer(entry, file->path, &call->reporter, &call->arena, err);
}

static enum offpack_status add_entries(struct offpack_call *call,
				       const struct offpack_bundle_request *request,
				       struct offpack_contents *contents,
				       const struct offpack_file **fat_host, struct offpack_error *err)
{
	const bool has_host = request->host.path || request->host.data;
	const bool embeds = request->flags & OFFPACK_BUNDLE_EMBED;
	struct offpack_new_image image = {.input = request->host, .kind = "host"};
	if (!has_host && (embeds || !request->image_count))
		return offpack_fail(err, OFFPACK_INVALID,
				    embeds ? "embedding needs a host object" : "no images given");
	if (embeds)
		OFFPACK_TRY(offpack_call_open(call, &request->host, fat_host, err));
	else if (has_host)
		OFFPACK_TRY(add_entry(call, &image, contents, err));
	for (uint64_t i = 0; i < request->image_count; i++) {
		OFFPACK_TRY(import_item(&image, sizeof image, request->images, i, err));
		OFFPACK_TRY(add_entry(call, &image, contents, err));
	}
	return OFFPACK_OK;
}

static enum offpack_status bundle(struct offpack_call *call, const struct offpack_bundle_request *given,
				  struct offpack_error *err)
{
	struct offpack_bundle_request request;
	OFFPACK_TRY(offpack_import_struct(&request, sizeof request, given, err));
	OFFPACK_TRY(offpack_call_begin(call, request.output, request.flags & ~(uint64_t)OFFPACK_BUNDLE_EMBED,
				       err));
	call->reporter = (struct offpack_reporter){.warn = request.warn, .user = request.user};

	const struct offpack_format *format = NULL;
	OFFPACK_TRY(offpack_format_to_write(request.format ? request.format : "native", &format, err));
	struct offpack_write_options options = {.compression.codec = format->default_codec,
						.threads = offpack_call_threads(request.threads),
						.reporter = &call->reporter};
	if (request.compression)
		OFFPACK_TRY(offpack_compression_parse(request.compression, &options.compression, err));

	struct offpack_contents contents = {0};
	const struct offpack_file *fat_host = NULL;
	struct offpack_rope result = {.arena = &call->arena};
	OFFPACK_TRY(add_entries(call, &request, &contents, &fat_host, err));
	OFFPACK_TRY(offpack_compose(&contents, format, &options, fat_host, &result, err));
	return offpack_call_deliver(call, &result, err);
}

enum offpack_status offpack_bundle(const struct offpack_bundle_request *request, struct offpack_error *error)
{
	struct offpack_call call = {0};
	const enum offpack_status status = bundle(&call, request, error);
	offpack_arena_free(&call.arena);
	return status;
}
