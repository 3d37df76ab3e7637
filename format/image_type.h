/* What sort of code an image holds. */
#ifndef OFFPACK_IMAGE_TYPE_H
#define OFFPACK_IMAGE_TYPE_H

#include "format/core/span.h"

/*
 * "cubin", "hsaco", "elf", "spirv", "bitcode", "ptx", "fatbin" or "unknown". Reads only the first bytes, or
 * for PTX the comments before its first directive.
 */
const char *offpack_image_type_of(struct offpack_span image);

/* The type that compilers usually make for a target's short name or triple; "unknown" if there is none. */
const char *offpack_usual_type(const char *target);

/* Whether offpack_image_type_of() can tell an image of this type. */
bool offpack_is_known_type(const char *type);

/* PTX from its first directive on. */
struct offpack_span offpack_ptx_skip_comments(struct offpack_span text);

#endif
