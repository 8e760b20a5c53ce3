#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Unpack one of Debian's kernel packages into the cache and print its path.
# Nothing is installed on the machine.
#
#   get-kernel.sh stock                this release's image, modules, headers: prints the headers
#   get-kernel.sh stock 6.1|6.12       likewise, on Debian 12
#   get-kernel.sh stock 7.3[:rt]       likewise, from Debian 13's backports; or with PREEMPT_RT
#   get-kernel.sh stock 6.1:arm64      likewise, with build tools for this machine
#   get-kernel.sh root arm64           a shell, coreutils and kmod, for "kerncov run --root"
#   get-kernel.sh source 6.1|6.12|7.3  prints the source tree
#   get-kernel.sh package NAME[:arm64] any other package: prints its root
#   get-kernel.sh clang 23             Debian unstable's, with its tools: prints their folder
#   get-kernel.sh grcov                Debian 13's, for the benchmark: prints the program
#   get-kernel.sh lcov                 Debian 13's, for the tests: prints its programs' folder
#   get-kernel.sh cobertura            prints the DTD of its XML format
set -euo pipefail
shopt -s inherit_errexit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/kerncov
apt=()

die() {
	echo "get-kernel.sh: $*" >&2
	exit 1
}

# Look packages up in SUITE for ARCH, leaving the machine's own lists alone. $3 may be deb-src.
use_suite() {
	local suite=$1 arch=$2 state=$cache/apt-$1-$2${3:+-$3} mirror

	# shellcheck disable=SC2016 # apt expands the format
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	mkdir -p "$state/lists/partial"
	echo "${3:-deb} [arch=$arch] $mirror $suite main" >"$state/sources.list"
	apt=(-o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=-
		-o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state"
		-o Dir::State::status=/dev/null -o "APT::Architecture=$arch")
	apt-get "${apt[@]}" -o APT::Sandbox::User=root -qq update >&2
}

version_of() {
	apt-cache "${apt[@]}" show --no-all-versions "$1" | sed -n 's/^Version: //p' | grep . ||
		die "apt does not know $1; run 'apt-get update'"
}

# The direct dependencies of package $1 whose names match $2.
depends() {
	apt-cache "${apt[@]}" depends "$1" | sed -n 's/^ *Depends: //p' | grep -E "$2"
}

