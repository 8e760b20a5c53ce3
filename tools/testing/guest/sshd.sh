#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The guest's part of remote.py: a machine with a network and dropbear, as it is after each boot.

serve() {
	umount /sys/kernel/debug
	for module in /network/*.ko; do
		[ ! -f "$module" ] || insmod "$module"
	done
	ip addr add 10.0.2.15/24 dev eth0
	ip link set eth0 up
	chmod 755 / /etc
	chmod 1777 /tmp
	chmod 4755 /bin/sudo
	mkdir -p /dev/pts /home/.ssh
	mount -t devpts none /dev/pts
	cp /etc/key.pub /home/.ssh/authorized_keys
	cp -r /home /other
	chown -R 1000 /other
	dropbear -R -s
}

serve
