#include "format/foreign/facts.h"
#include "format/target/entry_target.h"
#include "tools/cli/demangle.h"
#include "tools/commands/describe.h"
#include "tools/commands/diff.h"
#include "tools/commands/survey.h"

struct reading {
	struct diff_facts *facts;
	diff_images *images;
	struct offpack_arena *scratch;
};

/* `identity` tells facts apart, since `text` may be cut short. */
static bool add_fact(struct reading *reading, struct diff_image *image, struct offpack_span identity,
		     const char *text)
{
	struct diff_facts *facts = reading->facts;
	uint64_t *number = offpack_table_find(&facts->numbers, identity);
	if (!number) {
		const char *key = offpack_arena_text(facts->arena, identity);
		const char *copy = offpack_arena_text(facts->arena, offpack_span_of_text(text));
		if (!key || !copy || !OFFPACK_PUSH(facts->arena, &facts->texts, copy))
			return false;
		number = offpack_table_insert(&facts->numbers, offpack_span_of(key, identity.size),
					      facts->arena);
		if (!number)
			return false;
		*number = facts->texts.count;
	}
	return OFFPACK_PUSH(facts->arena, &image->facts, (size_t)*number - 1);
}

static bool add_named(struct reading *reading, struct diff_image *image, const char *sort, const char *name)
{
	const char *readable = cli_demangle(name, reading->scratch);
	const char *identity = offpack_arena_printf(reading->scratch, "%s %s", sort, name);
	const char *text = readable ? offpack_arena_printf(reading->scratch, "%s %s", sort, readable) : NULL;
	return identity && text && add_fact(reading, image, offpack_span_of_text(identity), text);
}

static bool add_property(struct reading *reading, struct diff_image *image, const char *set,
			 const struct offpack_pair *pair)
{
	struct offpack_rope rope = {.arena = reading->scratch};
	struct offpack_span identity = {0};
	offpack_rope_printf(&rope, "%d%s", (int)pair->type, set);
	offpack_rope_zeros(&rope, 1);
	offpack_rope_text(&rope, pair->key);
	offpack_rope_zeros(&rope, 1);
	offpack_rope_borrow(&rope, pair->value, NULL);
	const char *property = describe_property(set, pair, reading->scratch);
	const char *text = property ? offpack_arena_printf(reading->scratch, "property %s", property) : NULL;
	return text && !offpack_rope_flatten(&rope, &identity, NULL) &&
	       add_fact(reading, image, identity, text);
}

static bool add_facts(struct reading *reading, struct diff_image *image, const struct offpack_entry *entry)
{
	for (size_t i = 0; i < entry->kernels.count; i++)
		if (!add_named(reading, image, "kernel", entry->kernels.items[i]))
			return false;
	image->first_kernel = image->facts.count ? image->facts.items[0] + 1 : 0;

	struct offpack_requirements sizes = entry->requirements;
	sizes.aspects.count = 0;
	const char *text = describe_requirements(&sizes, reading->scratch);
	if (!text || !add_named(reading, image, "kind", entry->kind) ||
	    (*text && !add_named(reading, image, "requires", text)))
		return false;
	for (size_t i = 0; i < entry->requirements.aspects.count; i++)
		if (!add_named(reading, image, "requires", entry->requirements.aspects.items[i]))
			return false;

	for (size_t i = 0; i < entry->sets.count; i++) {
		const struct offpack_set *set = &entry->sets.items[i];
		if (offpack_is_fact_set(set->name))
			continue;
		for (size_t j = 0; j < set->pairs.count; j++)
			if (!add_property(reading, image, set->name, &set->pairs.items[j]))
				return false;
	}
	return true;
}

static enum offpack_status remember(void *user, const struct offpack_found *found, struct offpack_error *err)
{
	struct reading *reading = user;
	struct offpack_arena *arena = reading->facts->arena;
	reading->scratch = found->arena;
	const char *member =
		found->member ? offpack_arena_text(arena, offpack_span_of_text(found->member)) : NULL;
	OFFPACK_NEED(member || !found->member, err);
	for (size_t i = 0; i < found->contents->entries.count; i++) {
		const struct offpack_entry *entry = &found->contents->entries.items[i];
		if (offpack_entry_is_host(entry) && !entry->payload.size)
			continue; /* the placeholder of a clang bundle */
		const char *target = offpack_exact_target(entry, found->arena);
		OFFPACK_NEED(target, err);
		struct diff_image image = {
			.index = found->first_index + i,
			.member = member,
			.kind = offpack_arena_printf(arena, "%s", entry->kind),
			.code = offpack_arena_printf(arena, "%s %s", entry->type, target),
			.size = entry->payload.size,
		};
		OFFPACK_TRY(offpack_within_image(offpack_payload_hash(&entry->payload, image.hash, err),
						 found, i, err));
		OFFPACK_TRY(survey_kernels(found, i, err));
		OFFPACK_NEED(image.kind && image.code && add_facts(reading, &image, entry), err);
		OFFPACK_NEED(OFFPACK_PUSH(arena, reading->images, image), err);
	}
	return OFFPACK_OK;
}

enum offpack_status diff_read(struct cli *cli, const char *path, bool deep, struct diff_facts *facts,
			      diff_images *images, struct offpack_error *err)
{
	struct reading reading = {facts, images, NULL};
	struct survey survey = {
		.cli = cli, .deep = deep, .exact_types = true, .visit = remember, .user = &reading};
	survey_path(&survey, path);
	return survey_result(&survey, err);
}
