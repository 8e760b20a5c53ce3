#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The "make" of a driver's own build. A call of Kbuild for a module gets
# kerncov's kernel, compiler and glue, whichever kernel it names. Any other call
# goes to the real make, which comes back here for $(MAKE).
#
# From the environment, besides what Makefile.kerncov lists:
#   KERNCOV_MAKE    the real make
#   KERNCOV_SOURCE  the user's folder; KERNCOV_ROOT is its copy
shopt -s extglob

# Variables on an outer make's command line are in the environment too.
dir=. name=M module=${M-} output=${MO-} rest=()
[ -n "$module" ] || name=KBUILD_EXTMOD module=${KBUILD_EXTMOD-}
given=("$@")

enter() {
	[[ $1 = /* ]] && dir=$1 || dir=$dir/$1
}

while [ $# -gt 0 ]; do
	case $1 in
	-C | --directory) enter "${2-}" && shift ;;
	-+([Biksw])C) rest+=("${1%C}") && enter "${2-}" && shift ;;
	-C*) enter "${1#-C}" ;;
	--directory=*) enter "${1#*=}" ;;
	M=* | KBUILD_EXTMOD=*) name=${1%%=*} module=${1#*=} ;;
	MO=*) output=${1#*=} ;;
	*) rest+=("$1") ;;
	esac
	shift
done

is_kernel() {
	[[ $1 = ?(/usr)/lib/modules/*/@(build|source)?(/) || $1 -ef $KERNCOV_KDIR ||
		-e $1/include/config/auto.conf || -e $1/scripts/Kbuild.include ]]
}

mapfile -d '' user_args <"$KERNCOV_DIR/user.args"
if ! is_kernel "$dir"; then
	settings=()
	for arg in "${user_args[@]}"; do
		[[ $arg != [!-]*=* ]] || settings+=("$arg")
	done
	MAKE=$0 exec "$KERNCOV_MAKE" "${given[@]}" "${settings[@]}"
fi

unset MAKE
mapfile -d '' tool_args <"$KERNCOV_DIR/tool.args"
kbuild=("$KERNCOV_MAKE" --no-print-directory -C "$KERNCOV_KDIR" "${rest[@]}" "${tool_args[@]}")
# A question such as "kernelrelease".
[ -n "$module" ] || exec "${kbuild[@]}"

# A folder that was configured where it is has its own path in its Makefiles.
in_copy() {
	[[ $1/ = "$KERNCOV_SOURCE"/* && $1 != "$private"/* ]] &&
		echo "$KERNCOV_ROOT${1#"$KERNCOV_SOURCE"}" || echo "$1"
}

private=${KERNCOV_DIR%/*}
module=$(in_copy "$module")
real=$(cd "$KERNCOV_KDIR" && realpath -m -- "$module")
output=$(in_copy "$output")
[[ $output = "$private"/* ]] || output=

if [[ $real = "$private"/* ]]; then
	echo "$real" >>"$KERNCOV_DIR/kbuild.calls"
	export MAKEFILES=$KERNCOV_DIR/scripts/Makefile.kerncov
	kbuild+=("${user_args[@]}")
elif [[ $module = "$private"/* ]]; then
	echo "$real" >"$KERNCOV_DIR/outside"
	echo "$real is outside the module's folder; kerncov makes room for it, and starts again" >&2
	exit 2
else
	# A trial in a temporary folder, as a configure script makes.
	export MAKEFILES=$KERNCOV_DIR/scripts/Makefile.clang
fi
kbuild+=("$name=$real" "KBUILD_OUTPUT=$KERNCOV_KDIR" "MO=$output" "KBUILD_EXTMOD_OUTPUT=$output")

# A script may take such an error for the kernel's answer, and hide it.
gcc_only='function definition is not allowed here|fields must have a constant size|unknown argument'
found=$KERNCOV_DIR/gcc-only
exec {out}>&1
"${kbuild[@]}" 2>&1 >&"$out" | LC_ALL=C sed -Eun "p; /error: ($gcc_only)/w $found.$$" |
	LC_ALL=C sed -u -f "$KERNCOV_DIR/scripts/shims/wording.sed" >&2
status=${PIPESTATUS[0]}
if [ -s "$found.$$" ]; then
	mv "$found.$$" "$found"
else
	rm "$found.$$"
fi
exit "$status"
