#include "tools/commands/diff.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/cli/demangle.h"
#include "tools/cli/table.h"
#include "tools/commands/commands.h"
#include "tools/commands/survey.h"

enum { OPTION_DEMANGLE = 1, OPTION_DEEP };

/* Why two images of one type and target are taken for the same. All but the last need one kind too. */
enum likeness {
	SAME_MEMBER_AND_BYTES,
	SAME_BYTES,
	SAME_FIRST_KERNEL,
	SAME_MEMBER,
	SAME_KIND,
	SAME_BYTES_OF_ANY_KIND, /* a format may force a kind on an image */
	LIKENESS_COUNT
};

struct diff {
	struct diff_facts facts;
	diff_images old;
	diff_images new;
	size_t *marks; /* for each fact, the last round that saw it */
	size_t round;
	size_t changed, removed, added;
};

static enum offpack_status key_of(const struct diff_image *image, enum likeness likeness,
				  struct offpack_arena *arena, struct offpack_span *key,
				  struct offpack_error *err)
{
	struct offpack_span hash = offpack_span_of(image->hash, sizeof image->hash);
	const bool by_bytes = likeness == SAME_MEMBER_AND_BYTES || likeness == SAME_BYTES ||
			      likeness == SAME_BYTES_OF_ANY_KIND;
	const bool by_member =
		image->member && (likeness == SAME_MEMBER_AND_BYTES || likeness == SAME_MEMBER);
	const char *text = offpack_arena_printf(arena, "%s %s %" PRIx64 " %" PRIx64 " %zu %s",
						likeness == SAME_BYTES_OF_ANY_KIND ? "" : image->kind,
						image->code, by_bytes ? offpack_read_le(hash.data, 8) : 0,
						by_bytes ? offpack_read_le(hash.data + 8, 8) : 0,
						likeness == SAME_FIRST_KERNEL ? image->first_kernel : 0,
						by_member ? image->member : "");
	OFFPACK_NEED(text, err);
	*key = offpack_span_of_text(text);
	return OFFPACK_OK;
}

static bool can_pair(const struct diff_image *image, enum likeness likeness)
{
	return !image->partner && (likeness != SAME_FIRST_KERNEL || image->first_kernel);
}

/* Pairs alike images in file order. Those of the new file wait in one queue for each key. */
static enum offpack_status pair_up(struct diff *diff, enum likeness likeness, struct offpack_error *err)
{
	struct offpack_arena *arena = diff->facts.arena;
	struct offpack_table heads = {0};
	uint64_t *next = OFFPACK_NEW_ARRAY(arena, uint64_t, diff->new.count); /* positions, plus one */
	struct offpack_span key = {0};
	OFFPACK_NEED(next, err);
	for (size_t i = diff->new.count; i-- > 0;) {
		if (!can_pair(&diff->new.items[i], likeness))
			continue;
		OFFPACK_TRY(key_of(&diff->new.items[i], likeness, arena, &key, err));
		uint64_t *head = offpack_table_insert(&heads, key, arena);
		OFFPACK_NEED(head, err);
		next[i] = *head;
		*head = i + 1;
	}
	for (size_t i = 0; i < diff->old.count; i++) {
		struct diff_image *old = &diff->old.items[i];
		if (!can_pair(old, likeness))
			continue;
		OFFPACK_TRY(key_of(old, likeness, arena, &key, err));
		uint64_t *head = offpack_table_find(&heads, key);
		if (!head || !*head)
			continue;
		struct diff_image *new = &diff->new.items[*head - 1];
		*head = next[*head - 1];
		old->partner = new;
		new->partner = old;
	}
	return OFFPACK_OK;
}

/* Counts the facts of `image` that its partner lacks, and prints them after `sign` unless that is NULL. */
static size_t own_facts(struct diff *diff, const struct diff_image *image, const char *sign,
			enum cli_style style)
{
	size_t count = 0;
	diff->round++;
	for (size_t i = 0; i < image->partner->facts.count; i++)
		diff->marks[image->partner->facts.items[i]] = diff->round;
	for (size_t i = 0; i < image->facts.count; i++) {
		const size_t fact = image->facts.items[i];
		if (diff->marks[fact] == diff->round)
			continue;
		count++;
		if (sign) {
			cli_print(style, sign);
			cli_print(style, diff->facts.texts.items[fact]);
			putchar('\n');
		}
	}
	return count;
}

