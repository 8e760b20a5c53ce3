#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# exfat-gaps.sh NAME: a first test of exfat, "base", or that and a test for one of its gaps.
set -e
mkfs.exfat -c 4K /dev/vda >/dev/null
mount -t exfat /dev/vda /mnt
trap 'cd /; umount /mnt' EXIT
cd /mnt
printf '%9000s' '' >a
mkdir d
mv a d/b
ls d >/dev/null
case $1 in
fragments)
	for _ in 1 2 3 4; do
		printf '%9000s' '' | tee -a x >>y
	done
	sync
	echo 1 >/proc/sys/vm/drop_caches
	cat x y >/dev/null
	;;
ioctl)
	fstrim /mnt 2>/dev/null || :
	# FAT_IOCTL_GET_ATTRIBUTES and _SET_ATTRIBUTES, an unknown one, and EXFAT_IOC_SHUTDOWN.
	perl -e 'sub call { open(my $f, "<", $_[0]); ioctl($f, $_[1], my $v = pack("L", $_[2])) }
		call("d/b", 0x80047210, 0); call($_, 0x40047211, 0x25) for "d/b", "d", ".";
		call("d", 1, 0); call(".", 0x8004587d, $_) for 9, 1, 2'
	;;
attributes)
	truncate -s 30000 d/b
	touch -d 2020-01-01 d/b
	chmod a-w d/b
	chown 1 d/b 2>/dev/null || :
	;;
free)
	rm d/b
	;;
lookup)
	cd /
	umount /mnt
	mount -t exfat /dev/vda /mnt
	test -s /mnt/d/b
	;;
esac
