#include "tools/commands/dump.h"

#include <stdio.h>

#include "tools/cli/demangle.h"
#include "tools/cli/table.h"
#include "tools/commands/commands.h"
#include "tools/commands/survey.h"

enum { OPTION_JSON = 1, OPTION_KERNELS, OPTION_DEMANGLE, OPTION_VERBOSE, OPTION_SUMMARY, OPTION_DEEP };

struct dump {
	struct survey survey;
	struct dump_view view;
	bool json;
	bool summarizes;
	struct dump_summary summary;
};

static enum offpack_status show(void *user, const struct offpack_found *found, struct offpack_error *err)
{
	struct dump *dump = user;
	if (dump->summarizes)
		return dump_summary_add(&dump->summary, found, err);
	struct offpack_error trouble = {0};
	for (size_t i = 0; dump->view.kernels && i < found->contents->entries.count; i++)
		if (survey_kernels(found, i, &trouble))
			survey_trouble(&dump->survey, &trouble);
	dump->view.path = dump->survey.file->path;
	return (dump->json ? dump_json : dump_text)(&dump->view, found, err);
}

static void show_total(void *user, bool sound)
{
	const struct dump *dump = user;
	const struct survey *survey = &dump->survey;
	if (dump->json || dump->summarizes || survey->containers == 1)
		return;
	cli_print(CLI_BOLD, survey->file->path);
	printf(": %zu device images in %zu%s containers, %s\n", survey->images, survey->containers,
	       sound ? "" : " readable", cli_size(survey->bytes).text);
}

static enum offpack_status run(struct cli *cli, struct offpack_error *err)
{
	const bool demangle = cli_has(cli, OPTION_DEMANGLE);
	struct dump dump = {
		.survey = {.cli = cli, .deep = cli_has(cli, OPTION_DEEP), .visit = show, .user = &dump},
		.view = {.kernels = demangle || cli_has(cli, OPTION_KERNELS),
			 .demangle = demangle,
			 .verbose = cli_has(cli, OPTION_VERBOSE)},
		.json = cli_has(cli, OPTION_JSON),
		.summarizes = cli_has(cli, OPTION_SUMMARY),
		.summary = {.arena = cli->arena},
	};
	if (dump.summarizes && dump.view.kernels)
		return cli_usage(err, "--summary shows no kernels; leave out --kernels and --demangle");
	dump.survey.exact_types = dump.view.kernels; /* that decodes the images anyway */
	if (demangle)
		OFFPACK_TRY(cli_load_demangler(err));
	const enum offpack_status status = survey_operands(&dump.survey, show_total, err);
	if (dump.summary.totals.count)
		OFFPACK_TRY(dump_summary_print(&dump.summary, dump.json, err));
	return status;
}

const struct cli_command cli_dump_command = {
	.name = "dump",
	.summary = "list the device images in any file",
	.usage = "FILE... [--json] [--kernels] [--demangle] [--summary] [OPTION]...",
	.description = "Lists the containers and images in bare containers, objects, programs, shared\n"
		       "libraries and archives, whatever their format. It checks their structure but\n"
		       "not their hashes; 'offpack verify' does that.\n"
		       "\n"
		       "Exits with 1 if no file has a device image. Damage is reported, the rest is\n"
		       "still listed, and the exit status is 2.",
	.examples = "offpack dump libkernels.so\n"
		    "offpack dump --summary libkernels.so\n"
		    "offpack dump --json --kernels kernels.ofp",
	.options =
		(const struct cli_option[]){
			{OPTION_JSON, 0, "json", NULL, "print one JSON object for each image"},
			{OPTION_KERNELS, 'k', "kernels", NULL, "list kernels, reading the images if need be"},
			{OPTION_DEMANGLE, 'C', "demangle", NULL, "list kernels by their C++ names"},
			{OPTION_VERBOSE, 'v', "verbose", NULL,
			 "also show entry IDs and the formats' own header fields"},
			{OPTION_SUMMARY, 's', "summary", NULL,
			 "show only the bytes for each target, over all files"},
			{OPTION_DEEP, 0, "deep", NULL, SURVEY_DEEP_HELP},
			{0},
		},
	.run = run,
};
