#include "tools/commands/select_report.h"

#include "format/core/table.h"
#include "format/target/target.h"
#include "tools/cli/json.h"
#include "tools/cli/table.h"

enum { MAX_COVERED_KERNELS_SHOWN = 4 };

/* Kernels that lie in the same images get the same answer, so the text gives it once. */
struct group {
	offpack_names kernels;
	enum offpack_coverage coverage;
	const char *outcome;
	struct cli_table table;
};

struct report {
	const struct select_pool *pool;
	const struct offpack_query *device;
	bool json;
	struct select_tally *tally;
	OFFPACK_LIST(struct group) groups;
	struct offpack_table group_numbers; /* from a list of entries to its group, counted from 1 */
	struct offpack_arena arena;
};

static const struct offpack_entry *entry_at(const struct report *report, size_t entry)
{
	return &report->pool->contents.entries.items[entry];
}

static bool is_portable_spirv(const struct offpack_entry *entry)
{
	struct offpack_target target;
	return offpack_target_parse(entry->target, &target, NULL) == OFFPACK_OK &&
	       target.family == OFFPACK_FAMILY_SPIRV;
}

/* DPC++ picks by target alone, ahead-of-time code first, and checks requirements only afterwards. */
static const char *runtime_note(const struct report *report, const struct offpack_answer *answer)
{
	if (answer->status != OFFPACK_OK)
		return NULL;
	const struct offpack_entry *chosen = entry_at(report, answer->chosen);
	if (strcmp(chosen->type, "ltoir") == 0)
		return "the CUDA driver does not load LTO-IR; the program has to link it with nvJitLink";
	const char *note = NULL;
	for (size_t i = 0; i < answer->candidates.count; i++) {
		const struct offpack_candidate *candidate = &answer->candidates.items[i];
		if (candidate->verdict != OFFPACK_VERDICT_UNMET ||
		    !report->pool->origins.items[candidate->entry].for_dpcpp)
			continue;
		if (is_portable_spirv(entry_at(report, candidate->entry)) == is_portable_spirv(chosen))
			note = "DPC++'s runtime may take the image with the unmet requirement instead, and "
			       "does not fall back";
		else if (is_portable_spirv(chosen))
			return "DPC++'s runtime takes the ahead-of-time image instead, fails on its "
			       "requirement, and does not fall back";
	}
	return note;
}

/* ---- JSON ---- */

static const char *status_name(enum offpack_status status)
{
	if (status == OFFPACK_OK)
		return "ok";
	if (status == OFFPACK_UNKNOWN_KERNEL)
		return "unknown_kernel";
	return status == OFFPACK_UNMET ? "unmet" : "no_image";
}

static void json_number_or_null(struct cli_json *json, const char *key, const size_t *number)
{
	if (number)
		cli_json_number(json, key, *number);
	else
		cli_json_null(json, key);
}

static void json_origin(struct cli_json *json, const struct select_origin *origin)
{
	cli_json_string(json, "file", origin ? origin->file : NULL);
	cli_json_string(json, "member", origin ? origin->member : NULL);
	json_number_or_null(json, "container", origin ? &origin->container : NULL);
}

static void json_image(struct cli_json *json, const struct report *report, const size_t *entry)
{
	json_number_or_null(json, "index", entry ? &report->pool->origins.items[*entry].index : NULL);
	cli_json_string(json, "kind", entry ? entry_at(report, *entry)->kind : NULL);
	cli_json_string(json, "type", entry ? entry_at(report, *entry)->type : NULL);
	cli_json_string(json, "target", entry ? entry_at(report, *entry)->target : NULL);
}

