#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
set -e
number=$(cat /sys/class/zram-control/hot_add)
trap 'echo "$number" >/sys/class/zram-control/hot_remove' EXIT
echo zstd >"/sys/block/zram$number/comp_algorithm"
echo 4M >"/sys/block/zram$number/disksize"
dd if=/bin/sh of="/dev/zram$number" bs=4k count=8 conv=fsync status=none
dd if="/dev/zram$number" of=/dev/null bs=4k count=8 iflag=direct status=none
echo all >"/sys/block/zram$number/idle"
cat "/sys/kernel/debug/zram/zram$number/block_state" >/dev/null
