// SPDX-License-Identifier: GPL-2.0
/* The raw profile format as the core sees it: operations on all profiles at once. */
#include <linux/kerncov_capture.h>
#include <linux/seq_file.h>

#include "profile.h"

/* Append the profile of the binary @name. Return its @size bytes, as kerncov_tar_file() does. */
void *kerncov_profile_member(struct kerncov_archive *ar, const char *name, const char *id,
			     bool conflict, size_t size)
{
	char folder[CAPTURE_FOLDER_MAX], file[PROFILE_NAME_MAX];

	capture_folder(folder, CAPTURE_PROFILES_DIR, id, conflict);
	snprintf(file, sizeof(file), "%s.profraw", name);
	kerncov_manifest_add(ar, "member", id, folder, file);
	return kerncov_tar_file(&ar->tar, folder, file, size);
}

static void archive_profile(struct kerncov_archive *ar, struct raw_profile *profile)
{
	const struct profraw_shape *shape = &profile->shape;
	struct profraw_counts own = {}, *counts = ar->claim || ar->window ? &profile->claim : &own;
	size_t size;
	void *out;

	if (ar->window && !profile->touched)
		return;

	if (!ar->tar.dry && !ar->window) {
		if (kerncov_counts_alloc(profile, counts)) {
			ar->tar.error = -ENOMEM;
			return;
		}
		kerncov_counts_read(profile, counts);
		kerncov_profile_resize(profile);
	}
	size = ar->window ? kerncov_profraw_encode(shape, counts, NULL) : profile->size;
	out = kerncov_profile_member(ar, profile->binary->name, shape->id, profile->shares_name,
				     size);
	if (out)
		kerncov_profraw_encode(shape, counts, out);
	kerncov_counts_free(&own);
}

static void profraw_archive(struct kerncov_archive *ar)
{
	struct raw_profile *profile;

	mutex_lock(&kerncov_data_lock);
	list_for_each_entry(profile, &kerncov_profiles, list)
		archive_profile(ar, profile);
	mutex_unlock(&kerncov_data_lock);
}

static void profraw_settle(bool take)
{
	struct raw_profile *profile, *next;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry_safe(profile, next, &kerncov_profiles, list) {
		bool empty = false;

		if (take && profile->claim.values) {
			kerncov_profile_begin_change(profile, MAP_BUSY);
			empty = kerncov_counts_take(profile, &profile->claim);
			kerncov_profile_end_change(profile);
		}
		kerncov_counts_free(&profile->claim);
		if (empty)
			kerncov_profile_free(profile);
	}
}

static int profraw_prepare(bool end)
{
	struct raw_profile *profile;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(profile, &kerncov_profiles, list) {
		if (!profile->claim.values && kerncov_counts_alloc(profile, &profile->claim))
			return -ENOMEM;
	}
	return 0;
}

static void profraw_edge(bool end)
{
	struct raw_profile *profile;

	mutex_lock(&kerncov_data_lock);
	list_for_each_entry(profile, &kerncov_profiles, list)
		kerncov_counts_edge(profile, end);
	mutex_unlock(&kerncov_data_lock);
}

static void profraw_stats(struct seq_file *seq)
{
	size_t profiles = 0, functions = 0, counters = 0, sites = 0, bytes = 0;
	const struct raw_profile *profile;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry(profile, &kerncov_profiles, list) {
		const struct profraw_shape *shape = &profile->shape;

		profiles++;
		functions += shape->nr_records;
		counters += shape->nr_counters;
		sites += shape->nr_sites;
		bytes += sizeof(*profile) + kerncov_counts_bytes(profile) + shape->names_size +
			 shape->nr_records * shape->layout->record_size + values_size(profile) +
			 targets_size(profile);
	}
	seq_printf(seq, "profiles %zu\n", profiles);
	seq_printf(seq, "profile_functions %zu\n", functions);
	seq_printf(seq, "profile_counters %zu\n", counters);
	seq_printf(seq, "profile_bytes %zu\n", bytes);
	seq_printf(seq, "value_sites %zu\n", sites);
	seq_printf(seq, "values_dropped %ld\n", atomic_long_read(&kerncov_values_dropped));
}

const struct kerncov_format kerncov_profile_format = {
	.slot = KERNCOV_PROFILE_SLOT,
	.init = kerncov_profile_fs_init,
	.exit = kerncov_profile_fs_exit,
	.load = kerncov_profile_load,
	.unload = kerncov_profile_unload,
	.reset = kerncov_profile_reset,
	.archive = profraw_archive,
	.settle = profraw_settle,
	.prepare = profraw_prepare,
	.edge = profraw_edge,
	.stats = profraw_stats,
#ifdef CONFIG_KERNCOV_CRASH
	.recall = kerncov_profile_recall,
#endif
};
