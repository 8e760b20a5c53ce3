#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Make a Debian package of what "make install PREFIX=/usr" has put in FOLDER/debian/kerncov,
# and leave it in the folder above FOLDER. It is for the release of Debian that it is made on.
#
#   deb.sh FOLDER
set -euo pipefail
shopt -s inherit_errexit
umask 022

top=$(realpath "$(dirname "$0")/..")
cd "$1"
root=debian/kerncov
version=$($root/usr/bin/kerncov --version)

strip $root/usr/bin/kerncov
gzip -9n $root/usr/share/man/man1/*
install -D -m 644 "$top/COPYING" $root/usr/share/doc/kerncov/copyright
ln -s ../../kerncov/{README.md,Documentation} $root/usr/share/doc/kerncov
size=$(du -sk --apparent-size $root | cut -f 1)

# dpkg-shlibdeps wants both of these, as in a source package.
mkdir $root/DEBIAN
touch debian/control
libraries=$(dpkg-shlibdeps -O $root/usr/bin/kerncov)
programs=$("$top/scripts/get-packages.sh" --list run)

cat >$root/DEBIAN/control <<END
Package: kerncov
Version: ${version#* }
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-kerncov} <${DEBEMAIL:-root@localhost}>
Installed-Size: $size
Depends: ${libraries#*=}, ${programs// /, }
Section: devel
Priority: optional
Description: code coverage for Linux drivers and kernels
 kerncov measures lines, branches and MC/DC in a module or a kernel built with
 clang. It builds the code, runs its tests in QEMU and writes the reports.
END
(cd $root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
chmod -R u=rwX,go=rX $root
dpkg-deb --root-owner-group --build $root ..
