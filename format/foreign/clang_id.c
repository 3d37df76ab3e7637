/* Between bundle entry IDs and entries. */
#include <stdio.h>

#include "format/foreign/clang_bundle.h"
#include "format/foreign/common.h"
#include "format/foreign/facts.h"
#include "format/image_type.h"
#include "format/target/entry_target.h"
#include "format/target/target.h"

enum { HIP_ALIGNMENT = 4096 };

static bool has_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* An ID that starts with any other word would be read back as a triple. */
static bool is_kind_of_ids(const char *kind)
{
	char id[OFFPACK_MAX_SPELLING];
	struct offpack_target target;
	snprintf(id, sizeof id, "%s-spir64-unknown-unknown", kind);
	return offpack_target_parse(id, &target, NULL) == OFFPACK_OK && target.kind &&
	       strcmp(target.kind, kind) == 0;
}

/* An ID must have a kind, and one that the bundlers take. They take NVIDIA's code as OpenMP's. */
static const char *kind_in_id(const struct offpack_entry *entry)
{
	const char *kind = entry->kind;
	if (strcmp(kind, "none") == 0 || !is_kind_of_ids(kind))
		kind = strcmp(offpack_usual_kind(entry), "cuda") == 0 ? "openmp" : offpack_usual_kind(entry);
	return strcmp(kind, "hip") == 0 && strcmp(entry->type, "hsaco") == 0 ? "hipv4" : kind;
}

static enum offpack_status usual_id(const struct offpack_entry *entry, struct offpack_arena *arena,
				    const char **id, struct offpack_error *err)
{
	const char *triple = NULL;
	const char *processor = NULL;
	OFFPACK_TRY(offpack_entry_triple(entry, arena, &triple, &processor, err));
	const char *kind = kind_in_id(entry);
	/* DPC++ stores a triple as it is. LLVM 22 splits by position, so it needs all four fields. */
	if (strcmp(kind, "sycl") == 0)
		*id = offpack_arena_printf(arena, "%s-%s%s%s", kind, triple, *processor ? "-" : "",
					   processor);
	else
		*id = offpack_arena_printf(arena, "%s-%s%s-%s", kind, triple, offpack_triple_padding(triple),
					   processor);
	OFFPACK_NEED(*id, err);
	return OFFPACK_OK;
}

enum offpack_status offpack_entry_id(const struct offpack_entry *entry, struct offpack_arena *arena,
				     const char **id, struct offpack_error *err)
{
	*id = entry->id;
	if (!*id)
		OFFPACK_TRY(offpack_recall_text(entry, OFFPACK_CLANG_FACTS, "id", arena, id, err));
	if (*id) {
		struct offpack_entry named = {
			.kind = "none", .type = "unknown", .target = "unknown", .triple = ""};
		OFFPACK_TRY(offpack_entry_set_target(&named, *id, arena, err));
		if (strcmp(named.kind, entry->kind) == 0 && strcmp(named.target, entry->target) == 0)
			return OFFPACK_OK;
	}
	return usual_id(entry, arena, id, err);
}

/* Trusting it spares real libraries a page fault for each image, and the decoding of compressed bundles. */
bool offpack_id_settles_type(const struct offpack_entry *entry)
{
	return !entry->payload.size || has_prefix(entry->id, "hipv4-");
}

static const char *type_of(const struct offpack_entry *entry)
{
	const struct offpack_payload *payload = &entry->payload;
	if (!payload->size)
		return "unknown";
	if (payload->stream || payload->codec != OFFPACK_CODEC_NONE || offpack_id_settles_type(entry))
		return offpack_usual_type(entry->target);
	return offpack_image_type_of(payload->stored);
}

enum offpack_status offpack_add_bundle_entry(struct offpack_contents *contents, struct offpack_span id,
					     struct offpack_payload payload, struct offpack_arena *arena,
					     struct offpack_error *err)
{
	if (!id.size || memchr(id.data, 0, id.size))
		return offpack_corrupt(err, 0, "the ID of entry %zu is empty or holds a zero byte",
				       contents->entries.count);
	struct offpack_entry *entry = offpack_add_entry(contents, arena);
	OFFPACK_NEED(entry, err);
	entry->payload = payload;
	entry->id = offpack_arena_text(arena, id);
	OFFPACK_NEED(entry->id, err);
	OFFPACK_TRY(offpack_entry_set_target(entry, entry->id, arena, err));
	entry->type = type_of(entry);

	const char *usual = NULL;
	const enum offpack_status status = usual_id(entry, arena, &usual, NULL);
	OFFPACK_NEED(status != OFFPACK_NO_MEMORY, err);
	if (status != OFFPACK_OK || strcmp(usual, entry->id) != 0)
		OFFPACK_NEED(offpack_keep_fact(entry, OFFPACK_CLANG_FACTS, "id", id, arena), err);
	return OFFPACK_OK;
}

uint64_t offpack_usual_bundle_alignment(const struct offpack_contents *contents)
{
	for (size_t i = 0; i < contents->entries.count; i++) {
		const struct offpack_entry *entry = &contents->entries.items[i];
		if (strcmp(entry->kind, "hip") == 0 || strcmp(entry->type, "hsaco") == 0)
			return HIP_ALIGNMENT;
	}
	return 1;
}
