#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Cases for "kerncov collect" with a command or a pattern. They follow those of profiles.sh.

# The count of hit() in the capture $1.
saved_count() {
	tar -xOf "$1" "${HIT#/}" >saved
	count saved
}

case_collect_saves_only_the_command() {
	load gcov-two calls=5
	load one calls=3
	load decide
	status=0
	kerncov collect --name 'two calls' -o /out/command.tar -- \
		sh -c 'echo 2 >/sys/module/two/parameters/calls; exit 9' || status=$?
	[ $status = 9 ]
	[ "$(saved_count /out/command.tar)" = 2 ]
	[ "$(count)" = 7 ]
	manifest /out/command.tar | grep -x 'test two calls'
	tar -tf /out/command.tar | not grep profraw

	# The command's output must not get into a capture on standard output.
	kerncov collect -- echo noise 2>errors | manifest -
	grep -x noise errors
	fails_with 'is busy' kerncov collect -o outer.tar -- kerncov collect -o never.tar -- true
}

case_collect_pool_counts_nothing_twice() {
	load gcov-two calls=5
	kerncov collect -o 'pool/%m.tar'
	kerncov collect -o 'pool/%m.tar'
	for _ in $(seq 8); do
		call two 1
		kerncov collect -o 'pool/%3m.tar' &
	done
	wait
	kerncov collect -o 'pool/%3m.tar' -- true
	[ "$(find pool -name '*.tar' | wc -l)" -le 3 ]
	kerncov merge -o sum.tar pool
	[ "$(saved_count sum.tar)" = 13 ]
	[ "$(count)" = 0 ]
}

case_collect_expands_each_specifier() {
	load one calls=3
	load gcov-two calls=4
	hostname box
	# shellcheck disable=SC2016 # for the inner shell
	pid=$(TMPDIR=/tmp/t sh -c 'echo $$; exec kerncov collect -o "%t/%h-%p-%%.tar"')
	[ "$(saved_count "t/box-$pid-%.tar")" = 4 ]

	kerncov collect -o 'ids/%b.tar'
	manifest | while read -r key id name; do
		[ "$key" != binary ] || ln -s "$id.tar" "ids/$name"
	done
	[ "$(saved_count ids/two)" = 4 ]
	tar -xOf ids/one "${ONE#/}" | cmp - "$ONE"
	tar -tf ids/one | not grep gcda
	tar -tf ids/two | not grep profraw
}

case_collect_writes_bare_profiles() {
	load one calls=3
	LLVM_PROFILE_FILE=/out/bare.profraw kerncov collect
	cmp /out/bare.profraw "$ONE"
	kerncov collect -o '/out/pool/%m.profraw'
	call one 4
	kerncov collect -o '/out/pool/%m.profraw'

	load gcov-two calls=4
	fails_with 'only raw profiles' kerncov collect --reset -o never.profraw
	[ "$(count)" = 4 ]
}

case_collect_takes_c_only_for_continuous_builds() {
	load continuous-one calls=3
	kerncov collect -o 'c%c.profraw'
	cmp c.profraw "$ONE"
	load decide
	fails_with 'decide was not built with --continuous' kerncov collect -o 'never%c.tar'
}
