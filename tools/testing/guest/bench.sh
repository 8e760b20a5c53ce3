#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The guest's part of bench.py. Each case leaves its figures in /out.

case_memory() {
	awk '/^(Slab|VmallocUsed):/ { sum += $2 * 1024 } END { print sum }' \
		/proc/meminfo >/out/memory
}

case_capture() {
	mount -t tmpfs none /tmp
	stopwatch kerncov collect -o /tmp/capture.tar >/out/collect
	stopwatch cp -r "$GCOV" /tmp/copy >/out/copy
	stopwatch sh -e /gather /tmp/gathered.tar.gz >/out/gather

	find /tmp/copy -name '*.gcda' -exec cat {} + >/tmp/data
	stopwatch dd if=/tmp/data of=/tmp/floor bs=64k >/out/floor
	wc -c </tmp/data >/out/bytes
	cp /tmp/capture.tar /out
	[ ! -e "$SNAPSHOT" ] || cat /sys/kernel/debug/kerncov/stats >/out/stats
	stopwatch -w "$GCOV/reset" >/out/reset
}

case_units() {
	load fake "units=$(cat /units)"
	[ "$(find "$GCOV/fake" -name '*.gcda' | wc -l)" = "$(cat /units)" ]
	cat /sys/module/fake/parameters/elapsed >/out/units
}
