/* The bundler's command line. */
#include "tools/personalities/bundler/job.h"

#include "format/foreign/clang_bundle.h"

const struct cli_option bundler_options[] = {
	{BUNDLER_TYPE, 0, "type", "TYPE", "what the files are: o, a, bc, ll, s, ii, ..."},
	{BUNDLER_TARGETS, 0, "targets", "ID,...", "KIND-TRIPLE[-PROCESSOR], one for each file"},
	{BUNDLER_INPUT, 0, "input", "FILE", "an input; repeat it for more"},
	{BUNDLER_OUTPUT, 0, "output", "FILE", "an output; repeat it for more"},
	{BUNDLER_INPUTS, 0, "inputs", "FILE,...", "the old spelling of -input"},
	{BUNDLER_OUTPUTS, 0, "outputs", "FILE,...", "the old spelling of -output"},
	{BUNDLER_UNBUNDLE, 0, "unbundle", NULL, "take the input apart"},
	{BUNDLER_LIST, 0, "list", NULL, "print the IDs in the input"},
	{BUNDLER_ALLOW_MISSING, 0, "allow-missing-bundles", NULL, "write an empty file for a missing target"},
	{BUNDLER_HIP_OPENMP, 0, "hip-openmp-compatible", NULL, "let hip and openmp entries serve each other"},
	{BUNDLER_CHECK_ARCHIVE, 0, "check-input-archive", NULL, "refuse members whose targets conflict"},
	{BUNDLER_ALIGN, 0, "bundle-align", "N", "align the entries of a binary bundle"},
	{BUNDLER_COMPRESS, 0, "compress", NULL, "compress the bundle, unless it is an ELF object"},
	{BUNDLER_LEVEL, 0, "compression-level", "N", "zstd's level"},
	{BUNDLER_VERBOSE, 0, "verbose", NULL, "report on the compression"},
	{BUNDLER_DRY_RUN, 0, "###", NULL, "no effect, since no other program is run"},
	{0},
};

static const struct {
	const char *type;
	const char *comment;
} text_types[] = {{"i", "//"}, {"ii", "//"}, {"cui", "//"}, {"hipi", "//"},
		  {"d", "#"},  {"s", "#"},   {"ll", ";"}};

static enum offpack_status read_type(struct bundler_job *job, struct offpack_error *err)
{
	size_t index = 0;
	job->type = cli_value(job->cli, BUNDLER_TYPE);
	if (!job->type)
		return cli_usage(err, "-type is required, as in -type=o (see -help)");
	OFFPACK_TRY(llvm_choose("type", job->type, job->dialect->types, &index, err));
	for (size_t i = 0; i < OFFPACK_COUNT(text_types); i++)
		if (strcmp(text_types[i].type, job->type) == 0)
			job->comment = text_types[i].comment;
	job->reads_archive = strcmp(job->type, "a") == 0;
	return OFFPACK_OK;
}

static enum offpack_status read_paths(const struct cli *cli, int id, int old_id, const char *name,
				      offpack_names *paths, struct offpack_error *err)
{
	if (cli_has(cli, id) && cli_has(cli, old_id))
		return cli_usage(err, "-%ss and -%s cannot be used together; use only -%s", name, name, name);
	OFFPACK_TRY(llvm_values(cli, id, false, paths, err));
	return llvm_values(cli, old_id, true, paths, err);
}

static enum offpack_status read_targets(struct bundler_job *job, struct offpack_error *err)
{
	struct offpack_arena *arena = job->cli->arena;
	offpack_names texts = {0};
	OFFPACK_TRY(llvm_values(job->cli, BUNDLER_TARGETS, true, &texts, err));
	for (size_t i = 0; i < texts.count; i++) {
		struct bundler_target target = {0};
		OFFPACK_TRY(bundle_id_parse(texts.items[i], arena, &target.id, err));
		OFFPACK_TRY(offpack_within(bundle_id_check(&target.id, job->dialect->kinds, err), err,
					   "invalid target '%s'", texts.items[i]));
		OFFPACK_NEED(OFFPACK_PUSH(arena, &job->targets, target), err);
	}
	return OFFPACK_OK;
}

