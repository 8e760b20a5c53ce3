// SPDX-License-Identifier: GPL-2.0
/* Find the sources and the decisions that a coverage mapping names. */
#include "coverage/import/profiles.h"
#include "lib/path.h"

struct skipped_copy {
	const char *key;
	struct source *source;
	struct skipped_decision decision;
};

/* The source that a build calls @name, or NULL if it is not wanted. */
struct source *profile_source(struct coverage *cov, const struct profile *profile, const char *name)
{
	/* The mapping names the module's folder by an alias that is harmless in any output. */
	const struct build *build = profile->origin.build;
	const char *rest = path_below(name, build->alias);

	return find_source(cov, &profile->origin,
			   rest ? path_of("%s%s", build->source, rest) : name);
}

/* List a decision as not measured, unless @key comes to name a copy of it that is. */
void skip_decision(struct region_copies *copies, const char *key, struct source *source,
		   struct skipped_decision skipped)
{
	struct skipped_copy copy = { arena_text(&copies->arena, key), source, skipped };

	copy.decision.reason = arena_text(&copies->arena, skipped.reason);
	vec_add(&copies->skipped, arena_copy(&copies->arena, &copy, sizeof(copy)));
}

void list_skipped(struct region_copies *copies)
{
	struct skipped_copy *copy;

	vec_for_each(copy, &copies->skipped) {
		struct skipped_decision *skipped = &copy->decision;
		struct source *source = copy->source;

		if (dict_get(&copies->decisions, copy->key))
			continue;
		dict_put(&copies->decisions, copy->key, copy);
		skipped->reason = arena_text(&source->arena, skipped->reason);
		skipped->next = source->skipped;
		source->skipped = arena_copy(&source->arena, skipped, sizeof(*skipped));
	}
}
