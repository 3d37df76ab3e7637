#include "tools/cli/arguments.h"
#include "tools/commands/commands.h"
#include "tools/packaging/reference.h"

static void add_options(struct offpack_rope *out, const struct cli_option *option)
{
	for (; option && option->name; option++)
		offpack_rope_printf(out, " --%s", option->name);
}

void reference_completion(struct offpack_rope *out)
{
	offpack_rope_text(out, "# " REFERENCE_NOTICE "\n_offpack()\n{\n\tlocal words='' commands='");
	for (const struct cli_command *const *command = cli_commands; *command; command++)
		offpack_rope_printf(out, " %s", (*command)->name);
	offpack_rope_text(out, "'\n\tcase ${COMP_WORDS[1]} in\n");
	for (const struct cli_command *const *command = cli_commands; *command; command++) {
		offpack_rope_printf(out, "\t%s) words='", (*command)->name);
		add_options(out, (*command)->options);
		add_options(out, cli_common_options);
		offpack_rope_text(out, "' ;;\n");
	}
	offpack_rope_text(
		out, "\tesac\n"
		     "\tif ((COMP_CWORD == 1)); then\n"
		     "\t\twords=\"$commands help --help --version\"\n"
		     "\telif [[ ${COMP_WORDS[1]} == help ]]; then\n"
		     "\t\twords=$commands\n"
		     "\telif [[ ${COMP_WORDS[COMP_CWORD]} != -* ]]; then\n"
		     "\t\twords= # the shell offers file names\n"
		     "\tfi\n"
		     "\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"${COMP_WORDS[COMP_CWORD]}\")\n"
		     "}\n"
		     "complete -o default -F _offpack offpack\n");
}
