#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# files.sh TYPE: use a new file system of that type on the first disk.
set -e
"mkfs.$1" /dev/vda >/dev/null
mount -t "$1" /dev/vda /mnt
mkdir /mnt/old /mnt/new
printf '%20000s' '' >/mnt/old/large
echo small >/mnt/small
ln -s small /mnt/link 2>/dev/null || [ "$1" = exfat ]
sync /mnt/small
umount /mnt
mount -t "$1" /dev/vda /mnt
cat /mnt/old/large >/dev/null
truncate -s 3000 /mnt/old/large
mv /mnt/old /mnt/new
mv /mnt/small /mnt/new/old/large
rm -r /mnt/new
umount /mnt
