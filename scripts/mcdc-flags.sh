#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# mcdc-flags.sh CLANG_MAJOR CONDITIONS PLUGIN
#
# Print what goes with -fcoverage-mcdc. The last two may be empty. Plain make and
# "kerncov build" both ask here, or each would compile again what the other has.
major=$1 conditions=${2:-6} plugin=$3

# clang warns of a decision that it skips, and that warning has its own option
# since clang 22. Each decision that is recorded also takes room on the stack.
flags="-Wno-error=pgo-coverage -Wno-error=frame-larger-than"
[ "$major" -ge 22 ] || flags=-Wno-error

if [ -n "$plugin" ]; then
	flags="$flags -fplugin=$plugin"
	# clang 23's own record of a nested decision, as in folio_flags(), crashes llvm-cov.
	[ "$major" -lt 23 ] || flags="$flags -fno-coverage-mcdc"
fi

# The most that a decision may have, as its bitmap can grow exponentially.
# clang 18 has the limit of 6 built in.
[ "$major" -lt 19 ] || flags="$flags -Xclang -fmcdc-max-conditions=$conditions"
printf '%s\n' "$flags"
