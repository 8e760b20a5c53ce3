# SPDX-License-Identifier: GPL-2.0
"""A short run of each target of fuzz.c, under ASan and UBSan. FUZZ_RUNS makes it longer."""

import gzip
import os
import re

import pytest

from harness import HERE, TOP, kerncov, members, run, scratch
from program import SEED
from tiers import in_tier

PATCH = b'''diff --git "a/\\303\\244.c" b/b.c
rename from "\\303\\244.c"
rename to b.c
--- "a/\\303\\244.c"
+++ b/b.c
@@ -1,2 +1,3 @@
 a
-b
+c
+d
\\ No newline at end of file
'''


def seeds(reader):
    image, capture = scratch() / 'image', scratch() / 'capture.tar'
    image.write_bytes(gzip.decompress((HERE / 'formats/map-1.core.gz').read_bytes()))
    kerncov('recover', '-o', capture, image)
    return {'patch': [PATCH, PATCH * 2], 'pattern': [b'%t/%h-%p-%4m%c%%.%b'],
            'image': [image.read_bytes()]}.get(reader) or members(capture, reader).values()


@pytest.mark.parametrize('reader', ['gcda', 'profraw', 'manifest', 'patch', 'pattern', 'image'])
@pytest.mark.parametrize('runs', ['3000', *in_tier('ci', '50000')])
def test_reader_survives(reader, runs):
    corpus, runs = scratch(), os.environ.get('FUZZ_RUNS', runs)
    for number, seed in enumerate(seeds(reader)):
        (corpus / str(number)).write_bytes(seed)
    done = run(TOP / 'build/fuzz', f'-seed={SEED}', f'-runs={runs}', '-close_fd_mask=2',
               '-rss_limit_mb=8192', '-timeout=60', corpus, cwd=scratch(),
               env={'READER': reader, 'TMPDIR': '/tmp'})
    first, *_, last = map(int, re.findall(r' cov: (\d+)', done.stderr))
    assert f'Done {runs} runs' in done.stderr and last > first
