#include <inttypes.h>
#include <stdlib.h>

#include "tools/cli/json.h"
#include "tools/cli/table.h"
#include "tools/commands/dump.h"

#define FULL_BAR "##############################"

static const struct cli_column columns[] = {
	{"TARGET", false, 0}, {"IMAGES", true, 0}, {"SIZE", true, 0},
	{"STORED", true, 0},  {"SHARE", true, 0},  {"", false, 0},
};

static struct dump_total *total_of(struct dump_summary *summary, const char *target)
{
	const uint64_t *known = offpack_table_find(&summary->positions, offpack_span_of_text(target));
	if (known)
		return &summary->totals.items[*known - 1];
	const char *copy = offpack_arena_text(summary->arena, offpack_span_of_text(target));
	if (!copy || !OFFPACK_PUSH(summary->arena, &summary->totals, (struct dump_total){.target = copy}))
		return NULL;
	uint64_t *position =
		offpack_table_insert(&summary->positions, offpack_span_of_text(copy), summary->arena);
	if (!position)
		return NULL;
	*position = summary->totals.count;
	return &summary->totals.items[*position - 1];
}

enum offpack_status dump_summary_add(struct dump_summary *summary, const struct offpack_found *found,
				     struct offpack_error *err)
{
	struct offpack_table counted = {0}; /* equal images may be stored once */
	for (size_t i = 0; i < found->contents->entries.count; i++) {
		const struct offpack_entry *entry = &found->contents->entries.items[i];
		const struct offpack_span *stored = &entry->payload.stored;
		if (offpack_entry_is_host(entry))
			continue;
		struct dump_total *total = total_of(summary, entry->target);
		uint64_t *uses =
			offpack_table_insert(&counted, offpack_span_of(stored, sizeof *stored), found->arena);
		OFFPACK_NEED(total && uses, err);
		total->images++;
		total->size += entry->payload.size;
		total->stored_size += (*uses)++ ? 0 : stored->size;
		total->shares_stream |= entry->payload.stream != NULL;
	}
	return OFFPACK_OK;
}

static int largest_first(const void *left, const void *right)
{
	const struct dump_total *a = left;
	const struct dump_total *b = right;
	return a->size == b->size ? strcmp(a->target, b->target) : a->size < b->size ? 1 : -1;
}

static void write_json(const struct dump_total *total)
{
	struct cli_json json = {.stream = stdout};
	cli_json_begin_object(&json, NULL);
	cli_json_string(&json, "target", total->target);
	cli_json_number(&json, "images", total->images);
	cli_json_number(&json, "size", total->size);
	if (total->shares_stream)
		cli_json_null(&json, "stored_size");
	else
		cli_json_number(&json, "stored_size", total->stored_size);
	cli_json_end_object(&json);
}

static void add_figures(struct cli_table *table, const struct dump_total *total, enum cli_style style)
{
	cli_table_cell(table, style == CLI_PLAIN ? CLI_CYAN : style, "%s", total->target);
	cli_table_cell(table, style, "%" PRIu64, total->images);
	cli_table_cell(table, style, "%s", cli_size(total->size).text);
	cli_table_cell(table, style, "%s", total->shares_stream ? "" : cli_size(total->stored_size).text);
}

static double share(uint64_t part, uint64_t whole)
{
	return part < whole ? (double)part / (double)whole : whole != 0;
}

static enum offpack_status print_chart(const struct dump_summary *summary, struct offpack_error *err)
{
	const struct dump_total *totals = summary->totals.items;
	struct dump_total all = {.target = "total"};
	for (size_t i = 0; i < summary->totals.count; i++) {
		all.images += totals[i].images;
		all.size += totals[i].size;
		all.stored_size += totals[i].stored_size;
		all.shares_stream |= totals[i].shares_stream;
	}
	struct cli_table table = {
		.arena = summary->arena, .columns = columns, .column_count = OFFPACK_COUNT(columns)};
	for (size_t i = 0; i < summary->totals.count; i++) {
		const int length = 1 + (int)(share(totals[i].size, totals[0].size) * (sizeof FULL_BAR - 2));
		add_figures(&table, &totals[i], CLI_PLAIN);
		cli_table_cell(&table, CLI_PLAIN, "%.1f%%", 100 * share(totals[i].size, all.size));
		cli_table_cell(&table, CLI_GREEN, "%.*s", length, FULL_BAR);
	}
	add_figures(&table, &all, CLI_BOLD);
	cli_table_cell(&table, CLI_PLAIN, "%s", "");
	cli_table_cell(&table, CLI_PLAIN, "%s", "");
	return cli_table_print(&table, err);
}

enum offpack_status dump_summary_print(struct dump_summary *summary, bool json, struct offpack_error *err)
{
	qsort(summary->totals.items, summary->totals.count, sizeof(struct dump_total), largest_first);
	if (!json)
		return print_chart(summary, err);
	for (size_t i = 0; i < summary->totals.count; i++)
		write_json(&summary->totals.items[i]);
	return OFFPACK_OK;
}
