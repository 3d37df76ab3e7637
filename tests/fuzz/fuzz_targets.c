/* Target spellings, entry IDs and aspect names. The input is an image's target, a newline, and a device's. */
#include "format/target/aspects.h"
#include "format/target/entry_target.h"
#include "format/target/target.h"
#include "tests/fuzz/harness.h"
#include "tools/personalities/bundler/id.h"

enum { HINT_EVERY = 16 };

static bool parse(const char *spelling, struct offpack_target *target, struct offpack_arena *arena)
{
	struct offpack_error hint = {0};
	struct offpack_entry entry = {.kind = "none", .type = "unknown", .target = "unknown", .triple = ""};
	const char *triple = NULL;
	const char *processor = NULL;
	uint32_t number = 0;
	/* A hint costs far more than a parse. */
	if (strlen(spelling) % HINT_EVERY == HINT_EVERY - 1) {
		offpack_append_target_hint(&hint, spelling);
		offpack_append_aspect_hint(&hint, spelling);
	}
	offpack_aspect_number(spelling, &number);
	REQUIRE(fuzz_ok(offpack_entry_set_target(&entry, spelling, arena, &fuzz_error)));
	fuzz_ok(offpack_entry_triple(&entry, arena, &triple, &processor, &fuzz_error));
	if (!fuzz_ok(offpack_target_parse(spelling, target, &fuzz_error)))
		return false;
	struct offpack_target again;
	REQUIRE(fuzz_ok(offpack_target_parse(target->name, &again, &fuzz_error)));
	REQUIRE(offpack_target_equal(target, &again));
	return true;
}

static void compare_ids(const char *first, const char *second, struct offpack_arena *arena)
{
	static const char *const kinds[] = {"host", "hip", "openmp", NULL};
	struct bundle_id_set set = {.arena = arena};
	struct bundle_id ids[2];
	for (size_t i = 0; i < OFFPACK_COUNT(ids); i++) {
		REQUIRE(fuzz_ok(bundle_id_parse(i ? second : first, arena, &ids[i], &fuzz_error)));
		fuzz_ok(bundle_id_check(&ids[i], kinds, &fuzz_error));
		fuzz_ok(bundle_id_set_add(&set, &ids[i], &fuzz_error));
	}
	bundle_id_fit(&ids[0], &ids[1], true);
}

void fuzz(const struct offpack_file *input, struct offpack_arena *arena)
{
	char *second = offpack_arena_text(arena, input->bytes);
	REQUIRE(second);
	const char *first = strsep(&second, "\n");
	struct offpack_target image;
	struct offpack_target device;
	const bool parsed = parse(first, &image, arena);
	if (!second)
		return;
	compare_ids(first, second, arena);
	if (parse(second, &device, arena) && parsed) {
		offpack_target_fit(&image, "unknown", &device);
		offpack_target_fit(&image, "bitcode", &device);
	}
}
