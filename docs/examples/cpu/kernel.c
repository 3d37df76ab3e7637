/* The device code. It is compiled once for each x86-64 level, and the compiler vectorises it to suit. */
#include "kernel.h"

void saxpy(size_t count, float a, const float *restrict x, float *restrict y)
{
	for (size_t i = 0; i < count; i++)
		y[i] += a * x[i];
}

const char *vector_unit(void)
{
#if defined(__AVX512F__)
	return "AVX-512";
#elif defined(__AVX2__)
	return "AVX2";
#else
	return "SSE2";
#endif
}
