# SPDX-License-Identifier: GPL-2.0
"""A short run of each target of fuzz.c, under ASan and UBSan. FUZZ_RUNS makes it longer."""

import gzip
import hashlib
import io
import os
import re
import struct
import zipfile
import zlib

import pytest

from harness import HERE, TOP, kerncov, members, once, run, scratch, unpack
from program import SEED
from tiers import in_tier

READERS = re.findall(r'{ "(\w+)", fuzz_', (HERE / 'fuzz.c').read_text())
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
DECISIONS = (b'unit 1|77|decision|/a.c|6|6|6|20|6:8 |a && !(b or c)||0|1|/a.c|3|'
             b'6|6|a|F|1|6|13|b|2|F|6|18|c|T|F|'
             b'decision|/a.c|7|1|7|9|7:3 |a && b|why|0|1|/a.h|0|').replace(b'|', b'\0')
EXPORT = b'''{"data":[{"files":[],"functions":[{"name":"a.c:f","count":2,"filenames":["a.c","a.h"],
"regions":[[5,1,9,2,2,0,0,0],[6,6,6,9,2,0,1,1],[6,9,7,3,0,0,0,3],
[1,4,1,5,2,1,0,0],[1,7,1,9,1,1,0,0]],
"branches":[[1,4,1,5,1,1,1,0,6]],"mcdc_records":[[1,4,1,9,0,5,[true,false]]]}]}],"version":"2"}'''


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), 'w') as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return data.getvalue()


def small_kdump():
    """One packed page, after a header, a subheader and two bitmaps."""
    page = zlib.compress(bytes(4096))
    blocks = b'KDUMP   '.ljust(428, b'\0') + struct.pack('<III', 4096, 1, 2), b'', b'\1', b'\1'
    return b''.join(block.ljust(4096, b'\0') for block in blocks) + \
        struct.pack('<QIIQ', 4 * 4096 + 24, len(page), 1, 0) + page


def flattened(dump):
    header = b'makedumpfile'.ljust(4096, b'\0')
    return header + struct.pack('>QQ', 0, len(dump)) + dump + b'\xff' * 16


def two_namesakes():
    record, packed = hashlib.md5(b'f').digest()[:8].ljust(32, b'\0'), zlib.compress(b'f\1g')
    return bytes([64]) + 2 * record + bytes([3, len(packed)]) + packed


@once
def seeds():
    """Some good inputs for each reader, most of them from the stored samples."""
    image, recovered = scratch() / 'image', scratch() / 'capture.tar'
    image.write_bytes(gzip.decompress((HERE / 'formats/map-1.core.gz').read_bytes()))
    kerncov('recover', '-o', recovered, image)
    work = unpack(HERE / 'formats/work-1.tar.gz') / 'work'
    capture = (work / 'capture.tar').read_bytes()
    return {
        'archive': [capture, gzip.compress(capture, mtime=0), zipped(members(work / 'capture.tar')),
                    zipped(members(recovered, 'one.profraw'))],
        'catalogue': [b'f -EIO size=1 first=g(1,2) memory'],
        'faults': [b'chain 1\nframe 2 1 3 f g /a.c\n'],
        'decisions': [DECISIONS],
        'export': [EXPORT],
        'gcno': [path.read_bytes() for folder in (work, unpack(HERE / 'formats/notes-2.tar.gz'))
                 for path in folder.rglob('*.gcno')],
        'image': [image.read_bytes(), small_kdump(), flattened(small_kdump())],
        'namesakes': [two_namesakes()],
        'patch': [PATCH, PATCH * 2],
        'pattern': [b'%t/%h-%p-%4m%c%%.%b'],
        **{end: list(members(recovered, end).values()) for end in ('gcda', 'manifest', 'profraw')},
    }


@pytest.mark.parametrize('reader', READERS)
@pytest.mark.parametrize('runs', ['3000', *in_tier('ci', '15000'), *in_tier('all', '50000')])
def test_reader_survives(reader, runs):
    corpus, runs = scratch(), os.environ.get('FUZZ_RUNS', runs)
    for number, seed in enumerate(seeds()[reader]):
        (corpus / str(number)).write_bytes(seed)
    done = run(TOP / 'build/fuzz', f'-seed={SEED}', f'-runs={runs}', '-close_fd_mask=2',
               '-rss_limit_mb=8192', '-timeout=60', corpus, cwd=scratch(),
               env={'READER': reader, 'TMPDIR': '/tmp'})
    first, *_, last = map(int, re.findall(r' cov: (\d+)', done.stderr))
    assert f'Done {runs} runs' in done.stderr and last > first