static void print_image(const struct diff_image *image, const char *sign, enum cli_style style)
{
	cli_print(style, sign);
	printf(" image %zu", image->index);
	if (image->partner && image->partner->index != image->index)
		printf(" -> %zu", image->partner->index);
	if (image->member) {
		fputs(" in ", stdout);
		cli_print(CLI_PLAIN, image->member);
	}
	fputs(": ", stdout);
	cli_print(style, image->kind);
	putchar(' ');
	cli_print(style, image->code);
	if (!image->partner)
		printf(", %s", cli_size(image->size).text);
	putchar('\n');
}

static void compare(struct diff *diff, const struct diff_image *old)
{
	const struct diff_image *new = old->partner;
	const bool same_bytes = memcmp(old->hash, new->hash, sizeof old->hash) == 0;
	if (same_bytes && !own_facts(diff, old, NULL, CLI_PLAIN) && !own_facts(diff, new, NULL, CLI_PLAIN))
		return;
	diff->changed++;
	print_image(old, "~", CLI_YELLOW);
	if (!same_bytes)
		printf("    bytes differ: %s -> %s (%+" PRId64 " B)\n", cli_size(old->size).text,
		       cli_size(new->size).text, (int64_t)(new->size - old->size));
	own_facts(diff, old, "    - ", CLI_RED);
	own_facts(diff, new, "    + ", CLI_GREEN);
}

static enum offpack_status report(struct diff *diff, struct offpack_error *err)
{
	diff->marks = OFFPACK_NEW_ARRAY(diff->facts.arena, size_t, diff->facts.texts.count);
	OFFPACK_NEED(diff->marks, err);
	for (size_t i = 0; i < diff->old.count; i++) {
		if (diff->old.items[i].partner) {
			compare(diff, &diff->old.items[i]);
		} else {
			diff->removed++;
			print_image(&diff->old.items[i], "-", CLI_RED);
		}
	}
	for (size_t i = 0; i < diff->new.count; i++) {
		if (!diff->new.items[i].partner) {
			diff->added++;
			print_image(&diff->new.items[i], "+", CLI_GREEN);
		}
	}
	if (!diff->changed && !diff->removed && !diff->added)
		return OFFPACK_OK;
	printf("%zu changed, %zu removed, %zu added, %zu the same\n", diff->changed, diff->removed,
	       diff->added, diff->old.count - diff->changed - diff->removed);
	return offpack_fail(err, OFFPACK_NOT_FOUND, "%s", "");
}

static enum offpack_status run(struct cli *cli, struct offpack_error *err)
{
	if (cli->operands.count != 2)
		return cli_usage(err, "name two files");
	if (cli_has(cli, OPTION_DEMANGLE))
		OFFPACK_TRY(cli_load_demangler(err));
	const char *const *paths = cli->operands.items;
	const bool deep = cli_has(cli, OPTION_DEEP);
	struct diff diff = {.facts = {.arena = cli->arena}};
	OFFPACK_TRY(diff_read(cli, paths[0], deep, &diff.facts, &diff.old, err));
	OFFPACK_TRY(diff_read(cli, paths[1], deep, &diff.facts, &diff.new, err));
	if (!diff.old.count && !diff.new.count)
		return offpack_fail(err, OFFPACK_NOT_FOUND, "no device images in %s or %s", paths[0],
				    paths[1]);
	for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
		OFFPACK_TRY(pair_up(&diff, likeness, err));
	return report(&diff, err);
}

const struct cli_command cli_diff_command = {
	.name = "diff",
	.summary = "show which images, kernels and properties differ between two files",
	.usage = "OLD NEW [--demangle] [--deep]",
	.description = "Pairs the images of two files by kind, type and target, then compares their\n"
		       "bytes, kernels, requirements and properties. Format, compression and order do\n"
		       "not count. An image is marked '-' if only OLD has it, '+' if only NEW has it,\n"
		       "and '~' if it changed.\n"
		       "\n"
		       "Exits with 0 if the images are the same, and with 1 if they differ or neither\n"
		       "file has any.",
	.examples = "offpack diff old/libkernels.so new/libkernels.so",
	.options =
		(const struct cli_option[]){
			{OPTION_DEMANGLE, 'C', "demangle", NULL, "show kernels by their C++ names"},
			{OPTION_DEEP, 0, "deep", NULL, SURVEY_DEEP_HELP},
			{0},
		},
	.run = run,
};
