#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Read dkms.conf in the current folder, which is the copy of a DKMS source
# folder, and apply its patches. Leave in the empty folder TREE, which stands for
# /var/lib/dkms, "command", the script that builds, and "modules", their names.
#
#   dkms.sh TREE ARCH JOBS
#
# shellcheck disable=SC2034,SC2153 # dkms.conf reads and sets variables

dkms_tree=$1 arch=$2 parallel_jobs=$3
kernelver=$KERNCOV_RELEASE kernel_source_dir=$KERNCOV_KDIR kernel_config=$KERNCOV_KDIR/.config
source_tree=/usr/src
set --

kerncov_fail() {
	echo "kerncov: $KERNCOV_SOURCE/dkms.conf $*" >&2
	exit 1
}

# As a Windows editor saves it.
kerncov_text=$(<dkms.conf)
if [[ $kerncov_text = *$'\r'* || $kerncov_text = $'\xef\xbb\xbf'* ]]; then
	LC_ALL=C sed -i -e '1s/^\xef\xbb\xbf//' -e 's/\r$//' dkms.conf
fi
bash -n dkms.conf || kerncov_fail "is not a valid shell script"

unset MAKE PATCH PRE_BUILD OBSOLETE_BY PACKAGE_NAME PACKAGE_VERSION
# DKMS has these two from its command line.
if [[ $kerncov_text =~ \$\{?module ]]; then
	# shellcheck source=/dev/null
	eval "$(. "$KERNCOV_ROOT/dkms.conf" &>/dev/null
		printf 'module=%q module_version=%q' "$PACKAGE_NAME" "$PACKAGE_VERSION")"
fi
# shellcheck source=/dev/null
. "$KERNCOV_ROOT/dkms.conf" >/dev/null
cd "$KERNCOV_ROOT" || exit
module=$PACKAGE_NAME module_version=$PACKAGE_VERSION

# DKMS joins each value's lines, and expands it once more.
reread() {
	local -n values=$1
	local index words text

	for index in "${!values[@]}"; do
		read -r -d '' -a words <<<"${values[index]}"
		text=${words[*]}
		text=${text//'\"'/$'\1'}
		text=${text//'"'/'\"'}
		eval "values[index]=\"${text//$'\1'/'\"'}\"" ||
			kerncov_fail "has a $1 that cannot be read"
	done
}

for kerncov_name in MAKE MAKE_MATCH PATCH PATCH_MATCH PRE_BUILD BUILT_MODULE_NAME OBSOLETE_BY \
	BUILD_EXCLUSIVE_{KERNEL,KERNEL_MIN,KERNEL_MAX,ARCH,CONFIG}; do
	reread "$kerncov_name"
done

rule_out() {
	kerncov_fail "rules out kernel $kernelver with $1=${!1}"
}

in_order() {
	printf '%s\n' "$@" | sort -V -C
}

[[ -z $BUILD_EXCLUSIVE_KERNEL || $kernelver =~ $BUILD_EXCLUSIVE_KERNEL ]] ||
	rule_out BUILD_EXCLUSIVE_KERNEL
[[ -z $BUILD_EXCLUSIVE_ARCH || $arch =~ $BUILD_EXCLUSIVE_ARCH ]] || rule_out BUILD_EXCLUSIVE_ARCH
[ -z "$BUILD_EXCLUSIVE_KERNEL_MIN" ] || in_order "$BUILD_EXCLUSIVE_KERNEL_MIN" "$kernelver" ||
	rule_out BUILD_EXCLUSIVE_KERNEL_MIN
[ -z "$BUILD_EXCLUSIVE_KERNEL_MAX" ] || in_order "$kernelver" "$BUILD_EXCLUSIVE_KERNEL_MAX" ||
	rule_out BUILD_EXCLUSIVE_KERNEL_MAX
[ -n "$BUILD_EXCLUSIVE_KERNEL_MAX" ] || in_order "$kernelver" "${OBSOLETE_BY:-$kernelver}" ||
	rule_out OBSOLETE_BY
for option in $BUILD_EXCLUSIVE_CONFIG; do
	grep -q "^${option#!}=[ym]" "$kernel_config" && found=${option#!} || found=!${option#!}
	[ "$found" = "$option" ] || rule_out BUILD_EXCLUSIVE_CONFIG
done

for index in "${!PATCH[@]}"; do
	[[ -n ${PATCH[index]} && $kernelver =~ ${PATCH_MATCH[index]:-.} ]] || continue
	patch -p1 --batch --forward --silent --input "patches/${PATCH[index]}" ||
		kerncov_fail "names patches/${PATCH[index]}, which cannot be applied"
done

# The last that matches wins. Only the first needs no pattern.
[ -n "${MAKE_MATCH[0]}" ] && command= || command=${MAKE[0]}
for index in "${!MAKE_MATCH[@]}"; do
	if [[ -n ${MAKE_MATCH[index]} && $kernelver =~ ${MAKE_MATCH[index]} ]]; then
		command=${MAKE[index]:-$command}
	fi
done
command=${command:-make -C $kernel_source_dir M=$KERNCOV_ROOT}
command=${command/#make /make -j$parallel_jobs KERNELRELEASE=$kernelver }
[ "$command" != make ] || command="make -j$parallel_jobs KERNELRELEASE=$kernelver"

# The copy stands for each place where DKMS keeps the source.
home=$dkms_tree/$module/$module_version
mkdir -p "$home" && ln -s "$KERNCOV_ROOT" "$home/build" && ln -s "$KERNCOV_ROOT" "$home/source" ||
	exit
relocate() {
	local text=$1 place

	for place in {"$dkms_tree",/var/lib/dkms}/"$module/$module_version"/{build,source} \
		"$source_tree/$module-$module_version"; do
		text=${text//"$KERNCOV_ROOT"/$'\1'}
		text=${text//"$place"/$'\1'}
	done
	text=${text//$'\1'/"$KERNCOV_ROOT"}
	printf '%s\n' "${text//"/lib/modules/$kernelver/build"/"$kernel_source_dir"}"
}

{
	declare -p dkms_tree source_tree arch kernelver kernel_source_dir kernel_config module \
		module_version parallel_jobs
	if [ -x "./${PRE_BUILD%% *}" ] && [ -n "$PRE_BUILD" ]; then
		printf '(./%s\n) || { echo %q >&2; exit 1; }\n' "$(relocate "$PRE_BUILD")" \
			"kerncov: the PRE_BUILD script of dkms.conf has failed"
	elif [ -n "$PRE_BUILD" ]; then
		echo "kerncov: going on without PRE_BUILD, which is not executable" >&2
	fi
	relocate "$command"
} >"$dkms_tree/command"
printf '%s\n' "${BUILT_MODULE_NAME[@]:-$module}" >"$dkms_tree/modules"
