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
	struct dict real_paths;		/* by a path on this machine */
	struct dict named_targets;	/* the real names of links that the selection names */
	struct arena arena;
};

/* The names of one file, as they are on the build machine and after --map. */
struct names {
	const char *built, *path;		/* as the compiler gave it */
	const char *real_built, *real_path;	/* without symbolic links */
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

/* Ubuntu's headers are links to another folder, and a kernel's may lead to one of its drivers. */
static bool is_kernels(struct coverage *cov, const struct build *build, const struct names *names)
{
	if (is_kernel_header(cov, build, names->real_built))
		return true;
	return build && strcmp(names->built, names->real_built) &&
	       !path_below(names->real_built, build->source) &&
	       is_kernel_header(cov, build, names->built);
}

static bool is_named(const struct selection *selection, const char *path)
{
	const char *named;

	vec_for_each(named, &selection->named) {
		if (path_ends_in(path, named))
			return true;
	}
	return false;
}

/* Whoever asks for a file by a link's name wants what ran by its other names too. */
static void find_named_links(struct coverage *cov, const struct build *build)
{
	const struct source_link *link;

	vec_for_each(link, &build->links) {
		char *name __scoped = moved_path(cov->selection, link->name);

		if (is_named(cov->selection, name))
			dict_put(&cov->finder->named_targets, link->target, link);
	}
}

/* Call this once the builds are chosen, and before find_source(). */
void sources_follow_links(struct coverage *cov)
{
	const struct reported_build *binary;
	const struct build *build;
	const struct work *work;

	vec_for_each(binary, &cov->builds) {
		if (binary->build)
			find_named_links(cov, binary->build);
	}
	/* Units without a build ID are taken for theirs. */
	vec_for_each(work, &cov->selection->works) {
		vec_for_each(build, &work->latest)
			find_named_links(cov, build);
	}
}

static bool is_wanted(struct coverage *cov, const struct build *build, const struct names *names)
{
	const struct selection *selection = cov->selection;

	if (is_named(selection, names->real_path) || is_named(selection, names->path) ||
	    dict_get(&cov->finder->named_targets, names->real_built))
		return true;
	return !selection->only_named && (selection->headers || !is_kernels(cov, build, names));
}

/* The file to show for @source, or NULL if there is none. */
const char *source_text(const struct source *source)
{
	return source->kept ?: is_file(source->path) ? source->path : NULL;
}

/* Whether the path of @source, or that of a link by which it was read, ends in @name. */
bool is_called(const struct source *source, const char *name)
{
	const char *base = path_base(name), *path;

	vec_for_each(path, &source->read_as) {
		if (ends_with(path, base) && path_ends_in(path, name))
			return true;
	}
	return ends_with(source->path, base) && path_ends_in(source->path, name);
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

/* Where the links on this machine take @path, or NULL if nowhere. */
static const char *real_path(struct source_finder *finder, const char *path)
{
	const char *real = dict_get(&finder->real_paths, path);

	if (!real) {
		real = arena_keep(&finder->arena, realpath(path, NULL)) ?: "";
		dict_put(&finder->real_paths, path, real);
	}
	return *real ? real : NULL;
}

/*
 * Fill in the real ones of @names, for the file that the compiler called @given. Links
 * may have changed or be out of reach, so only ask this machine if the build has no list.
 */
static void follow_links(struct coverage *cov, const struct build *build, const char *given,
			 struct names *names)
{
	const bool moved = strcmp(names->built, names->path);
	struct source_finder *finder = cov->finder;
	const char *real;

	names->real_built = names->built;
	names->real_path = names->path;
	if (build && build->links_listed) {
		real = link_target(build, given) ?: link_target(build, names->built);
		if (!real)
			return;
		names->real_built = real;
		names->real_path = arena_keep(&finder->arena, moved_path(cov->selection, real));
		return;
	}
	/* In the name as it was given, ".." may follow a link. */
	real = !moved ? real_path(finder, given) : NULL;
	names->real_path = real ?: real_path(finder, names->path) ?: names->path;
	if (!moved)
		names->real_built = names->real_path;
}

/* The work folder's copy of the build's file @path, or NULL. The caller frees it. */
static char *kept_text(const struct origin *origin, const char *path)
{
	char *kept __scoped = origin->build ? work_source(origin->work, origin->build, path) : NULL;

	return kept && is_file(kept) ? steal(kept) : NULL;
}

static struct source *look_up(struct coverage *cov, const struct origin *origin, const char *given)
{
	char *built __scoped = path_clean(given);
	char *path __scoped = moved_path(cov->selection, built), *kept __scoped = NULL;
	const __u64 work = 1ULL << origin->work_index;
	const struct build *build = origin->build;
	struct names names = { built, path };
	const char *own_name = NULL;
	struct source new, *source;

	follow_links(cov, build, given, &names);
	if (!is_wanted(cov, build, &names))
		return NULL;
	if (build)
		own_name = path_below(names.real_built, build->source) ?:
			   path_below(built, build->source);
	kept = kept_text(origin, names.real_built) ?: kept_text(origin, built);
	new = (struct source){ names.real_path, .kept = kept, .build = build };
	source = find_same(cov->finder, &new, own_name, work) ?:
		 new_source(cov->finder, &new, own_name);
	source->draft->works |= work;
	vec_add_new(&source->read_as, path);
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
		char *found __scoped = resolve_name(cov->selection, origin, name);
		char *clean __scoped = path_clean(name);

		pthread_mutex_lock(&finder->lock);
		known = look_up(cov, origin, found) ?: (void *)finder;
		/* A name that was found beside this unit may mean another file in the next. */
		if (*name != '/' || !strcmp(found, name) || !strcmp(found, clean))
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
	vec_release(&source->draft->variants);
	vec_release(&source->draft->skipped);
	dict_free(&source->draft->skipped_index);
	dict_free(&source->draft->settled);
	vec_free(&source->read_as);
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
	dict_free(&finder->real_paths);
	dict_free(&finder->named_targets);
	arena_free(&finder->arena);
	pthread_mutex_destroy(&finder->lock);
}
