#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Cases for the gcov format, with the modules of ../modules. init.sh runs them.

HIT_SIZE=$(cat /hit-size)

tidy() {
	for module in one two wide quirks fake fault; do
		rmmod $module
	done
	echo >"$GCOV/reset"
}

case_two_cpus() {
	[ "$(nproc)" = 2 ]
}

case_sizes_are_true_and_copies_equal() {
	load one calls=3
	[ "$(stat -c %s "$HIT")" = "$HIT_SIZE" ]
	cat "$HIT" >by-cat
	cp "$HIT" by-cp
	tar -cf - "$HIT" | tar -xOf - >by-tar
	[ "$(wc -c <by-cat)" = "$HIT_SIZE" ]
	[ "$(count by-cat)" = 3 ]
	cmp by-cat by-cp
	cmp by-cat by-tar
	tar -xOf "$SNAPSHOT" "${HIT#/}" | cmp - by-cat
	[ "$(stat -c %s "$SNAPSHOT")" = "$(dd if="$SNAPSHOT" | wc -c)" ]

	echo 0 >"$HIT"
	[ "$(stat -c %s "$HIT")" = "$HIT_SIZE" ]
}

case_notes_are_linked() {
	load one
	[ "$(readlink "${HIT%.gcda}.gcno")" = "$OBJECTS/hit.gcno" ]
}

case_copying_changes_nothing() {
	load one calls=4
	cp -r "$GCOV" /sys/kernel/debug/kerncov .
	[ "$(count "gcov$OBJECTS/hit.gcda")" = 4 ]
	[ ! -s kerncov/window ]
	[ "$(count)" = 4 ]
	[ -z "$(find gcov ! -type d ! -name '*.gcda' ! -name '*.gcno' ! -path gcov/reset)" ]
}

case_reset_zeroes_the_loaded_and_discards_the_rest() {
	load wide
	rmmod wide
	load one calls=4
	echo >"$GCOV/reset"
	[ "$(count)" = 0 ]
	[ ! -e "$GCOV$OBJECTS/wide.gcda" ]
	call one 2
	rmmod one
	[ "$(count)" = 2 ]
}

case_write_discards_saved_data() {
	load one calls=1
	rmmod one
	[ "$(count)" = 1 ]
	generation=$(manifest | grep ^generation)
	echo 0 >"$HIT"
	[ ! -e "$HIT" ]
	manifest | grep -x "$generation"
	[ -e "$GCOV$OBJECTS/driver.gcda" ]
	load one calls=2
	[ "$(count)" = 2 ]
}

# Each call has a bit of its own.
case_captures_of_one_boot_say_what_they_hold() {
	load one calls=1
	cp "$SNAPSHOT" /out/overlap-first.tar
	in_window call one 2
	cp window.tar /out/overlap-window.tar
	call one 4
	in_window sh -ec "echo 8 >/sys/module/one/parameters/calls
		cp $SNAPSHOT /out/overlap-midway.tar; echo 16 >/sys/module/one/parameters/calls"
	cp window.tar /out/overlap-cut.tar
	cp "$SNAPSHOT" /out/overlap-last.tar
	echo 0 >"$HIT"
	call one 32
	cp "$SNAPSHOT" /out/overlap-erased.tar
	echo >"$GCOV/reset"
	call one 64
	cp "$SNAPSHOT" /out/overlap-reset.tar
}

case_loads_reads_and_resets_at_once_give_whole_files() {
	everything_at_once "$HIT" "$HIT_SIZE" "$GCOV/reset"
}

case_open_file_outlives_its_module() {
	load one calls=5
	exec 3<"$HIT"
	rmmod one
	echo >"$GCOV/reset"
	[ ! -e "$HIT" ]
	cat <&3 >late
	[ "$(count late)" = 5 ]
}

# Load "one" with each allocation failing in turn, after running $1, which leaves $2 calls saved.
fail_each() {
	nth=0 losses=0
	until [ $nth -gt 0 ] && [ "$(cat /sys/module/fault/parameters/nth)" != 0 ]; do
		nth=$((nth + 1))
		echo >"$GCOV/reset"
		$1
		dropped=$(stat_of dropped_no_memory)
		dmesg -c >/dev/null
		echo $nth >/sys/module/fault/parameters/nth
		# The loader sees only the first allocation's failure, and busybox then tries again.
		load one calls=3
		if [ "$(stat_of dropped_no_memory)" = "$dropped" ]; then
			[ "$(count)" = $(($2 + 3)) ]
			[ -e "$GCOV$OBJECTS/driver.gcda" ]
		elif dmesg | grep 'dropped .*/hit.gcda: out of memory'; then
			losses=$((losses + 1))
			if [ "$2" = 0 ]; then [ ! -e "$HIT" ]; else [ "$(count)" = "$2" ]; fi
			manifest | grep -x 'partial 1'
		else
			dmesg | grep 'dropped .*: out of memory'
			[ "$(count)" = $(($2 + 3)) ]
		fi
		rmmod one
	done
}

