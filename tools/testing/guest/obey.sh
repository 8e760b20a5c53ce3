#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The guest's part of machine.py: run each line that comes on the second serial port.

case_obey() {
	set +ex
	exec </dev/ttyS1 >/dev/ttyS1 2>&1
	stty raw -echo
	echo READY
	while read -r line; do
		(
			set -e
			eval "$line"
		) </dev/null
		echo "ENDED $?"
	done
}
