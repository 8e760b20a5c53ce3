#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The guest's part of the benchmarks. Each case leaves its figures in /out.

case_memory() {
	awk '/^(Slab|VmallocUsed):/ { sum += $2 * 1024 } END { print sum }' \
		/proc/meminfo >/out/memory
}

case_collect() {
	mount -t tmpfs none /tmp
	stopwatch kerncov collect -o /tmp/capture.tar >/out/collect
	wc -c </tmp/capture.tar >/out/collected
	[ ! -e "$SNAPSHOT" ] || cat /sys/kernel/debug/kerncov/stats >/out/stats
}

case_capture() {
	case_collect
	stopwatch cp -r "$GCOV" /tmp/copy >/out/copy

	find /tmp/copy -name '*.gcda' -exec cat {} + >/tmp/data
	stopwatch dd if=/tmp/data of=/tmp/floor bs=64k >/out/floor
	wc -c </tmp/data >/out/bytes
	cp /tmp/capture.tar /out
	stopwatch -w "$GCOV/reset" >/out/reset
	sh -e /gather /out/gathered.tgz
}

case_windows() {
	mount -t tmpfs none /tmp
	stopwatch kerncov collect --name test -o /tmp/true.tar -- true >/out/per-test
	cp /tmp/true.tar /out
	for i in $(seq 21); do
		empty-window "$WINDOW" >"/out/nothing-$i.tar"
	done
}

case_modes() {
	for file in /modules/mode-*.ko; do
		insmod "$file"
		cat /sys/module/workload/parameters/elapsed >"/out/$(basename "$file" .ko)"
		rmmod workload
	done
}

case_units() {
	load fake "units=$(cat /units)"
	[ "$(find "$GCOV/fake" -name '*.gcda' | wc -l)" = "$(cat /units)" ]
	cat /sys/module/fake/parameters/elapsed >/out/units
}
