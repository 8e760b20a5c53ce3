#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Install conda-forge's clang 18 in the cache, and put wrappers for it in a folder.
# No other release writes raw profile version 9, and Debian 12 lacks this one.
#
#   get-clang-18.sh FOLDER
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/kerncov/clang-18

if [ ! -e "$dir/complete" ] || [ ! -d "$dir/include/clang" ]; then
	echo "Fetching clang 18 with micromamba" >&2
	rm -rf "$dir"
	micromamba create -qy -p "$dir" --override-channels -c conda-forge \
		clang=18 clangdev=18 compiler-rt=18 llvm-tools=18 llvmdev=18 >&2
	touch "$dir/complete"
fi
mkdir -p "$1"
# Started through a link, this clang does not find its libraries.
for program in {clang,llvm-cov,llvm-profdata}-18; do
	printf '#!/bin/bash\nexec %q "$@"\n' "$dir/bin/$program" | install /dev/stdin "$1/$program"
done
