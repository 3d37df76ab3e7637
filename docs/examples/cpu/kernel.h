#ifndef KERNEL_H
#define KERNEL_H

#include <stddef.h>

typedef void saxpy_fn(size_t count, float a, const float *restrict x, float *restrict y);
typedef const char *vector_unit_fn(void);

saxpy_fn saxpy;
vector_unit_fn vector_unit;

#endif
