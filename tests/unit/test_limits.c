/* struct offpack_limits, through the public API. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/unit/selection_samples.h"

static void each_field_limits_what_opens(void **state)
{
	(void)state;
	static const struct {
		struct offpack_limits limits;
		const char *refusal;
	} cases[] = {
		{{0}, NULL},
		{{.max_images = 2, .max_image_size = 320, .max_expansion = 320}, NULL},
		{{.max_images = 1}, "max_images=1"},
		{{.max_image_size = 319}, "max_image_size=319"},
		{{.max_expansion = 2}, "max_expansion=2"},
	};
	struct offpack_arena arena = {0};
	struct offpack_contents contents = {0};
	add_sample(&contents, "sm_80", NULL, &arena);
	add_sample(&contents, "sm_90", NULL, &arena);
	const struct offpack_span bytes = write_sample(&contents, OFFPACK_CODEC_ZSTD, &arena);
	for (size_t i = 0; i < OFFPACK_COUNT(cases); i++) {
		struct offpack_container container;
		struct offpack_error error = {0};
		struct offpack_limits limits = cases[i].limits;
		limits.struct_size = sizeof limits;
		assert_int_equal(offpack_open(&container, bytes.data, bytes.size, &limits, &error),
				 cases[i].refusal ? OFFPACK_OVER_LIMIT : OFFPACK_OK);
		assert_true(!cases[i].refusal || strstr(error.text, cases[i].refusal));
		offpack_close(&container);
	}
	offpack_arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_field_limits_what_opens)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