save_two_calls() {
	load one calls=2
	rmmod one
}

case_each_allocation_fails_in_turn() {
	echo 0 >/sys/kernel/debug/failslab/ignore-gfp-wait
	echo 0 >/sys/kernel/debug/failslab/verbose
	load fault
	fail_each true 0
	[ $nth -gt 10 ]
	[ $losses -gt 0 ]
	# A reload has one allocation that loses hit.c. The checkers' own can take its number.
	for _ in 1 2 3 4 5; do
		fail_each save_two_calls 2
		[ $losses = 0 ] || break
	done
	[ $losses -gt 0 ]
}

case_reloads_add_up_and_a_reset_frees_them() {
	bytes=$(stat_of bytes)
	set +x
	for _ in $(seq 100); do
		load wide
		rmmod wide
	done
	set -x
	cp "$SNAPSHOT" /out/wide.tar
	[ "$(stat_of bytes)" -gt "$bytes" ]
	echo >"$GCOV/reset"
	[ "$(stat_of bytes)" = "$bytes" ]
}

case_failed_init_is_captured() {
	capture_a_failed_init
}

case_object_in_two_modules_outlives_each() {
	for order in 'one two' 'two one'; do
		load one calls=2
		load two calls=3
		for module in $order; do
			[ "$(count)" = 5 ]
			rmmod "$module"
		done
		[ "$(count)" = 5 ]
		cp "$SNAPSHOT" /out/shared.tar
		echo >"$GCOV/reset"
	done
}

case_awkward_names_are_captured() {
	load fake
	cp "$SNAPSHOT" /out/names.tar
	tar -cf /out/names-tree.tar "$GCOV/fake"
}

case_unknown_version_is_dropped_and_named() {
	dropped=$(stat_of dropped_unknown_version)
	load fake units=1 version=0x4232312a
	dmesg | grep 'format version "B21\*"'
	dmesg | grep 'fake: dropped /fake/many/00000.gcda: unknown format version'
	[ "$(stat_of dropped_unknown_version)" = $((dropped + 1)) ]
	[ ! -e "$GCOV/fake" ]
	cp "$SNAPSHOT" /out/partial.tar
}

case_per_cpu_fortified_and_noinstr_code_loads() {
	load quirks
	[ -s "$GCOV$OBJECTS/quirks.gcda" ]
}

case_sleeping_task_is_captured() {
	capture_a_sleeping_task
}

case_claim_takes_only_what_was_read() {
	load one calls=5
	exec 3<>"$SNAPSHOT"
	not sh -c "exec 4<>$SNAPSHOT"
	not sh -c 'echo >&3'
	cat <&3 >claimed.tar
	call one 2
	[ "$(count)" = 7 ]
	echo >&3
	[ "$(count)" = 2 ]
	tar -xOf claimed.tar "${HIT#/}" >claimed
	[ "$(count claimed)" = 5 ]

	exec 3<&- 3<>"$SNAPSHOT"
	cat <&3 >/dev/null
	exec 3<&-
	[ "$(count)" = 2 ]
}

case_window_has_only_what_ran_inside() {
	load wide
	load one calls=5
	in_window call one 2
	[ "$(count)" = 7 ]
	tar -xOf window.tar "${HIT#/}" >inside
	[ "$(count inside)" = 2 ]
	tar -tf window.tar | not grep wide.gcda

	# Modules may come and go inside one.
	exec 3<>"$WINDOW"
	not sh -c "exec 4<>$WINDOW"
	call one 1
	rmmod one
	load one calls=2
	load two calls=1
	echo >&3
	call one 10
	tar -xOf - "${HIT#/}" <&3 >inside
	[ "$(count inside)" = 4 ]
	[ "$(count)" = 21 ]
}

case_persistence_can_be_turned_off() {
	rmmod kerncov
	[ ! -e "$GCOV" ]
	load kerncov gcov_persist=0
	load one calls=1
	not rmmod kerncov
	[ "$(count)" = 1 ]
	rmmod one
	[ "$(ls "$GCOV")" = reset ]
	rmmod kerncov
	load kerncov
}

case_vmlinux_counts() {
	echo >"$GCOV/reset"
	for _ in 1 2 3; do
		read -r _ </proc/cmdline
	done
	cp "$SNAPSHOT" /out/vmlinux.tar
}

