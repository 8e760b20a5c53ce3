# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# bash completion for kerncov. Commands and options are read from the tool's own help.

_kerncov_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_kerncov() {
	local tool=${1/#\~\//$HOME/} word=$2 command=${COMP_WORDS[1]} before=$3 options value i

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_kerncov_offer -W "--help --version $("$tool" --help 2>/dev/null |
			sed -n 's/^  \([a-z][^ ]*\).*/\1/p')"
		return
	fi

	# What follows "--" is for make, or is a command.
	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		if [[ $command != build && $before == -- && $word != */* ]]; then
			_kerncov_offer -c
		else
			compopt -o default
		fi
		return
	done

	# One line for each, as in "-w --work DIR".
	options=$("$tool" "$command" --help 2>/dev/null |
		sed -nE 's/^  ((-.), |    )(--[^ ]+( [^ ]+)?).*/\2 \3/p')
	# bash splits "--work=DIR" into three words.
	[ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
	value=$(awk -v name="$before" -F '[ ]' 'name == $1 || name == $2 { print $3 }' <<<"$options")

	case $value in
	DIR) compopt -o dirnames ;;
	ID | N | SECONDS | SIZE | TEST) ;;
	*\|*) _kerncov_offer -W "${value//|/ }" ;;
	*)
		if [[ -z $value && $word == -* ]]; then
			_kerncov_offer -W "--help $(cut -d ' ' -f 2 <<<"$options")"
		else
			compopt -o default
		fi
		;;
	esac
}

complete -F _kerncov kerncov