static void print_json(const struct report *report, const struct offpack_answer *answer)
{
	static const char *const coverages[] = {"native", "jit", "missing"};
	static const char *const verdicts[] = {"chosen", "outranked", "passed_over", "wrong_target", "unmet"};
	const struct select_origin *origins = report->pool->origins.items;
	const bool found = answer->status == OFFPACK_OK;
	const struct select_origin *first =
		answer->candidates.count ? &origins[answer->candidates.items[0].entry] : NULL;
	struct cli_json json = {.stream = stdout};
	cli_json_begin_object(&json, NULL);
	cli_json_string(&json, "device", report->device->target);
	cli_json_string(&json, "kernel", answer->kernel);
	cli_json_string(&json, "status", status_name(answer->status));
	cli_json_string(&json, "coverage", coverages[answer->coverage]);
	json_origin(&json, found ? &origins[answer->chosen] : first);
	json_image(&json, report, found ? &answer->chosen : NULL);
	cli_json_names(&json, "depends_on", &answer->depends_on);
	cli_json_string(&json, "message", found ? NULL : answer->message);
	cli_json_string(&json, "note", runtime_note(report, answer));
	cli_json_begin_array(&json, "candidates");
	for (size_t i = 0; i < answer->candidates.count; i++) {
		const struct offpack_candidate *candidate = &answer->candidates.items[i];
		cli_json_begin_object(&json, NULL);
		json_origin(&json, &origins[candidate->entry]);
		json_image(&json, report, &candidate->entry);
		cli_json_string(&json, "verdict", verdicts[candidate->verdict]);
		cli_json_string(&json, "reason", candidate->reason);
		cli_json_end_object(&json);
	}
	cli_json_end_array(&json);
	cli_json_end_object(&json);
}

/* ---- Text ---- */

static void tabulate(const struct report *report, const struct offpack_answer *answer,
		     struct cli_table *table)
{
	for (size_t i = 0; i < answer->candidates.count; i++) {
		const struct offpack_candidate *candidate = &answer->candidates.items[i];
		const struct select_origin *origin = &report->pool->origins.items[candidate->entry];
		const bool chosen = candidate->verdict == OFFPACK_VERDICT_CHOSEN;
		const enum cli_style style = chosen ? CLI_PLAIN : CLI_DIM;
		cli_table_cell(table, style, "%s", chosen ? "chosen" : "lost");
		cli_table_cell(table, style, "%s", report->pool->title ? "" : origin->file);
		cli_table_cell(table, style, "image %zu", origin->index);
		cli_table_cell(table, style, "%s", entry_at(report, candidate->entry)->target);
		cli_table_cell(table, style, "%s", entry_at(report, candidate->entry)->type);
		cli_table_cell(table, style, "%s", candidate->reason);
	}
	for (size_t i = 0; i < answer->depends_on.count; i++)
		cli_table_note(table, CLI_YELLOW, "depends on the device having %s",
			       answer->depends_on.items[i]);
	if (runtime_note(report, answer))
		cli_table_note(table, CLI_YELLOW, "note: %s", runtime_note(report, answer));
}

static enum offpack_status add_group(struct report *report, const struct offpack_answer *answer,
				     struct offpack_error *err)
{
	static const struct cli_column columns[6] = {{0}};
	struct group group = {
		.coverage = answer->coverage,
		.table = {.arena = &report->arena,
			  .columns = columns,
			  .column_count = OFFPACK_COUNT(columns),
			  .indent = 4},
	};
	group.outcome = answer->status ? offpack_arena_printf(&report->arena, "%s", answer->message)
				       : entry_at(report, answer->chosen)->target;
	tabulate(report, answer, &group.table);
	OFFPACK_NEED(group.outcome && OFFPACK_PUSH(&report->arena, &report->groups, group), err);
	return OFFPACK_OK;
}

static enum offpack_status join_group(struct report *report, const struct offpack_answer *answer,
				      struct offpack_error *err)
{
	size_t *entries = OFFPACK_NEW_ARRAY(&report->arena, size_t, answer->candidates.count);
	OFFPACK_NEED(entries, err);
	for (size_t i = 0; i < answer->candidates.count; i++)
		entries[i] = answer->candidates.items[i].entry;
	uint64_t *number = offpack_table_insert(
		&report->group_numbers, offpack_span_of(entries, answer->candidates.count * sizeof *entries),
		&report->arena);
	OFFPACK_NEED(number, err);
	if (!*number) {
		OFFPACK_TRY(add_group(report, answer, err));
		*number = report->groups.count;
	}
	if (!answer->kernel)
		return OFFPACK_OK;
	const char *kernel = offpack_arena_text(&report->arena, offpack_span_of_text(answer->kernel));
	OFFPACK_NEED(kernel &&
			     OFFPACK_PUSH(&report->arena, &report->groups.items[*number - 1].kernels, kernel),
		     err);
	return OFFPACK_OK;
}

