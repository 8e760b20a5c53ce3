# SPDX-License-Identifier: GPL-2.0
"""A short run of each target of fuzz.c, under ASan and UBSan. FUZZ_RUNS makes it longer."""

import gzip
import os
import re

from harness import HERE, TOP, kerncov, members, once, run, scratch, test
from program import SEED

READERS = '''capture capture-write file gcda-read image input manifest map-read output patch path
    pattern process profraw-read profraw-sum recover storage util'''.split()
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


@once
def fuzzer():
    folder = scratch()
    run('clang-19', '-O1', '-g', '-D_GNU_SOURCE', '-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION',
        '-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all', '-I', TOP / 'include',
        HERE / 'fuzz.c', *(TOP / f'tools/kerncov/{name}.c' for name in READERS),
        TOP / 'kernel/gcov/gcda.c', TOP / 'kernel/llvm-cov/encode.c',
        TOP / 'kernel/llvm-cov/layout.c', '-larchive', '-lelf', cwd=folder)
    return folder / 'a.out'


def seeds(reader):
    image, capture = scratch() / 'image', scratch() / 'capture.tar'
    image.write_bytes(gzip.decompress((HERE / 'formats/map-1.core.gz').read_bytes()))
    kerncov('recover', '-o', capture, image)
    return {'patch': [PATCH, PATCH * 2], 'pattern': [b'%t/%h-%p-%4m%c%%.%b'],
            'image': [image.read_bytes()]}.get(reader) or members(capture, reader).values()


@test('gcda', 'profraw', 'manifest', 'patch', 'pattern', 'image')
def reader_survives(reader):
    corpus, runs = scratch(), os.environ.get('FUZZ_RUNS', '30000')
    for number, seed in enumerate(seeds(reader)):
        (corpus / str(number)).write_bytes(seed)
    # The tool frees little on purpose.
    done = run(fuzzer(), f'-seed={SEED}', f'-runs={runs}', '-close_fd_mask=2', '-rss_limit_mb=8192',
               '-timeout=60', corpus, cwd=scratch(),
               env={'READER': reader, 'TMPDIR': '/tmp', 'ASAN_OPTIONS': 'detect_leaks=0'})
    first, *_, last = map(int, re.findall(r' cov: (\d+)', done.stderr))
    assert f'Done {runs} runs' in done.stderr and last > first