# Only a unit that has run gets a bias, of 8 bytes a counter, and only until a reset.
case_vmlinux_bias_is_small_and_goes_again() {
	bytes=$(stat_of bytes) cmdline=$(find "$GCOV" -name cmdline.gcda)
	echo >"$GCOV/reset"
	cp "$cmdline" zeros
	read -r _ </proc/cmdline
	not cmp "$cmdline" zeros
	kerncov collect --reset -o first.tar
	cmp "$cmdline" zeros
	[ "$(stat_of bytes)" -gt "$bytes" ]
	[ "$(stat_of bytes)" -lt $((bytes + 8 * $(stat_of counters))) ]
	echo >"$GCOV/reset"
	[ "$(stat_of bytes)" = "$bytes" ]
	cmp "$cmdline" zeros
}

use_proc() {
	for file in cmdline self/cmdline self/stat self/limits self/status; do
		read -r _ <"/proc/$file" || :
	done
}

# Nothing forks while the files are opened, so nothing else uses fs/proc.
case_vmlinux_windows() {
	# RCU has yet to free the inodes in /proc of the cases before.
	sleep 2
	use_proc
	exec 4<"$SNAPSHOT" 3<>"$WINDOW"
	use_proc
	use_proc
	echo >&3
	exec 5<"$SNAPSHOT"
	cat <&3 >/out/window.tar
	cat <&4 >/out/before-window.tar
	cat <&5 >/out/after-window.tar

	exec 3<&- 3<>"$WINDOW"
	use_proc
	echo >"$GCOV/reset"
	use_proc
	echo >&3
	exec 5<"$SNAPSHOT"
	cat <&3 >/out/reset-window.tar
	cat <&5 >/out/after-reset.tar
}

case_module_without_descriptor() {
	not load plain calls=junk
	[ "$(count "$GCOV$(cat /plain-objects)/hit.gcda")" = 0 ]
	load plain calls=3
	rmmod one
	load plain calls=4
	[ "$(count "$GCOV$(cat /plain-objects)/hit.gcda")" = 7 ]
	manifest | grep -x "binary $(cat /plain-id) one"
}

case_stripped_module_is_not_passed_over() {
	load stripped
	dmesg | grep 'one: dropped all units: no constructor ran'
	manifest | grep -x 'partial 1'

	# Once a capture has reported the loss, later ones are whole again.
	rmmod one
	kerncov collect --reset -o first.tar
	manifest first.tar | grep -x 'partial 1'
	manifest | grep -x 'partial 0'
}

case_stripped_module_that_fails_is_not_passed_over() {
	not load stripped-failing
	dmesg | grep 'failing: dropped all units: no constructor ran'
	manifest | grep -x 'partial 1'
}

case_unmeasured_module_is_not_searched() {
	searches=$(stat_of symbol_searches)
	load unmeasured
	rmmod die
	[ "$(stat_of symbol_searches)" = "$searches" ]
	# kerncov.ko does search a module that depends on it.
	load plain
	[ ! -f /modules/kerncov.ko ] || [ "$(stat_of symbol_searches)" -gt "$searches" ]
}

case_stripped_module_that_needs_copies_is_refused() {
	not load stripped-per-cpu calls=1
	dmesg | grep 'one: its counters cannot be found'
}

case_nothing_leaks() {
	scan_for_leaks
}

case_collect_writes_a_file_or_a_stream() {
	load one calls=5
	kerncov collect -o file.tar
	kerncov collect | cmp - file.tar
	cmp file.tar "$SNAPSHOT"
	kerncov collect --name "$(cat /awkward)" -o /out/named.tar
}

case_collect_resets_only_once_saved() {
	load one calls=5
	not kerncov collect --reset -o /dev/full
	not kerncov collect --reset -o /missing/capture.tar
	[ "$(count)" = 5 ]
	kerncov collect --reset -o /out/first.tar
	[ "$(count)" = 0 ]
	call one 2
	kerncov collect --reset --name second -o /out/second.tar
	[ "$(count)" = 0 ]
}

case_collect_names_each_cure() {
	echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
	fails_with 'run as root' su nobody -c '/bin/kerncov collect -o never.tar'

	rmmod kerncov
	fails_with 'insmod .*kerncov.ko' kerncov collect -o never.tar
	load kerncov

	umount /sys/kernel/debug
	fails_with 'mount -t debugfs' kerncov collect -o never.tar
	mount -t debugfs none /sys/kernel/debug

	# This cannot be undone, so the case is the last.
	mount -t securityfs none /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	fails_with 'Secure Boot' kerncov collect --reset -o never.tar
}
