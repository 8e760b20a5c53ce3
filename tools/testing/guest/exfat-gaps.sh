#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# exfat-gaps.sh NAME: a first test of exfat, "base", or one for a gap that it leaves.
set -e
mkfs.exfat -c 4K /dev/vda >/dev/null
case $1 in
charset) options=iocharset=cp437 ;;
options) options=uid=1,gid=1,umask=0,dmask=0,fmask=0,allow_utime=0,errors=continue,discard
	options=$options,keep_last_dots,sys_tz,time_offset=60,zero_size_dir,iocharset=utf8 ;;
esac
mount -t exfat -o "${options:-rw}" /dev/vda /mnt
trap 'cd /; umount /mnt' EXIT
cd /mnt
printf '%9000s' '' >a
mkdir d
mv a d/b
ls d >/dev/null
case $1 in
grow)
	for i in $(seq 100); do : >"d/$i"; : >"$i"; done
	;;
ioctl)
	fstrim /mnt 2>/dev/null || :
	# FAT_IOCTL_GET_ATTRIBUTES and _SET_ATTRIBUTES, an unknown one, and EXFAT_IOC_SHUTDOWN.
	perl -e 'sub call { open(my $f, "<", $_[0]); ioctl($f, $_[1], my $v = pack("L", $_[2])) }
		call("d/b", 0x80047210, 0); call($_, 0x40047211, 0x25) for "d/b", "d", ".";
		call("d", 1, 0); call(".", 0x8004587d, $_) for 9, 1, 2'
	;;
esac