enum offpack_status bundler_start(struct cli *cli, const struct bundler_dialect *dialect,
				  struct bundler_job *job, struct offpack_error *err)
{
	*job = (struct bundler_job){
		.cli = cli, .dialect = dialect, .hip_is_openmp = llvm_flag(cli, BUNDLER_HIP_OPENMP, false)};
	if (cli->operands.count)
		return cli_usage(err, "unexpected argument '%s'; name files with -input and -output",
				 cli->operands.items[0]);
	OFFPACK_TRY(read_type(job, err));
	OFFPACK_TRY(llvm_integer(cli, BUNDLER_ALIGN, 1, OFFPACK_BUNDLE_MAX_ALIGNMENT, &job->alignment, err));
	OFFPACK_TRY(llvm_integer(cli, BUNDLER_LEVEL, INT32_MIN, INT32_MAX, &job->level, err));
	OFFPACK_TRY(read_paths(cli, BUNDLER_INPUT, BUNDLER_INPUTS, "input", &job->inputs, err));
	OFFPACK_TRY(read_paths(cli, BUNDLER_OUTPUT, BUNDLER_OUTPUTS, "output", &job->outputs, err));
	return read_targets(job, err);
}

static enum offpack_status check_targets(const struct bundler_job *job, bool unbundles,
					 struct offpack_error *err)
{
	struct bundle_id_set seen = {.arena = job->cli->arena};
	size_t hosts = 0;
	size_t hips = 0;
	for (size_t i = 0; i < job->targets.count; i++) {
		const struct bundle_id *id = &job->targets.items[i].id;
		OFFPACK_TRY(bundle_id_set_add(&seen, id, err));
		hosts += bundle_id_is_host(id);
		hips += bundle_id_is_hip(id);
	}
	if (hosts > 1 || (!hosts && !unbundles && hips < job->targets.count))
		return cli_usage(err, "expecting exactly one host target but got %zu", hosts);
	return OFFPACK_OK;
}

static enum offpack_status check_files(const struct bundler_job *job, bool unbundles,
				       struct offpack_error *err)
{
	const char *mode = unbundles ? "unbundling" : "bundling";
	const size_t whole = unbundles ? job->inputs.count : job->outputs.count;
	const size_t parts = unbundles ? job->outputs.count : job->inputs.count;
	if (!job->targets.count)
		return cli_usage(err, "%s needs -targets", mode);
	if (whole != 1)
		return cli_usage(err, "%s needs one -%s, not %zu", mode, unbundles ? "input" : "output",
				 whole);
	if (parts != job->targets.count)
		return cli_usage(err, "%s needs one -%s for each target: %zu, not %zu", mode,
				 unbundles ? "output" : "input", job->targets.count, parts);
	return OFFPACK_OK;
}

enum offpack_status bundler_run(struct bundler_job *job, bundler_mode_fn *unbundle_archive,
				struct offpack_error *err)
{
	const bool unbundles = llvm_flag(job->cli, BUNDLER_UNBUNDLE, false);
	if (llvm_flag(job->cli, BUNDLER_LIST, false)) {
		if (unbundles || job->inputs.count != 1 || job->outputs.count || job->targets.count)
			return cli_usage(err,
					 "-list takes one -input, and no -output, -targets or -unbundle");
		return bundler_list(job, err);
	}
	if (llvm_flag(job->cli, BUNDLER_CHECK_ARCHIVE, false) && (!unbundles || strcmp(job->type, "a") != 0))
		return cli_usage(err, "-check-input-archive needs -unbundle and -type=a");
	if (job->reads_archive && !unbundles)
		return cli_usage(err, "archives can only be unbundled; bundle each object, then run ar");
	OFFPACK_TRY(check_files(job, unbundles, err));
	OFFPACK_TRY(check_targets(job, unbundles, err));
	if (!unbundles)
		return bundler_pack(job, err);
	return job->reads_archive ? unbundle_archive(job, err) : bundler_unpack(job, err);
}
