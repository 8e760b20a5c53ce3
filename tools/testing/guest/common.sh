#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2034 # the cases use these names
#
# What the cases of every script may use.

GCOV=/sys/kernel/debug/gcov
PROFILES=/sys/kernel/debug/llvm-cov
SNAPSHOT=/sys/kernel/debug/kerncov/snapshot.tar
WINDOW=/sys/kernel/debug/kerncov/window
PREVIOUS=/sys/kernel/debug/kerncov/previous.tar
OBJECTS=$(cat /objects 2>/dev/null)
HIT=$GCOV$OBJECTS/hit.gcda

load() {
	module=$1
	shift
	insmod "/modules/$module.ko" "$@"
}

call() {
	echo "$2" >"/sys/module/$1/parameters/calls"
}

decide() {
	for vector; do
		echo "$vector" >/sys/module/decide/parameters/vector
	done
}

# The first counter of a .gcda file.
count() {
	od -An -tu4 -j40 -N4 "${1:-$HIT}" | tr -d ' '
}

manifest() {
	tar -xOf "${1:-$SNAPSHOT}" sys/kernel/debug/kerncov/manifest
}

stat_of() {
	sed -n "s/^$1 //p" /sys/kernel/debug/kerncov/stats
}

# "set -e" takes no notice of "! COMMAND".
not() {
	if "$@"; then return 1; fi
}

# Run the rest, which must exit with 1 and print $1.
fails_with() {
	text=$1 status=0
	shift
	"$@" 2>errors || status=$?
	[ $status = 1 ]
	grep "$text" errors
	[ ! -e never.tar ]
}

# Leave in window.tar the capture of a window around a command.
in_window() {
	{
		"$@"
		echo >&3
		cat <&3 >window.tar
	} 3<>"$WINDOW"
}

# Run a command until the file "stop" appears.
repeat() {
	while [ ! -e stop ]; do
		"$@" || :
	done
}

# Each of these prints a line if it succeeds.
read_whole() {
	{ dd | wc -c; } <"$1"
}

last_members() {
	tar -tf "$SNAPSHOT" | tail -n 1
	in_window true
	tar -tf window.tar | tail -n 1
}

write_to() {
	echo 0 >"$1" && echo written
}

# Load and unload "one", while others read and discard its file $1 of size $2, and write to $3.
everything_at_once() {
	set +x
	rm -f stop
	repeat read_whole "$1" >sizes 2>/dev/null &
	repeat last_members >members &
	repeat write_to "$3" >resets &
	repeat write_to "$1" >discards 2>/dev/null &
	trap 'touch stop' EXIT
	for _ in $(seq 20); do
		load one calls=1
		rmmod one
	done
	touch stop
	wait
	set -x
	[ "$(sort -u sizes)" = "$2" ]
	[ "$(sort -u members)" = sys/kernel/debug/kerncov/manifest ]
	[ "$(wc -l <resets)" -gt 8 ]
	[ -s discards ]
}

capture_a_failed_init() {
	not load failing
	dmesg | grep -c 'failing: attempt' >/out/attempts
	cp "$SNAPSHOT" /out/failing.tar
}

capture_a_sleeping_task() {
	load quirks
	sh -c 'echo >/sys/module/quirks/parameters/sleep' &
	until grep -q '^State:.D' /proc/$!/status; do sleep 0.1; done
	cp "$SNAPSHOT" /out/sleeping.tar
	kill -9 $!
	wait
}

scan_for_leaks() {
	# kmemleak reports only what is five seconds old and has not changed since a scan.
	echo scan >/sys/kernel/debug/kmemleak
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	not grep . /sys/kernel/debug/kmemleak
}
