#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Process 1 of a bare busybox guest. It runs the functions of /script that
# /cases names, and then prints the files that they left in /out.
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp /out
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
mount -t debugfs none /sys/kernel/debug
cd /tmp || exit

# shellcheck source=/dev/null
. /common
[ ! -f /modules/kerncov.ko ] || load kerncov
# shellcheck source=/dev/null
. /script

while read -r name; do
	echo "starting $name at $(cut -d " " -f 1 /proc/uptime) s"
	(
		set -ex
		"case_$name"
	) >"/out/$name.log" 2>&1 </dev/null
	echo $? >"/out/$name.status"
	! command -v tidy >/dev/null || tidy >/dev/null 2>&1
done </cases

dmesg -n 1
echo BEGIN-RESULTS
tar -czf - -C /out . | base64
echo END-RESULTS
reboot -f
