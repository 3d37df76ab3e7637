/* The public interface over native containers, and what damage does to it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/native/native.h"

enum { IMAGE_COUNT = 4, IMAGE_SIZE = 400 };

static const char *const targets[IMAGE_COUNT] = {"sm_80", "sm_86", "sm_90", "compute_75"};
static uint8_t images[IMAGE_COUNT][IMAGE_SIZE];
static struct offpack_arena arena;

/* Noise, which stays plain; a near copy of it; and two that compress. */
static int make_images(void **state)
{
	(void)state;
	uint32_t random = 1;
	for (size_t i = 0; i < IMAGE_SIZE; i++) {
		random = random * 1664525 + 1013904223;
		images[0][i] = images[1][i] = (uint8_t)(random >> 24);
		images[2][i] = (uint8_t)(i % 7);
		images[3][i] = (uint8_t)('a' + i % 23);
	}
	images[1][IMAGE_SIZE / 2] ^= 1;
	return 0;
}

static int free_arena(void **state)
{
	(void)state;
	offpack_arena_free(&arena);
	return 0;
}

static struct offpack_span make_container(enum offpack_codec codec)
{
	struct offpack_contents contents = {0};
	for (size_t i = 0; i < IMAGE_COUNT; i++) {
		struct offpack_entry *entry = offpack_add_entry(&contents, &arena);
		const struct offpack_pair pair = {"key", OFFPACK_PROPERTY_BYTES,
						  offpack_span_of_text(targets[i])};
		entry->target = targets[i];
		entry->lists_kernels = true;
		entry->payload = offpack_plain_payload(offpack_span_of(images[i], IMAGE_SIZE), NULL);
		assert_true(OFFPACK_PUSH(&arena, &entry->kernels, "add"));
		assert_true(OFFPACK_PUSH(&arena, &entry->requirements.aspects, "fp64"));
		assert_non_null(offpack_need_set(&entry->sets, "empty", &arena));
		assert_true(offpack_put_pair(&entry->sets, "set", pair, &arena));
	}
	const struct offpack_write_options options = {.compression = {codec, 0}};
	struct offpack_rope rope = {.arena = &arena};
	struct offpack_span bytes;
	assert_int_equal(offpack_native_write(&contents, &options, &rope, NULL), OFFPACK_OK);
	assert_int_equal(offpack_rope_flatten(&rope, &bytes, NULL), OFFPACK_OK);
	return bytes;
}

static struct offpack_image image_at(const struct offpack_container *container, size_t index)
{
	struct offpack_image image = {.struct_size = sizeof image};
	assert_int_equal(offpack_image_at(container, index, &image, NULL), OFFPACK_OK);
	return image;
}

static void assert_described(const struct offpack_image *image)
{
	struct offpack_property property = {.struct_size = sizeof property};
	assert_string_equal(image->target, targets[image->index]);
	assert_int_equal(image->size, IMAGE_SIZE);
	assert_int_equal(image->flags, OFFPACK_IMAGE_LISTS_KERNELS | OFFPACK_IMAGE_HAS_HASH);
	assert_string_equal(offpack_image_kernel(image, 0), "add");
	assert_null(offpack_image_kernel(image, (size_t)image->kernel_count));
	assert_string_equal(offpack_image_aspect(image, 0), "fp64");
	assert_null(offpack_image_aspect(image, (size_t)image->aspect_count));
	assert_int_equal(offpack_image_property(image, 0, &property, NULL), OFFPACK_OK);
	assert_string_equal(property.set, "set");
	assert_int_equal(offpack_image_property(image, (size_t)image->property_count, &property, NULL),
			 OFFPACK_NOT_FOUND);
	assert_int_equal(offpack_find_property(image, "empty", "key", &property, NULL), OFFPACK_NOT_FOUND);
	assert_int_equal(offpack_find_property(image, "set", "key", &property, NULL), OFFPACK_OK);
	assert_string_equal(property.value, image->target);
}

/* Asserts that whatever the container gives is right, and counts the images that load. */
static size_t count_right_images(const void *data, size_t size)
{
	struct offpack_container container;
	if (offpack_open(&container, data, size, NULL, NULL) != OFFPACK_OK)
		return 0;
	size_t loaded = 0;
	assert_int_equal(offpack_image_count(&container), IMAGE_COUNT);
	for (size_t i = 0; i < IMAGE_COUNT; i++) {
		const struct offpack_image image = image_at(&container, i);
		struct offpack_bytes bytes;
		assert_described(&image);
		if (offpack_load(&image, &bytes, NULL) == OFFPACK_OK) {
			assert_int_equal(bytes.size, IMAGE_SIZE);
			assert_memory_equal(bytes.data, images[i], IMAGE_SIZE);
			assert_int_equal(((const uint8_t *)bytes.data)[IMAGE_SIZE], 0);
			loaded++;
		}
		offpack_unload(&bytes);
	}
	offpack_close(&container);
	return loaded;
}

