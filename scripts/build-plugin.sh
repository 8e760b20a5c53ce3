#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Print the path of the plugin for a compiler, and compile it first unless the
# cache has it. If this compiler cannot have it, say what would help.
#
#   build-plugin.sh COMPILER...
set -eu
export LC_ALL=C

source=$(dirname "$0")/plugin
cache=${XDG_CACHE_HOME:-${HOME:-}/.cache}/kerncov/plugins

refuse() {
	echo "$*" >&2
	exit 1
}

resources=$("$@" -print-resource-dir 2>/dev/null) || refuse "$* is not clang; use clang 14 to 23"
version=$("$@" -dumpversion)
# The name changes with the source, so Kbuild compiles again what an older plugin saw.
key=$({ "$@" --version | sed 1q && echo "$resources" && cat "$source"/*.?pp "$source"/*/*; } |
	sha1sum)
plugin=$cache/kerncov-$version-$(printf %.16s "$key").so

case $plugin in
[!/]* | *[!A-Za-z0-9/._+@-]*)
	refuse "Kbuild cannot use $cache; set XDG_CACHE_HOME to a full path with no space in it"
	;;
esac

# As one unit, because the headers take nearly all of the time. clang has their code.
make_library() {
	(cd "$source" && printf '#include "%s"\n' *.cpp */*.cpp) |
		"$@" -std=c++17 -O1 -DNDEBUG -fno-exceptions -fno-rtti -w -iquote "$source" \
			-I "$headers" -fPIC -shared -Wl,-z,now -o "$temp/new.so" -x c++ -
}

# The headers must be of this very release. Fedora keeps those of a versioned clang apart.
find_headers() {
	config=$("$@" -print-prog-name=llvm-config)
	for headers in "$resources/../../../include" \
		"$("$config" --includedir 2>/dev/null)" \
		"$("llvm-config-$major" --includedir 2>/dev/null)"; do
		! grep -qs "define LLVM_VERSION_STRING \"$version" \
			"$headers/llvm/Config/llvm-config.h" || return 0
	done
	return 1
}

# Such a clang lets a library call LLVM's functions.
loads_plugins() {
	echo 'void LLVMContextCreate(void), (*needed)(void) = LLVMContextCreate;' |
		"$@" -fPIC -shared -nostdlib -o "$temp/trial.so" -x c - &&
		"$@" -fplugin="$temp/trial.so" -S -o /dev/null -x c /dev/null
}

compile() {
	major=${version%%.*}
	loads_plugins "$@" 2>"$plugin.log" ||
		refuse "$* loads no plugins (see $plugin.log), as is so with kernel.org's and" \
			"Android's builds; use the clang of Debian, Fedora or conda-forge"
	find_headers "$@" || refuse "$* lacks the headers of LLVM $version; install Debian's" \
		"llvm-$major-dev and libclang-$major-dev, Fedora's llvm-devel and clang-devel," \
		"or conda-forge's llvmdev and clangdev"
	[ -e "$headers/clang/AST/AST.h" ] || refuse "$* lacks clang's headers; install Debian's" \
		"libclang-$major-dev, Fedora's clang-devel, or conda-forge's clangdev"

	# conda-forge pairs an old clang with C++ headers that are too new for it.
	{ make_library "$@" --driver-mode=g++ || make_library "${CXX:-c++}"; } 2>"$plugin.log" ||
		refuse "$* cannot compile a plugin (see $plugin.log);" \
			"install g++, or use clang 14 to 23"
	"$@" -fplugin="$temp/new.so" -S -o /dev/null -x c /dev/null 2>"$plugin.log" ||
		refuse "$* cannot load the plugin (see $plugin.log);" \
			"use the clang of Debian, Fedora or conda-forge"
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
