// SPDX-License-Identifier: GPL-2.0
/* A machine that has other uses: whether it is free and fit for a run, and leaving it as it was. */
#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"

/* A lock that needs no file of its own, and that no child inherits. */
#define LOCK_FILE	"/dev/zero"
#define LOCK_BYTE	0x6b636f76

/* Wait until no other run has the machine. The host has lost process @earlier, unless 0. */
int take_turn(const struct plan *plan, pid_t earlier)
{
	const struct flock wanted = { .l_type = F_WRLCK, .l_start = LOCK_BYTE, .l_len = 1 };
	const int fd = open(LOCK_FILE, O_RDWR | O_CLOEXEC);
	bool told = false;

	while (fcntl(fd, F_SETLK, &wanted) && errno == EAGAIN) {
		struct flock holder = wanted;

		if (fcntl(fd, F_GETLK, &holder) || holder.l_type == F_UNLCK)
			continue;
		if (earlier && holder.l_pid == earlier)
			kill(earlier, SIGTERM);
		else if (!told)
			notice("waiting for another run on %s, which is process %d there",
			       plan_one(plan, "machine"), holder.l_pid);
		told = true;
		streams_wait(-1);
		if (link_is_ending())
			return -1;
	}
	return 0;
}

/* The GNU build ID among the ELF notes in the file @path, for the caller to free. Or NULL. */
static char *build_id_in(const char *path)
{
	char *data __scoped = NULL;
	struct blob notes;
	Elf64_Nhdr note;

	if (try_read_file(path, &notes))
		return NULL;
	data = notes.data;
	for (size_t at = 0; at + sizeof(note) <= notes.size;) {
		const size_t name = at + sizeof(note);
		size_t id;

		memcpy(&note, data + at, sizeof(note));
		id = name + roundup((size_t)note.n_namesz, 4);
		at = id + roundup((size_t)note.n_descsz, 4);
		if (at <= notes.size && note.n_type == NT_GNU_BUILD_ID &&
		    !strcmp(data + name, ELF_NOTE_GNU))
			return hex(data + id, note.n_descsz);
	}
	return NULL;
}

/* The build ID that the plan has for the binary @name, or NULL. */
static const char *planned_id(const struct plan *plan, const char *name)
{
	struct vec builds __scoped_vec = plan_all(plan, "build");
	const char *build;

	vec_for_each(build, &builds) {
		if (after(build, path_of("%s ", name)))
			return build + strlen(name) + 1;
	}
	return NULL;
}

static bool is_loaded(const char *name)
{
	return is_file(path_of("/sys/module/%s/initstate", name));
}

/* Whether a module of that name is loaded, and is another than the plan's. */
bool is_other_build(const struct plan *plan, const char *name)
{
	const char *planned = planned_id(plan, name);
	char *id __scoped = planned ?
		build_id_in(path_of("/sys/module/%s/notes/.note.gnu.build-id", name)) : NULL;

	return id && strcmp(id, planned);
}

int check_kernel(const struct plan *plan)
{
	const char *planned = planned_id(plan, "vmlinux");
	char *id __scoped = build_id_in("/sys/kernel/notes");

	if (planned && id && strcmp(id, planned))
		return fail("%s runs another build of this kernel, with the ID %s; install and boot the latest, which has %s",
			    plan_one(plan, "machine"), id, planned);
	return 0;
}

/*
 * Refuse a module that is loaded in the place of one of the plan's. One that came with the
 * measured kernel, or that is not the user's, serves as it is, and leaves the plan's list.
 */
int claim_modules(struct plan *plan)
{
	struct vec in_tree __scoped_vec = plan_all(plan, "in-tree");
	struct vec taken __scoped_vec = {};
	char *names __scoped = NULL;

	for (size_t i = 0; i < plan->keys.len; i++) {
		const char *name = plan->values.at[i];

		if (strcmp(plan->keys.at[i], "unload") || !is_loaded(name))
			continue;
		if (!planned_id(plan, name) || (vec_has(&in_tree, path_of("%s.ko", name)) &&
						!is_other_build(plan, name)))
			plan->keys.at[i] = "";
		else
			vec_add(&taken, name);
	}
	if (plan_one(plan, "runtime") && is_loaded(GUEST_RUNTIME))
		vec_add(&taken, GUEST_RUNTIME);
	names = vec_join(&taken, " ");
	if (taken.len)
		return fail("%s has already loaded %s; run 'rmmod %s' there, or reboot it if that fails",
			    plan_one(plan, "machine"), names, names);
	return 0;
}

/* Their names, the latest first. */
static void list_modules(struct vec *names)
{
	char *text __scoped = try_read_text("/proc/modules");
	char *rest = text, *line;

	while ((line = strsep(&rest, "\n")) && *line)
		vec_add(names, xcopy(line, strcspn(line, " ")));
}

static int modprobe(const struct plan *plan, const char *name, bool needed)
{
	char *program __scoped = find_program("modprobe");
	struct vec argv __scoped_vec = {};

	vec_add_all(&argv, program, "-q", "--", name);
	if (is_loaded(name) || (program && !wait_for(spawn(&argv, (struct spawn){}))) || !needed)
		return 0;
	return fail("the module %s is needed, and neither this host nor %s has it; install that kernel's modules on either",
		    name, plan_one(plan, "machine"));
}

/* Load the runtime and what the user's modules need. @loaded gets their names, the latest first. */
int load_basis(const struct plan *plan, struct vec *loaded)
{
	struct vec before __scoped_items = {}, now __scoped_items = {};
	const char *name;
	int result = 0;

	list_modules(&before);
	for (size_t i = 0; !result && i < plan->keys.len; i++) {
		const char *key = plan->keys.at[i];

		if (!strcmp(key, "needs") || !strcmp(key, "wants"))
			result = modprobe(plan, plan->values.at[i], *key == 'n');
	}
	result = result ?: load_modules(plan, "helper") ?: load_modules(plan, "runtime");
	list_modules(&now);
	vec_for_each(name, &now) {
		if (!vec_has(&before, name))
			vec_add(loaded, xstrdup(name));
	}
	return result;
}

void unload_basis(const struct vec *loaded)
{
	const char *name;

	vec_for_each(name, loaded) {
		if (syscall(SYS_delete_module, name, O_NONBLOCK) && errno != ENOENT)
			notice(STAYS_LOADED, name);
	}
}

/* Return whether it was this that has mounted it. */
bool mount_debugfs(void)
{
	struct statfs fs;

	return (statfs(DEBUGFS, &fs) || fs.f_type != DEBUGFS_MAGIC) &&
	       !mount("debugfs", DEBUGFS, "debugfs", 0, NULL);
}

/* Whatever a test has left mounted in the run's own folder @dir, which may be NULL. */
void unmount_below(const char *dir)
{
	FILE *table = dir ? setmntent("/proc/self/mounts", "re") : NULL;
	struct vec places __scoped_items = {};
	const struct mntent *entry;

	if (!table)
		return;
	while ((entry = getmntent(table))) {
		if (path_below(entry->mnt_dir, dir))
			vec_add(&places, xstrdup(entry->mnt_dir));
	}
	endmntent(table);
	/* Or unmounting a copy of a folder would also unmount what is in the original. */
	for (size_t i = places.len; i--;) {
		mount(NULL, places.at[i], NULL, MS_REC | MS_PRIVATE, NULL);
		umount2(places.at[i], MNT_DETACH | UMOUNT_NOFOLLOW);
	}
}
