#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "format/foreign/sycl_properties.h"
#include "format/foreign/sycl_requirements.h"

/* What DPC++ writes for fp64 (6), a sub-group of 16, and a CPU. */
#define COMPILED                       \
	"[SYCL/device requirements]\n" \
	"aspects=2|gAAAAAAAAAgBAAAA\n" \
	"reqd_sub_group_size=1|16\n"   \
	"compile_target=2|oBAAAAAAAAwcwlmc2QzX4hjNfZDN\n"

static struct offpack_arena arena;

static int free_arena(void **state)
{
	(void)state;
	offpack_arena_free(&arena);
	return 0;
}

static offpack_sets parse(const char *text)
{
	offpack_sets sets = {0};
	assert_int_equal(offpack_sycl_properties_read(offpack_span_of_text(text), &arena, &sets, NULL),
			 OFFPACK_OK);
	return sets;
}

static const char *print(offpack_sets sets)
{
	struct offpack_rope rope = {.arena = &arena};
	struct offpack_span text;
	assert_int_equal(offpack_sycl_properties_write(&sets, &rope, NULL), OFFPACK_OK);
	assert_int_equal(offpack_rope_flatten(&rope, &text, NULL), OFFPACK_OK);
	return (const char *)text.data;
}

static struct offpack_entry entry_with(offpack_sets sets)
{
	struct offpack_entry entry = {
		.kind = "sycl", .type = "spirv", .target = "spir64", .triple = "", .sets = sets};
	assert_int_equal(offpack_sycl_requirements_read(&entry, &arena, NULL), OFFPACK_OK);
	return entry;
}

static offpack_sets merged(const struct offpack_entry *entry)
{
	offpack_sets sets;
	assert_int_equal(offpack_sycl_requirements_write(entry, &arena, &sets, NULL), OFFPACK_OK);
	return sets;
}

static void digits_fill_from_the_low_bits(void **state)
{
	(void)state;
	const char *text = "[a]\nnone=2|AAAAAAAAAAA\nbits=2|DAAAAAAAAAAB\nsix=2|gAAAAAAAAAgBAAAA\n[empty]\n";
	const offpack_sets sets = parse(text);
	assert_int_equal(offpack_find_pair(&sets, "a", "none")->value.size, 8);
	assert_memory_equal(offpack_find_pair(&sets, "a", "bits")->value.data, "\3\0\0\0\0\0\0\0\4", 9);
	assert_memory_equal(offpack_pair_bytes(offpack_find_pair(&sets, "a", "six")).data, "\6\0\0\0", 4);
	assert_string_equal(print(sets), text);
}

static void untidy_text_reads_like_clean_text(void **state)
{
	(void)state;
	assert_string_equal(
		print(parse("\xEF\xBB\xBF[a]\r\n\r\nx=1|1\r\ny=1|2\n[b]\n \n[a]\nx=1|4294967299")),
		"[a]\nx=1|3\ny=1|2\n[b]\n");
}

static void errors_name_the_line(void **state)
{
	(void)state;
	const char *const texts[] = {"\nx=1|1",	    "[a]\nx",	      "[a]\nx=3|1",
				     "[a]\nx=1|-1", "[a]\nx=2|AA=",   "[a]\nx=2|AAA",
				     "[a]\r\n[b\n", "\n[a]\rx=1|1\r", "[a]\nx=2|gAAAAAAAAAgB"};
	for (size_t i = 0; i < OFFPACK_COUNT(texts); i++) {
		offpack_sets sets = {0};
		struct offpack_error err;
		assert_int_equal(
			offpack_sycl_properties_read(offpack_span_of_text(texts[i]), &arena, &sets, &err),
			OFFPACK_CORRUPT);
		assert_memory_equal(err.text, "line 2: ", 8);
	}
}

static void a_compilers_set_is_read_and_left_alone(void **state)
{
	(void)state;
	const struct offpack_entry entry = entry_with(parse(COMPILED));
	assert_true(entry.requirements.stated);
	assert_int_equal(entry.requirements.aspects.count, 1);
	assert_string_equal(entry.requirements.aspects.items[0], "fp64");
	assert_int_equal(entry.requirements.sub_group_size, 16);
	assert_string_equal(entry.target, "spir64_x86_64");
	assert_string_equal(print(merged(&entry)), COMPILED);
}

static void changed_requirements_reach_the_set(void **state)
{
	(void)state;
	struct offpack_entry entry = entry_with(parse(COMPILED));
	entry.target = "intel_gpu_pvc";
	entry.requirements = (struct offpack_requirements){.work_group_size = {2, 3}};
	assert_true(OFFPACK_PUSH(&arena, &entry.requirements.aspects, "aspect_999"));
	const offpack_sets sets = merged(&entry);
	const struct offpack_pair *sizes =
		offpack_find_pair(&sets, OFFPACK_SYCL_REQUIREMENTS, "reqd_work_group_size_uint64_t");
	assert_memory_equal(offpack_pair_bytes(sizes).data,
			    "\3\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0", 24);

	const struct offpack_entry again = entry_with(sets);
	assert_string_equal(again.target, "intel_gpu_pvc");
	assert_string_equal(again.requirements.aspects.items[0], "aspect_999");
	assert_int_equal(again.requirements.sub_group_size, 0);
	assert_memory_equal(again.requirements.work_group_size, entry.requirements.work_group_size, 24);
	assert_string_equal(print(entry.sets), COMPILED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(digits_fill_from_the_low_bits),
		cmocka_unit_test(untidy_text_reads_like_clean_text),
		cmocka_unit_test(errors_name_the_line),
		cmocka_unit_test(a_compilers_set_is_read_and_left_alone),
		cmocka_unit_test(changed_requirements_reach_the_set),
	};
	return cmocka_run_group_tests(tests, NULL, free_arena);
}
