#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Cases for raw profiles. A file is judged here against one from a single plain load, and
# tests/test_profiles.py has llvm-profdata judge those.

ONE=$PROFILES/one.profraw

tidy() {
	for module in one two wide quirks decide fault; do
		rmmod $module
	done
	echo >"$GCOV/reset"
	echo >"$PROFILES/reset"
}

case_sizes_are_true_and_copies_equal() {
	load one calls=3
	cat "$ONE" >/out/calls-3
	load decide
	[ "$(stat -c %s "$ONE")" = "$(wc -c </out/calls-3)" ]
	cp -r "$PROFILES" .
	cmp llvm-cov/one.profraw /out/calls-3
	tar -cf - "$ONE" | tar -xOf - | cmp - /out/calls-3
	tar -xOf "$SNAPSHOT" "${ONE#/}" | cmp - /out/calls-3
	cat "$PROFILES/decide.profraw" "$ONE" | cmp - "$PROFILES/profraw"
	[ "$(stat -c %s "$PROFILES/profraw")" = "$(dd if="$PROFILES/profraw" | wc -c)" ]
	[ "$(stat -c %s "$SNAPSHOT")" = "$(dd if="$SNAPSHOT" | wc -c)" ]

	echo >"$ONE"
	cp "$ONE" /out/zeroed
	[ "$(stat -c %s "$ONE")" = "$(wc -c </out/calls-3)" ]
}

case_write_discards_saved_data() {
	load one calls=1
	rmmod one
	load decide
	echo 0 >"$ONE"
	[ ! -e "$ONE" ]
	[ -e "$PROFILES/decide.profraw" ]
	load one calls=3
	cmp "$ONE" /out/calls-3
}

case_loads_reads_and_resets_at_once_give_whole_files() {
	everything_at_once "$ONE" "$(wc -c </out/calls-3)" "$PROFILES/reset"
}

case_open_file_outlives_its_module() {
	load one calls=3
	exec 3<"$ONE"
	rmmod one
	echo >"$PROFILES/reset"
	[ ! -e "$ONE" ]
	cmp - /out/calls-3 <&3
}

case_each_allocation_fails_in_turn() {
	echo 0 >/sys/kernel/debug/failslab/ignore-gfp-wait
	echo 0 >/sys/kernel/debug/failslab/verbose
	load fault
	load one calls=3
	cp "$ONE" whole
	rmmod one
	nth=0 losses=0
	until [ $nth -gt 0 ] && [ "$(cat /sys/module/fault/parameters/nth)" != 0 ]; do
		nth=$((nth + 1))
		echo >"$PROFILES/reset"
		load decide vector=101
		rmmod decide
		cp "$PROFILES/decide.profraw" saved
		dropped=$(stat_of dropped_no_memory)
		dmesg -c >/dev/null
		echo $nth >/sys/module/fault/parameters/nth
		load one calls=3
		if [ -e "$ONE" ]; then
			cmp "$ONE" whole
		else
			losses=$((losses + 1))
			[ "$(stat_of dropped_no_memory)" = $((dropped + 1)) ]
			dmesg | grep 'one: dropped the profile.*: out of memory'
			manifest | grep -x 'partial 1'
		fi
		rmmod one
		cmp "$PROFILES/decide.profraw" saved
	done
	[ $losses -gt 3 ]
}

case_reloads_add_up_and_a_reset_frees_them() {
	bytes="$(stat_of profile_bytes) $(stat_of map_bytes)"
	set +x
	for _ in $(seq 100); do
		load wide
		rmmod wide
	done
	set -x
	cp "$PROFILES/wide.profraw" /out
	[ "$(stat_of profile_bytes) $(stat_of map_bytes)" != "$bytes" ]
	echo >"$PROFILES/reset"
	[ "$(stat_of profile_bytes) $(stat_of map_bytes)" = "$bytes" ]
}

case_failed_init_is_captured() {
	capture_a_failed_init
}

case_object_in_two_modules_outlives_each() {
	for order in 'one two' 'two one'; do
		load one calls=2
		load two calls=3
		for module in $order; do
			rmmod "$module"
		done
		cp "$PROFILES/profraw" "/out/shared-${order% *}"
		cp "$SNAPSHOT" /out/shared.tar
		echo >"$PROFILES/reset"
	done
}

case_rebuild_stays_apart() {
	load old-one calls=2
	rmmod one
	load one calls=3
	dmesg | grep 'one.profraw is from a new build'
	cmp "$ONE" /out/calls-3
	cp "$SNAPSHOT" /out/conflicts.tar
}

case_per_cpu_fortified_and_noinstr_code_loads() {
	load quirks
	[ -s "$PROFILES/quirks.profraw" ]
}

case_sleeping_task_is_captured() {
	capture_a_sleeping_task
}

case_modes_side_by_side() {
	dropped=$(stat_of values_dropped)
	load one calls=3
	load gcov-two calls=4
	load pgo-wide
	[ "$(count)" = 4 ]
	cmp "$ONE" /out/calls-3
	cp "$SNAPSHOT" /out/modes.tar
	echo $(($(stat_of values_dropped) - dropped)) >/out/values-dropped

	# One format's reset leaves the other's counts, so captures go on overlapping.
	generation=$(manifest | grep ^generation)
	echo >"$GCOV/reset"
	cmp "$ONE" /out/calls-3
	manifest | grep -x "$generation"

	# The next load is elsewhere in memory, and its calls' targets add up all the same.
	rmmod wide
	load quirks
	load pgo-wide
	cp "$PROFILES/wide.profraw" /out/pgo-twice
}

# Leave a profile after each vector, named by the vectors so far.
add_vectors() {
	load "$1"
	for order in '000 100 110 101 111' '101 111 011 100 110'; do
		vectors=
		for one in $order; do
			decide "$one"
			vectors=$vectors-$one
			cp "$PROFILES/decide.profraw" "/out/$1$vectors.profraw"
		done
		echo >"$PROFILES/reset"
	done
}

case_vectors() {
	add_vectors decide
}

case_other_linker_vectors() {
	add_vectors linker-decide
}

case_window_leaves_the_totals_alone() {
	load one calls=3
	load decide
	decide 000 110 100
	cp "$PROFILES/decide.profraw" total
	echo >"$PROFILES/decide.profraw"
	decide 110 100
	cp "$PROFILES/decide.profraw" inside
	echo >"$PROFILES/decide.profraw"

	decide 000
	in_window decide 110 100
	tar -xOf window.tar "${PROFILES#/}/decide.profraw" | cmp - inside
	tar -tf window.tar | not grep one.profraw
	cmp "$PROFILES/decide.profraw" total

	# A vector that the totals have already is in the window too. Closing one takes nothing.
	in_window decide 110 100
	tar -xOf window.tar "${PROFILES#/}/decide.profraw" | cmp - inside
	cp "$PROFILES/decide.profraw" total
	cmp "$PROFILES/decide.profraw" total 3<>"$WINDOW"
	cmp "$PROFILES/decide.profraw" total
}

case_claim_takes_only_what_was_read() {
	load decide
	decide 110
	cp "$PROFILES/decide.profraw" later
	echo >"$PROFILES/reset"
	decide 000 101
	exec 3<>"$SNAPSHOT"
	cat <&3 >/dev/null
	decide 110
	echo >&3
	cmp "$PROFILES/decide.profraw" later
}

case_continuous_build_counts_without_a_region() {
	load continuous-one calls=3
	cp "$ONE" /out/no-region
}

case_nothing_leaks() {
	scan_for_leaks
}
