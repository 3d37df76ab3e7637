/* The property set in which SYCL compilers say what an image needs of a device. */
#ifndef OFFPACK_FOREIGN_SYCL_REQUIREMENTS_H
#define OFFPACK_FOREIGN_SYCL_REQUIREMENTS_H

#include "format/model.h"

#define OFFPACK_SYCL_REQUIREMENTS "SYCL/device requirements"

/*
 * If the entry has that set, takes its requirements from it, as stated, and its target from
 * `compile_target`. So give the entry its image's target spec first. The set stays.
 */
enum offpack_status offpack_sycl_requirements_read(struct offpack_entry *entry, struct offpack_arena *arena,
						   struct offpack_error *err);

/*
 * Gives a copy of the entry's sets in which that set says what the entry's requirements and target say.
 * Pairs that already agree are left byte for byte. The sets of offpack_is_fact_set() are left out. An aspect
 * that has no SYCL number is OFFPACK_INVALID.
 */
enum offpack_status offpack_sycl_requirements_write(const struct offpack_entry *entry,
						    struct offpack_arena *arena, offpack_sets *sets,
						    struct offpack_error *err);

#endif
