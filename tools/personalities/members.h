/* What the personalities need to name images and to put them in archives. */
#ifndef OFFPACK_PERSONALITIES_MEMBERS_H
#define OFFPACK_PERSONALITIES_MEMBERS_H

#include "bundler/archive/writer.h"

typedef OFFPACK_LIST(struct offpack_new_member) new_members;

/* Appends a member that borrows the image, and lists its symbols if it is ELF or bitcode. */
enum offpack_status add_new_member(new_members *members, const char *name,
				   const struct offpack_payload *image, struct offpack_arena *arena,
				   struct offpack_error *err);

/* Of a path's last part: the length of what precedes its extension, and that extension with its dot. */
int path_stem_length(const char *path);
const char *path_extension(const char *path);

/* Turns each of the characters into an underscore. Passes NULL on. */
char *without_characters(char *name, const char *characters);

#endif
