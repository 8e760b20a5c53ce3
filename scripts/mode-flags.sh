#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# mode-flags.sh MODE CLANG_MAJOR CONDITIONS EXACT
#
# Print clang's flags for a mode. CONDITIONS may be empty, and EXACT is empty if the
# plugin is not loaded. Plain make and "kerncov build" both ask here, or each would
# compile again what the other has.
mode=$1 major=$2 conditions=${3:-6} exact=$4

# Without the last, the unused inline functions of the kernel's headers swamp all else.
mapping="-fprofile-instr-generate -fcoverage-mapping -mllvm -limited-coverage-experimental=true"
# Beside exact counts, the raw profile loses none either.
[ -z "$exact" ] || mapping="$mapping -fprofile-update=atomic"

# clang's own MC/DC, which LLVM's tools show.
own_mcdc() {
	# clang 23's record of a nested decision, as in folio_flags(), crashes llvm-cov.
	if [ "$major" -lt 18 ] || { [ "$major" -ge 23 ] && [ -n "$exact" ]; }; then
		return
	fi
	# clang warns of a decision that it skips, and that warning has its own option
	# since clang 22. Each decision that is recorded also takes room on the stack.
	if [ "$major" -ge 22 ]; then
		printf ' %s' -fcoverage-mcdc -Wno-error=pgo-coverage -Wno-error=frame-larger-than
	else
		printf ' %s' -fcoverage-mcdc -Wno-error
	fi
	# The most that a decision may have, as its bitmap can grow exponentially.
	# clang 18 has the limit of 6 built in.
	[ "$major" -lt 19 ] || printf ' %s' -Xclang "-fmcdc-max-conditions=$conditions"
}

case $mode in
gcov) echo "-fprofile-arcs -ftest-coverage" ;;
source) echo "$mapping" ;;
mcdc) echo "$mapping$(own_mcdc)" ;;
pgo | use)
	# A static function's name then has its file's name but no folder, so a profile can move.
	[ "$mode" = use ] || printf '%s ' -fprofile-generate
	echo "-mllvm -static-func-full-module-prefix=false"
	;;
esac
