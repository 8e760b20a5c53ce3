#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Print "y" if the source file $1 is to be measured. KERNCOV_ONLY and
# KERNCOV_SKIP hold one glob a line, relative to KERNCOV_ROOT.
set -f
IFS='
'
file=${1#"$KERNCOV_ROOT"/}
while [ "${file#../}" != "$file" ]; do
	# A build folder inside the source tree names the sources this way.
	file=${file#../}
done
file=${file#./}

# shellcheck disable=SC2254 # the globs are meant as patterns
matches() {
	for glob; do
		glob=${glob#./}
		glob=${glob%/}
		case $file in $glob | $glob/*) return 0 ;; esac
		case ${file##*/} in $glob) return 0 ;; esac
	done
	return 1
}

# shellcheck disable=SC2086 # split into lines
if { [ -z "$KERNCOV_ONLY" ] || matches $KERNCOV_ONLY; } && ! matches $KERNCOV_SKIP; then
	echo y
fi
