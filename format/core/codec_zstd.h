/* zstd's settings, for those who stream and so cannot use offpack_encode(). */
#ifndef OFFPACK_CORE_CODEC_ZSTD_H
#define OFFPACK_CORE_CODEC_ZSTD_H

#include <stdint.h>
#include <zstd.h>

/* Sets the level, and what suits `size` bytes of device code at that level. */
void offpack_zstd_configure(ZSTD_CCtx *context, int32_t level, uint64_t size);

#endif
