#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Every linter, on all code. The arguments are the flags that the tool is compiled with.
# ONLY=REGEX in the environment chooses steps. Each linter must also find a planted mistake.
set -euo pipefail
shopt -s inherit_errexit

cd "$(dirname "$0")/../.."
flags=("$@")
temp=$(mktemp -d)
trap 'rm -rf "$temp"' EXIT

files() {
	git ls-files --cached --others --exclude-standard -- "$@"
}

# Run a command on each line of the input, on all cores.
each() {
	xargs -P "$(nproc)" -I{} "$@"
}

# must_find FINDING NAME TEXT COMMAND...: the command must fail on a file with that text.
must_find() {
	mkdir -p "$(dirname "$temp/$2")"
	printf '%b\n' "$3" >>"$temp/$2"
	if "${@:4}" "$temp/$2" >"$temp/found" 2>&1 || ! grep -qF -- "$1" "$temp/found"; then
		cat "$temp/found"
		echo "lint: $4 missed a planted mistake ($1)" >&2
		return 1
	fi
}

lint_checkpatch() {
	local checkpatch file user_c='^tools/(kerncov/|testing/unit/)'
	local -A exempt=(
		[kernel/kerncov/compat.h]='LINUX_VERSION_CODE,CONSTANT_COMPARISON,COMPLEX_MACRO'
		[tools/kerncov/lib/base.h]=PREFER_DEFINED_ATTRIBUTE_MACRO
		[tools/testing/fuzz.c]='AVOID_EXTERNS,LINE_SPACING'
		[tools/testing/modules/wide.c]=COMPLEX_MACRO
	)

	checkpatch=("$(scripts/get-kernel.sh source 6.12)/scripts/checkpatch.pl" --file --terse)
	for file in "${!exempt[@]}"; do
		"${checkpatch[@]}" --ignore "${exempt[$file]}" "$file"
	done
	files '*.[ch]' '*.sh' '*.py' '*.rst' '*.lds' '*Makefile*' '*Kbuild' Kconfig |
		grep -vxFf <(printf '%s\n' "${!exempt[@]}") >"$temp/checked"
	grep -vE "$user_c" "$temp/checked" | xargs -P "$(nproc)" -n 20 "${checkpatch[@]}"
	# checkpatch takes a declaration with a cleanup attribute for a statement.
	grep -E "$user_c" "$temp/checked" |
		xargs -P "$(nproc)" -n 20 "${checkpatch[@]}" --ignore LINE_SPACING
	must_find SPACING style.c 'int a=1;' "${checkpatch[@]}"
}

lint_shell() {
	files '*.sh' '*.bash' .ci/run | xargs shellcheck
	# shellcheck disable=SC2016 # the mistake
	must_find SC2086 unquoted.sh '#!/bin/sh\nrm $1' shellcheck
}

# The tests themselves have no type annotations. The C in their strings has tabs.
lint_python() {
	local flake8=(/usr/bin/python3 -m flake8 --max-line-length=100 --extend-ignore "E101,W191")
	local mypy=(/usr/bin/python3 -m mypy --strict --cache-dir="$temp/mypy")

	files '*.py' | xargs "${flake8[@]}"
	must_find F401 unused.py 'import os' "${flake8[@]}"
	files '*.py' ':!tools/testing/tests' | xargs "${mypy[@]}"
	must_find Incompatible mistyped.py 'a: int = ""' "${mypy[@]}"
}

# The viewer. biome lints JavaScript and CSS, and tsc checks the types that JSDoc gives.
lint_web() {
	local viewer=tools/kerncov/report/viewer env

	env=$(scripts/get-linters.sh)
	local biome=("$env/bin/biome" lint --error-on-warnings --config-path=.biome.jsonc)
	local tsc=("$env/bin/node" "$env/lib/node_modules/typescript/bin/tsc")

	"${biome[@]}" "$viewer"
	must_find noDoubleEquals loose.js 'alert(name == 1);' "${biome[@]}"
	must_find noUnknownProperty unknown.css 'a { colour: red; }' "${biome[@]}"
	"${tsc[@]}" -p "$viewer"
	must_find TS7006 untyped.js 'function f(a) { return a; }' "${tsc[@]}" --noEmit --strict \
		--allowJs --checkJs --skipLibCheck
}

