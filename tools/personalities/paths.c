#include "tools/personalities/paths.h"

#include <string.h>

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