/* Every missing kernel is named; of the others a few will do. */
static void print_kernels(const struct group *group)
{
	const size_t count = group->kernels.count;
	const size_t shown = group->coverage == OFFPACK_COVERED_MISSING
				     ? count
				     : (size_t)offpack_min(count, MAX_COVERED_KERNELS_SHOWN);
	for (size_t i = 0; i < shown; i++) {
		printf("    kernel ");
		cli_print(CLI_PLAIN, group->kernels.items[i]);
		putchar('\n');
	}
	if (shown < count)
		printf("    and %zu more kernel%s\n", count - shown, cli_plural(count - shown));
}

static enum offpack_status print_groups(const struct report *report, struct offpack_error *err)
{
	static const char *const words[] = {"native", "JIT only", "missing"};
	static const enum cli_style styles[] = {CLI_GREEN, CLI_YELLOW, CLI_RED};
	if (!report->groups.count)
		return OFFPACK_OK;
	if (report->pool->title) {
		cli_print(CLI_BOLD, report->pool->title);
		if (report->pool->further_containers)
			printf(" and the next %zu", report->pool->further_containers);
		printf(", ");
	}
	printf("device ");
	cli_print(CLI_BOLD, report->device->target);
	putchar('\n');
	for (size_t i = 0; i < report->groups.count; i++) {
		const struct group *group = &report->groups.items[i];
		printf("  ");
		cli_print(styles[group->coverage], words[group->coverage]);
		printf(": ");
		cli_print(CLI_PLAIN, group->outcome);
		putchar('\n');
		print_kernels(group);
		OFFPACK_TRY(cli_table_print(&group->table, err));
	}
	return OFFPACK_OK;
}

/* The library counts images within the pool, but the user's numbers are those of the file. */
static void describe_unmet(const struct report *report, const struct offpack_answer *answer,
			   struct offpack_error *message)
{
	const struct offpack_candidate *unmet = answer->candidates.items;
	while (unmet->verdict != OFFPACK_VERDICT_UNMET)
		unmet++;
	offpack_error_append(message, "requirement unmet on device %s: image %zu (%s) %s",
			     report->device->target, report->pool->origins.items[unmet->entry].index,
			     entry_at(report, unmet->entry)->target, unmet->reason);
	if (answer->kernel)
		offpack_error_append(message, "; it holds kernel '%s'", answer->kernel);
}

static enum offpack_status take_answer(void *user, const struct offpack_answer *given,
				       struct offpack_error *err)
{
	struct report *report = user;
	struct offpack_answer reworded = *given;
	const struct offpack_answer *answer = &reworded;
	struct offpack_error message = {0};
	if (given->status == OFFPACK_UNMET) {
		describe_unmet(report, given, &message);
		reworded.message = message.text;
	}
	if (!report->tally->counts[answer->coverage]++ && answer->status)
		offpack_error_set(&report->tally->first_missing, answer->status, 0, "%s", answer->message);
	if (!report->json)
		return join_group(report, answer, err);
	print_json(report, answer);
	return OFFPACK_OK;
}

enum offpack_status select_report(const struct select_pool *pool, const struct offpack_query *device,
				  bool json, struct select_tally *tally, struct offpack_error *err)
{
	struct report report = {.pool = pool, .device = device, .json = json, .tally = tally};
	enum offpack_status status =
		offpack_visit_answers(&pool->contents, device, take_answer, &report, err);
	if (!status)
		status = print_groups(&report, err);
	offpack_arena_free(&report.arena);
	return status;
}
