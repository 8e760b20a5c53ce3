#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Write the manual pages into FOLDER. They are made from the tool's own help.
#
#   man.sh KERNCOV FOLDER
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

tool=$1
folder=$2
here=$(dirname "$0")
version=$("$tool" --version)

# page NAME SUMMARY END [COMMAND]. rst2man is slow to start, so a page that is current stays.
page() {
	local name=$folder/$1 text

	text=$("$tool" "${@:4}" --help |
		awk -v page="$1" -v summary="$2" -v version="${version#* }" -f "$here/help.awk")
	text+=$'\n\n'$3
	[ ! -e "$name.1" ] || [ "$text" != "$(cat "$name.rst")" ] || return 0
	rm -f "$name.1"
	echo "$text" >"$name.rst"
	rst2man --strict "$name.rst" "$name.new"
	mv "$name.new" "$name.1"
}

mkdir -p "$folder"
commands=$("$tool" --help | grep '^  [a-z]')
pages=
while read -r command summary; do
	page "kerncov-$command" "$summary" $'SEE ALSO\n========\n\n**kerncov**\\(1)' "$command"
	pages+="${pages:+, }**kerncov-$command**\\(1)"
done <<<"$commands"
page kerncov 'code coverage for Linux drivers and kernels' \
	"$(cat "$here/overview.rst")"$'\n\n'"$pages"
