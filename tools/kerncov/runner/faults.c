// SPDX-License-Identifier: GPL-2.0
/* Gathering what the tests reach, and choosing and naming the faults. */
#include <stdint.h>
#include <sys/param.h>

#include "analysis/report.h"
#include "lib/path.h"
#include "lib/text.h"
#include "runner/faults.h"

/* It lasts to the end of the block. */
#define place_key(frame)	path_of("%lu %s", (frame)->line, (frame)->file)

static void note_unlisted(struct faults *faults, const struct frame *frame)
{
	const struct frame *known;

	vec_for_each(known, &faults->unlisted) {
		if (!strcmp(known->callee, frame->callee))
			return;
	}
	vec_add(&faults->unlisted, frames_copy(&faults->arena, frame));
}

/* Take in what the runtime has seen so far in @survey. It lists the chains in their order. */
void faults_note(struct faults *faults, struct survey *survey, const struct fault_state *state,
		 bool second_run)
{
	const struct noted_call *call;

	while (survey->faults.len < state->chains.len) {
		struct fault *fault = arena_alloc(&faults->arena, 1, sizeof(*fault));

		call = state->chains.at[survey->faults.len];
		*fault = (struct fault){
			arena_text(&faults->arena, call->value),
			frames_copy(&faults->arena, call->frame), survey, second_run,
		};
		vec_add(&survey->faults, fault);
	}
	vec_for_each(call, &state->unlisted)
		note_unlisted(faults, call->frame);
	faults->full |= state->full;
	faults->blind |= state->blind;
	faults->in_vmlinux |= state->in_vmlinux;
}

/* A survey has ended with these blocks left. */
void faults_note_left(struct faults *faults, const struct fault_state *state)
{
	const struct noted_call *call;

	vec_for_each(call, &state->left) {
		size_t *most = dict_get(&faults->left, place_key(call->frame));

		if (!most) {
			most = arena_alloc(&faults->arena, 1, sizeof(*most));
			dict_put(&faults->left, place_key(call->frame), most);
			vec_add(&faults->leaking, frames_copy(&faults->arena, call->frame));
		}
		*most = MAX(*most, strtoul(call->value, NULL, 10));
	}
}

size_t faults_left_at(const struct faults *faults, const struct frame *frame)
{
	const size_t *most = dict_get(&faults->left, place_key(frame));

	return most ? *most : 0;
}

/* The patch's file that @path is, by the longest end of its name. NULL if there is none. */
static const struct patched_file *patched(const struct patch *patch, const char *path)
{
	const struct patched_file *file, *best = NULL;
	size_t longest = 0;

	vec_for_each(file, &patch->files) {
		const char *name = file->path[AFTER];

		while (name && !path_ends_in(path, name))
			name = strchr(name, '/') ? strchr(name, '/') + 1 : NULL;
		if (name && strlen(name) > longest) {
			best = file;
			longest = strlen(name);
		}
	}
	return best;
}

static bool is_call_line(const struct vec *all, const char *file, unsigned long line)
{
	const struct fault *fault;

	vec_for_each(fault, all) {
		for (const struct frame *frame = fault->frame; frame; frame = frame->caller) {
			if (frame->line == line && !strcmp(frame->file, file))
				return true;
		}
	}
	return false;
}

/*
 * Whether the patch adds this call. A change in its function that adds no call at all may
 * be to the error path of any, so that counts too.
 */
static bool is_patched(const struct patch *patch, const struct vec *all, const struct frame *frame)
{
	const struct patched_file *file = patched(patch, frame->file);
	bool changes = false, adds_call = false;
	const struct patch_line *line;

	for (size_t i = 0; file && i <= file->lines.len; i++) {
		line = file->lines.at ? file->lines.at[i] : NULL;
		if (!line || line->sign == ' ' || line->number[AFTER] < frame->first_line ||
		    line->number[AFTER] > frame->last_line) {
			if (changes && !adds_call)
				return true;
			changes = false;
			adds_call = false;
			continue;
		}
		if (line->sign == '+' && line->number[AFTER] == frame->line)
			return true;
		changes = true;
		adds_call = adds_call || (line->sign == '+' &&
					  is_call_line(all, frame->file, line->number[AFTER]));
	}
	return false;
}

