#include "tools/personalities/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/target/suggest.h"
#include "tools/cli/response_file.h"

static const struct cli_option common_options[] = {
	{LLVM_OPTION_HELP, 0, "help", NULL, "show this help"},
	{LLVM_OPTION_HELP, 0, "h", NULL, NULL},
	{LLVM_OPTION_HELP, 0, "help-hidden", NULL, NULL},
	{LLVM_OPTION_HELP, 0, "help-list", NULL, NULL},
	{LLVM_OPTION_HELP, 0, "help-list-hidden", NULL, NULL},
	{LLVM_OPTION_VERSION, 0, "version", NULL, "show the version"},
	{0},
};

/* A flag's value is one of these, by its place: even for false, odd for true. */
static const char *const truth_values[] = {"false", "true", "0", "1", "False", "True", "FALSE", "TRUE", NULL};

static const struct cli_option *find_in(const struct cli_option *table, const char *name,
					struct offpack_suggestions *suggestions)
{
	for (; table->name; table++) {
		if (strcmp(table->name, name) == 0)
			return table;
		if (suggestions)
			offpack_suggest(suggestions, table->name);
	}
	return NULL;
}

static const struct cli_option *find_option(const struct cli_option *const *tables, const char *name,
					    struct offpack_suggestions *suggestions)
{
	const struct cli_option *option = find_in(common_options, name, suggestions);
	for (; !option && *tables; tables++)
		option = find_in(*tables, name, suggestions);
	return option;
}

static enum offpack_status unknown_option(const struct cli_option *const *tables, const char *name,
					  struct offpack_error *err)
{
	struct offpack_suggestions suggestions = {.typed = name};
	find_option(tables, name, &suggestions);
	offpack_error_set(err, OFFPACK_INVALID, 0, "unknown option '-%s' (see -help)", name);
	offpack_append_suggestions(err, &suggestions);
	return OFFPACK_INVALID;
}

/* Reads the option at words[*at], and moves past its value if that is a word of its own. */
static enum offpack_status read_option(const struct cli_option *const *tables, const offpack_names *words,
				       size_t *at, struct offpack_arena *arena, struct cli_argument *argument,
				       struct offpack_error *err)
{
	const char *word = words->items[*at];
	word += word[1] == '-' ? 2 : 1;
	const size_t length = strcspn(word, "=");
	const char *name = offpack_arena_text(arena, offpack_span_of(word, length));
	OFFPACK_NEED(name, err);
	const struct cli_option *option = find_option(tables, name, NULL);
	if (!option)
		return unknown_option(tables, name, err);

	*argument = (struct cli_argument){option->id, option->name, word[length] ? word + length + 1 : NULL};
	if (!option->value) {
		size_t truth = 1;
		if (argument->value && *argument->value)
			OFFPACK_TRY(offpack_within(
				llvm_choose("value", argument->value, truth_values, &truth, err), err, "-%s",
				name));
		argument->value = truth_values[truth % 2];
	} else if (!argument->value) {
		if (++*at == words->count)
			return cli_usage(err, "-%s needs a value: -%s=%s", name, name, option->value);
		argument->value = words->items[*at];
	}
	return OFFPACK_OK;
}

enum offpack_status llvm_parse_arguments(struct cli *cli, const struct cli_option *const *tables, int argc,
					 char **argv, struct offpack_error *err)
{
	offpack_names words = {0};
	OFFPACK_TRY(cli_expand_arguments(argc, argv, cli->arena, &words, err));
	bool options_ended = false;
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		struct cli_argument argument = {CLI_OPERAND, "", word};
		if (!options_ended && strcmp(word, "--") == 0) {
			options_ended = true;
			continue;
		}
		if (!options_ended && word[0] == '-' && word[1])
			OFFPACK_TRY(read_option(tables, &words, &i, cli->arena, &argument, err));
		else
			OFFPACK_NEED(OFFPACK_PUSH(cli->arena, &cli->operands, word), err);
		OFFPACK_NEED(OFFPACK_PUSH(cli->arena, &cli->arguments, argument), err);
	}
	return OFFPACK_OK;
}

static void print_table(const struct cli_option *option)
{
	enum { HELP_COLUMN = 32 };
	for (; option->name; option++) {
		if (!option->help)
			continue;
		int width = printf("  -%s%s%s", option->name, option->value ? "=" : "",
				   option->value ? option->value : "");
		if (width > HELP_COLUMN - 2) {
			putchar('\n');
			width = 0;
		}
		printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
	}
}

void llvm_print_options(const struct cli_option *const *tables)
{
	for (; *tables; tables++)
		print_table(*tables);
	print_table(common_options);
}

bool llvm_flag(const struct cli *cli, int id, bool unset)
{
	const char *value = cli_value(cli, id);
	return value ? strcmp(value, "true") == 0 : unset;
}

bool llvm_parse_integer(const char *text, int64_t min, int64_t max, int64_t *number)
{
	char *end = NULL;
	const long long value = strtoll(text, &end, 0);
	if (end == text || *end || value < min || value > max)
		return false;
	*number = value;
	return true;
}

enum offpack_status llvm_integer(const struct cli *cli, int id, int64_t min, int64_t max, int64_t *number,
				 struct offpack_error *err)
{
	for (size_t i = 0; i < cli->arguments.count; i++) {
		const struct cli_argument *argument = &cli->arguments.items[i];
		if (argument->id == id && !llvm_parse_integer(argument->value, min, max, number))
			return cli_usage(err, "-%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
					 argument->name, min, max, argument->value);
	}
	return OFFPACK_OK;
}

enum offpack_status llvm_values(const struct cli *cli, int id, bool split, offpack_names *values,
				struct offpack_error *err)
{
	for (size_t i = 0; i < cli->arguments.count; i++) {
		const struct cli_argument *argument = &cli->arguments.items[i];
		if (argument->id != id)
			continue;
		if (split)
			OFFPACK_TRY(cli_split(argument->value, cli->arena, values, err));
		else
			OFFPACK_NEED(OFFPACK_PUSH(cli->arena, values, argument->value), err);
	}
	return OFFPACK_OK;
}

enum offpack_status llvm_choose(const char *what, const char *value, const char *const *choices,
				size_t *index, struct offpack_error *err)
{
	for (size_t i = 0; choices[i]; i++) {
		if (strcmp(choices[i], value) == 0) {
			*index = i;
			return OFFPACK_OK;
		}
	}
	struct offpack_suggestions suggestions = {.typed = value};
	offpack_error_set(err, OFFPACK_INVALID, 0, "unknown %s '%s' (known:", what, value);
	for (size_t i = 0; choices[i]; i++) {
		offpack_error_append(err, " %s%s", choices[i], choices[i + 1] ? "," : ")");
		offpack_suggest(&suggestions, choices[i]);
	}
	offpack_append_suggestions(err, &suggestions);
	return OFFPACK_INVALID;
}
