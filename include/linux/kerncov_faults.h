/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the plugin and the runtime agree on, for a build with --faults. Each call
 * that can fail becomes:
 *
 *	if (kerncov_faults_on && kerncov_fault_due(&its_switch, ...))
 *		result = its_switch.value;
 *	else
 *		result = call(...);
 *
 * The runtime tells one chain of callers from another by the return addresses on
 * the stack. A struct kerncov_call says what each of those stands for.
 *
 * The tool uses this header too.
 */
#ifndef _LINUX_KERNCOV_FAULTS_H
#define _LINUX_KERNCOV_FAULTS_H

/* When a call can fail. "other" is the last argument of kerncov_fault_due(). */
#define KERNCOV_IF_NOWAIT	0x01	/* only if its GFP flags keep it from waiting */
#define KERNCOV_IF_GROWS	0x02	/* only if the block "other" is too small */
#define KERNCOV_IF_NO_PANIC	0x04	/* only if the slab flags "other" lack SLAB_PANIC */
#define KERNCOV_IF_WAKEABLE	0x08	/* only if a signal ends the task state "other" */
#define KERNCOV_BY_SIGNAL	0x10	/* only in a task that can get a signal, as it then has */

/* What it returns, if that is memory which somebody must free. */
#define KERNCOV_GIVES_ADDRESS	0x20
#define KERNCOV_GIVES_PAGE	0x40
#define KERNCOV_GIVES_PERCPU	0x80

/* Keeps objtool from taking an offset for a pointer to code. */
#define KERNCOV_CALL_BIAS	0x10000000

struct kerncov_switch {
	long value;
	unsigned int id;	/* tells apart the switches that one call of a header's leads to */
	unsigned int flags;
};

/* A function that is not a kernel header's. Its file's name has the escapes of a record. */
struct kerncov_function {
	const char *file;
	const char *name;
	unsigned int first_line;
	unsigned int last_line;
};

/**
 * struct kerncov_frame - a call as the user wrote it
 * @function: that has it
 * @callee: the function or macro that it names
 * @caller: if @function was inlined, the call of that; or NULL
 * @unlisted: NULL, or the name of a callee that has no switch, though an error path follows it
 * @address: of that callee
 * @line: of the call
 * @column: likewise
 */
struct kerncov_frame {
	const struct kerncov_function *function;
	const char *callee;
	const struct kerncov_frame *caller;
	const char *unlisted;
	const void *address;
	unsigned int line;
	unsigned int column;
};

/**
 * struct kerncov_call - a call in the compiled code, in the section __kerncov_calls
 * @start: of the compiled function
 * @end: at or soon after the return address
 * @frame: the struct kerncov_frame
 *
 * Each is an offset from the field itself, plus KERNCOV_CALL_BIAS.
 */
struct kerncov_call {
	int start;
	int end;
	int frame;
};

#ifdef __KERNEL__
extern int kerncov_faults_on;

unsigned long kerncov_fault_due(const struct kerncov_switch *sw, unsigned long gfp,
				unsigned long size, unsigned long other);
void kerncov_fault_allocated(const struct kerncov_switch *sw, unsigned long result);
void kerncov_fault_frees_later(unsigned long head, unsigned long object);
#endif

#endif /* _LINUX_KERNCOV_FAULTS_H */
