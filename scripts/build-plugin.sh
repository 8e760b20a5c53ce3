#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Print the path of the plugin whose source is in FOLDER, and compile it first
# unless the cache has it. If this compiler cannot have it, say what would help.
#
#   build-plugin.sh FOLDER COMPILER...
set -eu
export LC_ALL=C

source=$1
shift
cache=${XDG_CACHE_HOME:-${HOME:-}/.cache}/kerncov/plugins

refuse() {
	echo "$*" >&2
	exit 1
}

resources=$("$@" -print-resource-dir 2>/dev/null) || refuse "$* is not clang; use clang 14 to 23"
version=$("$@" -dumpversion)
# The name changes with the source, so Kbuild compiles again what an older plugin saw.
key=$({ "$@" --version | sed 1q && echo "$resources" && cat "$source"/*; } | sha1sum)
plugin=$cache/${source##*/}-$version-$(printf %.16s "$key").so

case $plugin in
[!/]* | *[!A-Za-z0-9/._+@-]*)
	refuse "Kbuild cannot use $cache; set XDG_CACHE_HOME to a full path with no space in it"
	;;
esac

# As one unit, because the headers take nearly all of the time. clang has their code.
make_library() {
	(cd "$source" && printf '#include "%s"\n' *.cpp) |
		"$@" -std=c++17 -O1 -DNDEBUG -fno-exceptions -fno-rtti -w -iquote "$source" \
			-I "$headers" -fPIC -shared -Wl,-z,now -o "$temp/new.so" -x c++ -
}

compile() {
	headers=$resources/../../../include
	major=${version%%.*}
	[ -e "$headers/llvm/IR/Module.h" ] || refuse "$* lacks LLVM's headers;" \
		"install Debian's llvm-$major-dev, or conda-forge's llvmdev"
	if grep -q '<clang/' "$source"/* && [ ! -e "$headers/clang/AST/AST.h" ]; then
		refuse "$* lacks clang's headers;" \
			"install Debian's libclang-$major-dev, or conda-forge's clangdev"
	fi

	# conda-forge pairs an old clang with C++ headers that are too new for it.
	{ make_library "$@" --driver-mode=g++ || make_library "${CXX:-c++}"; } 2>"$plugin.log" ||
		refuse "$* cannot compile a plugin (see $plugin.log);" \
			"install g++, or use clang 14 to 23"
	"$@" -fplugin="$temp/new.so" -S -o /dev/null -x c /dev/null 2>"$plugin.log" ||
		refuse "$* cannot load a plugin (see $plugin.log);" \
			"use Debian's or conda-forge's clang"
	mv "$temp/new.so" "$plugin"
	rm "$plugin.log"
}

if [ ! -e "$plugin" ]; then
	if ! mkdir -p "$cache" 2>/dev/null || [ ! -w "$cache" ]; then
		refuse "cannot write to $cache; set XDG_CACHE_HOME to a folder of yours"
	fi
	exec 9>"$plugin.lock"
	flock 9
	temp=$(mktemp -d "$cache/new-XXXXXX")
	trap 'rm -rf "$temp"' EXIT
	[ -e "$plugin" ] || compile "$@"
fi
echo "$plugin"