lint_manual() {
	files '*.rst' | each /usr/bin/rst2html --strict {} /dev/null
	must_find 'without end-string' page.rst '*a' /usr/bin/rst2html --strict
}

# All C that runs in user space.
host_sources() {
	files 'tools/*.c' ':!tools/testing/modules' kernel/gcov/gcda.c \
		kernel/llvm-cov/{encode,layout}.c
}

# tests/test_layers.py plants the mistakes for layers.py.
lint_warnings_and_layers() {
	local cc=(cc "${flags[@]}" -O2 -Werror -c)

	host_sources | xargs dirname | (mkdir "$temp/obj" && cd "$temp/obj" && xargs mkdir -p)
	host_sources | sed 's/\.c$//' | each "${cc[@]}" -o "$temp/obj/{}.o" {}.c
	must_find unused-variable unused.c 'static int a;' "${cc[@]}" -o /dev/null
	tools/testing/layers.py tools/kerncov "$temp/obj/tools/kerncov"
}

# The plugin is one unit, as build-plugin.sh compiles it.
tidy_plugin() {
	local tidy=(clang-tidy-19 --quiet --config-file=scripts/.clang-tidy)

	files 'scripts/*.cpp' | sed "s|.*|#include \"$PWD/&\"|" >"$temp/plugin.cpp"
	"${tidy[@]}" "$temp/plugin.cpp" -- -std=c++17 -Wall -Wextra \
		-Wno-missing-field-initializers -isystem "$(llvm-config-19 --includedir)" 2>&1 |
		sed '/warnings* generated/d'
	must_find unnecessary-value-param copy.cpp \
		'struct s { s(const s &); int a; };\nint f(const s b) { return b.a; }' "${tidy[@]}"
}

lint_clang_tidy() {
	local tidy=(clang-tidy-19 --quiet --config-file=.clang-tidy)

	# The plugin's one long job runs beside the many short ones.
	tidy_plugin &
	host_sources | each "${tidy[@]}" {} -- "${flags[@]}" 2>&1 | sed '/warnings* generated/d'
	wait $!
	must_find NullDereference null.c 'int f(void) { int *p = 0; return *p; }' "${tidy[@]}"
}

lint_clang_format() {
	local format=(clang-format-19 --dry-run --Werror)

	files 'scripts/*.[ch]pp' | xargs "${format[@]}"
	must_find clang-formatted style.cpp 'int  a;' "${format[@]}"
}

# Compile the module folder $1. sparse exits with 0 after a finding, so read what it says.
check_kernel_code() {
	local kdir log=$temp/log

	kdir=$(tools/testing/kernel.sh --prepare debug)
	if ! env -u MAKEFLAGS make -s -j"$(nproc)" -C "$kdir" M="$1" LLVM=-19 W=1 C=1 \
		KCFLAGS=-Werror KBUILD_MODPOST_WARN=1 CONFIG_KERNCOV_KUNIT_TEST=y "${@:2}" \
		>"$log" 2>&1 || grep -q "^$1/.*:[0-9]" "$log"; then
		cat "$log"
		return 1
	fi
}

check_runtime() {
	check_kernel_code "$temp/runtime"
}

lint_sparse() {
	local modules=$temp/tools/testing/modules

	cp -r kernel "$temp/runtime"
	cp -r include scripts "$temp/runtime"
	cp -r --parents include samples tools/testing/modules "$temp"
	check_runtime
	check_kernel_code "$temp/samples"
	# shellcheck disable=SC2046 # one word an object
	check_kernel_code "$modules" $(cd "$modules" && printf '%s\n' *.c | sed 's/c$/o/')
	must_find noderef runtime/kerncov/buffer.c \
		'char planted(char __user *p);\nchar planted(char __user *p) { return *p; }' \
		check_runtime
}

steps=$(compgen -A function lint_ | cut -c 6- | grep -E -- "${ONLY:-}") || {
	echo "lint: no step matches $ONLY" >&2
	exit 2
}
for step in $steps; do
	echo "lint: ${step//_/ }"
	SECONDS=0
	"lint_$step"
	echo "lint: that took $SECONDS s"
done
