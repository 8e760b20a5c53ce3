// SPDX-License-Identifier: GPL-2.0
/* The model's sources: which are wanted, and which names mean the same one. */
#include "coverage/draft.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/text.h"

#define MISSING_SHOWN	5

struct source_finder {
	pthread_mutex_t lock;		/* guards all of this; no other is taken under it */
	struct vec sources;
	struct dict by_name;		/* by name_key(); the finder itself if unwanted */
	struct dict by_path;
	struct dict by_own_name;	/* by the path below the folder that was built */
	struct dict kernel_roots;	/* "y" or "", by folder */
};

void sources_open(struct coverage *cov)
{
	cov->finder = xcalloc(1, sizeof(*cov->finder));
	pthread_mutex_init(&cov->finder->lock, NULL);
}

static bool is_kernel_root(struct coverage *cov, const struct build *build, const char *dir)
{
	const char *known = dict_get(&cov->finder->kernel_roots, dir);

	if (build && vec_has(&build->kernel_dirs, dir))
		return true;
	if (!known) {
		char *here __scoped = moved_path(cov->selection, dir);

		known = is_file(path_of("%s/include/linux/kconfig.h", here)) ||
			is_file(path_of("%s/include/generated/autoconf.h", here)) ? "y" : "";
		dict_put(&cov->finder->kernel_roots, dir, known);
	}
	return *known;
}

/* Whether @path is under a kernel's include/ or arch/<arch>/include/. */
static bool is_kernel_header(struct coverage *cov, const struct build *build, const char *path)
{
	for (const char *at = path; (at = strstr(at, "/include/")); at++) {
		char *dir __scoped = xcopy(path, at - path), *outer __scoped = path_dir(dir);

		if (ends_with(outer, "/arch"))
			dir[strlen(outer) - strlen("/arch")] = '\0';
		if (is_kernel_root(cov, build, dir))
			return true;
	}
	return false;
}

/* The source was @built on the build machine, and is @path here. */
static bool is_wanted(struct coverage *cov, const struct build *build, const char *built,
		      const char *path)
{
	const struct selection *selection = cov->selection;
	const char *named;

	vec_for_each(named, &selection->named) {
		if (path_ends_in(path, named))
			return true;
	}
	return !selection->only_named &&
	       (selection->headers || !is_kernel_header(cov, build, built));
}

/* The file to show for @source, or NULL if there is none. */
const char *source_text(const struct source *source)
{
	return source->kept ?: is_file(source->path) ? source->path : NULL;
}

/* Sources of one path are taken for the same unless their texts show otherwise. */
static bool same_text(const struct source *a, const struct source *b)
{
	const char *x = a->kept ?: a->path, *y = b->kept ?: b->path;

	if (!is_file(x) || !is_file(y))
		return !strcmp(a->path, b->path);
	return !strcmp(x, y) || !files_differ(x, y);
}

/* The known source that @new, which is called @own_name in its build, adds to. NULL if none. */
static struct source *find_same(const struct source_finder *finder, const struct source *new,
				const char *own_name, __u64 work)
{
	struct source *source = dict_get(&finder->by_path, new->path);

	while (source && !same_text(source, new))
		source = source->draft->same_path;
	if (source || !own_name)
		return source;
	/* Another work folder may have built another copy of the same file. */
	source = dict_get(&finder->by_own_name, own_name);
	return source && !(source->draft->works & work) && same_text(source, new) ? source : NULL;
}

static struct source *new_source(struct source_finder *finder, const struct source *new,
				 const char *own_name)
{
	struct source *source = xcalloc(1, sizeof(*source));

	source->build = new->build;
	source->kept = arena_text(&source->arena, new->kept);
	source->draft = arena_alloc(&source->arena, 1, sizeof(*source->draft));
	pthread_mutex_init(&source->draft->lock, NULL);
	source->draft->same_path = dict_get(&finder->by_path, new->path);
	source->path = dict_put(&finder->by_path, new->path, source);
	if (own_name)
		dict_put(&finder->by_own_name, own_name, source);
	vec_add(&finder->sources, source);
	return source;
}

static struct source *look_up(struct coverage *cov, const struct origin *origin, const char *built)
{
	const struct build *build = origin->build;
	const char *own_name = build ? path_below(built, build->source) : NULL;
	char *path __scoped = moved_path(cov->selection, built), *kept __scoped = NULL;
	struct source new = { path, .build = build }, *source;
	const __u64 work = 1ULL << origin->work_index;

