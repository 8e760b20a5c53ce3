#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Install the linters that Debian 12 lacks, from conda-forge, in the cache. Print their prefix.
set -euo pipefail

packages=(actionlint=1.7.12 biome=2.4.10 typescript=5.9.3)
dir=${XDG_CACHE_HOME:-$HOME/.cache}/kerncov/linters

if [ "$(cat "$dir/complete" 2>/dev/null)" != "${packages[*]}" ]; then
	echo "Fetching ${packages[*]} with micromamba" >&2
	rm -rf "$dir"
	micromamba create -qy -p "$dir" --override-channels -c conda-forge "${packages[@]}" >&2
	echo "${packages[*]}" >"$dir/complete"
fi
echo "$dir"
