// SPDX-License-Identifier: GPL-2.0
/* Make the model from captures and work folders. */
#include "coverage/import/profiles.h"
#include "coverage/stretches.h"
#include "lib/error.h"
#include "lib/parallel.h"
#include "lib/text.h"

struct finishing {
	const struct coverage *cov;
	struct vec sources;
};

static void finish_one(void *context, size_t index)
{
	const struct finishing *all = context;
	struct source *source = all->sources.at[index];

	finish_source(source);
	correct_regions(source);
	if (all->cov->described.len && all->cov->has[CONDITIONS])
		finish_spans(source);
	find_pairs(source);
}

static void finish(struct coverage *cov)
{
	struct vec all __scoped_vec = {};
	struct source *source;

	sources_all(cov, &all);
	parallel_for(all.len, finish_one, &(struct finishing){ cov, all });
	vec_for_each(source, &all) {
		if (!source->nr_lines && !source->decisions.len && !source->skipped)
			continue;
		vec_add(&cov->sources, source);
		cov->derived |= source->derived;
	}
	vec_sort(&cov->sources, compare_sources);
}

/* The caller frees @cov, after an error too. @selection and @captures must outlive it. */
int coverage_read(struct coverage *cov, const struct selection *selection,
		  const struct captures *captures)
{
	const struct omission *omission;

	*cov = (struct coverage){
		selection, captures,
		.has = { [LINES] = true, [FUNCTIONS] = true, [BRANCHES] = true },
		.incomplete = captures->refused || captures->partial,
	};
	vec_for_each(omission, &captures->omissions)
		vec_add(&cov->omissions,
			xcopy(omission, sizeof(*omission) + strlen(omission->text)));

	sources_open(cov);
	if (choose_units(cov))
		return -1;
	sources_follow_links(cov);
	read_arcs(cov);
	if (read_profiles(cov))
		return -1;
	finish(cov);
	if (selection->gaps)
		tie_stretches(cov);
	if (captures->faults)
		mark_fault_lines(cov);
	if (captures->recovered && cov->derived)
		notice("the data was recovered from a kernel that had stopped, so the derived counts of the functions then in progress are approximate");
	return 0;
}

/* @cov may also be zeroed. */
void coverage_free(struct coverage *cov)
{
	free_profiles(cov);
	free_arcs(cov);
	sources_close(cov);
	vec_release(&cov->sources);
	vec_release(&cov->stretches);
	vec_release(&cov->builds);
	vec_release(&cov->untested);
	vec_release(&cov->outdated);
	vec_release(&cov->unmeasured);
	dict_free(&cov->described);
	vec_free(&cov->omissions);
	arena_free(&cov->arena);
}
