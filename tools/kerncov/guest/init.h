/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of the guest's process 1, and of the agent. It collects captures and passes
 * output on by itself, since process 1 is the one that the kernel never kills for memory.
 */
#ifndef KERNCOV_GUEST_INIT_H
#define KERNCOV_GUEST_INIT_H

#include <poll.h>

#include "capture/debugfs.h"
#include "guest/guest.h"
#include "lib/vec.h"

/* The plan of guest.h. It lasts as long as the guest. */
struct plan {
	struct vec keys;
	struct vec values;
	int initramfs;		/* the folder with the modules */
};

/* The time that a command has. */
struct limit {
	unsigned int seconds;	/* 0 for no limit */
	bool late;		/* it was over, and the command was killed */
};

/* plan.c */
__must_check int plan_read(struct plan *plan, const char *path);
struct vec plan_all(const struct plan *plan, const char *key);
const char *plan_one(const struct plan *plan, const char *key);

/* mounts.c */
int mount_exchange(void);
__must_check int enter_host_files(const struct plan *plan);

/* graft.c */
__must_check int mount_on(const char *source, const char *dir, const char *type,
			  unsigned long flags, const char *options);
__must_check int move_mount_to(const char *source, const char *dir);

/* link.c */
__must_check int link_open(void);
void link_leave(void);
bool link_is_open(void);
bool link_is_ending(void);
bool link_is_overdue(void);
void link_renew_patience(void);
void link_send(enum link_kind kind, const char *name, const void *data, size_t size);
void link_pass(const char *name);
int link_bell(void);
int link_fd(void);
void link_receive(void);

/* archive.c */
__must_check int unpack_archive(const char *path, const char *dir);

/* machine.c */
__must_check int take_turn(const struct plan *plan, pid_t earlier);
bool is_other_build(const struct plan *plan, const char *name);
__must_check int check_kernel(const struct plan *plan);
__must_check int claim_modules(struct plan *plan);
__must_check int load_basis(const struct plan *plan, struct vec *loaded);
void unload_basis(const struct vec *loaded);
bool mount_debugfs(void);
void unmount_below(const char *dir);

/* stages.c */
int start_up(const struct plan *plan);
int wind_down(const struct plan *plan);

/* settle.c */
bool settle(unsigned long seconds);

/* modules.c */
#define STAYS_LOADED	"%s stays loaded: it is in use, or has no exit function"

int load_users_modules(const struct plan *plan);
__must_check int load_modules(const struct plan *plan, const char *key);
bool unload_modules(const struct plan *plan, bool patient);
__must_check int set_up_modprobe(const struct plan *plan);

/* log.c */
void log_follow(void);
int log_fd(void);
void log_pass_on(void);
__must_check int log_send(const char *name);

/* feeder.c */
#define FEEDER_FDS	2

__must_check int feeder_open(const struct plan *plan);
__must_check int feeder_attach(void);
void feeder_watch(struct pollfd fds[FEEDER_FDS]);
void feeder_serve(const struct pollfd fds[FEEDER_FDS]);
void feeder_close(void);

/* streams.c */
__must_check int streams_open(int exchange);
__must_check int enter_exchange(void);
__must_check int streams_attach(void);
bool streams_wait(int fd);
void streams_flush(void);
void streams_send(const char *data, size_t size);
bool streams_closed(void);
int check_room(int result);
__must_check int tell_host(const char *name, const void *data, size_t size);

/* command.c. These return a shell's status, or -1 on an error. */
int run_command(const struct plan *plan, const struct vec *argv);
int run_test_command(const struct plan *plan, const struct vec *argv, struct limit *limit);
int run_in_child(const struct plan *plan, int (*work)(const struct plan *plan),
		 struct limit *limit);
int run_set_up(const struct plan *plan, const struct vec *argv, struct limit *limit);
void end_set_up(void);

/* blocked.c */
int tell_blocked(const struct plan *plan, pid_t first);

/* steps.c */
int write_word(const char *path, const char *word);
__must_check int tell_runtime(const char *order);
void put_fault_state(FILE *out);
int run_step(const struct plan *plan, const char *step, struct limit *limit);

/* tests.c */
int run_tests(const struct plan *plan);

#endif /* KERNCOV_GUEST_INIT_H */
