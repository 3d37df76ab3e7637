/*
 * An image compressed against a base saves about what the two have in common. Shared hashes give each image a
 * few candidates. Then a local search makes images bases, or swaps them, while the total saving grows.
 */
#include "format/native/bases.h"

#define GOLDEN_RATIO 0x9E3779B1U /* of 2^32 */

enum {
	MAX_CANDIDATES = 8,
	MAX_HOLDERS = 16,      /* of one hash, so that a common hash costs no more than a rare one */
	MAX_PROBES = 256,      /* for one hash, so that no input makes the table slow */
	MAX_SWAP_USERS = 64,   /* a base that more images could use is not worth trying to replace */
	MIN_SHARE_PERCENT = 3, /* less does not pay for a second decode */
	MAX_SWEEPS = 4
};

struct candidate {
	uint32_t image;
	int64_t saving;
};

struct node {
	struct candidate candidates[MAX_CANDIDATES]; /* best first */
	uint32_t candidate_count;
	OFFPACK_LIST(uint32_t) users; /* the images that have this one as a candidate */
	bool is_base;
};

struct posting {
	uint32_t hash;
	uint32_t holder; /* one more than the image's number; 0 in a free slot */
};

/* The holders of a hash stand, in order, in the slots from its home to the next free one. */
struct postings {
	struct posting *slots; /* MAX_PROBES more than there are homes */
	uint64_t home_count;
};

static struct posting *home_of(const struct postings *postings, uint32_t hash)
{
	/* Sampled hashes are small, so they need spreading. */
	return &postings->slots[(uint32_t)(hash * GOLDEN_RATIO) * postings->home_count >> 32];
}

/* With thousands of images the table outgrows the cache, and misses that overlap cost far less. */
static void prefetch_homes(const struct postings *postings, const struct offpack_sketch *sketch)
{
	for (uint32_t n = 0; n < sketch->count; n++)
		__builtin_prefetch(home_of(postings, sketch->hashes[n]));
}

static void add_posting(const struct postings *postings, struct posting added)
{
	struct posting *slot = home_of(postings, added.hash);
	for (unsigned probes = 0, holders = 0; probes < MAX_PROBES && holders < MAX_HOLDERS; probes++) {
		if (!slot[probes].holder) {
			slot[probes] = added;
			return;
		}
		holders += slot[probes].hash == added.hash;
	}
}

static bool make_postings(const struct offpack_sketch *sketches, uint32_t count, struct offpack_arena *arena,
			  struct postings *postings)
{
	uint64_t total = 0;
	for (uint32_t i = 0; i < count; i++)
		total += sketches[i].count;
	postings->home_count = offpack_min(2 * total, UINT32_MAX);
	postings->slots = OFFPACK_NEW_ARRAY(arena, struct posting, postings->home_count + MAX_PROBES);
	if (!postings->slots)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		prefetch_homes(postings, &sketches[i]);
		for (uint32_t n = 0; n < sketches[i].count; n++)
			add_posting(postings, (struct posting){sketches[i].hashes[n], i + 1});
	}
	return true;
}

/* How many distinct windows there are, if `samples` of them hash below the ceiling. */
static int64_t estimate_windows(uint32_t samples, uint32_t ceiling)
{
	return (int64_t)(((uint64_t)samples << 32) / offpack_max(ceiling, 1));
}

static void offer_candidate(struct node *node, struct candidate offered)
{
	uint32_t place = node->candidate_count;
	if (place < MAX_CANDIDATES)
		node->candidate_count++;
	for (; place > 0 && node->candidates[place - 1].saving < offered.saving; place--)
		if (place < MAX_CANDIDATES)
			node->candidates[place] = node->candidates[place - 1];
	if (place < MAX_CANDIDATES)
		node->candidates[place] = offered;
}

