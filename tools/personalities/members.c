#include "tools/personalities/members.h"

#include "bundler/bitcode/module.h"

/* LLVM indexes what it can read and passes over the rest, and so only a lack of memory is a failure. */
static enum offpack_status list_symbols(struct offpack_span image, struct offpack_arena *scratch,
					struct offpack_arena *arena, offpack_names *names,
					struct offpack_error *err)
{
	offpack_bitcode_symbols symbols = {0};
	const enum offpack_status status = offpack_is_bitcode(image)
						   ? offpack_bitcode_exports(image, scratch, &symbols, err)
						   : offpack_archive_list_symbols(image, arena, names, err);
	for (size_t i = 0; i < symbols.count; i++) {
		const char *name = offpack_arena_text(arena, symbols.items[i].name);
		OFFPACK_NEED(name && OFFPACK_PUSH(arena, names, name), err);
	}
	return status == OFFPACK_NO_MEMORY ? status : OFFPACK_OK;
}

enum offpack_status add_new_member(new_members *members, const char *name,
				   const struct offpack_payload *image, struct offpack_arena *arena,
				   struct offpack_error *err)
{
	struct offpack_new_member member = {.name = name, .content = {.arena = arena}};
	struct offpack_arena scratch = {0};
	struct offpack_bytes bytes;
	OFFPACK_NEED(name, err);
	OFFPACK_TRY(offpack_payload_load(image, &bytes, err));
	const enum offpack_status status =
		list_symbols(offpack_span_of_bytes(&bytes), &scratch, arena, &member.symbols, err);
	offpack_payload_unload(image, &bytes);
	offpack_arena_free(&scratch);
	offpack_rope_payload(&member.content, image);
	OFFPACK_NEED(OFFPACK_PUSH(arena, members, member), err);
	return status;
}

const char *path_extension(const char *path)
{
	const char *dot = strrchr(basename(path), '.');
	return dot ? dot : path + strlen(path);
}

int path_stem_length(const char *path)
{
	return (int)(path_extension(path) - basename(path));
}

char *without_characters(char *name, const char *characters)
{
	for (char *at = name; at && (at = strpbrk(at, characters));)
		*at = '_';
	return name;
}
