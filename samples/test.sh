#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The sample driver's test. It leaves some paths out; the report shows which.
set -e

expect() {
	echo "$1" >/dev/rpn
	read -r value </dev/rpn
	echo "$1 = $value"
	[ "$value" = "$2" ]
}

expect '2 3 +' 5
expect '2 3 + 4 *' 20
if echo '1 0 /' >/dev/rpn 2>/dev/null; then
	echo 'division by zero was accepted' >&2
	exit 1
fi
