#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Every linter, on all code. The arguments are the flags that the tool is compiled with.
set -euo pipefail
shopt -s inherit_errexit

cd "$(dirname "$0")/../.."
temp=$(mktemp -d)
trap 'rm -rf "$temp"' EXIT
linux=$(scripts/get-kernel.sh source 6.12)

files() {
	git ls-files --cached --others --exclude-standard -- "$@"
}

step() {
	echo "lint: $*"
}

# Compile the module folder $1. sparse exits with 0 after a finding, so read what it says.
check_kernel_code() {
	local kdir log=$temp/log

	kdir=$(tools/testing/kernel.sh debug)
	if ! env -u MAKEFLAGS make -s -j"$(nproc)" -C "$kdir" M="$1" LLVM=-19 W=1 C=1 \
		KCFLAGS=-Werror CONFIG_KERNCOV_KUNIT_TEST=y "${@:2}" >"$log" 2>&1 ||
		grep -q "^$1/.*:[0-9]" "$log"; then
		cat "$log"
		return 1
	fi
}

step checkpatch
checkpatch=("$linux/scripts/checkpatch.pl" --file --terse)
declare -A exempt=(
	[kernel/kerncov/compat.h]='LINUX_VERSION_CODE,CONSTANT_COMPARISON,COMPLEX_MACRO'
	[tools/kerncov/lib/base.h]=PREFER_DEFINED_ATTRIBUTE_MACRO
	[tools/testing/modules/wide.c]=COMPLEX_MACRO
)
for file in "${!exempt[@]}"; do
	"${checkpatch[@]}" --ignore "${exempt[$file]}" "$file"
done
files '*.[ch]' '*.sh' '*.py' '*.rst' '*.lds' '*Makefile*' '*Kbuild' Kconfig |
	grep -vxFf <(printf '%s\n' "${!exempt[@]}") | xargs -P "$(nproc)" -n 20 "${checkpatch[@]}"

step shellcheck
files '*.sh' .ci/run | xargs shellcheck

step flake8 and mypy
/usr/bin/python3 -m flake8 --max-line-length=100 tools/testing
/usr/bin/python3 -m mypy --strict --cache-dir="$temp/mypy" \
	tools/testing/*.py tools/testing/benchmarks/*.py

step the manual
for page in $(files '*.rst'); do
	/usr/bin/rst2html --strict "$page" /dev/null
done

step the tool: -Werror and clang-tidy
sources=(tools/kerncov/*/*.c tools/testing/*.c kernel/gcov/gcda.c kernel/llvm-cov/{encode,layout}.c)
printf '%s\n' "${sources[@]}" | xargs -P "$(nproc)" -n 1 cc "$@" -O2 -Werror -S -o /dev/null
printf '%s\n' "${sources[@]}" |
	xargs -P "$(nproc)" -I{} clang-tidy-19 --quiet {} -- "$@" 2>&1 |
	sed '/warnings* generated/d'

step kernel code: W=1, -Werror and sparse
cp -r kernel "$temp/runtime"
cp -r include scripts "$temp/runtime"
cp -r --parents include samples tools/testing/modules "$temp"
check_kernel_code "$temp/runtime"
check_kernel_code "$temp/samples"
check_kernel_code "$temp/tools/testing/modules" KBUILD_EXTRA_SYMBOLS="$temp/runtime/Module.symvers"
check_kernel_code "$temp/tools/testing/modules" suites.o workload.o

step a planted __user mistake must be found
echo 'char planted(char __user *p); char planted(char __user *p) { return *p; }' \
	>>"$temp/runtime/kerncov/buffer.c"
if check_kernel_code "$temp/runtime" >"$temp/planted" || ! grep -q noderef "$temp/planted"; then
	echo "lint: sparse missed it" >&2
	exit 1
fi
