/* What the personalities need to name the images that they write. */
#ifndef OFFPACK_PERSONALITIES_PATHS_H
#define OFFPACK_PERSONALITIES_PATHS_H

/* Of a path's last part: the length of what precedes its extension, and that extension with its dot. */
int path_stem_length(const char *path);
const char *path_extension(const char *path);

/* Turns each of the characters into an underscore. Passes NULL on. */
char *without_characters(char *name, const char *characters);

#endif