/* In a block of its own, so that a sanitizer sees a read past the end. */
static uint8_t *copy_of(struct offpack_span bytes, size_t shift, size_t size)
{
	uint8_t *copy = test_malloc(shift + size + !size);
	memcpy(copy + shift, bytes.data, size);
	return copy;
}

static void every_truncation_and_bit_flip_gives_an_error_or_the_truth(void **state)
{
	(void)state;
	for (enum offpack_codec codec = OFFPACK_CODEC_NONE; codec <= OFFPACK_CODEC_ZLIB; codec++) {
		const struct offpack_span whole = make_container(codec);
		uint8_t *copy = malloc(whole.size);
		assert_non_null(copy);
		for (size_t size = 0; size <= whole.size; size++) {
			uint8_t *cut = memcpy(copy + whole.size - size, whole.data, size);
			assert_int_equal(count_right_images(cut, size), size == whole.size ? IMAGE_COUNT : 0);
		}
		size_t noticed = 0;
		for (size_t bit = 0; bit < whole.size * 8; bit++) {
			copy[bit / 8] ^= (uint8_t)(1U << bit % 8);
			noticed += count_right_images(copy, whole.size) < IMAGE_COUNT;
			copy[bit / 8] ^= (uint8_t)(1U << bit % 8);
		}
		/* Only padding goes unnoticed. */
		assert_in_range(noticed, whole.size * 7, whole.size * 8);
		free(copy);
	}
}

static void any_alignment_will_do(void **state)
{
	(void)state;
	const struct offpack_span whole = make_container(OFFPACK_CODEC_ZSTD);
	for (size_t shift = 0; shift < 8; shift++) {
		uint8_t *copy = copy_of(whole, shift, whole.size);
		size_t size = 0;
		assert_int_equal(offpack_measure(copy + shift, &size, NULL), OFFPACK_OK);
		assert_int_equal(size, whole.size);
		assert_int_equal(count_right_images(copy + shift, size), IMAGE_COUNT);
		test_free(copy);
	}
}

static void a_failed_load_gives_the_offset_of_the_image(void **state)
{
	(void)state;
	const struct offpack_span whole = make_container(OFFPACK_CODEC_NONE);
	uint8_t *copy = copy_of(whole, 0, whole.size);
	uint8_t *stored = memmem(copy, whole.size, images[3], IMAGE_SIZE);
	struct offpack_container container;
	struct offpack_bytes bytes;
	struct offpack_error error;
	stored[1] ^= 1;
	assert_int_equal(offpack_open(&container, copy, whole.size, NULL, NULL), OFFPACK_OK);
	const struct offpack_image image = image_at(&container, 3);
	assert_int_equal(offpack_load(&image, &bytes, &error), OFFPACK_CORRUPT);
	assert_int_equal(error.offset, stored - copy);
	offpack_close(&container);
	test_free(copy);
}

static void a_plain_image_is_lent_and_aligned(void **state)
{
	(void)state;
	const struct offpack_span whole = make_container(OFFPACK_CODEC_NONE);
	struct offpack_container container;
	struct offpack_bytes bytes;
	assert_int_equal(offpack_open(&container, whole.data, whole.size, NULL, NULL), OFFPACK_OK);
	const struct offpack_image image = image_at(&container, 1);
	assert_int_equal(offpack_load(&image, &bytes, NULL), OFFPACK_OK);
	const size_t offset = (size_t)((const uint8_t *)bytes.data - whole.data);
	assert_true(offset < whole.size && offset % 64 == 0);
	offpack_close(&container);
	offpack_close(&container);
	assert_int_equal(offpack_load(&image, &bytes, NULL), OFFPACK_INVALID);
}

static void opening_listing_and_selecting_touch_no_payload(void **state)
{
	(void)state;
	const struct offpack_span whole = make_container(OFFPACK_CODEC_ZSTD);
	const size_t index_end = 64 + (size_t)offpack_read_le(whole.data + 32, 8);
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	const struct offpack_descriptor descriptor = {OFFPACK_DESCRIPTOR_MAGIC, OFFPACK_DESCRIPTOR_VERSION,
						      memcpy(pages + page - index_end, whole.data, index_end),
						      NULL};
	const struct offpack_query query = {.struct_size = sizeof query, .target = "sm_89", .kernel = "add"};
	struct offpack_image image = {.struct_size = sizeof image};
	offpack_register(&descriptor);
	assert_int_equal(offpack_select_registered(&query, &image, NULL), OFFPACK_OK);
	assert_int_equal(image.index, 1);
	assert_described(&image);
	offpack_unregister(&descriptor);
	assert_int_equal(offpack_select_registered(&query, &image, NULL), OFFPACK_UNKNOWN_KERNEL);
	munmap(pages, 2 * page);
}

