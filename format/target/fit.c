/* Which code runs on which device, family by family. */
#include "format/target/tables.h"

enum { SM_PER_MAJOR = 10, FARTHEST = 1000000 };

static bool same(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static struct offpack_fit runs(enum offpack_tier tier, uint32_t distance)
{
	return (struct offpack_fit){.tier = tier, .distance = distance};
}

static struct offpack_fit mismatch(const char *why)
{
	return (struct offpack_fit){.mismatch = why};
}

/* For GPU targets of which one or both name no processor. */
static struct offpack_fit fit_unnamed(const struct offpack_target *image, const struct offpack_target *device)
{
	if (!image->processor[0])
		return device->processor[0] ? runs(OFFPACK_TIER_GENERIC, FARTHEST)
					    : runs(OFFPACK_TIER_EXACT, 0);
	return (struct offpack_fit){.tier = OFFPACK_TIER_COMPATIBLE, .assumes_processor = true};
}

static struct offpack_fit fit_nvidia(const struct offpack_target *image, bool portable,
				     const struct offpack_target *device)
{
	if (image->suffix == 'a' && image->number != device->number)
		return mismatch("code with the 'a' suffix runs only on that exact SM");
	if (image->number > device->number)
		return mismatch("built for a later SM");
	if ((!portable || image->suffix) && image->number / SM_PER_MAJOR != device->number / SM_PER_MAJOR)
		return mismatch(portable ? "code with the 'f' suffix runs only within its family"
					 : "a cubin runs only within its major version");
	const uint32_t distance = device->number - image->number;
	struct offpack_fit fit = runs(distance ? OFFPACK_TIER_COMPATIBLE : OFFPACK_TIER_EXACT, distance);
	fit.specificity = image->suffix == 'a' ? 2 : image->suffix == 'f';
	return fit;
}

static const char *generic_of(const struct offpack_target *device)
{
	if (device->family == OFFPACK_FAMILY_AMD) {
		const struct offpack_amd_processor *row = offpack_find_amd_processor(device->processor);
		return row ? row->generic : NULL;
	}
	const struct offpack_intel_gpu *row = offpack_find_intel_gpu(device->processor);
	return row ? row->generic : NULL;
}

static struct offpack_fit fit_gpu(const struct offpack_target *image, bool portable,
				  const struct offpack_target *device)
{
	if (!image->processor[0] || !device->processor[0])
		return fit_unnamed(image, device);
	if (image->family == OFFPACK_FAMILY_NVIDIA)
		return fit_nvidia(image, portable, device);
	if (same(image->processor, device->processor))
		return runs(OFFPACK_TIER_EXACT, 0);
	if (same(image->processor, generic_of(device)))
		return runs(OFFPACK_TIER_GENERIC, 1);
	return mismatch("built for another processor");
}

/* `number` is 0 for a processor that is no x86-64 level; all that it surely runs is the baseline. */
static struct offpack_fit fit_cpu(const struct offpack_target *image, const struct offpack_target *device)
{
	if (!same(image->platform, device->platform))
		return mismatch("built for another architecture or system");
	if (same(image->processor, device->processor))
		return runs(OFFPACK_TIER_EXACT, 0);
	if (!image->number)
		return mismatch("built for another processor");
	const uint32_t level = device->number ? device->number : 1;
	return image->number > level ? mismatch("built for a higher x86-64 level")
				     : runs(OFFPACK_TIER_COMPATIBLE, level - image->number);
}

static bool compiles_spirv(const struct offpack_target *device, uint32_t bits)
{
	if (device->family == OFFPACK_FAMILY_SPIRV)
		return device->number == bits;
	return bits == 64 &&
	       (device->family == OFFPACK_FAMILY_INTEL_GPU || device->family == OFFPACK_FAMILY_INTEL_CPU ||
		device->family == OFFPACK_FAMILY_FPGA);
}

static struct offpack_fit fit_processor(const struct offpack_target *image, bool portable,
					const struct offpack_target *device)
{
	if (image->family == OFFPACK_FAMILY_SPIRV && compiles_spirv(device, image->number))
		return runs(OFFPACK_TIER_JIT, FARTHEST);
	if (image->family == OFFPACK_FAMILY_AMD_SPIRV &&
	    (device->family == OFFPACK_FAMILY_AMD || device->family == OFFPACK_FAMILY_AMD_SPIRV))
		return runs(OFFPACK_TIER_JIT, FARTHEST);
	if (image->family != device->family)
		return mismatch(image->family == OFFPACK_FAMILY_NONE ? "it has no target"
								     : "built for another kind of device");
	switch (image->family) {
	case OFFPACK_FAMILY_NVIDIA:
	case OFFPACK_FAMILY_AMD:
	case OFFPACK_FAMILY_INTEL_GPU:
	case OFFPACK_FAMILY_INTEL_CPU:
		return fit_gpu(image, portable, device);
	case OFFPACK_FAMILY_CPU:
		return fit_cpu(image, device);
	default:
		return offpack_target_equal(image, device) ? runs(OFFPACK_TIER_EXACT, 0)
							   : mismatch("built for another kind of device");
	}
}

static bool may_have_feature(const struct offpack_target *device, int feature)
{
	const struct offpack_amd_processor *row = offpack_find_amd_processor(device->processor);
	return device->family == OFFPACK_FAMILY_AMD && (!row || (row->features & (1 << feature)));
}

static struct offpack_fit fit_features(struct offpack_fit fit, const struct offpack_target *image,
				       const struct offpack_target *device)
{
	static const char *const other_setting[] = {"built for the other sramecc setting",
						    "built for the other xnack setting"};
	for (int i = 0; i < OFFPACK_FEATURE_COUNT; i++) {
		if (!image->features[i])
			continue;
		if (device->features[i] && device->features[i] != image->features[i])
			return mismatch(other_setting[i]);
		if (!device->features[i] && !may_have_feature(device, i))
			return mismatch("built for a feature that this processor does not have");
		if (!device->features[i])
			fit.assumes[i] = image->features[i];
		fit.specificity++;
	}
	if (image->other_features[0] && !strstr(device->other_features, image->other_features))
		return mismatch("built for a feature that the device does not name");
	fit.specificity += image->other_features[0] != '\0';
	return fit;
}

struct offpack_fit offpack_target_fit(const struct offpack_target *image, const char *type,
				      const struct offpack_target *device)
{
	const bool needs_link = image->code == OFFPACK_NVIDIA_LTO || same(type, "ltoir");
	const bool portable = needs_link || image->code == OFFPACK_NVIDIA_COMPUTE || same(type, "ptx") ||
			      same(type, "bitcode") || same(type, "spirv");
	struct offpack_fit fit = fit_processor(image, portable, device);
	if (fit.mismatch)
		return fit;
	if (portable)
		fit.tier = needs_link ? OFFPACK_TIER_JIT_LINK : OFFPACK_TIER_JIT;
	return fit_features(fit, image, device);
}
