#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run a command in a Debian 13 root. This needs root. CACHE keeps a root as debootstrap makes it,
# with kerncov's packages and the user "user". Changes go to the first of the LAYERS, which are
# folders joined by ":". The others hold earlier changes, and stay as they are.
#
#   debian-13.sh CACHE LAYERS USER COMMAND
set -euo pipefail
shopt -s inherit_errexit

packages=$(dirname "$(realpath "$0")")/../../scripts/get-packages.sh
base=$1/debian-13-$("$packages" --list deb | sha1sum | cut -c -8)
PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin

# enter ROOT USER COMMAND. The mounts and the processes end with the command.
enter() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount --pid --fork --kill-child sh -ec '
		[ -z "$3" ] || mount -t overlay -o "$3" overlay "$0"
		mount --rbind /dev "$0/dev"
		mount -t proc none "$0/proc"
		exec chroot "$0" su --login --whitelist-environment=http_proxy "$1" --command "$2"
	' "$@"
}

make_base() {
	local mirror

	# shellcheck disable=SC2016 # apt expands the format
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	rm -rf --one-file-system "$base.part"
	debootstrap --variant=minbase trixie "$base.part" "$mirror"
	cp /etc/hosts "$base.part/etc"
	enter "$base.part" root 'useradd --create-home --shell /bin/bash user && bash -s deb' \
		<"$packages"
	mv "$base.part" "$base"
}

mkdir -p "$1"
{
	flock 9
	[ -d "$base" ] || make_base >&2
} 9>"$base.lock"

top=${2%%:*}
below=${2#"$top"}:$base
mkdir -p "$top".{work,root}
enter "$top.root" "$3" "$4" "lowerdir=${below#:},upperdir=$top,workdir=$top.work"
