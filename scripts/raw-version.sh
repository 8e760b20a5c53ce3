#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Print the raw profile version of the compiler "$@", or 0. Objects for source
# coverage state none, so this asks for an empty one for PGO.
word=$("$@" -fprofile-generate -S -emit-llvm -o - -x c /dev/null 2>/dev/null |
	sed -n 's/^@__llvm_profile_raw_version = .* i64 \([0-9]*\).*/\1/p')
echo $((${word:-0} & 0xffffffff))
