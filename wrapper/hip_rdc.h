/* The symbols that HIP host objects leave undefined when they are built with -fgpu-rdc. */
#ifndef OFFPACK_WRAPPER_HIP_RDC_H
#define OFFPACK_WRAPPER_HIP_RDC_H

#include "format/core/file.h"
#include "format/core/table.h"

/* Each is followed by "_" and the ID of a translation unit, or by nothing before clang 19. */
#define OFFPACK_HIP_BUNDLE_PREFIX "__hip_fatbin"
#define OFFPACK_HIP_HANDLE_PREFIX "__hip_gpubin_handle"

/* Starts as {0}. */
struct offpack_hip_rdc {
	offpack_names symbols; /* each once, for offpack_wrap_options */
	struct offpack_table seen;
};

/* Adds those of an object, or of the objects in an archive. */
enum offpack_status offpack_hip_rdc_add(struct offpack_hip_rdc *rdc, const struct offpack_file *file,
					struct offpack_arena *arena, struct offpack_error *err);

#endif
