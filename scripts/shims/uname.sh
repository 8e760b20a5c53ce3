#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The "uname" of a driver's own build, for which kerncov's kernel is the running one.
case $* in
-r | --kernel-release) echo "$KERNCOV_RELEASE" ;;
*) command -p uname "$@" ;;
esac
