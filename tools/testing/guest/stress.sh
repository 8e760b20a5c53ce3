#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The phases of tests/test_stress.py. Each job runs over and over beside the others, and notes
# in rounds/ each time that it has succeeded.

cycle() {
	name=$1
	shift
	load "$@" && rmmod "$name" && echo >>"rounds/$1"
}

gcov_module() {
	cycle two gcov-two calls=1
}

# Conflicting builds of one module.
mapped_modules() {
	cycle one "one" calls=1 && cycle one continuous-one calls=1
}

pgo_module() {
	cycle wide pgo-wide
}

mcdc_module() {
	cycle decide "decide" vector=101
}

# A file may go between the listing and the opening.
reads() {
	cat "$GCOV$OBJECTS"/*.gcda "$PROFILES"/*profraw >/dev/null 2>&1
	cat /sys/kernel/debug/kerncov/stats >/dev/null && tar -tf "$SNAPSHOT" >/dev/null &&
		echo >>rounds/reads
}

windows() {
	in_window sleep 0.1 && tar -tf window.tar >/dev/null && echo >>rounds/windows
}

keep_counts() {
	tar -xf "$1" -C "$(mktemp -d taken/XXXXXX)"
}

# A window and a reader that takes counts away exclude each other, so they are one job.
claims() {
	windows && { cat <&3 >taken.tar && echo >&3; } 3<>"$SNAPSHOT" && keep_counts taken.tar &&
		echo >>rounds/claims
}

resets() {
	for file in "$HIT" "$GCOV/reset" "$PROFILES/one.profraw" "$PROFILES/reset"; do
		(echo >"$file") 2>/dev/null || :
	done
	echo >>rounds/resets
}

hotplug() {
	echo 0 >/sys/devices/system/cpu/cpu1/online && sleep 0.2 &&
		echo 1 >/sys/devices/system/cpu/cpu1/online && echo >>rounds/hotplug
	sleep 0.5
}

# Start the jobs $2, and return once each of the names after that has been noted $1 times.
start_jobs() {
	least=$1
	rm -rf stop rounds taken
	mkdir rounds taken
	for job in $2; do
		repeat "$job" &
	done
	shift 2
	for round in $(seq "$least"); do
		for name; do
			until [ -e "rounds/$name" ] &&
				[ "$(wc -l <"rounds/$name")" -ge "$round" ]; do
				sleep 2
			done
		done
		# The host gives up on a guest that stays silent.
		echo "round $round"
	done
}

stop_jobs() {
	touch stop
	wait
}
