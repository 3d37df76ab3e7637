/* The argument file from which `offpack bundle` makes a container again. */
#ifndef OFFPACK_COMMANDS_MANIFEST_H
#define OFFPACK_COMMANDS_MANIFEST_H

#include "format/formats.h"

/* `paths` has the file of each entry. If `fat_host` is not NULL, the container is embedded in that object. */
void manifest_write(struct offpack_rope *out, const struct offpack_contents *contents,
		    const char *const *paths, const char *fat_host, const struct offpack_reporter *reporter);

#endif
