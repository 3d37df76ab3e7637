#include "tools/cli/arguments.h"
#include "tools/commands/commands.h"
#include "tools/packaging/reference.h"

static void add_text(struct offpack_rope *out, const char *text)
{
	for (; *text; text++)
		offpack_rope_printf(out, "%s%c", strchr("\\*<|", *text) ? "\\" : "", *text);
}

static void add_options(struct offpack_rope *out, const struct cli_option *option)
{
	if (option && option->name)
		offpack_rope_text(out, "\n| Option | Meaning |\n|---|---|\n");
	for (; option && option->name; option++) {
		offpack_rope_text(out, "| ");
		if (option->letter)
			offpack_rope_printf(out, "`-%c`, ", option->letter);
		offpack_rope_printf(out, "`--%s%s", option->name, option->value ? " " : "");
		for (const char *value = option->value; value && *value; value++)
			offpack_rope_printf(out, "%s%c", *value == '|' ? "\\" : "", *value);
		offpack_rope_text(out, "` | ");
		add_text(out, option->help);
		offpack_rope_text(out, " |\n");
	}
}

static void add_line(struct offpack_rope *out, const char *text)
{
	offpack_rope_printf(out, "%s%s", text, *text && text[strlen(text) - 1] == '\n' ? "" : "\n");
}

static void add_command(struct offpack_rope *out, const struct cli_command *command)
{
	offpack_rope_printf(out, "\n## %s\n\n```text\noffpack %s %s\n```\n\n", command->name, command->name,
			    command->usage);
	add_text(out, command->description);
	offpack_rope_text(out, "\n");
	add_options(out, command->options);
	offpack_rope_text(out, "\n```console\n");
	add_line(out, command->examples);
	offpack_rope_text(out, "```\n");
}

void reference_markdown(struct offpack_rope *out)
{
	offpack_rope_text(out, "<!-- " REFERENCE_NOTICE " -->\n# Commands\n\n| Command | Job |\n|---|---|\n");
	for (const struct cli_command *const *command = cli_commands; *command; command++)
		offpack_rope_printf(out, "| [%s](#%s) | %s |\n", (*command)->name, (*command)->name,
				    (*command)->summary);
	offpack_rope_text(out, "\n" REFERENCE_CONVENTIONS "\n\nEvery command takes these options:\n");
	add_options(out, cli_common_options);
	for (const struct cli_command *const *command = cli_commands; *command; command++)
		add_command(out, *command);
}
