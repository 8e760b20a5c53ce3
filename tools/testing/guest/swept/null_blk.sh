#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
set -e
mount -t configfs none /sys/kernel/config 2>/dev/null || :
cd /sys/kernel/config/nullb
trap 'rmdir disk' EXIT
mkdir disk
echo 16 >disk/size
echo 1 >disk/memory_backed
echo 1 >disk/cache_size
echo 1 >disk/zoned
echo 4 >disk/zone_size
echo 1 >disk/zone_nr_conv
echo +9000-9001 >disk/badblocks
echo 1 >disk/power
dd if=/bin/sh of=/dev/disk bs=4k count=4 oflag=direct conv=fsync,nocreat status=none
dd if=/dev/disk of=/dev/null bs=4k count=4 iflag=direct status=none
