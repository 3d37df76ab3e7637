#include "bundler/rewrite/detach.h"

enum offpack_status offpack_detach_payload(struct offpack_rewriter *rewriter, struct offpack_payload *payload,
					   struct offpack_error *err)
{
	const uintptr_t offset = (uintptr_t)payload->stored.data - (uintptr_t)rewriter->file->bytes.data;
	if (!payload->stream && !payload->base &&
	    offpack_span_holds(rewriter->file->bytes, offset, payload->stored.size))
		return OFFPACK_OK;
	uint8_t *copy = OFFPACK_NEW_ARRAY(rewriter->arena, uint8_t, payload->size);
	OFFPACK_NEED(copy, err);
	struct offpack_buffer_sink buffer = offpack_buffer_sink(copy);
	OFFPACK_TRY(offpack_payload_send(payload, &buffer.sink, err));
	*payload = offpack_plain_payload(offpack_span_of(copy, (size_t)payload->size), NULL);
	return OFFPACK_OK;
}

enum offpack_status offpack_detach_rope(struct offpack_rewriter *rewriter, const struct offpack_rope *rope,
					struct offpack_rope *out, struct offpack_error *err)
{
	const uint64_t end = out->size + rope->size;
	for (size_t i = 0; i < rope->pieces.count; i++) {
		struct offpack_piece piece = rope->pieces.items[i];
		OFFPACK_TRY(offpack_detach_payload(rewriter, &piece.payload, err));
		offpack_rope_zeros(out, piece.zeros);
		offpack_rope_payload(out, &piece.payload);
	}
	offpack_rope_zeros(out, end - out->size);
	OFFPACK_NEED(!rope->failed && !out->failed, err);
	return OFFPACK_OK;
}