/* `shared` has a zero for each image, and is left so. `met` has room for every image. */
static void find_candidates(const struct offpack_sketch *sketches, const struct postings *postings,
			    uint32_t image, uint32_t *shared, uint32_t *met, struct node *node)
{
	const struct offpack_sketch *own = &sketches[image];
	size_t met_count = 0;
	prefetch_homes(postings, own);
	for (uint32_t n = 0; n < own->count; n++) {
		const struct posting *slot = home_of(postings, own->hashes[n]);
		for (unsigned probes = 0; probes < MAX_PROBES && slot[probes].holder; probes++) {
			const uint32_t other = slot[probes].holder - 1;
			if (slot[probes].hash == own->hashes[n] && other != image && !shared[other]++)
				met[met_count++] = other;
		}
	}
	const int64_t whole = estimate_windows(own->count, own->ceiling);
	for (size_t i = 0; i < met_count; i++) {
		const uint32_t ceiling = (uint32_t)offpack_min(own->ceiling, sketches[met[i]].ceiling);
		const int64_t common = estimate_windows(shared[met[i]], ceiling);
		shared[met[i]] = 0;
		if (common * 100 >= whole * MIN_SHARE_PERCENT)
			offer_candidate(node, (struct candidate){met[i], common < whole ? common : whole});
	}
}

static const struct candidate *best_base(const struct node *nodes, uint32_t image)
{
	const struct node *node = &nodes[image];
	for (uint32_t i = 0; !node->is_base && i < node->candidate_count; i++)
		if (nodes[node->candidates[i].image].is_base)
			return &node->candidates[i];
	return NULL;
}

/* What the image and its users save now. */
static int64_t saving_around(const struct node *nodes, uint32_t image)
{
	const struct node *node = &nodes[image];
	int64_t total = 0;
	for (size_t i = 0; i <= node->users.count; i++) {
		const struct candidate *base =
			best_base(nodes, i < node->users.count ? node->users.items[i] : image);
		total += base ? base->saving : 0;
	}
	return total;
}

/* Makes the image a base, or no longer one, and gives the change in the total saving. */
static int64_t toggle(struct node *nodes, uint32_t image)
{
	const int64_t before = saving_around(nodes, image);
	nodes[image].is_base = !nodes[image].is_base;
	return saving_around(nodes, image) - before;
}

/* Toggles the image, alone or together with its present base, if that saves more. */
static bool improve(struct node *nodes, uint32_t image)
{
	const struct candidate *base = best_base(nodes, image);
	const int64_t change = toggle(nodes, image);
	if (base && nodes[base->image].users.count <= MAX_SWAP_USERS) {
		const int64_t further = toggle(nodes, base->image);
		if (further > 0 && change + further > 0)
			return true;
		nodes[base->image].is_base = true;
	}
	if (change <= 0)
		nodes[image].is_base = !nodes[image].is_base;
	return change > 0;
}

static bool link_nodes(const struct offpack_sketch *sketches, uint32_t count, struct node *nodes,
		       struct offpack_arena *arena)
{
	struct postings postings;
	uint32_t *shared = OFFPACK_NEW_ARRAY(arena, uint32_t, count);
	uint32_t *met = OFFPACK_NEW_ARRAY(arena, uint32_t, count);
	if (!shared || !met || !make_postings(sketches, count, arena, &postings))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		find_candidates(sketches, &postings, i, shared, met, &nodes[i]);
		for (uint32_t n = 0; n < nodes[i].candidate_count; n++)
			if (!OFFPACK_PUSH(arena, &nodes[nodes[i].candidates[n].image].users, i))
				return false;
	}
	return true;
}

bool offpack_choose_bases(const struct offpack_sketch *sketches, uint32_t count, uint32_t *bases,
			  struct offpack_arena *arena)
{
	struct node *nodes = OFFPACK_NEW_ARRAY(arena, struct node, count);
	if (!nodes || !link_nodes(sketches, count, nodes, arena))
		return false;
	bool improved = true;
	for (int sweep = 0; improved && sweep < MAX_SWEEPS; sweep++) {
		improved = false;
		for (uint32_t i = 0; i < count; i++)
			improved |= improve(nodes, i);
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct candidate *base = best_base(nodes, i);
		bases[i] = base ? base->image + 1 : 0;
	}
	return true;
}
