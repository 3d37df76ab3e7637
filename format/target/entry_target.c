#include "format/target/entry_target.h"

#include "format/target/tables.h"

static const char *usual_triple(const struct offpack_target *target)
{
	if (target->usual_triple)
		return target->usual_triple;
	if (target->family == OFFPACK_FAMILY_NONE)
		return "unknown-unknown-unknown";
	return target->family == OFFPACK_FAMILY_CPU ? target->platform : target->triple;
}

static const char *copy(struct offpack_arena *arena, const char *text)
{
	return offpack_arena_text(arena, offpack_span_of_text(text));
}

enum offpack_status offpack_entry_set_target(struct offpack_entry *entry, const char *spelling,
					     struct offpack_arena *arena, struct offpack_error *err)
{
	struct offpack_target target;
	const bool parsed = offpack_target_parse(spelling, &target, NULL) == OFFPACK_OK;
	const bool has_own_triple =
		parsed && strchr(target.triple, '-') && strcmp(target.triple, usual_triple(&target)) != 0;
	const char *name = !*spelling ? "unknown" : copy(arena, parsed ? target.name : spelling);
	const char *triple = has_own_triple ? copy(arena, target.triple) : "";
	OFFPACK_NEED(name && triple, err);
	entry->target = name;
	entry->triple = triple;
	if (target.kind)
		entry->kind = target.kind;
	return OFFPACK_OK;
}

enum offpack_status offpack_check_target(const char *spelling, const struct offpack_reporter *reporter,
					 struct offpack_error *err)
{
	struct offpack_target target;
	struct offpack_error hint = {0};
	OFFPACK_TRY(offpack_target_parse(spelling, &target, err));
	if (offpack_append_target_hint(&hint, spelling))
		offpack_warn(reporter, "unknown target '%s' is taken as written%s", spelling, hint.text);

	const struct offpack_amd_processor *amd = offpack_find_amd_processor(target.processor);
	for (int i = 0; amd && i < OFFPACK_FEATURE_COUNT; i++)
		if (target.features[i] && !(amd->features & (1 << i)))
			offpack_warn(reporter, "%s has no %s setting; leave it out of '%s'", amd->name,
				     offpack_feature_names[i], spelling);
	return OFFPACK_OK;
}

enum offpack_status offpack_entry_triple(const struct offpack_entry *entry, struct offpack_arena *arena,
					 const char **triple, const char **processor,
					 struct offpack_error *err)
{
	struct offpack_target target;
	OFFPACK_TRY(offpack_target_parse(entry->target, &target, err));
	const char *features = strchr(target.name, ':');
	*triple = entry->triple[0] ? entry->triple : copy(arena, usual_triple(&target));
	/* Only a fatbin tells PTX from a cubin by its target. Elsewhere both are sm_80. */
	if (target.family == OFFPACK_FAMILY_NVIDIA && target.number)
		*processor = offpack_arena_printf(arena, "sm%s", strchr(target.name, '_'));
	else if (target.family == OFFPACK_FAMILY_AMD_SPIRV)
		*processor = "amdgcnspirv";
	else
		*processor = offpack_arena_printf(arena, "%s%s", target.processor, features ? features : "");
	OFFPACK_NEED(*triple && *processor, err);
	return OFFPACK_OK;
}

const char *offpack_usual_kind(const struct offpack_entry *entry)
{
	struct offpack_target target;
	if (offpack_target_parse(entry->target, &target, NULL) != OFFPACK_OK)
		return "openmp";
	switch (target.family) {
	case OFFPACK_FAMILY_NVIDIA:
		return "cuda";
	case OFFPACK_FAMILY_AMD:
	case OFFPACK_FAMILY_AMD_SPIRV:
		return "hip";
	case OFFPACK_FAMILY_SPIRV:
	case OFFPACK_FAMILY_INTEL_GPU:
	case OFFPACK_FAMILY_INTEL_CPU:
	case OFFPACK_FAMILY_FPGA:
		return "sycl";
	default:
		return "openmp";
	}
}

const char *offpack_exact_target(const struct offpack_entry *entry, struct offpack_arena *arena)
{
	if (strcmp(entry->type, "ptx") != 0 || strncmp(entry->target, "sm_", strlen("sm_")) != 0)
		return entry->target;
	return offpack_arena_printf(arena, "compute%s", strchr(entry->target, '_'));
}
