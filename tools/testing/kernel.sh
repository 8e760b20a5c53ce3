#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Bring a kernel of kernels.list up to date in the cache and print its folder.
#
#   kernel.sh NAME               configure and build it
#   kernel.sh --configure NAME   only configure it
#   kernel.sh --prepare NAME     build just enough to compile modules for it
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(realpath "$0")")
top=$here/../..
goal=build
if [[ $1 == --* ]]; then
	goal=${1#--}
	shift
fi
read -r name _ linux arch clang runtime config < <(grep "^$1	" "$here/kernels.list")

[ "$config" != stock ] || exec "$top/scripts/get-kernel.sh" stock "$linux"

source=$("$top/scripts/get-kernel.sh" source "$linux")
out=${source%/*}/$name
exec 9>"$out.lock"
flock 9

if [ "$runtime" = builtin ]; then
	# install-tree replaces files by rename, so hard links are a safe copy.
	if [ ! -d "$source-kerncov" ]; then
		rm -rf "$source-part"
		cp -al "$source" "$source-part"
		mv "$source-part" "$source-kerncov"
	fi
	source=$source-kerncov
	"$top/build/kerncov" install-tree "$source" >&2
fi

kmake() {
	env -u MAKEFLAGS make -s -j"$(nproc)" -C "$source" O="$out" ARCH="$arch" \
		LLVM="-$clang" "$@" >&2
}

base=tinyconfig
fragments=()
for word in $config; do
	if [ "$word" = defconfig ]; then
		base=$word
	else
		fragments+=("$here/configs/$word.config")
	fi
done
key=$({ cat "${fragments[@]}" && "clang-$clang" --version; } | sha1sum)

if [ "$key" != "$(cat "$out/configured" 2>/dev/null)" ]; then
	kmake "$base"
	cat "${fragments[@]}" >>"$out/.config"
	kmake olddefconfig 2>/dev/null
	# The last word on an option counts.
	if awk -F '[= ]' '/^(# )?CONFIG_/ { last[$1 == "#" ? $2 : $1] = $0 }
		END { for (name in last) print last[name] }' "${fragments[@]}" |
		grep ^CONFIG | grep -vxFf "$out/.config" >&2; then
		echo "kernel.sh: Kconfig dropped these options of $name" >&2
		exit 1
	fi
	echo "$key" >"$out/configured"
elif [ "$runtime" = builtin ]; then
	# The checkout may have a new option, for which make would stop and ask.
	kmake olddefconfig
fi

# A tree with kerncov in it follows the checkout, so make decides there.
if [ "$runtime" != builtin ] && cmp -s "$out"/{configured,built}; then
	:
elif [ "$goal" = prepare ]; then
	kmake modules_prepare
elif [ "$goal" = build ]; then
	echo "Building the $name kernel in $out" >&2
	kmake
	cp "$out"/{configured,built}
fi
echo "$out"
