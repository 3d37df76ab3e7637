/* The two ways to write a finished description of an object. */
#ifndef OFFPACK_WRAPPER_EMIT_H
#define OFFPACK_WRAPPER_EMIT_H

#include "wrapper/host.h"

enum offpack_status offpack_emit_elf(const struct offpack_object *object, struct offpack_rope *out,
				     struct offpack_error *err);

/* As offpack_wrap_ir() says. */
enum offpack_status offpack_emit_ir(const struct offpack_object *object, const char *triple,
				    const char *side_path, struct offpack_rope *ir, struct offpack_rope *side,
				    struct offpack_error *err);

#endif
