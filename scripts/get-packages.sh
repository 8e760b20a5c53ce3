#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Install the Debian packages that a group needs, if any is missing, or only list them.
# The groups up to "deb" are for Debian and Ubuntu, and the others for Debian 12.
#
#   get-packages.sh [--list] GROUP
set -euo pipefail

root=()
[ "$(id -u)" = 0 ] || root=(sudo)
if [ "$1" != --list ] && command -v apt-get >/dev/null &&
	command -v "${root[0]:-apt-get}" >/dev/null &&
	[ -z "$(apt-get indextargets 'Created-By: Packages')" ]; then
	"${root[@]}" apt-get -qq update
fi

# The newest that kerncov knows, and that this system offers with its headers.
clang=22
offered=$(apt-cache pkgnames libclang- 2>/dev/null || :)
for version in {14..23}; do
	! grep -qx "libclang-$version-dev" <<<"$offered" || clang=$version
done

qemu="qemu-system-x86"
[ "$(uname -m)" != aarch64 ] || qemu="qemu-system-arm"
run=(make patch binutils "clang-$clang" {llvm,libclang}-"$clang"-dev "$qemu" kmod)
use=("${run[@]}" gcc libc6-dev libarchive-dev libelf-dev python3-docutils
	libjansson-dev liblzo2-dev libsnappy-dev libzstd-dev nettle-dev zlib1g-dev xz-utils)
kernels=(bc bison flex libssl-dev clang-19 lld-19 llvm-19-dev libclang-19-dev)
check=("${use[@]}" clang-{14,19,22} {llvm,libclang}-{14,19,22}-dev libclang-rt-{14,19,22}-dev
	git lcov dpkg-dev man-db python3-pytest python3-pytest-xdist strace bzip2 zstd)
test=("${check[@]}" "${kernels[@]}" lld-14 lld-22 busybox-static cpio dmsetup gcovr procps time)
reports=(chromium chromium-driver fonts-dejavu-core libcapture-tiny-perl libdatetime-perl
	libjson-perl libperlio-gzip-perl libtimedate-perl libxml2-utils python3-markdown-it
	python3-selenium python3-yaml vim)
arm64=(qemu-system-arm gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
machines=(openssl ovmf openssh-client)
# What the builds of Debian's DKMS packages need.
drivers=(gawk libxtables-dev pkgconf)

case ${*: -1} in
run) wanted=("${run[@]}") ;;
use) wanted=("${use[@]}") ;;
deb) wanted=("${use[@]}" dpkg-dev) ;;
check) wanted=("${check[@]}") ;;
test) wanted=("${test[@]}") ;;
test-ci) wanted=("${test[@]}" "${reports[@]}" "${machines[@]}" postmark makedumpfile
	"${drivers[@]}") ;;
test-all) wanted=("${test[@]}" "${reports[@]}" "${machines[@]}" postmark "${arm64[@]}" g++
	clang-{15,16} {llvm,libclang}-{15,16}-dev ccache debootstrap makedumpfile patchelf rsync
	ethtool exfatprogs iproute2 "${drivers[@]}") ;;
lint) wanted=("${use[@]}" "${kernels[@]}" clang-{format,tidy}-19 flake8 git mypy
	python3-pytest python3-selenium shellcheck sparse) ;;
*)
	echo "usage: get-packages.sh [--list] run|use|deb|check|test|test-ci|test-all|lint" >&2
	exit 2
	;;
esac
if [ "$1" = --list ]; then
	echo "${wanted[*]}"
	exit
fi

# Without apt, make names what the tool lacks. Only the tool is for other distributions.
if ! command -v apt-get >/dev/null; then
	[ "$1" != use ] || exit 0
	echo "get-packages.sh: this needs apt, and Debian's packages ${wanted[*]}" >&2
	exit 1
fi

missing=()
for package in "${wanted[@]}"; do
	# shellcheck disable=SC2016 # dpkg expands the format
	[[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed'* ]] ||
		missing+=("$package")
done

if [ ${#missing[@]} -gt 0 ] && ! command -v "${root[0]:-apt-get}" >/dev/null; then
	echo "get-packages.sh: there is no sudo; as root, run 'apt-get install ${missing[*]}'" >&2
	exit 1
fi
if [ ${#missing[@]} -gt 0 ]; then
	"${root[@]}" apt-get -qq update
	echo "Installing ${missing[*]}" >&2
	"${root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
fi
