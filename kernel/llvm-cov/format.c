// SPDX-License-Identifier: GPL-2.0
/* The raw profile format as the core sees it: operations on all profiles at once. */
#include <linux/kerncov_capture.h>
#include <linux/seq_file.h>

#include "profile.h"

static bool has_rival(const struct llvm_profile *profile)
{
	const struct llvm_profile *other;

	list_for_each_entry(other, &profile_list, list) {
		if (other != profile && !strcmp(other->binary->name, profile->binary->name))
			return true;
	}
	return false;
}

static void archive_profile(struct kerncov_archive *ar, struct llvm_profile *profile)
{
	char prefix[CAPTURE_FOLDER_MAX];
	char name[MODULE_NAME_LEN + sizeof(".profraw")];
	const struct profraw_shape *shape = &profile->shape;
	struct profraw_counts own = {}, *tally = ar->claim || ar->window ? &profile->claim : &own;
	void *out;

	if (ar->window && !profile->touched)
		return;
	capture_folder(prefix, CAPTURE_PROFILES_DIR, shape->id, has_rival(profile));
	snprintf(name, sizeof(name), "%s.profraw", profile->binary->name);
	kerncov_manifest_add(ar, "member", profile->binary->id, prefix, name);

	if (!ar->tar.dry && !ar->window) {
		if (tally_alloc(profile, tally)) {
			ar->tar.error = -ENOMEM;
			return;
		}
		tally_read(profile, tally);
		profile_resize(profile);
	}
	out = kerncov_tar_file(&ar->tar, prefix, name,
			       ar->window ? kerncov_profraw_encode(shape, tally, NULL) :
					    profile->size);
	if (out)
		kerncov_profraw_encode(shape, tally, out);
	tally_free(&own);
}

static void profraw_archive(struct kerncov_archive *ar)
{
	struct llvm_profile *profile;

	mutex_lock(&kerncov_data_lock);
	list_for_each_entry(profile, &profile_list, list)
		archive_profile(ar, profile);
	mutex_unlock(&kerncov_data_lock);
}

static void profraw_settle(bool take)
{
	struct llvm_profile *profile, *next;

	list_for_each_entry_safe(profile, next, &profile_list, list) {
		bool empty = false;

		if (take && profile->claim.values) {
			profile_begin_change(profile, MAP_BUSY);
			empty = tally_take(profile, &profile->claim);
			profile_end_change(profile);
		}
		tally_free(&profile->claim);
		if (empty)
			profile_reset(profile);
	}
}

static int profraw_reserve(bool end)
{
	struct llvm_profile *profile;

	list_for_each_entry(profile, &profile_list, list) {
		if (!profile->claim.values && tally_alloc(profile, &profile->claim))
			return -ENOMEM;
	}
	return 0;
}

static void profraw_edge(bool end)
{
	struct llvm_profile *profile;

	mutex_lock(&kerncov_data_lock);
	list_for_each_entry(profile, &profile_list, list)
		tally_edge(profile, end);
	mutex_unlock(&kerncov_data_lock);
}

static void profraw_stats(struct seq_file *seq)
{
	size_t profiles = 0, functions = 0, counters = 0, sites = 0, bytes = 0;
	const struct llvm_profile *profile;

	list_for_each_entry(profile, &profile_list, list) {
		const struct profraw_shape *shape = &profile->shape;

		profiles++;
		functions += shape->nr_records;
		counters += shape->nr_counters;
		sites += shape->nr_sites;
		bytes += sizeof(*profile) + tally_bytes(profile) + shape->names_size +
			 shape->nr_records * shape->layout->record_size + values_size(profile) +
			 targets_size(profile);
	}
	seq_printf(seq, "profiles %zu\n", profiles);
	seq_printf(seq, "profile_functions %zu\n", functions);
	seq_printf(seq, "profile_counters %zu\n", counters);
	seq_printf(seq, "profile_bytes %zu\n", bytes);
	seq_printf(seq, "value_sites %zu\n", sites);
	seq_printf(seq, "values_dropped %ld\n", atomic_long_read(&values_dropped));
}

static void profraw_exit(void)
{
	struct llvm_profile *profile, *next;

	mutex_lock(&kerncov_lock);
	list_for_each_entry_safe(profile, next, &profile_list, list)
		profile_free(profile);
	mutex_unlock(&kerncov_lock);
	profile_fs_exit();
}

const struct kerncov_format profraw_format = {
	.init = profile_fs_init,
	.exit = profraw_exit,
	.load = profile_load,
	.unload = profile_unload,
	.archive = profraw_archive,
	.settle = profraw_settle,
	.reserve = profraw_reserve,
	.edge = profraw_edge,
	.stats = profraw_stats,
};