	if (!is_wanted(cov, build, built, path))
		return NULL;
	kept = build ? work_source(origin->work, build, built) : NULL;
	new.kept = kept && is_file(kept) ? kept : NULL;
	source = find_same(cov->finder, &new, own_name, work) ?:
		 new_source(cov->finder, &new, own_name);
	source->draft->works |= work;
	return source;
}

/* The key for @name in any unit of @origin's build, or with @per_folder, in units of its folder. */
static char *name_key(const struct origin *origin, const char *name, bool per_folder)
{
	const char *unit = per_folder && origin->unit ? origin->unit->path : "";

	return format("%p%.*s\n%s", origin->build, (int)(path_base(unit) - unit), unit, name);
}

static void *known_name(struct source_finder *finder, const char *key)
{
	void *known;

	pthread_mutex_lock(&finder->lock);
	known = dict_get(&finder->by_name, key);
	pthread_mutex_unlock(&finder->lock);
	return known;
}

struct source *find_source(struct coverage *cov, const struct origin *origin, const char *name)
{
	char *key __scoped = name_key(origin, name, *name != '/');
	struct source_finder *finder = cov->finder;
	void *known = known_name(finder, key);

	if (!known) {
		char *built __scoped = resolve_name(cov->selection, origin, name);
		char *clean __scoped = path_clean(name);

		pthread_mutex_lock(&finder->lock);
		known = look_up(cov, origin, built) ?: (void *)finder;
		/* A name that was found beside this unit may mean another file in the next. */
		if (*name != '/' || !strcmp(built, clean))
			dict_put(&finder->by_name, key, known);
		pthread_mutex_unlock(&finder->lock);
	}
	return known == finder ? NULL : known;
}

/* Add every source to @sources, also those without code. */
void sources_all(const struct coverage *cov, struct vec *sources)
{
	vec_add_list(sources, (const char *const *)cov->finder->sources.at);
}

/* For vec_sort(). */
int compare_sources(const void *a, const void *b)
{
	const struct source *x = *(void **)a, *y = *(void **)b;

	return strcmp(x->path, y->path) ?: COMPARE(x->draft->works, y->draft->works) ?:
	       strcmp(x->kept ?: "", y->kept ?: "");
}

struct checked_source {
	const struct source *source;
	bool missing;
	bool changed;
};

static void check_source(void *all, size_t index)
{
	struct checked_source *one = (struct checked_source *)all + index;
	const struct source *source = one->source;

	one->missing = !is_file(source->path);
	one->changed = !one->missing && source->kept &&
		       files_differ(source->kept, source->path) > 0;
}

/* Warn of sources that are gone, or that no longer have the lines that were counted. */
void check_sources(const struct coverage *cov)
{
	struct checked_source *all __scoped = xcalloc(cov->sources.len, sizeof(*all));
	size_t missing = 0;

	for (size_t i = 0; i < cov->sources.len; i++)
		all[i].source = cov->sources.at[i];
	parallel_for(cov->sources.len, check_source, all);
	for (const struct checked_source *one = all; one < all + cov->sources.len; one++) {
		if (one->missing && ++missing <= MISSING_SHOWN)
			notice("cannot find %s", one->source->path);
		if (one->changed)
			notice("%s has changed since the build; line numbers are those of %s",
			       one->source->path, one->source->kept);
	}
	if (missing)
		notice("%zu source file%s not found; if they have moved, give --map OLD=NEW",
		       missing, missing == 1 ? " was" : "s were");
}

static void free_source(struct source *source)
{
	pthread_mutex_destroy(&source->draft->lock);
	dict_free(&source->draft->functions);
	vec_release(&source->draft->forms);
	vec_release(&source->functions);
	vec_release(&source->regions);
	vec_release(&source->decisions);
	arena_free(&source->arena);
	free(source);
}

void sources_close(struct coverage *cov)
{
	struct source_finder *finder __scoped = steal(cov->finder);
	struct source *source;

	if (!finder)
		return;
	vec_for_each(source, &finder->sources)
		free_source(source);
	vec_release(&finder->sources);
	dict_free(&finder->by_name);
	dict_free(&finder->by_path);
	dict_free(&finder->by_own_name);
	dict_free(&finder->kernel_roots);
	pthread_mutex_destroy(&finder->lock);
}
