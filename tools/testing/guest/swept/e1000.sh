#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# For a card whose network leads nowhere. bash sends the packets.
set -e
trap 'ip link set eth0 down; ip address flush eth0' EXIT
ip link set eth0 mtu 1500 up
ip address add 192.0.2.1/24 dev eth0
ip neighbour replace 192.0.2.2 lladdr 2:0:0:0:0:2 dev eth0
until [ "$(cat /sys/class/net/eth0/carrier)" = 1 ]; do sleep 0.1; done
bash -c 'echo hello >/dev/udp/192.0.2.2/9'
ethtool -G eth0 rx 128 tx 128
ethtool -e eth0 length 16 >/dev/null
ip link set eth0 mtu 4000