unpack() {
	local deb

	echo "Fetching $*" >&2
	apt-get "${apt[@]}" -o APT::Sandbox::User=root -qq download "$@" >&2
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

fill_stock() {
	local headers image release kbuild

	headers=$(depends "linux-headers-$1" '^linux-headers-')
	image=$(depends "linux-image-$1" '^linux-image-')
	release=${image#linux-image-}
	kbuild=$(depends "$headers" ^linux-kbuild-)
	# shellcheck disable=SC2046 # one word a package
	unpack "$image" "$headers" $(depends "$headers" ^linux-headers-)
	# Its programs run here, whatever the kernel is for.
	apt=()
	unpack "$kbuild"
	# The packages name /usr/src absolutely.
	sed -i "s|/usr/src/|$dir/usr/src/|" "usr/src/$headers/Makefile"
	ln -s "usr/src/$headers" headers
	# Since Debian 13, they have no /lib of their own.
	[ -d lib ] || ln -s usr/lib lib
	PATH=$PATH:/sbin depmod -b . "$release"
}

# Its image is among its modules, and its build tools need that release's libraries.
fill_backport() {
	local libraries=$dir/usr/lib/x86_64-linux-gnu headers release kbuild program

	# Without this, the loop below would take each program for a script.
	patchelf --version >&2
	headers=$(depends "linux-headers-$1" '^linux-headers-')
	release=${headers#linux-headers-}
	kbuild=$(depends "$headers" ^linux-kbuild-)
	# shellcheck disable=SC2046 # one word a package
	unpack linux-{base,binary,modules}-"$release" "$headers" "$kbuild" \
		$(depends "$headers" ^linux-headers-)
	use_suite trixie amd64
	unpack libc6 libelf1t64 libssl3t64 libzstd1 zlib1g
	find "usr/lib/$kbuild" -type f -executable | while read -r program; do
		! patchelf --print-interpreter "$program" &>/dev/null ||
			patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" \
				--force-rpath --set-rpath "$libraries" "$program"
	done
	sed -i "s|/usr/src/|$dir/usr/src/|" "usr/src/$headers/Makefile"
	ln -s "usr/src/$headers" headers
	ln -s usr/lib lib
	PATH=$PATH:/sbin depmod -b . "$release"
}

fill_root() {
	# shellcheck disable=SC2046 # one word a package
	unpack $(apt-get "${apt[@]}" -s --no-install-recommends install "$1" bash dash coreutils \
		grep kmod | awk '$1 == "Inst" { print $2 }')
}

fill_source() {
	unpack "$1"
	tar -I 'xz -T0' -xf "usr/src/$1.tar.xz"
	rm -r usr
	mv "$1" linux
}

# It needs that release's libraries, and so that release's loader.
fill_grcov() {
	local libraries=$dir/usr/lib/x86_64-linux-gnu

	# shellcheck disable=SC2046 # one word a package
	unpack "$1" $(depends "$1" ^lib)
	printf '#!/bin/bash\nexec %q --library-path %q %q "$@"\n' \
		"$libraries/ld-linux-x86-64.so.2" \
		"$libraries" "$dir/usr/bin/grcov" | install /dev/stdin grcov
}

# Likewise. clang starts itself again, so the loader's name must be in the programs.
fill_clang() {
	local libraries=usr/lib/x86_64-linux-gnu program

	# shellcheck disable=SC2046 # one word a package
	unpack {clang,lld,llvm}-"$1" {llvm,libclang,libclang-common,libclang-rt}-"$1"-dev \
		$(apt-cache "${apt[@]}" depends --recurse --important "libclang-cpp$1" |
			grep '^[a-z]')
	rm usr/lib/llvm-"$1"/lib/*.a
	patchelf --remove-rpath "$libraries"/lib{LLVM,clang-cpp}.so."$1".*
	mkdir bin
	for program in clang ld.lld llvm-{ar,cov,nm,objcopy,objdump,profdata,readelf,strip}; do
		ln -s "../usr/lib/llvm-$1/bin/$program" "bin/$program-$1"
		patchelf --set-interpreter "$dir/$libraries/ld-linux-x86-64.so.2" \
			--force-rpath --set-rpath "$dir/$libraries" "$(realpath "bin/$program-$1")"
	done
}

# Its Perl modules are found beside it, and the others are Debian 12's.
fill_lcov() {
	unpack "$1"
	sed -i "s|/usr/lib/lcov|$dir&|" usr/bin/*
}

fill_cobertura() {
	use_suite bookworm amd64 deb-src
	apt-get "${apt[@]}" -o APT::Sandbox::User=root -qq source --download-only "$1" >&2
	tar -xOf ./*.orig.tar.* --wildcards '*/coverage-04.dtd' >coverage.dtd
}

# Run "$2 $3" in a folder for package $1, unless the cache has it. Sets $dir.
cached() {
	local version

	version=$(version_of "$1")
	dir=$cache/${1//[^a-z0-9.]/-}-${version//[^a-z0-9.]/-}
	exec 9>"$dir.lock"
	flock 9
	[ ! -d "$dir" ] || return 0
	rm -rf "$dir.part"
	mkdir "$dir.part"
	(cd "$dir.part" && "$2" "$3")
	mv "$dir.part" "$dir"
}

mkdir -p "$cache"
case "$*" in
stock | "stock 6.1" | "stock 6.12")
	[ $# = 2 ] || apt-cache show linux-image-amd64 &>/dev/null ||
		die "Debian's kernel is not to be had here; name another's headers, as in" \
			"'make demo KDIR=/lib/modules/$(uname -r)/build'"
	flavour=${2:+$2-}amd64
	flavour=${flavour#6.1-}
	cached "linux-image-$flavour" fill_stock "$flavour"
	realpath "$dir/headers"
	;;
"stock 7.3" | "stock 7.3:rt")
	use_suite trixie-backports amd64
	flavour=${2#7.3}
	flavour=${flavour:+rt-}amd64
	cached "linux-headers-$flavour" fill_backport "$flavour"
	realpath "$dir/headers"
	;;
"stock 6.1:arm64")
	use_suite bookworm arm64
	cached linux-image-arm64 fill_stock arm64
	realpath "$dir/headers"
	;;
"root arm64")
	use_suite bookworm arm64
	cached base-files:arm64 fill_root base-files
	echo "$dir"
	;;
source\ ?*)
	[ "$2" != 7.3 ] || use_suite trixie-backports amd64
	cached "linux-source-$2" fill_source "linux-source-$2"
	echo "$dir/linux"
	;;
package\ ?*)
	[[ $2 != *:* ]] || use_suite bookworm "${2#*:}"
	cached "$2" unpack "$2"
	echo "$dir"
	;;
"clang 23")
	use_suite sid amd64
	cached "clang-$2" fill_clang "$2"
	echo "$dir/bin"
	;;
grcov)
	use_suite trixie amd64
	cached grcov fill_grcov grcov
	echo "$dir/grcov"
	;;
lcov)
	use_suite trixie amd64
	cached lcov fill_lcov lcov
	echo "$dir/usr/bin"
	;;
cobertura)
	cached cobertura fill_cobertura cobertura
	echo "$dir/coverage.dtd"
	;;
*)
	die "usage: get-kernel.sh stock [VERSION] | source VERSION | package NAME" \
		"| root arm64 | clang 23 | grcov | lcov | cobertura"
	;;
esac
