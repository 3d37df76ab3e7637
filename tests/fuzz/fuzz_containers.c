/* Containers of every format: through the public API, and then converted to each format and read back. */
#include "format/foreign/ccob.h"
#include "format/foreign/clang_bundle.h"
#include "tests/fuzz/harness.h"

static void list_and_load(const struct offpack_image *image)
{
	struct offpack_property property = {.struct_size = sizeof property};
	struct offpack_bytes bytes;
	fuzz_touch_text(image->kind);
	fuzz_touch_text(image->type);
	fuzz_touch_text(image->target);
	for (size_t n = 0; n < image->kernel_count; n++)
		fuzz_touch_text(offpack_image_kernel(image, n));
	for (size_t n = 0; n < image->aspect_count; n++)
		fuzz_touch_text(offpack_image_aspect(image, n));
	for (size_t n = 0; n < image->property_count; n++) {
		REQUIRE(fuzz_ok(offpack_image_property(image, n, &property, &fuzz_error)));
		REQUIRE(((const char *)property.value)[property.size] == '\0');
		REQUIRE(fuzz_ok(
			offpack_find_property(image, property.set, property.key, &property, &fuzz_error)));
	}
	if (fuzz_ok(offpack_load(image, &bytes, &fuzz_error))) {
		REQUIRE(bytes.size == image->size);
		fuzz_touch(offpack_span_of_bytes(&bytes));
	}
	offpack_unload(&bytes);
}

static void hear(void *user, const struct offpack_image *image, enum offpack_verdict verdict,
		 const char *reason)
{
	(void)user;
	(void)verdict;
	fuzz_touch_text(image->target);
	fuzz_touch_text(reason);
}

/* Asking for the next best must come to an end. */
static void select_all(const struct offpack_container *container, struct offpack_query query)
{
	struct offpack_image image = {.struct_size = sizeof image};
	query.explain = hear;
	for (size_t answers = 1; fuzz_ok(offpack_select(container, &query, &image, &fuzz_error)); answers++) {
		REQUIRE(answers <= offpack_image_count(container));
		query.after = &image;
		query.explain = NULL;
	}
}

static void use(const struct offpack_container *container)
{
	struct offpack_image image = {.struct_size = sizeof image};
	for (size_t i = 0; i < offpack_image_count(container); i++) {
		REQUIRE(fuzz_ok(offpack_image_at(container, i, &image, &fuzz_error)));
		list_and_load(&image);
		if (!i)
			select_all(container,
				   (struct offpack_query){.struct_size = sizeof(struct offpack_query),
							  .target = image.target,
							  .kernel = offpack_image_kernel(&image, 0)});
	}
	for (size_t i = 0; i < FUZZ_DEVICE_COUNT; i++)
		select_all(container, fuzz_devices[i]);
}

static void open_and_use(struct offpack_span bytes)
{
	struct offpack_container first;
	struct offpack_container second;
	if (!fuzz_ok(offpack_open(&first, bytes.data, bytes.size, &fuzz_limits, &fuzz_error)))
		return;
	use(&first);
	if (fuzz_ok(offpack_open_next(&second, &first, &fuzz_error)))
		use(&second);
	offpack_close(&second);
	offpack_close(&first);
}

/* The native format holds all of the model. */
static void require_same(const struct offpack_contents *before, const struct offpack_contents *after)
{
	REQUIRE(before->entries.count == after->entries.count);
	for (size_t i = 0; i < before->entries.count; i++) {
		const struct offpack_entry *old = &before->entries.items[i];
		const struct offpack_entry *new = &after->entries.items[i];
		bool equal = false;
		REQUIRE(strcmp(old->target, new->target) == 0 && strcmp(old->kind, new->kind) == 0);
		REQUIRE(old->lists_kernels == new->lists_kernels);
		if (fuzz_ok(offpack_payloads_equal(&old->payload, &old->payload, &equal, &fuzz_error)))
			REQUIRE(fuzz_ok(offpack_payloads_equal(&old->payload, &new->payload, &equal,
							       &fuzz_error)) &&
				equal);
	}
}

static bool holds_container(const struct offpack_contents *contents)
{
	bool found = false;
	for (size_t i = 0; i < contents->entries.count; i++) {
		struct offpack_bytes bytes;
		offpack_payload_load(&contents->entries.items[i].payload, &bytes, NULL);
		found |= offpack_format_of(offpack_span_of_bytes(&bytes)) != NULL;
		offpack_unload(&bytes);
	}
	return found;
}

/* What a writer agrees to write, its reader must read. */
static void convert(const struct offpack_contents *contents, const char *name,
		    struct offpack_write_options options, struct offpack_arena *arena)
{
	const struct offpack_format *format = NULL;
	struct offpack_rope rope = {.arena = arena};
	struct offpack_contents again;
	REQUIRE(fuzz_ok(offpack_format_to_write(name, &format, &fuzz_error)));
	if (!fuzz_ok(format->write(contents, &options, &rope, &fuzz_error)))
		return;
	const struct offpack_file *file = fuzz_file_of(&rope);
	/* In an OffloadBinary, an image that starts like a container is one, and may be a damaged one. */
	if (!file || !file->bytes.size || (strcmp(name, "llvm") == 0 && holds_container(contents)))
		return;
	REQUIRE(fuzz_ok(offpack_read_contents(&(struct offpack_source){.bytes = file->bytes}, arena, &again,
					      &fuzz_error)));
	if (strcmp(name, "native") == 0)
		require_same(contents, &again);
}

/* A fuzzer cannot mutate a compressed stream and keep its hash, so plain bundles are compressed here. */
static void compress_and_use(struct offpack_span bundle, struct offpack_arena *arena)
{
	struct offpack_rope plain = {.arena = arena};
	struct offpack_rope compressed = {.arena = arena};
	const struct offpack_write_options options = {.compression = {OFFPACK_CODEC_ZLIB, 1}};
	offpack_rope_borrow(&plain, bundle, NULL);
	REQUIRE(fuzz_ok(offpack_ccob_write(&plain, &options, &compressed, &fuzz_error)));
	open_and_use(fuzz_file_of(&compressed)->bytes);
}

void fuzz(const struct offpack_file *input, struct offpack_arena *arena)
{
	static const char *const formats[] = {"native", "clang", "llvm", "cuda"};
	static const struct offpack_write_options choices[] = {
		{.keep_compression = true}, {.compression = {OFFPACK_CODEC_ZSTD, 1}}, {.version = 2}};
	const struct offpack_source source = {.bytes = input->bytes, .limits = &fuzz_limits};
	struct offpack_contents contents;
	open_and_use(input->bytes);
	if (offpack_is_format(&offpack_clang_format, input->bytes) ||
	    offpack_is_format(&offpack_clang_text_format, input->bytes))
		compress_and_use(input->bytes, arena);
	if (!fuzz_ok(offpack_read_contents(&source, arena, &contents, &fuzz_error)))
		return;
	for (size_t i = 0; i < contents.entries.count; i++)
		fuzz_touch_entry(&contents.entries.items[i]);
	for (size_t i = 0; i < OFFPACK_COUNT(formats); i++)
		convert(&contents, formats[i], choices[input->bytes.size % OFFPACK_COUNT(choices)], arena);
}