/* Shards go by the key, since two surveys of one test may not reach quite the same. */
static bool is_chosen(const struct fault *fault, const struct job *job, const struct vec *all)
{
	const struct patch *patch = job->sweep.patch;
	const struct frame *frame = fault->frame;

	if (job->sweep.key)
		return !strcmp(job->sweep.key, fault->key);
	while (patch && frame && !is_patched(patch, all, frame))
		frame = frame->caller;
	return frame && (long)(hash_text(fault->key) % job->nr_shards) == job->shard - 1;
}

static void find_top(struct faults *faults, const struct vec *all)
{
	const struct fault *fault;
	const char *first = NULL;
	size_t len = SIZE_MAX;

	vec_for_each(fault, all) {
		for (const struct frame *frame = fault->frame; frame; frame = frame->caller) {
			first = first ?: frame->file;
			len = shared_folder(first, len, frame->file);
		}
	}
	faults->top = first ? arena_copy(&faults->arena, first, len) : "";
}

/* "FILE:LINE", which lasts as long as @faults. */
const char *faults_place(struct faults *faults, const struct frame *frame)
{
	return arena_format(&faults->arena, "%s:%lu",
			    after(frame->file, faults->top) ?: frame->file, frame->line);
}

/* @names counts each, since one of the kernel's inline functions can fail in two ways. */
static void give_name(struct faults *faults, struct fault *fault, struct dict *names)
{
	const struct frame *frame = fault->frame;
	struct blob name;
	FILE *out = blob_open(&name);
	size_t *uses;

	fprintf(out, "%s: %s() in %s()", faults_place(faults, frame), frame->callee,
		frame->function);
	while ((frame = frame->caller))
		fprintf(out, ", from %s() at %s", frame->function, faults_place(faults, frame));
	fflush(out);
	uses = dict_get(names, name.data) ?: arena_alloc(&faults->arena, 1, sizeof(*uses));
	dict_put(names, name.data, uses);
	if (++*uses > 1)
		fprintf(out, " (%zu)", *uses);
	blob_close(out);
	fault->result = (struct listed_test){
		TEST_COMMAND, arena_keep(&faults->arena, name.data), fault->survey->test->command,
		.stem = arena_format(&faults->arena, "fault-%s", fault->key),
		.outcome.status = NO_STATUS,
	};
}

static bool is_quicker(const struct fault *a, const struct fault *b)
{
	return (COMPARE(a->in_second_run, b->in_second_run) ?:
		COMPARE(a->survey->test->outcome.milliseconds,
			b->survey->test->outcome.milliseconds)) < 0;
}

/* After all surveys. */
void faults_choose(struct faults *faults, const struct job *job)
{
	struct dict by_key __scoped_dict = {}, names __scoped_dict = {};
	struct vec all __scoped_vec = {};
	struct fault *fault;

	for (size_t i = 0; i < faults->nr_surveys; i++) {
		if (faults->surveys[i].test->outcome.result != RESULT_PASSED)
			continue;
		vec_for_each(fault, &faults->surveys[i].faults) {
			struct fault *known = dict_get(&by_key, fault->key);

			if (known && is_quicker(fault, known))
				*known = *fault;
			if (known)
				continue;
			dict_put(&by_key, fault->key, fault);
			vec_add(&all, fault);
		}
	}
	faults->nr_reached = all.len;
	find_top(faults, &all);
	vec_for_each(fault, &all) {
		give_name(faults, fault, &names);
		if (is_chosen(fault, job, &all))
			vec_add(&faults->chosen, fault);
	}
}

void faults_free(struct faults *faults)
{
	for (size_t i = 0; i < faults->nr_surveys; i++)
		vec_release(&faults->surveys[i].faults);
	vec_release(&faults->chosen);
	dict_free(&faults->left);
	vec_release(&faults->leaking);
	vec_release(&faults->unlisted);
	arena_free(&faults->arena);
}
