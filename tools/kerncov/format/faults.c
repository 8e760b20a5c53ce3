// SPDX-License-Identifier: GPL-2.0
#include "format/faults.h"

static void add_frame(struct fault_state *state, char *text)
{
	struct frame *frame = arena_alloc(&state->arena, 1, sizeof(*frame));

	frame->line = strtoul(text, &text, 10);
	frame->first_line = strtoul(text, &text, 10);
	frame->last_line = strtoul(text, &text, 10);
	text += *text == ' ';
	frame->function = strsep(&text, " ");
	frame->callee = strsep(&text, " ") ?: "";
	frame->file = text ?: "";
	*state->tail = frame;
	state->tail = &frame->caller;
}

static void add_call(struct fault_state *state, struct vec *calls, const char *value)
{
	static struct frame unknown = { .function = "", .callee = "", .file = "" };
	struct noted_call *call = arena_alloc(&state->arena, 1, sizeof(*call));

	*call = (struct noted_call){ value, &unknown };
	state->tail = &call->frame;
	vec_add(calls, call);
}

/* Take in a record. Return false if it is about something else. */
bool fault_state_parse(struct fault_state *state, const char *key, char *value)
{
	if (!strcmp(key, "fired"))
		state->fired = strcmp(value, "live") ? FIRED_LOADING : FIRED_LIVE;
	else if (!strcmp(key, "full"))
		state->full = true;
	else if (!strcmp(key, "blind"))
		state->blind = true;
	else if (!strcmp(key, "loaded"))
		*(strcmp(value, "vmlinux") ? &state->module_loaded : &state->in_vmlinux) = true;
	else if (!strcmp(key, "chain"))
		add_call(state, &state->chains, value);
	else if (!strcmp(key, "unlisted"))
		add_call(state, &state->unlisted, value);
	else if (!strcmp(key, "left"))
		add_call(state, &state->left, value);
	else if (!strcmp(key, "frame") && state->tail)
		add_frame(state, value);
	else
		return false;
	return true;
}

/* A copy of @frame and its callers, with their texts. */
struct frame *frames_copy(struct arena *arena, const struct frame *frame)
{
	struct frame *first = NULL, **tail = &first;

	for (; frame; frame = frame->caller) {
		*tail = arena_copy(arena, frame, sizeof(*frame));
		(*tail)->function = arena_text(arena, frame->function);
		(*tail)->callee = arena_text(arena, frame->callee);
		(*tail)->file = arena_text(arena, frame->file);
		tail = &(*tail)->caller;
	}
	return first;
}

void fault_state_free(struct fault_state *state)
{
	vec_release(&state->chains);
	vec_release(&state->unlisted);
	vec_release(&state->left);
	arena_free(&state->arena);
}