static void a_file_gives_its_containers_in_turn(void **state)
{
	(void)state;
	const struct offpack_span whole = make_container(OFFPACK_CODEC_ZLIB);
	char path[] = "/tmp/offpack-test-XXXXXX";
	const int fd = mkstemp(path);
	assert_int_equal(pwrite(fd, whole.data, whole.size, 0), whole.size);
	assert_int_equal(pwrite(fd, whole.data, whole.size, 50001), whole.size);
	close(fd);
	struct offpack_container containers[3];
	struct offpack_error error;
	assert_int_equal(offpack_open_path(&containers[0], path, NULL, NULL), OFFPACK_OK);
	unlink(path);
	assert_int_equal(offpack_open_next(&containers[1], &containers[0], NULL), OFFPACK_OK);
	assert_string_equal(image_at(&containers[1], 2).target, "sm_90");
	assert_int_equal(offpack_open_next(&containers[2], &containers[1], NULL), OFFPACK_NOT_FOUND);
	offpack_close(&containers[1]);
	offpack_close(&containers[0]);
	assert_int_equal(offpack_open_path(&containers[0], path, NULL, &error), OFFPACK_IO);
	assert_non_null(strstr(error.text, path));
}

static void structs_may_be_older_or_newer_than_the_library(void **state)
{
	(void)state;
	const struct offpack_span whole = make_container(OFFPACK_CODEC_ZSTD);
	struct offpack_container container;
	struct {
		struct offpack_limits known;
		uint64_t later;
	} limits = {{.struct_size = sizeof limits, .max_images = 1}, 1};
	assert_int_equal(offpack_open(&container, whole.data, whole.size, &limits.known, NULL),
			 OFFPACK_UNSUPPORTED);
	limits.later = 0;
	assert_int_equal(offpack_open(&container, whole.data, whole.size, &limits.known, NULL),
			 OFFPACK_OVER_LIMIT);
	limits.known.struct_size = 0;
	assert_int_equal(offpack_open(&container, whole.data, whole.size, &limits.known, NULL),
			 OFFPACK_INVALID);
	limits.known.struct_size = offsetof(struct offpack_limits, max_images);
	assert_int_equal(offpack_open(&container, whole.data, whole.size, &limits.known, NULL), OFFPACK_OK);

	struct {
		struct offpack_image known;
		uint64_t later;
	} image = {{.struct_size = offsetof(struct offpack_image, size), .size = 7}, 7};
	assert_int_equal(offpack_image_at(&container, 1, &image.known, NULL), OFFPACK_OK);
	assert_true(image.known.index == 1 && image.known.size == 7);
	image.known.struct_size = sizeof image;
	assert_int_equal(offpack_image_at(&container, 1, &image.known, NULL), OFFPACK_OK);
	assert_true(image.known.size == IMAGE_SIZE && image.later == 0);
	offpack_close(&container);
}

static int count_container(void *user, const struct offpack_container *container)
{
	*(size_t *)user += offpack_image_count(container);
	return 0;
}

static void a_bad_registration_hides_no_other(void **state)
{
	(void)state;
	const struct offpack_span whole = make_container(OFFPACK_CODEC_ZSTD);
	const struct offpack_descriptor too_new = {OFFPACK_DESCRIPTOR_MAGIC, 2, whole.data, NULL};
	const struct offpack_descriptor good = {OFFPACK_DESCRIPTOR_MAGIC, 1, whole.data, NULL};
	struct offpack_query query = {.struct_size = sizeof query, .target = "sm_90", .kernel = "add"};
	struct offpack_image image = {.struct_size = sizeof image};
	struct offpack_error error;
	size_t seen = 0;
	offpack_register(&too_new);
	offpack_register(&good);
	assert_int_equal(offpack_select_registered(&query, &image, NULL), OFFPACK_OK);
	assert_int_equal(offpack_visit_registered(count_container, &seen, NULL), OFFPACK_UNSUPPORTED);
	assert_int_equal(seen, IMAGE_COUNT);
	query.kernel = "other";
	assert_int_equal(offpack_select_registered(&query, &image, &error), OFFPACK_UNSUPPORTED);
	assert_non_null(strstr(error.text, "version 2"));
	offpack_unregister(&too_new);
	assert_int_equal(offpack_select_registered(&query, &image, NULL), OFFPACK_UNKNOWN_KERNEL);
	offpack_unregister(&good);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_truncation_and_bit_flip_gives_an_error_or_the_truth),
		cmocka_unit_test(any_alignment_will_do),
		cmocka_unit_test(a_failed_load_gives_the_offset_of_the_image),
		cmocka_unit_test(a_plain_image_is_lent_and_aligned),
		cmocka_unit_test(opening_listing_and_selecting_touch_no_payload),
		cmocka_unit_test(a_file_gives_its_containers_in_turn),
		cmocka_unit_test(structs_may_be_older_or_newer_than_the_library),
		cmocka_unit_test(a_bad_registration_hides_no_other),
	};
	return cmocka_run_group_tests(tests, make_images, free_arena);
}
