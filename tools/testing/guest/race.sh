#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The guest's part of test_counters.py.

RACE=/sys/module/race/parameters
SECOND_CPU=/sys/devices/system/cpu/cpu1/online

calls_so_far() {
	awk '{ print $1 + $2 + $3 + $4 }' $RACE/tally
}

unplug_a_cpu() {
	sleep 0.7
	echo 0 >$SECOND_CPU
	echo 1 >$SECOND_CPU
	echo unplugged
}

# Run the rest while the module races, and a CPU comes and goes.
racing() {
	rm -f stop
	echo 1 >$RACE/run
	repeat unplug_a_cpu >>/out/unplugged &
	"$@"
	touch stop
	wait
	echo 0 >$RACE/run
}

take_captures() {
	for i in 1 2 3 4 5 6; do
		sleep 0.3
		kerncov collect --reset -o /out/part-$i.tar
		in_window sleep 0.1
	done
}

tally_twice() {
	calls_so_far
	sleep 0.2
	calls_so_far
}

# Each capture comes with the tally from before, inside and after its edges.
take_windows_and_resets() {
	for i in 1 2 3; do
		{
			calls_so_far
			in_window tally_twice
			calls_so_far
		} >/out/window-$i
		cp window.tar /out/window-$i.tar
		{
			calls_so_far
			echo >"$GCOV/reset"
			tally_twice
			cp "$SNAPSHOT" /out/reset-$i.tar
			calls_so_far
		} >/out/reset-$i
	done
}

case_race() {
	load race
	echo >"$GCOV/reset"
	racing take_captures
	kerncov collect --reset -o /out/part-last.tar
	cp $RACE/tally /sys/kernel/debug/kerncov/stats /out
	racing take_windows_and_resets
}
