#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Print "y" if the source file $1 is to be measured. KERNCOV_ONLY and
# KERNCOV_SKIP hold one glob a line, relative to KERNCOV_ROOT. Under plain
# make, $2 is that folder, and the files $3.only and $3.skip hold the globs.
set -f
IFS='
'
if [ $# -gt 1 ]; then
	KERNCOV_ROOT=$2 KERNCOV_ONLY='' KERNCOV_SKIP='' log=/dev/null
	while read -r glob; do KERNCOV_ONLY=$KERNCOV_ONLY$glob$IFS; done <"$3.only"
	while read -r glob; do KERNCOV_SKIP=$KERNCOV_SKIP$glob$IFS; done <"$3.skip"
else
	log=$KERNCOV_DIR/matched
fi
file=${1#"$KERNCOV_ROOT"/}
while [ "${file#../}" != "$file" ]; do
	# A build folder inside the source tree names the sources this way.
	file=${file#../}
done
file=${file#./}

# shellcheck disable=SC2254 # the globs are meant as patterns
matches() {
	status=1
	for given; do
		glob=${given#./}
		glob=${glob%/}
		case $file in
		$glob | $glob/*) ;;
		*) case ${file##*/} in $glob) ;; *) continue ;; esac ;;
		esac
		printf '%s\n' "$given" >>"$log"
		status=0
	done
	return $status
}

# shellcheck disable=SC2086 # split into lines
if ! matches $KERNCOV_SKIP && { [ -z "$KERNCOV_ONLY" ] || matches $KERNCOV_ONLY; }; then
	echo y
fi
