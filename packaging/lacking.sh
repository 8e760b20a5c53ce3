#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Find what this machine lacks. COMPILER is the C compiler with its flags.
#
#   lacking.sh list COMPILER...   print the files of build/ that cannot be made, and "use"
#                                 if a program that kerncov starts is missing
#   lacking.sh tell COMPILER...   say so, and what to install; fail if there can be no tool
set -euo pipefail

action=$1
cc=("${@:2}")
PATH=$PATH:/usr/sbin:/sbin
parts=() problems=() fedora=() arch=()

links() {
	"${cc[@]}" "$@" -x c - -o /dev/null <<<'int main(void) { return 0; }'
}

header() {
	"${cc[@]}" -E -x c - <<<"#include <$1>"
}

# clang may have its version as a suffix.
clang_or_versioned() {
	compgen -c clang | grep -xE 'clang(-[0-9]+)?'
}

# need PART WHAT FEDORA[/ARCH] CHECK..., with the packages of those distributions.
need() {
	! "${@:4}" &>/dev/null || return 0
	parts+=("$1") problems+=("$2") fedora+=("${3%/*}") arch+=("${3#*/}")
}

need kerncov 'the C compiler' gcc header stdio.h
need kerncov libarchive libarchive-devel/libarchive header archive.h
need kerncov libelf elfutils-libelf-devel/libelf header gelf.h
need kerncov jansson jansson-devel/jansson header jansson.h
need kerncov LZO lzo-devel/lzo header lzo/lzo1x.h
need kerncov nettle nettle-devel/nettle header nettle/sha2.h
need kerncov snappy snappy-devel/snappy header snappy-c.h
need kerncov zlib zlib-devel/zlib header zlib.h
need kerncov zstd libzstd-devel/zstd header zstd.h
need kerncov-static 'a static libc' glibc-static/glibc links -static
need man/kerncov.1 rst2man python3-docutils/python-docutils command -v rst2man
need use clang 'clang clang-devel llvm llvm-devel/clang llvm' clang_or_versioned
need use QEMU qemu-system-x86 compgen -c qemu-system-
need use modprobe kmod command -v modprobe

if [ "$action" = list ] || [ ${#parts[@]} = 0 ]; then
	echo -n "${parts[*]}"
	exit
fi

exec >&2
declare -A loss=(
	[kerncov]='kerncov was not built'
	[kerncov-static]="kerncov-static, which 'kerncov run' needs, was not built"
	[man/kerncov.1]='the manual pages were not made'
	[use]='kerncov will need it'
)
for i in "${!parts[@]}"; do
	echo "${problems[i]} is missing: ${loss[${parts[i]}]}"
done
if command -v apt-get >/dev/null; then
	echo "Run 'make deps'."
elif command -v dnf >/dev/null; then
	echo "Run 'sudo dnf install ${fedora[*]}'."
elif command -v pacman >/dev/null; then
	echo "Run 'sudo pacman -S ${arch[*]}'."
else
	echo "Install what is missing, with its headers. Fedora calls it: ${fedora[*]}"
fi
[[ " ${parts[*]} " != *' kerncov '* ]]
